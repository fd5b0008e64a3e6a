extends RefCounted
## The .splat files of a mesh terrain. Safe on any thread.

const MeshSection := preload("mesh.gd")
const Zone := preload("../zone.gd")


## Puts the weights of the chunk's own layers in place of a LOD's `splat`. Returns why it cannot.
static func apply(zone: Zone, index: Vector2i, level: int, mesh: MeshSection) -> String:
	for entry: Dictionary in zone.record.paint.vertex_weights if zone.record.get("paint") else []:
		if Vector2i(entry.index[0], entry.index[1]) == index:
			var file := zone.open_file(entry, "CWSP")
			var bytes := file.read("WGHT", level)
			if bytes.size() != 4 * mesh.positions.size():
				file.refuse("its weights do not match the chunk's vertices")
				return file.error
			var channels: Array[PackedFloat32Array] = [[], [], [], []]
			for at in bytes.size():
				channels[at & 3].append(bytes[at] / 255.0)
			mesh.attributes["splat"] = channels
	return ""
