extends RefCounted
## The ground of one chunk as it collides, in logic space, cut into tiles. Safe on any thread.
##
## Godot's height map shape has one diagonal for all cells, so tiles are triangles with the file's.

const ChunkFile := preload("../formats/chunk.gd")
const Grid := preload("../grid.gd")
const Samples := preload("../formats/samples.gd")
## A mesh terrain's floor may be this far over a point, and still count as under it.
const STEP_UP := 0.5

## Why the file was refused, if it was.
var error := ""

var _tiles: Grid
var _corner: Vector2i
var _cells: Vector2i
var _samples: Samples  # a heightfield's
var _binned: Dictionary[Vector2i, PackedVector3Array] = {}  # a mesh terrain's faces


## [param tiles] is the zone's grid with tiles for chunks. [param corner] is the south-west cell.
func _init(chunk: ChunkFile, corner: Vector2i, tiles: Grid, is_mesh: bool) -> void:
	_tiles = tiles
	_corner = corner
	_cells = chunk.cells
	if is_mesh:
		_bin(chunk.freeform_lod(0).faces())
	else:
		_samples = Samples.new(chunk, tiles.steps_to_logic.basis.y.y)
	error = chunk.file.error


## Three corners for each triangle of a tile, clockwise seen from outside.
func faces(tile: Vector2i) -> PackedVector3Array:
	if not _samples:
		return _binned.get(tile, PackedVector3Array())
	var first := tile * _tiles.chunk_cells - _corner
	var end := first + _tiles.extent(tile)
	var corners := PackedVector3Array()
	for row in range(first.y, end.y):
		for column in range(first.x, end.x):
			corners.append_array(_samples.faces(Vector2i(column, row), _corner))
	return _tiles.steps_to_logic * corners


## The height of the floor under a logic point on the map, or else of the lowest over it, or NAN.
func height(logic: Vector3) -> float:
	var place := _tiles.to_cells(logic)
	if _samples:
		return _samples.height(place - Vector2(_corner))
	var corners := faces(_tile_at(place))
	var under := -INF
	var over := INF
	for at in range(0, corners.size(), 3):
		var found := _height_on(corners[at], corners[at + 1], corners[at + 2], logic)
		if found <= logic.y + STEP_UP:
			under = maxf(under, found)
		elif found < over:
			over = found
	return under if is_finite(under) else over if is_finite(over) else NAN


## A triangle goes in every tile that its box reaches.
func _bin(corners: PackedVector3Array) -> void:
	var places := _tiles.from_logic * corners
	for at in range(0, corners.size(), 3):
		var low := places[at].min(places[at + 1]).min(places[at + 2])
		var high := places[at].max(places[at + 1]).max(places[at + 2])
		var first := _tile_at(Vector2(low.x, low.z))
		var last := _tile_at(Vector2(high.x, high.z))
		for row in range(first.y, last.y + 1):
			for column in range(first.x, last.x + 1):
				var bin: PackedVector3Array = _binned.get_or_add(
					Vector2i(column, row), PackedVector3Array()
				)
				bin.append_array(corners.slice(at, at + 3))


func _tile_at(place: Vector2) -> Vector2i:
	var cell := Vector2i(place.floor()).clamp(_corner, _corner + _cells - Vector2i.ONE)
	return cell / _tiles.chunk_cells


## NAN if the point is not over the triangle, or if that does not face up.
static func _height_on(a: Vector3, b: Vector3, c: Vector3, point: Vector3) -> float:
	var area := (c - a).cross(b - a).y
	var to_b := (c - a).cross(point - a).y / area
	var to_c := (point - a).cross(b - a).y / area
	if area <= 0 or minf(minf(to_b, to_c), 1 - to_b - to_c) < -1e-3:
		return NAN
	return a.y + to_b * (b.y - a.y) + to_c * (c.y - a.y)
