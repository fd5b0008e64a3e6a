extends RefCounted
## The state of each cell, as its alpha. Use it from one thread at a time.
##
## It is handed out in square tiles, each with the rim of neighbours that its blur needs, so the
## work of a change does not grow with the map. Image's masked copies do the work of each cell.

const Cells := preload("cells.gd")
const Masks := preload("../formats/fog.gd")
const View := preload("view.gd")
const TILE := 64

var _cells: Cells
var _rim: int
var _alphas: Image
var _views_by_tile: Dictionary[Vector2i, Dictionary] = {}


func _init(cells: Cells, rim: int) -> void:
	_cells = cells
	_rim = rim


## Swaps some views for others, and returns the tiles that this may have changed. With
## [param explored] it starts afresh from that image, and returns all that are not wholly hidden.
func change(gone: Array[View], come: Array[View], explored: Image) -> Dictionary[Vector2i, Image]:
	var stale: Dictionary[Vector2i, bool] = {}
	for view in gone:
		_paint(view, Masks.EXPLORED_ALPHA)
		for tile in _tiles_near(view.area):
			_views_by_tile[tile].erase(view)
			stale[tile] = true
	for view in come:
		for tile in _tiles_near(view.area):
			_views_by_tile.get_or_add(tile, {})[view] = true
			stale[tile] = true
	if explored:
		_alphas = explored
		for tile in _tiles_near(Rect2i(Vector2i.ZERO, _cells.size)):
			stale[tile] = true
	var neighbours := {}
	for tile in stale:
		neighbours.merge(_views_by_tile.get(tile, {}))
	for view: View in neighbours:
		_paint(view, 0)
	var tiles: Dictionary[Vector2i, Image] = {}
	for tile in stale:
		var image := _cut(tile)
		if not explored or image.get_data().count(Masks.HIDDEN_ALPHA) < image.get_data_size():
			tiles[tile] = image
	return tiles


## The alphas with nothing in sight, row by row.
func explored_alphas() -> PackedByteArray:
	var alphas := _alphas.get_data()
	var at := alphas.find(0)
	while at >= 0:
		alphas[at] = Masks.EXPLORED_ALPHA
		at = alphas.find(0, at)
	return alphas


func _paint(view: View, alpha: int) -> void:
	var size := view.area.size
	var paint := Image.create_empty(size.x, size.y, false, Image.FORMAT_R8)
	if alpha:
		paint.fill(Color8(alpha, 0, 0))
	for copy in _cells.copies(view.area):
		var inside := copy.intersection(Rect2i(Vector2i.ZERO, _cells.size))
		var part := Rect2i(inside.position - copy.position, inside.size)
		_alphas.blit_rect_mask(paint, view.mask, part, inside.position)


@warning_ignore_start("integer_division")
func _tiles_near(area: Rect2i) -> Array[Vector2i]:
	var found: Array[Vector2i] = []
	for copy in _cells.copies(area.grow(_rim)):
		var inside := copy.intersection(Rect2i(Vector2i.ZERO, _cells.size))
		for row in range(inside.position.y / TILE, (inside.end.y - 1) / TILE + 1):
			for column in range(inside.position.x / TILE, (inside.end.x - 1) / TILE + 1):
				found.append(Vector2i(column, row))
	return found


func _cut(tile: Vector2i) -> Image:
	var area := Rect2i(tile * TILE, (_cells.size - tile * TILE).mini(TILE)).grow(_rim)
	var image := _cells.cut(_alphas, area, 1.0)
	# One wide blur of a mirrored rim equals many small ones that each repeat the edge.
	for axis in 2:
		var count := _cells.size[axis]
		if _cells.wraps[axis] or (area.position[axis] >= 0 and area.end[axis] <= count):
			continue
		for line: int in range(area.position[axis], 0) + range(count, area.end[axis]):
			var folded := posmod(line, 2 * count)
			var from := Rect2i(Vector2i.ZERO, area.size)
			from.position[axis] = mini(folded, 2 * count - 1 - folded) - area.position[axis]
			from.size[axis] = 1
			var to := Vector2i.ZERO
			to[axis] = line - area.position[axis]
			image.blit_rect(image.get_region(from), Rect2i(Vector2i.ZERO, from.size), to)
	return image
