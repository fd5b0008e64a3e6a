extends RefCounted
## Brings an open zone up to date with a new build, and keeps what that did not change.

const Zone := preload("zone.gd")
## The keys of a zone's record that its layers can take in. Any other change is to its frame.
const CONTENT := ["chunks", "far", "colliders", "paint", "surface", "props", "pvs", "fog"]
const LIGHT_CONTENT := ["inputs", "atlas", "probes"]


## Whether [param record] is of the same grid, chunks, warp and lighting as the zone's own.
static func fits(zone: Zone, record: Dictionary) -> bool:
	var is_same_frame := _frame(zone.record) == _frame(record)
	return not (zone.draws_patches or zone.wants_patches()) and is_same_frame


## A layer stays if it has a [code]reload[/code] that returns true. The others are made afresh.
static func apply(zone: Zone, record: Dictionary) -> void:
	var before := zone.record
	var chunks_before := zone.chunks
	zone.chunks = {}
	zone.open(zone.world, record, zone.warp)
	for layer_name: StringName in zone.layers.keys():
		var layer := zone.layers[layer_name]
		if zone.world.error:
			return
		if not (layer.has_method(&"reload") and layer.reload(before, chunks_before)):
			var fresh: Node3D = layer.get_script().new()
			layer.free()
			zone.add_layer(layer_name, fresh)


static func _frame(record: Dictionary) -> Array:
	var light: Variant = record.get("lightmaps")
	return [
		_without(record, CONTENT + ["lightmaps"]),
		_without(light, LIGHT_CONTENT) if light is Dictionary else null,
		record.chunks.map(func(chunk: Dictionary) -> Array: return chunk.index),
	]


static func _without(record: Dictionary, keys: Array) -> Dictionary:
	var rest := record.duplicate()
	for key: String in keys:
		rest.erase(key)
	return rest
