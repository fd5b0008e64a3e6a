@tool
extends "../layer.gd"
## A zone's markers: as data, and as nodes where the map asks for them.

const Map := preload("../map.gd")
const Spawns := preload("spawns.gd")
const Warpables := preload("../warpable.gd")
## A lamp with no range of its own ends where its light falls to this.
const FAINTEST := 0.01

## Each as in the file, in Godot's axes, with a logic [code]transform[/code] for its matrix.
var all: Array = []

var _spawns: Dictionary[Vector2i, Spawns] = {}
var _scenes: Dictionary[String, PackedScene] = {}


func _ready() -> void:
	all = zone.layers.props.file.markers
	var map := zone.world.map
	if not map:
		return
	_scenes = map.scenes.duplicate()
	var grid := zone.grid
	var drawn := {}
	for prop: Dictionary in zone.layers.props.file.props:
		drawn[prop.name] = true
	for marker: Dictionary in all:
		# An object with a mesh is replaced as a prop.
		var is_prop: bool = marker.kind == "object" and Map.plain_name(marker.name) in drawn
		if not is_prop and (_scene_for(marker) or _is_wanted(marker, map)):
			var index := grid.index_at(marker.transform.origin)
			index = index.clamp(Vector2i.ZERO, grid.chunk_counts - Vector2i.ONE)
			if index not in _spawns:
				_spawns[index] = Spawns.new(zone, _make)
			_spawns[index].places.append(marker)
	zone.world.wrapped.connect(_on_wrapped)


func update() -> void:
	if _spawns:
		super()


## See [code]markers[/code] in world.gd.
func matching(like: Dictionary) -> Array:
	return all.filter(
		func(marker: Dictionary) -> bool:
			for key: String in like:
				var values := [marker.get(key), marker.properties.get(key)]
				if (float(like[key]) if like[key] is int else like[key]) not in values:
					return false
			return true
	)


## A node in the marker's own space: a light, a camera or a speaker in a [Warpable], or a Marker3D.
func make_node(marker: Dictionary) -> Node3D:
	var makers := {"light": _light, "camera": _camera, "speaker": _speaker}
	if marker.kind not in makers:
		return Marker3D.new()
	var visual: Node3D = makers[marker.kind].call(marker.data)
	var carrier := Node3D.new() if marker.follow == "none" else Warpables.new()
	if carrier is Warpables:
		carrier.world = zone.world
		carrier.upright = marker.follow != "position"
	# Blender's look along their -Z, which is -Y here.
	visual.rotation.x = -PI / 2
	carrier.add_child(visual)
	return carrier


## Whether a marker is a lamp whose light the lightmaps hold already.
func is_baked(marker: Dictionary) -> bool:
	var baked: Variant = zone.record.get("lightmaps")
	if marker.kind != "light" or not baked:
		return false
	return baked.mode == "full" or marker.data.get("type") != "sun"


func _chunk_entered(index: Vector2i) -> void:
	if index in _spawns:
		_spawns[index].show_near(self, _spawns[index].places[0].transform.origin)


func _chunk_moved(index: Vector2i) -> void:
	_chunk_entered(index)


func _chunk_left(index: Vector2i) -> void:
	if index in _spawns:
		_spawns[index].clear()


func _on_wrapped(_body: Node3D, _shift: Vector3) -> void:
	for index in held:
		_chunk_entered(index)


func _scene_for(marker: Dictionary) -> PackedScene:
	return _scenes.get(marker.name, _scenes.get(Map.plain_name(marker.name)))


## A sun lights all of a zone, so it is the game's to make, and never streams.
func _is_wanted(marker: Dictionary, map: Map) -> bool:
	if marker.kind == "light":
		return map.lamps and marker.data.get("type") != "sun" and not is_baked(marker)
	return marker.kind == "speaker" and _sound(marker.data) != null


func _make(marker: Dictionary) -> Node:
	var scene := _scene_for(marker)
	return Spawns.instantiate(marker, scene) if scene else make_node(marker)


func _sound(data: Dictionary) -> AudioStream:
	return zone.world.map.sounds.get(str(data.get("sound"))) if zone.world.map else null


static func _light(data: Dictionary) -> Light3D:
	var light: Light3D
	# Godot's unit of energy gives a white surface a radiance of 1, from a metre away.
	var energy: float = data.get("energy", 0.0) / PI
	if data.get("type") == "sun":
		light = DirectionalLight3D.new()
	else:
		var is_area: bool = data.get("type") == "area"
		energy /= PI if is_area else 4 * PI
		light = OmniLight3D.new() if data.get("type") == "point" else SpotLight3D.new()
		var reach: Variant = data.get("range")
		light.set_param(Light3D.PARAM_RANGE, reach if reach else sqrt(absf(energy) / FAINTEST))
		light.set_param(Light3D.PARAM_ATTENUATION, 2.0)
		light.set_param(Light3D.PARAM_SPOT_ANGLE, minf(rad_to_deg(data.get("cone", PI)) / 2, 85))
	var colour: Array = data.get("colour", [1, 1, 1])
	light.light_color = Color(colour[0], colour[1], colour[2]).linear_to_srgb()
	light.light_energy = energy
	light.shadow_enabled = data.get("shadow", false)
	return light


static func _camera(data: Dictionary) -> Camera3D:
	var camera := Camera3D.new()
	var clip: Array = data.get("clip", [camera.near, camera.far])
	if "height" in data:
		camera.set_orthogonal(data.height, clip[0], clip[1])
	else:
		camera.set_perspective(rad_to_deg(data.get("vertical_fov", 1.0)), clip[0], clip[1])
	return camera


func _speaker(data: Dictionary) -> AudioStreamPlayer3D:
	var speaker := AudioStreamPlayer3D.new()
	speaker.stream = _sound(data)
	speaker.autoplay = true
	speaker.volume_linear = data.get("volume", 1.0)
	speaker.pitch_scale = data.get("pitch", 1.0)
	speaker.unit_size = data.get("reference_distance", 1.0)
	var reach: Variant = data.get("max_distance")
	speaker.max_distance = reach if reach and reach < 1e6 else 0.0
	return speaker
