extends RefCounted
## A chunk's light probes, and the look-up of docs/format-light.md. Safe on any thread.

const FileContainer := preload("container.gd")
const MAGIC := "CWLP"
const STOREY_SIZE := 116
## The file's faces in the order of Godot's +X, -X, +Y, -Y, +Z and -Z.
const FACES: Array[int] = [0, 1, 4, 5, 3, 2]
const CORNERS: Array[Vector2] = [Vector2(0, 0), Vector2(1, 0), Vector2(0, 1), Vector2(1, 1)]

## Why the file was refused, if it was.
var error := ""

var _data: PackedByteArray
var _starts: PackedInt32Array
var _counts: Vector2i
var _heights: Array
var _size: Vector2


## [param heights] are the record's, and [param size] is the chunk's in metres.
func _init(file: FileContainer, heights: Array, size: Vector2) -> void:
	_heights = heights
	_size = size
	if not _read(file.read("PROB")):
		file.refuse("its stacks do not match its storeys")
	error = file.error


## The light on the six faces. [param place] runs from 0 to 1 over the chunk.
func faces(place: Vector2, height: float) -> PackedVector3Array:
	var steps := Vector2(_counts - Vector2i.ONE)
	var at := place.clampf(0, 1) * steps
	var first := at.floor().min(steps - Vector2.ONE)
	var storeys := Vector4i.ZERO
	var weights := Vector4.ZERO
	var floors := Vector4.ZERO
	for corner in 4:
		var node := first + CORNERS[corner]
		var stack := int(node.y) * _counts.x + int(node.x)
		var gap := INF
		for storey in range(_starts[stack], _starts[stack + 1]):
			var offset := storey * STOREY_SIZE
			var under := _data.decode_float(offset)
			var outside := maxf(under - height, height - _data.decode_float(offset + 4))
			if outside < gap:
				gap = outside
				storeys[corner] = offset
				floors[corner] = under
		var away := (at - node).abs()
		var excess := maxf(gap - 0.75 * (away * _size / steps).length(), 0.0)
		weights[corner] = (1.0 - away.x) * (1.0 - away.y) / (1.0 + excess ** 4)
	weights /= weights.dot(Vector4.ONE)
	var above := height - weights.dot(floors)
	var lower := int(above > _heights[1])
	var rise := clampf(inverse_lerp(_heights[lower], _heights[lower + 1], above), 0.0, 1.0)
	var light := PackedVector3Array()
	light.resize(6)
	for corner in 4:
		for face in 6:
			var offset := storeys[corner] + 8 + 36 * lower + 6 * FACES[face]
			light[face] += _colour(offset).lerp(_colour(offset + 36), rise) * weights[corner]
	return light


## The light on a unit logic normal, from [method faces].
static func shade(light: PackedVector3Array, normal: Vector3) -> Vector3:
	var sum := Vector3.ZERO
	for face in 6:
		var along := normal[face >> 1] * (-1.0 if face & 1 else 1.0)
		sum += light[face] * along * (along + 1.0) / 2.0
	return sum.maxf(0.0)


func _read(section: PackedByteArray) -> bool:
	if section.size() < 8:
		return false
	_counts = Vector2i(section.decode_s32(0), section.decode_s32(4))
	var stacks := _counts.x * _counts.y
	if mini(_counts.x, _counts.y) < 2 or stacks > (section.size() - 12) / 4.0:
		return false
	_starts = section.slice(8, 12 + 4 * stacks).to_int32_array()
	_data = section.slice(12 + 4 * stacks)
	for stack in stacks:
		if _starts[stack + 1] <= _starts[stack]:
			return false
	return _starts[0] == 0 and _starts[stacks] * STOREY_SIZE == _data.size()


func _colour(offset: int) -> Vector3:
	return Vector3(
		_data.decode_half(offset), _data.decode_half(offset + 2), _data.decode_half(offset + 4)
	)
