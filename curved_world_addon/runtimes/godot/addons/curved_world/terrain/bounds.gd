extends RefCounted
## Works out pieces' warped bounds, a few in each frame. One that waits is never culled.

const Piece := preload("piece.gd")
const Zone := preload("../zone.gd")
const MICROSECONDS := 600

var _waiting: Dictionary[Piece, bool] = {}  # longest first


func renew(piece: Piece) -> void:
	if piece not in _waiting:
		_waiting[piece] = true
		piece.unbound()


func forget(piece: Piece) -> void:
	_waiting.erase(piece)


## Whether any piece has new bounds.
func update(zone: Zone) -> bool:
	var count := _waiting.size()
	var deadline := Time.get_ticks_usec() + MICROSECONDS
	for piece: Piece in _waiting.keys():
		if Time.get_ticks_usec() > deadline and not zone.world.is_loading_now:
			break
		_waiting.erase(piece)
		piece.bound(zone.warp)
		piece.due = 0
	return _waiting.size() != count
