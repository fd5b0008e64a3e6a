extends RefCounted
## What prop.gdshaderinc needs to look like a glTF material, or like one of Godot's.

const CHANNELS: Array[Vector4] = [
	Vector4(1, 0, 0, 0),
	Vector4(0, 1, 0, 0),
	Vector4(0, 0, 1, 0),
	Vector4(0, 0, 0, 1),
	Vector4(0.333, 0.333, 0.333, 0),
]
const GLTF_NEAREST := 9728
const GLTF_CLAMP := 33071

var render_modes := PackedStringArray(["skip_vertex_transform"])
var defines: Array[String] = []
var parameters: Dictionary[String, Variant] = {}
var priority := 0
## The names of the mesh's attributes that it reads.
var uv_maps: Array = [""]
var colour := ""


## [param texture] gives the Texture2D for an index of the document's images, and a colour to have
## until it is read.
func read_gltf(material: Dictionary, document: Dictionary, texture: Callable) -> void:
	var pbr: Dictionary = material.get("pbrMetallicRoughness", {})
	var extensions: Dictionary = material.get("extensions", {})
	var extras: Dictionary = material.get("extras", {})
	var base: Array = pbr.get("baseColorFactor", [1, 1, 1, 1])
	var glow: Array = material.get("emissiveFactor", [0, 0, 0])
	var strength: Dictionary = extensions.get("KHR_materials_emissive_strength", {})
	parameters = {
		"base_colour": Vector4(base[0], base[1], base[2], base[3]),
		"glow": Vector3(glow[0], glow[1], glow[2]) * strength.get("emissiveStrength", 1.0),
		"metallic": pbr.get("metallicFactor", 1.0),
		"roughness": pbr.get("roughnessFactor", 1.0),
		"specular": extensions.get("KHR_materials_specular", {}).get("specularFactor", 1.0) / 2.0,
		"normal_scale": material.get("normalTexture", {}).get("scale", 1.0),
		"alpha_cutoff": material.get("alphaCutoff", 0.5),
	}
	uv_maps = extras.get("uv_maps") if extras.get("uv_maps") else [""]
	_define_if(uv_maps.size() > 1, "SECOND_UV")
	if extras.get("colour") is String:
		colour = extras.colour
		defines.append("LINEAR_COLOURS")
	_define_if(material.get("alphaMode") == "MASK", "CUT_OUT")
	_define_if(material.get("alphaMode") == "BLEND", "BLENDED")
	if material.get("doubleSided"):
		render_modes.append("cull_disabled")
	if "KHR_materials_unlit" in extensions:
		render_modes.append("unshaded")
	var uses := {
		"glow": [material.get("emissiveTexture"), Color.BLACK],
		"normals": [material.get("normalTexture"), Color(0.5, 0.5, 1)],
		"metallic": [pbr.get("metallicRoughnessTexture"), Color.GREEN],
		"roughness": [pbr.get("metallicRoughnessTexture"), Color.GREEN],
		"colour": [pbr.get("baseColorTexture"), Color(0.5, 0.5, 0.5, 0)],
	}
	var sampler := {}
	for slot: String in uses:
		var use: Variant = uses[slot][0]
		if use:
			var entry: Dictionary = document.textures[int(use.index)]
			var moved: Dictionary = use.get("extensions", {}).get("KHR_texture_transform", {})
			var offset: Array = moved.get("offset", [0, 0])
			var scale: Array = moved.get("scale", [1, 1])
			var place := Transform2D(-moved.get("rotation", 0.0), Vector2(offset[0], offset[1]))
			place = place.scaled_local(Vector2(scale[0], scale[1]))
			var second: bool = moved.get("texCoord", use.get("texCoord", 0)) > 0
			_map(slot, texture.call(int(entry.source), uses[slot][1]), place, second)
			sampler = document.samplers[int(entry.sampler)] if "sampler" in entry else {}
	_sample(
		int(sampler.get("magFilter", 0)) == GLTF_NEAREST, int(sampler.get("wrapS", 0)) != GLTF_CLAMP
	)


func read_material(from: BaseMaterial3D) -> void:
	var base := from.albedo_color.srgb_to_linear()
	var place := Transform2D(0, Vector2(from.uv1_offset.x, from.uv1_offset.y))
	place = place.scaled_local(Vector2(from.uv1_scale.x, from.uv1_scale.y))
	priority = from.render_priority
	parameters = {
		"base_colour": Vector4(base.r, base.g, base.b, base.a),
		"metallic": from.metallic,
		"roughness": from.roughness,
		"specular": from.metallic_specular,
		"normal_scale": from.normal_scale,
		"alpha_cutoff": from.alpha_scissor_threshold,
	}
	_map("colour", from.albedo_texture, place)
	_map("normals", from.normal_texture if from.normal_enabled else null, place)
	if from is ORMMaterial3D:
		parameters.merge({"metallic": float(from.orm_texture != null), "roughness": 1.0}, true)
		_map("metallic", from.orm_texture, place)
		_map("roughness", from.orm_texture, place)
	else:
		parameters["metallic_channel"] = CHANNELS[from.metallic_texture_channel]
		parameters["roughness_channel"] = CHANNELS[from.roughness_texture_channel]
		_map("metallic", from.metallic_texture, place)
		_map("roughness", from.roughness_texture, place)
	if from.emission_enabled:
		var glow := from.emission.srgb_to_linear() * from.emission_energy_multiplier
		parameters["glow"] = Vector3(glow.r, glow.g, glow.b)
		_map("glow", from.emission_texture, place)
		if from.emission_texture and from.emission_operator == from.EMISSION_OP_ADD:
			parameters["glow_added"] = parameters["glow"]
			parameters["glow"] = Vector3.ONE * from.emission_energy_multiplier
	if from.vertex_color_use_as_albedo:
		defines.append("SRGB_COLOURS" if from.vertex_color_is_srgb else "LINEAR_COLOURS")
	var cuts := from.transparency in [from.TRANSPARENCY_ALPHA_SCISSOR, from.TRANSPARENCY_ALPHA_HASH]
	_define_if(from.transparency != from.TRANSPARENCY_DISABLED, "CUT_OUT" if cuts else "BLENDED")
	if from.transparency == from.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS:
		render_modes.append("depth_prepass_alpha")
	render_modes.append(["cull_back", "cull_front", "cull_disabled"][from.cull_mode])
	render_modes.append("blend_" + ["mix", "add", "sub", "mul", "premul_alpha"][from.blend_mode])
	if from.shading_mode == from.SHADING_MODE_UNSHADED:
		render_modes.append("unshaded")
	_sample(from.texture_filter % 2 == 0, from.texture_repeat)


func _map(slot: String, texture: Texture2D, place: Transform2D, second := false) -> void:
	if texture:
		var matrix := Projection.ZERO
		matrix[2 * int(second)] = Vector4(place.x.x, place.x.y, 0, 0)
		matrix[2 * int(second) + 1] = Vector4(place.y.x, place.y.y, 0, 0)
		defines.append(slot.to_upper() + "_MAP")
		parameters[slot + "_map"] = texture
		parameters[slot + "_matrix"] = matrix
		parameters[slot + "_offset"] = place.origin


func _sample(nearest: bool, repeats: bool) -> void:
	if defines.any(func(define: String) -> bool: return define.ends_with("_MAP")):
		var filter := "filter_nearest_mipmap" if nearest else "filter_linear_mipmap_anisotropic"
		defines.append("SAMPLING %s, repeat_%s" % [filter, "enable" if repeats else "disable"])


func _define_if(condition: bool, define: String) -> void:
	if condition:
		defines.append(define)
