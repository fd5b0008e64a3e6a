extends RefCounted
## One zone's fog. Views are cast and merged on the thread pool, a batch at a time.

## These tiles are new. If [param afresh], all others are now hidden.
signal changed(tiles: Dictionary[Vector2i, Image], afresh: bool)

const Cells := preload("cells.gd")
const Masks := preload("../formats/fog.gd")
const States := preload("states.gd")
const View := preload("view.gd")
const Viewer := preload("viewer.gd")
const Walls := preload("walls.gd")

var cells: Cells
var walls: Walls
var blurs: int
## How many views have been cast.
var casts := 0
## Alphas to start afresh from at the next update.
var explored: Image

var _heights: Image
var _states: States
var _tiles: Dictionary[Vector2i, Image] = {}
var _views: Dictionary[int, View] = {}  # by the viewer's instance ID
var _poses: Dictionary[int, Array] = {}
var _changed_walls: Array[Vector2i] = []
var _batch: Batch


class Batch:
	## A viewer that has gone has null.
	var views: Dictionary[int, View] = {}
	var gone: Array[View] = []
	var explored: Image
	var tiles: Dictionary[Vector2i, Image]
	var task: int

	var _come: Array[View] = []
	var _left: int
	var _mutex := Mutex.new()

	func start(states: States, heights: Image) -> void:
		_come.assign(views.values())
		_come.append(null)  # so that there is a part even with nothing to cast
		_left = _come.size()
		var threads := clampi(OS.get_processor_count() - 1, 1, 4)
		task = WorkerThreadPool.add_group_task(_run.bind(states, heights), _left, threads, true)

	func _run(part: int, states: States, heights: Image) -> void:
		if _come[part]:
			_come[part].cast(heights)
		_mutex.lock()
		_left -= 1
		var is_last := _left == 0
		_mutex.unlock()
		if is_last:
			tiles = states.change(gone.filter(_shows), _come.filter(_shows), explored)

	static func _shows(view: View) -> bool:
		return view and view.reveals and view.mask


func _init(record: Dictionary, wraps: Array) -> void:
	cells = Cells.new(record.grid, wraps)
	walls = Walls.new(cells)
	blurs = record.blurs
	_states = States.new(cells, blurs)


func take_masks(masks: Masks) -> void:
	walls.image = masks.walls
	_heights = masks.heights
	if not explored:
		explored = masks.explored


func is_busy() -> bool:
	return _batch != null and not WorkerThreadPool.is_group_task_completed(_batch.task)


## Takes in the last batch if it is done, and then starts on what has changed since.
func update(viewers: Array[Node], zone_name: String) -> void:
	if not walls.image or is_busy():
		return
	finish()
	_commit_walls()
	var batch := Batch.new()
	var before := _poses
	_poses = {}
	for viewer: Viewer in viewers:
		if not viewer.enabled or (viewer.zone_name and viewer.zone_name != zone_name):
			continue
		var id := viewer.get_instance_id()
		var old: View = _views.get(id)
		var is_stale := old != null and not _changed_walls.is_empty() and _has_changed_wall(old)
		_poses[id] = viewer.pose()
		if is_stale or _poses[id] != before.get(id, []):
			var view := viewer.view_in(cells)
			if is_stale or not old or view.numbers() != old.numbers():
				view.prepare(walls.image)
				batch.views[id] = view
				casts += 1
		before.erase(id)
	_changed_walls.clear()
	for id in before:
		batch.views[id] = null
	if batch.views or explored:
		_start(batch)


## Waits for the batch that is running, and takes it in.
func finish() -> void:
	if not _batch:
		return
	var batch := _batch
	_batch = null
	WorkerThreadPool.wait_for_group_task_completion(batch.task)
	for id in batch.views:
		if batch.views[id]:
			_views[id] = batch.views[id]
		else:
			_views.erase(id)
	if batch.explored:
		_tiles.clear()
	_tiles.merge(batch.tiles, true)
	changed.emit(batch.tiles, batch.explored != null)


## The unblurred alpha at a logic point.
func alpha_at(logic: Vector3) -> int:
	var cell := cells.at(logic)
	@warning_ignore("integer_division")
	var tile: Image = _tiles.get(cell / States.TILE)
	if not tile or not cells.has(cell):
		return Masks.HIDDEN_ALPHA
	return tile.get_pixelv(cell % States.TILE + Vector2i(blurs, blurs)).r8


func is_blocked(logic: Vector3) -> bool:
	var cell := cells.at(logic)
	return _commit_walls() and cells.has(cell) and walls.image.get_pixelv(cell).r > 0


func sees(viewer: Viewer, logic: Vector3) -> bool:
	var view: View = _views.get(viewer.get_instance_id())
	return view and view.sees(cells.at(logic))


func has_line_of_sight(from: Vector3, to: Vector3, eye_height: float) -> bool:
	var view := View.new(cells, from, INF, eye_height)
	return _commit_walls() and view.would_see(cells.at(to), walls.image, _heights)


## The alphas with nothing in sight. The masks must have been read.
func explored_alphas() -> PackedByteArray:
	finish()
	return explored.get_data() if explored else _states.explored_alphas()


## False until the masks are read.
func _commit_walls() -> bool:
	if walls.image:
		_changed_walls.append_array(walls.commit())
	return walls.image != null


func _has_changed_wall(view: View) -> bool:
	for copy in cells.copies(view.area):
		for cell in _changed_walls:
			if copy.has_point(cell):
				return true
	return false


func _start(batch: Batch) -> void:
	for id in batch.views:
		if id in _views:
			batch.gone.append(_views[id])
	batch.explored = explored
	explored = null
	_batch = batch
	batch.start(_states, _heights)
