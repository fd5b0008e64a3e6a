extends "res://checks.gd"

const Lit := preload("res://addons/curved_world/light/lit.gd")
const Map := preload("res://addons/curved_world/map.gd")
const Warpables := preload("res://addons/curved_world/warpable.gd")
## Green only if it has the warp's parameters.
const OWN_SHADER := """shader_type spatial;
render_mode unshaded;
#include "res://addons/curved_world/printed/zone_0.gdshaderinc"
void fragment() { ALBEDO = curved_is_off() ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0); }"""


func run() -> Variant:
	RenderingServer.set_default_clear_color(Color.BLACK)
	var world := add_world({"map": _map()})
	var zone := world.zones[0]
	var walker := _walker()
	var sun := DirectionalLight3D.new()
	root.add_child(sun)
	var results := []
	for view: Dictionary in given.views:
		_aim(view)
		sun.visible = "sun" in view
		sun.look_at_from_position(vector(view.get("sun", [1, 0, 0])), Vector3.ZERO)
		walker.visible = "walker" in view
		walker.position = vector(view.centre)
		zone.layers.terrain.visible = "ground" in view
		if "radius" in view:
			zone.warp.set_parameter("bend_1", "radius", view.radius)
		else:
			zone.warp.reset()
		# A change of the warp alone must show in the very next frame.
		if "radius" not in view or "settle" in view:
			world.load_now()
		var result := await frame()
		result.nodes = (
			zone.layers.props.find_children("*", "MultiMeshInstance3D", true, false).size()
		)
		result.light = []
		for at: int in view.get("points", []).size():
			var light := world.light_at(vector(view.points[at]), vector(view.normals[at]))
			result.light.append([light.r, light.g, light.b])
		results.append(result)
	return results


func _aim(view: Dictionary) -> void:
	var back: Vector3 = {"x": Vector3.RIGHT, "z": Vector3.UP}.get(view.along, Vector3(1, 0.2, 0))
	var up := Vector3.FORWARD if view.along == "z" else Vector3.UP
	camera.look_at_from_position(
		vector(view.centre) + back * view.distance, vector(view.centre), up
	)
	if view.size:
		camera.set_orthogonal(view.size, 0.05, 1000)
	else:
		camera.set_perspective(40, 0.05, 1000)


func _map() -> Map:
	var plain := StandardMaterial3D.new()
	plain.albedo_color = Color.CYAN
	plain.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	var own := ShaderMaterial.new()
	own.shader = Shader.new()
	own.shader.code = OWN_SHADER
	var map := Map.new()
	map.materials = {"Mapped": plain, "Shaded": own}
	return map


func _walker() -> Node3D:
	var body := Node3D.new()
	var carrier := Warpables.new()
	var model := MeshInstance3D.new()
	model.mesh = BoxMesh.new()
	model.material_override = StandardMaterial3D.new()
	model.material_override.albedo_color = Color(0.5, 0.5, 0.5).linear_to_srgb()
	carrier.add_child(model)
	body.add_child(carrier)
	body.add_child(Lit.new())
	root.add_child(body)
	return body
