extends RefCounted
## A .chunk file. Use one from one thread at a time.
##
## What is refused reads as empty, and [code]file.error[/code] says why.

const FileContainer := preload("container.gd")
const Grid := preload("../grid.gd")
const Lod := preload("lod.gd")
const MeshSection := preload("mesh.gd")
const Streams := preload("streams.gd")
const MAGIC := "CWCH"
const SMALLEST_STORED_NODE := 16
const MILLIMETRE := 0.001

var file: FileContainer
var index: Vector2i
## Its columns and rows of cells. It has one more of samples each way.
var cells: Vector2i

var _grid: Grid


## The nodes of 16 cells and more. Level l starts at (4^l - 1) / 3, and runs row by row.
class NodeTable:
	## In height steps.
	var low := PackedInt32Array()
	var high := PackedInt32Array()
	## In millimetres.
	var errors := PackedInt32Array()
	var leaf_error := 0
	var added_error := 0


func _init(container: FileContainer, grid: Grid, chunk_index: Vector2i) -> void:
	file = container
	index = chunk_index
	cells = grid.extent(index)
	_grid = grid


## The height of every sample in steps, row by row from the south-west.
func steps() -> PackedInt32Array:
	var section := Streams.new(file, "HGHT")
	var size := Vector2i(section.u32(), section.u32())
	var first := section.i32()
	if size != cells + Vector2i.ONE:
		file.refuse("it has %s samples where %s belong" % [size, cells + Vector2i.ONE])
	var heights := section.coded(size.x * size.y)
	var values := section.values
	if not section.finish():
		return PackedInt32Array()
	var columns := size.x
	for row in size.y:
		var rise := 0  # over the sample to the south
		for at in range(row * columns, (row + 1) * columns):
			rise += values[heights[at]]
			heights[at] = rise + (heights[at - columns] if row else first)
	return heights


## A bit for each cell with no ground: see [method has_bit]. Empty if there is none.
func holes() -> PackedByteArray:
	return _mask("HOLE")


## A bit for each cell whose diagonal is not the chessboard's. Empty if there is none.
func flips() -> PackedByteArray:
	return _mask("FLIP")


## [param cell] is row × columns + column.
static func has_bit(mask: PackedByteArray, cell: int) -> bool:
	return not mask.is_empty() and mask[cell >> 3] >> (cell & 7) & 1


func node_table() -> NodeTable:
	var section := Streams.new(file, "NODE")
	var table := NodeTable.new()
	var count := section.u32()
	table.leaf_error = section.u32()
	table.added_error = section.u32()
	var expected := 0
	var size := _grid.chunk_cells
	while size >= SMALLEST_STORED_NODE:
		expected = 4 * expected + 1
		size >>= 1
	if count != expected:
		file.refuse("it has %d nodes, which does not fit its size" % count)
	table.low = section.summed(count)
	table.high = section.stream(count)
	table.errors = section.stream(count)
	for at in table.high.size():
		table.high[at] += table.low[at]
	return table if section.finish() else NodeTable.new()


## A heightfield's mesh.
func lod(level: int) -> Lod:
	return Lod.new(file, level, index * _grid.chunk_cells, _grid.steps_to_logic)


## A mesh terrain's mesh.
func freeform_lod(level: int) -> MeshSection:
	return MeshSection.new(file, level)


## Whichever of the two it has: both give [code]to_mesh[/code] and [code]faces[/code].
func ground(level: int) -> RefCounted:
	if file.has("FREE"):
		return freeform_lod(level)
	return lod(level)


## The columns and rows of texels in a mesh terrain's atlas.
func atlas_size() -> Vector2i:
	var section := Streams.new(file, "ATLS")
	return Vector2i(section.u32(), section.u32())


## The warped collider: three corners for each triangle, in warped space.
func collider() -> PackedVector3Array:
	var section := Streams.new(file, "COLL")
	var count := section.u32()
	var triangles := section.u32()
	var points := Lod.read_points(section, count)
	var axes := Transform3D(Basis(Vector3.RIGHT, Vector3.FORWARD, Vector3.UP) * MILLIMETRE)
	return MeshSection.unindexed(axes * points, Lod.read_corners(file, section, count, triangles))


func _mask(tag: String) -> PackedByteArray:
	if not file.has(tag):
		return PackedByteArray()
	var mask := file.read(tag)
	if mask.size() * 8 < cells.x * cells.y:
		file.refuse("its section %s is too short" % tag)
		mask.clear()
	return mask
