extends "res://checks.gd"
## Holds the forward key in the demo's own scene until the player is back at the start.

const MOST_TICKS := 9000

var _game: Node3D
var _player: CharacterBody3D
var _world: World
var _met := {}
var _track := PackedVector3Array()  # for each frame: the player, the camera, and where that faces


func run() -> Variant:
	camera.free()
	_game = load("res://demo/main.tscn").instantiate()
	root.add_child(_game)
	_player = _game.get_node("Player")
	_world = _game.get_node("World")
	var laps := []
	_world.wrapped.connect(func(_body: Node3D, shift: Vector3) -> void: laps.append(shift.z))
	# Before anything streams in.
	_world.open()
	var prepared := [_world.zones[0].layers.ground.palette.is_loaded, _shaders()]
	_world.load_now()
	await _ticks(10)
	var start := _player.position
	_press(KEY_W, true)
	while not (laps and _player.position.z <= start.z) and _track.size() < 3 * MOST_TICKS:
		_press(KEY_SHIFT, _player.position.z < -30 or not laps.is_empty())
		await _ticks(1)
		_note()
	_press(KEY_W, false)
	await _ticks(30)
	prepared.append(_shaders())
	# As if a build had changed the props, the PVS and the far field.
	_world.load_now()
	var zone := _world.zones[0]
	for key: String in ["props", "pvs", "far"]:
		zone.record[key].checksum = 0
	_world.reload()
	_world.load_now()
	var reloaded := [_world.zones[0] == zone, zone.layers.props.loaded.size()]
	await _ticks(3)
	var floor_height := _player.position.y
	_press(KEY_SPACE, true)
	await _ticks(20)
	var jumped := _player.position.y - floor_height
	for key in [KEY_1, KEY_2, KEY_3, KEY_4]:
		_press(key, true)
		await _ticks(3)
	_world.load_now()
	return {
		"error": _world.error,
		"track": packed(_track),
		"laps": laps,
		"prepared": prepared,
		"met": _met.keys(),
		"reloaded": reloaded,
		"jumped": jumped,
		"switched":
		[_world.warp_enabled, _world.use_pvs, _game.get_node("Fog").overlay, zone.draws_patches],
	}


## The code of those that draw what is streamed.
func _shaders() -> Array:
	var codes := _world.zones[0].warp._shaders.keys()
	return codes.filter(func(code: String) -> bool: return "INSTANCED" in code or "/ground/" in code)


func _note() -> void:
	var view := root.get_camera_3d().global_transform
	_track.append_array([_player.position, view.origin, -view.basis.z])
	for number in _player.get_slide_collision_count():
		var touch := _player.get_slide_collision(number)
		if touch.get_normal().y < 0.5:
			_met[snappedf(-touch.get_position().z, 4)] = true


func _press(key: Key, pressed: bool) -> void:
	if Input.is_physical_key_pressed(key) != pressed:
		var event := InputEventKey.new()
		event.physical_keycode = key
		event.pressed = pressed
		Input.parse_input_event(event)


func _ticks(count: int) -> void:
	for tick in count:
		await process_frame
