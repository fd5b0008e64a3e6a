extends "res://checks.gd"

const Bendable := preload("res://addons/curved_world/warp/bendable.gd")
const Parameter := preload("res://addons/curved_world/warp/parameter.gd")
const Warp := preload("res://addons/curved_world/warp/warp.gd")
const Warpables := preload("res://addons/curved_world/warpable.gd")
## A column for each point. Each pair of rows holds one float of a result, in halves.
const EVALUATOR := """
shader_type canvas_item;
%s
uniform sampler2D inputs;

void fragment() {
	ivec2 at = ivec2(FRAGCOORD.xy);
	vec3 p = texelFetch(inputs, ivec2(at.x, 0), 0).xyz;
	vec3 d = texelFetch(inputs, ivec2(at.x, 1), 0).xyz;
	vec3 result = at.y < 6 ? curved_warp(p) : curved_normal(p, d);
	result = at.y < 12 ? result : curved_tangent(p, d);
	uint bits = floatBitsToUint(result[at.y / 2 %% 3]) >> uint(at.y %% 2 * 16);
	COLOR = vec4(float(bits & 255u) / 255.0, float((bits >> 8u) & 255u) / 255.0, 0.0, 1.0);
}
"""
const OWN := """
shader_type spatial;
render_mode unshaded;
#include "res://addons/curved_world/printed/zone_0.gdshaderinc"
void vertex() { %s }
void fragment() { ALBEDO = vec3(1.0, 0.0, 0.0); }
"""
## A quarter turn round the world's bend.
const FAR := Vector3(4, 2, -66)

var shaders := {}


func run() -> Variant:
	var results := {"jobs": {}, "refused": {}, "own": {}}
	for name: String in given.jobs:
		results.jobs[name] = await evaluate(name, given.jobs[name])
	for name: String in given.refused:
		results.refused[name] = Warp.new("res://printed/" + name, 0, given.refused[name].zone).error
	var world := World.new()
	root.add_child(world)
	world.hide()
	var warp := world.zones[0].warp
	camera.global_transform = warp.frame(FAR).translated_local(Vector3(0, 0, 9))
	camera.fov = 30
	for kind: String in ["mesh", "multimesh", "particles", "billboard"]:
		results.own[kind] = await draw_own(kind)
	results.shadow = await draw_shadow(warp)
	results.chase = await chase()
	results.parameters = await change(warp)
	return results


func evaluate(name: String, job: Dictionary) -> Dictionary:
	var warp := Warp.new("res://printed/" + name, 0, job.zone)
	var material := ShaderMaterial.new()
	material.shader = shader(
		EVALUATOR % FileAccess.get_file_as_string("res://printed/%s/zone_0.gdshaderinc" % name)
	)
	warp.bind(material)
	for one: Array in job.get("set", []):
		warp.set_parameter(one[0], one[1], vector(one[2]) if one[2] is Array else one[2])
	for key: String in job.get("properties", {}):
		warp.set(key, job.properties[key])
	warp.follow(vector(job.get("follow", [1, 2, 3])))
	warp.flush()
	var bytes: PackedByteArray = job.inputs.hex_decode()
	var found := on_cpu(warp, bytes.to_vector3_array())
	found.gpu = await on_gpu(material, bytes)
	found.baked = warp.is_baked
	return found


func on_cpu(warp: Warp, inputs: PackedVector3Array) -> Dictionary:
	var count := inputs.size() / 4
	var found := {}
	for number in count:
		var p := inputs[number]
		var frame := warp.frame(p)
		var box := AABB(p, inputs[3 * count + number]).abs()
		box = warp.bounds(box) if number < given.boxes else box
		var answers := {
			"warp": [warp.warp(p)],
			"normal": [warp.normal(p, inputs[count + number])],
			"tangent": [warp.tangent(p, inputs[count + number])],
			"up": [warp.up(p)],
			"frame": [frame.basis.x, frame.basis.y, frame.basis.z, frame.origin],
			"unwarp": [warp.unwarp(warp.warp(p), inputs[2 * count + number])],
			"bounds": [box.position, box.end] if number < given.boxes else [],
		}
		for key: String in answers:
			found[key] = found.get(key, "") + packed(PackedVector3Array(answers[key]))
	return found


func on_gpu(material: ShaderMaterial, bytes: PackedByteArray) -> String:
	var viewport := SubViewport.new()
	viewport.size = Vector2i(bytes.size() / 48, 18)
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var inputs := Image.create_from_data(viewport.size.x, 4, false, Image.FORMAT_RGBF, bytes)
	material.set_shader_parameter("inputs", ImageTexture.create_from_image(inputs))
	var sheet := ColorRect.new()
	sheet.size = viewport.size
	sheet.material = material
	viewport.add_child(sheet)
	root.add_child(viewport)
	await process_frame
	await RenderingServer.frame_post_draw
	var image := viewport.get_texture().get_image()
	image.convert(Image.FORMAT_RG8)
	viewport.queue_free()
	return packed(image.get_data())


func shader(code: String) -> Shader:
	if code not in shaders:
		shaders[code] = Shader.new()
		shaders[code].code = code
	return shaders[code]


func own(kind: String) -> GeometryInstance3D:
	var mesh: PrimitiveMesh = QuadMesh.new() if kind == "billboard" else SphereMesh.new()
	mesh.material = ShaderMaterial.new()
	var line := "CURVED_BILLBOARD" if kind == "billboard" else "CURVED_BEND"
	mesh.material.shader = shader(OWN % line)
	var node: GeometryInstance3D
	if kind == "mesh":
		node = MeshInstance3D.new()
		node.mesh = mesh
	elif kind == "multimesh":
		node = MultiMeshInstance3D.new()
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.mesh = mesh
		node.multimesh.instance_count = 1
		node.multimesh.set_instance_transform(0, Transform3D(Basis(Vector3.RIGHT, 1), FAR))
		return node
	else:
		node = GPUParticles3D.new()
		node.draw_pass_1 = mesh
		node.explosiveness = 1
		node.lifetime = 600  # so that a slow frame cannot outlast them
		node.fixed_fps = 0
		node.process_material = ParticleProcessMaterial.new()
		node.process_material.gravity = Vector3.ZERO
	node.transform = Transform3D(Basis(Vector3.UP, 1).scaled(Vector3.ONE * 1.5), FAR)
	return node


func draw_own(kind: String) -> Dictionary:
	var node := own(kind)
	root.add_child(node)
	var frames := {"unhelped": await frame()}
	node.add_child(Bendable.new())
	await frame()
	await frame()
	frames.bent = await frame()
	node.free()
	return frames


func draw_shadow(warp: Warp) -> Array:
	var wall := MeshInstance3D.new()
	wall.mesh = QuadMesh.new()
	wall.position.z = -12
	camera.add_child(wall)
	var sun := DirectionalLight3D.new()
	sun.shadow_enabled = true
	sun.directional_shadow_mode = DirectionalLight3D.SHADOW_ORTHOGONAL
	camera.add_child(sun)
	var frames := [await frame()]
	var node := own("mesh")
	node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	node.add_child(Bendable.new())
	root.add_child(node)
	frames.append(await frame())
	for each: Node in [node, wall, sun]:
		each.free()
	return frames


## A camera chases a fast body, which has a red mesh that a shader bends and a green Warpable one.
func chase() -> Array:
	physics_interpolation = true
	var body := Node3D.new()
	var bent := own("mesh")
	bent.transform = Transform3D(Basis(), Vector3.LEFT)
	bent.add_child(Bendable.new())
	body.add_child(bent)
	var placed := MeshInstance3D.new()
	placed.mesh = SphereMesh.new()
	placed.material_override = StandardMaterial3D.new()
	placed.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	placed.material_override.albedo_color = Color.GREEN
	placed.position = Vector3.RIGHT
	var view := Camera3D.new()
	view.transform = Transform3D(Basis(Vector3.RIGHT, -PI / 2), Vector3.UP * 5)
	var warpable := Warpables.new()
	warpable.add_child(placed)
	warpable.add_child(view)
	body.add_child(warpable)
	root.add_child(body)
	view.make_current()
	physics_frame.connect(body.translate.bind(Vector3.FORWARD))
	var frames := []
	for number in 8:
		frames.append(await frame())
	body.free()
	return frames.slice(2)


func change(warp: Warp) -> Dictionary:
	var count := [0]
	warp.changed.connect(func() -> void: count[0] += 1)
	warp.set_parameter("bend_1", "radius", 7)
	warp.set_parameter("bend_1", "roll", 1)
	var found := {"told": [count[0]], "baked": [warp.is_baked]}
	for again in 2:
		await frame()
		found.told.append(count[0])
	warp.reset()
	found.bad = [
		warp.set_parameter("bend_2", "radius", 1),
		warp.set_parameter("bend_1", "start", 1),
		warp.set_parameter("bend_1", "radius", 0),
		warp.set_parameter("bend_1", "curvature", NAN),
		warp.set_parameter("bend_1", "centre", 1),
		warp.set_parameter("bend_1", "radius", "wide"),
	]
	found.baked.append(warp.is_baked)
	await create_tween().tween_property(warp, "bend_1_radius", -55, 0.05).finished
	found.tweened = warp.get_parameter("bend_1", "radius")
	for keyed: Array in [["radius", -80], ["centre:y", 7]]:
		var parameter := Parameter.new()
		parameter.field = keyed[0]
		parameter.value = keyed[1]
		root.add_child(parameter)
	await frame()
	found.animated = [warp.get("bend_1_radius"), warp.get("bend_1_centre").y]
	return found
