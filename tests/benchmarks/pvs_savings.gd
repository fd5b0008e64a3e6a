extends "res://checks.gd"
## Godot's own counts of primitives with the PVS on and off, and the longest steps of the main thread.

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	root.msaa_3d = Viewport.MSAA_DISABLED
	root.scaling_3d_scale = 0.25
	var results := {}
	for title: String in given.cases:
		var case: Dictionary = given.cases[title]
		_stand(case.views[0])
		var world := add_world(case.world.merged({"player": player}))
		var counts := []
		for view: Array in case.views:
			_stand(view)
			world.use_pvs = true
			world.load_now()
			var on := await _counts()
			world.use_pvs = false
			counts.append([on, await _counts()])
		world.use_pvs = true
		results[title] = {"counts": counts, "walk": _walk(world, case.walk)}
		world.free()
	return results


## Primitives and draw calls.
func _counts() -> Array:
	await process_frame
	await RenderingServer.frame_post_draw
	var kinds := [Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME]
	return kinds.map(func(kind: int) -> int: return root.get_render_info(0, kind))


## For each of three walks, each frame's microseconds in the world, and whether the PVS was on.
func _walk(world: World, views: Array) -> Array:
	var walks := []
	for walk in 3:
		_stand(views[0])
		world.load_now()
		var frames := []
		for view: Array in views:
			_stand(view)
			var start := Time.get_ticks_usec()
			world._process(0.0)
			var took := Time.get_ticks_usec() - start
			frames.append([took, world.zones[0].layers.visibility.view != null])
			OS.delay_msec(8)
		walks.append(frames)
	return walks


func _stand(view: Array) -> void:
	camera.look_at_from_position(vector(view[0]), vector(view[1]), vector(view[2]))
	player.position = vector(view[3])
