extends RefCounted
## A zone's .props file, in Godot's axes. Once made, it is safe on any thread.

const FileContainer := preload("container.gd")
const Manifest := preload("manifest.gd")
const MAGIC := "CWPR"
const BATCH_SIZE := 68
const FOLLOW_MODES := ["deform", "rigid", "position", "none"]
const BOUNDS := [Manifest.POINT, Manifest.POINT]
const ROW := [0.0, 0.0, 0.0, 0.0]
const PROP := {
	"name": "",
	"follow": "",
	"lods": [0.0],
	"colliders": [{"mesh": 0.0, "shape": ""}],
	"decal": false,
	"shadows": false,
	"merged": false,
	"properties": {},
}
const CHUNK := {
	"index": [0.0, 0.0],
	"section": 0.0,
	"instances": 0.0,
	"logic_bounds": BOUNDS,
	"warped_bounds": BOUNDS,
	"distance": 0.0,
}
const MARKER := {
	"id": "",
	"name": "",
	"kind": "",
	"matrix": [ROW, ROW, ROW],
	"follow": "",
	"anchor": Manifest.POINT,
	"properties": {},
	"data": {},
}

## Why it was refused, if it was. It is then empty.
var error := ""
var props: Array = []
var chunks: Array = []
## As in the file, but with a [code]transform[/code] for the matrix, and a Vector3 as the anchor.
var markers: Array = []

var _open: Callable


## A run of instances of one prop.
class Batch:
	var prop: Dictionary
	var first: int
	var end: int
	var mirrored: bool
	var distance: float
	var lod_distance: float
	var logic: AABB
	var warped: AABB


## The instances of one chunk.
class Instances:
	## For its meshes too, on one thread at a time. Its error says why there are no batches.
	var file: FileContainer
	var batches: Array[Batch] = []
	var rows: PackedVector4Array
	var boxes: PackedByteArray
	var anchors: PackedVector3Array
	var links: PackedInt32Array

	## From the prop's space to logic space.
	func transform(instance: int) -> Transform3D:
		var x := rows[3 * instance]
		var y := rows[3 * instance + 1]
		var z := rows[3 * instance + 2]
		return Transform3D(
			Vector3(x.x, z.x, -y.x),
			Vector3(x.z, z.z, -y.z),
			Vector3(-x.y, -z.y, y.y),
			Vector3(x.w, z.w, -y.w)
		)

	func anchor(instance: int) -> Vector3:
		if not anchors:
			return transform(instance).origin
		var at := anchors[instance]
		return Vector3(at.x, at.z, -at.y)

	## The warped box of some of a batch's instances.
	func warped_bounds(batch: Batch, instances: PackedInt32Array) -> AABB:
		var low := Vector3.INF
		var high := -Vector3.INF
		for instance in instances:
			var at := 6 * instance
			low = low.min(Vector3(boxes[at], boxes[at + 2], 255 - boxes[at + 4]))
			high = high.max(Vector3(boxes[at + 3], boxes[at + 5], 255 - boxes[at + 1]))
		var step := batch.warped.size / 255
		return AABB(batch.warped.position + low * step, (high - low) * step)


## [param open] gives the container afresh, or is left out for a zone with no props.
func _init(open := Callable()) -> void:
	_open = open
	if open:
		var file: FileContainer = open.call()
		_read(file)
		error = file.error


## The instances of one of [member chunks].
func read(chunk: Dictionary) -> Instances:
	var found := Instances.new()
	var file: FileContainer = _open.call()
	var section: int = chunk.section
	var count: int = chunk.instances
	var sized := func(tag: String, size: int) -> PackedByteArray:
		var data := file.read(tag, section)
		if data.size() != size * count:
			file.refuse("its section %s %d has the wrong size" % [tag, section])
		return PackedByteArray() if file.error else data
	found.file = file
	found.rows = sized.call("XFRM", 48).to_vector4_array()
	found.boxes = sized.call("BNDS", 6)
	if file.has("ANCH", section):
		found.anchors = sized.call("ANCH", 12).to_vector3_array()
	if file.has("LINK", section):
		found.links = sized.call("LINK", 4).to_int32_array()
	found.batches = _read_batches(file, section, count)
	if not _is_sound(found):
		file.refuse("an instance has a number that is not finite, or a marker that is not there")
	if file.error:
		found.batches.clear()
	return found


## What a game is told of an instance. Its marker's properties overrule its prop's.
func describe(instances: Instances, batch: Batch, instance: int) -> Dictionary:
	var link := instances.links[instance] if instances.links else -1
	var marker: Dictionary = markers[link] if link >= 0 else {}
	return {
		"prop": batch.prop.name,
		"name": marker.get("name", batch.prop.name),
		"id": marker.get("id", ""),
		"transform": instances.transform(instance),
		"follow": batch.prop.follow,
		"anchor": instances.anchor(instance),
		"properties": batch.prop.properties.merged(marker.get("properties", {}), true),
	}


func _read(file: FileContainer) -> void:
	var list: Variant = _read_json(file, "LIST")
	var marks: Variant = _read_json(file, "MARK")
	var shape := {"props": [PROP], "chunks": [CHUNK]}
	if not (Manifest.fits(list, shape) and Manifest.fits(marks, [MARKER])):
		return file.refuse("a prop or a marker has a value missing or of the wrong kind")
	for thing: Dictionary in list.props + marks:
		if thing.follow not in FOLLOW_MODES:
			return file.refuse('"%s" follows the warp in an unknown way' % thing.name)
	var one := Instances.new()
	for marker: Dictionary in marks:
		var numbers := PackedFloat32Array(marker.matrix[0] + marker.matrix[1] + marker.matrix[2])
		one.rows = numbers.to_byte_array().to_vector4_array()
		marker.erase("matrix")
		marker["transform"] = one.transform(0)
		marker.anchor = Manifest.to_point(marker.anchor)
	props = list.props
	chunks = list.chunks
	markers = marks


func _read_batches(file: FileContainer, section: int, count: int) -> Array[Batch]:
	var table := file.read("BTCH", section)
	var batches: Array[Batch] = []
	var end := 0
	for at in range(0, table.size() - BATCH_SIZE + 1, BATCH_SIZE):
		var numbers := Array(table.slice(at + 12, at + BATCH_SIZE).to_float32_array())
		if table.decode_u32(at) >= props.size() or numbers.any(is_nan):
			break
		var batch := Batch.new()
		batch.prop = props[table.decode_u32(at)]
		batch.first = end
		end += table.decode_u32(at + 4)
		batch.end = end
		batch.mirrored = table.decode_u32(at + 8) != 0
		batch.distance = numbers[0]
		batch.lod_distance = numbers[1]
		batch.logic = Manifest.to_aabb([numbers.slice(2, 5), numbers.slice(5, 8)])
		batch.warped = Manifest.to_aabb([numbers.slice(8, 11), numbers.slice(11, 14)])
		batches.append(batch)
	if end != count:
		file.refuse("a chunk's batches do not add up to its instances")
	return batches


func _is_sound(found: Instances) -> bool:
	var sum := Vector4.ZERO
	for row in found.rows:
		sum += row
	for at in found.anchors:
		sum.x += at.length()
	return sum.is_finite() and (not found.links or Array(found.links).max() < markers.size())


static func _read_json(file: FileContainer, tag: String) -> Variant:
	var json := JSON.new()
	return json.data if json.parse(file.read(tag).get_string_from_utf8()) == OK else null
