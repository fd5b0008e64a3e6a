@tool
extends "../layer.gd"
## The materials of the ground: of chunks, of the far field and of the GPU terrain's patches.

const Lighting := preload("lighting.gd")

var lighting: Lighting
var _material: ShaderMaterial


func _ready() -> void:
	lighting = Lighting.new(zone)
	add_child(lighting)


func chunk_material(_index: Vector2i, _material_name := "") -> Material:
	return far_material()


func far_material() -> Material:
	if not _material:
		_material = zone.warp.material("res://addons/curved_world/ground/chunk.gdshaderinc", "world_vertex_coords")
	return _material


## Shades a material whose shader includes ground.gdshaderinc from the run-time texture and the
## tile cache, which are kept from now on. Null lets them go.
func bind_patches(_patches: ShaderMaterial) -> void:
	pass
