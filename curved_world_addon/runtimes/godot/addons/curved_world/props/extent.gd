extends RefCounted
## Where some instances are in logic space, and so where any warp can draw them.

const Warp := preload("../warp/warp.gd")

var logic: AABB
## How far a point can be drawn from a point of [member logic]'s image, by standing rigid.
var reach := 0.0
## Whether some of them ignore the warp.
var is_flat := false


## [param anchors] holds those of instances that stand, and [param size] is as [member reach].
func _init(box: AABB, follow: String, anchors: AABB, size: float) -> void:
	logic = box
	is_flat = follow == "none"
	if follow in ["rigid", "position"]:
		logic = box.merge(anchors)
		reach = size


func include(other: RefCounted) -> void:
	logic = logic.merge(other.logic)
	reach = maxf(reach, other.reach)
	is_flat = is_flat or other.is_flat


## A box that holds the copy at a logic offset as it is drawn, less that offset.
func drawn(warp: Warp, offset := Vector3.ZERO) -> AABB:
	var box := warp.bounds(AABB(logic.position + offset, logic.size)).grow(reach)
	box.position -= offset
	return box.merge(logic) if is_flat else box


## To the farthest corner.
static func reach_from(point: Vector3, box: AABB) -> float:
	return (box.position - point).abs().max((box.end - point).abs()).length()
