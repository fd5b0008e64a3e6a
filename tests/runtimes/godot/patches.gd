extends "res://checks.gd"

const Batch := preload("res://addons/curved_world/patches/batch.gd")
const Patches := preload("res://addons/curved_world/patches/patches.gd")


func run() -> Variant:
	var results := {}
	for title: String in given.cases:
		results[title] = _select(given.cases[title])
	return results


## Each shape's triangles as (column, metres over the ground, row), and what they stand for.
func _select(case: Dictionary) -> Dictionary:
	var player := Node3D.new()
	root.add_child(player)
	camera.position = vector(case.eye)
	player.position = vector(case.player)
	var world := add_world(case.world.merged({"player": player}))
	var zone := world.zones[0]
	var patches: Patches = zone.layers.patches
	var results := {"shapes": [], "heights": [], "fills": [patches.heights.fills]}
	var meshes := Batch.make_meshes()
	for shape in meshes.size():
		var faces := meshes[shape].get_faces()
		var instances := PackedFloat32Array()
		for block in patches.plan.blocks.values():
			instances.append_array(block.all[shape])
		results.shapes.append([packed(faces), packed(instances)])
	for point: Array in case.points:
		results.heights.append(str(zone.drawn_height(vector(point))))
	player.position += zone.grid.to_logic.basis.x * zone.grid.chunk_cells
	world.load_now()
	results.fills.append(patches.heights.fills)
	_restart_while_planning(world)
	world.free()
	return results


func _restart_while_planning(world: World) -> void:
	camera.position += Vector3.ONE * 50
	world.zones[0].update(world.player.position, camera.position)
	world.window = 5 if world.window else 0
	world.load_now()
