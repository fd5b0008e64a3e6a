extends SceneTree
## Starts a packed game's main scene.


func _initialize() -> void:
	var game: Node = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(game)
	for tick in 10:
		await physics_frame
	var zone: Node3D = game.get_node("World").zones[0]
	var shown: int = zone.chunks.keys().filter(zone.layers.terrain.shows).size()
	print("%d chunks, on the floor: %s" % [shown, game.get_node("Player").is_on_floor()])
	quit()
