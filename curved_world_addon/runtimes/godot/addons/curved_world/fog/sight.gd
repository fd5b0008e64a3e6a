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
var _feet: int
var _home: int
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
	# Spans are in order of slope. Each is (ln, ld, hn, hd), with (rise, run) in the other list.
	var spans: Array[Vector4i] = [whole]
	var horizons: Array[Vector2i] = [Vector2i(-1, 0)]
	for d in range(1, firsts.size()):
		var next_spans: Array[Vector4i] = []
		var next_horizons: Array[Vector2i] = []
		var row := _home + d * ahead
		var twice := 2 * d
		var least := firsts[d]
		var most := lasts[d]
		# The span that is being joined. Its run is -1 while there is none.
		var joined := Vector4i.ZERO
		var joined_horizon := Vector2i(0, -1)
		for number in spans.size():
			var span := spans[number]
			var horizon := horizons[number]
			var first := maxi((twice * (span.y + span.x) + span.y) / (2 * span.y) - d, least)
			var last := mini(d - (twice * (span.w - span.z) + span.w) / (2 * span.w), most)
			var height_here := horizon.x * d
			for c in range(first, last + 1):
				var at := row + c * aside
				# Whole numbers, which doubles hold exactly. A hole's NaN fails both comparisons.
				var ground := floorf(HEIGHT_STEPS * _heights[at]) - _feet
				var next := horizon
				if not ground * horizon.y < height_here:
					if _walls[at] or (c * span.y >= d * span.x and c * span.w <= d * span.z):
						lit[at] = LIT
					if (ground - _eye) * horizon.y > height_here:
						next = Vector2i(int(ground) - _eye, d)
				if _walls[at]:
					continue
				var part := Vector4i(2 * c - 1, twice, 2 * c + 1, twice)
				if c == first:
					part.x = span.x
					part.y = span.y
				if c == last:
					part.z = span.z
					part.w = span.w
				if next == joined_horizon and joined.z * part.y == part.x * joined.w:
					joined.z = part.z
					joined.w = part.w
					continue
				if joined_horizon.y >= 0:
					next_spans.append(joined)
					next_horizons.append(joined_horizon)
				joined = part
				joined_horizon = next
		if joined_horizon.y < 0:
			return
		next_spans.append(joined)
		next_horizons.append(joined_horizon)
		spans = next_spans
		horizons = next_horizons
