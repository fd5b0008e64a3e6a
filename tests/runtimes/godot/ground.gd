extends "res://checks.gd"
## Takes the shots in `given`, straight down on the ground, in a square frame.

const Map := preload("res://addons/curved_world/map.gd")

var world: World
var player := Node3D.new()


func run() -> Variant:
	root.size = Vector2i.ONE * int(given.pixels)
	root.add_child(player)
	camera.projection = Camera3D.PROJECTION_ORTHOGONAL
	camera.far = 300
	var results := {}
	for shot: Dictionary in given.shots:
		player.position = vector(shot.player)
		if "world" in shot:
			_open(shot.world)
		results[shot.name] = {"error": world.error} if world.error else await _take(shot)
	return results


func _open(properties: Dictionary) -> void:
	if world:
		world.free()
	var own: Variant = properties.get("map")
	if own:
		var material := StandardMaterial3D.new()
		material.albedo_color = Color(own.colour[0], own.colour[1], own.colour[2]).linear_to_srgb()
		properties.map = Map.new()
		properties.map.get(own.kind)[own.name] = material
	world = add_world(properties.merged({"player": player, "warp_enabled": false}))


func _take(shot: Dictionary) -> Dictionary:
	var zone := world.zones[0]
	var over := zone.warp.frame(vector(shot.eye))
	camera.transform = over * Transform3D(Basis(Vector3.RIGHT, -PI / 2))
	camera.size = shot.size
	zone.layers.props.visible = false
	var extras := _extras(shot)
	root.add_child(extras)
	world.load_now()
	await process_frame
	var result := await frame()
	extras.free()
	var ground := zone.layers.ground
	result.chunks = ground._chunks.size()
	if ground.composite:
		result.refilled = [ground.composite.refilled_texels, ground.cache.refilled_texels]
		if "composite" in shot:
			result.composite = packed(ground.composite.get_texture().get_image().get_data().compress(3))
	return result


func _extras(shot: Dictionary) -> Node:
	var extras := Node3D.new()
	if "sun" in shot:
		var sun := DirectionalLight3D.new()
		sun.basis = Basis.looking_at(-vector(shot.sun), Vector3.FORWARD)
		sun.light_energy = 0.25
		sun.shadow_enabled = shot.get("shadows", true)
		extras.add_child(sun)
		var sky := WorldEnvironment.new()
		sky.environment = Environment.new()
		sky.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
		sky.environment.ambient_light_color = Color(0.4, 0.4, 0.4).linear_to_srgb()
		extras.add_child(sky)
	if "caster" in shot:
		var caster := MeshInstance3D.new()
		caster.mesh = BoxMesh.new()
		caster.transform = Transform3D(Basis.from_scale(Vector3(8, 0.1, 8)), vector(shot.caster))
		caster.cast_shadow = caster.SHADOW_CASTING_SETTING_SHADOWS_ONLY
		extras.add_child(caster)
	if "lamp" in shot:
		var lamp := OmniLight3D.new()
		lamp.position = vector(shot.lamp)
		lamp.omni_range = 1000
		lamp.omni_attenuation = 2
		lamp.light_energy = 8
		extras.add_child(lamp)
	return extras
