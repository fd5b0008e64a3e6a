extends RefCounted
## A chunk's props, made ready to draw. All of this happens on a thread.

const Extent := preload("extent.gd")
const Faults := preload("../formats/faults.gd")
const Group := preload("group.gd")
const Images := preload("../formats/images.gd")
const Layer := preload("props.gd")
const PropFile := preload("../formats/props.gd")
const Spawns := preload("spawns.gd")
## A group has at most so many instances, and is not split for its LODs' sake below so few.
const MOST := 2048
const FEWEST := 48
## The width of [member table]. Custom data may be half floats, which count exactly up to this.
const WIDTH := 2048
## Past so many instances in a chunk, neighbours share a look-up in the probes.
const MOST_LOOK_UPS := 1024

var error := ""
var groups: Array[Group] = []
var extent: Extent
## The texture `instances` of prop.gdshaderinc.
var table: Image
## By [page, name].
var pages := Images.new()

var _layer: Layer
var _instances: PropFile.Instances
var _rectangles := PackedByteArray()
var _entries := PackedVector4Array([Vector4.ZERO, Vector4.ZERO])
var _probed: Dictionary[Vector3, Vector2] = {}
var _probe_step := Vector3.ZERO


## [param page_records] are the chunk's in the lightmaps' atlas.
func _init(layer: Layer, chunk: Dictionary, page_records: Array) -> void:
	_layer = layer
	_instances = layer.file.read(chunk)
	if chunk.instances > MOST_LOOK_UPS:
		_probe_step = Vector3(layer.probes.spacing / 4, 0.5, layer.probes.spacing / 4)
	if page_records:
		_read_pages(chunk, page_records)
	for batch in _instances.batches:
		if not error:
			_add(batch, page_records.size())
	error = error if error else _instances.file.error
	for group in groups:
		extent = extent if extent else Extent.new(group.extent.logic, "deform", AABB(), 0)
		extent.include(group.extent)
	var size := Vector2i(mini(_entries.size(), WIDTH), ceili(_entries.size() / float(WIDTH)))
	_entries.resize(size.x * size.y)
	table = Image.create_from_data(
		size.x, size.y, false, Image.FORMAT_RGBAF, _entries.to_byte_array()
	)


func _read_pages(chunk: Dictionary, records: Array) -> void:
	var file := _layer.zone.open_file(_layer.zone.record.lightmaps.atlas, "CWLA")
	_rectangles = file.read("RECT", chunk.section)
	if _rectangles.size() != 10 * chunk.instances:
		file.refuse("its rectangles do not match the props")
	for page in records.size():
		for kind: String in ["lightmap_rgbm", "shadow_mask"]:
			var entry: Variant = records[page].textures.get(kind)
			if entry is Dictionary:
				var image := pages.read(
					[page, kind], _layer.zone.path_of(entry), entry.get("checksum")
				)
				if image:
					image.clear_mipmaps()
					if kind == "lightmap_rgbm":
						image.convert(Image.FORMAT_RGBAH)  # 8-bit filtering would show bands
	error = file.error if file.error else pages.error


func _add(batch: PropFile.Batch, page_count: int) -> void:
	var scene := _layer.scene_for(batch.prop)
	var lods := []
	for number: int in [] if scene else batch.prop.lods:
		lods.append(_layer.models.model(_instances.file, number, batch.mirrored))
	if _instances.file.error or not (scene or lods):
		return
	var squares := _sort(batch, 0 if scene else page_count)
	for key: Vector3i in squares:
		for first in range(0, squares[key].size(), MOST):
			var members := PackedInt32Array(squares[key].slice(first, first + MOST))
			var group := Group.new()
			group.batch = batch
			group.page = key.y
			group.lods.assign(lods)
			group.warped = _instances.warped_bounds(batch, members)
			_fill(group, members)
			if scene:
				group.spawns = Spawns.new(_layer.zone, Spawns.instantiate.bind(scene))
				for instance in members:
					group.spawns.places.append(_layer.file.describe(_instances, batch, instance))
			groups.append(group)


## The instances by (column, page, row), on a grid that suits their distances and their number.
func _sort(batch: PropFile.Batch, page_count: int) -> Dictionary:
	var count := float(batch.end - batch.first)
	var near := batch.distance / 2
	if batch.prop.lods.size() > 1:
		near = minf(near, batch.lod_distance)
	var size := batch.logic.size.maxf(0.001)
	var cuts := minf(maxf(size.x, size.z) / maxf(near, 1), floorf(sqrt(count / FEWEST)))
	var scale := Vector3.ONE * ceilf(maxf(cuts, sqrt(count / MOST))) * 0.9999 / size
	var squares := {}
	for instance in range(batch.first, batch.end):
		var origin := _instances.transform(instance).origin
		var key := Vector3i((origin - batch.logic.position).clamp(Vector3.ZERO, size) * scale)
		key.y = _rectangles.decode_u16(10 * instance) if page_count else Group.NO_PAGE
		if key.y != Group.NO_PAGE and [key.y, "lightmap_rgbm"] not in pages.images:
			error = Faults.damaged(
				"world.json", "a prop's light is on a page that it does not list"
			)
		if key not in squares:
			squares[key] = []
		squares[key].append(instance)
	return squares


func _fill(group: Group, members: PackedInt32Array) -> void:
	var own := group.lods[0].box if group.lods else AABB()
	var own_reach := 0.0
	for model in group.lods:
		own = own.merge(model.box)
		own_reach = maxf(own_reach, model.reach)
	var rows := PackedVector4Array()
	var logic := _instances.transform(members[0]) * own
	var anchors := AABB(_instances.anchor(members[0]), Vector3.ZERO)
	var reach := 0.0
	var is_probed := (
		group.page == Group.NO_PAGE and _layer.probes.spacing > 0 and not group.lods.is_empty()
	)
	for instance in members:
		var to_logic := _instances.transform(instance)
		var anchor := _instances.anchor(instance) if _instances.anchors else to_logic.origin
		var box := to_logic * own
		logic = logic.merge(box)
		anchors = anchors.expand(anchor)
		reach = maxf(reach, Extent.reach_from(anchor, box))
		var entry := Vector2.ZERO
		if group.page != Group.NO_PAGE or anchor != to_logic.origin:
			entry = _add_entry(instance, anchor - to_logic.origin)
		var faces := _add_faces(box.get_center()) if is_probed else Vector2.ZERO
		var b := to_logic.basis
		rows.append(Vector4(b.x.x, b.y.x, b.z.x, to_logic.origin.x))
		rows.append(Vector4(b.x.y, b.y.y, b.z.y, to_logic.origin.y))
		rows.append(Vector4(b.x.z, b.y.z, b.z.z, to_logic.origin.z))
		rows.append(Vector4.ONE)
		rows.append(Vector4(entry.x, entry.y, faces.x, faces.y))
	group.buffer = rows.to_byte_array().to_float32_array()
	if own_reach:  # A merged prop is not scaled, and its anchors are among its vertices.
		reach = own_reach
		anchors = logic.grow(reach)
	group.extent = Extent.new(logic, group.batch.prop.follow, anchors, reach)


func _add_entry(instance: int, to_anchor: Vector3) -> Vector2:
	var place := _reserve(2)
	var rectangle := Vector4.ZERO
	for at in 4 if _rectangles else 0:
		rectangle[at] = _rectangles.decode_u16(10 * instance + 2 + 2 * at)
	_entries.append(Vector4(to_anchor.x, to_anchor.y, to_anchor.z, 0))
	_entries.append(rectangle)
	return place


func _add_faces(logic: Vector3) -> Vector2:
	var at := logic.snapped(_probe_step)
	if at not in _probed:
		_probed[at] = _reserve(6)
		for face in _layer.probes.faces(at):
			_entries.append(Vector4(face.x, face.y, face.z, 0))
	return _probed[at]


## Where the next entries will be, which must not run over the end of a row.
func _reserve(count: int) -> Vector2:
	while _entries.size() % WIDTH + count > WIDTH:
		_entries.append(Vector4.ZERO)
	return Vector2(_entries.size() % WIDTH, floorf(_entries.size() / float(WIDTH)))
