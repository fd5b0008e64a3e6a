@tool
extends "../layer.gd"
## The materials of the ground: of chunks, of the far field and of the GPU terrain's patches.

const ChunkImages := preload("chunk_images.gd")
const Composite := preload("composite.gd")
const Lighting := preload("lighting.gd")
const Materials := preload("../props/materials.gd")
const Palette := preload("palette.gd")
const Records := preload("records.gd")
const Rehearsal := preload("../rehearsal.gd")
const State := preload("state.gd")
const TileCache := preload("tile_cache.gd")
const Tiles := preload("tiles.gd")
const SHADER := preload("chunk.gdshaderinc")

var lighting: Lighting
var palette := Palette.new()
## Null unless patches are bound.
var composite: Composite
var cache: TileCache

var _chunks: Dictionary[Vector2i, ChunkImages] = {}
var _is_read := false
var _far: ShaderMaterial
var _patches: ShaderMaterial


func _ready() -> void:
	if not Records.are_sound(zone.record):
		var problem := "its paint, surface or light has a value missing or of the wrong kind"
		return zone.world.fail(Records.Faults.damaged("world.json", problem))
	lighting = Lighting.new(zone)
	add_child(lighting)
	palette.changed.connect(_dress_all)


## Takes in a new build: see reloading.gd.
func reload(_before: Dictionary, _chunks_before: Dictionary) -> bool:
	_is_read = false
	return true


func rehearse(rehearsal: Rehearsal) -> void:
	_read()
	if zone.record.get("far"):
		rehearsal.add(far_material(), false)


func update() -> void:
	if not _is_read:
		_read()
	if zone.window != _window:
		super()
		for index: Vector2i in _chunks.keys():
			if index not in held:
				_chunks.erase(index)
	lighting.update()
	if _patches:
		if not composite:
			composite = Composite.new(zone, self)
			add_child(composite)
			_dress_patches()
		cache.update()
		composite.update()
	var cells := zone.grid.to_cells(zone.grid.wrapped(zone.focus))
	lighting.state.put(State.FOCUS, Vector3(cells.x, cells.y, _reach(0)), _reach(1))


## For a mesh of a chunk, or one surface of a mesh terrain's. Its images follow in a few frames.
func chunk_material(index: Vector2i, material_name := "") -> Material:
	var paint: Variant = zone.record.get("paint")
	var named: String = paint.material if paint and not material_name else material_name
	if palette.mask != "splat" and named in zone.layers.props.materials.foreign:
		return zone.layers.props.materials.foreign[named]
	if index not in _chunks:
		_chunks[index] = _load_images(index)
	var images := _chunks[index]
	if material_name not in images.materials:
		images.add(material_name, _new_chunk_material(material_name))
	return images.materials[material_name]


func far_material() -> Material:
	if not _far:
		_far = _new_material([])
	return _far


## Shades a material whose shader includes ground.gdshaderinc from the run-time texture and the
## tile cache, which are kept from now on. Null lets them go.
func bind_patches(patches: ShaderMaterial) -> void:
	if patches and not _patches:
		cache = TileCache.new()
		cache.zone = zone
		cache.palette = palette
		cache.changed.connect(_dress_patches)
		add_child(cache)
	elif _patches and not patches:
		cache.free()
		if composite:
			composite.free()
		cache = null
		composite = null
	_patches = patches
	_dress_patches()


## Sets the uniforms that are the same all over the zone.
func dress(material: ShaderMaterial) -> void:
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


## It needs the props' layer, which is added later than this one. Materials that exist are kept.
func _read() -> void:
	_is_read = true
	palette.open(zone)
	lighting.measure()
	for index in _chunks:
		var materials := _chunks[index].materials
		_chunks[index] = _load_images(index)
		_chunks[index].materials = materials


func _load_images(index: Vector2i) -> ChunkImages:
	return ChunkImages.new(zone, index, palette, Tiles.BAKED.keys() + [Tiles.PAINT])


## Without layers, the props' shader draws what a surface tile cannot show: a game's own material,
## or a mesh terrain's textures.
func _new_chunk_material(named: String) -> ShaderMaterial:
	var is_mesh: bool = zone.record.terrain == "mesh"
	var materials: Materials = zone.layers.props.materials
	if is_mesh and not palette.mask and named in materials.exported:
		var look := Palette.look_of(zone, named)
		var is_plain := look == materials.exported[named] and "colour_map" not in look.parameters
		if not (is_plain and zone.record.get("surface")):
			var made := materials.of_look(look, "deform")
			made.set_meta(ChunkImages.OF_PROPS, true)
			return made
	return _new_material(["GROUND_MESH"] if is_mesh else [])


func _new_material(defines: Array) -> ShaderMaterial:
	var material := zone.warp.material(SHADER.resource_path, "world_vertex_coords", defines)
	dress(material)
	return material


func _dress_all() -> void:
	for images: ChunkImages in _chunks.values():
		for material: ShaderMaterial in images.materials.values():
			if not material.has_meta(ChunkImages.OF_PROPS):
				dress(material)
	if _far:
		dress(_far)
	_dress_patches()


func _dress_patches() -> void:
	if composite:
		dress(_patches)
		_set_all(_patches, cache.uniforms.merged({&"composite": composite.get_texture()}))


## How many cells from the player there are tiles along an axis, wherever the window has snapped to.
func _reach(axis: int) -> float:
	var grid := zone.grid
	var side := (cache.side() if _patches else zone.window_side())[axis]
	if not zone.record.get("far") or (grid.wraps[axis] and side >= grid.chunk_counts[axis]):
		return 1e9
	var cut_short := grid.chunk_counts[axis] * grid.chunk_cells - grid.cells[axis]
	var reach := (side - 1) * grid.chunk_cells / 2.0 - (cut_short if grid.wraps[axis] else 0)
	return maxf(reach, grid.chunk_cells / 2.0)


static func _set_all(material: ShaderMaterial, uniforms: Dictionary) -> void:
	for uniform: StringName in uniforms:
		material.set_shader_parameter(uniform, uniforms[uniform])
