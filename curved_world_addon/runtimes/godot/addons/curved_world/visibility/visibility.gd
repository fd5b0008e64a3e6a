@tool
extends "../layer.gd"
## What the zone's PVS hides from the camera. Nothing is hidden unless that is certain.

## The answers of the methods below have changed. Act at once: the frame may be about to be drawn.
signal changed

const Pvs := preload("../formats/pvs.gd")
const Records := preload("records.gd")
## Metres by which the camera may miss the image of its logic position.
const UNWARP_ERROR := 0.02

## Why nothing is hidden. It is empty while the PVS is in use.
var off_because := "The PVS is being read."
## The record in use, or null.
var view: Pvs.View
## The records that the camera is in or close to, for culling that is prepared on a thread.
var views_round: Array[Pvs.View] = []

var _records: Records
var _is_asked_for := false
var _eye := Vector3.INF
var _logic_eye: Vector3


func _enter_tree() -> void:
	# A game may move its camera after the world's _process.
	RenderingServer.frame_pre_draw.connect(decide)


func _exit_tree() -> void:
	RenderingServer.frame_pre_draw.disconnect(decide)


func update() -> void:
	if not _is_asked_for and not _why_unusable():
		_is_asked_for = true
		zone.world.jobs.submit(_open, _opened)


## Finds the record for the camera as it is now.
func decide() -> void:
	var before := view
	view = null
	off_because = _why_unusable()
	if not off_because:
		off_because = _find_view() if _records else "The PVS is being read."
	if view != before:
		changed.emit()


func hides_chunk(index: Vector2i) -> bool:
	return view != null and view.hides("chunks", zone.grid.chunk_cells, index)


func hides_far(depth: int, column: int, row: int) -> bool:
	return view != null and view.hides("far", zone.grid.chunk_cells << depth, Vector2i(column, row))


func hides_props(index: Vector2i) -> bool:
	return view != null and view.hides("props", zone.grid.chunk_cells, index)


## Whether the ground of a quadtree node of [param side] cells is hidden, by its own bit.
func hides_node(side: int, square: Vector2i) -> bool:
	return view != null and view.hides("nodes", side, square)


## On a thread.
func _open() -> Pvs:
	return Pvs.new(zone.open_file(zone.record.pvs, Pvs.MAGIC), zone.grid, zone.record.kernels)


func _opened(pvs: Pvs) -> void:
	if pvs.file.error:
		zone.world.fail(pvs.file.error)
	else:
		_records = Records.new(zone, pvs)


func _why_unusable() -> String:
	if not zone.world.use_pvs:
		return "use_pvs is off."
	if zone.record.get("pvs") is not Dictionary:
		return "The zone has no PVS."
	if Engine.is_editor_hint():
		return "The editor has several cameras."
	if not zone.warp.is_baked:
		return "The warp is not the one that was baked."
	if zone.world.two_sided:
		return "The ground is drawn from below too."
	var camera := get_viewport().get_camera_3d()
	if not camera or camera.projection == Camera3D.PROJECTION_ORTHOGONAL or get_viewport().use_xr:
		return "The camera does not look from one point."
	return ""


## Sets [member view], or says why not.
func _find_view() -> String:
	var eye := get_viewport().get_camera_3d().get_camera_transform().origin
	if eye != _eye:
		_eye = eye
		_logic_eye = zone.warp.unwarp(eye, zone.focus)
		if not zone.warp.warp(_logic_eye).distance_to(eye) < UNWARP_ERROR:
			_logic_eye = Vector3.INF
	if not _logic_eye.is_finite():
		return "The camera is at no logic position."
	var stand := _logic_eye
	if zone.world.has_player():
		stand = _records.stand(_logic_eye, zone.world.player.global_position)
	_records.read_ahead(_logic_eye, stand)
	views_round = _records.views_round(_logic_eye, stand)
	var found := _records.find(_logic_eye, stand)
	if not found:
		return _records.miss
	if not _draws_occluders(stand):
		return "The window does not hold all the chunks that the PVS was baked with."
	if not zone.layers.terrain.is_settled(eye):
		return "The ground is not yet drawn within its tolerances."
	if zone.draws_patches and not zone.layers.patches.is_settled(eye):
		return "The patches are not within their tolerances."
	view = found
	return ""


func _draws_occluders(stand: Vector3) -> bool:
	var grid := zone.grid
	var side := _records.pvs.near_window
	var whole := Rect2i(Vector2i.ZERO, grid.chunk_counts)
	var needed := grid.window_round(stand, side) if side else whole
	for axis in 2:
		var count := grid.chunk_counts[axis]
		var first := needed.position[axis]
		var drawn := zone.window
		if not grid.wraps[axis]:
			var end := mini(needed.end[axis], count)
			if drawn.position[axis] > maxi(first, 0) or drawn.end[axis] < end:
				return false
		elif drawn.size[axis] < count:
			if posmod(first - drawn.position[axis], count) + needed.size[axis] > drawn.size[axis]:
				return false
	return true
