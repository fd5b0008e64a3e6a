extends RefCounted
## The props of one square of the chunk grid, which come and go by their own bounds and distance.

const Boxes := preload("../boxes.gd")
const Contents := preload("contents.gd")
const Group := preload("group.gd")
const Jobs := preload("../jobs.gd")
const Layer := preload("props.gd")
const Manifest := preload("../formats/manifest.gd")
const Materials := preload("materials.gd")
const Zone := preload("../zone.gd")
## Metres before its distance at which it is read. It is let go at twice that.
const AHEAD := 16.0

var index: Vector2i
## Null until it is read.
var contents: Contents
## The logic offset of each copy that is drawn.
var offsets := PackedVector3Array()

var _layer: Layer
var _zone: Zone
var _record: Dictionary
var _logic: AABB
var _warped: AABB
var _job: Jobs.Job
var _node: Node3D
var _textures := {}  # "table", and the pages by [number, name]
var _materials: Dictionary[Array, Material] = {}
var _drawn: Dictionary[Group, bool] = {}
var _is_culled := false
var _is_everywhere := false


func _init(layer: Layer, record: Dictionary) -> void:
	_layer = layer
	_zone = layer.zone
	_record = record
	index = Vector2i(record.index[0], record.index[1])
	_logic = Manifest.to_aabb(record.logic_bounds)
	_warped = Manifest.to_aabb(record.warped_bounds)


## Reads it or lets it go, as its distance asks.
func review() -> void:
	if not contents:
		offsets = _find_offsets()
	var distance := _distance(_warped, _logic)
	var beyond: float = distance - minf(_record.distance, _layer.draw_distance)
	if beyond <= AHEAD and not _job:
		var read := Contents.new.bind(_layer, _record, _layer.pages.get(index, []))
		_job = _zone.world.jobs.submit(read, _arrived, distance / _zone.grid.chunk_cells)
	elif beyond > 2 * AHEAD and _job and not _drawn:
		_unload()


## Chooses a group's LOD. With [param tighten], it also works out its box under a changed warp.
func review_group(group: Group, tighten: bool) -> void:
	var distance := _distance(group.warped, group.extent.logic)
	if group.spawns and group in _drawn:
		distance -= AHEAD  # A scene has a state, so it must not come and go at each step.
	var level := group.lod_at(distance) if distance <= _layer.draw_distance else -1
	if level >= 0:
		_drawn[group] = true
	elif not _drawn.erase(group):
		return
	if group.spawns and level < 0:
		group.spawns.clear()
	elif group.spawns:
		group.spawns.show_near(_node, group.extent.logic.get_center())
	elif level != group.lod or (tighten and group.is_loose):
		group.set_lod(level, _material)
		group.place(_node, offsets, _boxes(group))
		group.set_culled(_is_culled)
		group.is_loose = false
		_is_everywhere = false


## Keeps what is drawn in view after the warp or the window has changed. If [param hurry], it is
## not culled at all until a group is next reviewed.
func follow(has_warp_changed: bool, hurry: bool) -> void:
	var before := offsets
	offsets = _find_offsets()
	var is_same := offsets == before
	if not _drawn or (is_same and (not has_warp_changed or (hurry and _is_everywhere))):
		return
	var boxes: Array[AABB] = []
	for offset in offsets:
		boxes.append(Boxes.EVERYWHERE if hurry else contents.extent.drawn(_zone.warp, offset))
	_is_everywhere = hurry
	for group in _drawn:
		group.is_loose = true
		if not group.spawns:
			group.place(_node, offsets, boxes)
			if offsets.size() != before.size():
				group.set_culled(_is_culled)


## Brings the game's scenes along when the player is moved round a loop.
func follow_player() -> void:
	for group in _drawn:
		if group.spawns:
			group.spawns.show_near(_node, group.extent.logic.get_center())


func set_culled(culled: bool) -> void:
	if culled != _is_culled:
		_is_culled = culled
		for group in _drawn:
			group.set_culled(culled)


func _arrived(read: Contents) -> void:
	if read.error:
		return _zone.world.fail(read.error)
	var job := _job
	var images := read.pages.images
	images[&"table"] = read.table
	for key: Variant in images:
		_zone.world.jobs.later(_upload.bind(job, key, images[key]))
	images.clear()
	read.table = null
	_zone.world.jobs.later(_start.bind(job, read))


func _upload(job: Jobs.Job, key: Variant, image: Image) -> void:
	if not job.cancelled:
		_textures[key] = ImageTexture.create_from_image(image)


func _start(job: Jobs.Job, read: Contents) -> void:
	if not job.cancelled:
		contents = read
		offsets = _find_offsets()
		_node = Node3D.new()
		_layer.add_child(_node)
		_layer.chunk_loaded(self)


func _unload() -> void:
	_job.cancelled = true
	_job = null
	_textures.clear()
	_materials.clear()
	if contents:
		_layer.loaded.erase(self)
		_node.queue_free()
		contents = null


## The copy nearest the player, and any other in the window.
func _find_offsets() -> PackedVector3Array:
	var grid := _zone.grid
	if not _zone.warp.repeats or not (grid.wraps[0] or grid.wraps[1]):
		return [Vector3.ZERO]
	var nearest := grid.shift_towards(_logic.get_center(), _zone.focus)
	var found := _layer.window.get(index, PackedVector3Array()) as PackedVector3Array
	return found if nearest in found else found + PackedVector3Array([nearest])


## Under any warp but the built one, it is measured on the flat level.
func _distance(warped: AABB, logic: AABB) -> float:
	if _zone.warp.is_baked:
		return Boxes.gap(warped, _zone.eye)
	var least := INF
	for offset in offsets:
		least = minf(least, Boxes.gap(logic, _layer.logic_eye - offset))
	return least


func _boxes(group: Group) -> Array[AABB]:
	var boxes: Array[AABB] = []
	var is_built := _zone.warp.is_baked and not group.lods[0].is_foreign
	for offset in offsets:
		boxes.append(group.warped if is_built else group.extent.drawn(_zone.warp, offset))
	return boxes


func _material(group: Group, material_name: String) -> Material:
	var prop := group.batch.prop
	var defines := Materials.defines_for(prop, group.lods[0].has_anchors)
	var key := [material_name, prop.follow, group.page] + defines
	if key not in _materials:
		var made := _layer.materials.named(material_name, prop.follow, defines) as ShaderMaterial
		_materials[key] = made
		if material_name in _layer.materials.foreign:
			return made
		made.set_shader_parameter(&"instances", _textures[&"table"])
		if prop.decal:
			made.set_shader_parameter(&"ground_error", _layer.ground_error)
		if group.page != Group.NO_PAGE:
			var shadow: Texture2D = _textures.get([group.page, "shadow_mask"])
			Materials.give_tiles(made, _textures[[group.page, "lightmap_rgbm"]], shadow)
		elif _layer.probes.spacing:
			made.set_shader_parameter(&"lit_by", Materials.LitBy.PROBES)
	return _materials[key]
