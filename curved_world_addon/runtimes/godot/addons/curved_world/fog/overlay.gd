extends MeshInstance3D
## Draws one zone's fog over the screen.

const Cells := preload("cells.gd")
const Zone := preload("../zone.gd")
const INCLUDE := "res://addons/curved_world/fog/overlay.gdshaderinc"
const RENDER_MODE := "unshaded, fog_disabled, cull_disabled, depth_test_disabled, depth_draw_never"

var _zone: Zone
var _cells: Cells
var _heights := Vector2(INF, -INF)
var _middle: Vector3
var _is_fixed_planet := false


func _init(zone: Zone, cells: Cells) -> void:
	_zone = zone
	_cells = cells
	mesh = QuadMesh.new()
	mesh.size = Vector2(2, 2)
	material_override = zone.warp.material(INCLUDE, RENDER_MODE)
	material_override.render_priority = Material.RENDER_PRIORITY_MAX
	custom_aabb = AABB(Vector3.ONE * -1e7, Vector3.ONE * 2e7)
	ignore_occlusion_culling = true
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	gi_mode = GI_MODE_DISABLED
	for chunk: Dictionary in zone.record.chunks:
		_heights.x = minf(_heights.x, chunk.logic_bounds[0][2])
		_heights.y = maxf(_heights.y, chunk.logic_bounds[1][2])
	_middle = cells.to_texture().affine_inverse() * Vector3(0.5, 0.5, 0)
	for kernel: Dictionary in zone.record.kernels:
		if kernel.kind == "spherify" and kernel.range == null:
			_is_fixed_planet = not zone.warp.is_following


## It covers the zone's ground and [param margin] metres all round it.
func update(colour: Color, margin: float) -> void:
	var spare := Vector3(margin / _cells.spacing[0], margin / _cells.spacing[1], margin)
	spare /= Vector3(_cells.size.x, _cells.size.y, 1)
	var material: ShaderMaterial = material_override
	material.set_shader_parameter(&"colour", colour)
	material.set_shader_parameter(&"least", Vector3(0, 0, _heights.x) - spare)
	material.set_shader_parameter(&"greatest", Vector3(1, 1, _heights.y) + spare)
	# The turn nearest the player could run on past a planet's far pole, where nothing is drawn.
	material.set_shader_parameter(&"first_guess", _middle if _is_fixed_planet else _zone.focus)
	material.set_shader_parameter(&"second_guess", _middle)
