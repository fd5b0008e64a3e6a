@tool
extends RefCounted
## The roads and decals over some chunks, as flat meshes in cells, for the run-time texture.

## Those of one more chunk of props are there.
signal loaded

const MeshSection := preload("../formats/mesh.gd")
const Manifest := preload("../formats/manifest.gd")
const PropFile := preload("../formats/props.gd")
const Look := preload("../props/look.gd")
const Palette := preload("palette.gd")
const Zone := preload("../zone.gd")
const SHADER := preload("decal.gdshader")

var _zone: Zone
var _file: PropFile
## For each chunk of ground, the chunks of props that reach over it, as (number, laps, laps).
var _reaching: Dictionary[Vector2i, Array] = {}
## By the number of a chunk of props: its decals, or null while they are read.
var _held := {}
var _materials: Dictionary[String, ShaderMaterial] = {}


func _init(zone: Zone) -> void:
	_zone = zone
	_file = zone.layers.props.file
	if _file.props.any(func(prop: Dictionary) -> bool: return prop.decal):
		for number in _file.chunks.size():
			var logic := Manifest.to_aabb(_file.chunks[number].logic_bounds)
			_list(number, zone.grid.from_logic * logic)


## Loads what lies over these chunks, and lets the rest go.
func hold(indices: Array) -> void:
	var before := _held
	_held = {}
	for index: Vector2i in indices:
		for reach: Vector3i in _reaching.get(index, []):
			if reach.x not in _held and reach.x not in before:
				var read := _read.bind(_zone, _file, reach.x, _zone.layers.props.materials.exported)
				_zone.world.jobs.submit(read, _arrived.bind(reach.x))
			_held[reach.x] = before.get(reach.x)


func covers(index: Vector2i) -> bool:
	var is_read := func(reach: Vector3i) -> bool: return _held[reach.x] != null
	return _reaching.get(index, []).all(is_read)


## Those over some cells of a chunk, lowest first. Each has a mesh, a material and a shift in cells.
func over(index: Vector2i, cells: Rect2) -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	for reach: Vector3i in _reaching.get(index, []):
		var shift := Vector2(Vector2i(reach.y, reach.z) * _zone.grid.cells)
		for decal: Dictionary in _held[reach.x]:
			if cells.intersects(Rect2(decal.cells.position + shift, decal.cells.size)):
				found.append(decal.merged({"shift": shift, "material": _material(decal.name)}))
	found.sort_custom(func(a: Dictionary, b: Dictionary) -> bool: return a.order < b.order)
	return found


func _list(number: int, cells: AABB) -> void:
	var grid := _zone.grid
	var first := Vector2i(grid.to_slots(grid.to_logic * cells.position).floor())
	var last := Vector2i(grid.to_slots(grid.to_logic * cells.end).floor())
	var copies := grid.chunks_in(Rect2i(first, last - first + Vector2i.ONE).intersection(
		Rect2i(-grid.chunk_counts, 3 * grid.chunk_counts)
	))
	for index in copies:
		for offset in copies[index]:
			var laps := -grid.laps_between(Vector3.ZERO, offset)
			_reaching.get_or_add(index, []).append(Vector3i(number, laps.x, laps.y))


## On a thread: a chunk's decals, one for each surface of each instance, or why it is refused.
static func _read(zone: Zone, file: PropFile, number: int, looks: Dictionary) -> Variant:
	var instances := file.read(file.chunks[number])
	var decals := []
	var heights := {}
	for batch in instances.batches:
		if not (batch.prop.decal and batch.prop.lods):
			continue
		var section := MeshSection.new(instances.file, batch.prop.lods[0])
		for surface in section.materials.size():
			var look: Look = looks.get(section.materials[surface], Look.new())
			var arrays := section.arrays(surface, look.uv_maps[0], look.colour)
			for instance in range(batch.first, batch.end):
				var to_cells := zone.grid.from_logic * instances.transform(instance)
				var points: PackedVector3Array = to_cells * arrays[Mesh.ARRAY_VERTEX]
				var decal := _flattened(arrays, points)
				var lift := snappedf(_lift(zone, points[points.size() >> 1], heights), 0.01)
				decal.order = Vector2(lift, -decal.cells.get_area())
				decal.name = section.materials[surface]
				decals.append(decal)
	return instances.file.error if instances.file.error else decals


## How far a point, in cells, is above the ground. [param heights] keeps the chunks that were read.
static func _lift(zone: Zone, point: Vector3, heights: Dictionary) -> float:
	var grid := zone.grid
	var at := grid.to_cells(grid.wrapped(grid.to_logic * point)).clamp(Vector2.ZERO, grid.cells)
	var cell := Vector2i(at).min(grid.cells - Vector2i.ONE)
	var index := Vector2i(Vector2(cell) / grid.chunk_cells)
	if index not in heights:
		heights[index] = zone.open_chunk(index).steps() if index in zone.chunks else []
	var steps: PackedInt32Array = heights[index]
	if not steps:
		return point.y
	var width := grid.extent(index).x + 1
	var first := cell.y % grid.chunk_cells * width + cell.x % grid.chunk_cells
	var south := lerpf(steps[first], steps[first + 1], at.x - cell.x)
	var north := lerpf(steps[first + width], steps[first + width + 1], at.x - cell.x)
	return point.y - lerpf(south, north, at.y - cell.y) * zone.record.height_step


static func _flattened(arrays: Array, points: PackedVector3Array) -> Dictionary:
	var flat := PackedVector2Array()
	var cells := Rect2(points[0].x, points[0].z, 0, 0)
	for point in points:
		flat.append(Vector2(point.x, point.z))
		cells = cells.expand(flat[-1])
	var data := []
	data.resize(Mesh.ARRAY_MAX)
	data[Mesh.ARRAY_VERTEX] = flat
	for kept: int in [Mesh.ARRAY_INDEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_COLOR]:
		data[kept] = arrays[kept]
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, data)
	return {"mesh": mesh, "cells": cells}


func _arrived(result: Variant, number: int) -> void:
	if result is String:
		_zone.world.fail(result)
	elif number in _held:
		_held[number] = result
		loaded.emit()


func _material(material_name: String) -> ShaderMaterial:
	if material_name not in _materials:
		var look := Palette.look_of(_zone, material_name)
		var material := ShaderMaterial.new()
		material.shader = SHADER
		for parameter in look.parameters:
			material.set_shader_parameter(parameter, look.parameters[parameter])
		material.set_shader_parameter(&"blends", "BLENDED" in look.defines)
		material.set_shader_parameter(&"has_colours", "LINEAR_COLOURS" in look.defines)
		if "CUT_OUT" not in look.defines:
			material.set_shader_parameter(&"alpha_cutoff", 0.0)
		_materials[material_name] = material
	return _materials[material_name]
