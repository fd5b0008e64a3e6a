extends RefCounted
## Which squares of the map are drawn, and how one choice gives way to the next.
##
## A square's key is (column, row, depth). Those of depth 0 and more are the far field's nodes. A
## chunk has the depth [constant CHUNK], as the only child of the node that stands in for it.

enum Fate { DRAWN, SPLIT, INSIDE }

const Grid := preload("../grid.gd")
const CHUNK := -1


static func of_chunk(index: Vector2i) -> Vector3i:
	return Vector3i(index.x, index.y, CHUNK)


## The far nodes round a window of slots, whether they have ground or not.
static func far_nodes(grid: Grid, root_depth: int, window: Rect2i) -> Array[Vector3i]:
	var drawn: Array[Vector3i] = []
	var reached: Array[Vector2i] = [Vector2i.ZERO]
	for depth in range(root_depth, -1, -1):
		var columns := _fates(grid, depth, window, 0)
		var rows := _fates(grid, depth, window, 1)
		var children: Array[Vector2i] = []
		for node in reached:
			if node.x >= columns.size() or node.y >= rows.size():
				continue
			var fate := mini(columns[node.x], rows[node.y])
			if fate == Fate.DRAWN:
				drawn.append(Vector3i(node.x, node.y, depth))
			elif fate == Fate.SPLIT:
				var first := node * 2
				children.append_array([first, first + Vector2i(1, 0), first + Vector2i(0, 1)])
				children.append(first + Vector2i.ONE)
		reached = children
	return drawn


## The squares that must come and go in one frame for there to be no hole and no overlap.
##
## Two squares are apart or one holds the other, so each group is listed under its largest.
static func groups(changing: Dictionary, root_depth: int) -> Dictionary[Vector3i, Array]:
	var found: Dictionary[Vector3i, Array] = {}
	for key: Vector3i in changing:
		var largest := key
		for depth in range(key.z + 1, root_depth + 1):
			var levels := depth - maxi(key.z, 0)
			var outer := Vector3i(key.x >> levels, key.y >> levels, depth)
			if outer in changing:
				largest = outer
		found.get_or_add(largest, []).append(key)
	return found


## The logic point at height 0 in the middle of a square.
static func middle(grid: Grid, key: Vector3i) -> Vector3:
	var size := grid.chunk_cells << maxi(key.z, 0)
	var first := Vector2i(key.x, key.y) * size
	var cell := Vector2(first + (first + Vector2i(size, size)).min(grid.cells)) / 2
	return grid.to_logic * Vector3(cell.x, 0, cell.y)


## What becomes of each node of a depth, were there only this axis. Of two, the lesser counts.
static func _fates(grid: Grid, depth: int, window: Rect2i, axis: int) -> PackedByteArray:
	var count := grid.chunk_counts[axis]
	var margin := maxi((1 << depth >> 1) - 1, 0)
	var side := window.size[axis]
	var fates := PackedByteArray()
	for first in range(0, count, 1 << depth):
		var size := mini(1 << depth, count - first)
		var start := first - window.position[axis] + margin  # in the grown window
		if grid.wraps[axis]:
			start = posmod(start + size - 1, count) - size + 1
		if start >= margin and start + size <= margin + side:
			fates.append(Fate.INSIDE)
		else:
			var overlaps := start < side + 2 * margin and start + size > 0
			fates.append(Fate.SPLIT if overlaps else Fate.DRAWN)
	return fates
