@tool
extends "../layer.gd"
## The props' flat colliders round the player and the other bodies, in the physics server.

const Jobs := preload("../jobs.gd")
const Manifest := preload("../formats/manifest.gd")
const PropFile := preload("../formats/props.gd")
const Shapes := preload("shapes.gd")
const SHAPES_IN_A_BODY := 32
const TILES_IN_A_CHUNK := 8
const STEP_MICROSECONDS := 400
## Bodies' positions are rounded to so many metres, so that most frames have nothing to do.
const STRIDE := 4.0

var _file: PropFile
var _replaced := {}
var _reaching: Dictionary[Vector2i, Array] = {}  # the file's chunks that reach over each square
var _jobs: Dictionary[int, Jobs.Job] = {}
var _shapes: Dictionary[int, Shapes] = {}
var _near: Dictionary[Vector3, Dictionary] = {}  # the keys of `_copies` round each rounded position
var _copies: Dictionary[Vector4i, Copy] = {}  # by chunk, tile and laps
var _bodies: Dictionary[RID, Copy] = {}


## A tile, at one offset round a loop.
class Copy:
	var chunk: Shapes
	var tile: Shapes.Tile
	var place: Transform3D
	var bodies: Array[RID] = []
	var shapes: Array[Shape3D] = []
	var is_wanted := true


func _ready() -> void:
	_file = zone.layers.props.file
	var is_solid := false
	for prop: Dictionary in [] if Engine.is_editor_hint() else _file.props:
		is_solid = is_solid or not prop.colliders.is_empty()
		var scene: PackedScene = zone.layers.props.scene_for(prop)
		if scene and prop.name not in _replaced and _collides(scene):
			_replaced[prop.name] = true
	for number in _file.chunks.size() if is_solid else 0:
		for index in _squares_under(Manifest.to_aabb(_file.chunks[number].logic_bounds)):
			_reaching.get_or_add(index, []).append(number)


func _exit_tree() -> void:
	for body in _bodies:
		PhysicsServer3D.free_rid(body)
	_bodies.clear()


func update() -> void:
	if not _reaching:
		return
	var near: Dictionary[Vector3, Dictionary] = {}
	var is_new := false
	for point: Vector3 in zone.layers.colliders.body_points():
		var rounded := Vector3(point.x, 0, point.z).snappedf(STRIDE)
		if rounded not in near:
			is_new = is_new or rounded not in _near
			near[rounded] = _near[rounded] if rounded in _near else _find_near(rounded)
	is_new = is_new or near.size() != _near.size()
	_near = near
	if is_new:
		_choose()


## What the shape of one of these bodies belongs to, or nothing for any other body.
func describe(body: RID, shape: int) -> Dictionary:
	if body not in _bodies:
		return {}
	var copy := _bodies[body]
	var instance := copy.tile.owners[copy.bodies.find(body) * SHAPES_IN_A_BODY + shape]
	var instances := copy.chunk.instances
	var holds := func(batch: PropFile.Batch) -> bool: return instance < batch.end
	return _file.describe(
		instances, instances.batches[instances.batches.find_custom(holds)], instance
	)


## What stands off an open edge counts as on it.
func _squares_under(logic: AABB) -> Array[Vector2i]:
	var grid := zone.grid
	var cells := grid.from_logic * logic
	var first := Vector2i(grid.to_slots(grid.to_logic * cells.position).floor())
	var last := Vector2i(grid.to_slots(grid.to_logic * cells.end).floor())
	for axis in 2:
		var most := grid.chunk_counts[axis] - 1
		if not grid.wraps[axis]:
			first[axis] = clampi(first[axis], 0, most)
		last[axis] = clampi(last[axis], first[axis], first[axis] + most)
	return grid.chunks_in(Rect2i(first, last - first + Vector2i.ONE)).keys()


## The keys of the tiles in reach, and with the tile -1 those of the chunks to have read.
func _find_near(point: Vector3) -> Dictionary:
	var grid := zone.grid
	var reach := zone.world.collider_reach + STRIDE
	var area := AABB(point - Vector3(reach, 1e6, reach), Vector3(reach, 1e6, reach) * 2)
	# Near a seam there are ghosts where the body is about to be moved to, so that costs nothing.
	var own := grid.laps_at(point)
	var moves := {own: true, Vector2i.ZERO: true}
	for corner in 4:
		var aside := Vector3((corner & 1) * 2 - 1, 0, (corner & 2) - 1) * 2 * STRIDE
		moves[grid.laps_at(point + aside)] = true
	var found := {}
	for index in _squares_under(area.grow(reach)):
		for number: int in _reaching.get(index, []):
			found[Vector4i(number, -1, 0, 0)] = true
	for key: Vector4i in found.keys():
		var tiles: Array = _shapes[key.x].tiles if key.x in _shapes else []
		var bounds := Manifest.to_aabb(_file.chunks[key.x].logic_bounds)
		for laps in _laps_round(own):
			var shifted := AABB(area.position - grid.lap_shift(laps), area.size)
			for tile in tiles.size() if shifted.intersects(bounds) else 0:
				for move: Vector2i in moves if shifted.intersects(tiles[tile].box) else {}:
					found[Vector4i(key.x, tile, laps.x - move.x, laps.y - move.y)] = true
	return found


func _laps_round(laps: Vector2i) -> Array[Vector2i]:
	var found: Array[Vector2i] = []
	for column: int in [-1, 0, 1] if zone.grid.wraps[0] else [0]:
		for row: int in [-1, 0, 1] if zone.grid.wraps[1] else [0]:
			found.append(laps + Vector2i(column, row))
	return found


func _choose() -> void:
	var wanted := {}
	for keys: Dictionary in _near.values():
		wanted.merge(keys)
	for key: Vector4i in _copies.keys():
		if key not in wanted:
			_copies[key].is_wanted = false
			zone.world.jobs.later(_free.bind(_copies[key]))
			_copies.erase(key)
	for number: int in _jobs.keys():
		if Vector4i(number, -1, 0, 0) not in wanted:
			_jobs[number].cancelled = true
			_jobs.erase(number)
			_shapes.erase(number)
	for key: Vector4i in wanted:
		if key.x not in _jobs:
			var size := zone.grid.spacing.x * zone.grid.chunk_cells / TILES_IN_A_CHUNK
			var read := Shapes.new.bind(_file, _file.chunks[key.x], _replaced, size)
			_jobs[key.x] = zone.world.jobs.submit(read, _arrived.bind(key.x), -0.001)
		elif key.y >= 0 and key not in _copies:
			var copy := Copy.new()
			copy.chunk = _shapes[key.x]
			copy.tile = copy.chunk.tiles[key.y]
			copy.place.origin = zone.grid.lap_shift(Vector2i(key.z, key.w))
			_copies[key] = copy
			zone.world.jobs.later(_build.bind(copy))


func _arrived(shapes: Shapes, number: int) -> void:
	if shapes.instances.file.error:
		return zone.world.fail(shapes.instances.file.error)
	_shapes[number] = shapes
	for point: Vector3 in _near.keys():
		if Vector4i(number, -1, 0, 0) in _near[point]:
			_near[point] = _find_near(point)
	_choose()


func _build(copy: Copy) -> void:
	var deadline := Time.get_ticks_usec() + STEP_MICROSECONDS
	var count := copy.tile.pieces.size()
	while copy.is_wanted and copy.shapes.size() < count:
		if Time.get_ticks_usec() > deadline:
			return zone.world.jobs.later(_build.bind(copy))
		var next := copy.shapes.size()
		if next % SHAPES_IN_A_BODY == 0:
			_add_body(copy)
		var to_logic := copy.chunk.instances.transform(copy.tile.owners[next])
		var turn := Shapes.turn_of(to_logic.basis)
		copy.shapes.append(copy.tile.pieces[next].shape(turn.inverse() * to_logic.basis))
		var place := Transform3D(turn, to_logic.origin)
		PhysicsServer3D.body_add_shape(copy.bodies[-1], copy.shapes[-1].get_rid(), place)
		if (next + 1) % SHAPES_IN_A_BODY == 0 or next + 1 == count:
			PhysicsServer3D.body_set_space(copy.bodies[-1], get_world_3d().space)


func _add_body(copy: Copy) -> void:
	var body := PhysicsServer3D.body_create()
	PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_set_state(body, PhysicsServer3D.BODY_STATE_TRANSFORM, copy.place)
	PhysicsServer3D.body_set_collision_layer(body, zone.world.collision_layer)
	PhysicsServer3D.body_set_collision_mask(body, 0)
	PhysicsServer3D.body_attach_object_instance_id(body, get_instance_id())
	copy.bodies.append(body)
	_bodies[body] = copy


func _free(copy: Copy) -> void:
	if copy.bodies:
		PhysicsServer3D.free_rid(copy.bodies[-1])
		_bodies.erase(copy.bodies.pop_back())
		copy.shapes.resize(copy.bodies.size() * SHAPES_IN_A_BODY)
		zone.world.jobs.later(_free.bind(copy))


static func _collides(scene: PackedScene) -> bool:
	var root := scene.instantiate()
	var bodies := root.find_children("*", "CollisionObject3D")
	var found := root is CollisionObject3D or not bodies.is_empty()
	root.free()
	return found
