extends RefCounted
## A heightfield's MESH section: one LOD of a chunk, or a node of the far field, in logic space.
##
## If it is refused, it is empty and the file's [code]error[/code] says why.

const FileContainer := preload("container.gd")
const Streams := preload("streams.gd")
const SUBDIVISION_BITS := 14

var positions := PackedVector3Array()
## Not of length one, since a mesh stores only their directions.
var normals := PackedVector3Array()
## Clockwise seen from outside. The skirts' follow the surface's.
var indices := PackedInt32Array()
var surface_triangles := 0


## [param corner] is its south-west cell. [param to_logic] takes (column, height in steps, row).
func _init(file: FileContainer, number: int, corner: Vector2i, to_logic: Transform3D) -> void:
	var section := Streams.new(file, "MESH", number)
	var count := section.u32()
	surface_triangles = section.u32()
	var triangles := surface_triangles + section.u32()
	var shift := section.u32()
	if not surface_triangles or shift > SUBDIVISION_BITS:
		file.refuse("a mesh's header is malformed")
		return
	var lattice := read_points(section, count)
	normals = _read_normals(section, count)
	indices = read_corners(file, section, count, triangles)
	if indices:
		# Whole grid positions first, so that neighbours round a shared vertex alike.
		var unit := 1.0 / (1 << (SUBDIVISION_BITS - shift))
		var origin := Vector3(corner.x, 0, corner.y)
		var to_cells := Transform3D(Vector3.RIGHT * unit, Vector3.BACK * unit, Vector3.UP, origin)
		positions = to_logic * (to_cells * lattice)


func to_mesh() -> ArrayMesh:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = positions
	arrays[Mesh.ARRAY_NORMAL] = normals
	arrays[Mesh.ARRAY_INDEX] = indices
	var mesh := ArrayMesh.new()
	if indices:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh


## Three summed streams.
static func read_points(section: Streams, count: int) -> PackedVector3Array:
	var x := section.summed(count)
	var y := section.summed(count)
	var z := section.summed(count)
	var points := PackedVector3Array()
	points.resize(z.size())
	for at in z.size():
		points[at] = Vector3(x[at], y[at], z[at])
	return points


## The three streams of corners that end a section, turned clockwise. Empty if it is refused.
static func read_corners(
	file: FileContainer, section: Streams, count: int, triangles: int
) -> PackedInt32Array:
	var a := section.stream(triangles)
	var b := section.stream(triangles)
	var c := section.summed(triangles)
	var corners := PackedInt32Array()
	corners.resize(3 * c.size())
	for at in c.size():
		corners[3 * at] = c[at]
		corners[3 * at + 1] = b[at] + c[at]
		corners[3 * at + 2] = a[at] + c[at]
	if not corners or Array(corners).min() < 0 or Array(corners).max() >= count:
		file.refuse("a mesh has no triangles, or one with a corner that is no vertex")
	return corners if section.finish() else PackedInt32Array()


static func _read_normals(section: Streams, count: int) -> PackedVector3Array:
	var p := section.summed(count)
	var q := section.summed(count)
	var result := PackedVector3Array()
	result.resize(q.size())
	for at in q.size():
		result[at] = Vector3(p[at], maxi(511 - absi(p[at]) - absi(q[at]), 0), -q[at])
	return result
