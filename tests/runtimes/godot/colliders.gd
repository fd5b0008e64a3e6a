extends "res://checks.gd"

const WARPED := 4

var player := CharacterBody3D.new()


func run() -> Variant:
	var shape := CollisionShape3D.new()
	shape.shape = SphereShape3D.new()
	shape.position.y = 0.5
	player.add_child(shape)
	player.collision_layer = 0
	root.add_child(player)
	var results := {"engine": root.world_3d.direct_space_state.get_class()}
	for title: String in given.rays:
		results[title] = await _rays(given.worlds[title], given.rays[title])
	for title: String in given.proxies:
		results[title] = await _proxy(given.worlds[title], given.proxies[title])
	results.teleports = await _teleports()
	results.seam = await _seam()
	return results


func _open(properties: Dictionary, more := {}) -> World:
	return add_world(properties.merged({"player": player}).merged(more))


## The height at which a ray down from a point hits, or null.
func _drop(from: Vector3, mask := 1) -> Variant:
	var hit := _cast(from, from + Vector3.DOWN * 200, mask)
	return hit.position.y if hit else null


func _cast(from: Vector3, to: Vector3, mask: int) -> Dictionary:
	var query := PhysicsRayQueryParameters3D.create(from, to, mask)
	return root.world_3d.direct_space_state.intersect_ray(query)


func _rays(properties: Dictionary, starts: Array) -> Dictionary:
	player.position = vector(starts[0])
	var world := _open(properties, {"collider_reach": 200, "collision_layer": 2})
	await physics_frame
	var results := {"hits": [], "heights": [], "other_layer": _drop(player.position)}
	for start: Vector3 in starts.map(vector):
		var height := world.zones[0].height(start)
		results.hits.append(_drop(start, 2))
		results.heights.append(null if is_nan(height) else height)
	world.free()
	return results


func _proxy(properties: Dictionary, segments: Array) -> Dictionary:
	player.position = Vector3.ZERO
	var world := _open(properties, {"warped_collision_layer": WARPED})
	var results := {}
	for state: String in ["baked", "off"]:
		await physics_frame
		results[state] = []
		for ends: Array in segments:
			var hit := _cast(vector(ends[0]), vector(ends[1]), WARPED)
			results[state].append(hit.position.distance_to(vector(ends[0])) if hit else null)
		world.warp_enabled = false
		world.load_now()
	world.free()
	return results


## With no call of load_now, and threads that deliver nothing.
func _teleports() -> Dictionary:
	var world := World.new()
	for key: String in given.worlds.ring:
		world.set(key, given.worlds.ring[key])
	world.player = player
	world.collider_reach = 4
	var crate := Node3D.new()
	crate.position = Vector3(8, 9, -200)
	root.add_child(crate)
	player.position = Vector3(8, 9, -40)
	root.add_child(world)
	world.jobs.most_running = 0
	var results := {"first": await _drop_in_step(player.position)}
	results.unregistered = _drop(crate.position)
	crate.add_to_group(&"curved_bodies")
	results.registered = await _drop_in_step(crate.position)
	player.position.z = -120
	results.teleported = await _drop_in_step(player.position)
	results.left = _drop(Vector3(8, 9, -40))
	world.free()
	crate.free()
	return results


## As a game's script would find it in the next physics step.
func _drop_in_step(from: Vector3) -> Variant:
	var stepper := Stepper.new()
	root.add_child(stepper)
	await stepper.stepped
	stepper.queue_free()
	return _drop(from)


func _seam() -> Dictionary:
	var lap: float = given.lap
	player.position = Vector3(8.3, 2.01, 3 - lap)
	var world := _open(given.worlds.ring)
	var results := {"ghosts": [], "path": []}
	var stepper := Stepper.new()
	root.add_child(stepper)
	await stepper.stepped
	for z: float in [1.5, -1.5, 1.5 - lap, -1.5 - lap]:
		results.ghosts.append(_drop(Vector3(8.3, 9, z)))
	for step in 36:
		await stepper.stepped
		player.velocity = Vector3(0, -2, -6 if step < 3 else -12)
		player.move_and_slide()
		results.path.append([player.position.y, -player.position.z, player.is_on_floor()])
	stepper.queue_free()
	await process_frame
	world.free()
	return results


class Stepper:
	extends Node
	signal stepped

	func _physics_process(_delta: float) -> void:
		stepped.emit()
