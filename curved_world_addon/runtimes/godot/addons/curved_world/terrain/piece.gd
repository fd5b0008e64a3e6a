@tool
extends MeshInstance3D
## A chunk or a node of the far field, as it is drawn. Further copies round a loop are its children.

const Jobs := preload("../jobs.gd")
const Warp := preload("../warp/warp.gd")
## Bounds that are never culled.
const EVERYWHERE := AABB(Vector3.ONE * -1e6, Vector3.ONE * 2e6)

## See cut.gd.
var key: Vector3i
var is_wanted := false
var is_loaded := false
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
	visible = false


func cancel() -> void:
	if job:
		job.cancelled = true
		job = null


func set_ground(ground: Mesh) -> void:
	is_loaded = true
	for copy in _copies:
		copy.mesh = ground


func unload() -> void:
	cancel()
	set_ground(null)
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
		copy.custom_aabb = EVERYWHERE


## What is culled still casts its shadow.
func cull(is_culled: bool) -> void:
	if is_culled != _is_culled:
		_is_culled = is_culled
		for copy in _copies:
			copy.cast_shadow = (
				SHADOW_CASTING_SETTING_SHADOWS_ONLY if is_culled else SHADOW_CASTING_SETTING_ON
			)


func distance_to(eye: Vector3) -> float:
	return eye.distance_to(eye.clamp(warped_bounds.position, warped_bounds.end))
