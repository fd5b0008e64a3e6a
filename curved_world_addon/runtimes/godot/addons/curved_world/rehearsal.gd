@tool
extends Node3D
## Draws a triangle with no area in each material, and then goes. A shader is compiled when it is
## first drawn, which would otherwise stall the frame in which its content streams in.

const Boxes := preload("boxes.gd")
const FRAMES := 1

var _mesh := ArrayMesh.new()
var _shaders: Dictionary[Shader, bool] = {}
var _frames := 0


func _init() -> void:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = PackedVector3Array([Vector3.ZERO, Vector3.ZERO, Vector3.ZERO])
	_mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)


func _process(_delta: float) -> void:
	_frames += 1
	if _frames > FRAMES:
		queue_free()


## Godot has one program for multimeshes and another for meshes.
func add(material: ShaderMaterial, is_instanced: bool) -> void:
	if material.shader in _shaders:
		return
	_shaders[material.shader] = true
	var node: GeometryInstance3D
	if is_instanced:
		node = MultiMeshInstance3D.new()
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.mesh = _mesh
		node.multimesh.instance_count = 1
	else:
		node = MeshInstance3D.new()
		node.mesh = _mesh
	node.material_override = material
	node.custom_aabb = Boxes.EVERYWHERE
	add_child(node)
