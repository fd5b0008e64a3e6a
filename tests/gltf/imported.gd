extends SceneTree
## Imports the .glb files given after the results' path, and writes what their scenes hold as JSON.

## Or else Godot rounds positions and UVs to 16 bits.
const UNCOMPRESSED := 64


func _initialize() -> void:
	await process_frame
	var arguments := OS.get_cmdline_user_args()
	var results := {}
	for path in arguments.slice(1):
		var document := GLTFDocument.new()
		var state := GLTFState.new()
		if document.append_from_file(path, state, UNCOMPRESSED) != OK:
			continue
		var scene := document.generate_scene(state)
		root.add_child(scene)
		results[path] = scene.find_children("*", "Node3D", true, false).map(_described)
		scene.free()
	FileAccess.open(arguments[0], FileAccess.WRITE).store_string(
		JSON.stringify(results, "", false, true)
	)
	quit()


func _described(node: Node3D) -> Dictionary:
	var place := node.global_transform
	var columns := PackedVector3Array([place.basis.x, place.basis.y, place.basis.z, place.origin])
	var surfaces := []
	for number: int in node.mesh.get_surface_count() if node is MeshInstance3D else 0:
		var arrays: Array = node.mesh.surface_get_arrays(number)
		var kinds := [
			Mesh.ARRAY_INDEX, Mesh.ARRAY_VERTEX, Mesh.ARRAY_NORMAL, Mesh.ARRAY_TEX_UV,
			Mesh.ARRAY_TEX_UV2
		]
		surfaces.append(kinds.map(func(kind: int) -> String: return _packed(arrays[kind])))
	return {
		"name": node.name,
		"class": node.get_class(),
		"columns": _packed(columns),
		"surfaces": surfaces,
		"extras": node.get_meta("extras", {}),
	}


func _packed(array: Variant) -> String:
	return array.to_byte_array().hex_encode() if array else ""
