@tool
class_name CurvedLit
extends Node
## Lights the meshes under its parent from the probes, so that they match the ground. Put it under
## a body, beside the [Warpable] that holds the model.
##
## Meshes that no Warpable places are also bent, as a prop is. Their own materials and properties
## are left as they are.

const Extent := preload("../props/extent.gd")
const Look := preload("../props/look.gd")
const Materials := preload("../props/materials.gd")
const Warpables := preload("../warpable.gd")
const World := preload("../world.gd")
const Zone := preload("../zone.gd")
## The probes are looked up again after a move of so many metres.
const STRIDE := 0.05

## Where the light is taken, in metres above the parent.
@export var height := 0.5
## How the meshes that no Warpable places follow the warp.
@export_enum("deform", "rigid", "position", "none") var follow := "rigid"
## What a rigid or position-only mesh hangs from, in the parent's space.
@export var anchor := Vector3.ZERO
## Needed only where several worlds share a scene.
@export var world: World

var _zone: Zone
var _parts: Array[Part] = []
var _lit_at := Vector3.INF
var _pose: Transform3D
var _revision := -1


class Part:
	var mesh: MeshInstance3D
	## What places it, if anything does.
	var carrier: Warpables
	var materials: Array[ShaderMaterial] = []
	var has_own_shader := false
	var pose: Transform3D


func _init() -> void:
	process_priority = World.LAST + 1


func _process(_delta: float) -> void:
	var parent := get_parent() as Node3D
	var found: World = world if world else get_tree().get_first_node_in_group(World.GROUP)
	if not (parent and found and found.zones):
		return
	var pose := parent.get_global_transform_interpolated()
	if pose != _pose or not is_instance_valid(_zone) or _zone not in found.zones:
		var zone := found.zone_at(pose.origin)
		if not is_instance_valid(_zone) or zone != _zone:
			_zone = zone
			refresh()
	if pose.origin.distance_to(_lit_at) > STRIDE:
		_light(pose.origin)
	var has_changed := pose != _pose or _zone.warp.revision != _revision
	_pose = pose
	_revision = _zone.warp.revision
	for part in _parts:
		if is_instance_valid(part.mesh) and part.mesh.is_inside_tree():
			_place(part, has_changed)


func _exit_tree() -> void:
	_restore()
	_zone = null


## Call this after changing the meshes or their materials.
func refresh() -> void:
	_restore()
	if is_instance_valid(_zone):
		_gather(get_parent(), null)
	_lit_at = Vector3.INF
	_revision = -1


func _gather(node: Node, carrier: Warpables) -> void:
	if node is MeshInstance3D and node.mesh:
		var part := Part.new()
		part.mesh = node
		part.carrier = carrier
		_dress(part)
		_parts.append(part)
	for child in node.get_children():
		_gather(child, node if node is Warpables else carrier)


## Through the server, so that the game still finds its own materials, and the editor saves none.
func _dress(part: Part) -> void:
	var instance := part.mesh.get_instance()
	RenderingServer.instance_geometry_set_material_override(instance, RID())
	for surface in part.mesh.get_surface_override_material_count():
		var own := part.mesh.get_active_material(surface)
		var material := own as ShaderMaterial
		if material:
			part.has_own_shader = true
			_zone.warp.bind_unsaved(material)
		else:
			var look := Look.new()
			look.read_material(own if own is BaseMaterial3D else StandardMaterial3D.new())
			material = _zone.layers.props.materials.of_look(
				look, "none" if part.carrier else follow
			)
			material.next_pass = own.next_pass if own else null
		part.materials.append(material)
		RenderingServer.instance_set_surface_override_material(
			instance, surface, material.get_rid()
		)


func _restore() -> void:
	for part in _parts:
		if is_instance_valid(part.mesh):
			var mesh := part.mesh
			mesh.material_override = mesh.material_override
			for surface in mesh.get_surface_override_material_count():
				mesh.set_surface_override_material(
					surface, mesh.get_surface_override_material(surface)
				)
			RenderingServer.instance_set_custom_aabb(mesh.get_instance(), mesh.custom_aabb)
	_parts.clear()


func _light(logic: Vector3) -> void:
	_lit_at = logic
	var faces: PackedVector3Array = _zone.layers.probes.faces(logic + Vector3.UP * height)
	for part in _parts if faces else []:
		_tell(part, &"lit_by", Materials.LitBy.PROBES)
		_tell(part, &"curved_probes", faces)


func _place(part: Part, has_changed: bool) -> void:
	if is_instance_valid(part.carrier):
		if has_changed and part.carrier.upright:
			_tell(part, &"to_logic", _zone.warp.frame(_pose.origin).basis.transposed())
		return
	var pose := part.mesh.get_global_transform_interpolated()
	if (has_changed or pose != part.pose) and pose.basis.determinant() != 0:
		part.pose = pose
		var held := _pose * anchor
		var box := pose * part.mesh.get_aabb()
		var extent := Extent.new(
			box, follow, AABB(held, Vector3.ZERO), Extent.reach_from(held, box)
		)
		extent.is_flat = extent.is_flat or part.has_own_shader
		var drawn := pose.affine_inverse() * extent.drawn(_zone.warp)
		RenderingServer.instance_set_custom_aabb(part.mesh.get_instance(), drawn)
		_tell(part, &"anchor", held)


func _tell(part: Part, uniform: StringName, value: Variant) -> void:
	for material in part.materials:
		RenderingServer.material_set_param(material.get_rid(), uniform, value)
