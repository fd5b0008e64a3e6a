class_name CurvedFogObstacle
extends Node3D
## A box that blocks sight and can move or open, such as a door. Put it in logic space.

const GROUP := &"curved_fog_obstacles"

## The box, centred on this node. It takes every cell under it, however thin it is.
@export var size := Vector3(2, 2, 0.2)
## Whether it blocks sight.
@export var closed := true
## Whether it also clears the fixed obstacles under it: for a door that was marked in Blender.
@export var replaces_fixed := false


func _init() -> void:
	add_to_group(GROUP)


## All that its effect depends on.
func pose() -> Array:
	return [global_transform, size, closed, replaces_fixed]


## A box's corners, drawn in a millimetre so that a face on a border takes no cell beyond it.
static func corners(place: Transform3D, box_size: Vector3) -> PackedVector3Array:
	var box := AABB(-box_size.abs() / 2, box_size.abs()).grow(-1e-3).abs()
	var found := PackedVector3Array()
	for corner in 8:
		found.append(place * box.get_endpoint(corner))
	return found
