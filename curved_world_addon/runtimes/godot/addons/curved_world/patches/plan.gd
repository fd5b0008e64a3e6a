extends RefCounted
## All that the GPU terrain draws for one place of the eye. It is worked out on a thread.

const Boxes := preload("../boxes.gd")
const Manifest := preload("../formats/manifest.gd")
const Pvs := preload("../formats/pvs.gd")
const Quadtree := preload("quadtree.gd")
const Selection := preload("selection.gd")
const Zone := preload("../zone.gd")

## What it is for. It holds while the eye is within the margin, and its view is among these.
var eye: Vector3
var margin: float
var views: Array[Pvs.View] = []
var trees: Dictionary[Vector2i, Quadtree] = {}
## The chunks that are about to replace the far field, or be replaced. They get skirts round them.
var passing: Dictionary[Vector2i, bool] = {}
## The logic offsets of each chunk's copies. One that has none is drawn where it is.
var offsets: Dictionary[Vector2i, PackedVector3Array] = {}
## The logic point round which those were chosen.
var focus: Vector3
## The chunks' warped bounds, where they are not the baked ones.
var bounds: Dictionary[Vector2i, AABB] = {}
## Chunks along a block.
var block_side: int

var selections: Dictionary[Vector2i, Selection] = {}
## By column, row and laps round each loop.
var blocks: Dictionary[Vector4i, Block] = {}
var keeps_tolerances := true

var _zone: Zone


## The chunks that are drawn together. There are a few, so that those out of view are skipped.
class Block:
	var selections: Array[Selection] = []
	## Each shape's instances: all of them, and those that the views may see.
	var all: Array[PackedFloat32Array] = [[], [], []]
	var seen: Array[PackedFloat32Array] = [[], [], []]
	var logic_bounds: AABB
	var baked_bounds: AABB


func _init(zone: Zone) -> void:
	_zone = zone


## Takes over from an earlier plan all that has not changed.
func work_out(before: RefCounted) -> void:
	var tolerances: Dictionary[Vector2i, float] = {}
	for index in trees:
		tolerances[index] = _tolerance(index)
	for index in trees:
		var beside := _beside(index, tolerances)
		var selection: Selection = before.selections.get(index)
		var tree := trees[index]
		var own := [tree, tolerances[index], beside]
		if not selection or [selection.tree, selection.tolerance, selection.neighbours] != own:
			selection = Selection.new(tree, _zone.grid.chunk_cells, tolerances[index], beside)
		selections[index] = selection
		keeps_tolerances = keeps_tolerances and tree.keeps(tolerances[index])
		for offset: Vector3 in offsets.get(index, [Vector3.ZERO]):
			var laps := _zone.grid.laps_between(Vector3.ZERO, offset)
			var square := index / block_side
			var key := Vector4i(square.x, square.y, laps.x, laps.y)
			blocks.get_or_add(key, Block.new()).selections.append(selection)
	for key in blocks:
		_fill(blocks[key], before.blocks.get(key), before.views)


## The coarsest that the chunk may be from anywhere within the margin.
func _tolerance(index: Vector2i) -> float:
	var box: AABB = bounds.get(index, Manifest.to_aabb(_zone.chunks[index].warped_bounds))
	var distance := Boxes.gap(box, eye) - margin
	var tolerance: float = _zone.record.lods[0].tolerance
	for lod: Dictionary in _zone.record.lods:
		if lod.distance <= distance:
			tolerance = lod.tolerance
	return tolerance


## The far field stands at or over the terrain, so a skirt need only outreach the tolerance.
func _skirt_depth() -> float:
	return 2.0 * _zone.record.lods[-1].tolerance


## See [member Selection.neighbours].
func _beside(index: Vector2i, tolerances: Dictionary[Vector2i, float]) -> Array:
	var found := []
	for side in Selection.SIDES:
		var other := index + Vector2i(side)
		for axis in 2:
			if _zone.grid.wraps[axis]:
				other[axis] = posmod(other[axis], _zone.grid.chunk_counts[axis])
		var may_be_far := other in passing or (other in _zone.chunks and other not in trees)
		found.append([_skirt_depth() if may_be_far else 0.0])
		if other in trees:
			found[-1] += [trees[other], tolerances[other]]
	return found


func _fill(block: Block, before: Block, views_before: Array[Pvs.View]) -> void:
	var is_same := before != null and before.selections == block.selections
	if is_same:
		block.all = before.all
	for selection in block.selections:
		var record := _zone.chunks[selection.tree.index]
		var logic := Manifest.to_aabb(record.logic_bounds).grow(_skirt_depth())
		var baked := Manifest.to_aabb(record.warped_bounds).grow(2 * _skirt_depth())
		block.logic_bounds = block.logic_bounds.merge(logic) if block.logic_bounds.size else logic
		block.baked_bounds = block.baked_bounds.merge(baked) if block.baked_bounds.size else baked
		for shape in 0 if is_same else block.all.size():
			block.all[shape].append_array(selection.buffers[shape])
	if is_same and views == views_before:
		block.seen = before.seen
	elif not views:
		block.seen = block.all
	else:
		for selection in block.selections:
			selection.cull(views, block.seen)
