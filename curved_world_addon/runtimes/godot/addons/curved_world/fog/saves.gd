extends RefCounted
## What is explored, as bytes for a saved game.
##
## Each zone with fog has four 32-bit numbers in turn (a hash of its name, its columns, its rows and
## a length) and then that length of gzip, which holds an alpha for each cell.

const Field := preload("field.gd")
const Masks := preload("../formats/fog.gd")
const Zone := preload("../zone.gd")
const HEADER_SIZE := 16


static func write(fields: Dictionary[Zone, Field]) -> PackedByteArray:
	var saved := PackedByteArray()
	for zone in fields:
		var packed := fields[zone].explored_alphas().compress(FileAccess.COMPRESSION_GZIP)
		saved += _header(zone, fields[zone], packed.size()) + packed
	return saved


static func read(saved: PackedByteArray, fields: Dictionary[Zone, Field]) -> bool:
	var images: Dictionary[Field, Image] = {}
	for zone in fields:
		var size := fields[zone].cells.size
		var length := saved.decode_s32(HEADER_SIZE - 4) if saved.size() > HEADER_SIZE else 0
		if length <= 0 or saved.slice(0, HEADER_SIZE) != _header(zone, fields[zone], length):
			return false
		var packed := saved.slice(HEADER_SIZE, HEADER_SIZE + length)
		var alphas := packed.decompress(size.x * size.y, FileAccess.COMPRESSION_GZIP)
		if alphas.count(Masks.HIDDEN_ALPHA) + alphas.count(Masks.EXPLORED_ALPHA) != size.x * size.y:
			return false
		var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_R8, alphas)
		images[fields[zone]] = image
		saved = saved.slice(HEADER_SIZE + length)
	if saved:
		return false
	for field in images:
		field.explored = images[field]
	return true


static func _header(zone: Zone, field: Field, length: int) -> PackedByteArray:
	var size := field.cells.size
	return PackedInt32Array([zone.record.name.hash(), size.x, size.y, length]).to_byte_array()
