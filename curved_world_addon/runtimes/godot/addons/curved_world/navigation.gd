@tool
class_name CurvedNavigation
extends Node3D
## Offers the flat ground and the props' colliders to a navigation bake, in the editor or in play.
##
## Put it under a [NavigationRegion3D], and keep the [CurvedWorld] outside that. It reads the
## export's files, so what is streamed in makes no difference. A navigation mesh's
## [member NavigationMesh.filter_baking_aabb] limits how much is read.

const Manifest := preload("formats/manifest.gd")
const MeshSection := preload("formats/mesh.gd")
const PropFile := preload("formats/props.gd")
const Solid := preload("terrain/solid.gd")
const World := preload("world.gd")
const Zone := preload("zone.gd")
## The most cells of ground that one bake reads.
const MOST_CELLS := 4096 * 1024

## Without one, it takes the first in the scene.
@export var world: World
## Whether the colliders of static props are in the way.
@export var include_props := true

var _parser: RID


func _enter_tree() -> void:
	_parser = NavigationServer3D.source_geometry_parser_create()
	NavigationServer3D.source_geometry_parser_set_callback(_parser, _parse)


func _exit_tree() -> void:
	NavigationServer3D.free_rid(_parser)


func _get_configuration_warnings() -> PackedStringArray:
	if not _found_world():
		return ["It needs a CurvedWorld in the scene."]
	if get_parent() is NavigationRegion3D and get_parent().is_ancestor_of(_found_world()):
		return ["Move the CurvedWorld out of the region, or its drawn LODs are baked too."]
	return []


## Adds the chunks and props that reach into a logic [param area], or all if that is empty.
## Returns why it could not, or nothing.
func add_geometry(source: NavigationMeshSourceGeometryData3D, area := AABB()) -> String:
	var found := _found_world()
	if not (found and found.zones):
		var early := "CurvedNavigation needs a CurvedWorld in the scene that is ready."
		return found.error if found and found.error else early
	var cells := 0
	for zone in found.zones:
		for index in zone.chunks:
			var extent := zone.grid.extent(index)
			cells += extent.x * extent.y * _places(zone, zone.chunks[index], area).size()
	if cells > MOST_CELLS:
		var advice := "Bake it in parts, each with a Baking AABB in its navigation mesh."
		return "The ground has %d cells, and one bake takes %d. %s" % [cells, MOST_CELLS, advice]
	for zone in found.zones:
		var error := _add_ground(source, zone, area)
		if not error and include_props and zone.record.get("props"):
			error = _add_props(source, zone, area)
		if error:
			return error
	return ""


func _found_world() -> World:
	if world or not is_inside_tree():
		return world
	return get_tree().get_first_node_in_group(World.GROUP)


func _parse(mesh: NavigationMesh, source: NavigationMeshSourceGeometryData3D, node: Node) -> void:
	if node != self:
		return
	var area := mesh.filter_baking_aabb
	if area.has_volume():
		area.position += mesh.filter_baking_aabb_offset
		var region := get_parent()
		while region and region is not NavigationRegion3D:
			region = region.get_parent()
		area = region.global_transform * area if region else area
	var error := add_geometry(source, area)
	if error:
		push_error(error)


## The moves that bring a record's bounds into the area. An area may run on past a loop's seam.
static func _places(zone: Zone, record: Dictionary, area: AABB) -> Array[Transform3D]:
	if not area.has_volume():
		return [Transform3D.IDENTITY]
	var places: Array[Transform3D] = []
	for lap in 9:
		var laps := Vector2i(lap % 3 - 1, floori(lap / 3.0) - 1)
		var shift := zone.grid.lap_shift(laps * Vector2i(zone.grid.wraps[0], zone.grid.wraps[1]))
		var place := Transform3D(Basis(), shift)
		if place not in places and area.intersects(place * Manifest.to_aabb(record.logic_bounds)):
			places.append(place)
	return places


func _add_ground(source: NavigationMeshSourceGeometryData3D, zone: Zone, area: AABB) -> String:
	for index in zone.chunks:
		var places := _places(zone, zone.chunks[index], area)
		if not places:
			continue
		var corner := index * zone.grid.chunk_cells
		var is_mesh: bool = zone.record.terrain == "mesh"
		var solid := Solid.new(zone.open_chunk(index), corner, zone.grid, is_mesh)
		if solid.error:
			return solid.error
		var faces := solid.faces(index)
		for place in places:
			if faces:
				source.add_faces(faces, place)
	return ""


func _add_props(source: NavigationMeshSourceGeometryData3D, zone: Zone, area: AABB) -> String:
	var file := PropFile.new(zone.open_file.bind(zone.record.props, PropFile.MAGIC))
	var shapes: Dictionary[Dictionary, PackedVector3Array] = {}
	for chunk: Dictionary in file.chunks:
		var places := _places(zone, chunk, area)
		if not places:
			continue
		var instances := file.read(chunk)
		for batch in instances.batches:
			for collider: Dictionary in batch.prop.colliders if batch.prop.get("static") else []:
				if collider not in shapes:
					var section := MeshSection.new(instances.file, collider.mesh)
					shapes[collider] = _faces(section, collider.shape)
				var faces := shapes[collider].duplicate()
				if batch.mirrored:
					faces.reverse()
				for instance in range(batch.first, batch.end) if faces else []:
					for place in places:
						source.add_faces(faces, place * instances.transform(instance))
		if instances.file.error:
			return instances.file.error
	return file.error


static func _faces(section: MeshSection, shape: String) -> PackedVector3Array:
	if shape != "convex" or section.positions.size() < 4:
		return section.faces()
	var hull := ConvexPolygonShape3D.new()
	hull.points = section.positions
	var filled := hull.get_debug_mesh().get_faces()
	return filled if filled else section.faces()  # a release build draws no hull's faces
