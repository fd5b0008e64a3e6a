extends "res://checks.gd"

const Warpables := preload("res://addons/curved_world/warpable.gd")
const COUNT := 1000


func run() -> Variant:
	var world := add_world()
	var warp := world.zones[0].warp
	var nodes: Array[Warpables] = []
	var points: Array[Vector3] = []
	for number in COUNT:
		points.append(Vector3(randf_range(0, 128), 0, -randf_range(0, 128)))
		nodes.append(Warpables.new())
		nodes[-1].add_child(MeshInstance3D.new())
		root.add_child(nodes[-1])
	var move := func() -> void:
		for number in COUNT:
			nodes[number].position = points[number] + Vector3.UP * randf()
	var place := Warpables.place_all.bind(world)
	var box := func(p: Vector3) -> AABB: return warp.bounds(AABB(p, Vector3.ONE * 32))
	var found := {
		"plain nodes moved by a script (the peer)": best(move),
		"Warpables, moving": best(place, move),
		"Warpables, still": best(place),
		"warps": best(each.bind(points, warp.warp)),
		"frames": best(each.bind(points, warp.frame)),
		"unwarps": best(each.bind(points, warp.unwarp.bind(Vector3.ZERO))),
		"bounds": best(each.bind(points, box)),
	}
	call_group(Warpables.GROUP, "set", "upright", false)
	found["Warpables, moving, not upright"] = best(place, move)
	call_group(Warpables.GROUP, "set", "upright", true)
	call_group(Warpables.GROUP, "set", "feet_on_ground", true)
	world.load_now()
	found["Warpables, moving, with feet"] = best(place, move)
	var change := func(p: Vector3) -> void:
		warp.set_parameter("bend_1", "radius", 200 + p.x)
		warp.flush()
	found["parameter changes"] = best(each.bind(points, change))
	return found


func best(job: Callable, before := Callable()) -> float:
	var least := INF
	for again in 9:
		if before:
			before.call()
		var start := Time.get_ticks_usec()
		job.call()
		least = minf(least, (Time.get_ticks_usec() - start) / 1000.0)
	return least


func each(points: Array[Vector3], job: Callable) -> void:
	for point in points:
		job.call(point)
