@tool
extends "../layer.gd"
## A zone's light probes. Those round the player are read ahead, and others when asked for.

const Faults := preload("../formats/faults.gd")
const Manifest := preload("../formats/manifest.gd")
const ProbeFile := preload("../formats/probes.gd")
const RECORD := {"spacing": 0.0, "heights": Manifest.POINT, "chunks": [{"checksum": 0.0}]}
const KEPT_CHUNKS := 64

## Metres between probes, or 0 if the zone has none.
var spacing := 0.0

var _heights: Array
var _entries: Dictionary[Vector2i, Dictionary] = {}
var _files: Dictionary[Vector2i, ProbeFile] = {}
var _nearest: Dictionary[Vector2i, Vector2i] = {}
var _lock := Mutex.new()


func _ready() -> void:
	var baked: Variant = zone.record.get("lightmaps")
	var record: Variant = baked.get("probes") if baked is Dictionary else null
	if record == null:
		return
	if not Manifest.fits(record, RECORD) or record.chunks.size() != zone.chunks.size():
		return _refuse(Faults.damaged("world.json", "its probes do not match its chunks"))
	spacing = record.spacing
	_heights = record.heights
	for index in zone.chunks:
		_entries[index] = record.chunks[_entries.size()]


## The light on the logic normals +X, -X, +Y, -Y, +Z and -Z, or nothing if there are no probes.
## Safe on any thread.
func faces(logic: Vector3) -> PackedVector3Array:
	if not _entries or not logic.is_finite():
		return PackedVector3Array()
	var grid := zone.grid
	var cells := grid.to_cells(grid.wrapped(logic)).clamp(Vector2.ZERO, grid.cells)
	var index := Vector2i(cells / grid.chunk_cells).min(grid.chunk_counts - Vector2i.ONE)
	if index not in _entries:
		index = _nearest_to(index)
	var file := _file(index)
	if file.error:
		return PackedVector3Array()
	var place := (cells - Vector2(index * grid.chunk_cells)) / Vector2(grid.extent(index))
	return file.faces(place, logic.y)


## Linear light on a logic normal, in the lightmaps' units. With no probes it is white.
func light_at(logic: Vector3, normal := Vector3.UP) -> Color:
	var found := faces(logic)
	var light := ProbeFile.shade(found, normal.normalized()) if found else Vector3.ONE
	return Color(light.x, light.y, light.z)


func _wanted_window() -> Rect2i:
	return zone.grid.window_round(zone.focus, Vector2i(3, 3))


func _chunk_entered(index: Vector2i) -> void:
	if index in _entries:
		zone.world.jobs.submit(_file.bind(index), Callable())


func _file(index: Vector2i) -> ProbeFile:
	_lock.lock()
	var file: ProbeFile = _files.get(index)
	_lock.unlock()
	if not file:
		var size := Vector2(zone.grid.extent(index)) * zone.grid.spacing
		file = ProbeFile.new(zone.open_file(_entries[index], ProbeFile.MAGIC), _heights, size)
		if file.error:
			_refuse(file.error)
		_lock.lock()
		if _files.size() >= KEPT_CHUNKS:
			_files.erase(_files.keys()[0])
		_files[index] = file
		_lock.unlock()
	return file


func _nearest_to(index: Vector2i) -> Vector2i:
	_lock.lock()
	if index not in _nearest:
		var best := Vector2i.ONE * (1 << 20)
		for other in _entries:
			if other.distance_squared_to(index) < best.distance_squared_to(index):
				best = other
		_nearest[index] = best
	var found := _nearest[index]
	_lock.unlock()
	return found


func _refuse(message: String) -> void:
	zone.world.fail.call_deferred(message)
