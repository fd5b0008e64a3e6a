extends "res://checks.gd"
## Plays with the fog of a built level.

const Fog := preload("res://addons/curved_world/fog/fog.gd")
const Obstacle := preload("res://addons/curved_world/fog/obstacle.gd")
const Viewer := preload("res://addons/curved_world/fog/viewer.gd")

var fog := Fog.new()
var found := {}


func run() -> Variant:
	var world := add_world()
	root.add_child(fog)
	fog.set_blocked([at(3, 3)])  # before the masks are read
	fog.update_now()
	found.early_wall = fog.is_blocked(at(3, 3))
	fog.set_blocked([at(3, 3)], false)
	found.start = states()
	for child in fog.get_children():
		if child is Viewer:
			child.free()
	found.left = states()
	var saved := fog.save_explored()
	await walk()
	found.walked = states()
	var bad_saves := [saved.slice(0, -3), saved + saved, PackedByteArray()]
	found.bad_saves = bad_saves.map(fog.restore_explored)
	found.after_bad_saves = states()
	found.good_save = fog.restore_explored(saved)
	found.restored = states()
	found.off_map = fog.state_at(at(-5, 5))

	found.errors = []
	for folder: String in given.damaged:
		world.folder = folder
		world.open()
		fog.update_now()
		found.errors.append(world.error)
	return found


func walk() -> void:
	var viewer := Viewer.new()
	viewer.radius = 9
	viewer.position = at(26.2, 50.5)
	var target := Node3D.new()
	target.position = at(33.5, 50.5)
	var door := Obstacle.new()
	door.position = at(30.5, 50.5)
	door.size = Vector3(1, 2, 5)
	door.closed = false
	for node: Node in [viewer, target, door]:
		root.add_child(node)
	var events := []
	fog.revealed.connect(func(node: Node3D) -> void: events.append(node == target))
	fog.concealed.connect(func(_node: Node3D) -> void: events.append(false))
	fog.watch(target)
	var far := Transform3D(Basis(), at(5, 20))
	var steps := {
		"start": func() -> void: pass,
		"still": func() -> void: pass,
		"within its cell": func() -> void: viewer.position.x += 0.5,
		"a circle turns": func() -> void: viewer.rotation.y = 1,
		"a far box": fog.set_box_blocked.bind(far, Vector3(2, 1, 4)),
		"door opens": door.set.bind("replaces_fixed", true),
		"door closes": door.set.bind("closed", true),
		"door opens again": door.set.bind("closed", false),
		"a segment": fog.set_blocked.bind([at(26.5, 46.5), at(32.5, 54.5)]),
		"cleared": fog.set_blocked.bind([at(26.5, 46.5), at(32.5, 54.5)], false),
		"door goes": root.remove_child.bind(door),
	}
	found.steps = {}
	for step: String in steps:
		var field: Fog.Field = fog.fields.values()[0]
		var casts := field.casts
		steps[step].call()
		fog.update_now()
		var line := fog.has_line_of_sight(viewer.position, target.position)
		found.steps[step] = [field.casts - casts, fog.sees(viewer, target.position), line]
	door.free()
	found.events = events.duplicate()
	found.box = each_cell(fog.is_blocked).slice(15 * 64, 25 * 64)
	viewer.position = at(50.5, 50.5)
	var deadline := Time.get_ticks_msec() + 200_000
	while fog.state_at(viewer.position) != Fog.State.VISIBLE and Time.get_ticks_msec() < deadline:
		await process_frame
	found.by_itself = fog.state_at(viewer.position)
	viewer.free()
	target.free()


func states() -> Array:
	fog.update_now()
	return each_cell(fog.state_at)


func each_cell(query: Callable) -> Array:
	var middle := func(i: int) -> Vector3: return at(i % 64 + 0.5, (i >> 6) + 0.5)
	return range(64 * 64).map(middle).map(query)


static func at(x: float, y: float) -> Vector3:
	return Vector3(x, 0, -y)
