extends RefCounted
## The surface that a chunk's heights, holes and diagonals make. Any thread may use it.
##
## A place is in cells from the chunk's south-west corner.

const ChunkFile := preload("chunk.gd")

var cells: Vector2i
var height_step: float
var steps: PackedInt32Array
var holes: PackedByteArray
var flips: PackedByteArray


func _init(chunk: ChunkFile, step: float) -> void:
	cells = chunk.cells
	height_step = step
	steps = chunk.steps()
	holes = chunk.holes()
	flips = chunk.flips()


## The cell of a place. The north and east edges belong to the last ones.
func cell_of(place: Vector2) -> Vector2i:
	return Vector2i(place).clamp(Vector2i.ZERO, cells - Vector2i.ONE)


func has_ground(cell: Vector2i) -> bool:
	return not ChunkFile.has_bit(holes, cell.y * cells.x + cell.x)


## Whether a cell's diagonal runs from south-west to north-east.
func runs_north_east(cell: Vector2i) -> bool:
	return ((cell.x + cell.y) & 1 == 0) != ChunkFile.has_bit(flips, cell.y * cells.x + cell.x)


## The logic height, or NAN in a hole.
func height(place: Vector2) -> float:
	var cell := cell_of(place)
	return height_in(cell, place) if has_ground(cell) else NAN


## The same for a place that may be on the border of its cell.
func height_in(cell: Vector2i, place: Vector2) -> float:
	var shares := weights(place - Vector2(cell), runs_north_east(cell))
	var sum := 0.0
	for corner in 4:
		var at := cell + Vector2i(corner & 1, corner >> 1)
		sum += shares[corner] * steps[at.y * (cells.x + 1) + at.x]
	return sum * height_step


## A cell's triangles, clockwise from above, as (column, steps, row). The chunk starts at a corner.
func faces(cell: Vector2i, corner: Vector2i) -> PackedVector3Array:
	if not has_ground(cell):
		return PackedVector3Array()
	var at := corner + cell
	var south := cell.y * (cells.x + 1) + cell.x
	var north := south + cells.x + 1
	var south_west := Vector3(at.x, steps[south], at.y)
	var south_east := Vector3(at.x + 1, steps[south + 1], at.y)
	var north_west := Vector3(at.x, steps[north], at.y + 1)
	var north_east := Vector3(at.x + 1, steps[north + 1], at.y + 1)
	if runs_north_east(cell):
		return [south_west, north_east, south_east, south_west, north_west, north_east]
	return [south_west, north_west, south_east, south_east, north_west, north_east]


## What each corner of a unit square of two triangles gives to a point in it, row by row.
static func weights(part: Vector2, north_east: bool) -> Vector4:
	var last := minf(part.x, part.y) if north_east else maxf(part.x + part.y - 1, 0)
	return Vector4(1 - part.x - part.y + last, part.x - last, part.y - last, last)
