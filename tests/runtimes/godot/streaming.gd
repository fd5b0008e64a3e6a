extends "res://checks.gd"

const Piece := preload("res://addons/curved_world/terrain/piece.gd")

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	return {
		"flights": [await _flight(3), await _flight(4)],
		"lods": _lods(),
		"lingering": _lingering(),
		"order": await _order(),
		"laps": _laps(),
		"zones": _zones(),
		"drawn": _drawn(),
	}


func _open(title: String, more := {}) -> World:
	return add_world(given.worlds[title].merged({"player": player}).merged(more))


func _go(world: World, logic: Vector3) -> void:
	player.position = logic
	camera.position = world.zones[0].warp.warp(logic)


func _pieces(world: World, zone := 0) -> Array:
	var all: Array = world.zones[zone].layers.terrain.get_children()
	return all.filter(func(piece: Piece) -> bool: return piece.visible and piece.mesh != null)


func _chunks(world: World, zone := 0) -> Array:
	return _pieces(world, zone).filter(func(piece: Piece) -> bool: return piece.key.z < 0)


## How many drawn meshes lie over the middle of each chunk, by their vertices' own bounds.
func _covers(world: World) -> Array:
	var boxes := _pieces(world).map(func(piece: Piece) -> AABB: return piece.mesh.get_aabb())
	var counts := {}
	for index in world.zones[0].chunks:
		var middle := Vector3(index.x + 0.5, 0, -index.y - 0.5) * 16
		var count := 0
		for box: AABB in boxes:
			count += int(box.has_point(Vector3(middle.x, box.get_center().y, middle.z)))
		counts[count] = true
	return counts.keys()


## There and back, faster than one thread can follow.
func _flight(side: int) -> Dictionary:
	var start := Vector3(20, 5, -20)
	player.position = start
	var world := _open("hills", {"window": side})
	world.jobs.most_running = 1
	var results := {"covers": [], "behind": 0, "objects": [], "chunks": []}
	for trip in 3:
		for step in 41:
			_go(world, start.lerp(Vector3(140, 5, -100), 1 - absf(step - 20) / 20))
			await process_frame
			results.covers.append_array(_covers(world))
			results.behind += int(not world.jobs.is_idle())
		world.load_now()
		await process_frame
		results.chunks.append(_chunks(world).size())
		results.objects.append(Performance.get_monitor(Performance.OBJECT_NODE_COUNT))
	var meshes := _pieces(world).map(func(piece: Piece) -> WeakRef: return weakref(piece.mesh))
	_go(world, Vector3(9000, 0, 0))
	world.load_now()
	results.kept = meshes.filter(func(mesh: WeakRef) -> bool: return mesh.get_ref() != null).size()
	world.free()
	return results


func _lods() -> Array:
	player.position = Vector3.ZERO
	var world := _open("hills", {"window": 32})
	var results := []
	for eye: Array in given.eyes:
		camera.position = vector(eye)
		world.load_now()
		var triangles := {}
		for piece: Piece in _chunks(world):
			triangles["%d %d" % [piece.key.x, piece.key.y]] = [
				piece.level, piece.mesh.surface_get_array_index_len(0) / 3.0
			]
		results.append(triangles)
	world.free()
	return results


func _lingering() -> Array:
	player.position = Vector3(56, 0, -56)
	var world := _open("hills", {"window": 3})
	var columns := []
	for x: float in [63, 65, 63, 65, 70, 63, 58]:
		player.position.x = x
		world.load_now()
		var drawn := _chunks(world).map(func(piece: Piece) -> int: return piece.key.x)
		columns.append([drawn.min(), drawn.max()])
	world.free()
	return columns


## The frame in which each chunk first appears, and its distance.
func _order() -> Array:
	player.position = Vector3(9000, 0, 0)
	var world := _open("bare", {"window": 5})
	world.jobs.most_running = 1
	_go(world, Vector3(40, 2, -42))
	var seen := {}
	while seen.size() < 25:
		await process_frame
		for piece: Piece in _chunks(world):
			var distance := Piece.Boxes.gap(piece.warped_bounds, camera.position)
			seen.get_or_add(piece.key, [Engine.get_process_frames(), distance])
	world.free()
	return seen.values()


## The logic rows, in metres, at which chunks start, and whether bounds hold what is drawn.
func _laps() -> Dictionary:
	var results := {}
	player.position = Vector3(8, 0, -2)
	for title: String in ["ring", "ring-off", "following"]:
		var world := _open(title.get_slice("-", 0), {"window": 3, "warp_enabled": "-" not in title})
		var starts := []
		var bounded := true
		for piece: Piece in _pieces(world):
			var box := piece.global_transform * piece.mesh.get_aabb()
			if piece.key.z < 0:
				starts.append(roundi(-box.end.z))
			for corner in piece.mesh.get_faces():
				var drawn := world.zones[0].warp.warp(piece.global_transform * corner)
				bounded = bounded and piece.custom_aabb.grow(1e-3).has_point(drawn - piece.position)
			bounded = bounded and piece.custom_aabb.size.length() < 200
		starts.sort()
		results[title] = [starts, bounded]
		world.free()
	return results


func _zones() -> Array:
	var world := _open("two", {"window": 3})
	var results := []
	for x: float in [24, 5024]:
		player.position = Vector3(x, 0, -24)
		world.load_now()
		for zone in 2:
			var tiles: int = world.zones[zone].layers.colliders.get_child_count()
			results.append([_chunks(world, zone).size(), _pieces(world, zone).size(), tiles > 0])
	world.free()
	return results


func _drawn() -> Array:
	player.position = Vector3.ZERO
	var world := _open("hills", {"window": 32})
	camera.position = Vector3(0, 5000, 0)
	world.load_now()
	var points: Array = given.feet.map(vector)
	points.map(world.zones[0].drawn_height)
	world.load_now()
	var heights := points.map(world.zones[0].drawn_height)
	world.free()
	return heights
