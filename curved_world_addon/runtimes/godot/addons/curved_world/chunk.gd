extends MeshInstance3D
## One square of terrain. Its mesh is flat, and its material bends it.

const ChunkFile := preload("chunk_file.gd")

var file: ChunkFile
## The LOD that is drawn, or -1 before the first.
var lod := -1

var _distances: Array
var _meshes := {}


func _init(folder: String, zone: Dictionary, record: Dictionary) -> void:
	name = "x%d_y%d" % record.index
	file = ChunkFile.new(folder.path_join(record.file), zone, record)
	_distances = zone.lods.map(func(level: Dictionary) -> float: return level.distance)
	# Godot would cull by the flat mesh, which is not where the chunk is drawn.
	custom_aabb = to_aabb(record.warped_bounds)


## From [minimum, maximum] in Blender's axes.
static func to_aabb(bounds: Array) -> AABB:
	var low := Vector3(bounds[0][0], bounds[0][2], -bounds[1][1])
	return AABB(low, Vector3(bounds[1][0], bounds[1][2], -bounds[0][1]) - low)


## The coarsest LOD that may be drawn for an eye in warped space.
func lod_for(eye: Vector3) -> int:
	var distance := eye.distance_to(eye.clamp(custom_aabb.position, custom_aabb.end))
	return maxi(_distances.bsearch(distance, false) - 1, 0)


## Draws a LOD, reading it the first time. On failure, [code]file.error[/code] says why.
func show_lod(level: int) -> bool:
	if level == lod:
		return true
	if level not in _meshes:
		var arrays := file.read_arrays(level)
		if arrays.is_empty():
			return false
		_meshes[level] = ArrayMesh.new()
		_meshes[level].add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	mesh = _meshes[level]
	lod = level
	return true
