extends RefCounted
## Which squares of the map are drawn, and how one choice gives way to the next.
##
## A square's key is (column, row, depth). Those of depth 0 and more are the far field's nodes. A
## chunk has the depth [constant CHUNK], as the only child of the node that stands in for it.

const Grid := preload("../grid.gd")
const CHUNK := -1


## The far nodes round a window of slots, whether they have ground or not.
static func far_nodes(grid: Grid, root_depth: int, window: Rect2i) -> Array[Vector3i]:
	var drawn: Array[Vector3i] = []
	var reached: Array[Vector3i] = [Vector3i(0, 0, root_depth)]
	while reached:
		var key: Vector3i = reached.pop_back()
		if not (_overlaps(grid, key, window, 0) and _overlaps(grid, key, window, 1)):
			drawn.append(key)
		elif key.z:
			for quarter in 4:
				var child := Vector2i(2 * key.x + (quarter & 1), 2 * key.y + (quarter >> 1))
				var first := child * (1 << key.z - 1)
				if first.x < grid.chunk_counts.x and first.y < grid.chunk_counts.y:
					reached.append(Vector3i(child.x, child.y, key.z - 1))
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


static func _overlaps(grid: Grid, key: Vector3i, window: Rect2i, axis: int) -> bool:
	var count := grid.chunk_counts[axis]
	var margin := maxi((1 << key.z >> 1) - 1, 0)
	var reach := window.size[axis] + 2 * margin
	var first := key[axis] << key.z
	var size := mini(1 << key.z, count - first)
	var start := first - (window.position[axis] - margin)
	if grid.wraps[axis]:
		start = posmod(start, count)
		return start < reach or start + size > count
	return start < reach and start + size > 0
