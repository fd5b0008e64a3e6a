@tool
extends Node3D
## One zone of a world: its record, its warp, and the layers that stream its content.

const ChunkFile := preload("formats/chunk.gd")
const Faults := preload("formats/faults.gd")
const FileContainer := preload("formats/container.gd")
const Grid := preload("grid.gd")
const Warp := preload("warp/warp.gd")
const World := preload("world.gd")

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
## By name, in the order in which they update.
var layers: Dictionary[StringName, Node3D] = {}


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


func update(logic_focus: Vector3, warped_eye: Vector3) -> void:
	focus = logic_focus
	eye = warped_eye
	var side := Vector2i.ONE * world.window
	if not world.window:
		var far: Variant = record.get("far")
		side = Vector2i(far.window[0], far.window[1]) if far else Vector2i(5, 5)
	window = grid.window_round(focus, side)
	for layer: Node3D in layers.values():
		layer.update()


## The logic height of the ground that collides under a logic point, or NAN if none is loaded.
func height(logic: Vector3) -> float:
	return layers.colliders.height(logic) if &"colliders" in layers else NAN


## The same for the ground as it is drawn, at its present LOD.
func drawn_height(logic: Vector3) -> float:
	return height(logic)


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
