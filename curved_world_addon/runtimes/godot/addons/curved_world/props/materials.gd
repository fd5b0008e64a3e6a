extends RefCounted
## A zone's materials: those of materials.gltf, and the game's own in their place.

const Faults := preload("../formats/faults.gd")
const Images := preload("../formats/images.gd")
const Look := preload("look.gd")
const Manifest := preload("../formats/manifest.gd")
const PropFile := preload("../formats/props.gd")
const Zone := preload("../zone.gd")
enum LitBy { GUESS, PROBES, TILE }
const SHADER := preload("prop.gdshaderinc")
const RECORD := {"file": "", "checksum": 0.0, "textures": [{"file": "", "checksum": 0.0}]}

## Why materials.gltf was refused, if it was.
var error := ""
## The names in materials.gltf, with the attributes that each one reads.
var exported: Dictionary[String, Look] = {}
## The names for which the game has a shader of its own.
var foreign: Dictionary[String, Material] = {}

var _zone: Zone
var _mapped: Dictionary[String, Look] = {}
var _plain := Look.new()
var _textures: Dictionary[int, ImageTexture] = {}


func _init(zone: Zone) -> void:
	_zone = zone
	_plain.parameters["base_colour"] = Vector4(0.8, 0.8, 0.8, 1)
	_plain.render_modes.append("cull_disabled")
	var props: Variant = zone.record.get("props")
	if props is Dictionary and props.get("materials") != null:
		error = _read(props.materials)
	for material_name: String in zone.world.map.materials if zone.world.map else {}:
		var own := zone.world.map.materials[material_name]
		if own is BaseMaterial3D:
			_mapped[material_name] = Look.new()
			_mapped[material_name].read_material(own)
		elif own is ShaderMaterial and material_name in exported:
			foreign[material_name] = own
			zone.warp.bind(own)


## A new material for a name, unless it is one of [member foreign].
func named(material_name: String, follow: String, defines := []) -> Material:
	if material_name in foreign:
		return foreign[material_name]
	var look: Look = _mapped.get(material_name, exported.get(material_name, _plain))
	return of_look(look, follow, defines)


func of_look(look: Look, follow: String, defines := []) -> ShaderMaterial:
	var all := ["FOLLOW %d" % PropFile.FOLLOW_MODES.find(follow)] + look.defines + defines
	var made := _zone.warp.material(SHADER.resource_path, ", ".join(look.render_modes), all)
	made.render_priority = look.priority
	for parameter in look.parameters:
		made.set_shader_parameter(parameter, look.parameters[parameter])
	_zone.layers.ground.lighting.bind(made)
	return made


## Those for drawing a prop's instances.
static func defines_for(prop: Dictionary, has_anchors: bool) -> Array:
	var defines := ["INSTANCED", "OWN_ANCHORS"] if has_anchors else ["INSTANCED"]
	return defines + (["DECAL"] if prop.decal else [])


## Lights one of ours from a lightmap and, if there is one, a shadow mask.
static func give_tiles(material: ShaderMaterial, light: Texture2D, shadow: Texture2D) -> void:
	material.set_shader_parameter(&"lit_by", LitBy.TILE)
	material.set_shader_parameter(&"light_tile", light)
	material.set_shader_parameter(&"shadow_tile", shadow)
	material.set_shader_parameter(&"has_shadow_tile", shadow != null)


func _read(record: Variant) -> String:
	if not Manifest.fits(record, RECORD):
		return Faults.damaged("world.json", "its materials have a value missing")
	var path := _zone.path_of(record)
	if not FileAccess.file_exists(path):
		return Faults.missing(path)
	var bytes := FileAccess.get_file_as_bytes(path)
	if not bytes or Images.crc32(bytes) != record.checksum:
		return Faults.damaged(path, "it fails its checksum")
	var document: Variant = Manifest.read_json(path)
	if not Manifest.fits(document, {"materials": [{"name": ""}]}):
		return Faults.damaged(path, "it is not a glTF file with named materials")
	var checksums := {}
	for entry: Dictionary in record.textures:
		checksums[entry.file] = entry.checksum
	var texture := func(number: int, meanwhile: Color) -> Texture2D:
		var file: String = record.file.get_base_dir().path_join(
			document.images[number].uri.uri_file_decode()
		)
		return _texture(number, _zone.path_of({"file": file}), checksums.get(file), meanwhile)
	for material: Dictionary in document.materials:
		exported[material.name] = Look.new()
		exported[material.name].read_gltf(material, document, texture)
	return ""


func _texture(number: int, path: String, checksum: Variant, meanwhile: Color) -> Texture2D:
	if number not in _textures:
		var dot := Image.create_empty(1, 1, false, Image.FORMAT_RGBA8)
		dot.fill(meanwhile)
		_textures[number] = ImageTexture.create_from_image(dot)
		var read := Images.new()
		var show := func(image: Image) -> void:
			if image:
				_textures[number].set_image(image)
			else:
				_zone.world.fail(read.error)
		_zone.world.jobs.submit(func() -> Image: return read.read(0, path, checksum), show)
	return _textures[number]
