extends SceneTree
## Does each job of jobs.json with the method that it names, and writes results.json.

const BACKGROUND := Color.MAGENTA
## A column for each point. Each pair of rows holds one float of its warp or normal, in halves.
const EVALUATOR := """
uniform sampler2D inputs;

void fragment() {
	ivec2 at = ivec2(FRAGCOORD.xy);
	vec3 p = texelFetch(inputs, ivec2(at.x, 0), 0).xyz;
	vec3 n = texelFetch(inputs, ivec2(at.x, 1), 0).xyz;
	vec3 result = at.y < 6 ? curved_warp(p) : curved_normal(p, n);
	uint bits = floatBitsToUint(result[at.y / 2 % 3]) >> uint(at.y % 2 * 16);
	COLOR = vec4(float(bits & 255u) / 255.0, float((bits >> 8u) & 255u) / 255.0, 0.0, 1.0);
}
"""


func _initialize() -> void:
	await process_frame
	var jobs: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://jobs.json"))
	var results := {}
	for name: String in jobs:
		var viewport := SubViewport.new()
		viewport.own_world_3d = true
		viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
		root.add_child(viewport)
		results[name] = await call(jobs[name].job, jobs[name], viewport)
		viewport.free()
	FileAccess.open("res://results.json", FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


func evaluate(job: Dictionary, viewport: SubViewport) -> String:
	var bytes: PackedByteArray = job.inputs.hex_decode()
	viewport.size = Vector2i(bytes.size() / 24, 12)
	var inputs := Image.create_from_data(viewport.size.x, 2, false, Image.FORMAT_RGBF, bytes)
	var material := ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = "shader_type canvas_item;\n" + job.code + EVALUATOR
	material.set_shader_parameter("inputs", ImageTexture.create_from_image(inputs))
	for name: String in job.uniforms:
		material.set_shader_parameter(name, job.uniforms[name])
	var sheet := ColorRect.new()
	sheet.size = viewport.size
	sheet.material = material
	viewport.add_child(sheet)
	return await _pixels(viewport, Image.FORMAT_RG8)


func decode(job: Dictionary, viewport: SubViewport) -> Array:
	var meshes := []
	for chunk in _world(job, viewport).chunks:
		for lod: int in job.lod_count:
			var arrays: Array = chunk.file.read_arrays(lod)
			var kept := [Mesh.ARRAY_VERTEX, Mesh.ARRAY_NORMAL, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_INDEX]
			meshes.append(kept.map(func(kind): return arrays[kind].to_byte_array().hex_encode()))
	return meshes


func choose_lods(job: Dictionary, viewport: SubViewport) -> Dictionary:
	var world := _world(job, viewport)
	_camera(job, viewport)
	world.set_process(true)
	await process_frame
	await process_frame
	var lods: Array = world.chunks.map(func(chunk): return chunk.lod)
	return {"error": world.error, "lods": lods, "visible": world.visible}


## Draws each chunk at its LOD in [code]lods[/code], cut to its count in [code]triangles[/code].
func draw(job: Dictionary, viewport: SubViewport) -> String:
	viewport.size = Vector2i(job.size, job.size)
	var world := _world(job, viewport)
	for number: int in world.chunks.size():
		var chunk = world.chunks[number]
		chunk.show_lod(job.lods[number])
		if job.has("triangles"):
			var arrays: Array = chunk.file.read_arrays(chunk.lod)
			arrays[Mesh.ARRAY_INDEX].resize(3 * job.triangles[number])
			chunk.mesh = ArrayMesh.new()
			chunk.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
		if job.has("flat_bounds"):
			chunk.custom_aabb = AABB()
	var camera := _camera(job, viewport)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = BACKGROUND
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
	camera.add_child(DirectionalLight3D.new())
	return await _pixels(viewport, Image.FORMAT_RGB8, job.get("save", ""))


func _world(job: Dictionary, viewport: SubViewport) -> Node3D:
	var world: Node3D = load("res://addons/curved_world/world.gd").new()
	world.printed = job.printed
	viewport.add_child(world)
	world.set_process(false)
	return world


func _camera(job: Dictionary, viewport: SubViewport) -> Camera3D:
	var camera := Camera3D.new()
	viewport.add_child(camera)
	camera.look_at_from_position(_vector(job.eye), _vector(job.target), _vector(job.up))
	if job.has("width"):
		camera.set_orthogonal(job.width, 1.0, job.far)
	else:
		camera.set_perspective(job.get("fov", 40.0), 1.0, 5000.0)
	return camera


func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


func _pixels(viewport: SubViewport, format: Image.Format, save := "") -> String:
	await process_frame
	await RenderingServer.frame_post_draw
	var image := viewport.get_texture().get_image()
	if save:
		image.save_png(save)
	image.convert(format)
	return image.get_data().hex_encode()
