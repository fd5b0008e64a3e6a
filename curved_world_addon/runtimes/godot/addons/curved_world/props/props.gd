@tool
extends "../layer.gd"
## Streams and draws a zone's props and vegetation.

const Chunk := preload("chunk.gd")
const Faults := preload("../formats/faults.gd")
const Manifest := preload("../formats/manifest.gd")
const Materials := preload("materials.gd")
const Models := preload("models.gd")
const Probes := preload("../light/probes.gd")
const PropFile := preload("../formats/props.gd")
const Rehearsal := preload("../rehearsal.gd")
## The materials of so many props are known before they stream in.
const MOST_REHEARSED := 256
const ATLAS := {"chunks": [{"index": [0.0, 0.0], "pages": [{"textures": {}}]}]}
const STEP_MICROSECONDS := 400
## Distances are measured again when the eye has moved so far.
const STRIDE := 1.0

var file: PropFile
var materials: Materials
var models: Models
var probes: Probes
## Each chunk's lightmap pages, as world.json has them.
var pages: Dictionary[Vector2i, Array] = {}
## The chunks that are read.
var loaded: Array[Chunk] = []
## A following zone's, beyond which nothing is drawn.
var draw_distance := INF
## As in prop.gdshaderinc.
var ground_error := Vector2.ZERO
## Where the camera is on the flat level. It is kept only while the warp is not the built one.
var logic_eye: Vector3
## The offsets of each chunk in the zone's window, while copies round a loop are drawn.
var window: Dictionary[Vector2i, PackedVector3Array] = {}

var _chunks: Array[Chunk] = []
var _scenes: Dictionary[String, PackedScene] = {}
var _queue: Array[Array] = []  # [chunk, number of its next group]
var _next_chunk := 0  # of a sweep over them all
var _is_stepping := false
var _is_stale := true
var _swept_eye := Vector3.INF
var _last_focus: Vector3
var _has_warp_changed := false
var _changed_frame := -2


func _ready() -> void:
	physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	var record: Variant = zone.record.get("props")
	var open := zone.open_file.bind(record, PropFile.MAGIC) if record is Dictionary else Callable()
	file = PropFile.new(open)
	materials = Materials.new(zone)
	models = Models.new(materials)
	probes = zone.layers.probes
	for error: String in [file.error, materials.error, _read_pages()]:
		if error:
			return zone.world.fail(error)
	if zone.warp.is_following:
		draw_distance = zone.record.following.draw_distance
	for lod: Dictionary in zone.record.lods:
		var tolerance: float = lod.get("tolerance", 0.0)
		var error := Vector2(0, tolerance / lod.distance) if lod.distance else Vector2(tolerance, 0)
		ground_error = ground_error.max(error)
	if zone.world.map:
		_scenes = zone.world.map.scenes.duplicate()
	for chunk: Dictionary in file.chunks:
		_chunks.append(Chunk.new(self, chunk))
	_next_chunk = _chunks.size()
	zone.warp.changed.connect(_on_warp_changed)
	zone.layers.visibility.changed.connect(_cull)


## Takes in a new build, if that left the props and their light alone: see reloading.gd.
func reload(before: Dictionary, _chunks_before: Dictionary) -> bool:
	for key: String in ["props", "lightmaps"]:
		if before.get(key) != zone.record.get(key):
			return false
	probes = zone.layers.probes
	zone.layers.visibility.changed.connect(_cull)
	_cull()
	return true


func rehearse(rehearsal: Rehearsal) -> void:
	var add := func(uses: Array) -> void:
		for use: Array in uses:
			rehearsal.add(materials.named(use[0], use[1], use[2]), true)
	if file.props:
		zone.world.jobs.submit(_read_uses, add)


func update() -> void:
	if not _chunks:
		return
	if not zone.warp.is_baked:
		logic_eye = zone.warp.unwarp(zone.eye, zone.focus)
	var has_jumped := zone.grid.laps_between(_last_focus, zone.focus) != Vector2i.ZERO
	_last_focus = zone.focus
	if has_jumped:
		for chunk in loaded:
			chunk.follow_player()
	if _has_warp_changed or has_jumped or (zone.warp.repeats and zone.window != _window):
		_follow()
	_is_stale = _is_stale or zone.eye.distance_to(_swept_eye) > STRIDE
	if _is_stale and not _is_stepping:
		# While the warp keeps changing, one more sweep is owed, to tighten the boxes.
		_is_stale = not _is_at_rest()
		_swept_eye = zone.eye
		_next_chunk = 0
		_step_later()


## The export's material of a name, or the map's, for bending a mesh that is in logic space.
func material(material_name: String) -> Material:
	return materials.named(material_name, "deform")


## The game's scene for a prop, or null. Safe on any thread.
func scene_for(prop: Dictionary) -> PackedScene:
	return null if prop.merged else _scenes.get(prop.name)


func chunk_loaded(chunk: Chunk) -> void:
	loaded.append(chunk)
	chunk.set_culled(zone.layers.visibility.hides_props(chunk.index))
	_queue.append([chunk, 0])
	_step_later()


## On a thread: each [material's name, follow mode, defines] that the first props are drawn with.
func _read_uses() -> Array:
	var uses := {}
	var container := zone.open_file(zone.record.props, PropFile.MAGIC)
	for prop: Dictionary in file.props.slice(0, MOST_REHEARSED):
		if prop.lods and not scene_for(prop):
			var model := models.model(container, prop.lods[-1], false)
			var defines := Materials.defines_for(prop, model.has_anchors)
			for material_name in model.materials:
				uses[[material_name, prop.follow, defines]] = true
	return uses.keys()


func _read_pages() -> String:
	var baked: Variant = zone.record.get("lightmaps")
	var atlas: Variant = baked.get("atlas") if baked is Dictionary else null
	if atlas != null and not Manifest.fits(atlas, ATLAS):
		return Faults.damaged("world.json", "the props' light has a value missing")
	for chunk: Dictionary in atlas.chunks if atlas else []:
		pages[Vector2i(chunk.index[0], chunk.index[1])] = chunk.pages
	return ""


func _on_warp_changed() -> void:
	_has_warp_changed = true
	_changed_frame = Engine.get_process_frames()
	# A game can change it after this frame's update.
	_follow_if_changed.call_deferred()


func _follow_if_changed() -> void:
	if _has_warp_changed:
		_follow()


func _follow() -> void:
	var deadline := Time.get_ticks_usec() + 2 * STEP_MICROSECONDS
	if zone.warp.repeats and zone.window != _window and true in zone.grid.wraps:
		window = zone.grid.chunks_in(zone.window)
	_window = zone.window if zone.warp.repeats else _window
	for chunk in loaded:
		chunk.follow(_has_warp_changed, Time.get_ticks_usec() > deadline)
	_has_warp_changed = false
	_is_stale = true


func _is_at_rest() -> bool:
	return zone.world.is_loading_now or Engine.get_process_frames() > _changed_frame + 1


func _cull() -> void:
	for chunk in loaded:
		chunk.set_culled(zone.layers.visibility.hides_props(chunk.index))


func _step_later() -> void:
	if not _is_stepping:
		_is_stepping = true
		zone.world.jobs.later(_step)


func _step() -> void:
	var deadline := Time.get_ticks_usec() + STEP_MICROSECONDS
	var tighten := _is_at_rest()
	_is_stepping = false
	while _queue or _next_chunk < _chunks.size():
		if Time.get_ticks_usec() > deadline:
			return _step_later()
		if not _queue:
			_chunks[_next_chunk].review()
			_queue.append([_chunks[_next_chunk], 0])
			_next_chunk += 1
		var task := _queue[-1]
		var chunk: Chunk = task[0]
		if chunk.contents and task[1] < chunk.contents.groups.size():
			chunk.review_group(chunk.contents.groups[task[1]], tighten)
			task[1] += 1
			# With nothing left to draw, it may be far enough away to go.
			if task[1] == chunk.contents.groups.size():
				chunk.review()
		else:
			_queue.pop_back()
