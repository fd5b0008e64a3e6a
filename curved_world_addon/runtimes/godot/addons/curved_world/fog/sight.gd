extends RefCounted
## Symmetric shadowcasting in whole numbers, over a window of cells that holds the viewer.
##
## A span is a range of slopes that is still lit, from ln / ld to hn / hd. Among hills it also has
## the horizon, rise / run, that the ground has raised over it.

const LIT := -1  # opaque white, as a pixel
const HEIGHT_STEPS := 256

## Row by row, like the window's walls and heights.
var lit := PackedInt32Array()

var _walls: PackedByteArray
var _heights: PackedFloat32Array
var _home: int
var _feet: int
var _eye: int


## With no [param heights], only walls block. [param feet] and [param eye] are metres.
func _init(
	walls: PackedByteArray, home: int, heights: PackedFloat32Array, feet: float, eye: float
) -> void:
	_walls = walls
	_home = home
	lit.resize(walls.size())
	lit[home] = LIT
	if heights and is_finite(feet):
		_heights = heights
		_feet = floori(HEIGHT_STEPS * feet)
		_eye = floori(HEIGHT_STEPS * eye)


## Lights a quarter of the view, whose rows and columns are [param ahead] and [param aside] indices
## apart. Row d has the columns [param firsts][d] to [param lasts][d].
func cast(
	ahead: int, aside: int, firsts: PackedInt32Array, lasts: PackedInt32Array, span: Vector4i
) -> void:
	if _heights:
		_cast_among_hills(ahead, aside, firsts, lasts, span)
	else:
		_cast_level(ahead, aside, firsts, lasts, span)


@warning_ignore_start("integer_division")
func _cast_level(
	ahead: int, aside: int, firsts: PackedInt32Array, lasts: PackedInt32Array, whole: Vector4i
) -> void:
	var spans: Array[Vector4i] = [whole]
	for d in range(1, firsts.size()):
		var following: Array[Vector4i] = []
		var row := _home + d * ahead
		for span in spans:
			var ln := span.x
			var ld := span.y
			var hn := span.z
			var hd := span.w
			var first := maxi((2 * d * (ld + ln) + ld) / (2 * ld) - d, firsts[d])
			var last := mini(d - (2 * d * (hd - hn) + hd) / (2 * hd), lasts[d])
			if first > last:
				continue
			var start := row + first * aside
			var stop := row + last * aside
			# Only the two end cells can have their middles outside the span.
			var at_start := LIT if _walls[start] or first * ld >= d * ln else lit[start]
			var at_stop := LIT if _walls[stop] or last * hd <= d * hn else lit[stop]
			var open := start
			for at in range(start, stop + 1, aside):
				lit[at] = LIT
				if _walls[at]:
					var c := (at - row) / aside
					if at > open:
						following.append(Vector4i(ln, ld, 2 * c - 1, 2 * d))
					open = at + aside
					ln = 2 * c + 1
					ld = 2 * d
			lit[start] &= at_start
			lit[stop] &= at_stop
			if open <= stop:
				following.append(Vector4i(ln, ld, hn, hd))
		if not following:
			return
		spans = following


func _cast_among_hills(
	ahead: int, aside: int, firsts: PackedInt32Array, lasts: PackedInt32Array, whole: Vector4i
) -> void:
	var spans := PackedInt64Array([whole.x, whole.y, whole.z, whole.w, -1, 0])
	for d in range(1, firsts.size()):
		var following := PackedInt64Array()
		var row := _home + d * ahead
		for number in range(0, spans.size(), 6):
			var ln := spans[number]
			var ld := spans[number + 1]
			var hn := spans[number + 2]
			var hd := spans[number + 3]
			var rise := spans[number + 4]
			var run := spans[number + 5]
			var first := maxi((2 * d * (ld + ln) + ld) / (2 * ld) - d, firsts[d])
			var last := mini(d - (2 * d * (hd - hn) + hd) / (2 * hd), lasts[d])
			var horizon := rise * d
			var joins := false
			for c in range(first, last + 1):
				var at := row + c * aside
				var height := _heights[at]
				var hilly := is_finite(height)
				var ground := floori(HEIGHT_STEPS * height) - _feet if hilly else 0
				if not hilly or ground * run >= horizon:
					if _walls[at] or (c * ld >= d * ln and c * hd <= d * hn):
						lit[at] = LIT
				if _walls[at]:
					joins = false
					continue
				var raises := hilly and (ground - _eye) * run > horizon
				var low_n := ln if c == first else 2 * c - 1
				var low_d := ld if c == first else 2 * d
				var high_n := hn if c == last else 2 * c + 1
				var high_d := hd if c == last else 2 * d
				var new_rise := ground - _eye if raises else rise
				var new_run := d if raises else run
				if c == first:
					joins = following and following[-4] == ln and following[-3] == ld
				if joins and following[-2] == new_rise and following[-1] == new_run:
					following[-4] = high_n
					following[-3] = high_d
				else:
					following.append_array([low_n, low_d, high_n, high_d, new_rise, new_run])
				joins = true
		if not following:
			return
		spans = following
