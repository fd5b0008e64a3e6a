extends RefCounted
## Reads the meshes of a zone's chunks and far field.

const Cut := preload("cut.gd")
const FarFile := preload("../formats/far.gd")
const Weights := preload("../formats/weights.gd")
const Zone := preload("../zone.gd")


## On a thread: the mesh of one of cut.gd's squares, or why its file is refused.
static func read(zone: Zone, far: FarFile, key: Vector3i, level: int) -> Variant:
	var two_sided := zone.world.two_sided
	if key.z != Cut.CHUNK:
		var node := far.node(key)
		if far.file.error:
			return far.file.error
		return node.to_mesh(two_sided)
	var chunk := zone.open_chunk(Vector2i(key.x, key.y))
	var ground := chunk.ground(level)
	if zone.record.terrain == "mesh" and not chunk.file.error:
		chunk.file.error = Weights.apply(zone, chunk.index, level, ground)
	var mesh: ArrayMesh = ground.to_mesh(two_sided)
	if chunk.file.error:
		return chunk.file.error
	return mesh
