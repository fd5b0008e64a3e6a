extends "res://checks.gd"

const Warpables := preload("res://addons/curved_world/warpable.gd")


class Runner:
	extends CharacterBody3D
	var speed: float

	func _physics_process(_delta: float) -> void:
		velocity = Vector3(0, -1, -speed)
		move_and_slide()


## Tells when everything else in a frame has been done.
class Last:
	extends Node
	signal done

	func _process(_delta: float) -> void:
		done.emit()


var last := Last.new()


func run() -> Variant:
	last.process_priority = 1_000_000
	root.add_child(last)
	camera.position = Vector3(316, 10, -16)
	var world := add_world()
	var results := {"placed": await place(world), "aimed": await aim(), "feet": await feet(world)}
	results.ways = [
		xyz(world.shortest_way(Vector3(5, 0, -94), Vector3(6, 2, -3))),
		xyz(world.shortest_way(Vector3(5, 0, -3), Vector3(5, 0, -94))),
		xyz(world.shortest_way(Vector3(305, 0, -1), Vector3(305, 0, -31))),
	]
	call_group(Warpables.GROUP, "queue_free")
	world.queue_free()
	await process_frame
	Engine.physics_ticks_per_second = given.ticks
	Engine.physics_jitter_fix = 0
	physics_interpolation = true
	results.looked = await look()
	results.fixed = await cross({})
	results.following = await cross({"folder": "res://planet", "printed": "res://planet_warp"})
	return results


static func xyz(v: Vector3) -> Array:
	return [v.x, v.y, v.z]


## A Warpable under a parent, with one child.
func hang(parent: Node, child: Node3D, properties := {}) -> Warpables:
	var warpable := Warpables.new()
	for key: String in properties:
		warpable.set(key, properties[key])
	warpable.add_child(child)
	parent.add_child(warpable)
	return warpable


func pose_of(warpable: Node3D) -> Array:
	await last.done
	var pose: Transform3D = warpable.get_child(0).global_transform
	return [xyz(pose.origin), xyz(pose.basis.y), xyz(-pose.basis.z)]


func place(world: World) -> Dictionary:
	var child := Node3D.new()
	child.position.y = 2
	await process_frame
	var warpable := hang(root, child, {"position": Vector3(10, 1, -20)})
	warpable.rotate_y(PI / 2)
	var found := {"upright": await pose_of(warpable)}
	for step: Array in [
		["moved", warpable, "upright", false],
		["next zone", warpable, "position", Vector3(310, 1, -30)],
		["named zone", warpable, "zone_name", "Ring"],
		["off", world, "warp_enabled", false],
	]:
		step[1].set(step[2], step[3])
		found[step[0]] = await pose_of(warpable)
	root.remove_child(warpable)
	root.add_child(warpable)
	var other := Node3D.new()
	warpable.add_child(other)
	other.free()
	warpable.remove_child(child)
	warpable.add_child(child)
	await process_frame
	found["re-entered"] = await pose_of(warpable)
	world.warp_enabled = true
	return found


func aim() -> Array:
	var target := Node3D.new()
	target.position = Vector3(16, 1, -3)
	root.add_child(target)
	return await pose_of(hang(root, Node3D.new(), {"position": Vector3(14, 4, -90), "aim": target}))


func feet(world: World) -> Dictionary:
	var found := {"plain": [], "corrected": []}
	seed(1)
	for number in 20:
		var at := Vector3(randf_range(303, 329), 0, -randf_range(3, 29))
		at.y = world.zones[1].height(at)
		for key: String in found:
			var warpable := hang(root, Node3D.new(), {"position": at})
			warpable.feet_on_ground = key != "plain"
			world.load_now()
			for wait in Warpables.FEET_FRAMES:
				await process_frame
			found[key].append((await pose_of(warpable))[0])
	return found


## Mouse look: a pivot that is not interpolated, on a body that is.
func look() -> Array:
	var body := Runner.new()
	body.speed = 1
	var pivot := Node3D.new()
	pivot.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	body.add_child(pivot)
	var view := Camera3D.new()
	hang(pivot, view, {"upright": false})
	root.add_child(body)
	var world := add_world()
	var headings := []
	for number in 4:
		await process_frame
		pivot.rotate_y(0.1)
		await last.done
		headings.append(view.global_rotation.y)
	body.queue_free()
	world.queue_free()
	await process_frame
	return headings


## A player and a rigid body beside it run over the seam, with a camera behind them.
func cross(properties: Dictionary) -> Dictionary:
	var bodies := {"player": Runner.new(), "rigid": RigidBody3D.new()}
	bodies.player.speed = given.speed
	bodies.player.position = Vector3(16, 0.5, 8 - given.lap)
	bodies.rigid.position = bodies.player.position + Vector3(2, 1, 3)
	bodies.rigid.linear_velocity = Vector3(0, 0, -given.speed)
	bodies.rigid.gravity_scale = 0
	bodies.rigid.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	bodies.rigid.add_to_group(&"curved_loop")
	var found := {"on_floor": [], "post": []}
	found.merge({"logic": {}, "drawn": {}, "on_screen": {}, "wrapped": {}})
	for key: String in bodies:
		hang(bodies[key], Node3D.new())
		var shape := CollisionShape3D.new()
		shape.shape = SphereShape3D.new()
		bodies[key].add_child(shape)
		root.add_child(bodies[key])
	var post := Node3D.new()
	hang(root, post, {"position": Vector3(16, 0, -2)})
	var view := Camera3D.new()
	hang(bodies.player, view, {"position": Vector3(0, 2, 6), "aim": bodies.player})
	view.make_current()
	var world := add_world(properties.merged({"player": bodies.player}))
	world.wrapped.connect(
		func(body: Node3D, shift: Vector3) -> void:
			found.wrapped.get_or_add(bodies.find_key(body), []).append(xyz(shift))
	)
	for number in 120:
		await last.done
		if number < 30:
			continue
		found.on_floor.append(bodies.player.is_on_floor())
		found.post.append(xyz(post.global_position))
		for key: String in bodies:
			var logic: Vector3 = bodies[key].get_global_transform_interpolated().origin
			var drawn: Vector3 = bodies[key].get_child(0).get_child(0).global_position
			found.logic.get_or_add(key, []).append(xyz(logic))
			found.drawn.get_or_add(key, []).append(xyz(drawn))
			found.on_screen.get_or_add(key, []).append(xyz(drawn * view.get_camera_transform()))
	for node: Node in bodies.values() + [world, post.get_parent()]:
		node.queue_free()
	await process_frame
	return found
