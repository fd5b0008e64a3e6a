@tool
extends "../layer.gd"
## Draws the window's chunks at their LODs, and the far field round them.

## [method shows] has new answers.
signal swapped

const Bounds := preload("bounds.gd")
const Boxes := preload("../boxes.gd")
const Cut := preload("cut.gd")
const DrawnGround := preload("drawn_ground.gd")
const FarFile := preload("../formats/far.gd")
const Lods := preload("lods.gd")
const Manifest := preload("../formats/manifest.gd")
const Piece := preload("piece.gd")
const Source := preload("source.gd")

## What is drawn or on its way, by the keys of cut.gd.
var pieces: Dictionary[Vector3i, Piece] = {}

var _far: FarFile
var _wanted_far := {}
var _lods: Lods
var _changing: Dictionary[Vector3i, bool] = {}  # wanted and not drawn, or the reverse
var _bounds := Bounds.new()
var _drawn_ground: DrawnGround
var _repeats := false
var _reads_chunks := true
var _draws_chunks := true
var _warp_changed := false
var _may_swap := false
var _has_rested := false


func _ready() -> void:
	_lods = Lods.new(zone.record.lods)
	zone.warp.changed.connect(func() -> void: _warp_changed = true)
	_open()


## Takes in a new build: see reloading.gd.
func reload(before: Dictionary, chunks_before: Dictionary) -> bool:
	_open()
	for piece: Piece in pieces.values():
		if piece.key.z != Cut.CHUNK:
			if before.get("far") != zone.record.get("far"):
				_remove(piece)
		elif chunks_before[piece.index].checksum != zone.chunks[piece.index].checksum:
			_remove(piece)
	for index in held:
		_chunk_entered(index)
	if _far:
		_choose_far()
	_place_all()
	return true


func _open() -> void:
	_far = null
	_drawn_ground = DrawnGround.new(zone)
	_cull()
	zone.layers.visibility.changed.connect(_cull)
	if zone.record.get("far"):
		_far = FarFile.new(zone.open_file(zone.record.far, FarFile.MAGIC), zone.grid)
		if _far.file.error:
			zone.world.fail(_far.file.error)


func update() -> void:
	_follow_mode()
	var before := _window
	super()
	if _window != before and _far:
		_choose_far()
	if (_window != before and _repeats) or _repeats != zone.warp.repeats:
		_repeats = zone.warp.repeats
		_place_all()
	if _warp_changed:
		_warp_changed = false
		for piece: Piece in pieces.values():
			_bounds.renew(piece)
	if _bounds.update(zone):
		_lods.is_stale = true
	# A frame in which the window moves has done enough, unless the last was one too.
	_has_rested = _window != before and not _has_rested and not zone.world.is_loading_now
	if not _has_rested and (_lods.is_stale or not _lods.serves(zone.eye)):
		_choose_lods()
	if _changing and (_may_swap or not _draws_chunks):
		_swap()


## Whether a chunk's square is the chunk's to draw in this frame, and not the far field's.
func shows(index: Vector2i) -> bool:
	var piece: Piece = pieces.get(Cut.of_chunk(index))
	return piece != null and piece.visible


## Whether the meshes, or else the patches, are ready for every chunk that it [method shows].
func can_hand_over(to_patches: bool) -> bool:
	for key in pieces:
		if key.z == Cut.CHUNK and pieces[key].visible and not _is_there(key, to_patches):
			return false
	return true


## Whether the whole window is there, at the LODs that a warped eye allows. The PVS counts on it.
func is_settled(eye: Vector3) -> bool:
	return _changing.is_empty() and not _lods.is_too_coarse and _lods.serves(eye)


## See [code]drawn_height[/code] in zone.gd.
func drawn_height(logic: Vector3) -> float:
	var index := zone.grid.index_at(logic)
	var piece: Piece = pieces.get(Cut.of_chunk(index))
	if piece and piece.visible and piece.level >= 0:
		return _drawn_ground.height(logic, index, piece.level)
	return zone.height(logic)


## Meshes stay until the patches are drawn, and are read unseen until they can take over from those.
func _follow_mode() -> void:
	var reads := not (zone.draws_patches and zone.wants_patches())
	if reads == _reads_chunks and _draws_chunks != zone.draws_patches:
		return
	_reads_chunks = reads
	_draws_chunks = not zone.draws_patches
	_lods.is_stale = true
	_may_swap = true
	for piece: Piece in pieces.values():
		if piece.key.z == Cut.CHUNK and not reads:
			piece.unload()
		elif piece.key.z == Cut.CHUNK and piece.is_loaded:
			piece.set_ground(piece.ground, _draws_chunks)
		piece.due = 0


func _chunk_entered(index: Vector2i) -> void:
	if index in zone.chunks:
		# One that left and came back has lost its materials.
		_want(Cut.of_chunk(index)).dress(zone.layers.ground)


func _chunk_left(index: Vector2i) -> void:
	if index in zone.chunks:
		_drop(pieces[Cut.of_chunk(index)])


func _choose_far() -> void:
	var wanted := {}
	for key in Cut.far_nodes(zone.grid, _far.root_depth, _window):
		if key in _far.warped_bounds:
			wanted[key] = _want(key)
	for key: Vector3i in _wanted_far:
		if key not in wanted and key in pieces:
			_drop(pieces[key])
	_wanted_far = wanted


func _want(key: Vector3i) -> Piece:
	var piece: Piece = pieces[key] if key in pieces else _add(key)
	if not piece.is_wanted:
		piece.is_wanted = true
		_lods.is_stale = true
		_note(piece)
	return piece


func _add(key: Vector3i) -> Piece:
	var piece := Piece.new(key)
	pieces[key] = piece
	if key.z == Cut.CHUNK:
		var record := zone.chunks[piece.index]
		piece.logic_bounds = Manifest.to_aabb(record.logic_bounds)
		piece.baked_bounds = Manifest.to_aabb(record.warped_bounds)
	else:
		piece.baked_bounds = _far.warped_bounds[key]
		piece.logic_bounds = AABB(Cut.middle(zone.grid, key), Vector3.ZERO)  # until it is read
	piece.warped_bounds = piece.baked_bounds
	_bounds.renew(piece)
	add_child(piece)
	return piece


func _drop(piece: Piece) -> void:
	piece.is_wanted = false
	if piece.visible:
		_note(piece)
	else:
		_remove(piece)


func _note(piece: Piece) -> void:
	_may_swap = true
	if piece.is_wanted == piece.visible:
		_changing.erase(piece.key)
	else:
		_changing[piece.key] = true


func _remove(piece: Piece) -> void:
	_may_swap = true
	piece.cancel()
	pieces.erase(piece.key)
	_changing.erase(piece.key)
	_bounds.forget(piece)
	piece.hide()
	zone.world.jobs.later(Callable(piece, &"free"))


func _place_all() -> void:
	var unmoved := PackedVector3Array([Vector3.ZERO])
	for piece: Piece in pieces.values():
		var offsets := unmoved
		if _repeats:
			if piece.key.z == Cut.CHUNK and piece.index in held:
				offsets = held[piece.index]
			else:
				offsets = [zone.grid.shift_towards(Cut.middle(zone.grid, piece.key), zone.focus)]
		if piece.place(offsets):
			_bounds.renew(piece)


func _choose_lods() -> void:
	_lods.begin_round(zone.eye)
	var travelled := _lods.travelled
	for piece: Piece in pieces.values():
		if piece.due > travelled or not piece.is_wanted:
			continue
		var distance := Boxes.gap(piece.warped_bounds, zone.eye)
		if piece.key.z != Cut.CHUNK:
			piece.due = INF
			_ask(piece, 0, distance)
		elif _reads_chunks:
			_ask(piece, _lods.choose(piece, distance), distance)


func _ask(piece: Piece, level: int, distance: float) -> void:
	if level != piece.asked_level:
		piece.cancel()
		piece.asked_level = level
		if level != piece.level:
			var read := Source.read.bind(zone, _far, piece.key, level)
			piece.job = zone.world.jobs.submit(read, _arrived.bind(piece.key, level), distance)


func _arrived(result: Variant, key: Vector3i, level: int) -> void:
	if result is String:
		return zone.world.fail(result)
	var piece := pieces[key]
	var mesh: ArrayMesh = result
	piece.set_ground(mesh, _draws_chunks or key.z != Cut.CHUNK)
	if key.z != Cut.CHUNK or piece.index in held:
		piece.dress(zone.layers.ground)
	piece.job = null
	piece.level = level
	if key.z != Cut.CHUNK:
		piece.logic_bounds = mesh.get_aabb()
		_bounds.renew(piece)
	_may_swap = true
	_lods.is_stale = _lods.is_stale or _lods.is_too_coarse


func _swap() -> void:
	var groups := Cut.groups(_changing, _far.root_depth if _far else Cut.CHUNK)
	var count := _changing.size()
	for group: Array in groups.values():
		if group.all(_is_ready):
			for key: Vector3i in group:
				pieces[key].visible = pieces[key].is_wanted
				_changing.erase(key)
				if not pieces[key].is_wanted:
					_remove(pieces[key])
	_may_swap = false
	if _changing.size() != count:
		_cull()
		swapped.emit()


func _is_ready(key: Vector3i) -> bool:
	if pieces[key].is_wanted:
		return _is_there(key, not _draws_chunks)
	var is_patches := key.z == Cut.CHUNK and not _draws_chunks
	return not is_patches or zone.layers.patches.can_spare(Vector2i(key.x, key.y))


func _is_there(key: Vector3i, as_patches: bool) -> bool:
	if as_patches and key.z == Cut.CHUNK:
		return zone.layers.patches.has_chunk(Vector2i(key.x, key.y))
	return pieces[key].is_loaded


func _cull() -> void:
	for piece: Piece in pieces.values():
		piece.cull(zone.layers.visibility)
