extends RefCounted
## The images that belong to one chunk, by the names of their uniforms.

const Images := preload("../formats/images.gd")
const Zone := preload("../zone.gd")
## Their names among a chunk's textures.
const BAKED := {
	&"albedo_tile": "albedo",
	&"normal_tile": "normal",
	&"light_tile": "lightmap_rgbm",
	&"shadow_tile": "shadow_mask",
	&"occlusion_tile": "occlusion",
}
const PAINT := &"paint_tile"


## Reads those of [param names] that the chunk has. Safe on any thread.
static func read(zone: Zone, chunk: Dictionary, names: Array) -> Images:
	var found := Images.new()
	for name: StringName in names:
		var file: Variant = entry(zone, chunk, name)
		if file is Dictionary:
			found.read(name, zone.path_of(file), file.get("checksum"))
	return found


## The record of an image's file, or null. The paint is the layers' weights, or else a colour.
static func entry(zone: Zone, chunk: Dictionary, name: StringName) -> Variant:
	if name != PAINT:
		return chunk.get("textures", {}).get(BAKED[name])
	var paint: Variant = zone.record.get("paint")
	if not paint or not (paint.layers or paint.colours):
		return null
	return chunk.get("masks", {}).get("splat" if paint.layers else "colour:%s" % paint.colours[0])
