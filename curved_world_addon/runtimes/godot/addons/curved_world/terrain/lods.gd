extends RefCounted
## Chooses LODs by the export's distances: early enough to be read in time, and with hysteresis.

const Piece := preload("piece.gd")
## A finer LOD is asked for once this share of the distance would need it, and a coarser one once
## that share would allow it.
const REFINING := 0.8
const COARSENING := 0.7
## Metres that the eye may move between choices.
const STRIDE := 1.0

## Whether there must be a round though the eye has not moved.
var is_stale := true
## Whether the last round found a chunk that is drawn coarser than its distance allows.
var is_too_coarse := false
## How far the eye has gone, to compare with a piece's [code]due[/code].
var travelled := 0.0

var _distances := PackedFloat64Array()
var _eye: Vector3


func _init(records: Array) -> void:
	for lod: Dictionary in records:
		_distances.append(lod.distance)


## Whether the last round's choices still serve a warped eye.
func serves(eye: Vector3) -> bool:
	return eye.distance_to(_eye) <= STRIDE


func begin_round(eye: Vector3) -> void:
	travelled += eye.distance_to(_eye)
	_eye = eye
	is_stale = false
	is_too_coarse = false


## The LOD that a chunk should have. It also sets when the chunk is next due.
func choose(piece: Piece, distance: float) -> int:
	var safe := maxf(distance - STRIDE, 0.0)
	var level := _level_at(safe * REFINING)
	if piece.asked_level >= 0:
		level = clampi(piece.asked_level, _level_at(safe * COARSENING), level)
	var slack := safe - _distances[level] / REFINING if level else INF
	if level + 1 < _distances.size():
		slack = minf(slack, _distances[level + 1] / COARSENING - safe)
	if piece.level > level:
		slack = 0
		is_too_coarse = is_too_coarse or piece.level > _level_at(safe)
	piece.due = travelled + slack
	return level


func _level_at(distance: float) -> int:
	return maxi(_distances.bsearch(distance, false) - 1, 0)
