extends "res://checks.gd"
## Times the fog while 20 viewers each enter a new cell in every frame.

const Fog := preload("res://addons/curved_world/fog/fog.gd")
const Viewer := preload("res://addons/curved_world/fog/viewer.gd")


func run() -> Variant:
	var world := World.new()
	root.add_child(world)
	world.set_process(false)
	root.disable_3d = true
	var fog := Fog.new()
	root.add_child(fog)
	fog.set_process(false)
	fog.update_now()
	var field: Fog.Field = fog.fields.values()[0]
	var viewers: Array[Viewer] = []
	for number in 20:
		var viewer := Viewer.new()
		var share := Vector3(0.1 + 0.03 * number, 0, -0.1 - 0.04 * (number * 7 % 20))
		viewer.position = share * field.cells.size.x
		root.add_child(viewer)
		viewers.append(viewer)
	var found := []
	for radius: float in given.radii:
		var times := []
		for step in 30:
			for viewer in viewers:
				viewer.radius = radius
				viewer.position.x += 1 if step < 15 else -1
			OS.delay_msec(20)  # lets a software GPU finish, which would take the same cores
			var start := own_time()
			fog._process(1 / 60.0)
			var done := Time.get_ticks_usec()
			var taken := own_time() - start
			while field.is_busy():
				OS.delay_usec(100)
			times.append([taken, Time.get_ticks_usec() - done])
			await process_frame
		found.append(times)
	return found


## Microseconds, less those that Linux kept this thread waiting for a core.
static func own_time() -> int:
	var file := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	var queued := file.get_line().get_slice(" ", 1).to_float() / 1000 if file else 0.0
	return Time.get_ticks_usec() - int(queued)
