@tool
extends SubViewport
## The run-time texture: the paint round the player, with roads and decals, seen from above.
##
## It is a torus of pages that is never cleared, so a move draws only the new edge. Pages count on
## past a loop's seam, so the player's step back by a lap draws nothing.

const ChunkImages := preload("chunk_images.gd")
const Decals := preload("decals.gd")
const State := preload("state.gd")
const Tiles := preload("tiles.gd")
const Zone := preload("../zone.gd")
const SHADER := preload("composite.gdshader")
const PAGES := 16
const PAGE_METRES := 32.0
const PAGE_TEXELS := 128
const CORNERS: Array[Vector2] = [Vector2(0, 0), Vector2(1, 0), Vector2(1, 1), Vector2(0, 1)]

## How many texels have been drawn.
var refilled_texels := 0

var _zone: Zone
var _ground: Node3D
var _decals: Decals
var _window: Rect2i
## The player on the map, in cells, and how many times they have crossed each seam.
var _cells: Vector2
var _laps: Vector2i
var _chunks: Dictionary[Vector2i, ChunkImages] = {}
var _unfilled: Dictionary[Vector2i, bool] = {}  # true once it is queued
var _items: Dictionary[Vector2i, Array] = {}  # canvas items to be drawn, by place in the torus
var _drawn_with: Dictionary[Vector2i, Array] = {}  # the resources that must outlive them


func _init(zone: Zone, ground: Node3D) -> void:
	_zone = zone
	_ground = ground
	_cells = zone.grid.to_cells(zone.grid.wrapped(zone.focus))
	size = Vector2i.ONE * PAGES * PAGE_TEXELS
	disable_3d = true
	transparent_bg = true
	render_target_clear_mode = CLEAR_MODE_NEVER
	render_target_update_mode = UPDATE_DISABLED
	_decals = Decals.new(zone)
	_decals.loaded.connect(_queue_pages)
	ground.palette.changed.connect(_queue_pages)


func _enter_tree() -> void:
	RenderingServer.frame_post_draw.connect(_free_items)


func _exit_tree() -> void:
	RenderingServer.frame_post_draw.disconnect(_free_items)
	_free_items()


func update() -> void:
	var cells := _zone.grid.to_cells(_zone.grid.wrapped(_zone.focus))
	var wraps := Vector2i(_zone.grid.wraps[0], _zone.grid.wraps[1])
	_laps += Vector2i(((_cells - cells) / Vector2(_zone.grid.cells)).round()) * wraps
	_cells = cells
	var middle := Vector2i(roundi(_player(0) / PAGE_METRES), roundi(_player(1) / PAGE_METRES))
	var window := Rect2i(middle - Vector2i.ONE * (PAGES >> 1), Vector2i.ONE * PAGES)
	if window != _window:
		_scroll(window)
	_show_reach()


## In metres along an axis of the grid, counting on past the seam. A Vector2 would lose precision.
func _player(axis: int) -> float:
	return (_cells[axis] + _laps[axis] * _zone.grid.cells[axis]) * _zone.grid.spacing[axis]


func _scroll(window: Rect2i) -> void:
	for page: Vector2i in _unfilled.keys():
		if not window.has_point(page):
			_unfilled.erase(page)
	for row in range(window.position.y, window.end.y):
		for column in range(window.position.x, window.end.x):
			if not _window.has_point(Vector2i(column, row)):
				_unfilled[Vector2i(column, row)] = false
	_window = window
	var before := _chunks
	_chunks = {}
	for piece in _pieces(window):
		if piece.index in before:
			_chunks[piece.index] = before[piece.index]
		elif piece.index not in _chunks:
			_chunks[piece.index] = _load_chunk(piece.index)
	_decals.hold(_chunks.keys())
	_queue_pages()


func _load_chunk(index: Vector2i) -> ChunkImages:
	var images := ChunkImages.new(_zone, index, _ground.palette, [Tiles.PAINT, &"albedo_tile"])
	images.loaded.connect(_queue_pages)
	return images


## The parts of chunks in some pages. Each has the chunk's index, its cells on the map, and the
## transform from those to texels from the pages' corner.
func _pieces(pages: Rect2i) -> Array[Dictionary]:
	var pieces: Array[Dictionary] = []
	var scale := _zone.grid.spacing * PAGE_TEXELS / PAGE_METRES
	var columns := _spans(0, pages)
	for row in _spans(1, pages):
		for column in columns:
			var index := Vector2i(column.index, row.index)
			if index in _zone.chunks:
				var cells := Rect2(column.first, row.first, column.length, row.length)
				var to_texels := Transform2D(0, scale, 0, Vector2(column.shift, row.shift) * scale)
				pieces.append({"index": index, "cells": cells, "to_texels": to_texels})
	return pieces


## The same along one axis. The map's edges run on a little, for the filter's sake.
func _spans(axis: int, pages: Rect2i) -> Array[Dictionary]:
	var grid := _zone.grid
	var start := pages.position[axis] * PAGE_METRES / grid.spacing[axis]
	var end := pages.end[axis] * PAGE_METRES / grid.spacing[axis]
	var length := grid.cells[axis]
	var margin := 0.0 if grid.wraps[axis] else 4.0 / grid.spacing[axis]
	var spans: Array[Dictionary] = []
	var last := grid.chunk_counts[axis] - 1
	for lap in range(floori(start / length), ceili(end / length)) if grid.wraps[axis] else [0]:
		var low: float = start - lap * length
		var high: float = end - lap * length
		var lowest := clampi(floori(low / grid.chunk_cells), 0, last)
		for index in range(lowest, clampi(floori(high / grid.chunk_cells), 0, last) + 1):
			var first := maxf(low, index * grid.chunk_cells if index else -margin)
			var edge := (index + 1.0) * grid.chunk_cells if index < last else length + margin
			var count := minf(high, edge) - first
			if count > 0:
				spans.append({"index": index, "first": first, "length": count, "shift": -low})
	return spans


## Gives each waiting page a turn. One whose images are still missing waits for the next.
func _queue_pages() -> void:
	for page in _unfilled:
		if not _unfilled[page]:
			_unfilled[page] = true
			_zone.world.jobs.later(_fill.bind(page))


func _fill(page: Vector2i) -> void:
	if page not in _unfilled:
		return
	_unfilled[page] = false
	var pieces := _pieces(Rect2i(page, Vector2i.ONE))
	var is_ready := func(piece: Dictionary) -> bool:
		return _chunks[piece.index].is_loaded and _decals.covers(piece.index)
	if not (_ground.palette.is_loaded and pieces.all(is_ready)):
		return
	var place := Vector2i(posmod(page.x, PAGES), posmod(page.y, PAGES))
	_items.get(place, []).map(RenderingServer.free_rid)
	_items[place] = []
	_drawn_with[place] = []
	for piece in pieces:
		_draw_piece(place, piece)
	_unfilled.erase(page)
	refilled_texels += PAGE_TEXELS * PAGE_TEXELS
	render_target_update_mode = UPDATE_ONCE
	if not _unfilled:
		_show_reach()


func _draw_piece(place: Vector2i, piece: Dictionary) -> void:
	var images := _chunks[piece.index]
	if not images.materials:
		var material := ShaderMaterial.new()
		material.shader = SHADER
		_ground.dress(material)
		images.add("", material)
	var to_texels: Transform2D = piece.to_texels.translated(place * PAGE_TEXELS)
	# Whole texels, so that the pieces of a page meet exactly.
	var corner: Vector2 = (to_texels * piece.cells.position).round()
	var texels := Rect2(corner, (to_texels * piece.cells.end).round() - corner)
	var item := _add_item(place, find_world_2d().canvas, images.materials[""])
	RenderingServer.canvas_item_set_custom_rect(item, true, texels)
	RenderingServer.canvas_item_set_clip(item, true)
	var points := PackedVector2Array()
	var shares := PackedVector2Array()
	for unit in CORNERS:
		points.append(corner + unit * texels.size)
		var cells := to_texels.affine_inverse() * points[-1]
		cells -= Vector2(piece.index * _zone.grid.chunk_cells)
		shares.append(cells / Vector2(_zone.grid.extent(piece.index)))
	RenderingServer.canvas_item_add_primitive(item, points, [Color.WHITE], shares, RID())
	for decal in _decals.over(piece.index, piece.cells):
		var drawn := _add_item(place, item, decal.material)
		_drawn_with[place].append(decal.mesh)
		var shifted := to_texels.translated_local(decal.shift)
		RenderingServer.canvas_item_add_mesh(drawn, decal.mesh.get_rid(), shifted)


func _add_item(place: Vector2i, parent: RID, material: Material) -> RID:
	var item := RenderingServer.canvas_item_create()
	RenderingServer.canvas_item_set_parent(item, parent)
	RenderingServer.canvas_item_set_material(item, material.get_rid())
	RenderingServer.canvas_item_set_draw_index(item, _items[place].size())
	_items[place].append(item)
	_drawn_with[place].append(material)
	return item


func _free_items() -> void:
	for items: Array in _items.values():
		items.map(RenderingServer.free_rid)
	_items.clear()
	_drawn_with.clear()


## Tells the shader where the player is in the texture, and how far from there all is filled.
func _show_reach() -> void:
	var player := Vector2(_player(0), _player(1))
	var reach := (PAGES - 1) * PAGE_METRES / 2
	for page in _unfilled:
		var gap := ((Vector2(page) + Vector2(0.5, 0.5)) * PAGE_METRES - player).abs()
		reach = minf(reach, maxf(gap.x, gap.y) - PAGE_METRES / 2)
	var span := PAGES * PAGE_METRES
	var scroll := Vector3(fposmod(_player(0), span), fposmod(_player(1), span), reach)
	_ground.lighting.state.put(State.SCROLL, scroll, 0.0)
