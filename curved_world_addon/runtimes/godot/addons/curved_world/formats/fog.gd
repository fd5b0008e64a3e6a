extends RefCounted
## Reads a zone's fog masks. Safe on any thread.

const FileContainer := preload("container.gd")
const Manifest := preload("manifest.gd")
const MAGIC := "CWFG"
const PAIR := [0.0, 0.0]
const VIEWER := {
	"position": PAIR,
	"radius": 0.0,
	"eye_height": 0.0,
	"shape": "",
	"heading": 0.0,
	"angle": 0.0,
	"width": 0.0,
}
const RECORD := {
	"file": "",
	"checksum": 0.0,
	"grid": {"cells": PAIR, "spacing": PAIR, "origin": PAIR, "heading": 0.0},
	"hills": false,
	"blurs": 0.0,
	"viewers": [VIEWER],
}
const SHAPES: Array[String] = ["circle", "cone", "rectangle"]
const HIDDEN_ALPHA := 255
const EXPLORED_ALPHA := 120

## Why the file was refused, if it was.
var error := ""
## Each image has a pixel for each cell, with row 0 in the south. This one is not 0 at obstacles.
var walls: Image
## Metres, or null if hills do not block sight.
var heights: Image
## The alphas, unblurred and with nothing in sight.
var explored: Image


## [param record] is the zone's "fog" in world.json, which must be sound.
func _init(path: String, record: Dictionary) -> void:
	var file := FileContainer.new(path, MAGIC, record.checksum)
	var cells := Vector2i(record.grid.cells[0], record.grid.cells[1])
	var hills: bool = record.hills
	var count := cells.x * cells.y
	var states := _section(file, "STAT", count)
	var blocked := _section(file, "WALL", count)
	var ground := _section(file, "HGHT", 4 * count) if hills else PackedByteArray()
	if states.count(0) + states.count(1) + states.count(2) != states.size():
		file.refuse("it has a state other than hidden, explored and visible")
	error = file.error
	if error:
		return
	walls = Image.create_from_data(cells.x, cells.y, false, Image.FORMAT_R8, blocked)
	if hills:
		heights = Image.create_from_data(cells.x, cells.y, false, Image.FORMAT_RF, ground)
	explored = Image.create_empty(cells.x, cells.y, false, Image.FORMAT_R8)
	explored.fill(Color8(EXPLORED_ALPHA, 0, 0))
	for row in cells.y:
		_hide_runs(states.slice(row * cells.x, (row + 1) * cells.x), row)


## Whether a zone's "fog" in world.json is well formed, and within the format's limits.
static func is_sound(record: Variant) -> bool:
	if not Manifest.fits(record, RECORD):
		return false
	var cells := Vector2(record.grid.cells[0], record.grid.cells[1])
	var spacing: Array = record.grid.spacing
	return (
		cells == cells.clampf(1, 16384)
		and cells.x * cells.y <= 1 << 26
		and spacing[0] > 0
		and absf(log(spacing[1] / spacing[0])) <= log(256)
		and record.blurs == clampf(record.blurs, 0, 16)
		and record.viewers.all(func(viewer: Dictionary) -> bool: return viewer.shape in SHAPES)
	)


static func _section(file: FileContainer, tag: String, size: int) -> PackedByteArray:
	var bytes := file.read(tag)
	if bytes.size() != size:
		file.refuse("its section %s does not fit the fog's grid" % tag)
	return bytes


func _hide_runs(states: PackedByteArray, row: int) -> void:
	var width := states.size()
	states.append_array([1, 2, 0])  # so that every search ends
	var start := states.find(0)
	var next_visible := -1
	var next_explored := -1
	while start < width:
		next_explored = states.find(1, start) if next_explored < start else next_explored
		next_visible = states.find(2, start) if next_visible < start else next_visible
		var stop := mini(next_explored, next_visible)
		explored.fill_rect(Rect2i(start, row, stop - start, 1), Color8(HIDDEN_ALPHA, 0, 0))
		start = states.find(0, stop)
