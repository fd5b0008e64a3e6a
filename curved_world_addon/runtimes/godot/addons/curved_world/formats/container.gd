@tool
extends RefCounted
## The frame that all binary files share. Use one from one thread at a time.

const Faults := preload("faults.gd")
const HEADER_SIZE := 20
const ENTRY_SIZE := 28
const LARGEST_SECTION := 1 << 30

## Why the file was refused, if it was.
var error := ""
var path: String

var _table: PackedByteArray
var _entries := {}  # places in the table, by tag and number

static var _crc_table := _make_crc_table()


## [param checksum] is the one that world.json has for the file.
func _init(file: String, magic: String, checksum: int) -> void:
	path = file
	error = _read_table(magic, checksum)


func has(tag: String, number := 0) -> bool:
	return _key(tag, number) in _entries


## A section, inflated. If it is missing or damaged, it is empty and [member error] says why.
func read(tag: String, number := 0) -> PackedByteArray:
	var file := FileAccess.open(path, FileAccess.READ)
	if file and not error and has(tag, number):
		var at: int = _entries[_key(tag, number)]
		var size := mini(_table.decode_u32(at + 20), LARGEST_SECTION)
		file.seek(_table.decode_u64(at + 8))
		# Gzip has a checksum of its own, which Godot tests far faster than a script could.
		var stored := file.get_buffer(mini(_table.decode_u32(at + 16), file.get_length()))
		var section := stored.decompress(size, FileAccess.COMPRESSION_GZIP) if size else stored
		if section.size() == size or size == 0:
			return section.slice(0, size)
	refuse("its section %s %d is missing or fails its checksum" % [tag, number])
	return PackedByteArray()


## For a reader that finds a section malformed. The first cause is kept.
func refuse(problem: String) -> void:
	if not error:
		error = Faults.damaged(path, problem)


func _read_table(magic: String, checksum: int) -> String:
	var file := FileAccess.open(path, FileAccess.READ)
	if not file:
		return Faults.missing(path)
	var head := file.get_buffer(HEADER_SIZE)
	if head.size() < HEADER_SIZE or head.slice(0, 4) != magic.to_ascii_buffer():
		return Faults.damaged(path, "it does not start as such a file does")
	if head.decode_u32(4) > Faults.VERSION:
		return Faults.too_new(path, head.decode_u32(4))
	var size := head.decode_u64(8)
	if size != file.get_length():
		var sizes := [file.get_length(), size]
		return Faults.damaged(path, "it has %d bytes, and should have %d" % sizes)
	_table = file.get_buffer(mini(head.decode_u32(16) * ENTRY_SIZE, size))
	var stored := file.get_32()
	if stored != _crc32(head + _table):
		return Faults.damaged(path, "its table fails its checksum")
	if stored != checksum:
		return Faults.damaged(path, "it comes from another build than world.json does")
	for at in range(0, _table.size(), ENTRY_SIZE):
		_entries[_table.decode_s64(at)] = at
	return ""


static func _key(tag: String, number: int) -> int:
	return tag.to_ascii_buffer().decode_u32(0) | number << 32


static func _make_crc_table() -> PackedInt64Array:
	var table := PackedInt64Array()
	for value in 256:
		for bit in 8:
			value = (value >> 1) ^ (0xEDB88320 if value & 1 else 0)
		table.append(value)
	return table


static func _crc32(bytes: PackedByteArray) -> int:
	var crc := 0xFFFFFFFF
	for byte in bytes:
		crc = (crc >> 8) ^ _crc_table[(crc ^ byte) & 0xFF]
	return crc ^ 0xFFFFFFFF
