@tool
extends RefCounted
## Loads a chunk's images as textures, for the materials that draw it.

## All of them are there.
signal loaded

const Images := preload("../formats/images.gd")
const Jobs := preload("../jobs.gd")
const Materials := preload("../props/materials.gd")
const Palette := preload("palette.gd")
const Tiles := preload("tiles.gd")
const Zone := preload("../zone.gd")
## Marks a material that has the props' shader.
const OF_PROPS := &"of_props"

var is_loaded := false
## By the name that they were asked for under.
var materials: Dictionary[String, ShaderMaterial] = {}

var _zone: Zone
var _job: Jobs.Job
var _uniforms := {}
var _present := 0


func _init(zone: Zone, index: Vector2i, palette: Palette, names: Array) -> void:
	_zone = zone
	_uniforms.chunk_layers = palette.layers_of(zone.chunks[index])
	var read := _read.bind(zone, index, palette.shown(names), palette.mask)
	_job = zone.world.jobs.submit(read, _upload, Tiles.urgency(zone, index))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_job.cancelled = true


func add(material_name: String, material: ShaderMaterial) -> void:
	materials[material_name] = material
	if is_loaded:
		_apply(material)


## On a thread: the images, and the size that the chunk's tile UVs are measured against.
static func _read(zone: Zone, index: Vector2i, names: Array, mask: String) -> Array:
	var found := Tiles.read(zone, zone.chunks[index], names, mask)
	var extent := zone.grid.extent(index)
	if zone.record.terrain == "mesh":
		var chunk := zone.open_chunk(index)
		extent = chunk.atlas_size()
		found.error = found.error if found.error else chunk.file.error
	return [found, index * zone.grid.chunk_cells, extent]


func _upload(result: Array) -> void:
	var found: Images = result[0]
	if found.error:
		return _zone.world.fail(found.error)
	_uniforms.chunk_corner = Vector2(result[1])
	_uniforms.chunk_extent = Vector2(result[2])
	for name: StringName in found.images:
		_zone.world.jobs.later(_upload_one.bind(name, found.images[name]))
	_zone.world.jobs.later(_finish)


func _upload_one(name: StringName, image: Image) -> void:
	_uniforms[name] = ImageTexture.create_from_image(image)
	_present |= Tiles.bit(name)


func _finish() -> void:
	is_loaded = true
	_uniforms.tiles_present = _present
	materials.values().map(_apply)
	loaded.emit()


func _apply(material: ShaderMaterial) -> void:
	if &"light_tile" in _uniforms and material.has_meta(OF_PROPS):
		Materials.give_tiles(material, _uniforms.light_tile, _uniforms.get(&"shadow_tile"))
	for name: StringName in _uniforms:
		material.set_shader_parameter(name, _uniforms[name])
