@tool
extends RefCounted
## Where the engine will draw a node in this frame, before any warp.


## The engine's own interpolated transform is from the start of the frame, so it misses what a
## script has done since to a node that is not interpolated, such as a camera's pivot.
static func of(node: Node3D) -> Transform3D:
	if node.is_physics_interpolated():
		return node.get_global_transform_interpolated()
	var parent := node.get_parent_node_3d()
	return of(parent) * node.transform if parent else node.global_transform
