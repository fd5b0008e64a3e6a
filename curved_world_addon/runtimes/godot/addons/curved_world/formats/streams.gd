extends RefCounted
## Reads one section from front to back: numbers, text and streams of integers.
##
## What does not fit refuses the file and reads as zero or empty, so test [method ok] before use.

const FileContainer := preload("container.gd")

var _file: FileContainer
var _data: PackedByteArray
var _at := 0


func _init(file: FileContainer, tag: String, number := 0) -> void:
	_file = file
	_data = file.read(tag, number)


func ok() -> bool:
	return _file.error.is_empty()


func u32() -> int:
	return _data.decode_u32(_at - 4) if _take(4) else 0


func i32() -> int:
	return _data.decode_s32(_at - 4) if _take(4) else 0


func f32() -> float:
	return _data.decode_float(_at - 4) if _take(4) else 0.0


func f64() -> float:
	return _data.decode_double(_at - 8) if _take(8) else 0.0


func bytes(size: int) -> PackedByteArray:
	return _data.slice(_at - size, _at) if _take(size) else PackedByteArray()


func text() -> String:
	return bytes(u32()).get_string_from_utf8()


func stream(count: int) -> PackedInt32Array:
	var values := zigzags(count)
	for at in values.size():
		var u := values[at] & 0xFFFFFFFF
		values[at] = (u >> 1) ^ -(u & 1)
	return values


func summed(count: int) -> PackedInt32Array:
	var values := zigzags(count)
	var sum := 0
	for at in values.size():
		var u := values[at] & 0xFFFFFFFF
		sum += (u >> 1) ^ -(u & 1)
		values[at] = sum
	return values


## A stream's bytes joined, but not yet given their signs, for a loop that does both at once.
func zigzags(count: int) -> PackedInt32Array:
	var width := _data[_at - 1] if _take(1) else 0
	if width < 1 or width > 4 or count > Image.MAX_HEIGHT:
		_file.refuse("a stream has %d values of %d bytes" % [count, width])
	if not _take(width * count) or not count:
		return PackedInt32Array()
	# Each plane becomes a column of an image, which interleaves them with no loop in script.
	var planes := _data.slice(_at - width * count, _at)
	var joined := Image.create_empty(4, count, false, Image.FORMAT_R8)
	for plane in width:
		var column := planes.slice(plane * count, (plane + 1) * count)
		var image := Image.create_from_data(1, count, false, Image.FORMAT_R8, column)
		joined.blit_rect(image, Rect2i(0, 0, 1, count), Vector2i(plane, 0))
	return joined.get_data().to_int32_array()


## Whether all was well, and no byte is left over.
func finish() -> bool:
	if _at != _data.size():
		_file.refuse("a section has bytes left over")
	return ok()


func _take(size: int) -> bool:
	_at += size
	if size < 0 or _at > _data.size():
		_file.refuse("a section ends early")
	return ok()
