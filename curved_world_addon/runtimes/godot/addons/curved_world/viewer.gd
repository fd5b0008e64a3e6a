extends Node3D
## Looks at the whole world. Drag to turn round it, and scroll to come nearer.

const World := preload("world.gd")
const RADIANS_PER_PIXEL := 0.005
const ZOOM_STEP := 1.1
const MARGIN := 1.03

var _size := 1.0

@onready var _world: World = $World
@onready var _pivot: Node3D = $Pivot
@onready var _camera: Camera3D = $Pivot/Camera


func _ready() -> void:
	if _world.chunks.is_empty():
		return
	var bounds := _world.chunks[0].custom_aabb
	for chunk in _world.chunks:
		bounds = bounds.merge(chunk.custom_aabb)
	_size = bounds.size.length()
	_pivot.position = bounds.get_center()

	# Push the four sides of the view in until they touch the chunks.
	var aspect := get_viewport().get_visible_rect().size.aspect()
	var slopes := Vector2(aspect, 1.0) * tan(deg_to_rad(_camera.fov / 2.0))
	var low := Vector2.INF
	var high := -Vector2.INF
	for chunk in _world.chunks:
		for corner in 8:
			var seen := _pivot.to_local(chunk.custom_aabb.get_endpoint(corner))
			low = low.min(Vector2(seen.x, seen.y) - slopes * seen.z)
			high = high.max(Vector2(seen.x, seen.y) + slopes * seen.z)
	var middle := (low + high) / 2.0
	var distances := (high - middle) / slopes
	_pivot.translate(Vector3(middle.x, middle.y, 0.0))
	_set_distance(maxf(distances.x, distances.y) * MARGIN)


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask:
		_pivot.rotate_y(-event.relative.x * RADIANS_PER_PIXEL)
		_pivot.rotate_object_local(Vector3.RIGHT, -event.relative.y * RADIANS_PER_PIXEL)
	elif event is InputEventMouseButton and event.pressed:
		if event.button_index == MOUSE_BUTTON_WHEEL_UP:
			_set_distance(_camera.position.z / ZOOM_STEP)
		elif event.button_index == MOUSE_BUTTON_WHEEL_DOWN:
			_set_distance(_camera.position.z * ZOOM_STEP)


func _set_distance(distance: float) -> void:
	_camera.position.z = distance
	_camera.far = distance + _size
	_camera.near = _camera.far / 2000.0


func _on_world_failed(message: String) -> void:
	$Message.text = message
