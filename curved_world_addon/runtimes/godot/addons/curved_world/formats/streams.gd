@tool
extends RefCounted
## Reads one section from front to back: numbers, text and streams of integers.
##
## What does not fit refuses the file and reads as zero or empty, so test [method ok] before use.

const FileContainer := preload("container.gd")

static var _short_values := _make_short_values()

## What the codes of all streams so far stand for: see [method coded].
var values := _short_values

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


func f64() -> float:
	return _data.decode_double(_at - 8) if _take(8) else 0.0


func bytes(size: int) -> PackedByteArray:
	return _data.slice(_at - size, _at) if _take(size) else PackedByteArray()


func text() -> String:
	return bytes(u32()).get_string_from_utf8()


func stream(count: int) -> PackedInt32Array:
	var result := coded(count)
	var table := values
	for at in result.size():
		result[at] = table[result[at]]
	return result


func summed(count: int) -> PackedInt32Array:
	var result := coded(count)
	var table := values
	var sum := 0
	for at in result.size():
		sum += table[result[at]]
		result[at] = sum
	return result


## A stream as places in [member values], for a loop that does more in the same pass. In a script,
## looking a value up takes a quarter of the time that working out its sign does.
func coded(count: int) -> PackedInt32Array:
	var width := _data[_at - 1] if _take(1) else 0
	if width < 1 or width > 4 or count > Image.MAX_HEIGHT:
		_file.refuse("a stream has %d values of %d bytes" % [count, width])
	if not _take(width * count) or not count:
		return PackedInt32Array()
	var codes := interleaved(_data.slice(_at - width * count, _at), count, 4).to_int32_array()
	if width > 2:
		values = values.duplicate()
		for at in count:
			var u := codes[at] & 0xFFFFFFFF
			codes[at] = values.size()
			values.append((u >> 1) ^ -(u & 1))
	return codes


## Whether all was well, and no byte is left over.
func finish() -> bool:
	if _at != _data.size():
		_file.refuse("a section has bytes left over")
	return ok()


## Planes of [param count] bytes or floats, as that many records of [param width], padded with 0.
## Each plane becomes a column of an image, so that no loop runs in script.
static func interleaved(
	planes: PackedByteArray, count: int, width: int, format := Image.FORMAT_R8
) -> PackedByteArray:
	var joined := Image.create_empty(width, count, false, format)
	var size := count * (1 if format == Image.FORMAT_R8 else 4)
	for first in range(0, planes.size(), size):
		var column := planes.slice(first, first + size)
		var image := Image.create_from_data(1, count, false, format, column)
		@warning_ignore("integer_division")
		joined.blit_rect(image, Rect2i(0, 0, 1, count), Vector2i(first / size, 0))
	return joined.get_data()


func _take(size: int) -> bool:
	_at += size
	if size < 0 or _at > _data.size():
		_file.refuse("a section ends early")
	return ok()


static func _make_short_values() -> PackedInt32Array:
	var table := PackedInt32Array()
	table.resize(1 << 16)
	for u in table.size():
		table[u] = (u >> 1) ^ -(u & 1)
	return table
