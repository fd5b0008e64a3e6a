@tool
extends Node3D
## One zone of a world: its record, its warp, and the layers that stream its content.

const ChunkFile := preload("formats/chunk.gd")
const FileContainer := preload("formats/container.gd")
const Grid := preload("grid.gd")
const Rehearsal := preload("rehearsal.gd")
const Warp := preload("warp/warp.gd")
const World := preload("world.gd")
## A row of chunks stays until the player is this share of a chunk past where it is needed.
const LINGERING := 0.25
## Metres from the player to which a fixed zone with no far field is drawn.
const HORIZON := 4000.0

var world: World
## Its part of world.json, and its chunks' parts by index. A square with no ground has none.
var record: Dictionary
var chunks: Dictionary[Vector2i, Dictionary] = {}
var grid: Grid
var warp: Warp
## The player in logic space, and the camera where it is drawn.
var focus: Vector3
var eye: Vector3
## The slots whose chunks are drawn. The far field has the rest.
var window: Rect2i
## Whether the GPU terrain draws the window. It changes only when that leaves no gap.
var draws_patches := false
## By name, in the order in which they update.
var layers: Dictionary[StringName, Node3D] = {}

var _listed_window: Rect2i
var _listed: Dictionary[Vector2i, PackedVector3Array] = {}


func open(parent: World, zone_record: Dictionary, zone_warp: Warp) -> void:
	world = parent
	record = zone_record
	warp = zone_warp
	grid = Grid.new(record)
	for chunk: Dictionary in record.chunks:
		chunks[Vector2i(chunk.index[0], chunk.index[1])] = chunk


func add_layer(layer_name: StringName, layer: Node3D) -> void:
	layer.name = layer_name
	layer.zone = self
	layers[layer_name] = layer
	add_child(layer)


## Has the shaders compiled that content further off will need.
func rehearse() -> void:
	var rehearsal := Rehearsal.new()
	add_child(rehearsal)
	layers.ground.rehearse(rehearsal)
	layers.props.rehearse(rehearsal)


func update(logic_focus: Vector3, warped_eye: Vector3) -> void:
	focus = logic_focus
	eye = warped_eye
	window = _next_window()
	if draws_patches != wants_patches() and layers.terrain.can_hand_over(wants_patches()):
		draws_patches = not draws_patches
	for layer: Node3D in layers.values():
		if not world.error:
			layer.update()
	if not world.error:
		layers.visibility.decide()


## As the grid gives them, but worked out once for all the layers that share a window.
func chunks_in(slots: Rect2i) -> Dictionary[Vector2i, PackedVector3Array]:
	if slots != _listed_window:
		_listed_window = slots
		_listed = grid.chunks_in(slots)
	return _listed.duplicate()


## Whether the window is to be drawn by the GPU terrain, and not as meshes.
func wants_patches() -> bool:
	if record.terrain == "mesh" or not record.chunks:
		return false
	return world.terrain_mode == World.TerrainMode.GPU or not record.chunks[0].triangles


## The logic height of the ground that collides under a logic point, or NAN if there is none.
## It reads the chunk at once if no body is near.
func height(logic: Vector3) -> float:
	return layers.colliders.height(logic)


## The same for the ground as it is drawn, at its present LOD.
func drawn_height(logic: Vector3) -> float:
	return (layers.patches if draws_patches else layers.terrain).drawn_height(logic)


## Where a record's "file" is. A path that leaves the export is one that no file has.
func path_of(entry: Dictionary) -> String:
	var file := str(entry.get("file"))
	var leaves := file.is_absolute_path() or ".." in file.replace("\\", "/").split("/")
	return world.folder.path_join(file.validate_filename() if leaves else file)


## The binary file that a record names. Safe on any thread.
func open_file(entry: Dictionary, magic: String) -> FileContainer:
	return FileContainer.new(path_of(entry), magic, int(entry.get("checksum", 0)))


## The file of one of [member chunks]. Safe on any thread.
func open_chunk(index: Vector2i) -> ChunkFile:
	return ChunkFile.new(open_file(chunks[index], ChunkFile.MAGIC), grid, index)


## Chunks along the window, each way.
func window_side() -> Vector2i:
	var side := Vector2i.ONE * world.window
	if not world.window and record.get("far"):
		side = Vector2i(record.far.window[0], record.far.window[1])
	elif not world.window:
		var reach: float = record.following.draw_distance if record.get("following") else HORIZON
		for axis in 2:
			var cells := reach / grid.spacing[axis]
			if grid.wraps[axis]:
				# Each lap may hold a chunk that is cut short, and still takes a whole slot.
				var missing := grid.chunk_counts[axis] * grid.chunk_cells - grid.cells[axis]
				cells += ceilf(cells / grid.cells[axis]) * missing
			side[axis] = ceili(2 * cells / grid.chunk_cells) + 1
	for axis in 2:
		if grid.wraps[axis] and not warp.is_following:
			# A second lap would be drawn over the first.
			side[axis] = mini(side[axis], maxi(grid.chunk_counts[axis], 3))
	return side


## It holds the square that is centred on the player, and what lingers of the last.
func _next_window() -> Rect2i:
	var side := window_side()
	var centred := grid.window_round(focus, side)
	var corner := grid.to_slots(focus) - Vector2(side) / 2
	var laps := Vector2(centred.position - window.position) / Vector2(grid.chunk_counts)
	var next := centred
	for axis in 2:
		var count := grid.chunk_counts[axis]
		if grid.wraps[axis] and side[axis] >= count and not warp.is_following:
			continue
		# A player who is moved back a lap takes the window along.
		var shift := roundi(laps[axis]) * count if grid.wraps[axis] else 0
		var first := maxi(window.position[axis] + shift, roundi(corner[axis] - LINGERING))
		var end := mini(window.end[axis] + shift, roundi(corner[axis] + LINGERING) + side[axis])
		if first < end and window.has_area():
			next.position[axis] = mini(first, centred.position[axis])
			next.size[axis] = maxi(end, centred.end[axis]) - next.position[axis]
	return next
