extends Node3D
## Draws an export of Curved World Builder, bent, with each chunk at the LOD that its distance from
## the current camera allows.

## A file was refused. Nothing is drawn after this.
signal failed(message: String)

const Chunk := preload("chunk.gd")
const ChunkFile := preload("chunk_file.gd")
## What this reads of world.json. A list of one stands for a list of any length.
const POINT := [0.0, 0.0, 0.0]
const ZONE := {
	"name": "",
	"kernels": [{}],
	"terrain": "",
	"grid": {"cells": [0.0, 0.0], "spacing": [0.0, 0.0], "origin": [0.0, 0.0], "heading": 0.0},
	"chunk_cells": 0.0,
	"height_step": 0.0,
	"lods": [{"distance": 0.0}],
	"chunks": [CHUNK],
}
const CHUNK := {
	"index": [0.0, 0.0],
	"file": "",
	"checksum": 0.0,
	"triangles": [0.0],
	"logic_bounds": [POINT, POINT],
	"warped_bounds": [POINT, POINT],
}

## The folder with the shaders that were printed for the export, and its place.
@export_dir var printed := "res://addons/curved_world/printed"
## Whether the ground has an underside, for a camera that can leave the level.
@export var two_sided := false

var chunks: Array[Chunk] = []
## Why the export was refused, if it was.
var error := ""


func _ready() -> void:
	var problem := _load()
	if problem:
		_fail(problem)


func _process(_delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	if camera:
		show_lods_for(camera.global_position)


func show_lods_for(global_eye: Vector3) -> void:
	var eye := to_local(global_eye)
	for chunk in chunks:
		if not chunk.show_lod(chunk.lod_for(eye)):
			_fail(chunk.file.error)
			return


func _load() -> String:
	var index: Variant = _read_json(printed.path_join("index.json"))
	if not _fits(index, {"world": "", "kernels": [[{}]]}):
		return "%s has no printed shaders. Install the runtime again." % printed
	var path: String = index.world.path_join("world.json")
	if not FileAccess.file_exists(path):
		return "%s is missing. Build the world again." % path
	var manifest: Variant = _read_json(path)
	if not _fits(manifest, {"format": "", "version": 0.0}) or manifest.format != "curved-world":
		return ChunkFile.damaged(path, "it is not the JSON of a curved world")
	if manifest.version > ChunkFile.VERSION:
		return ChunkFile.too_new(path, manifest.version)
	if not _fits(manifest.get("zones"), [ZONE]):
		return ChunkFile.damaged(path, "a value is missing or of the wrong kind")
	if manifest.zones.map(func(zone: Dictionary) -> Array: return zone.kernels) != index.kernels:
		return "%s has other kernels than its shaders. Install the runtime again." % path
	var shader_name := "zone_%d_two_sided.gdshader" if two_sided else "zone_%d.gdshader"
	for number: int in manifest.zones.size():
		var shader: Shader = load(printed.path_join(shader_name % number))
		var problem := _add_zone(index.world, manifest.zones[number], shader)
		if problem:
			return problem
	return ""


func _add_zone(folder: String, zone: Dictionary, shader: Shader) -> String:
	var node := Node3D.new()
	node.name = zone.name if zone.name else "Zone"
	add_child(node)
	var material := ShaderMaterial.new()
	material.shader = shader
	var heights := Vector2(INF, -INF)
	for record: Dictionary in zone.chunks:
		if zone.terrain != "heightfield" or record.triangles.is_empty():
			return "%s is not a heightfield with meshes, which is all that this draws." % zone.name
		if record.file.is_absolute_path() or ".." in record.file.replace("\\", "/").split("/"):
			return ChunkFile.damaged(folder, "%s is outside it" % record.file)
		var chunk := Chunk.new(folder, zone, record)
		chunk.material_override = material
		node.add_child(chunk)
		chunks.append(chunk)
		if chunk.file.error:
			return chunk.file.error
		var bounds := Chunk.to_aabb(record.logic_bounds)
		heights = Vector2(minf(heights.x, bounds.position.y), maxf(heights.y, bounds.end.y))
	material.set_shader_parameter("height_range", heights)
	material.set_shader_parameter("grid_size", zone.grid.spacing[0] * 32.0)
	return ""


func _fail(message: String) -> void:
	error = message
	chunks = []
	hide()
	push_error(message)
	failed.emit(message)


static func _read_json(path: String) -> Variant:
	var json := JSON.new()
	return json.data if json.parse(FileAccess.get_file_as_string(path)) == OK else null


## Whether JSON data has at least the keys of [param shape], with values of the same types.
static func _fits(value: Variant, shape: Variant) -> bool:
	if typeof(value) != typeof(shape):
		return false
	if shape is Dictionary:
		return shape.keys().all(func(key: String) -> bool: return _fits(value.get(key), shape[key]))
	if shape is Array:
		var has_size: bool = shape.size() in [1, value.size()]
		return has_size and value.all(func(item: Variant) -> bool: return _fits(item, shape[0]))
	return true
