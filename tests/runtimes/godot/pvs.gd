extends "res://checks.gd"

const Visibility := preload("res://addons/curved_world/visibility/visibility.gd")

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	var results := {"switches": await _switches(given.switches), "refusals": {}}
	for title: String in given.tours:
		results[title] = _tour(given.tours[title])
	for title: String in given.refusals:
		var world := add_world(given.refusals[title])
		results.refusals[title] = world.error
		world.free()
	return results


## For each camera and player, the view cell and every bit.
func _tour(tour: Dictionary) -> Array:
	var world := add_world(tour.world.merged({"player": player, "window": 64}))
	var pvs: Visibility = world.zones[0].layers.visibility
	var found := []
	for pair: Array in tour.pairs:
		_stand(pair)
		world.load_now()
		var cell: Variant = [pvs.view.cell.x, pvs.view.cell.y, pvs.view.cell.z] if pvs.view else null
		var bits := {"cell": cell, "chunks": [], "props": [], "far": [], "nodes": []}
		for row: int in tour.chunks[1]:
			for column: int in tour.chunks[0]:
				bits.chunks.append(pvs.hides_chunk(Vector2i(column, row)))
				bits.props.append(pvs.hides_props(Vector2i(column, row)))
		for key: Array in tour.far:
			bits.far.append(pvs.hides_far(key[0], key[1], key[2]))
		for node: Array in tour.nodes:
			bits.nodes.append(pvs.hides_node(node[0], Vector2i(node[1], node[2])))
		found.append(bits)
	world.free()
	return found


## Why it is off after each change, and whether it comes back when that is undone.
func _switches(case: Dictionary) -> Dictionary:
	_stand(case.pair)
	var world := World.new()
	for key: String in case.world:
		world.set(key, case.world[key])
	world.player = player
	root.add_child(world)
	var zone := world.zones[0]
	var pvs: Visibility = zone.layers.visibility
	var reasons := {"unread": [pvs.off_because, pvs.view != null]}
	world.load_now()
	var changes := {
		"radius": [zone.warp, "bend_1_radius", 500.0],
		"flat": [world, "warp_enabled", false],
		"unused": [world, "use_pvs", false],
		"window": [world, "window", 2],
		"orthogonal": [camera, "projection", Camera3D.PROJECTION_ORTHOGONAL],
		"offset": [camera, "v_offset", 30.0],
	}
	for title: String in changes:
		var change: Array = changes[title]
		var before: Variant = change[0].get(change[1])
		change[0].set(change[1], change[2])
		await process_frame
		await process_frame
		reasons[title] = [pvs.off_because, pvs.view != null]
		change[0].set(change[1], before)
		world.load_now()
		reasons[title].append(pvs.view != null)
	for mode in 2:
		_stand(case.pair)
		world.terrain_mode = mode as World.TerrainMode
		world.load_now()
		# Only the record is there yet.
		world.set_process(false)
		_stand(case.away)
		pvs.decide()
		world.jobs.finish()
		pvs.decide()
		reasons["jump %d" % mode] = [pvs.off_because, pvs.view != null]
		world.load_now()
		reasons["jump %d" % mode].append(pvs.view != null)
	world.free()
	return reasons


func _stand(pair: Array) -> void:
	camera.position = vector(pair[0])
	player.position = vector(pair[1])
