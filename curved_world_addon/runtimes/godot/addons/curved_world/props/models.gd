extends RefCounted
## The meshes of a zone's props, each kept while something draws it. Safe on any thread.

const FileContainer := preload("../formats/container.gd")
const Look := preload("look.gd")
const Materials := preload("materials.gd")
const MeshSection := preload("../formats/mesh.gd")

var _materials: Materials
var _known: Dictionary[Vector2i, WeakRef] = {}
var _lock := Mutex.new()


class Model:
	## One for each material, since a multimesh cannot override the material of a surface.
	var meshes: Array[ArrayMesh] = []
	var materials: PackedStringArray
	var box: AABB
	## Whether each vertex has its own anchor, and how far from it a vertex can be.
	var has_anchors := false
	var reach := 0.0
	## Whether one of the game's own shaders draws some of it.
	var is_foreign := false


func _init(materials: Materials) -> void:
	_materials = materials


## With [param mirrored], its triangles are reversed, so that both sides of them stay right.
func model(file: FileContainer, number: int, mirrored: bool) -> Model:
	var key := Vector2i(number, mirrored)
	_lock.lock()
	var found: Model = _known[key].get_ref() if key in _known else null
	_lock.unlock()
	if not found:
		found = _make(MeshSection.new(file, number), mirrored)
		if not file.error:
			_lock.lock()
			_known[key] = weakref(found)
			_lock.unlock()
	return found


func _make(section: MeshSection, mirrored: bool) -> Model:
	var made := Model.new()
	made.materials = section.materials
	made.has_anchors = "anchor" in section.attributes
	for surface in made.materials.size():
		var look: Look = _materials.exported.get(made.materials[surface], Look.new())
		var data := section.arrays(surface, look.uv_maps[0], look.colour)
		var flags := 0
		if made.has_anchors and data[Mesh.ARRAY_CUSTOM0]:
			flags = Mesh.ARRAY_CUSTOM_RGBA_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT
			made.reach = maxf(made.reach, _reach(data[Mesh.ARRAY_VERTEX], data[Mesh.ARRAY_CUSTOM0]))
		else:
			data[Mesh.ARRAY_CUSTOM0] = null
		if made.materials[surface] in _materials.foreign:
			made.is_foreign = true
			data[Mesh.ARRAY_TANGENT] = _tangents(data)
		if look.uv_maps.size() > 1 and data[Mesh.ARRAY_TEX_UV]:
			var other := section.arrays(surface, look.uv_maps[1])
			var second: PackedVector2Array = other[Mesh.ARRAY_TEX_UV]
			data[Mesh.ARRAY_CUSTOM1] = second.to_byte_array().to_float32_array()
			flags |= Mesh.ARRAY_CUSTOM_RG_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM1_SHIFT
		if mirrored:
			data[Mesh.ARRAY_INDEX].reverse()
		var mesh := ArrayMesh.new()
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, data, [], {}, flags)
		made.box = made.box.merge(mesh.get_aabb()) if surface else mesh.get_aabb()
		made.meshes.append(mesh)
	return made


static func _reach(points: PackedVector3Array, anchors: PackedFloat32Array) -> float:
	var reach := 0.0
	for at in points.size():
		var anchor := Vector3(anchors[4 * at], anchors[4 * at + 1], anchors[4 * at + 2])
		reach = maxf(reach, anchor.distance_to(points[at]))
	return reach


## Our own shader needs none, but a game's may have a normal map.
static func _tangents(data: Array) -> Variant:
	if not data[Mesh.ARRAY_TEX_UV]:
		return null
	var plain := data.duplicate()
	plain[Mesh.ARRAY_CUSTOM0] = null
	var tool := SurfaceTool.new()
	tool.create_from_arrays(plain)
	tool.generate_tangents()
	return tool.commit_to_arrays()[Mesh.ARRAY_TANGENT]
