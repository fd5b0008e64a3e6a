@tool
extends Node
## Feeds light.gdshaderinc with the zone's baked suns and the scene's own.

const Images := preload("../formats/images.gd")
const Manifest := preload("../formats/manifest.gd")
const State := preload("state.gd")
const Tiles := preload("tiles.gd")
const Zone := preload("../zone.gd")
enum Mode { UNBAKED, FULL, INDIRECT }
const MOST_SUNS := 4
## For an export with no light, in a scene with none.
const DAYLIGHT := {"direction": [0.53, -0.38, 0.758], "irradiance": [2.8, 2.65, 2.4]}
const DAY_SKY := Vector3(0.28, 0.33, 0.42)
## How many chunks, and how many places along each, the usual light is measured at.
const SAMPLED_CHUNKS := 16
const SAMPLED_PLACES := 12
## A normal tile's texel on level ground.
const LEVEL := Color(0.5, 0.5, 1)

var state := State.new()

var _zone: Zone
var _mode := Mode.UNBAKED
var _lit_flat := true
var _directions := PackedVector3Array()
var _lights := PackedVector3Array()
var _scene_suns: Array[Node] = []


func _init(zone: Zone) -> void:
	_zone = zone
	var record: Variant = zone.record.get("lightmaps")
	if record:
		_mode = Mode.FULL if record.mode == "full" else Mode.INDIRECT
		_lit_flat = record.space == "logic"
	for sun: Dictionary in record.suns.slice(0, MOST_SUNS) if record else [DAYLIGHT]:
		_directions.append(Manifest.to_point(sun.direction))
		_lights.append(Vector3(sun.irradiance[0], sun.irradiance[1], sun.irradiance[2]) / PI)
	state.put(State.SKY, DAY_SKY, float(_mode == Mode.FULL))


func _ready() -> void:
	_scene_suns = get_tree().root.find_children("*", "DirectionalLight3D", true, false)
	get_tree().node_added.connect(_note_sun)
	get_tree().node_removed.connect(_forget_sun)


## Finds the usual light, for what has no lightmap, from a few tiles.
func measure() -> void:
	if _mode != Mode.UNBAKED:
		_zone.world.jobs.submit(_sample_chunks.bind(_zone), _sampled, -INF)


## Sets the uniforms of light.gdshaderinc. They stay up to date.
func bind(material: ShaderMaterial) -> void:
	material.set_shader_parameter(&"curved_state", state.texture)
	material.set_shader_parameter(&"curved_light_mode", _mode)
	material.set_shader_parameter(&"curved_lit_flat", _lit_flat)
	material.set_shader_parameter(&"curved_sun_count", _lights.size())
	material.set_shader_parameter(&"curved_sun_directions", _directions)
	material.set_shader_parameter(&"curved_sun_lights", _lights)


func update() -> void:
	var sun := _scene_sun()
	var camera := get_viewport().get_camera_3d()
	var has_sky := _zone.get_world_3d().environment or (camera and camera.environment)
	var colour := sun.light_color.srgb_to_linear() * sun.light_energy if sun else Color.BLACK
	var scene_lights := _mode == Mode.UNBAKED and (sun or has_sky)
	state.put(State.SUN_LIGHT, Vector3(colour.r, colour.g, colour.b), float(scene_lights))
	var towards := sun.global_basis.z.normalized() if sun else Vector3.ZERO
	state.put(State.SUN, towards, float(sun != null))
	if sun and _lit_flat:
		towards *= _zone.warp.frame(_zone.focus).basis
	var casts := sun and sun.shadow_enabled
	state.put(State.SUN_AS_LIT, towards, sun.directional_shadow_max_distance if casts else 0.0)


## The first directional light that shines here, and one with shadows before one without.
func _scene_sun() -> DirectionalLight3D:
	var found: DirectionalLight3D
	for sun: DirectionalLight3D in _scene_suns:
		var shines := sun.sky_mode != sun.SKY_MODE_SKY_ONLY and sun.light_cull_mask & 1
		if shines and sun.is_visible_in_tree() and sun.get_world_3d() == _zone.get_world_3d():
			if not found or (sun.shadow_enabled and not found.shadow_enabled):
				found = sun
	return found


func _note_sun(node: Node) -> void:
	if node is DirectionalLight3D:
		_scene_suns.append(node)


func _forget_sun(node: Node) -> void:
	_scene_suns.erase(node)


## On a thread: pairs of baked light and logic normal, from chunks all over the map.
static func _sample_chunks(zone: Zone) -> Dictionary:
	var samples := {}
	var chunks: Array = zone.record.chunks
	for number in mini(chunks.size(), SAMPLED_CHUNKS):
		# The golden ratio keeps the picks out of step with the rows.
		var spread := int(fmod(number * 0.618034, 1.0) * chunks.size())
		var chunk: Dictionary = chunks[spread if chunks.size() > SAMPLED_CHUNKS else number]
		var read := Tiles.read(zone, chunk, [&"light_tile", &"normal_tile"])
		if &"light_tile" in read.images:
			samples[Manifest.to_aabb(chunk.logic_bounds).get_center()] = _sample(read)
	return samples


static func _sample(read: Images) -> PackedVector3Array:
	var pairs := PackedVector3Array()
	var light: Image = read.images[&"light_tile"]
	var normals: Image = read.images.get(&"normal_tile")
	for place in SAMPLED_PLACES * SAMPLED_PLACES:
		var at := Vector2(place % SAMPLED_PLACES + 0.5, place / float(SAMPLED_PLACES))
		at /= SAMPLED_PLACES
		var texel := light.get_pixelv(at * Vector2(light.get_size()))
		var root := Vector3(texel.r, texel.g, texel.b) * texel.a
		texel = normals.get_pixelv(at * Vector2(normals.get_size())) if normals else LEVEL
		pairs.append(256.0 * root * root)
		pairs.append(Vector3(texel.r - 0.5, texel.b - 0.5, 0.5 - texel.g).normalized())
	return pairs


func _sampled(samples: Dictionary) -> void:
	var turned := {}
	for centre: Vector3 in samples:
		turned[centre] = Basis() if _lit_flat else _zone.warp.frame(centre).basis
	if samples:
		var suns := _lights if _mode == Mode.FULL else PackedVector3Array()
		_zone.world.jobs.submit(_fit.bind(samples, turned, _directions, suns), _fitted, -INF)


func _fitted(sky: Vector4) -> void:
	state.put(State.SKY, Vector3(sky.x, sky.y, sky.z), sky.w)


## On a thread: the sky, and the share of the suns, that give the samples' mean. The sky is the
## median of what is left of a sample without the suns, or of all of it where they must be hidden.
static func _fit(
	samples: Dictionary,
	turned: Dictionary,
	directions: PackedVector3Array,
	lights: PackedVector3Array,
) -> Vector4:
	var skies: Array[Vector4] = []
	var all_light := Vector3.ZERO
	var all_sun := Vector3.ZERO
	for centre: Vector3 in samples:
		var pairs: PackedVector3Array = samples[centre]
		for at in range(0, pairs.size(), 2):
			var normal: Vector3 = turned[centre] * pairs[at + 1]
			var sun := Vector3.ZERO
			for number in lights.size():
				sun += lights[number] * maxf(directions[number].dot(normal), 0)
			var rest := pairs[at] - sun if pairs[at].length() > sun.length() else pairs[at]
			skies.append(Vector4(rest.length(), rest.x, rest.y, rest.z))
			all_light += pairs[at]
			all_sun += sun
	skies.sort()
	var median := skies[skies.size() >> 1]
	var direct := all_light - Vector3(median.y, median.z, median.w) * skies.size()
	var share := clampf(direct.dot(all_sun) / maxf(all_sun.length_squared(), 1e-9), 0.0, 1.0)
	var sky := ((all_light - all_sun * share) / skies.size()).maxf(0.0)
	return Vector4(sky.x, sky.y, sky.z, share)
