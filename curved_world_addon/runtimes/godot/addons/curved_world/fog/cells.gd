extends RefCounted
## A zone's fog grid. A cell is (column, row), with row 0 in the south, and may lie off the map.

const FARTHEST := 1e9

var size: Vector2i
var wraps: Array
var heading: float
## A cell's sides. Vectors are single precision, which would put some points in the wrong cell.
var spacing: PackedFloat64Array

var _origin: PackedFloat64Array


func _init(grid: Dictionary, loops: Array) -> void:
	size = Vector2i(grid.cells[0], grid.cells[1])
	wraps = loops
	heading = grid.heading
	spacing = PackedFloat64Array(grid.spacing)
	_origin = PackedFloat64Array(grid.origin)


## The cell of a logic point, brought round any loop on to the map.
func at(logic: Vector3) -> Vector2i:
	var place := _place(logic if logic.is_finite() else Vector3.ONE * FARTHEST)
	var column := floori(clampf(place[0], -FARTHEST, FARTHEST))
	return wrapped(Vector2i(column, floori(clampf(place[1], -FARTHEST, FARTHEST))))


func wrapped(cell: Vector2i) -> Vector2i:
	var column := posmod(cell.x, size.x) if wraps[0] else cell.x
	return Vector2i(column, posmod(cell.y, size.y) if wraps[1] else cell.y)


func has(cell: Vector2i) -> bool:
	return Rect2i(Vector2i.ZERO, size).has_point(cell)


## From logic space to (u, v, height), where v is 0 in the north and 1 in the south.
func to_texture() -> Transform3D:
	var east := Vector3(cos(heading), 0, -sin(heading))
	var south := east.cross(Vector3.UP) * spacing[1] * size.y
	var corner := Vector3(_origin[0], 0, -_origin[1]) - south
	return Transform3D(east * spacing[0] * size.x, south, Vector3.UP, corner).affine_inverse()


## The copies of [param area], shifted by whole loops, that touch the map.
func copies(area: Rect2i) -> Array[Rect2i]:
	var map := Rect2i(Vector2i.ZERO, size)
	if map.encloses(area):
		return [area]
	var found: Array[Rect2i] = []
	var last := wrapped(area.position)
	for row in range(last.y, -area.size.y if wraps[1] else last.y - 1, -size.y):
		for column in range(last.x, -area.size.x if wraps[0] else last.x - 1, -size.x):
			var copy := Rect2i(Vector2i(column, row), area.size)
			if map.intersects(copy):
				found.append(copy)
	return found


## A part of an image of the map. It repeats round loops, and is [param beyond] past an edge.
func cut(image: Image, area: Rect2i, beyond := 0.0) -> Image:
	var part := Image.create_empty(area.size.x, area.size.y, false, image.get_format())
	if beyond != 0:
		part.fill(Color(beyond, 0, 0))
	for copy in copies(area):
		var inside := copy.intersection(Rect2i(Vector2i.ZERO, size))
		part.blit_rect(image, inside, inside.position - copy.position)
	return part


## The cells under the convex hull of some logic points. Neighbours share edges, so they are tight.
func under(points: PackedVector3Array) -> Array[Vector2i]:
	var corners := PackedVector2Array()
	var span := Vector2(INF, -INF)
	for point in points:
		if not point.is_finite():
			return []
		var place := _place(point)
		corners.append(Vector2(place[0], place[1]))
		span = Vector2(minf(span.x, corners[-1].y), maxf(span.y, corners[-1].y))
	var found: Array[Vector2i] = []
	for row: int in _indices(span, 1):
		for column: int in _indices(_span_in_row(corners, row), 0):
			found.append(wrapped(Vector2i(column, row)))
	return found


func _place(logic: Vector3) -> PackedFloat64Array:
	var x := logic.x - _origin[0]
	var y := -logic.z - _origin[1]
	var c := cos(heading)
	var s := sin(heading)
	return [(x * c + y * s) / spacing[0], (y * c - x * s) / spacing[1]]


## The columns or rows from one place to another: those on the map, or at most once round a loop.
func _indices(span: Vector2, axis: int) -> Array:
	if span.x > span.y:
		return []
	var first := floori(span.x) if wraps[axis] else maxi(floori(span.x), 0)
	return range(first, mini(floori(span.y) + 1, size[axis] + (first if wraps[axis] else 0)))


static func _span_in_row(corners: PackedVector2Array, row: int) -> Vector2:
	var span := Vector2(INF, -INF)
	for a in corners:
		for b in corners:
			if a.y <= b.y and a.y <= row + 1 and b.y >= row:
				for y: float in [maxf(a.y, row), minf(b.y, row + 1)]:
					var x := a.x if a.y == b.y else remap(y, a.y, b.y, a.x, b.x)
					span = Vector2(minf(span.x, x), maxf(span.y, x))
	return span
