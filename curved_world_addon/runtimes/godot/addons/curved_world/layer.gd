@tool
extends Node3D
## One kind of a zone's content, which comes and goes with a window of chunks round the player.

const Zone := preload("zone.gd")

var zone: Zone
## The chunks in its window: for each index, the logic offset of each copy round a loop.
var held: Dictionary[Vector2i, PackedVector3Array] = {}

var _window: Rect2i


## Called each frame, after the zone has found the player and the camera.
func update() -> void:
	var window := _wanted_window()
	if window == _window:
		return
	_window = window
	var before := held
	held = zone.chunks_in(window)
	for index in before:
		if index not in held:
			_chunk_left(index)
	for index in held:
		if index not in before:
			_chunk_entered(index)
		elif held[index] != before[index]:
			_chunk_moved(index)


## The slots to hold.
func _wanted_window() -> Rect2i:
	return zone.window


func _chunk_entered(_index: Vector2i) -> void:
	pass


func _chunk_left(_index: Vector2i) -> void:
	pass


## Its offsets in [member held] have changed, as they do when the player crosses a loop's seam.
func _chunk_moved(_index: Vector2i) -> void:
	pass
