extends "res://checks.gd"

const ChunkFile := preload("res://addons/curved_world/formats/chunk.gd")
const Cut := preload("res://addons/curved_world/terrain/cut.gd")
const FarFile := preload("res://addons/curved_world/formats/far.gd")


func run() -> Variant:
	var results := {"refusals": {}}
	for title: String in given.worlds:
		var world := add_world(given.worlds[title])
		var zone := world.zones[0]
		var read := _freeform if zone.record.terrain == "mesh" else _heightfield
		results[title] = {"chunks": zone.chunks.keys().map(zone.open_chunk).map(read)}
		if zone.record.far:
			results[title].merge(_far(zone))
		world.free()
	for title: String in given.damaged:
		var world := add_world(given.damaged[title])
		await process_frame
		results.refusals[title] = [world.error, world.zones.size()]
		world.free()
	return results


func _heightfield(chunk: ChunkFile) -> Dictionary:
	var lods := []
	while chunk.file.has("MESH", lods.size()):
		lods.append(_surface(chunk.lod(lods.size()).to_mesh().surface_get_arrays(0)))
	var table := chunk.node_table()
	return {
		"lods": lods,
		"steps": packed(chunk.steps()),
		"masks": [packed(chunk.holes()), packed(chunk.flips())],
		"nodes": packed(table.low + table.high + table.errors),
		"collider": packed(chunk.collider()) if chunk.file.has("COLL") else "",
	}


func _freeform(chunk: ChunkFile) -> Dictionary:
	var mesh := chunk.freeform_lod(0).to_mesh()
	var surfaces := {}
	for surface in mesh.get_surface_count():
		surfaces[mesh.surface_get_name(surface)] = _surface(mesh.surface_get_arrays(surface))
	return surfaces


func _far(zone: World.Zone) -> Dictionary:
	var far := FarFile.new(zone.open_file(zone.record.far, FarFile.MAGIC), zone.grid)
	var nodes := []
	for key in far.warped_bounds:
		nodes.append(_surface(far.node(key).to_mesh().surface_get_arrays(0)))
	var cuts := []
	for at: Array in given.windows:
		var keys := Cut.far_nodes(zone.grid, far.root_depth, Rect2i(at[0], at[1], at[2], at[3]))
		cuts.append(keys.map(func(key: Vector3i) -> Array: return [key.z, key.x, key.y]))
	return {"far": nodes, "cuts": cuts}


func _surface(arrays: Array) -> Array:
	var kinds := [Mesh.ARRAY_VERTEX, Mesh.ARRAY_NORMAL, Mesh.ARRAY_INDEX]
	kinds += [Mesh.ARRAY_TEX_UV, Mesh.ARRAY_TEX_UV2]
	return kinds.map(func(kind: int) -> String: return packed(arrays[kind]) if arrays[kind] else "")
