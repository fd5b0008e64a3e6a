@tool
extends RefCounted
## Keeps a world in the editor in step with its properties, and with each new build.

const World := preload("../world.gd")
## The start of world.json, which holds the checksum of the rest.
const HEAD_BYTES := 256

var _world: World
var _setup: Array
var _head: PackedByteArray
var _placement: Array
var _is_opening := true


func _init(world: World) -> void:
	_world = world
	_setup = _present_setup()
	_head = _present_head()
	world.opened.connect(set.bind(&"_is_opening", true))


func check() -> void:
	if not _world.is_inside_tree():
		return
	var setup := _present_setup()
	var head := _present_head()
	if setup != _setup:
		_reload_printed(setup.back())
		_world.open()
	elif head != _head:
		_world.reload()
	_setup = setup
	_head = head
	var placement := [_world.global_transform, _world.error, _world.player, setup]
	if placement != _placement:
		_placement = placement
		_world.update_configuration_warnings()


## Gives a world that has just opened so much more of a frame than a game could spare.
func hurry(seconds: float) -> void:
	var deadline := Time.get_ticks_usec() + seconds * 1e6
	while _is_opening and Time.get_ticks_usec() < deadline:
		var was_idle := _world.jobs.is_idle()
		_world.notification(Node.NOTIFICATION_PROCESS)
		_is_opening = not (was_idle and _world.jobs.is_idle())
		OS.delay_usec(500)


## All that calls for opening the world afresh. The last is the text of each printed file.
func _present_setup() -> Array:
	var printed := {}
	var folder := _world.printed_folder()
	for file in DirAccess.get_files_at(folder) if DirAccess.dir_exists_absolute(folder) else []:
		if file.get_extension() in ["gd", "gdshaderinc"]:
			printed[folder.path_join(file)] = FileAccess.get_file_as_string(folder.path_join(file))
	var map := _world.map
	var replaced := [map.materials, map.layers, map.scenes].hash() if map else 0
	return [_world.folder, _world.two_sided, replaced, printed]


func _present_head() -> PackedByteArray:
	var file := FileAccess.open(_world.folder.path_join("world.json"), FileAccess.READ)
	return file.get_buffer(HEAD_BYTES) if file else PackedByteArray()


## The editor itself would notice them only when its window is next focused.
func _reload_printed(printed: Dictionary) -> void:
	_world.jobs.stop()  # they may be running the old script
	for path: String in printed:
		var cached := ResourceLoader.get_cached_ref(path)
		if cached is ShaderInclude and cached.code != printed[path]:
			cached.code = printed[path]
		elif cached is GDScript and cached.source_code != printed[path]:
			cached.source_code = printed[path]
			cached.reload(true)
