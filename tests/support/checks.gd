extends SceneTree
## The base of a test's script. What its run() returns goes back to Python as JSON.

const World := preload("res://addons/curved_world/world.gd")

var given: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://given.json"))
var camera := Camera3D.new()


func _initialize() -> void:
	root.msaa_3d = Viewport.MSAA_DISABLED
	RenderingServer.directional_shadow_atlas_set_size(1024, true)
	root.add_child(camera)
	await process_frame
	var results: Variant = await run()
	FileAccess.open("res://results.json", FileAccess.WRITE).store_string(
		JSON.stringify(results, "", false, true)
	)
	quit()


func run() -> Variant:
	return null


## A world with these properties, with all round the camera or the player loaded.
func add_world(properties := {}) -> World:
	var world := World.new()
	for key: String in properties:
		world.set(key, properties[key])
	root.add_child(world)
	world.load_now()
	return world


## What the camera sees. It needs a screen.
func frame() -> Dictionary:
	await process_frame
	await RenderingServer.frame_post_draw
	var image := root.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	var pixels := image.get_data().hex_encode()
	return {"columns": image.get_width(), "rows": image.get_height(), "pixels": pixels}


## Any packed array, as text.
static func packed(array: Variant) -> String:
	return (array if array is PackedByteArray else array.to_byte_array()).hex_encode()


static func vector(xyz: Array) -> Vector3:
	return Vector3(xyz[0], xyz[1], xyz[2])
