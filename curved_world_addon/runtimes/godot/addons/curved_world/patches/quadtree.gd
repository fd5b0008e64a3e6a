extends RefCounted
## A chunk's heights and the errors of its nodes. It never changes, so any thread may use it.
##
## Places are in cells from the chunk's south-west corner. A node is named by its size and any place
## in it. The tree goes on below its leaves where a cell sags too much by itself.

const ChunkFile := preload("../formats/chunk.gd")
const Samples := preload("../formats/samples.gd")
const LEAF := 4
const SMALLEST_PATCH := 1.0 / 256
const MOST_PATCHES := 1 << 16
## The flags beside a height in [member tile], as in patch.gdshaderinc.
const BARE := 1
const FLIPPED := 2
const MOST_STEPS := 1 << 29

## Why the chunk was refused, if it was.
var error := ""
var index: Vector2i
var samples: Samples
## For each sample, four times its height in steps, plus its flags.
var tile: Image
## The leaves that no patch fits, for a hole, a flipped diagonal or the map's edge.
var irregular: Dictionary[Vector2i, bool] = {}

var _side: int
var _leaf_error: float
## In metres, row by row, by the size of the nodes from 8 up. Endless where some ground is missing.
var _errors: Dictionary[int, PackedFloat32Array] = {}


func _init(chunk: ChunkFile, chunk_cells: int, height_step: float, least_tolerance: float) -> void:
	index = chunk.index
	_side = chunk_cells
	samples = Samples.new(chunk, height_step)
	var table := chunk.node_table()
	error = chunk.file.error
	if not error:
		_read_errors(table, least_tolerance)
		_pack_tile(chunk.file.path)


## Whether a node is too coarse for a tolerance. If it is, so are all that hold it.
func splits(size: float, place: Vector2, tolerance: float) -> bool:
	if size <= LEAF:
		return _leaf_error > tolerance and size > _finest_patch(tolerance)
	return _errors[int(size)][_number(int(size), place)] > tolerance


## Whether its patches can be made fine enough.
func keeps(tolerance: float) -> bool:
	return _error_at(_finest_patch(tolerance)) <= tolerance


## The corners (column, height, row) of the drawn triangle at a place, each with its weight as W.
## There are none in a hole.
func triangle(place: Vector2, tolerance: float) -> PackedVector4Array:
	var last := Vector2(samples.cells) - Vector2.ONE * SMALLEST_PATCH / 4
	var inside := place.clamp(Vector2.ZERO, last)
	var cell := Vector2i(inside)
	var corners := PackedVector4Array()
	if not samples.has_ground(cell):
		return corners
	var size := float(_side)
	while splits(size, inside, tolerance):
		size /= 2
	var step := size / LEAF
	var square := Vector2i(inside / step)
	var north_east := samples.runs_north_east(cell) if step == 1 else (square.x + square.y) & 1 == 0
	var weights := Samples.weights(place / step - Vector2(square), north_east)
	for corner in 4:
		var at := Vector2(square + Vector2i(corner & 1, corner >> 1)) * step
		if weights[corner] > 0:
			var height := samples.height_in(samples.cell_of(at) if step > 1 else cell, at)
			corners.append(Vector4(at.x, height, at.y, weights[corner]))
	return corners


func _number(size: int, place: Vector2) -> int:
	return int(place.y / size) * int(float(_side) / size) + int(place.x / size)


## Sag falls with the square of a patch's size. It is doubled for where curvature jumps.
func _error_at(size: float) -> float:
	if size >= LEAF:
		return _leaf_error
	return 2 * _leaf_error * pow(size / LEAF, 2) + samples.height_step / 2


func _finest_patch(tolerance: float) -> float:
	var size := float(LEAF)
	var cells := samples.cells
	var least := maxf(2 * sqrt(float(cells.x * cells.y) / MOST_PATCHES), 2 * SMALLEST_PATCH)
	while _error_at(size) > tolerance and size >= least:
		size /= 2
	# A patch of two cells could not leave one of them out.
	return 1.0 if size == 2 and (samples.holes or cells.x & 1 or cells.y & 1) else size


func _read_errors(table: ChunkFile.NodeTable, least_tolerance: float) -> void:
	_leaf_error = table.leaf_error * ChunkFile.MILLIMETRE
	var first := 0
	var size := _side
	while size > LEAF:
		var errors := PackedFloat32Array()
		for y in range(0, _side, size):
			for x in range(0, _side, size):
				var bound := INF
				if size < _side:
					bound = _errors[2 * size][_number(2 * size, Vector2(x, y))]
				var own := bound
				var is_whole := x + size <= samples.cells.x and y + size <= samples.cells.y
				if size >= ChunkFile.SMALLEST_STORED_NODE:
					own = table.errors[first + errors.size()] * ChunkFile.MILLIMETRE
				elif bound > least_tolerance and is_whole:
					own = _flat_error(x, y) + table.added_error * ChunkFile.MILLIMETRE
				errors.append(minf(own, bound))
		_errors[size] = errors
		first += errors.size()
		size >>= 1


## The greatest vertical distance of the samples of a node of 8 cells from its patch.
func _flat_error(x: int, y: int) -> float:
	var steps := samples.steps
	var up := samples.cells.x + 1
	var worst := 0
	for row in 5:
		var at := (y + 2 * row) * up + x
		for column in 5:
			var own := steps[at]
			if column < 4:
				worst = maxi(worst, absi(own + steps[at + 2] - 2 * steps[at + 1]))
			if row < 4:
				worst = maxi(worst, absi(own + steps[at + 2 * up] - 2 * steps[at + up]))
			if column < 4 and row < 4:
				var ends := own + steps[at + 2 * up + 2]
				if (row + column) & 1:
					ends = steps[at + 2] + steps[at + 2 * up]
				worst = maxi(worst, absi(ends - 2 * steps[at + up + 1]))
			at += 2
	return worst * samples.height_step / 2


func _pack_tile(path: String) -> void:
	var cells := samples.cells
	var stored := samples.steps.duplicate()
	for at in stored.size():
		if absi(stored[at]) >= MOST_STEPS:
			error = "%s is too high for the GPU terrain. Build with a larger height step." % path
		stored[at] <<= 2
	if samples.holes or samples.flips:
		_flag_cells(stored)
	for axis in 2:
		for along: int in range(0, _side, LEAF) if cells[axis] < _side else []:
			var place := Vector2i.ONE * along
			place[axis] = cells[axis]
			_leave_out(place)
	var bytes := stored.to_byte_array()
	tile = Image.create_from_data(cells.x + 1, cells.y + 1, false, Image.FORMAT_RGBA8, bytes)


func _flag_cells(stored: PackedInt32Array) -> void:
	var cells := samples.cells
	var up := cells.x + 1
	for at in stored.size():
		stored[at] |= BARE
	for y in cells.y:
		for x in cells.x:
			var at := y * up + x
			if ChunkFile.has_bit(samples.holes, at - y):
				_leave_out(Vector2i(x, y))
				continue
			for corner: int in [at, at + 1, at + up, at + up + 1]:
				stored[corner] &= ~BARE
			if ChunkFile.has_bit(samples.flips, at - y):
				stored[at] |= FLIPPED
				irregular[leaf_of(Vector2i(x, y))] = true


static func leaf_of(cell: Vector2i) -> Vector2i:
	return Vector2i(cell.x >> 2, cell.y >> 2)


## Makes every node over a cell with no ground give way to its children.
func _leave_out(cell: Vector2i) -> void:
	irregular[leaf_of(cell)] = true
	for size in _errors:
		_errors[size][_number(size, cell)] = INF
