@tool
class_name Bendable
extends Node
## Looks after its parent, a mesh or particles whose own shader includes a zone's printed warp:
## gives the materials the warp's parameters, and keeps the bounds where the parent is drawn.

const Poses := preload("poses.gd")
const Warp := preload("warp.gd")
const World := preload("../world.gd")

## The N of the zone_N.gdshaderinc that the shader includes.
@export_range(0, 99, 1, "or_greater") var zone_number := 0
## Holds the parent before it is bent, in its own space. If empty, it is the mesh's box, or the
## particles' visibility_aabb.
@export var logic_aabb: AABB
## Needed only where several worlds share a scene.
@export var world: World

var _warp: Warp
var _revision := -1
var _pose: Transform3D
var _box: AABB


func _init() -> void:
	process_priority = World.LAST + 1


func _process(_delta: float) -> void:
	var parent := get_parent() as GeometryInstance3D
	var found: World = world if world else get_tree().get_first_node_in_group(World.GROUP)
	if not (parent and found and zone_number < found.zones.size()):
		return
	var warp := found.zones[zone_number].warp
	if warp != _warp or Engine.is_editor_hint():
		_warp = warp
		_revision = -1
		bind_materials()
	var pose := Poses.of(parent)
	var box := logic_aabb if logic_aabb.has_surface() else _own_box(parent)
	if pose == _pose and box == _box and warp.revision == _revision:
		return
	_pose = pose
	_box = box
	_revision = warp.revision
	if pose.basis.determinant() != 0:
		# Through the server, since the editor would save the property.
		var drawn := pose.affine_inverse() * warp.bounds(pose * box)
		RenderingServer.instance_set_custom_aabb(parent.get_instance(), drawn)


func _exit_tree() -> void:
	var parent := get_parent() as GeometryInstance3D
	if parent:
		RenderingServer.instance_set_custom_aabb(parent.get_instance(), parent.custom_aabb)
	_warp = null


func _get_configuration_warnings() -> PackedStringArray:
	return [] if get_parent() is GeometryInstance3D else ["Put this under a mesh or particles."]


## Call this after giving the parent another material.
func bind_materials() -> void:
	if not _warp:
		return
	for material: Material in _materials(get_parent()):
		while material:
			if material is ShaderMaterial and Engine.is_editor_hint():
				_warp.bind_unsaved(material)
			elif material is ShaderMaterial:
				_warp.bind(material)
			material = material.next_pass


static func _own_box(parent: GeometryInstance3D) -> AABB:
	if parent is CPUParticles3D and not parent.visibility_aabb.has_surface():
		return parent.capture_aabb()
	return parent.visibility_aabb if "visibility_aabb" in parent else parent.get_aabb()


static func _materials(parent: GeometryInstance3D) -> Array:
	var found := [parent.material_override, parent.material_overlay, parent.get("material")]
	var meshes := [parent.get("mesh")]
	if parent is MultiMeshInstance3D and parent.multimesh:
		meshes.append(parent.multimesh.mesh)
	elif parent is GPUParticles3D:
		meshes = range(parent.draw_passes).map(parent.get_draw_pass_mesh)
	elif parent is MeshInstance3D:
		found += range(parent.get_surface_override_material_count()).map(parent.get_active_material)
	for mesh: Mesh in meshes:
		if mesh:
			found += range(mesh.get_surface_count()).map(mesh.surface_get_material)
	return found
