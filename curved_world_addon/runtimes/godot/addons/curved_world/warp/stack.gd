@tool
extends RefCounted
## Kernels applied in turn on the CPU.
##
## Domes come first, and repeat round a loop: they see a point as if it were on the map itself.

const Grid := preload("../grid.gd")
const Kernel := preload("kernel.gd")

var _kernels: Array[Kernel]
var _grid: Grid
## How many of the first kernels see a point brought on to the map.
var _repeating := 0


func _init(kernels: Array[Kernel], grid: Grid) -> void:
	_kernels = kernels
	_grid = grid
	if true in grid.wraps:
		_repeating = kernels.filter(func(kernel: Kernel) -> bool: return kernel.reach < INF).size()


func warp(point: Vector3) -> Vector3:
	var lap := _lap_at(point)
	for kernel in _kernels:
		point = kernel.warp(point - lap) + lap if kernel.reach < INF else kernel.warp(point)
	return point


## The Jacobian, and the warped point.
func slopes(point: Vector3) -> Transform3D:
	var lap := _lap_at(point)
	var jacobian := Basis.IDENTITY
	for kernel in _kernels:
		var seen := point - lap if kernel.reach < INF else point
		var local := kernel.turn_back * (seen - kernel.origin)
		if Vector2(local.x, local.z).length() < kernel.reach:
			var found := kernel.slopes(local)
			point += kernel.turn * found.origin
			jacobian = kernel.turn * found.basis * kernel.turn_back * jacobian
	return Transform3D(jacobian, point)


func unwarp(point: Vector3, near: Vector3) -> Vector3:
	var lap := _lap_at(near)
	# Each kernel is told where `near` is when it reaches that kernel.
	var hints := PackedVector3Array()
	near -= lap
	for number in _kernels.size():
		if number == _repeating:
			near += lap
		hints.append(near)
		near = _kernels[number].warp(near)
	for number in range(_kernels.size() - 1, _repeating - 1, -1):
		point = _kernels[number].unwarp(point, hints[number])
	lap = _lap_at(point)
	for number in range(_repeating - 1, -1, -1):
		point = _kernels[number].unwarp(point - lap, hints[number]) + lap
	return point


func bounds(box: AABB) -> AABB:
	if _repeating:
		box = _bounds_under_domes(box)
	for number in range(_repeating, _kernels.size()):
		box = _kernels[number].bounds(box)
	return box


func _bounds_under_domes(box: AABB) -> AABB:
	var cells := _grid.from_logic * box
	var first := _grid.laps_at(_grid.to_logic * cells.position)
	var last := _grid.laps_at(_grid.to_logic * cells.end)
	var found := box
	for row in range(first.y, last.y + 1):
		for column in range(first.x, last.x + 1):
			var lap := _grid.lap_shift(Vector2i(column, row))
			var copy := AABB(box.position - lap, box.size)
			for number in _repeating:
				copy = _kernels[number].bounds(copy)
			copy.position += lap
			found = found.merge(copy)
	return found


func _lap_at(point: Vector3) -> Vector3:
	return _grid.lap_shift(_grid.laps_at(point)) if _repeating else Vector3.ZERO
