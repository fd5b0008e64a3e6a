extends RefCounted
## Reads a set of the export's PNG and JPEG files, with mipmaps. Safe on any thread.

const Faults := preload("faults.gd")
const LARGEST_SIDE := 16384

## Why a file was refused, if one was.
var error := ""
## By the names that they were asked for under.
var images := {}


## Adds an image. [param checksum] is the file's CRC-32, or null where world.json has none.
func read(key: Variant, path: String, checksum: Variant = null) -> Image:
	if error:
		return null
	if not FileAccess.file_exists(path):
		error = Faults.missing(path)
		return null
	var bytes := FileAccess.get_file_as_bytes(path)
	var image := Image.new()
	var problem := _decode(bytes, image, checksum)
	if problem:
		error = Faults.damaged(path, problem)
		return null
	image.generate_mipmaps()
	images[key] = image
	return image


static func _decode(bytes: PackedByteArray, image: Image, checksum: Variant) -> String:
	if bytes.size() < 24:
		return "it is cut short"
	if checksum is float and checksum != crc32(bytes):
		return "it fails its checksum"
	if bytes.decode_u16(0) == 0xD8FF:
		return "" if image.load_jpg_from_buffer(bytes) == OK else "it is not a whole JPEG image"
	var size := bytes.slice(16, 24)
	size.reverse()  # A PNG's width and height are big-endian.
	if maxi(size.decode_u32(0), size.decode_u32(4)) > LARGEST_SIDE:
		return "it is not a PNG image of at most %d pixels a side" % LARGEST_SIDE
	return "" if image.load_png_from_buffer(bytes) == OK else "it is not a whole PNG image"


## Godot offers CRC-32 only as the end of a gzip stream, which is still far faster than a script.
static func crc32(bytes: PackedByteArray) -> int:
	var stream := bytes.compress(FileAccess.COMPRESSION_GZIP)
	return stream.decode_u32(stream.size() - 8)
