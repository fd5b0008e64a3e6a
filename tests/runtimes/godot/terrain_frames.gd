extends "res://checks.gd"

const BACKGROUND := Color.MAGENTA

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = BACKGROUND
	var results := {}
	for title: String in given.shots:
		results[title] = await _shoot(given.shots[title])
	return results


## The last frame, and how many pixels of each show the background. Only the first is waited for.
func _shoot(shot: Dictionary) -> Dictionary:
	camera.projection = shot.get("projection", Camera3D.PROJECTION_PERSPECTIVE)
	camera.size = 64
	camera.fov = shot.get("fov", 60)
	camera.far = shot.get("far", 1000)
	_stand(shot.views[0])
	var world := add_world(shot.world.merged({"player": player}))
	var results := {"gaps": [], "behind": 0}
	world.jobs.most_running = 2
	for view: Array in shot.views:
		_stand(view)
		if shot.has("flat_bounds"):
			for piece: MeshInstance3D in world.zones[0].layers.terrain.get_children():
				piece.custom_aabb = AABB()
		if shot.has("radius"):
			world.zones[0].warp.set_parameter("Bend", "radius", shot.radius)
		results.frame = await frame()
		results.gaps.append(results.frame.pixels.count("ff00ff"))
		results.behind += int(not world.jobs.is_idle())
	world.free()
	return results


func _stand(view: Array) -> void:
	camera.look_at_from_position(vector(view[0]), vector(view[1]), vector(view[2]))
	player.position = vector(view[3])
