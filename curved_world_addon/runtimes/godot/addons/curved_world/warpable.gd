class_name Warpable
extends Node3D
## Draws its children where the warp takes it: a character's model, a camera, particles, a light
## or a sound. Put it under a body.
##
## It stays in logic space itself. Each child keeps the offset that it entered with, and from then
## on is placed by the world, after physics and the game's own scripts. So move or turn this node,
## or the child's children, and never the child.

const Poses := preload("warp/poses.gd")
const World := preload("world.gd")
const Zone := preload("zone.gd")
const GROUP := &"curved_warpables"
## Metres above the ground at which the feet's correction starts to fade, and is gone.
const FEET_FADE := Vector2(2.0, 4.0)
## Standing still, it looks for a change in the ground's LOD once in so many frames.
const FEET_FRAMES := 8

## Whether to lean with the ground, so that up stays up. Off, the children only move.
@export var upright := true:
	set(value):
		upright = value
		_revision = -1
## Whether to rise or sink by as much as the drawn ground here differs from the one that collides.
@export var feet_on_ground := false:
	set(value):
		feet_on_ground = value
		_revision = -1
## For a third-person camera: a node in logic space. The children face where that is drawn.
@export var aim: Node3D:
	set(value):
		aim = value
		_revision = -1
## The zone whose warp it takes. If empty, that is whichever zone it is in.
@export var zone_name := "":
	set(value):
		zone_name = value
		zone = null
## Needed only where several worlds share a scene.
@export var world: World

## The zone whose warp it last took.
var zone: Zone

var _visuals: Array[Node3D] = []
var _offsets: Array[Transform3D] = []
## What it was last placed for.
var _pose: Transform3D
var _laps: Vector2i
var _revision := -1
var _turn := posmod(hash(get_instance_id()), FEET_FRAMES)


func _init() -> void:
	add_to_group(GROUP)
	child_entered_tree.connect(_adopt)
	# Not child_exiting_tree: moving a node as it exits leaves a dangling pointer in interpolation.
	child_order_changed.connect(_release)


## Places all of a world's Warpables. The world calls this once a frame.
static func place_all(of: World) -> void:
	for warpable: Node3D in of.get_tree().get_nodes_in_group(GROUP):
		if not warpable.world and warpable.get_world_3d() == of.get_world_3d():
			warpable.world = of
		if warpable.world == of:
			warpable.place()


## Places the children at once, for a script that needs them before the frame ends.
func place() -> void:
	var pose := Poses.of(self)
	if not (world and world.zones and pose.origin.is_finite()):
		zone = null
		return _put(pose)
	if not is_instance_valid(zone) or zone.is_queued_for_deletion():
		_choose_zone(pose.origin)
	elif pose != _pose and world.zones.size() > 1:
		_choose_zone(pose.origin)
	var warp := zone.warp
	var laps := Vector2i.ZERO
	if warp.repeats and world.player:
		# Copies of a loop are drawn apart, so stand on the one round the player.
		laps = zone.grid.laps_between(world.player.global_position, pose.origin)
	var is_still := pose == _pose and laps == _laps and warp.revision == _revision and not aim
	if is_still and not (feet_on_ground and Engine.get_process_frames() % FEET_FRAMES == _turn):
		return
	_pose = pose
	_laps = laps
	_revision = warp.revision
	if laps:
		pose.origin -= zone.grid.lap_shift(laps)
	if feet_on_ground:
		pose.origin.y += _lift(pose.origin)
	if upright or aim:
		var frame := warp.frame(pose.origin)
		var turned := frame.basis * pose.basis if upright else pose.basis
		_put(Transform3D(_facing(pose.origin, frame, turned) if aim else turned, frame.origin))
	else:
		_put(Transform3D(pose.basis, warp.warp(pose.origin)))


func _put(drawn: Transform3D) -> void:
	for number in _visuals.size():
		_visuals[number].transform = drawn * _offsets[number]


func _choose_zone(logic: Vector3) -> void:
	zone = world.zone_at(logic)
	_revision = -1
	if zone_name:
		var number := world.zones.find_custom(_is_named)
		if number >= 0:
			zone = world.zones[number]
		else:
			push_error('%s: the world has no zone called "%s".' % [get_path(), zone_name])
			zone_name = ""
			_choose_zone(logic)


func _is_named(candidate: Zone) -> bool:
	return candidate.record.name == zone_name


func _lift(logic: Vector3) -> float:
	var ground := zone.height(logic)
	var gap := zone.drawn_height(logic) - ground
	if is_nan(gap):
		return 0.0
	return gap * (1 - smoothstep(FEET_FADE.x, FEET_FADE.y, absf(logic.y - ground)))


func _facing(logic: Vector3, frame: Transform3D, otherwise: Basis) -> Basis:
	var way := world.shortest_way(logic, Poses.of(aim).origin)
	var ahead := zone.warp.warp(logic + way) - frame.origin
	var up := frame.basis.y if upright else Vector3.UP
	return otherwise if ahead.cross(up).is_zero_approx() else Basis.looking_at(ahead, up)


func _adopt(child: Node) -> void:
	if child is Node3D and not child.top_level:
		var offset: Transform3D = child.transform
		_visuals.append(child)
		_offsets.append(offset)
		# It is placed from an interpolated pose, so the engine must not interpolate it again.
		child.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
		child.top_level = true
		_revision = -1


func _release() -> void:
	for number in range(_visuals.size() - 1, -1, -1):
		if _visuals[number].get_parent() != self:
			var child: Node3D = _visuals.pop_at(number)
			child.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_INHERIT
			child.top_level = false
			child.transform = _offsets.pop_at(number)
