extends RefCounted
signal loaded
func _init(_z) -> void:
	pass
func hold(_a) -> void:
	pass
func covers(_a) -> bool:
	return true
func over(_a) -> Array[Dictionary]:
	return []
