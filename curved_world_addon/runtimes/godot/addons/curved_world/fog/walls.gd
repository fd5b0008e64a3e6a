extends RefCounted
## A zone's obstacles: the export's, what the game has set over them, and its obstacle nodes.

const Cells := preload("cells.gd")
const Obstacle := preload("obstacle.gd")

## Not 0 where sight is blocked. It is null until the masks are read.
var image: Image

var _cells: Cells
var _placed: Dictionary[int, Placed] = {}  # by the node's instance ID
var _fixed: Dictionary[Vector2i, bool] = {}  # of cells with nodes, what they are without them
var _nodes: Dictionary[Vector2i, Vector2i] = {}  # how many close it, and how many replace it
var _touched: Dictionary[Vector2i, bool] = {}


class Placed:
	var pose: Array
	var cells: Array[Vector2i]
	var counts: Vector2i


func _init(cells: Cells) -> void:
	_cells = cells


func set_blocked(cells: Array[Vector2i], blocked: bool) -> void:
	for cell in cells:
		_fixed[cell] = blocked
		_touched[cell] = true


## Notes which nodes have come, gone, moved or opened.
func follow(obstacles: Array[Node]) -> void:
	var before := _placed
	_placed = {}
	for obstacle: Obstacle in obstacles:
		var id := obstacle.get_instance_id()
		if id in before and before[id].pose == obstacle.pose():
			_placed[id] = before[id]
			before.erase(id)
			continue
		var placed := Placed.new()
		placed.pose = obstacle.pose()
		placed.cells = _cells.under(Obstacle.corners(obstacle.global_transform, obstacle.size))
		placed.counts = Vector2i(int(obstacle.closed), int(obstacle.replaces_fixed))
		_placed[id] = placed
		_count(placed, 1)
	for id in before:
		_count(before[id], -1)


## Brings [member image] up to date, and returns the cells that changed.
func commit() -> Array[Vector2i]:
	var changed: Array[Vector2i] = []
	for cell in _touched:
		var was := image.get_pixelv(cell).r > 0
		var fixed: bool = _fixed.get_or_add(cell, was)
		var nodes: Vector2i = _nodes.get(cell, Vector2i.ZERO)
		if was != (nodes.x > 0 or (fixed and not nodes.y)):
			image.set_pixelv(cell, Color.BLACK if was else Color.WHITE)
			changed.append(cell)
		if nodes == Vector2i.ZERO:
			_nodes.erase(cell)
			_fixed.erase(cell)
	_touched.clear()
	return changed


func _count(placed: Placed, times: int) -> void:
	for cell in placed.cells:
		_nodes[cell] = _nodes.get(cell, Vector2i.ZERO) + placed.counts * times
		_touched[cell] = true
