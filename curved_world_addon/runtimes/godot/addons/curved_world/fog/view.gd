extends RefCounted
## What one viewer sees from one cell. Once it is cast, it never changes.

enum Shape { CIRCLE, CONE, RECTANGLE }

const Cells := preload("cells.gd")
const Sight := preload("sight.gd")
const ONE := 4096
const FARTHEST := 1 << 17
const MOST_CELLS := 1 << 28
const WHOLE_QUARTER := Vector4i(-1, 1, 1, 1)

var home: Vector2i
## The cells that it might see, and its own. They may run on past an edge or a seam.
var area: Rect2i
## Whether its cells clear the fog.
var reveals := true
## Over [member area], and opaque where it sees. Null until it is cast, or if it is far off the map.
var mask: Image

var _cells: Cells
var _shape := Shape.CIRCLE
var _eye: float
# In ONEths: a row's height and the lengths, in cell widths; and two cosines and sines.
var _step: int
var _radius: int
var _half_width := 0
var _ahead: Vector2i
var _opening: Vector2i
var _walls: Image


## A circle. Lengths are metres.
func _init(cells: Cells, logic: Vector3, radius: float, eye_height: float) -> void:
	_cells = cells
	home = cells.at(logic)
	_eye = Vector2(clampf(eye_height, 0, 1e6), 0).x  # the rule rounds it to single precision
	_step = _fixed(cells.spacing[1] / cells.spacing[0])
	_radius = _fixed(maxf(radius, 0) / cells.spacing[0])


## Makes it a cone or a rectangle. [param heading] is anticlockwise from +X, seen from above.
func narrow(shape: Shape, heading: float, angle: float, width: float) -> void:
	if shape == Shape.CIRCLE or (shape == Shape.CONE and angle >= TAU):
		return
	_shape = shape
	_ahead = Vector2i(_fixed(cos(heading - _cells.heading)), _fixed(sin(heading - _cells.heading)))
	if shape == Shape.CONE:
		_opening = Vector2i(_fixed(cos(angle / 2)), maxi(_fixed(sin(angle / 2)), 1))
	else:
		_half_width = _fixed(maxf(width, 0) / 2 / _cells.spacing[0])


## Two views with equal numbers see the same cells of the same map.
func numbers() -> Array:
	return [home, reveals, _shape, _eye, _radius, _half_width, _ahead, _opening]


## Finds [member area] and copies its walls, so that they can change while it is cast.
func prepare(walls: Image) -> void:
	var reach := _reach()
	var low := Vector2i(reach.position.floor())
	var high := Vector2i(reach.end.ceil())
	for axis in 2:
		var last := _cells.size[axis] - 1
		low[axis] = maxi(low[axis], -last if _cells.wraps[axis] else -home[axis])
		high[axis] = mini(high[axis], last if _cells.wraps[axis] else last - home[axis])
		if low[axis] > high[axis]:
			return
	_take(walls, Rect2i(low, high - low).expand(Vector2i.ZERO))


## The slow part, which is safe on any thread. [param heights] may be null.
func cast(heights: Image) -> void:
	if not _walls:
		return
	var sight := _sight(heights)
	for axis in 2:
		for direction: int in [1, -1]:
			_cast_quarter(sight, axis, direction, WHOLE_QUARTER)
	if _shape != Shape.CIRCLE:
		_trim(sight.lit)
	var pixels := sight.lit.to_byte_array()
	mask = Image.create_from_data(area.size.x, area.size.y, false, Image.FORMAT_RGBA8, pixels)
	_walls = null


func sees(cell: Vector2i) -> bool:
	if mask and _cells.has(cell):
		for copy in _cells.copies(area):
			if copy.has_point(cell) and mask.get_pixelv(cell - copy.position).a:
				return true
	return false


## Whether it would see a cell, the short way round any loop. Only the rays to that cell are cast.
func would_see(cell: Vector2i, walls: Image, heights: Image) -> bool:
	@warning_ignore("integer_division")
	var half := _cells.size / 2
	var offset := _cells.wrapped(cell - home + half) - half
	if _cells.has(cell):
		_take(walls, Rect2i().expand(offset))
	if not _walls:
		return false
	var sight := _sight(heights)
	for axis in 2:
		var d := absi(offset[axis])
		var c := offset[1 - axis]
		if d and d >= absi(c):
			var span := Vector4i(maxi(2 * c - 1, -2 * d), 2 * d, mini(2 * c + 1, 2 * d), 2 * d)
			_cast_quarter(sight, axis, signi(offset[axis]), span)
	return sight.lit[_index(home + offset)] != 0


static func _fixed(value: float) -> int:
	return floori(minf(value, 2 * FARTHEST) * ONE + 0.5)


## A box of offsets, in cells, that holds its shape.
func _reach() -> Rect2:
	var box := Rect2(-Vector2.ONE * _radius, Vector2.ONE * 2 * _radius)
	var ahead := Vector2(_ahead) / ONE
	if _shape == Shape.RECTANGLE:
		var aside := ahead.orthogonal() * _half_width
		box = Rect2(aside, Vector2.ZERO).expand(-aside)
		box = box.merge(Rect2(box.position + ahead * _radius, box.size))
	elif _shape == Shape.CONE:
		var half := Vector2(_opening).angle()
		box = Rect2().expand(ahead.rotated(half) * _radius).expand(ahead.rotated(-half) * _radius)
		for way: Vector2 in [Vector2.LEFT, Vector2.RIGHT, Vector2.UP, Vector2.DOWN]:
			if absf(ahead.angle_to(way)) <= half:
				box = box.expand(way * _radius)
	if _shape != Shape.CIRCLE:
		box = box.grow((_radius + _half_width) / 1024.0)  # for the rounding of the heading
	return Rect2(box.position / Vector2(ONE, _step), box.size / Vector2(ONE, _step))


func _take(walls: Image, offsets: Rect2i) -> void:
	var size := offsets.size + Vector2i.ONE
	if maxi(size.x, size.y) > FARTHEST or size.x * size.y > MOST_CELLS:
		push_error("Sight cannot span %s fog cells. Shorten it, or start nearer the map." % size)
		return
	area = Rect2i(home + offsets.position, size)
	_walls = _cells.cut(walls, area)


func _index(cell: Vector2i) -> int:
	return (cell.y - area.position.y) * area.size.x + cell.x - area.position.x


func _sight(heights: Image) -> Sight:
	var ground := PackedFloat32Array()
	var feet := NAN
	if heights:
		ground = _cells.cut(heights, area, NAN).get_data().to_float32_array()
		feet = heights.get_pixelv(home.clamp(Vector2i.ZERO, _cells.size - Vector2i.ONE)).r
	return Sight.new(_walls.get_data(), _index(home), ground, feet, _eye)


func _cast_quarter(sight: Sight, axis: int, direction: int, span: Vector4i) -> void:
	var low := area.position - home
	var high := area.end - Vector2i.ONE - home
	var sides := Vector2i(ONE, _step)
	var strides := Vector2i(1, area.size.x)
	var other := 1 - axis
	var firsts := PackedInt32Array()
	var lasts := PackedInt32Array()
	var half := maxi(high[other], -low[other])
	for d in 1 + (high[axis] if direction > 0 else -low[axis]):
		if _shape != Shape.RECTANGLE:
			var room := _radius * _radius - d * d * sides[axis] * sides[axis]
			if room < 0:
				break
			while half * half * sides[other] * sides[other] > room:
				half -= 1
		firsts.append(maxi(-half, low[other]))
		lasts.append(mini(half, high[other]))
	sight.cast(direction * strides[axis], strides[other], firsts, lasts, span)


## Darkens what is outside the cone or the rectangle.
func _trim(lit: PackedInt32Array) -> void:
	var low := area.position - home
	var at := 0
	for dy in range(low.y, low.y + area.size.y):
		var y := _step * dy
		for x in range(ONE * low.x, ONE * (low.x + area.size.x), ONE):
			if lit[at]:
				var along := x * _ahead.x + y * _ahead.y
				var across := absi(y * _ahead.x - x * _ahead.y)
				if _shape == Shape.CONE:
					if across * _opening.x > along * _opening.y:
						lit[at] = 0
				elif along < 0 or along > ONE * _radius or across > ONE * _half_width:
					lit[at] = 0
			at += 1
