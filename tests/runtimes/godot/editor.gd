@tool
extends Node3D
## The root of a scene that is opened in the real editor. It works there as a designer would.

var _found := {}

@onready var _world: CurvedWorld = $World


func _ready() -> void:
	await _work()  # which a script error ends early
	get_tree().quit()


func _work() -> void:
	await _settle()
	var zone := _world.zones[0]
	_found.warnings = _world._get_configuration_warnings()
	_found.follows_camera = _world.camera == EditorInterface.get_editor_viewport_3d().get_camera_3d()
	_found.curved = [zone.warp.enabled]
	for button: CheckButton in get_tree().root.find_children("*", "CheckButton", true, false):
		if button.text == "Curved":
			button.button_pressed = true
	await _settle()
	_found.curved.append(zone.warp.enabled)

	var before := _parts()
	await _build("sculpted")
	var after := _parts()
	_found.changed = {}
	for key: String in before:
		_found.changed[key] = range(3).map(func(n: int) -> bool: return after[key][n] != before[key][n])
	_found.height = _world.zones[0].height(Vector3(8, 0, -8))
	await _build("planet")
	var warped := _world.zones[0].warp.warp(Vector3(60, 0, -32))
	_found.warped = [warped.x, warped.y, warped.z]
	_found.error = _world.error

	var scene := PackedScene.new()
	scene.pack(self)
	_found.saved = range(scene.get_state().get_node_count()).map(scene.get_state().get_node_name)
	_world.position.x = 1
	_world.folder = "res://absent"
	await _settle()
	_found.faults = _world._get_configuration_warnings()
	FileAccess.open("res://results.json", FileAccess.WRITE).store_string(JSON.stringify(_found))


## The file, the mesh and the material of each chunk.
func _parts() -> Dictionary:
	var parts := {}
	for index in _world.zones[0].chunks:
		var mesh: Mesh = _world.zones[0].layers.terrain.pieces[Vector3i(index.x, index.y, -1)].mesh
		var file := FileAccess.get_md5(_world.zones[0].path_of(_world.zones[0].chunks[index]))
		parts[str(index)] = [file, mesh, mesh.surface_get_material(0)]
	return parts


func _build(level: String) -> void:
	var command: Array = JSON.parse_string(FileAccess.get_file_as_string("res://build.json"))
	OS.execute(command[0], command.slice(1) + [level])
	await _settle()


func _settle() -> void:
	await get_tree().create_timer(0.7).timeout
	await get_tree().process_frame
	_world.load_now()
