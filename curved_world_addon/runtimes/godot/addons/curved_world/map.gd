@tool
class_name CurvedMap
extends Resource
## The game's own materials and scenes, by the names that they have in Blender.
##
## Save it outside the export and addons/, where no build or install writes.

## In place of a material. A [BaseMaterial3D] is made to bend, and a [ShaderMaterial] is bound
## to the zone's warp.
@export var materials: Dictionary[String, Material] = {}
## In place of one of the ground's splat layers.
@export var layers: Dictionary[String, BaseMaterial3D] = {}
## In place of each instance of a prop, or at a marker.
@export var scenes: Dictionary[String, PackedScene] = {}
## What the speakers play, by the name of their sound's file.
@export var sounds: Dictionary[String, AudioStream] = {}
## Whether lamps become lights. Those that are baked never do, so that none is doubled.
@export var lamps := false


## A name without Blender's ".001".
static func plain_name(object_name: String) -> String:
	var ending := object_name.get_extension()
	return (
		object_name.get_basename()
		if ending.length() >= 3 and ending.is_valid_int()
		else object_name
	)


## A warning for each name here that none of a world's zones has.
func unknown_names(zones: Array) -> PackedStringArray:
	var known := {"materials": {}, "layers": {}, "scenes": {}, "sounds": {}}
	for zone: Node3D in zones:
		var paint: Variant = zone.record.get("paint")
		for layer: Dictionary in paint.get("layers", []) if paint else []:
			known.layers[layer.name] = true
		known.materials.merge(zone.layers.props.materials.exported)
		for prop: Dictionary in zone.layers.props.file.props:
			if not prop.merged:
				known.scenes[prop.name] = true
		for marker: Dictionary in zone.layers.markers.all:
			known.scenes.merge({marker.name: true, plain_name(marker.name): true})
			if marker.data.get("sound"):
				known.sounds[marker.data.sound] = true
	var warnings := PackedStringArray()
	for table: String in known:
		for key: String in get(table):
			if key not in known[table]:
				var warning := (
					'The map\'s %s have "%s", but the export has no such name.' % [table, key]
				)
				warnings.append(warning + _suggestion(key, known[table].keys()))
	return warnings


static func _suggestion(key: String, names: Array) -> String:
	var nearer := func(best: String, other: String) -> String:
		var wanted := key.to_lower()
		return (
			other
			if wanted.similarity(other.to_lower()) > wanted.similarity(best.to_lower())
			else best
		)
	return ' The nearest is "%s".' % names.reduce(nearer) if names else ""
