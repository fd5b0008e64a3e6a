extends RefCounted
## Reads world.json.

const Faults := preload("faults.gd")
## What every zone must have. A list of one stands for a list of any length.
const POINT := [0.0, 0.0, 0.0]
const ZONE := {
	"name": "",
	"kernels": [{}],
	"terrain": "",
	"grid": {"cells": [0.0, 0.0], "spacing": [0.0, 0.0], "origin": [0.0, 0.0], "heading": 0.0},
	"wraps": [false, false],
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
## What a zone must have if it is not null.
const OPTIONAL := {
	"far": {"file": "", "checksum": 0.0, "window": [0.0, 0.0]},
	"following": {"draw_distance": 0.0},
}
## In cells: along a chunk, and along a map.
const LARGEST_CHUNK := 4096
const MOST_CELLS := 1 << 24

## Why the export was refused, if it was.
var error := ""
var zones: Array = []


func _init(folder: String) -> void:
	error = _read(folder.path_join("world.json"))


func _read(path: String) -> String:
	if not FileAccess.file_exists(path):
		return Faults.missing(path)
	var manifest: Variant = read_json(path)
	if not fits(manifest, {"format": "", "version": 0.0}) or manifest.format != "curved-world":
		return Faults.damaged(path, "it is not the JSON of a curved world")
	if manifest.version > Faults.VERSION:
		return Faults.too_new(path, manifest.version)
	if not fits(manifest.get("zones"), [ZONE]):
		return Faults.damaged(path, "a value is missing or of the wrong kind")
	for zone: Dictionary in manifest.zones:
		for key: String in OPTIONAL:
			if zone.get(key) != null and not fits(zone[key], OPTIONAL[key]):
				return Faults.damaged(path, "a zone's %s is of the wrong kind" % key)
		if not _is_possible(zone):
			return Faults.damaged(path, "a zone has a size or a chunk that cannot be")
	zones = manifest.zones
	return ""


static func _is_possible(zone: Dictionary) -> bool:
	var size := int(zone.chunk_cells)
	var cells := Vector2(zone.grid.cells[0], zone.grid.cells[1])
	var lengths: Array = zone.grid.spacing + [zone.height_step]
	if size != nearest_po2(clampi(size, 1, LARGEST_CHUNK)) or lengths.min() <= 0 or not zone.lods:
		return false
	if cells != cells.clampf(1, MOST_CELLS):
		return false
	var map := Rect2(Vector2.ZERO, cells / size)
	return zone.chunks.all(
		func(chunk: Dictionary) -> bool:
			return map.has_point(Vector2(chunk.index[0], chunk.index[1]))
	)


static func read_json(path: String) -> Variant:
	var json := JSON.new()
	return json.data if json.parse(FileAccess.get_file_as_string(path)) == OK else null


## Whether JSON data has at least the keys of [param shape], with values of the same types.
static func fits(value: Variant, shape: Variant) -> bool:
	if typeof(value) != typeof(shape):
		return false
	if shape is Dictionary:
		return shape.keys().all(func(key: String) -> bool: return fits(value.get(key), shape[key]))
	if shape is Array:
		var has_size: bool = shape.size() in [1, value.size()]
		return has_size and value.all(func(item: Variant) -> bool: return fits(item, shape[0]))
	return true


## A point of a file, in Godot's axes.
static func to_point(xyz: Array) -> Vector3:
	return Vector3(xyz[0], xyz[2], -xyz[1])


## A file's [minimum, maximum], in Godot's axes.
static func to_aabb(bounds: Array) -> AABB:
	return AABB(to_point(bounds[0]), Vector3.ZERO).expand(to_point(bounds[1]))
