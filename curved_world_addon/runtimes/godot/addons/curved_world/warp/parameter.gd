class_name WarpParameter
extends Node
## One number of a warp as a property, for an [AnimationPlayer] to key.

const World := preload("../world.gd")

## The zone's place in the export, from 0.
@export_range(0, 99, 1, "or_greater") var zone_number := 0
## The kernel's name in Blender, or its prefix.
@export var kernel := "bend_1"
## Such as radius, curvature, heading, roll, start or range, or centre:x, centre:y or centre:z.
@export var field := "curvature"
## The warp takes this from the first frame on.
@export var value := 0.0
## Needed only where several worlds share a scene.
@export var world: World


func _init() -> void:
	# After animations, and before the world draws with it.
	process_priority = World.LAST - 1


func _process(_delta: float) -> void:
	var found: World = world if world else get_tree().get_first_node_in_group(World.GROUP)
	if not (found and found.zones):
		return
	if zone_number >= found.zones.size():
		push_error("%s: the world has no zone %d." % [get_path(), zone_number])
		return set_process(false)
	var warp := found.zones[zone_number].warp
	var whole := field.get_slice(":", 0)
	var wanted: Variant = value
	var point: Variant = warp.get_parameter(kernel, whole)
	var axis := ["x", "y", "z"].find(field.get_slice(":", 1))
	if point is Vector3 and axis >= 0:
		point[axis] = value
		wanted = point
	set_process(warp.set_parameter(kernel, whole, wanted))
