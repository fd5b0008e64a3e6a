extends RefCounted
## The heights of the window on the GPU: a pool of tiles, and a table of each chunk's tile.
##
## As the window scrolls, the chunks at its new edge take the tiles of those that left. No other
## tile is touched. The Compatibility renderer updates only whole layers, so the pool is an array.

const Grid := preload("../grid.gd")
## As many as every GPU has.
const MOST_LAYERS := 256

var capacity: int
## How many tiles have been filled.
var fills := 0

var _tiles: Dictionary[Vector2i, int] = {}  # the oldest first
var _across: int  # tiles along a layer
var _samples: int  # along a tile
var _blank: Image
var _layers: Dictionary[int, Image] = {}
var _pool := Texture2DArray.new()
var _table: Image
var _table_texture: ImageTexture


func _init(grid: Grid, tiles: int, material: ShaderMaterial) -> void:
	capacity = tiles
	_across = ceili(sqrt(float(capacity) / MOST_LAYERS))
	_samples = grid.chunk_cells + 1
	_blank = Image.create_empty(_across * _samples, _across * _samples, false, Image.FORMAT_RGBA8)
	var blanks: Array[Image] = []
	blanks.resize(ceili(float(capacity) / (_across * _across)))
	blanks.fill(_blank)
	_pool.create_from_images(blanks)
	_table = Image.create_empty(grid.chunk_counts.x, grid.chunk_counts.y, false, Image.FORMAT_RGBA8)
	_table_texture = ImageTexture.create_from_image(_table)
	material.set_shader_parameter(&"patch_heights", _pool)
	material.set_shader_parameter(&"patch_tiles", _table_texture)


## Stores a chunk's tile. If the pool is full, the oldest chunk that ranks lowest loses its own.
func fill(index: Vector2i, tile: Image, rank: Callable, is_shown: bool) -> void:
	var number: int = _tiles.get(index, _tiles.size())
	if number == capacity:
		var leaving := _least(rank)
		number = _tiles[leaving]
		_tiles.erase(leaving)
		_table.set_pixelv(leaving, Color(0, 0, 0, 0))
	_tiles[index] = number
	fills += 1
	var at := _place(number)
	if at.z not in _layers:
		_layers[at.z] = _blank.duplicate()
	var corner := Vector2i(at.x, at.y) * _samples
	_layers[at.z].blit_rect(tile, Rect2i(Vector2i.ZERO, tile.get_size()), corner)
	_pool.update_layer(_layers[at.z], at.z)
	_list(index, is_shown)
	_table_texture.update(_table)


## Hides the chunks for which [param shows] is false. Their neighbours still read their heights.
func show_only(shows: Callable) -> void:
	for index in _tiles:
		_list(index, shows.call(index))
	_table_texture.update(_table)


func _list(index: Vector2i, is_shown: bool) -> void:
	var at := (Vector3(_place(_tiles[index])) + Vector3.ONE / 4) / 255
	_table.set_pixelv(index, Color(at.x, at.y, at.z, 1.0 if is_shown else 0.5))


## A tile's column and row in its layer, and the layer.
func _place(number: int) -> Vector3i:
	@warning_ignore("integer_division")
	return Vector3i(number % _across, number / _across % _across, number / (_across * _across))


func _least(rank: Callable) -> Vector2i:
	var found: Vector2i
	var least := INF
	for index in _tiles:
		var own: int = rank.call(index)
		if own < least:
			found = index
			least = own
		if own == 0:
			break
	return found
