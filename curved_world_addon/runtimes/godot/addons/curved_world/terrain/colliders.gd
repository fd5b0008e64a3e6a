@tool
extends "../layer.gd"
## The flat ground that bodies stand on: small tiles round the player and the other bodies.

const Collider := preload("collider.gd")
const Grid := preload("../grid.gd")
const Solid := preload("solid.gd")
## Nodes in these groups have ground round them, as the player has.
const GROUPS: Array[StringName] = [&"curved_bodies", &"curved_loop"]
const TILE_CELLS := 16
## The ground this many metres round a body is never left to a thread.
const AT_ONCE := 3.0
## How many chunks' heights are kept, beyond those that have tiles.
const SPARE_SOLIDS := 16
## Its physics priority: after bodies are moved over a seam, and before the game's scripts.
const FIRST := -999

## By the tile's column and row on the map.
var tiles: Dictionary[Vector2i, Collider] = {}

var _tiles: Grid
var _windows: Array[Rect2i] = []
var _close_windows: Array[Rect2i] = []
var _solids: Dictionary[Vector2i, Solid] = {}  # by chunk, the last used last
var _solids_lock := Mutex.new()
var _most_solids := SPARE_SOLIDS


func _ready() -> void:
	var cells := mini(TILE_CELLS, zone.grid.chunk_cells)
	_tiles = Grid.new(zone.record.merged({"chunk_cells": cells}, true))
	process_physics_priority = FIRST


func _physics_process(_delta: float) -> void:
	update()


func update() -> void:
	if Engine.is_editor_hint() or zone.world.error:
		return
	var points := body_points()
	var windows := _windows_round(points, zone.world.collider_reach)
	var close_windows := _windows_round(points, 0.0)
	if windows == _windows and close_windows == _close_windows:
		return
	_windows = windows
	_close_windows = close_windows
	_choose_tiles(points)
	for window in close_windows:
		for tile in _tiles.chunks_in(window):
			if tile in tiles:
				if not tiles[tile].has_faces:
					_arrived(_read(tile), tile)
				tiles[tile].build_now()


## See [code]height[/code] in zone.gd.
func height(logic: Vector3) -> float:
	var on_map := zone.grid.wrapped(logic)
	var place := zone.grid.to_cells(on_map)
	var within := place.clamp(Vector2.ZERO, zone.grid.cells)
	var index := Vector2i(within).min(zone.grid.cells - Vector2i.ONE) / zone.grid.chunk_cells
	if place.distance_to(within) > 1e-3 or index not in zone.chunks:
		return NAN
	var solid := _solid(index)
	return NAN if solid.error else solid.height(on_map)


## The logic positions of the bodies that may touch this zone.
func body_points() -> Array[Vector3]:
	var world := zone.world
	var points: Array[Vector3] = []
	points.append(world.player.global_position if world.has_player() else zone.focus)
	for group in GROUPS:
		for body in get_tree().get_nodes_in_group(group):
			if body is Node3D:
				points.append(body.global_position)
	# A loop's copies must not stand in the way in another zone.
	return points.filter(
		func(point: Vector3) -> bool:
			if not point.is_finite():
				return false
			return not zone.grid.laps_at(point) or world.zone_at(point) == zone
	)


func _windows_round(points: Array[Vector3], reach: float) -> Array[Rect2i]:
	var half := Vector2.ONE * maxf(reach, AT_ONCE) / (_tiles.spacing * _tiles.chunk_cells)
	var windows: Array[Rect2i] = []
	for point in points:
		var across := _tiles.to_logic.basis * Vector3(half.x, 0, half.y) * _tiles.chunk_cells
		var first := Vector2i(_tiles.to_slots(point - across).floor())
		var last := Vector2i(_tiles.to_slots(point + across).floor())
		windows.append(Rect2i(first, last - first + Vector2i.ONE))
	return windows


func _choose_tiles(points: Array[Vector3]) -> void:
	var wanted: Dictionary[Vector2i, Array] = {}  # the offsets of each tile's copies
	var kept := {}
	for at in points.size():
		var found := _tiles.chunks_in(_windows[at])
		var laps := {}
		for tile in found:
			for offset in found[tile]:
				laps[offset] = true
		for tile in found:
			if _chunk_of(tile) not in zone.chunks:
				continue
			if tile not in tiles:
				_add(tile, points[at])
			# Where the body is, and where it will be once it has been moved back on to the map.
			var offsets: Array = wanted.get_or_add(tile, [])
			for offset in found[tile]:
				offsets.append(offset)
				for lap: Vector3 in laps:
					offsets.append(_tiles.shift_towards(lap, offset))
		kept.merge(_tiles.chunks_in(_windows[at].grow(1)))
	var chunks := {}
	for tile: Vector2i in tiles.keys():
		if tile in kept:
			tiles[tile].repeat(wanted.get(tile, []))
			chunks[_chunk_of(tile)] = true
		else:
			tiles[tile].free()
			tiles.erase(tile)
	_most_solids = chunks.size() + SPARE_SOLIDS


func _add(tile: Vector2i, near: Vector3) -> void:
	var collider := Collider.new(zone.world.collision_layer, zone.world.two_sided)
	var middle := (Vector2(tile) + Vector2(0.5, 0.5)) * _tiles.chunk_cells
	var distance := middle.distance_to(_tiles.to_cells(_tiles.wrapped(near)))
	var urgency := -1 / (1 + distance)  # before all that is only drawn, and the nearest first
	collider.job = zone.world.jobs.submit(_read.bind(tile), _arrived.bind(tile), urgency)
	tiles[tile] = collider
	add_child(collider)


## On any thread: a tile's triangles, or why its file is refused.
func _read(tile: Vector2i) -> Variant:
	var solid := _solid(_chunk_of(tile))
	if solid.error:
		return solid.error
	return solid.faces(tile)


func _arrived(result: Variant, tile: Vector2i) -> void:
	if result is String:
		return zone.world.fail(result)
	tiles[tile].set_faces(result, zone.world.jobs)


func _chunk_of(tile: Vector2i) -> Vector2i:
	return tile * _tiles.chunk_cells / zone.grid.chunk_cells


## On any thread. The lock is not held while reading, so that no frame waits for a thread.
func _solid(index: Vector2i) -> Solid:
	_solids_lock.lock()
	var solid: Solid = _solids.get(index)
	_solids_lock.unlock()
	if not solid:
		var is_mesh: bool = zone.record.terrain == "mesh"
		solid = Solid.new(zone.open_chunk(index), index * zone.grid.chunk_cells, _tiles, is_mesh)
	_solids_lock.lock()
	_solids.erase(index)
	_solids[index] = solid
	while _solids.size() > _most_solids:
		_solids.erase(_solids.keys()[0])
	_solids_lock.unlock()
	return solid
