@tool
extends RefCounted
## Loads a chunk's images as textures, for the materials that draw it.

## All of them are there.
signal loaded

const Images := preload("../formats/images.gd")
const Jobs := preload("../jobs.gd")
const Tiles := preload("tiles.gd")
const Zone := preload("../zone.gd")

var is_loaded := false
## By the name that they were asked for under.
var materials: Dictionary[String, ShaderMaterial] = {}

var _zone: Zone
var _job: Jobs.Job
var _uniforms := {}
var _present := 0


func _init(zone: Zone, index: Vector2i, names: Array) -> void:
	_zone = zone
	var chunk := zone.chunks[index]
	var layers: Array = chunk.get("layers", [])
	if not layers and zone.record.get("paint") and zone.record.paint.layers:
		layers = [0]
	if layers:
		layers = layers + [layers[0], layers[0], layers[0]]
		_uniforms.chunk_layers = Vector4i(layers[0], layers[1], layers[2], layers[3])
	_job = zone.world.jobs.submit(_read.bind(zone, index, names), _upload, Tiles.urgency(zone, index))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_job.cancelled = true


func add(material_name: String, material: ShaderMaterial) -> void:
	materials[material_name] = material
	if is_loaded:
		_apply(material)


## On a thread: the images, and the size that the chunk's tile UVs are measured against.
static func _read(zone: Zone, index: Vector2i, names: Array) -> Array:
	var found := Tiles.read(zone, zone.chunks[index], names)
	var extent := zone.grid.extent(index)
	if zone.record.terrain == "mesh":
		var chunk := zone.open_chunk(index)
		extent = chunk.atlas_size()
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
	for name: StringName in _uniforms:
		material.set_shader_parameter(name, _uniforms[name])
