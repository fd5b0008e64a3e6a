extends SubViewport
## A zone's fog as a texture: black, with the blurred and fading alpha, and north at the top.
##
## Nothing clears it, and only tiles that are fading are drawn. A shader cannot read what it draws
## on, so each step is drawn on a second viewport and copied back.

const Cells := preload("cells.gd")
const States := preload("states.gd")
const UPLOAD_MICROSECONDS := 700
## Drawing a tile takes time too, so a whole map arrives over several frames.
const MOST_UPLOADS := 128

var _rim: int
var _work := SubViewport.new()
var _fader := Node2D.new()
var _copier := Node2D.new()
var _waiting: Dictionary[Vector2i, Image] = {}
var _at_once: Dictionary[Vector2i, bool] = {}
var _textures: Dictionary[Vector2i, ImageTexture] = {}
var _steps_left: Dictionary[Vector2i, int] = {}  # in 255ths
var _owed := 0.0  # the part of a 255th that is too small to draw yet
var _is_wiping := true


func _init(cells: Cells, blurs: int) -> void:
	_rim = blurs
	for viewport: SubViewport in [self, _work]:
		viewport.size = cells.size.maxi(2)
		viewport.disable_3d = true
		viewport.transparent_bg = true
		viewport.render_target_clear_mode = CLEAR_MODE_NEVER
		viewport.render_target_update_mode = UPDATE_DISABLED
	add_child(_work)  # a child is drawn first
	_work.add_child(_fader)
	add_child(_copier)
	_copier.material = _material(preload("copy.gdshader"))
	_copier.texture_filter = CanvasItem.TEXTURE_FILTER_NEAREST
	_fader.material = _material(preload("fade.gdshader"))
	_fader.texture_filter = CanvasItem.TEXTURE_FILTER_LINEAR
	# Tiles have their first row in the south. A grid one cell wide is stretched over two pixels.
	var stretch := Vector2(size) / Vector2(cells.size)
	_fader.transform = Transform2D(0, stretch * Vector2(1, -1), 0, Vector2(0, size.y))
	var taps := _taps(blurs)
	_fader.material.set_shader_parameter(&"taps", taps)
	_fader.material.set_shader_parameter(&"tap_count", taps.size())
	_fader.material.set_shader_parameter(&"shown", get_texture().get_rid())


## Fades these tiles in. If [param afresh], they show at once, and all others are hidden.
func show_tiles(tiles: Dictionary[Vector2i, Image], afresh: bool) -> void:
	if afresh:
		for known: Dictionary in [_waiting, _at_once, _textures, _steps_left]:
			known.clear()
		for tile in tiles:
			_at_once[tile] = true
		_is_wiping = true
	_waiting.merge(tiles, true)


func is_at_rest() -> bool:
	return _waiting.is_empty() and _steps_left.is_empty() and not _is_wiping


## Draws the next frame, in which an alpha may change by [param most], out of 1.
func advance(most: float) -> void:
	_owed += 255 * minf(most, 1)
	var step := floori(_owed)
	_owed -= step
	if is_at_rest() or not (step or _is_wiping):
		return
	_upload()
	var fader := _fader.get_canvas_item()
	var copier := _copier.get_canvas_item()
	var work := _work.get_texture().get_rid()
	RenderingServer.canvas_item_clear(fader)
	RenderingServer.canvas_item_clear(copier)
	if _is_wiping:
		RenderingServer.canvas_item_add_rect(copier, Rect2(Vector2.ZERO, size), Color.BLACK)
		_is_wiping = false
	for tile: Vector2i in _steps_left.keys():
		if _steps_left[tile] <= 0:  # its texture had to outlast its last frame
			_steps_left.erase(tile)
			_textures.erase(tile)
			continue
		var taken := 255 if _at_once.erase(tile) else step
		_steps_left[tile] -= taken
		var texture := _textures[tile]
		var inside := Rect2(Vector2.ZERO, texture.get_size()).grow(-_rim)
		var place := Rect2(tile * States.TILE, inside.size)
		RenderingServer.canvas_item_add_texture_rect_region(
			fader, place, texture.get_rid(), inside, Color(1, 1, 1, taken / 255.0), false, false
		)
		place = _fader.transform * place
		RenderingServer.canvas_item_add_texture_rect_region(copier, place, work, place)
	_work.render_target_update_mode = UPDATE_ONCE
	render_target_update_mode = UPDATE_ONCE


func _upload() -> void:
	var deadline := Time.get_ticks_usec() + UPLOAD_MICROSECONDS
	for tile: Vector2i in _waiting.keys().slice(0, MOST_UPLOADS):
		if tile in _textures:
			_textures[tile].update(_waiting[tile])
		else:
			_textures[tile] = ImageTexture.create_from_image(_waiting[tile])
		_steps_left[tile] = 255
		_waiting.erase(tile)
		if Time.get_ticks_usec() > deadline:
			return


static func _material(shader: Shader) -> ShaderMaterial:
	var made := ShaderMaterial.new()
	made.shader = shader
	return made


## So many means of three cells in a row, as bilinear reads.
static func _taps(blurs: int) -> PackedVector2Array:
	var weights: Array[float] = [1.0]
	for blur in blurs:
		var padded := [0.0, 0.0] + weights + [0.0, 0.0]
		weights.clear()
		for at in padded.size() - 2:
			weights.append((padded[at] + padded[at + 1] + padded[at + 2]) / 3)
	weights.append(0.0)
	var taps := PackedVector2Array()
	for at in range(0, weights.size(), 2):
		var both := weights[at] + weights[at + 1]
		taps.append(Vector2(at - blurs + weights[at + 1] / both, both))
	return taps
