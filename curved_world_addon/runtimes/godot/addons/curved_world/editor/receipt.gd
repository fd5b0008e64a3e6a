extends RefCounted
## Reads installed.json, where the installer lists what it wrote.

const Manifest := preload("../formats/manifest.gd")
const ADDON := "res://addons/curved_world"
const PATH := ADDON + "/installed.json"

## The folders of the exports that the runtime was installed for.
var exports := PackedStringArray()
## The runtime's own files, and those that were printed.
var files := PackedStringArray()


func _init() -> void:
	var receipt: Variant = Manifest.read_json(PATH) if FileAccess.file_exists(PATH) else null
	if not Manifest.fits(receipt, {"exports": {}, "files": [""]}):
		return
	var names: Array = receipt.files
	for folder: String in receipt.exports:
		exports.append("res://" + folder)
		names += receipt.exports[folder]
	files = names.map(func(file: String) -> String: return ADDON.path_join(file))
