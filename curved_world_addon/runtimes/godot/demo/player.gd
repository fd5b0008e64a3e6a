extends CharacterBody3D
## An ordinary third-person character. It runs on the flat level, and knows nothing of the warp.

const GRAVITY := 22.0
const MOUSE_RADIANS := 0.003
const STICK_RADIANS := 2.5
const PITCH_LIMITS := Vector2(-0.7, 0.35)

@export var speed := 9.0
@export var sprint_speed := 24.0
@export var acceleration := 60.0
@export var jump_speed := 8.0

var _look := Vector2.ZERO  # radians that the mouse has asked for since the last tick
var _stride := 0.0

@onready var _head: Node3D = $Head
@onready var _body: Node3D = $Body
@onready var _limbs: Array[Node] = $Body/Model/Limbs.get_children()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		_look += event.screen_relative * MOUSE_RADIANS


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector(&"look_left", &"look_right", &"look_up", &"look_down")
	_look += stick * STICK_RADIANS * delta
	_head.rotation.y -= _look.x
	_head.rotation.x = clampf(_head.rotation.x - _look.y, PITCH_LIMITS.x, PITCH_LIMITS.y)
	_look = Vector2.ZERO

	var wish := Input.get_vector(&"move_left", &"move_right", &"move_forward", &"move_back")
	wish = wish.rotated(-_head.rotation.y)
	wish *= sprint_speed if Input.is_action_pressed(&"sprint") else speed
	var run := Vector2(velocity.x, velocity.z).move_toward(wish, acceleration * delta)
	velocity = Vector3(run.x, velocity.y - GRAVITY * delta, run.y)
	if is_on_floor() and Input.is_action_just_pressed(&"jump"):
		velocity.y = jump_speed
	move_and_slide()
	if wish:
		_body.rotation.y = lerp_angle(_body.rotation.y, atan2(-wish.x, -wish.y), 12 * delta)


func _process(delta: float) -> void:
	var pace := Vector2(velocity.x, velocity.z).length() / speed
	if is_on_floor():
		_stride += 12 * sqrt(pace) * delta
	for number in _limbs.size():
		_limbs[number].rotation.x = 0.8 * minf(pace, 1.0) * sin(_stride + PI * number)
