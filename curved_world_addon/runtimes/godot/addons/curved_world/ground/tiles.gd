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


## Reads those of [param names] that the chunk has. [param mask] is the name of its paint among its
## masks. Safe on any thread.
static func read(zone: Zone, chunk: Dictionary, names: Array, mask := "") -> Images:
	var found := Images.new()
	for name: StringName in names:
		var files: Dictionary = chunk.get("masks" if name == PAINT else "textures", {})
		var file: Variant = files.get(BAKED.get(name, mask))
		if file is Dictionary:
			found.read(name, zone.path_of(file), file.get("checksum"))
	var light: Image = found.images.get(&"light_tile")
	if light:
		# RGBM's alpha is small, so mipmaps and filters that round it to 8 bits would show bands.
		light.clear_mipmaps()
		light.convert(Image.FORMAT_RGBAH)
		light.generate_mipmaps()
	return found


## The bit that tells a shader that it has this image.
static func bit(name: StringName) -> int:
	return 1 << (BAKED.size() if name == PAINT else BAKED.keys().find(name))


## How many metres a chunk's middle is from the player, round any loop.
static func urgency(zone: Zone, index: Vector2i) -> float:
	var cells := (Vector2(index) + Vector2(0.5, 0.5)) * zone.grid.chunk_cells
	var middle := zone.grid.to_logic * Vector3(cells.x, zone.focus.y, cells.y)
	var laps := zone.grid.laps_between(zone.focus, middle)
	return zone.focus.distance_to(middle - zone.grid.lap_shift(laps))
