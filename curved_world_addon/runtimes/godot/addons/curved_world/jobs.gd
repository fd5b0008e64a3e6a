extends RefCounted
## Work on Godot's thread pool, whose results reach the main thread a little each frame.

## How many jobs the pool has at once: enough to keep its threads busy until the next frame. The
## others wait, so that the most urgent can go first.
var most_running := 6

var _waiting: Array[Job] = []
var _running: Array[Job] = []
var _steps: Array[Callable] = []


class Job:
	## Lower goes sooner.
	var urgency: float
	## Set it, and the job's result is dropped.
	var cancelled := false
	var work: Callable
	var done: Callable
	var result: Variant
	var task: int

	func run() -> void:
		if not cancelled:
			result = work.call()

	func finish() -> void:
		if not cancelled and done.is_valid():
			done.call(result)


## Calls [param work] on a thread, where it must touch no node, then [param done] with its result.
func submit(work: Callable, done: Callable, urgency := 0.0) -> Job:
	var job := Job.new()
	job.work = work
	job.done = done
	job.urgency = urgency
	var later_first := func(a: Job, b: Job) -> bool: return a.urgency > b.urgency
	_waiting.insert(_waiting.bsearch_custom(job, later_first), job)
	return job


## Calls [param step] on the main thread when a frame has time for it. Keep it under a millisecond.
func later(step: Callable) -> void:
	_steps.append(step)


func is_idle() -> bool:
	return _waiting.is_empty() and _running.is_empty() and _steps.is_empty()


## Starts jobs, and takes steps until [param microseconds] have passed.
func poll(microseconds: int) -> void:
	var deadline := Time.get_ticks_usec() + microseconds
	for job: Job in _running.duplicate():
		if WorkerThreadPool.is_task_completed(job.task):
			_collect(job)
	while _waiting and _running.size() < most_running:
		var job: Job = _waiting.pop_back()
		if not job.cancelled:
			job.task = WorkerThreadPool.add_task(job.run)
			_running.append(job)
	while _steps and Time.get_ticks_usec() < deadline:
		var step: Callable = _steps.pop_front()
		if step.is_valid():
			step.call()


## Blocks until all is done, also what finished jobs go on to ask for.
func finish() -> void:
	while not is_idle():
		poll(1 << 40)
		if _running:
			_collect(_running[0])


## Drops what has not run, and waits for what is running.
func stop() -> void:
	_waiting.clear()
	while _running:
		_collect(_running[0])
	_steps.clear()


func _collect(job: Job) -> void:
	WorkerThreadPool.wait_for_task_completion(job.task)
	_running.erase(job)
	_steps.append(func() -> void: job.finish())
