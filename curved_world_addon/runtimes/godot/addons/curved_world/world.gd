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

const Jobs := preload("jobs.gd")
const Manifest := preload("formats/manifest.gd")
const Map := preload("map.gd")
const Seams := preload("warp/seams.gd")
const Warp := preload("warp/warp.gd")
const Warpables := preload("warpable.gd")
const Zone := preload("zone.gd")
## The scripts of a zone's layers, in the order in which they update.
const LAYERS := {
	&"ground": preload("ground/ground.gd"),
	&"visibility": preload("visibility/visibility.gd"),
	&"props": preload("props/props.gd"),
}
const GROUP := &"curved_worlds"
## Its process priority: it draws what the game's scripts have done in the same frame.
const LAST := 1000
const STEP_MICROSECONDS := 1500

## The export.
@export_dir var folder := "res://world"
## The warps that were printed for it.
@export_dir var printed := "res://addons/curved_world/printed"
## The game's own materials and scenes, in place of the export's.
@export var map: Map
## The body that the world streams round. Without one it streams round the camera.
@export var player: Node3D
## Chunks along the square that is drawn in detail, or 0 for the export's near window.
@export_range(0, 64) var window := 0
## Whether to skip what the export's PVS says that the camera cannot see.
@export var use_pvs := true
## Off, the level is drawn flat.
@export var warp_enabled := true:
	set(value):
		warp_enabled = value
		for zone in zones:
			zone.warp.enabled = value

var zones: Array[Zone] = []
var jobs := Jobs.new()
## Why the export was refused, if it was.
var error := ""


func _init() -> void:
	process_priority = LAST
	if not Engine.is_editor_hint():
		var seams := Seams.new(self)
		seams.player_moved.connect(_update_zones)
		add_child(seams, false, INTERNAL_MODE_FRONT)


func _enter_tree() -> void:
	add_to_group(GROUP)


func _ready() -> void:
	open()


func _exit_tree() -> void:
	jobs.stop()


func _process(_delta: float) -> void:
	_update_zones()
	jobs.poll(STEP_MICROSECONDS)


## Reads the export afresh.
func open() -> void:
	_close()
	error = ""
	var manifest := Manifest.new(folder)
	if manifest.error:
		return fail(manifest.error)
	for record: Dictionary in manifest.zones:
		var zone := Zone.new()
		var warp := Warp.new(printed, zones.size(), record)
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
	opened.emit()


## Blocks until all round the player is there: for the first frame, or after a teleport.
func load_now() -> void:
	_update_zones()
	while not jobs.is_idle():
		jobs.finish()
		_update_zones()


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
	return to - from - (zone.grid.lap_shift(zone.grid.laps_between(from, to)) if zone else Vector3())


## Refuses the export. The first cause is kept.
func fail(message: String) -> void:
	if not error:
		error = message
		_close()
		push_error(message)
		failed.emit(message)


func _update_zones() -> void:
	_update_warps()
	var camera := get_viewport().get_camera_3d()
	var eye := camera.global_position if camera else Vector3.ZERO
	for zone: Zone in zones.duplicate():
		zone.update(player.global_position if player else zone.warp.unwarp(eye, zone.focus), eye)


func _update_warps() -> void:
	var followed: Node3D = player if player else get_viewport().get_camera_3d()
	for zone: Zone in zones.duplicate():
		if followed:
			zone.warp.follow(followed.get_global_transform_interpolated().origin)
		zone.warp.flush()
	if not Engine.is_editor_hint():
		Warpables.place_all(self)


func _close() -> void:
	jobs.stop()
	for zone in zones:
		zone.queue_free()
	zones = []
