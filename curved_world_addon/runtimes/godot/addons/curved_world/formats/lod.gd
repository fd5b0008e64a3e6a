extends RefCounted
## A heightfield's MESH section: one LOD of a chunk, or a node of the far field, in logic space.
##
## If it is refused, it is empty and the file's [code]error[/code] says why.

const FileContainer := preload("container.gd")
const MeshSection := preload("mesh.gd")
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


func to_mesh(two_sided := false) -> ArrayMesh:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = positions
	arrays[Mesh.ARRAY_NORMAL] = normals
	arrays[Mesh.ARRAY_INDEX] = MeshSection.with_backs(indices) if two_sided else indices
	var mesh := ArrayMesh.new()
	if indices:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh


## Three corners for each triangle of the surface.
func faces() -> PackedVector3Array:
	return MeshSection.unindexed(positions, indices.slice(0, 3 * surface_triangles))


## Three summed streams.
static func read_points(section: Streams, count: int) -> PackedVector3Array:
	var xs := section.coded(count)
	var ys := section.coded(count)
	var zs := section.coded(count)
	var values := section.values
	var points := PackedVector3Array()
	points.resize(zs.size())
	var sum := Vector3i.ZERO
	for at in zs.size():
		sum += Vector3i(values[xs[at]], values[ys[at]], values[zs[at]])
		points[at] = Vector3(sum)
	return points


## The three streams of corners that end a section, turned clockwise. Empty if it is refused.
static func read_corners(
	file: FileContainer, section: Streams, count: int, triangles: int
) -> PackedInt32Array:
	var to_a := section.coded(triangles)
	var to_b := section.coded(triangles)
	var to_c := section.coded(triangles)
	var values := section.values
	var corners := PackedInt32Array()
	corners.resize(3 * to_c.size())
	var c := 0
	var place := 0
	var last := count - 1
	var signs := 0  # negative once a corner is out of range
	for at in to_c.size():
		c += values[to_c[at]]
		var a := c + values[to_a[at]]
		var b := c + values[to_b[at]]
		signs |= a | b | c | last - a | last - b | last - c
		corners[place] = c
		corners[place + 1] = b
		corners[place + 2] = a
		place += 3
	if not corners or signs < 0:
		file.refuse("a mesh has no triangles, or one with a corner that is no vertex")
	return corners if section.finish() else PackedInt32Array()


static func _read_normals(section: Streams, count: int) -> PackedVector3Array:
	var ps := section.coded(count)
	var qs := section.coded(count)
	var values := section.values
	var result := PackedVector3Array()
	result.resize(qs.size())
	var p := 0
	var south := 0
	for at in qs.size():
		p += values[ps[at]]
		south -= values[qs[at]]
		result[at] = Vector3(Vector3i(p, maxi(511 - absi(p) - absi(south), 0), south))
	return result
