extends "res://checks.gd"
## Bakes navigation as the editor's button does, and asks for paths.

const Navigation := preload("res://addons/curved_world/navigation.gd")


func run() -> Variant:
	var world := World.new()
	root.add_child(world)
	var region := NavigationRegion3D.new()
	region.position = Vector3(5, 1, -7)  # the bake must allow for it
	region.add_child(Navigation.new())
	root.add_child(region)
	var paths := []
	for ends: Array in given.trips:
		var from := vector(ends[0])
		var to := vector(ends[1])
		region.navigation_mesh = NavigationMesh.new()
		var area := AABB(from - region.position, Vector3()).expand(to - region.position)
		region.navigation_mesh.filter_baking_aabb = area.grow(8)
		var map := region.get_navigation_map()
		region.bake_navigation_mesh(false)
		for tick in 15:  # the map takes it in on another thread
			await physics_frame
		paths.append(packed(NavigationServer3D.map_get_path(map, from, to, true)))
	return paths
