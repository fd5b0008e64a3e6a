extends RefCounted
## A .pvs file. Once it is open, any thread may read it.
##
## What is refused reads as empty, and [code]file.error[/code] says why.

const FileContainer := preload("container.gd")
const Grid := preload("../grid.gd")
const Manifest := preload("manifest.gd")
const MAGIC := "CWPV"
## View cells to a section, which runs along a row.
const GROUP := 16
const MOST_STOREYS := 256
const FLOOR_HEAD := 16
const PAIR := [0.0, 0.0]
const HEAD := {
	"kernels": [{}],
	"cells": PAIR,
	"wraps": [false, false],
	"chunk_cells": 0.0,
	"size": 0.0,
	"storeys": 0.0,
	"follows_ground": false,
	"eye_height": 0.0,
	"eye_depth": 0.0,
	"camera_reach": 0.0,
	"record_bytes": 0.0,
	"windows":
	[{"kind": "", "side": 0.0, "whole": [false, false], "radius": 0.0, "width": PAIR, "bit": 0.0}],
}

var file: FileContainer
## Terrain cells along a view cell, and the columns and rows of view cells.
var size: int
var counts: Vector2i
var follows_ground: bool
var eye_height: float
var eye_depth: float
var camera_reach: float
## The chunks round the player that occlude, or zero if all do.
var near_window: Vector2i

var _grid: Grid
var _head: Dictionary
var _lock := Mutex.new()


## One window of one record: a bit for each square round the view cell.
class Bits:
	var data: PackedByteArray
	## Where the record's first byte is, and how far apart its bytes are.
	var offset: int
	var stride: int
	var bit: int
	var start: Vector2i
	var width: Vector2i
	## Squares round each loop, or 0 where there is none.
	var loop: Vector2i

	## The number of a square's bit in the record, or -1 outside the window.
	func find(square: Vector2i) -> int:
		var x := posmod(square.x - start.x, loop.x) if loop.x else square.x - start.x
		var y := posmod(square.y - start.y, loop.y) if loop.y else square.y - start.y
		return -1 if x < 0 or y < 0 or x >= width.x or y >= width.y else bit + y * width.x + x

	func is_set(at: int) -> bool:
		return at >= 0 and data[offset + (at >> 3) * stride] >> (at & 7) & 1


## What cannot be seen from one storey of one view cell.
class View:
	## Column, row and storey.
	var cell: Vector3i
	## For each kind, by the terrain cells along a square.
	var windows := {"chunks": {}, "props": {}, "far": {}, "nodes": {}}

	func hides(kind: String, side: int, square: Vector2i) -> bool:
		var bits: Bits = windows[kind].get(side)
		return bits != null and bits.is_set(bits.find(square))


func _init(container: FileContainer, grid: Grid, kernels: Array) -> void:
	file = container
	_grid = grid
	var json := JSON.new()
	if json.parse(file.read("HEAD").get_string_from_utf8()) or not Manifest.fits(json.data, HEAD):
		file.refuse("its header lacks a value")
		return
	_head = json.data
	size = _head.size
	follows_ground = _head.follows_ground
	eye_height = _head.eye_height
	eye_depth = _head.eye_depth
	camera_reach = _head.camera_reach
	if Manifest.fits(_head.get("near_window"), PAIR):
		near_window = _pair(_head.near_window)
	var unnamed := kernels.map(
		func(kernel: Dictionary) -> Dictionary: return kernel.merged({"name": ""}, true)
	)
	var layout := [_pair(_head.cells), _head.wraps, int(_head.chunk_cells), _head.kernels]
	if layout != [grid.cells, grid.wraps, grid.chunk_cells, unnamed]:
		file.refuse("it was baked for another terrain or warp")
	elif size < 1 or _head.storeys > MOST_STOREYS or not _head.windows.all(_fits_record):
		file.refuse("its view cells and windows do not fit together")
	else:
		counts = _squares(size)


## The group that holds a view cell.
static func group_of(cell: Vector2i) -> Vector2i:
	return Vector2i(floori(cell.x / float(GROUP)), cell.y)


## Each storey's section of a group, which is empty if none of it was baked.
func read_group(group: Vector2i) -> Array[PackedByteArray]:
	var storeys: Array[PackedByteArray] = []
	for storey: int in int(_head.storeys):
		var number := (storey * counts.y + group.y) * ceili(counts.x / float(GROUP)) + group.x
		storeys.append(_read("CELL", number, _width(group) * (8 + int(_head.record_bytes))))
	return storeys


## The first storey of a view cell for a camera at this height, or -1.
static func storey_at(storeys: Array[PackedByteArray], cell: Vector2i, height: float) -> int:
	var at := cell.x % GROUP * 8
	for storey in storeys.size():
		var data := storeys[storey]
		if data and data.decode_float(at) <= height and height <= data.decode_float(at + 4):
			return storey
	return -1


## The record of a (column, row, storey), from what [method read_group] gave.
func view(storeys: Array[PackedByteArray], cell: Vector3i) -> View:
	var found := View.new()
	found.cell = cell
	var plan := Vector2i(cell.x, cell.y)
	for window: Dictionary in _head.windows:
		var side: int = window.side
		var bits := Bits.new()
		bits.data = storeys[cell.z]
		bits.stride = _width(group_of(plan))
		bits.offset = 8 * bits.stride + cell.x % GROUP
		bits.bit = window.bit
		bits.width = _pair(window.width)
		bits.loop = _squares(side) * _pair(_grid.wraps)
		var middle := ((plan * 2 + Vector2i.ONE) * size + Vector2i.ONE * side) / (2 * side)
		var start := middle - Vector2i.ONE * int(window.radius)
		bits.start = start * (Vector2i.ONE - _pair(window.whole))
		found.windows.get_or_add(window.kind, {})[side] = bits
	return found


## A chunk's floor, which is empty if it has none.
func read_floor(index: Vector2i) -> PackedByteArray:
	var cells := _grid.extent(index)
	var number := index.y * _grid.chunk_counts.x + index.x
	return _read("FLOR", number, FLOOR_HEAD + 2 * cells.x * cells.y)


## The height under which a camera is in something solid. [param cell] is row × columns + column.
static func floor_at(section: PackedByteArray, cell: int) -> float:
	if not section:
		return -INF
	var at := FLOOR_HEAD + cell
	var steps := section[at] | section[at + ((section.size() - FLOOR_HEAD) >> 1)] << 8
	if steps == 0 or steps == 0xFFFF:
		return INF if steps else -INF
	return section.decode_double(0) + section.decode_double(8) * steps


func _read(tag: String, number: int, bytes: int) -> PackedByteArray:
	if not file.has(tag, number):
		return PackedByteArray()
	_lock.lock()
	var section := file.read(tag, number)
	if section.size() != bytes:
		file.refuse("its section %s %d has the wrong size" % [tag, number])
		section.clear()
	_lock.unlock()
	return section


func _fits_record(window: Dictionary) -> bool:
	var width := _pair(window.width)
	var end: float = window.bit + width.x * width.y
	return window.side >= 1 and window.bit >= 0 and end <= 8 * _head.record_bytes


func _width(group: Vector2i) -> int:
	return mini(GROUP, counts.x - group.x * GROUP)


func _squares(side: int) -> Vector2i:
	return (_grid.cells + Vector2i.ONE * (side - 1)) / side


static func _pair(values: Array) -> Vector2i:
	return Vector2i(int(values[0]), int(values[1]))
