extends RefCounted
## Where a zone's cells and chunks lie in logic space.
##
## A grid position is (column, row) in cells, with row 0 in the south. An [i]index[/i] names a chunk
## of the map. A [i]slot[/i] counts chunks on past the seam of a loop, so several can have one index.

var cells: Vector2i
var spacing: Vector2
var chunk_cells: int
var chunk_counts: Vector2i
## For each axis, whether opposite edges meet.
var wraps: Array
## From (column, height, row) to logic space, and back.
var to_logic: Transform3D
var from_logic: Transform3D
## From (column, height in steps, row) to logic space.
var steps_to_logic: Transform3D


func _init(zone: Dictionary) -> void:
	var grid: Dictionary = zone.grid
	cells = Vector2i(grid.cells[0], grid.cells[1])
	spacing = Vector2(grid.spacing[0], grid.spacing[1])
	chunk_cells = zone.chunk_cells
	chunk_counts = Vector2i((Vector2(cells) / chunk_cells).ceil())
	wraps = zone.wraps
	var east := Vector3(cos(grid.heading), 0, -sin(grid.heading))
	var origin := Vector3(grid.origin[0], 0, -grid.origin[1])
	to_logic = Transform3D(east * spacing.x, Vector3.UP, Vector3.UP.cross(east) * spacing.y, origin)
	from_logic = to_logic.affine_inverse()
	steps_to_logic = to_logic.scaled_local(Vector3(1, zone.height_step, 1))


func to_cells(logic: Vector3) -> Vector2:
	var at := from_logic * logic
	return Vector2(at.x, at.z)


## How many times round each loop a logic point is from the map.
func laps_at(logic: Vector3) -> Vector2i:
	return Vector2i((to_cells(logic) / Vector2(cells)).floor()) * Vector2i(wraps[0], wraps[1])


## How many times round each loop [param to] is from its own copy that is nearest [param from].
func laps_between(from: Vector3, to: Vector3) -> Vector2i:
	var laps := (to_cells(to) - to_cells(from)) / Vector2(cells)
	return Vector2i(laps.round()) * Vector2i(wraps[0], wraps[1])


## The logic offset of so many times round each loop.
func lap_shift(laps: Vector2i) -> Vector3:
	return to_logic.basis * Vector3(laps.x * cells.x, 0, laps.y * cells.y)


## The same place, brought round any loop on to the map.
func wrapped(logic: Vector3) -> Vector3:
	return logic - lap_shift(laps_at(logic))


## The whole laps that bring a logic point nearest another.
func shift_towards(logic: Vector3, other: Vector3) -> Vector3:
	return lap_shift(laps_between(logic, other))


## The index of the chunk under a logic point. Off the map it is one that no chunk has.
func index_at(logic: Vector3) -> Vector2i:
	return Vector2i((to_cells(wrapped(logic)) / chunk_cells).floor())


## The place in chunks, whose floor is the slot. A chunk that is cut short still counts as one.
func to_slots(logic: Vector3) -> Vector2:
	var at := to_cells(wrapped(logic)) / chunk_cells
	var last := Vector2(chunk_counts - Vector2i.ONE)
	for axis in 2:
		if wraps[axis] and at[axis] > last[axis]:
			at[axis] = last[axis] + (at[axis] - last[axis]) * chunk_cells / extent(last)[axis]
	return at + Vector2(laps_at(logic) * chunk_counts)


## The columns and rows of cells in a chunk.
func extent(index: Vector2i) -> Vector2i:
	return (cells - index * chunk_cells).mini(chunk_cells)


## The square of [param side] slots that is best centred on a logic point.
func window_round(logic: Vector3, side: Vector2i) -> Rect2i:
	return Rect2i((to_slots(logic) - Vector2(side) / 2).round(), side)


## The chunks in a window: for each index, the logic offset of each of its slots.
func chunks_in(window: Rect2i) -> Dictionary[Vector2i, PackedVector3Array]:
	var found: Dictionary[Vector2i, PackedVector3Array] = {}
	for axis in 2:
		if not wraps[axis]:
			var end := clampi(window.end[axis], 0, chunk_counts[axis])
			window.position[axis] = clampi(window.position[axis], 0, end)
			window.size[axis] = end - window.position[axis]
	for row in range(window.position.y, window.end.y):
		for column in range(window.position.x, window.end.x):
			var index := Vector2i(posmod(column, chunk_counts.x), posmod(row, chunk_counts.y))
			var laps := (Vector2i(column, row) - index) / chunk_counts
			found.get_or_add(index, PackedVector3Array()).append(lap_shift(laps))
	return found
