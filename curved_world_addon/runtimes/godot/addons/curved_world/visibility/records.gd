extends RefCounted
## The part of a PVS that is round the camera and the player, read ahead on threads.

const FileContainer := preload("../formats/container.gd")
const Pvs := preload("../formats/pvs.gd")
const Samples := preload("../formats/samples.gd")
const Zone := preload("../zone.gd")
## How many groups of view cells, chunks and views are kept.
const KEPT := 24
## Of a cell, for positions on the map's edge that were rounded on their way here.
const SLACK := 1e-4

var pvs: Pvs
## Why the last [method find] gave nothing.
var miss := ""

var _zone: Zone
## Null while they are being read. The last asked for come last.
var _groups := {}
var _grounds := {}
var _views := {}
var _read_round := []


## What tells whether a camera over one chunk is in the open.
class Ground:
	var samples: Samples
	var floors: PackedByteArray


func _init(zone: Zone, opened: Pvs) -> void:
	_zone = zone
	pvs = opened


## Asks for what is within a view cell of two logic points.
func read_ahead(camera: Vector3, stand: Vector3) -> void:
	var middles := [_view_cell(_cell(_on_map(camera))), _view_cell(_cell(_on_map(stand)))]
	if middles == _read_round:
		return
	_read_round = middles
	for middle: Vector2i in middles:
		for near in 9:
			var offset := Vector2i(near % 3 - 1, floori(near / 3.0) - 1)
			var cell := middle + offset
			for axis in 2:
				var count := pvs.counts[axis]
				var at := posmod(cell[axis], count) if _zone.grid.wraps[axis] else cell[axis]
				cell[axis] = clampi(at, 0, count - 1)
			_ask(_groups, Pvs.group_of(cell), _read_group, offset.length())
			_ask(_grounds, _chunk(cell * pvs.size), _read_ground, offset.length())


## Who picks the view cell: the player while the camera is within reach of it, else the camera.
func stand(camera: Vector3, player: Vector3) -> Vector3:
	var apart := player + _zone.grid.shift_towards(player, camera) - camera
	return player if Vector2(apart.x, apart.z).length() <= pvs.camera_reach else camera


## The record for a camera and its [method stand], in logic space. Null means that all is drawn.
func find(camera: Vector3, feet: Vector3) -> Pvs.View:
	var at := _on_map(camera)
	if not (at.is_finite() and _on_map(feet).is_finite()):
		return _missed("The camera or the player is off the map.")
	var index := _chunk(_cell(at))
	_ask(_grounds, index, _read_ground, 0)
	var ground: Ground = _grounds[index]
	var view_cell := _view_cell(_cell(_on_map(feet)))
	if not ground or _groups.get(Pvs.group_of(view_cell)) == null:
		return _missed("The view cell's record is being read.")
	var corner := index * _zone.grid.chunk_cells
	if pvs.follows_ground:
		var place := at - Vector2(corner)
		var over := camera.y - ground.samples.height(place) if ground.samples else NAN
		if not (over >= -pvs.eye_depth and over <= pvs.eye_height):
			return _missed("The camera is too high, under the ground or over a hole.")
	var cell := _cell(at) - corner
	if camera.y < Pvs.floor_at(ground.floors, cell.y * _zone.grid.extent(index).x + cell.x):
		return _missed("The camera is in something solid.")
	var view := _view(view_cell, camera.y)
	miss = "" if view else "No view cell was baked for the camera."
	return view


## The records of the view cells that are an eighth of their width from a stand, or nearer.
func views_round(camera: Vector3, feet: Vector3) -> Array[Pvs.View]:
	var views: Array[Pvs.View] = []
	for corner in 4:
		var aside := Vector3((corner & 1) - 0.5, 0, (corner >> 1) - 0.5) * pvs.size / 4
		var at := _on_map(feet + _zone.grid.to_logic.basis * aside)
		var view := _view(_view_cell(_cell(at)), camera.y) if at.is_finite() else null
		if view and view not in views:
			views.append(view)
	return views


func _missed(why: String) -> Pvs.View:
	miss = why
	return null


func _view(view_cell: Vector2i, height: float) -> Pvs.View:
	var storeys: Variant = _groups.get(Pvs.group_of(view_cell))
	var storey := Pvs.storey_at(storeys, view_cell, height) if storeys else -1
	if storey < 0:
		return null
	var cell := Vector3i(view_cell.x, view_cell.y, storey)
	return _keep(_views, cell, _views[cell] if cell in _views else pvs.view(storeys, cell))


## The grid position, brought round any loop. It is infinite off the map.
func _on_map(logic: Vector3) -> Vector2:
	var at := _zone.grid.to_cells(_zone.grid.wrapped(logic))
	return at if Rect2(Vector2.ZERO, _zone.grid.cells).grow(SLACK).has_point(at) else Vector2.INF


func _cell(at: Vector2) -> Vector2i:
	var last := _zone.grid.cells - Vector2i.ONE
	return Vector2i(at.clamp(Vector2.ZERO, last)) if at.is_finite() else Vector2i.ZERO


func _view_cell(cell: Vector2i) -> Vector2i:
	return cell / pvs.size


func _chunk(cell: Vector2i) -> Vector2i:
	return cell / _zone.grid.chunk_cells


func _ask(cache: Dictionary, key: Vector2i, read: Callable, urgency: float) -> void:
	if key not in cache:
		_zone.world.jobs.submit(read.bind(key), _arrived.bind(cache, key), urgency)
	_keep(cache, key, cache.get(key))


static func _keep(cache: Dictionary, key: Variant, value: Variant) -> Variant:
	cache.erase(key)
	cache[key] = value
	if cache.size() > KEPT:
		cache.erase(cache.keys()[0])
	return value


## On a thread, as is the next. Text is why a file is refused.
func _read_group(group: Vector2i) -> Variant:
	var storeys := pvs.read_group(group)
	return _unless_refused(storeys, pvs.file)


func _read_ground(index: Vector2i) -> Variant:
	var ground := Ground.new()
	ground.floors = pvs.read_floor(index)
	if pvs.follows_ground and index in _zone.chunks and not pvs.file.error:
		var chunk := _zone.open_chunk(index)
		ground.samples = Samples.new(chunk, _zone.record.height_step)
		return _unless_refused(ground, chunk.file)
	return _unless_refused(ground, pvs.file)


static func _unless_refused(result: Variant, file: FileContainer) -> Variant:
	if file.error:
		return file.error
	return result


func _arrived(result: Variant, cache: Dictionary, key: Vector2i) -> void:
	if result is String:
		_zone.world.fail(result)
	elif key in cache:
		cache[key] = result
