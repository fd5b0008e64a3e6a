extends "res://checks.gd"

const ROUNDS := 5

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	var world := add_world({"player": player, "window": given.window})
	if given.job == "flight":
		return await _fly(world)
	var zone := world.zones[0]
	var results := []
	for index: Vector2i in zone.chunks.keys().slice(0, 64, 9):
		for level: int in zone.record.lods.size():
			results.append(_load(zone, index, level))
	return results


func _load(zone: World.Zone, index: Vector2i, level: int) -> Dictionary:
	var chunk := zone.open_chunk(index)
	var lod := chunk.lod(level)
	var shown := MeshInstance3D.new()
	shown.mesh = lod.to_mesh()
	var written := GLTFState.new()
	GLTFDocument.new().append_from_scene(shown, written)
	var glb := GLTFDocument.new().generate_buffer(written)
	shown.free()
	var peer := func() -> void:
		var state := GLTFState.new()
		GLTFDocument.new().append_from_buffer(glb, "", state)
		state.get_meshes()[0].mesh.get_mesh()
	return {
		"level": level,
		"ours": _best(func() -> void: zone.open_chunk(index).lod(level).to_mesh()),
		"glTF": _best(peer),
		"inflating": _best(func() -> void: zone.open_chunk(index).file.read("MESH", level)),
		"surface": _best(lod.to_mesh),
	}


func _best(work: Callable) -> int:
	var least := 1 << 40
	for attempt in ROUNDS:
		var started := Time.get_ticks_usec()
		work.call()
		least = mini(least, Time.get_ticks_usec() - started)
	return least


## A clock that stands still while Linux runs another thread in this one's place.
func _own_microseconds() -> int:
	var file := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	var now := Time.get_ticks_usec()
	return now - (roundi(float(file.get_line().get_slice(" ", 1)) / 1000) if file else 0)


## For each flight, the microseconds that the runtime takes of each frame.
func _fly(world: World) -> Array:
	world.process_mode = Node.PROCESS_MODE_DISABLED
	world.zones[0].layers.colliders.process_mode = Node.PROCESS_MODE_ALWAYS
	world.zones[0].layers.colliders.set_physics_process(false)
	var flights := []
	for attempt in ROUNDS:
		var times := []
		for step: int in given.frames:
			var logic := Vector3(30, 0, -30).lerp(Vector3(990, 0, -900), step / given.frames)
			player.position = logic + Vector3.UP * (world.zones[0].height(logic) + 2)
			camera.position = world.zones[0].warp.warp(player.position)
			if not step:
				world.load_now()
			var started := _own_microseconds()
			world._process(0)
			RenderingServer.force_sync()  # takes in what threads have made
			times.append(_own_microseconds() - started)
			await process_frame
		flights.append(times)
	return flights
