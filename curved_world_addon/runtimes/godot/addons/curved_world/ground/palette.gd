@tool
extends RefCounted
## What all of a zone's ground shares: its splat layers and its far map.

## [member uniforms] has gained the images.
signal changed

const Images := preload("../formats/images.gd")
const Look := preload("../props/look.gd")
const Zone := preload("../zone.gd")
## In the order of the layer table, with the property that stands for each in the game's map.
const KINDS := {
	"albedo": &"albedo_texture",
	"normal": &"normal_texture",
	"roughness": &"roughness_texture",
	"height": &"heightmap_texture",
}
## The layers' images share an array, so they all take the size of the largest, up to this.
const LARGEST_SIDE := 1024
const GRASS := Vector3(0.13, 0.2, 0.06)

var uniforms := {}
## The name of the chunks' mask that paints them, if one does.
var mask := ""
var is_loaded := false

var _zone: Zone
var _table: Image
## Whether the game's own material has the place of a heightfield's, near and far.
var _is_replaced := false


## Starts to read. The zone's props must be open.
func open(zone: Zone) -> void:
	_zone = zone
	uniforms = {&"plain_colour": GRASS, &"has_base": false, &"has_base_image": false}
	mask = ""
	_is_replaced = false
	var paint: Dictionary = zone.record.paint if zone.record.get("paint") else {}
	var layers: Array = paint.get("layers", [])
	var own_layers: Dictionary = zone.world.map.layers if zone.world.map else {}
	if layers:
		mask = "splat"
	elif zone.record.terrain == "mesh":
		uniforms.merge({&"has_base": true, &"base_colour": Vector4(0.8, 0.8, 0.8, 1)}, true)
	elif paint:
		var own: Material = zone.world.map.materials.get(paint.material) if zone.world.map else null
		_is_replaced = own is BaseMaterial3D
		if _is_replaced:
			layers = [_layer_for(own, paint)]
			own_layers = {"": own}
		else:
			_use_material(paint)
	var sources := []  # each an Image, or the record of a file
	_table = Image.create_empty(4, maxi(layers.size(), 1), false, Image.FORMAT_RGBAF)
	for row in layers.size():
		_list_layer(row, layers[row], own_layers.get(layers[row].name), sources)
	uniforms.layer_count = layers.size()
	zone.world.jobs.submit(_read.bind(zone, sources), _upload, -INF)


## Those of a chunk's images that are of use.
func shown(names: Array) -> Array:
	var hidden := &"albedo_tile" if _is_replaced else &""
	return names.filter(func(name: StringName) -> bool: return name != hidden)


## The layer of each channel of a chunk's weights, or -1.
func layers_of(chunk: Dictionary) -> Vector4i:
	var layers: Array = [0] if _is_replaced else chunk.get("layers", [])
	var found := -Vector4i.ONE
	for channel in mini(layers.size(), 4):
		found[channel] = mini(layers[channel], uniforms.layer_count - 1)
	return found


## What a material looks like: the game's own of that name, or else the export's, or else grey.
static func look_of(zone: Zone, material_name: String) -> Look:
	var own: Material = zone.world.map.materials.get(material_name) if zone.world.map else null
	var look := Look.new()
	look.parameters["base_colour"] = Vector4(0.8, 0.8, 0.8, 1)
	if own is BaseMaterial3D:
		look.read_material(own)
		return look
	return zone.layers.props.materials.exported.get(material_name, look)


## The two rows of a heightfield's UV map of this name, or else its first, or else metres.
static func _uv_rows(paint: Dictionary, map_name := "") -> Array:
	var first: Array = paint.uv_maps.values()[0] if paint.uv_maps else [[1, 0, 0], [0, 1, 0]]
	var rows: Array = paint.uv_maps.get(map_name, first)
	return rows.map(func(row: Array) -> Vector3: return Vector3(row[0], row[1], row[2]))


static func _layer_for(own: BaseMaterial3D, paint: Dictionary) -> Dictionary:
	var rows := _uv_rows(paint)
	var u: Vector3 = rows[0] * own.uv1_scale.x + Vector3.BACK * own.uv1_offset.x
	var v: Vector3 = rows[1] * own.uv1_scale.y - Vector3.BACK * (own.uv1_offset.y + own.uv1_scale.y)
	return {"name": "", "colour": [1, 1, 1], "uv": [u, v], "textures": {}}


func _use_material(paint: Dictionary) -> void:
	var look: Look = _zone.layers.props.materials.exported.get(paint.material)
	if paint.colours and (not look or "LINEAR_COLOURS" in look.defines):
		mask = "colour:%s" % (look.colour if look and look.colour else paint.colours[0])
	uniforms.has_base = look != null or mask != ""
	if look:
		var rows := _uv_rows(paint, look.uv_maps[0])
		uniforms.merge(look.parameters)
		uniforms.has_base_image = "colour_map" in look.parameters
		uniforms.base_u = rows[0]
		uniforms.base_v = rows[1]
		if not (mask or uniforms.has_base_image):
			var colour: Vector4 = look.parameters.base_colour
			uniforms.plain_colour = Vector3(colour.x, colour.y, colour.z)


func _list_layer(row: int, layer: Dictionary, own: BaseMaterial3D, sources: Array) -> void:
	var tint := Color(layer.colour[0], layer.colour[1], layer.colour[2])
	if own:
		tint = Color(own.albedo_color.srgb_to_linear(), own.roughness)
	_table.set_pixel(0, row, tint)
	for axis in 2:
		var uv: Variant = layer.uv[axis]
		_table.set_pixel(1 + axis, row, Color(uv[0], uv[1], uv[2]))
	var slots := []
	for kind: String in KINDS:
		var source: Variant = layer.textures.get(kind)
		if own:
			source = own.get(KINDS[kind]).get_image() if own.get(KINDS[kind]) else null
		if source != null and sources.find(source) < 0:
			sources.append(source)
		slots.append(sources.find(source))
	_table.set_pixel(3, row, Color(slots[0], slots[1], slots[2], slots[3]))


## On a thread: the layers' images by their slots, and the far map.
static func _read(zone: Zone, sources: Array) -> Images:
	var found := Images.new()
	var side := 1
	for slot in sources.size():
		var source: Variant = sources[slot]
		if source is Image:
			found.images[slot] = source.duplicate()
		elif not found.read(slot, zone.path_of(source), source.get("checksum")):
			return found
		side = maxi(side, maxi(found.images[slot].get_width(), found.images[slot].get_height()))
	side = mini(nearest_po2(side), LARGEST_SIDE)
	for image: Image in found.images.values():
		image.decompress()
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
		image.resize(side, side, Image.INTERPOLATE_TRILINEAR)
		image.generate_mipmaps()
	var surface: Variant = zone.record.get("surface")
	if surface:
		found.read(&"far_map", zone.path_of(surface.far_map), surface.far_map.get("checksum"))
	return found


func _upload(found: Images) -> void:
	if found.error:
		return _zone.world.fail(found.error)
	if &"far_map" in found.images:
		uniforms.far_map = ImageTexture.create_from_image(found.images[&"far_map"])
		found.images.erase(&"far_map")
	if found.images:
		uniforms.layer_images = Texture2DArray.new()
		uniforms.layer_images.create_from_images(found.images.values())
	uniforms.layer_table = ImageTexture.create_from_image(_table)
	if uniforms.layer_count:
		var colour := _table.get_pixel(0, 0)
		var albedo: Image = found.images.get(int(_table.get_pixel(3, 0).r))
		if albedo:
			var mean := albedo.get_data().slice(-4)  # its last mipmap
			colour *= Color.from_rgba8(mean[0], mean[1], mean[2]).srgb_to_linear()
		uniforms.plain_colour = Vector3(colour.r, colour.g, colour.b)
		if _is_replaced:
			var dot := Image.create_empty(1, 1, false, Image.FORMAT_RGB8)
			dot.fill(colour.linear_to_srgb())
			uniforms.far_map = ImageTexture.create_from_image(dot)
	is_loaded = true
	changed.emit()
