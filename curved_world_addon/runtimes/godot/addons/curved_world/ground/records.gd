extends RefCounted
## What the ground needs of a zone's record, in the parts that an export may leave out.

const Faults := preload("../formats/faults.gd")
const Manifest := preload("../formats/manifest.gd")
const ROWS := [Manifest.POINT, Manifest.POINT]
const FILE := {"file": ""}
const LAYER := {"name": "", "colour": Manifest.POINT, "uv": ROWS, "textures": {}}
const SUN := {"direction": Manifest.POINT, "irradiance": Manifest.POINT}
const ZONE := {
	"paint": {"material": "", "uv_maps": {}, "colours": [""], "layers": [LAYER]},
	"surface": {"far_map": FILE},
	"lightmaps": {"mode": "", "space": "", "suns": [SUN]},
}
const CHUNK := {"textures": {}, "masks": {}, "layers": [0.0]}


static func are_sound(zone: Dictionary) -> bool:
	for key: String in ZONE:
		if zone.get(key) != null and not Manifest.fits(zone[key], ZONE[key]):
			return false
	for chunk: Dictionary in zone.chunks:
		for key: String in CHUNK:
			if key in chunk and not Manifest.fits(chunk[key], CHUNK[key]):
				return false
	if not zone.get("paint"):
		return true
	var files := []
	for layer: Dictionary in zone.paint.layers:
		files += layer.textures.values()
	return Manifest.fits(files, [FILE]) and Manifest.fits(zone.paint.uv_maps.values(), [ROWS])
