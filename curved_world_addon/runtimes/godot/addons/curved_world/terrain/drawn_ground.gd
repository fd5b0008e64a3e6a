extends RefCounted
## Finds the height of a chunk's LOD as it is drawn: flat triangles between warped corners.

const Zone := preload("../zone.gd")
## How many LODs are kept ready for rays.
const KEPT := 16

var _zone: Zone
var _surfaces: Dictionary[Vector3i, Surface] = {}  # by index and level, the last used last


class Surface:
	var faces: PackedVector3Array
	var tree: TriangleMesh


func _init(zone: Zone) -> void:
	_zone = zone


## Until a LOD that is asked about has been read, this is the height at which the ground collides.
func height(logic: Vector3, index: Vector2i, level: int) -> float:
	var solid := _zone.height(logic)
	var surface := _surface(Vector3i(index.x, index.y, level))
	if not surface.tree or is_nan(solid):
		return solid
	var on_map := _zone.grid.wrapped(Vector3(logic.x, solid, logic.z))
	var hit := _nearest_hit(surface.tree, on_map)
	if not hit:
		return solid
	var shift := Vector3(logic.x, solid, logic.z) - on_map
	var corners := surface.faces.slice(3 * hit.face_index, 3 * hit.face_index + 3)
	var weights := Geometry3D.get_triangle_barycentric_coords(
		hit.position, corners[0], corners[1], corners[2]
	)
	var drawn := Vector3.ZERO
	for corner in 3:
		drawn += weights[corner] * _zone.warp.warp(corners[corner] + shift)
	return _zone.warp.unwarp(drawn, hit.position + shift).y


func _surface(key: Vector3i) -> Surface:
	var surface: Surface = _surfaces.get(key)
	if not surface:
		surface = Surface.new()
		_zone.world.jobs.submit(_read.bind(key), _arrived.bind(surface))
	_surfaces.erase(key)
	_surfaces[key] = surface
	if _surfaces.size() > KEPT:
		_surfaces.erase(_surfaces.keys()[0])
	return surface


## On a thread.
func _read(key: Vector3i) -> Surface:
	var chunk := _zone.open_chunk(Vector2i(key.x, key.y))
	var surface := Surface.new()
	surface.faces = chunk.ground(key.z).faces()
	if surface.faces:
		surface.tree = TriangleMesh.new()
		surface.tree.create_from_faces(surface.faces)
	return surface


func _arrived(read: Surface, surface: Surface) -> void:
	surface.faces = read.faces
	surface.tree = read.tree


## Straight above or below: a mesh terrain can have several floors.
static func _nearest_hit(tree: TriangleMesh, point: Vector3) -> Dictionary:
	var above := tree.intersect_ray(point - Vector3.UP * 0.01, Vector3.UP)
	var below := tree.intersect_ray(point + Vector3.UP * 0.01, Vector3.DOWN)
	if above and below:
		return above if above.position.y - point.y < point.y - below.position.y else below
	return above if above else below
