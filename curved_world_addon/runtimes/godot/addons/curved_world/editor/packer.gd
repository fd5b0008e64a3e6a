@tool
extends EditorExportPlugin
## Packs each installed export with the game. Godot would leave them out, as they are no resources.

const Faults := preload("../formats/faults.gd")
const Manifest := preload("../formats/manifest.gd")
const Receipt := preload("receipt.gd")
const EDITOR_ONLY := Receipt.ADDON + "/editor/"


func _get_name() -> String:
	return "CurvedWorld"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	var receipt := Receipt.new()
	if not receipt.exports:
		_complain("No level is packed, since %s lists none. Install the runtime." % Receipt.PATH)
	for folder in receipt.exports:
		var manifest := Manifest.new(folder)
		if manifest.error:
			_complain(manifest.error)
			continue
		for file: String in _files_in(manifest.zones, {"world.json": true}):
			if file.get_extension() != "exr":  # the runtime reads the PNG beside it
				_pack(folder.path_join(file))
	# Godot does not follow a script's preloads when it looks for a scene's dependencies.
	var selections := [
		EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
	]
	if get_export_preset().get_export_filter() in selections:
		for file in receipt.files:
			if not file.begins_with(EDITOR_ONLY):
				_pack(file)


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with(EDITOR_ONLY):
		skip()


func _pack(path: String) -> void:
	if FileAccess.file_exists(path):
		add_file(path, FileAccess.get_file_as_bytes(path), false)
	else:
		_complain(Faults.missing(path))


func _complain(message: String) -> void:
	get_export_platform().add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, "Level", message)


## Adds every file that records name to the keys of [param found].
static func _files_in(value: Variant, found: Dictionary) -> Dictionary:
	if value is Dictionary:
		if value.get("file") is String:
			found[value.file] = true
		_files_in(value.values(), found)
	elif value is Array:
		for item: Variant in value:
			_files_in(item, found)
	return found
