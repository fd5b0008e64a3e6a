@tool
extends "../layer.gd"
## The baked tiles round the player, in texture arrays, so that one material can draw all patches.
##
## A chunk keeps its place while it is in the window, and a table says where that is. So a move
## loads only the new edge, and a lap round a loop loads nothing.

## [member uniforms] has gained an array.
signal changed

const Images := preload("../formats/images.gd")
const Jobs := preload("../jobs.gd")
const Palette := preload("palette.gd")
const Tiles := preload("tiles.gd")
## Chunks along the cache. Its square is the most layers that every GPU allows an array.
const LARGEST_SIDE := 16

var palette: Palette
var uniforms := {}
## How many texels have been written, mipmaps aside.
var refilled_texels := 0

var _table: Image
var _table_is_stale := false
var _capacity := 0
var _free: Array = []
var _places: Dictionary[Vector2i, int] = {}
var _jobs: Dictionary[Vector2i, Jobs.Job] = {}


func _ready() -> void:
	var counts := zone.grid.chunk_counts
	_table = Image.create_empty(counts.x, counts.y, false, Image.FORMAT_RG8)
	uniforms.cache_table = ImageTexture.create_from_image(_table)


func update() -> void:
	# The zone's window lingers, and is then a chunk longer.
	var room := (side() + Vector2i.ONE).mini(LARGEST_SIDE).min(zone.grid.chunk_counts)
	if room.x * room.y > _capacity:
		_start_afresh(room.x * room.y)
	super()
	_show_table()


## The chunks along it that are certain to be held.
func side() -> Vector2i:
	return zone.window_side().mini(LARGEST_SIDE)


func _wanted_window() -> Rect2i:
	var fits := zone.window.size == zone.window.size.min(side() + Vector2i.ONE).mini(LARGEST_SIDE)
	return zone.window if fits else zone.grid.window_round(zone.focus, side())


func _start_afresh(capacity: int) -> void:
	held.keys().map(_chunk_left)
	held.clear()
	_window = Rect2i()
	_capacity = capacity
	_free = range(capacity)
	uniforms = {&"cache_table": uniforms.cache_table}


func _chunk_entered(index: Vector2i) -> void:
	if index in zone.chunks:
		_places[index] = _free.pop_back()
		var read := _read.bind(zone, index, palette.shown(Tiles.BAKED.keys()))
		_jobs[index] = zone.world.jobs.submit(read, _upload.bind(index), Tiles.urgency(zone, index))


func _chunk_left(index: Vector2i) -> void:
	if index in _places:
		_free.append(_places[index])
		_places.erase(index)
		_jobs[index].cancelled = true
		_jobs.erase(index)
		_table.set_pixelv(index, Color.BLACK)
		_table_is_stale = true


## On a thread: its tiles, each as large as a whole chunk's.
static func _read(from: Zone, index: Vector2i, names: Array) -> Images:
	var found := Tiles.read(from, from.chunks[index], names)
	var parts := (8.0 * Vector2(from.grid.extent(index)) / from.grid.chunk_cells).ceil()
	for image: Image in found.images.values() if parts != Vector2(8, 8) else []:
		var size := Vector2i((9.0 * Vector2(image.get_size()) / (parts + Vector2.ONE)).round())
		image.crop(size.x, size.y)
		image.generate_mipmaps()
	return found


func _upload(found: Images, index: Vector2i) -> void:
	if found.error:
		return zone.world.fail(found.error)
	var present := 0
	for tile: StringName in found.images:
		zone.world.jobs.later(_upload_one.bind(index, _jobs[index], tile, found.images[tile]))
		present |= Tiles.bit(tile)
	zone.world.jobs.later(_enter_in_table.bind(index, _jobs[index], present))


func _upload_one(index: Vector2i, job: Jobs.Job, tile: StringName, image: Image) -> void:
	if job.cancelled:
		return
	if tile not in uniforms:
		var images: Array[Image] = []
		images.resize(_capacity)
		images.fill(image)
		uniforms[tile] = Texture2DArray.new()
		uniforms[tile].create_from_images(images)
		changed.emit()
	var array: Texture2DArray = uniforms[tile]
	var size := Vector2i(array.get_width(), array.get_height())
	if image.get_size() != size or image.get_format() != array.get_format():
		var path := zone.path_of(zone.chunks[index].textures[Tiles.BAKED[tile]])
		return zone.world.fail(Images.Faults.damaged(path, "it is unlike the other chunks' tiles"))
	array.update_layer(image, _places[index])
	refilled_texels += size.x * size.y


func _enter_in_table(index: Vector2i, job: Jobs.Job, present: int) -> void:
	if not job.cancelled:
		_table.set_pixelv(index, Color.from_rgba8(_places[index], present, 0))
		_table_is_stale = true
		_show_table()


func _show_table() -> void:
	if _table_is_stale:
		_table_is_stale = false
		uniforms.cache_table.update(_table)
