@tool
class_name CurvedWorld
extends Node3D
## Streams and draws an export of Curved World Builder. Keep it at the origin, unturned.
##
## Bodies live in logic space, where the level is flat. What is drawn is warped.

## A file was refused. Nothing is drawn after this.
signal failed(message: String)
## The zones exist. Their content follows over the next frames.
signal opened
## The player, or a body in the group "curved_loop", has been moved by a lap round a loop.
signal wrapped(body: Node3D, shift: Vector3)
## One of the map's scenes has been put at a prop or a marker, which [param place] describes.
signal spawned(node: Node, place: Dictionary)

enum TerrainMode { MESHES, GPU }

const Jobs := preload("jobs.gd")
const Manifest := preload("formats/manifest.gd")
const Map := preload("map.gd")
const Reloading := preload("reloading.gd")
const Poses := preload("warp/poses.gd")
const Seams := preload("warp/seams.gd")
const Warp := preload("warp/warp.gd")
const Warpables := preload("warpable.gd")
const Zone := preload("zone.gd")
## The scripts of a zone's layers, in the order in which they update.
const LAYERS := {
	&"ground": preload("ground/ground.gd"),
	&"visibility": preload("visibility/visibility.gd"),
	&"terrain": preload("terrain/terrain.gd"),
	&"patches": preload("patches/patches.gd"),
	&"colliders": preload("terrain/colliders.gd"),
	&"proxies": preload("terrain/proxies.gd"),
	&"probes": preload("light/probes.gd"),
	&"props": preload("props/props.gd"),
	&"markers": preload("props/markers.gd"),
	&"prop_colliders": preload("props/colliders.gd"),
}
const GROUP := &"curved_worlds"
## Its process priority: it draws what the game's scripts have done in the same frame.
const LAST := 1000
## Its share of a frame, and the least of that for taking in what threads have read.
const FRAME_MICROSECONDS := 1500
const LEAST_MICROSECONDS := 100

## The export.
@export_dir var folder := "res://world"
## Where the installer prints the exports' warps.
@export_dir var printed := "res://addons/curved_world/printed"
## The game's own materials and scenes, in place of the export's.
@export var map: Map
## The body that the world streams round. Without one it streams round the camera.
@export var player: Node3D
## Chunks along the square that is drawn in detail, or 0 for the export's near window.
@export_range(0, 64) var window := 0
## Whether to skip what the export's PVS says that the camera cannot see.
@export var use_pvs := true
## How the window is drawn. With no meshes it is always the GPU, and a mesh terrain never.
@export var terrain_mode := TerrainMode.MESHES
## Off, the level is drawn flat.
@export var warp_enabled := true:
	set(value):
		warp_enabled = value
		for zone in zones:
			zone.warp.enabled = value
## Whether the ground is drawn from below too. It takes effect when the world is opened.
@export var two_sided := false
## Metres of ground that collide round the player, and round each node in "curved_bodies".
@export_range(3, 256, 1, "suffix:m") var collider_reach := 24.0
## The physics layers of the flat ground.
@export_flags_3d_physics var collision_layer := 1
## The physics layers of the export's warped collider. With none, it is not loaded.
@export_flags_3d_physics var warped_collision_layer := 0

var zones: Array[Zone] = []
## The camera that it draws for, if that is not its viewport's.
var camera: Camera3D
var jobs := Jobs.new()
## Why the export was refused, if it was.
var error := ""
## True within [method load_now], when no work is put off to a later frame.
var is_loading_now := false


func _init() -> void:
	process_priority = LAST
	if not Engine.is_editor_hint():
		add_child(Seams.new(self), false, INTERNAL_MODE_FRONT)


func _enter_tree() -> void:
	add_to_group(GROUP)


func _ready() -> void:
	open()


func _exit_tree() -> void:
	jobs.stop()
	request_ready()  # what was dropped is read again if it comes back, as on a change of tabs


func _process(_delta: float) -> void:
	var started := Time.get_ticks_usec()
	_update_zones()
	jobs.poll(maxi(FRAME_MICROSECONDS - (Time.get_ticks_usec() - started), LEAST_MICROSECONDS))


func _get_configuration_warnings() -> PackedStringArray:
	return load("res://addons/curved_world/editor/warnings.gd").of(self)


## Reads the export afresh. It blocks while the textures that all chunks share are read.
func open() -> void:
	_close()
	error = ""
	var manifest := Manifest.new(folder)
	if manifest.error:
		return fail(manifest.error)
	for record: Dictionary in manifest.zones:
		var zone := Zone.new()
		var warp := Warp.new(printed_folder(), zones.size(), record)
		if warp.error:
			zone.free()
			return fail(warp.error)
		warp.enabled = warp_enabled
		zone.name = record.name if record.name else "Zone"
		zone.open(self, record, warp)
		zones.append(zone)
		add_child(zone)
		for layer_name: StringName in LAYERS:
			zone.add_layer(layer_name, LAYERS[layer_name].new())
			if error:
				return
		zone.rehearse()
	jobs.finish()  # what all chunks share: too much for one frame of play
	if error:
		return
	for warning in map.unknown_names(zones) if map else PackedStringArray():
		push_warning(warning)
	opened.emit()


## Takes in a new build. Chunks that it did not change stay as they are, where that can be.
func reload() -> void:
	var records := Manifest.new(folder).zones
	var fits := not error and jobs.is_idle() and records.size() == zones.size()
	for number in zones.size():
		fits = fits and Reloading.fits(zones[number], records[number])
	if not fits:
		return open()
	for number in records.size():
		if not error and zones[number].record != records[number]:
			Reloading.apply(zones[number], records[number])
	if not error:
		opened.emit()


## Where the warps of this export are. Each but res://world has a folder of its own.
func printed_folder() -> String:
	var own := printed.path_join(folder.trim_prefix("res://")).simplify_path()
	return own if ResourceLoader.exists(own.path_join("zone_0.gd")) else printed


## Blocks until all round the player is there: for the first frame, or after a teleport.
func load_now() -> void:
	is_loading_now = true
	_update_zones()
	while not jobs.is_idle():
		jobs.finish()
		_update_zones()
	is_loading_now = false


## Whether [member player] is set, and still in the scene. The editor uses its camera.
func has_player() -> bool:
	return is_instance_valid(player) and player.is_inside_tree() and not Engine.is_editor_hint()


## The zone whose map holds a logic point, or else is nearest it.
func zone_at(logic: Vector3) -> Zone:
	var nearest: Zone
	var least := INF
	for zone in zones:
		var at := zone.grid.to_cells(zone.grid.wrapped(logic))
		var gap := ((at - at.clamp(Vector2.ZERO, zone.grid.cells)) * zone.grid.spacing).length()
		# A loop runs on for ever, so a zone that holds the point itself must come first.
		gap += 1e-3 * zone.grid.laps_at(logic).length()
		if gap < least:
			nearest = zone
			least = gap
	return nearest


## The offset from one logic point to another, over a loop's seam if that is shorter.
func shortest_way(from: Vector3, to: Vector3) -> Vector3:
	var zone := zone_at(from)
	if zone:
		to -= zone.grid.lap_shift(zone.grid.laps_between(from, to))
	return to - from


## The probes' linear light on a logic normal at a logic point. With no probes it is white.
func light_at(logic: Vector3, normal := Vector3.UP) -> Color:
	return zone_at(logic).layers.probes.light_at(logic, normal) if zones else Color.WHITE


## The markers of all zones that have each key of [param like] with its value, such as
## [code]{"kind": "light"}[/code]. A key may also be a custom property.
func markers(like := {}) -> Array:
	var found := []
	for zone in zones:
		found += zone.layers.markers.matching(like)
	return found


## The prop that a collision's body and shape belong to, or nothing if they are not a prop's.
func prop_hit(body: RID, shape: int) -> Dictionary:
	var found := {}
	for zone in zones:
		found.merge(zone.layers.prop_colliders.describe(body, shape))
	return found


## Refuses the export. The first cause is kept.
func fail(message: String) -> void:
	if not error:
		error = message
		_close()
		push_error(message)
		failed.emit(message)


func _update_zones() -> void:
	_update_warps()
	var eye := _camera().global_position if _camera() else Vector3.ZERO
	for zone: Zone in zones.duplicate():
		var focus := player.global_position if has_player() else zone.warp.unwarp(eye, zone.focus)
		zone.update(focus if focus.is_finite() else zone.focus, eye)


func _update_warps() -> void:
	var followed: Node3D = player if has_player() else _camera()
	for zone: Zone in zones.duplicate():
		if followed:
			zone.warp.follow(Poses.of(followed).origin)
		zone.warp.flush()
	if not Engine.is_editor_hint():
		Warpables.place_all(self)


func _camera() -> Camera3D:
	return camera if is_instance_valid(camera) else get_viewport().get_camera_3d()


func _close() -> void:
	jobs.stop()
	for zone in zones:
		zone.process_mode = PROCESS_MODE_DISABLED
		zone.hide()
		zone.queue_free()
	zones = []
