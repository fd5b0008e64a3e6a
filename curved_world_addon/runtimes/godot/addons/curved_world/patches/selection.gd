extends RefCounted
## The instances that draw one chunk within a tolerance, and meet its neighbours with no gap.
##
## Patches keep their own surfaces, for which the errors were measured. Where a node is split and
## the one beside it is not, a [i]seam[/i] of four slivers joins the coarser edge to the finer one.
## Seams share vertices with both, and stack, so any two sizes are watertight under any warp.

enum Shape { PATCH, SEAM, SQUARE }

const Pvs := preload("../formats/pvs.gd")
const Quadtree := preload("quadtree.gd")
## Out through each side, anticlockwise from the south, and the corner at which each begins.
const SIDES: Array[Vector2] = [Vector2(0, -1), Vector2(1, 0), Vector2(0, 1), Vector2(-1, 0)]
const CORNERS: Array[Vector2] = [Vector2(0, 0), Vector2(1, 0), Vector2(1, 1), Vector2(0, 1)]
const FLOATS := 12
## A row of [member _nodes]: column, row, size, the row after its last descendant, then where it
## begins in each buffer.
const ROW := 7
const AFTER := 3
const BEGINS := 4

var tree: Quadtree
var tolerance: float
## For each side: the depth of a skirt or 0, then the quadtree and tolerance of any chunk there.
var neighbours: Array
## For each shape, the transforms of its instances, depth first, so that a node has one run.
var buffers: Array[PackedFloat32Array] = [[], [], []]

var _side: int
var _corner: Vector2
var _cells: Vector2
var _has_skirts := false
var _nodes := PackedInt32Array()


func _init(quadtree: Quadtree, chunk_cells: int, bound: float, beside: Array) -> void:
	tree = quadtree
	tolerance = bound
	neighbours = beside
	_side = chunk_cells
	_corner = tree.index * chunk_cells
	_cells = tree.samples.cells
	_has_skirts = beside.any(func(other: Array) -> bool: return other[0] > 0)
	_visit(Vector2.ZERO, _side)
	_add_row(Vector2.ZERO, 0)


## Appends to [param seen] the instances that any of the views may see.
func cull(views: Array[Pvs.View], seen: Array[PackedFloat32Array]) -> void:
	var open := views.filter(func(view: Pvs.View) -> bool: return not _is_hidden_whole(view))
	if not open:
		return
	var cuts := PackedInt32Array([0])
	_find_hidden(0, open, cuts)
	cuts.append(_nodes.size() - ROW)
	for shape in buffers.size():
		for at in range(0, cuts.size(), 2):
			var from := _nodes[cuts[at] + BEGINS + shape]
			var to := _nodes[cuts[at + 1] + BEGINS + shape]
			seen[shape].append_array(buffers[shape].slice(from, to))


func _is_hidden_whole(view: Pvs.View) -> bool:
	for side: int in view.windows.nodes:
		if side >= _side and view.hides("nodes", side, tree.index * _side / side):
			return true
	return view.hides("chunks", _side, tree.index)


## Appends the first row, and the row after, of each node that all of the views hide.
func _find_hidden(row: int, views: Array, cuts: PackedInt32Array) -> void:
	var size := _nodes[row + 2]
	var square := (Vector2i(_corner) + Vector2i(_nodes[row], _nodes[row + 1])) / size
	var open := []
	for view: Pvs.View in views:
		var bits: Pvs.Bits = view.windows.nodes.get(size)
		var bit := bits.find(square) if bits else -1
		if bit < 0:
			return  # smaller nodes have smaller windows
		if not bits.is_set(bit):
			open.append(view)
	var after := _nodes[row + AFTER]
	if not open:
		cuts.append_array([row, after])
	var child := row + ROW
	while open and child < after:
		_find_hidden(child, open, cuts)
		child = _nodes[child + AFTER]


func _visit(place: Vector2, size: float) -> void:
	var row := _nodes.size()
	if size >= Quadtree.LEAF:
		_add_row(place, size)
	if tree.splits(size, place, tolerance):
		_add_seams(place, size)
		for corner in CORNERS:
			var child := place + corner * size / 2
			if child.x < _cells.x and child.y < _cells.y:
				_visit(child, size / 2)
	elif size == Quadtree.LEAF and Quadtree.leaf_of(place) in tree.irregular:
		_add_squares(place)
	elif size > 1 or tree.samples.has_ground(place):
		_add(Shape.PATCH, place, Vector2(size, 0), Vector3(0, 0, size))
		_add_skirts(Shape.PATCH, place, size)
	if size >= Quadtree.LEAF:
		_nodes[row + AFTER] = _nodes.size()


func _add_seams(place: Vector2, size: float) -> void:
	var span := (_cells - place).minf(size)  # a loop's seam may cut a node short
	for side in 4:
		var beyond := place + (SIDES[side].maxf(0) * span + SIDES[side].minf(0) * size)
		var is_split := true
		if Rect2(Vector2.ZERO, _cells).has_point(beyond):
			is_split = tree.splits(size, beyond, tolerance)
		elif neighbours[side].size() > 1:
			var other: Quadtree = neighbours[side][1]
			var axis := 1 - side % 2
			var last := other.samples.cells[axis] - Quadtree.SMALLEST_PATCH
			beyond[axis] = last if beyond[axis] < 0 else 0.0
			is_split = other.splits(size, beyond, neighbours[side][2])
		if not is_split:
			_add(Shape.SEAM, place + CORNERS[side] * span, SIDES[(side + 1) % 4] * size, Vector3.UP)


func _add_squares(leaf: Vector2) -> void:
	for y in Quadtree.LEAF:
		for x in Quadtree.LEAF:
			var place := leaf + Vector2(x, y)
			if place.x < _cells.x and place.y < _cells.y and tree.samples.has_ground(place):
				# A quarter turn gives the other diagonal.
				if tree.samples.runs_north_east(place):
					_add(Shape.SQUARE, place, Vector2.RIGHT, Vector3.BACK)
				else:
					_add(Shape.SQUARE, place + Vector2.RIGHT, Vector2(0, 1), Vector3.LEFT)
				_add_skirts(Shape.SQUARE, place, 1)


## A skirt is the same shape, hung from a side where the far field takes over.
func _add_skirts(shape: Shape, place: Vector2, size: float) -> void:
	if not _has_skirts:
		return
	var rest := _cells - place
	var is_outer := [place.y == 0, rest.x == size, rest.y == size, place.x == 0]
	for side in 4:
		if is_outer[side] and neighbours[side][0] > 0:
			var end := place + CORNERS[(side + 1) % 4] * size
			_add(shape, end, SIDES[(side + 3) % 4] * size, Vector3.DOWN * neighbours[side][0])


## An instance whose mesh's X and Z are taken to these two.
func _add(shape: Shape, place: Vector2, x: Vector2, z: Vector3) -> void:
	var at := _corner + place
	buffers[shape].append_array([x.x, 0, z.x, at.x, 0, 1, z.y, 0, x.y, 0, z.z, at.y])


func _add_row(place: Vector2, size: float) -> void:
	_nodes.append_array([int(place.x), int(place.y), int(size), 0])
	for buffer in buffers:
		_nodes.append(buffer.size())
