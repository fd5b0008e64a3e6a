extends "res://checks.gd"
## Draws the fog over white shapes that NumPy has warped.

const Fog := preload("res://addons/curved_world/fog/fog.gd")
const Viewer := preload("res://addons/curved_world/fog/viewer.gd")
const OWN_SHADER := """shader_type canvas_item;
#include "res://addons/curved_world/fog/fog.gdshaderinc"
uniform vec3 logic;
void fragment() { COLOR = vec4(vec3(curved_fog(logic)), 1.0); }"""

var fog := Fog.new()


func run() -> Variant:
	RenderingServer.set_default_clear_color(Color.BLUE)
	var world := World.new()
	root.add_child(world)
	world.set_process(false)  # so it draws nothing of its own
	world.visible = false
	root.add_child(white(given.triangles))
	root.add_child(fog)
	fog.set_process(false)
	fog.update_now()
	await settle()
	var found := {"views": [], "start": texture(), "fade": []}
	camera.fov = 100
	for view: Array in given.views:
		camera.look_at_from_position(vector(view[0]), vector(view[1]), Vector3.RIGHT)
		var spots := []
		for point: Array in given.points:
			var spot := camera.unproject_position(vector(point))
			spots.append([-1, -1] if camera.is_position_behind(vector(point)) else [spot.x, spot.y])
		await settle()
		found.views.append({"frame": await frame(), "spots": spots})

	var viewer := Viewer.new()
	viewer.read(given.newcomer, "")
	root.add_child(viewer)
	fog.update_now()
	fog.fade_time = 1
	fog.overlay = false
	var patch := ColorRect.new()
	patch.size = Vector2(4, 4)
	var shader := Shader.new()
	shader.code = OWN_SHADER
	var material := ShaderMaterial.new()
	material.shader = shader
	material.set_shader_parameter("logic", viewer.position)
	fog.bind(material)
	patch.material = material
	root.add_child(patch)
	fog._process(0.004)  # on a slow machine, uploads take more than one frame
	for step in 6:
		await process_frame
		fog._process(0.2)
		await RenderingServer.frame_post_draw
		found.fade.append(root.get_texture().get_image().get_pixel(1, 1).r8)
	await settle()
	found.end = texture()
	found.uv = [fog.to_uv(viewer.position).x, fog.to_uv(viewer.position).y]
	return found


func settle() -> void:
	while true:
		await process_frame
		fog._process(1.0)
		await RenderingServer.frame_post_draw
		if fog._canvases.values().all(func(canvas: Fog.Canvas) -> bool: return canvas.is_at_rest()):
			return


func texture() -> String:
	return packed(fog.get_texture().get_image().get_data())


static func white(corners: Array) -> MeshInstance3D:
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	for corner: Array in corners:
		tool.add_vertex(vector(corner))
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	var instance := MeshInstance3D.new()
	instance.mesh = tool.commit()
	instance.material_override = material
	return instance
