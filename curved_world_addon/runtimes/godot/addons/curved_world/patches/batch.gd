@tool
extends Node3D
## Draws one block of a plan, with a call for each shape that it has.

const Plan := preload("plan.gd")
const Selection := preload("selection.gd")
const Warp := preload("../warp/warp.gd")
const Grid := preload("../grid.gd")

var block: Plan.Block

## For each shape, all instances, then those that the PVS leaves.
var _drawn: Array[MultiMeshInstance3D] = []
var _next: Array[MultiMesh] = []
var _meshes: Array[Mesh]


func _init(meshes: Array[Mesh], material: Material) -> void:
	_meshes = meshes
	for number in 2 * meshes.size():
		var instance := MultiMeshInstance3D.new()
		instance.material_override = material
		instance.gi_mode = GeometryInstance3D.GI_MODE_DISABLED
		if number & 1:
			instance.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		_drawn.append(instance)
		add_child(instance)


## The meshes of [enum Selection.Shape], on the unit square. Front faces are clockwise from above.
static func make_meshes() -> Array[Mesh]:
	var slivers := PackedInt32Array()
	for sliver in 4:
		slivers.append_array([2 * sliver, 2 * sliver + 1, 2 * sliver + 2])
	return [_mesh(4, 4, _chessboard(4)), _mesh(8, 0, slivers), _mesh(1, 1, _chessboard(1))]


## Sends a block to the GPU, ready for [method show_block].
func upload(next: Plan.Block) -> void:
	_next.clear()
	for shape in _meshes.size():
		var keeps_all := block != null and is_same(block.all, next.all)
		var all := _drawn[2 * shape].multimesh if keeps_all else _multimesh(shape, next.all[shape])
		_next.append(all)
		if next.seen[shape].size() == next.all[shape].size():
			_next.append(all)
		elif block and is_same(block.seen, next.seen):
			_next.append(_drawn[2 * shape + 1].multimesh)
		else:
			_next.append(_multimesh(shape, next.seen[shape]))


func show_block(next: Plan.Block) -> void:
	block = next
	for number in _drawn.size():
		if _drawn[number].multimesh != _next[number]:
			_drawn[number].multimesh = _next[number]


## What the PVS hides still casts its shadow, so all instances stay in those passes.
func cull(obeys_pvs: bool) -> void:
	for number in range(0, _drawn.size(), 2):
		var culls := obeys_pvs and _drawn[number].multimesh != _drawn[number + 1].multimesh
		_drawn[number + 1].visible = culls
		_drawn[number].cast_shadow = (
			GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
			if culls
			else GeometryInstance3D.SHADOW_CASTING_SETTING_ON
		)


## Its position is its laps, in cells, which the shader takes to logic space.
func bound(warp: Warp, grid: Grid) -> void:
	var box := block.baked_bounds
	if not warp.is_baked:
		var logic := block.logic_bounds
		box = warp.bounds(AABB(logic.position + grid.to_logic.basis * position, logic.size))
	for instance in _drawn:
		instance.custom_aabb = AABB(box.position - position, box.size)


func _multimesh(shape: int, buffer: PackedFloat32Array) -> MultiMesh:
	if not buffer:
		return null
	var made := MultiMesh.new()
	made.transform_format = MultiMesh.TRANSFORM_3D
	made.custom_aabb = AABB(Vector3.ZERO, Vector3.ONE)  # or Godot would visit every instance
	made.mesh = _meshes[shape]
	made.instance_count = roundi(buffer.size() / float(Selection.FLOATS))
	made.buffer = buffer
	return made


static func _chessboard(side: int) -> PackedInt32Array:
	var corners := PackedInt32Array()
	for row in side:
		for column in side:
			var at := row * (side + 1) + column
			var up := at + side + 1
			if (row + column) & 1:
				corners.append_array([at, up, at + 1, at + 1, up, up + 1])
			else:
				corners.append_array([at, up + 1, at + 1, at, up, up + 1])
	return corners


static func _mesh(columns: int, rows: int, corners: PackedInt32Array) -> Mesh:
	var points := PackedVector3Array()
	for row in rows + 1:
		for column in columns + 1:
			points.append(Vector3(float(column) / columns, 0, float(row) / maxi(rows, 1)))
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = points
	arrays[Mesh.ARRAY_INDEX] = corners
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh
