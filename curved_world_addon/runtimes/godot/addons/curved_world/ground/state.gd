@tool
extends RefCounted
## What changes in play, in one texture that all of a zone's materials share.

## As in state.gdshaderinc.
enum { SUN, SUN_AS_LIT, SUN_LIGHT, SKY, FOCUS, SCROLL, SIZE }

var texture: ImageTexture

var _image := Image.create_empty(SIZE, 1, false, Image.FORMAT_RGBAF)


func _init() -> void:
	texture = ImageTexture.create_from_image(_image)


func put(place: int, xyz: Vector3, w: float) -> void:
	var value := Color(xyz.x, xyz.y, xyz.z, w)
	if value != _image.get_pixel(place, 0):
		_image.set_pixel(place, 0, value)
		texture.update(_image)
