@tool
extends "../layer.gd"
## What the zone's PVS hides from the camera.

## The answers below have changed.
signal changed


func hides_chunk(_index: Vector2i) -> bool:
	return false


func hides_far(_depth: int, _column: int, _row: int) -> bool:
	return false


func hides_props(_index: Vector2i) -> bool:
	return false
