@tool
extends EditorPlugin
## Shows the edited scene's worlds round the editor's camera, and packs exports with the game.

const Packer := preload("packer.gd")
const Watch := preload("watch.gd")
const World := preload("../world.gd")
const CHECK_SECONDS := 0.5

var _packer := Packer.new()
var _switch: CheckButton
var _watches: Dictionary[int, Watch] = {}  # by each world's instance ID


func _enter_tree() -> void:
	add_export_plugin(_packer)
	var settings := EditorInterface.get_editor_settings()
	_switch = CheckButton.new()
	_switch.text = "Curved"
	_switch.tooltip_text = "Show the level as the game draws it. Place your nodes on the flat one."
	_switch.button_pressed = settings.get_project_metadata("curved_world", "curved", false)
	_switch.toggled.connect(
		func(on: bool) -> void: settings.set_project_metadata("curved_world", "curved", on)
	)
	add_control_to_container(CONTAINER_SPATIAL_EDITOR_MENU, _switch)
	var timer := Timer.new()
	timer.timeout.connect(_check)
	add_child(timer)
	timer.start(CHECK_SECONDS)


func _exit_tree() -> void:
	remove_export_plugin(_packer)
	remove_control_from_container(CONTAINER_SPATIAL_EDITOR_MENU, _switch)
	_switch.free()


func _process(delta: float) -> void:
	var worlds := get_tree().get_nodes_in_group(World.GROUP)
	_switch.visible = not worlds.is_empty()
	for world: World in worlds:
		world.camera = EditorInterface.get_editor_viewport_3d().get_camera_3d()
		if world.get_instance_id() not in _watches:
			_watches[world.get_instance_id()] = Watch.new(world)
		for zone in world.zones:
			if zone.warp.enabled != _switch.button_pressed:
				zone.warp.enabled = _switch.button_pressed
		_watches[world.get_instance_id()].hurry(minf(delta / 2, CHECK_SECONDS))


func _check() -> void:
	for id: int in _watches.keys():
		if is_instance_id_valid(id):
			_watches[id].check()
		else:
			_watches.erase(id)
