@tool
extends "../layer.gd"
## The materials of the ground: of chunks, of the far field and of the GPU terrain's patches.

const ChunkImages := preload("chunk_images.gd")
const Composite := preload("composite.gd")
const Lighting := preload("lighting.gd")
const Palette := preload("palette.gd")
const State := preload("state.gd")
const TileCache := preload("tile_cache.gd")
const Tiles := preload("tiles.gd")
const SHADER := preload("chunk.gdshaderinc")

var lighting: Lighting
var palette: Palette
## Null unless patches are bound.
var composite: Composite
var cache: TileCache

var _chunks: Dictionary[Vector2i, ChunkImages] = {}
var _far: ShaderMaterial
var _patches: ShaderMaterial


func _ready() -> void:
	lighting = Lighting.new(zone)
	add_child(lighting)
	palette = Palette.new(zone)
	palette.changed.connect(_dress_all)


func update() -> void:
	if zone.window != _window:
		super()
		for index: Vector2i in _chunks.keys():
			if index not in held:
				_chunks.erase(index)
	lighting.update()
	if _patches:
		cache.update()
		composite.update()
	var cells := zone.grid.to_cells(zone.grid.wrapped(zone.focus))
	lighting.state.put(State.FOCUS, Vector3(cells.x, cells.y, _reach(0)), _reach(1))


## For a mesh of a chunk, or one surface of a mesh terrain's. Its images follow in a few frames.
func chunk_material(index: Vector2i, material_name := "") -> Material:
	if index not in _chunks:
		_chunks[index] = ChunkImages.new(zone, index, Tiles.BAKED.keys() + [Tiles.PAINT])
	var images := _chunks[index]
	if material_name not in images.materials:
		var defines := ["GROUND_MESH"] if zone.record.terrain == "mesh" else []
		images.add(material_name, _new_material(defines, material_name))
	return images.materials[material_name]


func far_material() -> Material:
	if not _far:
		_far = _new_material([], "")
	return _far


## Shades a material whose shader includes ground.gdshaderinc from the run-time texture and the
## tile cache, which are kept from now on. Null lets them go.
func bind_patches(patches: ShaderMaterial) -> void:
	if patches and not _patches:
		cache = TileCache.new()
		cache.zone = zone
		cache.changed.connect(_dress_patches)
		add_child(cache)
		composite = Composite.new(zone, self)
		add_child(composite)
	elif _patches and not patches:
		cache.free()
		composite.free()
		cache = null
		composite = null
	_patches = patches
	_dress_patches()


## Sets the uniforms that are the same all over the zone.
func dress(material: ShaderMaterial, _material_name := "") -> void:
	var grid := zone.grid
	var uniforms := {
		&"to_cells": Projection(grid.from_logic),
		&"from_cells": Projection(grid.to_logic),
		&"grid_cells": Vector2(grid.cells),
		&"grid_spacing": grid.spacing,
		&"grid_wraps": Vector2(grid.wraps[0], grid.wraps[1]),
		&"chunk_cells": float(grid.chunk_cells),
	}
	_set_all(material, uniforms.merged(palette.uniforms))
	lighting.bind(material)


func _new_material(defines: Array, material_name: String) -> ShaderMaterial:
	var material := zone.warp.material(SHADER.resource_path, "world_vertex_coords", defines)
	dress(material, material_name)
	return material


func _dress_all() -> void:
	for images: ChunkImages in _chunks.values():
		for material: ShaderMaterial in images.materials.values():
			_set_all(material, palette.uniforms)
	if _far:
		dress(_far)
	_dress_patches()


func _dress_patches() -> void:
	if _patches:
		dress(_patches)
		_set_all(_patches, cache.uniforms.merged({&"composite": composite.get_texture()}))


## How many cells from the player there are tiles along an axis, wherever the window has snapped to.
func _reach(axis: int) -> float:
	var grid := zone.grid
	var side := (cache.side() if _patches else zone.window.size)[axis]
	if not zone.record.get("far") or (grid.wraps[axis] and side >= grid.chunk_counts[axis]):
		return 1e9
	var cut_short := grid.chunk_counts[axis] * grid.chunk_cells - grid.cells[axis]
	var reach := (side - 1) * grid.chunk_cells / 2.0 - (cut_short if grid.wraps[axis] else 0)
	return maxf(reach, grid.chunk_cells / 2.0)


static func _set_all(material: ShaderMaterial, uniforms: Dictionary) -> void:
	for uniform: StringName in uniforms:
		material.set_shader_parameter(uniform, uniforms[uniform])
