extends RefCounted
## Neighbouring instances of one prop, which share a LOD, a lightmap page and a draw call.

const Extent := preload("extent.gd")
const Models := preload("models.gd")
const PropFile := preload("../formats/props.gd")
const Spawns := preload("spawns.gd")
const NO_PAGE := 65535
## An instance's transform, colour and custom data.
const FLOATS := 20

var batch: PropFile.Batch
var lods: Array[Models.Model] = []
var page := NO_PAGE
var buffer: PackedFloat32Array
var extent: Extent
## Under the warp that was built.
var warped: AABB
## The game's scenes, if they take the place of its meshes.
var spawns: Spawns
## -1 while it is not drawn.
var lod := -1
## Whether its nodes have a wider box than its own.
var is_loose := false

var _multimeshes: Array[MultiMesh] = []  # one for each surface
var _materials: Array[Material] = []
var _copies: Array[Array] = []  # for each copy round a loop, a node for each surface


## The LOD for a distance, or -1.
func lod_at(distance: float) -> int:
	if distance > batch.distance:
		return -1
	var level := 0
	while level + 1 < lods.size() and distance >= batch.lod_distance * (1 << level):
		level += 1
	return level


## [param material] gives a group's material of a name.
func set_lod(level: int, material: Callable) -> void:
	if level == lod:
		return
	lod = level
	var count := lods[lod].meshes.size() if lod >= 0 else 0
	_multimeshes.resize(count)
	_materials.resize(count)
	for surface in count:
		if not _multimeshes[surface]:
			_multimeshes[surface] = _new_multimesh()
		_multimeshes[surface].mesh = lods[lod].meshes[surface]
		_materials[surface] = material.call(self, lods[lod].materials[surface])
	for nodes in _copies:
		while nodes.size() > count:
			nodes.pop_back().free()
		for surface in nodes.size():
			nodes[surface].material_override = _materials[surface]


## Draws it at each logic offset, within a box for each.
func place(parent: Node3D, offsets: PackedVector3Array, boxes: Array[AABB]) -> void:
	while _copies.size() > offsets.size():
		for node: Node in _copies.pop_back():
			node.free()
	_copies.resize(offsets.size())
	for copy in offsets.size():
		var nodes := _copies[copy]
		for surface in _multimeshes.size():
			if surface == nodes.size():
				nodes.append(_new_node(surface))
				parent.add_child(nodes[surface])
			var node: MultiMeshInstance3D = nodes[surface]
			if node.position != offsets[copy]:
				node.position = offsets[copy]
			node.custom_aabb = boxes[copy]


## What the camera cannot see may still shade what it can.
func set_culled(culled: bool) -> void:
	var casts: bool = batch.prop.shadows and not batch.prop.decal
	var casting := GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	if casts and culled:
		casting = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	elif casts:
		casting = GeometryInstance3D.SHADOW_CASTING_SETTING_ON
	for nodes in _copies:
		for node: MultiMeshInstance3D in nodes:
			node.visible = casts or not culled
			if node.cast_shadow != casting:
				node.cast_shadow = casting


func _new_node(surface: int) -> MultiMeshInstance3D:
	var node := MultiMeshInstance3D.new()
	node.multimesh = _multimeshes[surface]
	node.material_override = _materials[surface]
	node.gi_mode = GeometryInstance3D.GI_MODE_DISABLED
	return node


func _new_multimesh() -> MultiMesh:
	var made := MultiMesh.new()
	made.transform_format = MultiMesh.TRANSFORM_3D
	# With custom data alone, the Compatibility renderer makes vertex colours black.
	made.use_colors = true
	made.use_custom_data = true
	made.custom_aabb = extent.logic
	made.instance_count = int(buffer.size() / float(FLOATS))
	made.buffer = buffer
	return made
