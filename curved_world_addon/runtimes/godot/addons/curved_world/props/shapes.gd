extends RefCounted
## The collision shapes of one chunk's props, sorted into tiles. It is made on a thread.
##
## Physics allows only rotation and even scale, so instances share a shape where that is all that
## they differ by. A mirror, a shear or an uneven scale is baked into one of its own.

const MeshSection := preload("../formats/mesh.gd")
const PropFile := preload("../formats/props.gd")
## A larger mesh is cut into several shapes, so that making one is a short step.
const MOST_CORNERS := 3 * 256

var instances: PropFile.Instances
var tiles: Array[Tile] = []


## Some of a collider's triangles, or the points of its hull.
class Piece:
	var points: PackedVector3Array
	var box: AABB
	var is_convex: bool
	var _shapes: Dictionary[Basis, WeakRef] = {}

	func _init(corners: PackedVector3Array, convex: bool) -> void:
		points = corners
		is_convex = convex
		box = AABB(points[0], Vector3.ZERO)
		for point in points:
			box = box.expand(point)

	## Its shape under a basis. It is shared for as long as something holds it.
	func shape(basis: Basis) -> Shape3D:
		var key := Basis(basis.x.snappedf(1e-4), basis.y.snappedf(1e-4), basis.z.snappedf(1e-4))
		var made: Shape3D = _shapes[key].get_ref() if key in _shapes else null
		if made:
			return made
		var baked := Transform3D(basis) * points
		if is_convex:
			made = ConvexPolygonShape3D.new()
			made.points = baked
		else:
			if basis.determinant() < 0:
				baked.reverse()
			made = ConcavePolygonShape3D.new()
			made.backface_collision = true
			made.set_faces(baked)
		_shapes[key] = weakref(made)
		return made


class Tile:
	## In logic space.
	var box: AABB
	var pieces: Array[Piece] = []
	## The instance of each.
	var owners: Array[int] = []


## [param replaced] has the names of props whose scenes collide for them.
func _init(file: PropFile, chunk: Dictionary, replaced: Dictionary, tile_size: float) -> void:
	instances = file.read(chunk)
	var found: Dictionary[Vector2i, Tile] = {}
	for batch in instances.batches:
		var pieces := _pieces(batch.prop) if batch.prop.name not in replaced else []
		for instance in range(batch.first, batch.end) if pieces else []:
			var to_logic := instances.transform(instance)
			for piece: Piece in pieces:
				var box := to_logic * piece.box
				var middle := box.get_center() / tile_size
				var key := Vector2i(floori(middle.x), floori(middle.z))
				if key not in found:
					found[key] = Tile.new()
					found[key].box = box
				var tile := found[key]
				tile.box = tile.box.merge(box)
				tile.pieces.append(piece)
				tile.owners.append(instance)
	tiles.assign(found.values())


## The rotation and even scale in a basis.
static func turn_of(basis: Basis) -> Basis:
	var volume := basis.determinant()
	if absf(volume) < 1e-12:
		return Basis()
	return basis.orthonormalized() * (signf(volume) * absf(volume) ** (1.0 / 3))


func _pieces(prop: Dictionary) -> Array:
	var pieces := []
	for collider: Dictionary in prop.colliders:
		var mesh := MeshSection.new(instances.file, collider.mesh)
		if instances.file.error:
			break
		if collider.shape == "convex":
			pieces.append(Piece.new(mesh.positions, true))
		else:
			var faces := mesh.faces()
			for first in range(0, faces.size(), MOST_CORNERS):
				pieces.append(Piece.new(faces.slice(first, first + MOST_CORNERS), false))
	return pieces
