extends RefCounted
## A mesh section, of a prop or a mesh terrain, in Godot's axes. Safe on any thread.
##
## If it is refused, it is empty and the file's [code]error[/code] says why.

const FileContainer := preload("container.gd")
const Streams := preload("streams.gd")

var positions := PackedVector3Array()
var normals := PackedVector3Array()
## Clockwise seen from outside.
var indices := PackedInt32Array()
## By name, as the file has them: a PackedFloat32Array for each of its width.
var attributes: Dictionary[String, Array] = {}
## The materials that have triangles, in the order of the surfaces.
var materials := PackedStringArray()

var _ends := PackedInt32Array()  # of each surface's indices


func _init(file: FileContainer, number: int) -> void:
	var problem := _read(Streams.new(file, "FREE", number))
	if problem:
		file.refuse(problem)
	if file.error:
		positions.clear()
		indices.clear()
		materials.clear()


## A surface for each of [member materials], named after it.
func to_mesh(two_sided := false) -> ArrayMesh:
	var mesh := ArrayMesh.new()
	var custom := Mesh.ARRAY_CUSTOM_RGBA_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT
	for surface in materials.size():
		var data := arrays(surface)
		if two_sided:
			data[Mesh.ARRAY_INDEX] = with_backs(data[Mesh.ARRAY_INDEX])
		var flags := custom if data[Mesh.ARRAY_CUSTOM0] else 0
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, data, [], {}, flags)
		mesh.surface_set_name(surface, materials[surface])
	return mesh


## One surface, with the UV map and the colours of these names, or else the render layers.
##
## UV has Godot's origin, at the top left. UV2 is [code]texel[/code] or [code]lightmap[/code] as
## the file has it. CUSTOM0 is [code]splat[/code], or [code]anchor[/code] in Godot's axes and a 1.
func arrays(surface: int, uv := "", colour := "") -> Array:
	var corners := indices.slice(_ends[surface - 1] if surface else 0, _ends[surface])
	var first: int = Array(corners).min()
	var end: int = Array(corners).max() + 1
	if first:
		for at in corners.size():
			corners[at] -= first
	var data := []
	data.resize(Mesh.ARRAY_MAX)
	data[Mesh.ARRAY_INDEX] = corners
	data[Mesh.ARRAY_VERTEX] = positions.slice(first, end)
	data[Mesh.ARRAY_NORMAL] = normals.slice(first, end)
	var uvs := _layer("uv:", uv)
	if uvs:
		var flip := Transform2D(Vector2.RIGHT, Vector2.UP, Vector2.DOWN)
		data[Mesh.ARRAY_TEX_UV] = flip * _interleaved(uvs, 2, first, end).to_vector2_array()
	var places: Array = attributes.get("texel", attributes.get("lightmap", []))
	if places:
		data[Mesh.ARRAY_TEX_UV2] = _interleaved(places, 2, first, end).to_vector2_array()
	var colours := _layer("colour:", colour)
	if colours:
		data[Mesh.ARRAY_COLOR] = _interleaved(colours, 4, first, end).to_color_array()
	var custom: Array = attributes.get("splat", [])
	if attributes.get("anchor", []).size() == 3:
		var anchor := attributes["anchor"]
		custom = [anchor[0], anchor[2], _scaled(anchor[1], -1.0)]
	if custom:
		data[Mesh.ARRAY_CUSTOM0] = _interleaved(custom, 4, first, end).to_float32_array()
	return data


## Three corners for each triangle, as a ConcavePolygonShape3D takes them.
func faces() -> PackedVector3Array:
	return unindexed(positions, indices)


## Each triangle, and each again turned over, which shows from behind with any material.
static func with_backs(corners: PackedInt32Array) -> PackedInt32Array:
	var backs := corners.duplicate()
	backs.reverse()
	return corners + backs


static func unindexed(points: PackedVector3Array, corners: PackedInt32Array) -> PackedVector3Array:
	var result := PackedVector3Array()
	result.resize(corners.size())
	for at in corners.size():
		result[at] = points[corners[at]]
	return result


func _read(section: Streams) -> String:
	var count := section.u32()
	var triangles := section.u32()
	var attribute_count := section.u32()
	var material_count := section.u32()
	var frame := PackedFloat64Array()  # the origin, the step and the error
	for at in 7:
		frame.append(section.f64())
	var channels := []
	while channels.size() < attribute_count and section.ok():
		channels.append({"name": section.text(), "width": section.u32(), "step": section.f64()})
	var steps := Array(frame.slice(3, 6))
	for channel: Dictionary in channels:
		steps.append(channel.step)
	if not (steps + Array(frame)).all(is_finite) or steps.min() <= 0 or frame[6] < 0:
		return "a mesh has an origin, a step or an error that cannot be"
	if _read_materials(section, material_count) != triangles or not count or not triangles:
		return "a mesh is empty, or its materials do not add up to its triangles"
	positions = _read_points(section, count, frame)
	normals = _read_points(section, count, [0, 0, 0, 1, 1, 1])
	for at in normals.size():
		normals[at] = normals[at].normalized()
	for channel: Dictionary in channels:
		var columns := []
		while columns.size() < channel.width and section.ok():
			columns.append(_scaled(section.summed(count), channel.step))
		attributes[channel.name] = columns
	return _read_corners(section, count, triangles)


## The number of their triangles.
func _read_materials(section: Streams, count: int) -> int:
	var total := 0
	while count and section.ok():
		count -= 1
		var material := section.text()
		var triangles := section.u32()
		total += triangles
		if triangles:
			materials.append(material)
			_ends.append(3 * total)
	return total


func _read_points(section: Streams, count: int, frame: PackedFloat64Array) -> PackedVector3Array:
	var x := section.summed(count)
	var y := section.summed(count)
	var z := section.summed(count)
	var points := PackedVector3Array()
	points.resize(z.size())
	for at in z.size():
		var north := frame[1] + frame[4] * y[at]
		points[at] = Vector3(frame[0] + frame[3] * x[at], frame[2] + frame[5] * z[at], -north)
	return points


func _read_corners(section: Streams, count: int, triangles: int) -> String:
	var backs := section.stream(3 * triangles)
	section.finish()
	indices.resize(backs.size())
	var unused := 0
	for at in backs.size():
		var index := unused - backs[at]
		if index < 0 or index >= count:
			return "a mesh's triangles use vertices that it does not have"
		if index >= unused:
			unused = index + 1
		indices[at + 2 - at % 3 * 2] = index
	return ""


func _layer(kind: String, wanted: String) -> Array:
	if kind + wanted in attributes:
		return attributes[kind + wanted]
	for attribute in attributes:
		if attribute.begins_with(kind):
			return attributes[attribute]
	return []


static func _scaled(values: Variant, factor: float) -> PackedFloat32Array:
	var result := PackedFloat32Array()
	for value: float in values:
		result.append(value * factor)
	return result


## Floats of the vertices from first to end, [param width] to each. Missing columns are 1.
static func _interleaved(columns: Array, width: int, first: int, end: int) -> PackedByteArray:
	var count := end - first
	var ones := PackedFloat32Array()
	ones.resize(count)
	ones.fill(1.0)
	var planes := PackedFloat32Array()
	for at in width:
		planes.append_array(columns[at].slice(first, end) if at < columns.size() else ones)
	return Streams.interleaved(planes.to_byte_array(), count, width, Image.FORMAT_RF)
