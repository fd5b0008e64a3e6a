class_name CurvedFog
extends Node
## Fog of war over each zone of a [CurvedWorld] that was built with it. All points are logic points.
##
## [CurvedViewer] nodes clear it, and [CurvedFogObstacle] nodes block their sight. Sight is cast on
## other threads, so states are a frame or two behind. [method update_now] catches up.

## A zone's masks have been read, at the start or after the world was opened again.
signal loaded(zone: Zone)
## A node passed to [method watch] has come into sight, or gone out of it.
signal revealed(node: Node3D)
signal concealed(node: Node3D)

enum State { HIDDEN, EXPLORED, VISIBLE }

const Canvas := preload("canvas.gd")
const Faults := preload("../formats/faults.gd")
const Field := preload("field.gd")
const Masks := preload("../formats/fog.gd")
const Obstacle := preload("obstacle.gd")
const Overlay := preload("overlay.gd")
const Saves := preload("saves.gd")
const Viewer := preload("viewer.gd")
const World := preload("../world.gd")
const Zone := preload("../zone.gd")

## Without one, it takes the first in the scene.
@export var world: World
## Whether to add a [CurvedViewer] child for each viewer that was marked in Blender.
@export var use_built_viewers := true
## Whether to draw the fog over the screen.
@export var overlay := true
## The render layers that it is on. A camera that leaves them out sees no fog.
@export_flags_3d_render var overlay_layers := 1
@export var colour := Color.BLACK
## The time that hidden ground takes to become visible.
@export_range(0, 10, 0.01, "or_greater", "suffix:s") var fade_time := 0.5
## How far over, under and beside a zone's ground the overlay reaches.
@export_range(0, 1000, 1, "or_greater", "suffix:m") var margin := 100.0

var fields: Dictionary[Zone, Field] = {}

var _canvases: Dictionary[Zone, Canvas] = {}
var _overlays: Array[Overlay] = []
var _made: Array[Node] = []
var _watched: Dictionary[int, bool] = {}  # by instance ID, whether each is in sight


func _ready() -> void:
	process_priority = 100  # after what moves viewers
	if not world:
		world = get_tree().get_first_node_in_group(World.GROUP)
	if not world:
		set_process(false)
		return push_error("CurvedFog needs a CurvedWorld in the scene.")
	world.opened.connect(_open)
	world.failed.connect(_close.unbind(1))
	_open()


func _exit_tree() -> void:
	for field: Field in fields.values():
		field.finish()


func _process(delta: float) -> void:
	_update_fields()
	for canvas: Canvas in _canvases.values():
		canvas.advance(delta / fade_time if fade_time > 0 else 1.0)
	for drawn in _overlays:
		drawn.visible = overlay
		drawn.layers = overlay_layers
		drawn.update(colour, margin)
	_tell_watched()


## Blocks until the masks are read and the states are those of the viewers and obstacles now.
func update_now() -> void:
	_wait_for_masks()
	for field: Field in fields.values():
		field.finish()
	_update_fields()
	for field: Field in fields.values():
		field.finish()
	_tell_watched()


## Hidden off the map, and until the masks are read. A zone with no fog is visible.
func state_at(logic: Vector3) -> State:
	var field := _field_at(logic)
	var alpha := field.alpha_at(logic) if field else 0
	if alpha == Masks.HIDDEN_ALPHA:
		return State.HIDDEN
	return State.EXPLORED if alpha else State.VISIBLE


## Whether one viewer sees a point's cell.
func sees(viewer: Viewer, logic: Vector3) -> bool:
	var field := _field_at(logic)
	return field != null and field.sees(viewer, logic)


## Whether a viewer of endless radius at one point would see another, with the obstacles of now.
func has_line_of_sight(from: Vector3, to: Vector3, eye_height := 1.7) -> bool:
	var field := _field_at(to)
	return not field or field.has_line_of_sight(from, to, eye_height)


func is_blocked(logic: Vector3) -> bool:
	var field := _field_at(logic)
	return field != null and field.is_blocked(logic)


## Makes or clears fixed obstacles: the cell of one point, the cells along a segment between two, or
## those under the convex hull of more.
func set_blocked(points: PackedVector3Array, blocked := true) -> void:
	for field: Field in fields.values():
		field.walls.set_blocked(field.cells.under(points), blocked)


## The same for the cells under a box, which is centred on [param place].
func set_box_blocked(place: Transform3D, size: Vector3, blocked := true) -> void:
	set_blocked(Obstacle.corners(place, size), blocked)


## Tells of a node through [signal revealed] and [signal concealed]. It starts concealed.
func watch(node: Node3D) -> void:
	_watched.get_or_add(node.get_instance_id(), false)


func unwatch(node: Node3D) -> void:
	_watched.erase(node.get_instance_id())


## What has been explored in every zone, compressed, for a saved game.
func save_explored() -> PackedByteArray:
	_wait_for_masks()
	return Saves.write(fields)


## Puts back what was saved. Damaged bytes, or those of other grids, give false.
func restore_explored(saved: PackedByteArray) -> bool:
	return Saves.read(saved, fields)


## For a minimap: black with the fog's alpha, a pixel for each cell, north at the top. Null if the
## zone has no fog. Without a zone, it is the first that has.
func get_texture(zone: Zone = null) -> Texture2D:
	var canvas: Canvas = _canvases.get(_or_first(zone))
	return canvas.get_texture() if canvas else null


## Where a logic point is on that texture, from (0, 0) at the top left to (1, 1).
func to_uv(logic: Vector3, zone: Zone = null) -> Vector2:
	zone = _or_first(zone)
	if zone not in fields:
		return Vector2.ZERO
	var at := fields[zone].cells.to_texture() * zone.grid.wrapped(logic)
	return Vector2(at.x, at.y)


## Gives a zone's fog to a material whose shader includes fog.gdshaderinc.
func bind(material: ShaderMaterial, zone: Zone = null) -> void:
	zone = _or_first(zone)
	if zone in fields:
		var cells := fields[zone].cells
		material.set_shader_parameter(&"curved_fog_texture", get_texture(zone))
		material.set_shader_parameter(&"curved_fog_from_logic", Projection(cells.to_texture()))
		material.set_shader_parameter(&"curved_fog_wraps", Vector2(cells.wraps[0], cells.wraps[1]))


func _open() -> void:
	_close()
	for zone in world.zones:
		var record: Variant = zone.record.get("fog")
		if record != null and not Masks.is_sound(record):
			var path := world.folder.path_join("world.json")
			return world.fail(Faults.damaged(path, "a zone's fog has a value that cannot be used"))
		if record != null:
			_open_zone(zone, record)
	if world.zones and not fields:
		push_warning("%s has no fog. Build it with the fog stage." % world.folder)


func _open_zone(zone: Zone, record: Dictionary) -> void:
	var field := Field.new(record, zone.record.wraps)
	fields[zone] = field
	_canvases[zone] = _keep(Canvas.new(field.cells, field.blurs))
	field.changed.connect(_canvases[zone].show_tiles)
	_overlays.append(_keep(Overlay.new(zone, field.cells)))
	bind(_overlays[-1].material_override, zone)
	if use_built_viewers:
		for built: Dictionary in record.viewers:
			var viewer := Viewer.new()
			viewer.read(built, zone.record.name)
			_keep(viewer)
	world.jobs.submit(_read.bind(zone.path_of(record), record), _take_masks.bind(zone, field), -INF)


static func _read(path: String, record: Dictionary) -> Masks:
	return Masks.new(path, record)


func _take_masks(masks: Masks, zone: Zone, field: Field) -> void:
	if masks.error:
		world.fail(masks.error)
	else:
		field.take_masks(masks)
		loaded.emit(zone)


func _close() -> void:
	for field: Field in fields.values():
		field.finish()
	for node: Variant in _made:
		if is_instance_valid(node):  # the game may have freed or moved a viewer
			node.get_parent().remove_child(node)
			node.queue_free()
	fields = {}
	_canvases = {}
	_overlays = []
	_made = []


func _keep(node: Node) -> Node:
	_made.append(node)
	add_child(node)
	return node


func _wait_for_masks() -> void:
	if fields.values().any(func(field: Field) -> bool: return not field.walls.image):
		world.jobs.finish()


func _update_fields() -> void:
	var viewers := get_tree().get_nodes_in_group(Viewer.GROUP)
	var obstacles := get_tree().get_nodes_in_group(Obstacle.GROUP)
	for zone in fields:
		fields[zone].walls.follow(obstacles)
		fields[zone].update(viewers, zone.record.name)


func _tell_watched() -> void:
	for id: int in _watched.keys():
		var node: Node3D = instance_from_id(id)
		if not node:
			_watched.erase(id)
		elif id in _watched and node.is_inside_tree():
			if _watched[id] != (state_at(node.global_position) == State.VISIBLE):
				_watched[id] = not _watched[id]
				(revealed if _watched[id] else concealed).emit(node)


func _field_at(logic: Vector3) -> Field:
	if not fields:
		return null
	return fields.get(world.zones[0] if world.zones.size() == 1 else world.zone_at(logic))


func _or_first(zone: Zone) -> Zone:
	return zone if zone or not fields else fields.keys()[0]
