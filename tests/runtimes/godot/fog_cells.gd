extends "res://checks.gd"
## Casts viewers over given maps, moves them, and reports the cells.

const Field := preload("res://addons/curved_world/fog/field.gd")
const Viewer := preload("res://addons/curved_world/fog/viewer.gd")


func run() -> Variant:
	return given.maps.map(look)


func look(map: Dictionary) -> Dictionary:
	var field := Field.new(map, map.wraps)
	var size := field.cells.size
	field.walls.image = Image.create_from_data(
		size.x, size.y, false, Image.FORMAT_R8, map.walls.hex_decode()
	)
	if map.heights:
		field._heights = Image.create_from_data(
			size.x, size.y, false, Image.FORMAT_RF, map.heights.hex_decode()
		)
	field.explored = Image.create_empty(size.x, size.y, false, Image.FORMAT_R8)
	field.explored.fill(Color.WHITE)
	var middles: Array[Vector3] = []
	for row in size.y:
		for column in size.x:
			var spacing := field.cells.spacing
			middles.append(Vector3((column + 0.5) * spacing[0], 0, -(row + 0.5) * spacing[1]))
	var viewers: Array[Node] = []
	var found := {"alphas": []}
	for record: Dictionary in map.viewers:  # each joins in turn, and only the last two stay
		var viewer := Viewer.new()
		viewer.read(record, "")
		root.add_child(viewer)
		viewers = viewers.slice(-1)
		viewers.append(viewer)
		field.update(viewers, "")
		field.finish()
		found.alphas.append(packed(PackedByteArray(middles.map(field.alpha_at))))
	if size.x < 100:
		var last: Viewer = viewers[-1]
		found.sees = middles.map(func(at: Vector3) -> bool: return field.sees(last, at))
		found.lines = middles.map(
			func(at: Vector3) -> bool:
				return field.has_line_of_sight(last.position, at, last.eye_height)
		)
	return found
