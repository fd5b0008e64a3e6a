@tool
extends MeshInstance3D
## A chunk or a node of the far field, as it is drawn. Further copies round a loop are its children.

const Boxes := preload("../boxes.gd")
const Cut := preload("cut.gd")
const Jobs := preload("../jobs.gd")
const Warp := preload("../warp/warp.gd")

## See cut.gd.
var key: Vector3i
var index: Vector2i
var is_wanted := false
var is_loaded := false
## Its mesh, also while patches are drawn in its place.
var ground: ArrayMesh
## The LOD of its mesh, or -1, and the one that was last asked for.
var level := -1
var asked_level := -1
## How far the eye will have travelled when its LOD may have to change.
var due := 0.0
var job: Jobs.Job
var logic_bounds: AABB
var baked_bounds: AABB
## Of all its copies, when they were last worked out.
var warped_bounds: AABB

var _offsets := PackedVector3Array([Vector3.ZERO])
var _copies: Array[MeshInstance3D] = [self]
var _is_culled := false


func _init(square: Vector3i) -> void:
	key = square
	index = Vector2i(key.x, key.y)
	visible = false


func cancel() -> void:
	if job:
		job.cancelled = true
		job = null


func set_ground(read: ArrayMesh, is_drawn: bool) -> void:
	is_loaded = true
	ground = read
	for copy in _copies:
		copy.mesh = ground if is_drawn else null


## Takes its materials from the zone's ground layer.
func dress(looks: Node3D) -> void:
	for surface in ground.get_surface_count() if ground else 0:
		var named := ground.surface_get_name(surface)
		var is_chunk := key.z == Cut.CHUNK
		ground.surface_set_material(
			surface, looks.chunk_material(index, named) if is_chunk else looks.far_material()
		)


func unload() -> void:
	cancel()
	set_ground(null, false)
	is_loaded = false
	level = -1
	asked_level = -1
	due = 0


## Whether these logic offsets are new, so that it needs new bounds.
func place(offsets: PackedVector3Array) -> bool:
	if offsets == _offsets:
		return false
	_offsets = offsets
	while _copies.size() > offsets.size():
		_copies.pop_back().free()
	while _copies.size() < offsets.size():
		var copy := MeshInstance3D.new()
		copy.mesh = mesh
		copy.cast_shadow = cast_shadow
		_copies.append(copy)
		add_child(copy)
	for at in offsets.size():
		_copies[at].position = offsets[at] - offsets[0] if at else offsets[0]
	return true


func bound(warp: Warp) -> void:
	for at in _offsets.size():
		var offset := _offsets[at]
		var box := baked_bounds
		if not warp.is_baked:
			box = warp.bounds(AABB(logic_bounds.position + offset, logic_bounds.size))
		warped_bounds = warped_bounds.merge(box) if at else box
		_copies[at].custom_aabb = AABB(box.position - offset, box.size)


## Keeps it drawn until there is time to work out its bounds.
func unbound() -> void:
	for copy in _copies:
		copy.custom_aabb = Boxes.EVERYWHERE


## What is culled still casts its shadow.
func cull(pvs: Node3D) -> void:
	var is_chunk := key.z == Cut.CHUNK
	var is_culled: bool = pvs.hides_chunk(index) if is_chunk else pvs.hides_far(key.z, key.x, key.y)
	if is_culled != _is_culled:
		_is_culled = is_culled
		for copy in _copies:
			copy.cast_shadow = (
				SHADOW_CASTING_SETTING_SHADOWS_ONLY if is_culled else SHADOW_CASTING_SETTING_ON
			)
