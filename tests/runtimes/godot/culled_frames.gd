extends "res://checks.gd"
## Frames for the tests of the PVS and of the GPU terrain.

## In place of the ground's shading. It shows `shown`, as sRGB.
const FRAGMENT := """
varying vec3 ground_position;
varying vec3 ground_normal;
#include "res://addons/curved_world/ground/colour.gdshaderinc"
void fragment() {
	int steps = int(length(VERTEX) * 128.0 + 0.5);
	vec3 depth = (38.0 + 7.0 * vec3(ivec3(steps >> 10, steps >> 5, steps) % 32)) / 255.0;
	vec3 normal = ground_normal * 0.4 + 0.55;
	ALBEDO = curved_to_output(curved_from_srgb(shown));
}
"""

var player := Node3D.new()


func run() -> Variant:
	root.add_child(player)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color.MAGENTA
	camera.near = 0.25
	var results := {}
	for title: String in given.shots:
		var shot: Dictionary = given.shots[title]
		camera.fov = shot.get("fov", 75)
		_stand(shot.views[0])
		var world := add_world(shot.world.merged({"player": player}))
		if shot.has("show"):
			_show(world, shot.show)
		results[title] = await call("_" + shot.kind, world, shot.views)
		world.free()
	return results


## For each view, the PVS on against off. The world stands still while the camera takes a last step.
func _compare(world: World, views: Array) -> Array:
	_add_sun(world, Vector3(-20, 80, 0))
	var pvs: Node = world.zones[0].layers.visibility
	var found := []
	for view: Array in views:
		_stand(view)
		world.use_pvs = true
		world.load_now()
		if not found:
			await frame()
		world.set_process(false)
		camera.position = vector(view[4])
		var on := await _counted()
		var cell: Variant = [pvs.view.cell.x, pvs.view.cell.y, pvs.view.cell.z] if pvs.view else null
		world.use_pvs = false
		var off := await _counted()
		var is_same: bool = on.pixels == off.pixels
		found.append({"same": is_same, "cell": cell, "on": on.counts, "off": off.counts})
	return found


## Whether the PVS leaves the frame alone, and whether what it culls is missed once it is gone.
func _shadows(world: World, _views: Array) -> Dictionary:
	_add_sun(world, Vector3(-3, -90, 0))
	await frame()
	world.set_process(false)
	world.use_pvs = false
	var whole := await frame()
	world.use_pvs = true
	var last := await frame()
	var found := {"same": last == whole}
	var zone := world.zones[0]
	var ground: Node3D = zone.layers.patches if zone.draws_patches else zone.layers.terrain
	for kind: String in ["props", "ground"]:
		var layer: Node3D = zone.layers.props if kind == "props" else ground
		for node: GeometryInstance3D in layer.find_children("*", "GeometryInstance3D", true, false):
			if node.cast_shadow == node.SHADOW_CASTING_SETTING_SHADOWS_ONLY:
				node.hide()
		var without := await frame()
		found[kind] = without != last
		last = without
	return found


func _add_sun(world: World, degrees: Vector3) -> void:
	var sun := DirectionalLight3D.new()
	sun.shadow_enabled = true
	sun.directional_shadow_mode = DirectionalLight3D.SHADOW_ORTHOGONAL
	sun.rotation_degrees = degrees
	world.add_child(sun)
	RenderingServer.directional_shadow_atlas_set_size(256, true)


## For each change of mode in flight, the pixels of background in each frame until it is over.
func _switch(world: World, views: Array) -> Array:
	var found := []
	for mode: World.TerrainMode in [World.TerrainMode.MESHES, World.TerrainMode.GPU]:
		world.terrain_mode = mode
		var gaps := await _flight(world, views.slice(4 * mode, 4 * mode + 4))
		while world.zones[0].draws_patches != bool(mode):
			world.jobs.finish()
			gaps += await _flight(world, [views[4 * mode + 3]])
		found.append(gaps)
	return found


func _one_chunk(world: World, _views: Array) -> Dictionary:
	var shows := func(index: Vector2i) -> bool: return index == Vector2i(0, 1)
	world.zones[0].layers.patches.heights.show_only(shows)
	return await frame()


func _still(_world: World, _views: Array) -> Array:
	return [await frame()]


## Has the patches show their logic "normal", or their "depth" from the camera in 15 bits.
func _show(world: World, shown: String) -> void:
	world.zones[0].layers.ground.bind_patches(null)
	var material: ShaderMaterial = world.zones[0].layers.patches.material
	var include := "res://addons/curved_world/patches/patch.gdshaderinc"
	var own := FileAccess.get_file_as_string(include).replace(
		'#include "../ground/ground.gdshaderinc"', FRAGMENT.replace("shown", shown)
	)
	var code := material.shader.code.replace('#include "%s"' % include, own)
	var shader := Shader.new()
	shader.code = code.replace("render_mode", "render_mode unshaded,")
	material.shader = shader


## The pixels of background in each frame, with no waiting for what is streamed.
func _flight(_world: World, views: Array) -> Array:
	var gaps := []
	for view: Array in views:
		_stand(view)
		gaps.append((await frame()).pixels.count("ff00ff"))
	return gaps


## A frame, with the primitives in sight, those in shadow passes, and the draw calls.
func _counted() -> Dictionary:
	var shot := await frame()
	var primitives := Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME
	shot.counts = [
		root.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, primitives),
		root.get_render_info(Viewport.RENDER_INFO_TYPE_SHADOW, primitives),
		root.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME),
	]
	return shot


func _stand(view: Array) -> void:
	camera.look_at_from_position(vector(view[0]), vector(view[1]), vector(view[2]))
	player.position = vector(view[3])
