extends RefCounted
## A .far file. A node's key is (column, row, depth), and it merges 2^depth chunks each way.
##
## What is refused reads as empty, and [code]file.error[/code] says why.

const FileContainer := preload("container.gd")
const Grid := preload("../grid.gd")
const Lod := preload("lod.gd")
const Manifest := preload("manifest.gd")
const MAGIC := "CWFF"
const ENTRY_SIZE := 40

var file: FileContainer
## Of each node that has ground.
var warped_bounds: Dictionary[Vector3i, AABB] = {}
## That of the one node that covers the map.
var root_depth := 0

var _grid: Grid
var _numbers: Dictionary[Vector3i, int] = {}


func _init(container: FileContainer, grid: Grid) -> void:
	file = container
	_grid = grid
	while 1 << root_depth < maxi(grid.chunk_counts.x, grid.chunk_counts.y):
		root_depth += 1
	var list := file.read("LIST")
	if list.size() % ENTRY_SIZE:
		file.refuse("its list ends early")
		return
	for at in range(0, list.size(), ENTRY_SIZE):
		var key := Vector3i(list.decode_u32(at + 4), list.decode_u32(at + 8), list.decode_u32(at))
		if list.decode_u32(at) > root_depth:
			file.refuse("it lists a node larger than the map")
			return
		var box := Array(list.slice(at + 16, at + ENTRY_SIZE).to_float32_array())
		_numbers[key] = _numbers.size()
		warped_bounds[key] = Manifest.to_aabb([box.slice(0, 3), box.slice(3)])


func node(key: Vector3i) -> Lod:
	var corner := Vector2i(key.x, key.y) * (_grid.chunk_cells << key.z)
	return Lod.new(file, _numbers[key], corner, _grid.steps_to_logic)
