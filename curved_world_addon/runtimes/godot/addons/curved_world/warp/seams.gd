extends Node
## Moves bodies by a whole lap as they cross a loop's seam.
##
## The player is kept on the map. Every body in the group "curved_loop" is kept within half a lap of
## the player, so that neighbours still meet across the seam.

const World := preload("../world.gd")
const GROUP := &"curved_loop"

var _world: World
## Where each rigid body was a tick ago.
var _before: Dictionary[Node3D, Transform3D] = {}


func _init(world: World) -> void:
	_world = world
	# Before the colliders look for bodies, and before anything moves, so that interpolation has a
	# whole tick on the new side to blend over.
	process_physics_priority = -World.LAST - 1


func _physics_process(_delta: float) -> void:
	if not _world.zones:
		return
	var before := _before
	_before = {}
	var shifts: Dictionary[Node3D, Vector3] = {}
	var has_player := is_instance_valid(_world.player) and _world.player.is_inside_tree()
	var player := _world.player if has_player else null
	var bodies := get_tree().get_nodes_in_group(GROUP)
	if player:
		bodies.erase(player)
		bodies.push_front(player)
	for node in bodies:
		var body := node as Node3D
		if body and body.get_world_3d() == _world.get_world_3d():
			var shift := _shift_of(body, player)
			if shift:
				_move(body, shift, before.get(body, body.global_transform))
				shifts[body] = shift
			if body is RigidBody3D:
				_before[body] = body.global_transform
	for body in shifts:
		_world.wrapped.emit(body, shifts[body])


func _shift_of(body: Node3D, player: Node3D) -> Vector3:
	var at := body.global_position
	var zone := _world.zone_at(at)
	if not zone or not at.is_finite():
		return Vector3.ZERO
	if player and body != player and zone == _world.zone_at(player.global_position):
		return zone.grid.lap_shift(-zone.grid.laps_between(player.global_position, at))
	return zone.grid.lap_shift(-zone.grid.laps_at(at))


func _move(body: Node3D, shift: Vector3, before: Transform3D) -> void:
	var now := body.global_transform
	# A rigid body has already made this tick's move, so its last place is carried over too.
	var was_teleported := before.origin.distance_to(now.origin) > shift.length() / 4
	body.global_transform = (now if was_teleported else before).translated(shift)
	body.reset_physics_interpolation()
	body.global_transform = now.translated(shift)
	if body is PhysicsBody3D:
		_jump(body)


## The server takes a kinematic body's move for a sweep, which would fling whatever it touches.
func _jump(body: PhysicsBody3D) -> void:
	var rid := body.get_rid()
	var is_kinematic := PhysicsServer3D.body_get_mode(rid) == PhysicsServer3D.BODY_MODE_KINEMATIC
	if is_kinematic:
		PhysicsServer3D.body_set_mode(rid, PhysicsServer3D.BODY_MODE_STATIC)
	body.force_update_transform()
	if is_kinematic:
		PhysicsServer3D.body_set_mode(rid, PhysicsServer3D.BODY_MODE_KINEMATIC)
