@tool
extends StaticBody3D
## Triangles that collide. They become shapes a few at a time, since a shape is slow to build.

const Jobs := preload("../jobs.gd")
const SHAPE_CORNERS := 3 * 512

## Its triangles have been read, though some may still wait to become shapes.
var has_faces := false
var job: Jobs.Job

var _two_sided: bool
var _waiting := PackedVector3Array()
var _shapes: Array[Shape3D] = []
var _copies: Dictionary[Vector3, StaticBody3D] = {}


func _init(layer: int, two_sided: bool) -> void:
	collision_layer = layer
	collision_mask = 0
	_two_sided = two_sided


func _exit_tree() -> void:
	if job:
		job.cancelled = true


## Takes three corners for each triangle, and has [param jobs] make them shapes.
func set_faces(faces: PackedVector3Array, jobs: Jobs) -> void:
	if not has_faces:
		has_faces = true
		_waiting = faces.duplicate()
		for first in range(0, faces.size(), SHAPE_CORNERS):
			jobs.later(_build_one)


func build_now() -> void:
	while _waiting:
		_build_one()


## Keeps a copy of itself at each of these logic offsets.
func repeat(offsets: Array) -> void:
	for offset: Vector3 in _copies.keys():
		if offset not in offsets:
			_copies[offset].free()
			_copies.erase(offset)
	for offset: Vector3 in offsets:
		if offset and offset not in _copies:
			var copy := StaticBody3D.new()
			copy.collision_layer = collision_layer
			copy.collision_mask = 0
			copy.position = offset
			for shape in _shapes:
				give(copy, shape)
			_copies[offset] = copy
			add_child(copy)


static func give(body: StaticBody3D, shape: Shape3D, place := Transform3D.IDENTITY) -> void:
	var holder := body.create_shape_owner(body)
	body.shape_owner_set_transform(holder, place)
	body.shape_owner_add_shape(holder, shape)
	# Godot Physics would hide a new shape from rays until its next step, unless the body is placed.
	if body.is_inside_tree():
		var state := PhysicsServer3D.BODY_STATE_TRANSFORM
		PhysicsServer3D.body_set_state(body.get_rid(), state, body.global_transform)


func _build_one() -> void:
	if not _waiting:
		return
	var shape := ConcavePolygonShape3D.new()
	shape.backface_collision = _two_sided
	shape.set_faces(_waiting.slice(-mini(SHAPE_CORNERS, _waiting.size())))
	_waiting.resize(maxi(_waiting.size() - SHAPE_CORNERS, 0))
	_shapes.append(shape)
	give(self, shape)
	for offset in _copies:
		give(_copies[offset], shape)
