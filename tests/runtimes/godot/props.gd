extends "res://checks.gd"

const Map := preload("res://addons/curved_world/map.gd")
const AMONG_BOXES := Vector3(24, 1, -105)

var results := {}
var world: World
var player := CharacterBody3D.new()


## A PVS that hides all props.
class Blind:
	extends "res://addons/curved_world/visibility/visibility.gd"

	func hides_props(_index: Vector2i) -> bool:
		return true


func run() -> Variant:
	var shape := CollisionShape3D.new()
	shape.shape = SphereShape3D.new()
	shape.shape.radius = 0.4
	player.add_child(shape)
	player.collision_layer = 0
	root.add_child(player)
	world = add_world({"player": player, "map": _saved_map(), "window": 3})
	await _go(AMONG_BOXES)
	_check_shapes()
	_check_markers()
	results.coin = _coins()
	results.warnings = world.map.unknown_names(world.zones)
	await _check_seam()
	results["far coin"] = _coins()
	results["left behind"] = _ray(vector(given.rays[0][0]), vector(given.rays[0][1]))
	await _check_drawing()
	world.folder = "res://rebuilt"
	world.reload()
	await _go(AMONG_BOXES)
	results["rebuilt coin"] = _coins()
	results.refusals = []
	for fault: String in given.faults:
		world.folder = "res://" + fault
		world.open()
		world.load_now()
		results.refusals.append(world.error)
	await process_frame
	return results


func _go(logic: Vector3) -> void:
	player.position = logic
	camera.position = world.zones[0].warp.warp(logic)
	world.load_now()
	for tick in 2:
		await physics_frame
		await process_frame


func _ray(from: Vector3, to: Vector3) -> Dictionary:
	var query := PhysicsRayQueryParameters3D.create(from, to)
	return root.world_3d.direct_space_state.intersect_ray(query)


func _check_shapes() -> void:
	results.hits = []
	for ray: Array in given.rays:
		var hit := _ray(vector(ray[0]), vector(ray[1]))
		var prop := world.prop_hit(hit.rid, hit.shape)
		var found := {
			"position": _list(hit.position), "normal": _list(hit.normal), "prop": prop.prop
		}
		results.hits.append(found.merged({"origin": _list(prop.transform.origin)}))


func _check_markers() -> void:
	var brief := func(marker: Dictionary) -> Array:
		return [marker.name, _list(marker.transform.origin)]
	results.spawns = world.markers({"role": "spawn", "team": 2, "kind": "empty"}).map(brief)
	results["no spawns"] = world.markers({"role": "spawn", "team": 3})
	results.torch = _list(get_first_node_in_group(&"torches").global_position)
	var lamp: Node3D = world.find_children("*", "SpotLight3D", true, false)[0]
	results.lamp = {"at": _list(lamp.global_position), "back": _list(lamp.global_basis.z)}
	var zone := world.zones[0]
	var markers: Node3D = zone.layers.markers.get_script().new()
	zone.record.lightmaps = {"mode": "full"}
	zone.add_layer(&"baked_markers", markers)
	world.load_now()
	results["lamp when baked"] = markers.find_children("*", "SpotLight3D", true, false).size()
	zone.record.lightmaps = null
	zone.layers.erase(&"baked_markers")
	markers.free()


func _check_seam() -> void:
	await _go(Vector3(20, 1, -254))
	results.ghost = -_ray(player.position, player.position + Vector3.FORWARD * 9).position.z
	for tick in 12:
		await physics_frame
		var collision := player.move_and_collide(Vector3.FORWARD * 0.6)
		if collision:
			var prop := world.prop_hit(
				collision.get_collider_rid(), collision.get_collider_shape_index()
			)
			results.bumped = prop.prop
	results.stopped = -player.position.z


func _check_drawing() -> void:
	await _go(Vector3(20, 1, -250))
	var props: Node3D = world.zones[0].layers.props
	var node_of := func(prop: String) -> MultiMeshInstance3D:
		for chunk: RefCounted in props.loaded:
			for group: RefCounted in chunk.contents.groups:
				if group.batch.prop.name == prop and group.lod >= 0:
					return group._copies[0][0]
		return null
	var visibility: Node3D = world.zones[0].layers.visibility
	var blind := Blind.new()
	results.casting = []
	for culled: bool in [false, true]:
		world.zones[0].layers.visibility = blind if culled else visibility
		visibility.changed.emit()
		for prop: String in ["mesh", "Wall"]:
			results.casting.append([node_of.call(prop).visible, node_of.call(prop).cast_shadow])
	world.zones[0].layers.visibility = visibility
	blind.free()
	results.copies = []
	for enabled: bool in [true, false]:
		world.warp_enabled = enabled
		await _go(player.position)
		results.copies.append([-node_of.call("Wall").position.z])
	world.warp_enabled = true


func _coins() -> Array:
	return get_nodes_in_group(&"coins").map(
		func(coin: Node3D) -> Dictionary:
			var through := _ray(
				coin.position + Vector3(2, 0.5, 0), coin.position + Vector3(0, 0.5, 0)
			)
			return {
				"logic": _list(coin.global_position),
				"worth": coin.worth,
				"aim": _list(coin.aim),
				"name": coin.get_meta(&"curved_place").name,
				"glow": _list(coin.get_node("Glow").global_position),
				"collides": not through.is_empty(),
			}
	)


func _saved_map() -> Map:
	var coin := Area3D.new()
	var script := GDScript.new()
	script.source_code = "extends Area3D\nvar worth := 0\nvar aim: Vector3"
	script.reload()
	coin.set_script(script)
	var glow := OmniLight3D.new()
	glow.name = "Glow"
	glow.position.y = 1
	var model := MeshInstance3D.new()
	model.mesh = BoxMesh.new()
	for child: Node in [glow, model]:
		coin.add_child(child)
		child.owner = coin
	var torch := _packed(Node3D.new(), &"torches")
	var map := Map.new()
	map.scenes = {"Coin": _packed(coin, &"coins"), "Torch": torch, "Wal": torch}
	map.materials = {"stones": StandardMaterial3D.new()}
	map.lamps = true
	ResourceSaver.save(map, "res://test_map.tres")
	return load("res://test_map.tres")


static func _packed(node: Node, group: StringName) -> PackedScene:
	var scene := PackedScene.new()
	node.add_to_group(group, true)
	scene.pack(node)
	node.free()
	return scene


static func _list(point: Vector3) -> Array:
	return [point.x, point.y, point.z]
