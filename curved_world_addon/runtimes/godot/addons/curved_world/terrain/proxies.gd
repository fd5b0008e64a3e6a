@tool
extends "../layer.gd"
## The export's warped collider, for what flies straight in the world as it is drawn.
##
## It exists only while the warp is the one that it was built for.

const Collider := preload("collider.gd")
const Manifest := preload("../formats/manifest.gd")
const ROUND := {"radius": 0.0, "points": [Manifest.POINT]}

var _layer := 0  # the physics layer of what exists
var _record := {}
var _round: StaticBody3D
var _chunks: Dictionary[Vector2i, Collider] = {}


func _ready() -> void:
	var colliders: Variant = zone.record.get("colliders")
	if Manifest.fits(colliders, {"warped": {"kind": ""}}):
		_record = colliders.warped


func update() -> void:
	var is_on := zone.warp.is_baked and not Engine.is_editor_hint()
	var layer := zone.world.warped_collision_layer if is_on else 0
	if layer != _layer:
		_layer = 0
		super()  # lets every chunk go
		if _round:
			_round.free()
			_round = null
		_layer = layer
		if layer and Manifest.fits(_record, ROUND) and _record.points:
			_add_round(_record.points.map(Manifest.to_point), _record.radius)
	super()


func _wanted_window() -> Rect2i:
	return zone.window if _layer and _record.get("kind") == "mesh" else Rect2i()


func _chunk_entered(index: Vector2i) -> void:
	if index in zone.chunks:
		var collider := Collider.new(_layer, zone.world.two_sided)
		var distance := Manifest.to_aabb(zone.chunks[index].warped_bounds).get_center() - zone.eye
		collider.job = zone.world.jobs.submit(
			_read.bind(index), _arrived.bind(index), distance.length()
		)
		_chunks[index] = collider
		add_child(collider)


func _chunk_left(index: Vector2i) -> void:
	if index in _chunks:
		_chunks[index].free()
		_chunks.erase(index)


## On a thread: a chunk's triangles, or why its file is refused.
func _read(index: Vector2i) -> Variant:
	var chunk := zone.open_chunk(index)
	var faces := chunk.collider()
	if chunk.file.error:
		return chunk.file.error
	return faces


func _arrived(result: Variant, index: Vector2i) -> void:
	if result is String:
		return zone.world.fail(result)
	_chunks[index].set_faces(result, zone.world.jobs)


## A sphere round one point, or capsules round the closed line through several.
func _add_round(points: Array, radius: float) -> void:
	_round = Collider.new(_layer, false)
	if points.size() == 1:
		var sphere := SphereShape3D.new()
		sphere.radius = radius
		Collider.give(_round, sphere, Transform3D(Basis.IDENTITY, points[0]))
	else:
		for at in points.size():
			var along: Vector3 = points[at] - points[at - 1]
			var capsule := CapsuleShape3D.new()
			capsule.radius = radius
			capsule.height = along.length() + 2 * radius
			var turn := Basis(Quaternion(Vector3.UP, along.normalized()))
			Collider.give(_round, capsule, Transform3D(turn, points[at] - along / 2))
	add_child(_round)
