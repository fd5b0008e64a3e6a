extends RefCounted
## Reads the meshes of a .chunk file. After a call fails, [member error] says why.

const VERSION := 1
const HEADER_SIZE := 20
const ENTRY_SIZE := 28
## Steps of the vertex lattice in one cell.
const CELL := 16384.0

var error := ""

var _path: String
var _zone: Dictionary
var _record: Dictionary
var _entries := {}  # the table's entry for each LOD
var _section: PackedByteArray
var _cursor := 0

static var _crc_table := PackedInt64Array()


## [param zone] and [param record] are the zone and the chunk as world.json has them.
func _init(path: String, zone: Dictionary, record: Dictionary) -> void:
	_path = path
	_zone = zone
	_record = record
	error = _read_table()


static func too_new(path: String, version: int) -> String:
	var message := "%s has format version %d, which is newer than the version %d that this "
	return (message + "runtime reads. Update addons/curved_world.") % [path, version, VERSION]


static func damaged(path: String, problem: String) -> String:
	return "%s is damaged: %s. Build the world again." % [path, problem]


## One LOD as surface arrays, in logic space and Godot's axes, or an empty array on failure.
## The skirts' triangles come last.
func read_arrays(lod: int) -> Array:
	if error or not _inflate(lod):
		return []
	var vertex_count := _section.decode_u32(0)
	var triangle_count := _section.decode_u32(4) + _section.decode_u32(8)
	var shift := _section.decode_u32(12)
	_cursor = 16
	var streams: Array[PackedInt32Array] = []
	for number in 8:
		var is_summed := number not in [5, 6]
		streams.append(_stream(vertex_count if number < 5 else triangle_count, is_summed))
	var arrays := []
	if _cursor == _section.size() and shift <= 14 and triangle_count > 0:
		arrays = _vertices(streams, (1 << shift) / CELL)
		arrays[Mesh.ARRAY_INDEX] = _indices(streams[5], streams[6], streams[7], vertex_count)
	_section.clear()
	if arrays.is_empty() or arrays[Mesh.ARRAY_INDEX].is_empty():
		error = damaged(_path, "the mesh of LOD %d is malformed" % lod)
		return []
	return arrays


func _read_table() -> String:
	var file := FileAccess.open(_path, FileAccess.READ)
	if not file:
		return "%s is missing. Build the world again." % _path
	var head := file.get_buffer(HEADER_SIZE)
	if head.size() < HEADER_SIZE or head.slice(0, 4) != "CWCH".to_ascii_buffer():
		return damaged(_path, "it does not start as a chunk does")
	if head.decode_u32(4) > VERSION:
		return too_new(_path, head.decode_u32(4))
	var size := head.decode_u64(8)
	if size != file.get_length():
		return damaged(_path, "it has %d bytes, and should have %d" % [file.get_length(), size])
	var table := file.get_buffer(mini(head.decode_u32(16) * ENTRY_SIZE, size))
	var checksum := file.get_32()
	if checksum != _crc32(head + table):
		return damaged(_path, "its table fails its checksum")
	if checksum != int(_record.checksum):
		return damaged(_path, "it comes from another build than world.json does")
	for at in range(0, table.size(), ENTRY_SIZE):
		if table.slice(at, at + 4) == "MESH".to_ascii_buffer():
			_entries[table.decode_u32(at + 4)] = table.slice(at, at + ENTRY_SIZE)
	return ""


func _inflate(lod: int) -> bool:
	var file := FileAccess.open(_path, FileAccess.READ)
	if file and lod in _entries:
		var entry: PackedByteArray = _entries[lod]
		var size := mini(entry.decode_u32(20), 1 << 30)
		file.seek(entry.decode_u64(8))
		# Gzip has a checksum of its own, which Godot tests far faster than a script could.
		var stored := file.get_buffer(mini(entry.decode_u32(16), file.get_length()))
		_section = stored.decompress(size, FileAccess.COMPRESSION_GZIP)
		if _section.size() == size and size >= 16:
			return true
	error = damaged(_path, "LOD %d is missing or fails its checksum" % lod)
	return false


## The next [param count] integers. If they do not fit, the cursor is left past the end.
func _stream(count: int, is_summed: bool) -> PackedInt32Array:
	var values := PackedInt32Array()
	var start := _cursor + 1
	var width := _section[_cursor] if _cursor < _section.size() else 0
	_cursor = start + width * count if width in [1, 2, 3, 4] else _section.size() + 1
	if _cursor > _section.size():
		return values
	values.resize(count)
	var sum := 0
	for i in count:
		var zigzag := _section[start + i]
		for plane in range(1, width):
			zigzag |= _section[start + plane * count + i] << 8 * plane
		values[i] = sum + ((zigzag >> 1) ^ -(zigzag & 1))
		if is_summed:
			sum = values[i]
	return values


func _vertices(streams: Array[PackedInt32Array], cells_per_step: float) -> Array:
	# Vectors are 32-bit, so work in plain floats: neighbours then round a shared vertex alike.
	var grid: Dictionary = _zone.grid
	var first_column: float = _record.index[0] * _zone.chunk_cells
	var first_row: float = _record.index[1] * _zone.chunk_cells
	var width := minf(_zone.chunk_cells, grid.cells[0] - first_column)
	var depth := minf(_zone.chunk_cells, grid.cells[1] - first_row)
	var spacing := PackedFloat64Array(grid.spacing)
	var origin := PackedFloat64Array(grid.origin)
	var cosine := cos(grid.heading)
	var sine := sin(grid.heading)
	var height_step: float = _zone.height_step

	var positions := PackedVector3Array()
	var normals := PackedVector3Array()
	var tile_uvs := PackedVector2Array()
	for i in streams[0].size():
		var column := streams[0][i] * cells_per_step
		var row := streams[1][i] * cells_per_step
		var across := (first_column + column) * spacing[0]
		var along := (first_row + row) * spacing[1]
		var east := origin[0] + across * cosine - along * sine
		var north := origin[1] + across * sine + along * cosine
		positions.append(Vector3(east, streams[2][i] * height_step, -north))
		var p := streams[3][i]
		var q := streams[4][i]
		normals.append(Vector3(p, maxi(511 - absi(p) - absi(q), 0), -q).normalized())
		tile_uvs.append(Vector2(column / width, 1.0 - row / depth))

	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = positions
	arrays[Mesh.ARRAY_NORMAL] = normals
	arrays[Mesh.ARRAY_TEX_UV] = tile_uvs
	return arrays


## Corners in Godot's clockwise order, or none if one is out of range.
static func _indices(
	a: PackedInt32Array, b: PackedInt32Array, c: PackedInt32Array, vertex_count: int
) -> PackedInt32Array:
	var indices := PackedInt32Array()
	for i in c.size():
		indices.append(a[i] + c[i])
		indices.append(c[i])
		indices.append(b[i] + c[i])
	var sorted := indices.duplicate()
	sorted.sort()
	return indices if sorted[0] >= 0 and sorted[-1] < vertex_count else PackedInt32Array()


static func _crc32(bytes: PackedByteArray) -> int:
	if _crc_table.is_empty():
		for entry in 256:
			var value := entry
			for bit in 8:
				value = (value >> 1) ^ (0xEDB88320 if value & 1 else 0)
			_crc_table.append(value)
	var crc := 0xFFFFFFFF
	for byte in bytes:
		crc = (crc >> 8) ^ _crc_table[(crc ^ byte) & 0xFF]
	return crc ^ 0xFFFFFFFF
