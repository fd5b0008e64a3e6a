@tool
extends RefCounted
## A zone's warp. Points are in Godot's axes.

var error := ""


func _init(_printed: String, _number: int, _zone: Dictionary) -> void:
	pass


func unwarp(warped: Vector3, _near: Vector3) -> Vector3:
	return warped
