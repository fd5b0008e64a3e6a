@tool
extends RefCounted
## What all of a zone's ground shares: its splat layers and its far map.

## [member uniforms] has gained the images.
signal changed

const Images := preload("../formats/images.gd")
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

var uniforms := {&"plain_colour": GRASS}
var is_loaded := false

var _zone: Zone
var _table: Image


func _init(zone: Zone) -> void:
	_zone = zone
	var paint: Variant = zone.record.get("paint")
	var layers: Array = paint.layers if paint else []
	var sources := []  # each an Image, or the record of a file
	_table = Image.create_empty(4, maxi(layers.size(), 1), false, Image.FORMAT_RGBAF)
	for row in layers.size():
		_list_layer(row, layers[row], sources)
	uniforms.layer_count = layers.size()
	zone.world.jobs.submit(_read.bind(zone, sources), _upload, -INF)


func _list_layer(row: int, layer: Dictionary, sources: Array) -> void:
	var own: BaseMaterial3D = _zone.world.map.layers.get(layer.name) if _zone.world.map else null
	var tint := Color(layer.colour[0], layer.colour[1], layer.colour[2])
	_table.set_pixel(0, row, Color(own.albedo_color.srgb_to_linear(), own.roughness) if own else tint)
	for axis in 2:
		_table.set_pixel(1 + axis, row, Color(layer.uv[axis][0], layer.uv[axis][1], layer.uv[axis][2]))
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
	is_loaded = true
	changed.emit()
