extends "res://checks.gd"
## Crosses the map three times, and times each of the props' updates and steps.

const FRAMES := 150


func run() -> Variant:
	var player := Node3D.new()
	root.add_child(player)
	var world := add_world({"player": player, "window": 3})
	world.set_process(false)
	var zone := world.zones[0]
	for layer_name: StringName in [&"terrain", &"visibility"]:
		zone.layers[layer_name].hide()
	var results := []
	for lap in 3:
		var updates := []
		var steps := []
		for number in FRAMES:
			player.position = Vector3(256, 2, -512.0 * number / FRAMES)
			camera.position = zone.warp.warp(player.position)
			var layers := zone.layers
			zone.layers = {&"colliders": layers.colliders, &"visibility": layers.visibility}
			world._update_zones()
			zone.layers = layers
			updates.append(
				_milliseconds(layers.props.update) + _milliseconds(layers.prop_colliders.update)
			)
			while not world.jobs.is_idle():
				world.jobs.poll(0)
				if world.jobs._steps:
					var step: Callable = world.jobs._steps.pop_front()
					steps.append([_milliseconds(step), str(step)])
				else:
					OS.delay_usec(500)
			if number % 10 == 0:
				await process_frame
		updates.sort()
		steps.sort()
		results.append(
			{
				"update": updates[-1],
				"median update": updates[FRAMES >> 1],
				"step": steps[-1],
				"steps": steps.size()
			}
		)
	return results


static func _milliseconds(work: Callable) -> float:
	var start := _clock()
	work.call()
	return snappedf(_clock() - start, 0.01)


## Milliseconds, less those for which Linux has kept this thread waiting for a core.
static func _clock() -> float:
	var file := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	var waited := file.get_line().get_slice(" ", 1).to_int() if file else 0
	return Time.get_ticks_usec() / 1e3 - waited / 1e6
