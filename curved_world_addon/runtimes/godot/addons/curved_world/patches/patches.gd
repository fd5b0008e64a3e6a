@tool
extends "../layer.gd"
## The GPU terrain: draws the window from its heights, as instanced patches of 4 × 4 squares.

const Batch := preload("batch.gd")
const Cut := preload("../terrain/cut.gd")
const Heights := preload("heights.gd")
const Jobs := preload("../jobs.gd")
const Plan := preload("plan.gd")
const Quadtree := preload("quadtree.gd")
const SHADER := preload("patch.gdshaderinc")
## The share of the first LOD distance that the eye may move before a plan is too coarse.
const MARGIN := 0.125
## A window is about this many blocks wide, unless they would have fewer chunks than the next.
const BLOCKS := 2
const LEAST_BLOCK_SIDE := 6

## What is drawn. It is empty in the other mode.
var plan: Plan
var heights: Heights
var material: ShaderMaterial

var _trees: Dictionary[Vector2i, Quadtree] = {}
var _reads: Dictionary[Vector2i, Jobs.Job] = {}
var _batches: Dictionary[Vector4i, Batch] = {}
var _meshes := Batch.make_meshes()
var _next: Plan  # being worked out or uploaded
var _is_stale := false
var _laps: Vector2i  # by which the player has been moved since the plan was made


func _ready() -> void:
	plan = Plan.new(zone)
	zone.warp.changed.connect(_follow_warp)
	zone.layers.visibility.changed.connect(_cull)
	zone.layers.terrain.swapped.connect(_follow_terrain)


func update() -> void:
	visible = zone.draws_patches
	if _is_needed() != (material != null) or (heights and heights.capacity < _least_tiles()):
		_restart()
	if not material:
		return
	super()
	if _laps != _laps_moved():
		_place_batches()
	var views: Array = zone.layers.visibility.views_round
	var needs_views := not views.is_empty() and views != plan.views
	if not _next and (_is_stale or needs_views or zone.eye.distance_to(plan.eye) > plan.margin / 2):
		_replan()


## Whether the chunk can be drawn.
func has_chunk(index: Vector2i) -> bool:
	return index in plan.selections and plan.trees[index] == _trees.get(index)


## Whether a chunk could go in this frame and leave no crack.
func can_spare(index: Vector2i) -> bool:
	return index in plan.passing or index not in plan.trees or not zone.record.get("far")


## Whether the whole window is drawn within the tolerances that hold for a warped eye.
func is_settled(eye: Vector3) -> bool:
	var is_whole := _reads.is_empty() and plan.trees.has_all(_trees.keys())
	return is_whole and plan.keeps_tolerances and eye.distance_to(plan.eye) <= plan.margin


## See [code]drawn_height[/code] in zone.gd.
func drawn_height(logic: Vector3) -> float:
	var grid := zone.grid
	var at := grid.to_cells(grid.wrapped(logic))
	if not Rect2(Vector2.ZERO, grid.cells).grow(1e-4).has_point(at):
		return NAN
	var index := Vector2i(at / grid.chunk_cells).min(grid.chunk_counts - Vector2i.ONE)
	if not has_chunk(index):
		return zone.height(logic)
	var place := at - Vector2(index * grid.chunk_cells)
	var flat := Vector3.ZERO
	var drawn := Vector3.ZERO
	var corners := plan.trees[index].triangle(place, plan.selections[index].tolerance)
	for corner in corners:
		var point := grid.to_logic.basis * Vector3(corner.x - place.x, corner.y, corner.z - place.y)
		point += Vector3(logic.x, 0, logic.z)
		flat += corner.w * point
		drawn += corner.w * zone.warp.warp(point)
	return zone.warp.unwarp(drawn, flat).y if corners else NAN


func _chunk_entered(index: Vector2i) -> void:
	_is_stale = true
	if index in zone.chunks:
		var middle := Cut.middle(zone.grid, Cut.of_chunk(index)) + held[index][0]
		var urgency := middle.distance_to(zone.focus)
		_reads[index] = zone.world.jobs.submit(_read.bind(index), _arrived, urgency)


func _chunk_left(index: Vector2i) -> void:
	_is_stale = true
	if index in _reads:
		_reads[index].cancelled = true
		_reads.erase(index)


func _chunk_moved(_index: Vector2i) -> void:
	_is_stale = true


func _is_needed() -> bool:
	return zone.draws_patches or zone.wants_patches()


## Tiles for the window, grown by so many chunks each way.
func _least_tiles(spare := 0) -> int:
	var side := (zone.window.size + Vector2i.ONE * spare).min(zone.grid.chunk_counts)
	return mini(side.x * side.y, zone.chunks.size())


## Drops all, and starts again if the GPU terrain is wanted.
func _restart() -> void:
	for index: Vector2i in _reads.keys():
		_chunk_left(index)
	held = {}
	_window = Rect2i()
	_trees = {}
	_next = Plan.new(zone)
	_show(_next)
	heights = null
	material = _make_material() if _is_needed() else null
	zone.layers.ground.bind_patches(material)
	if material:
		heights = Heights.new(zone.grid, maxi(_least_tiles(2), 1), material)
		_follow_warp()


func _make_material() -> ShaderMaterial:
	var mode := "world_vertex_coords" + (", cull_disabled" if zone.world.two_sided else "")
	var made := zone.warp.material(SHADER.resource_path, mode)
	var grid := zone.grid
	made.set_shader_parameter(&"patch_cells", grid.cells)
	made.set_shader_parameter(&"patch_wraps", Vector2i(grid.wraps[0], grid.wraps[1]))
	made.set_shader_parameter(&"patch_chunk_cells", grid.chunk_cells)
	made.set_shader_parameter(&"patch_height_step", zone.record.height_step)
	made.set_shader_parameter(&"patch_to_logic", Projection(grid.to_logic))
	return made


## On a thread.
func _read(index: Vector2i) -> Quadtree:
	var record := zone.record
	var chunk := zone.open_chunk(index)
	return Quadtree.new(chunk, zone.grid.chunk_cells, record.height_step, record.lods[0].tolerance)


func _arrived(tree: Quadtree) -> void:
	if tree.error:
		return zone.world.fail(tree.error)
	var rank := func(index: Vector2i) -> int: return 2 * int(index in held) + int(index in _trees)
	heights.fill(tree.index, tree.tile, rank, zone.layers.terrain.shows(tree.index))
	tree.tile = null
	_reads.erase(tree.index)
	_trees[tree.index] = tree
	_is_stale = true


func _replan() -> void:
	_is_stale = false
	_next = Plan.new(zone)
	var lods: Array = zone.record.lods
	var terrain := zone.layers.terrain
	_next.eye = zone.eye
	_next.focus = zone.focus
	_next.margin = maxf(MARGIN * lods[1].distance, 1.0) if lods.size() > 1 else INF
	_next.views = zone.layers.visibility.views_round
	_next.block_side = maxi(ceili(sqrt(heights.capacity) / BLOCKS), LEAST_BLOCK_SIDE)
	for index: Vector2i in _trees.keys():
		var key := Cut.of_chunk(index)
		# One that has left stays until the far field takes its place.
		if key not in terrain.pieces:
			_trees.erase(index)
			continue
		if zone.record.get("far") and not (index in held and terrain.shows(index)):
			_next.passing[index] = true
		if not zone.warp.is_baked:
			var shift := zone.grid.shift_towards(Cut.middle(zone.grid, key), zone.focus)
			_next.offsets[index] = held.get(index, PackedVector3Array([shift]))
			_next.bounds[index] = terrain.pieces[key].warped_bounds
	_next.trees = _trees.duplicate()
	# Bound to the job, the plan outlives a restart.
	zone.world.jobs.submit(_next.work_out.bind(plan), _upload.bind(_next), -1.0)


## A block at a time. Seams join only the patches of one plan, so all are then shown at once.
func _upload(_nothing: Variant, next: Plan) -> void:
	for key in next.blocks:
		zone.world.jobs.later(_upload_block.bind(next, key))
	zone.world.jobs.later(_show.bind(next))


func _upload_block(next: Plan, key: Vector4i) -> void:
	if next != _next:
		return
	if key not in _batches:
		_batches[key] = Batch.new(_meshes, material)
		add_child(_batches[key])
	_batches[key].upload(next.blocks[key])


func _show(next: Plan) -> void:
	if next != _next:
		return
	plan = next
	_next = null
	for key: Vector4i in _batches.keys():
		if key in plan.blocks:
			_batches[key].show_block(plan.blocks[key])
		else:
			_batches[key].free()
			_batches.erase(key)
	_place_batches()
	_cull()


func _laps_moved() -> Vector2i:
	return zone.grid.laps_between(plan.focus, zone.focus) if plan.offsets else Vector2i.ZERO


## A player who is moved back over a seam takes the ground along at once, with no new plan.
func _place_batches() -> void:
	_laps = _laps_moved()
	for key in plan.blocks:
		var shift := (Vector2i(key.z, key.w) + _laps) * zone.grid.cells
		_batches[key].position = Vector3(shift.x, 0, shift.y)
		_batches[key].bound(zone.warp, zone.grid)


func _cull() -> void:
	for batch: Batch in _batches.values():
		batch.cull(zone.layers.visibility.view in plan.views)


## A chunk's patches come and go in the same frame as the far node that stands in for them.
func _follow_terrain() -> void:
	_is_stale = true
	if heights:
		heights.show_only(zone.layers.terrain.shows)


func _follow_warp() -> void:
	if material:
		material.set_shader_parameter(&"patch_closes", zone.warp.is_baked)
		_is_stale = _is_stale or not zone.warp.is_following
		_place_batches()
