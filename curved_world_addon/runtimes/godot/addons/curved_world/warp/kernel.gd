@tool
extends RefCounted
## One kernel of a warp: its numbers and its frame. A printed subclass has the formulas.

const Manifest := preload("../formats/manifest.gd")
const LEAST_RADIUS := 1e-3
const MOST_RADIUS := 1e9
const NEWTON_STEPS := 40
## Of a box's largest coordinate: more than float32 rounds by, here or in a shader.
const ROUNDING := 4e-6

## Such as "bend_1", and what the author called it.
var prefix: String
var name: String
## Its numbers by field, now and as built. "centre" is a point; the rest are floats.
var values := {}
var built := {}
## Whether it shapes one part of the level, so that it never follows the player.
var is_local: bool
## Its frame. The origin is the centre, or the centre's image across a seam.
var origin: Vector3
var turn: Basis
var turn_back: Basis
## A dome moves nothing that is farther than this from its axis. Other kernels have INF.
var reach := INF

var _shift: Vector3


func _init(code_name: String) -> void:
	prefix = code_name


## Whether a kernel of world.json is one that this code was printed for.
func fits(record: Dictionary) -> bool:
	var structure := _structure()
	for key: String in structure:
		if not is_same(record.get(key), structure[key]):
			return false
	return _fields().all(func(field: String) -> bool: return record.get(field) != null)


## Takes its numbers from a record that fits. Returns whether they are sound.
func read(record: Dictionary) -> bool:
	if not Manifest.fits(record, {"name": "", "centre": Manifest.POINT, "shift": Manifest.POINT}):
		return false
	name = record.name
	is_local = record.get("end") != null or record.get("range") != null
	_shift = Manifest.to_point(record.shift)
	built = {"centre": Manifest.to_point(record.centre)}
	for field: String in _fields() + ["heading", "roll"]:
		built[field] = record.get(field)
	for field: String in built:
		if not allows(field, built[field]):
			return false
	reset()
	return _shift.is_finite()


static func allows(field: String, value: Variant) -> bool:
	if field == "centre":
		return value is Vector3 and value.is_finite()
	if not (value is float and is_finite(value)):
		return false
	if field.ends_with("radius"):
		return absf(value) >= LEAST_RADIUS and absf(value) <= MOST_RADIUS
	return field in ["heading", "roll"] or value > 0 or (value == 0 and field != "range")


func reset() -> void:
	values = built.duplicate()
	refresh()


## Call this after changing [member values].
func refresh() -> void:
	_prepare()
	origin = values.centre + _shift
	turn = _turn()
	turn_back = turn.transposed()
	reach = values.get("range", INF)


## Adds its numbers to those that the printed shader constants are worked out from.
func list_values(into: Dictionary) -> void:
	for field: String in values:
		into[prefix + "_" + field] = values[field]
	into[prefix + "_centre_x"] = origin.x
	into[prefix + "_centre_y"] = -origin.z
	into[prefix + "_centre_z"] = origin.y


func warp(point: Vector3) -> Vector3:
	var local := turn_back * (point - origin)
	if Vector2(local.x, local.z).length() >= reach:
		return point
	return point + turn * displacement(local)


func unwarp(point: Vector3, near: Vector3) -> Vector3:
	var local := turn_back * (point - origin)
	return point + turn * (_preimage(local, turn_back * (near - origin)) - local)


func bounds(box: AABB) -> AABB:
	var local := Transform3D(turn_back) * AABB(box.position - origin, box.size)
	var nearest := Vector3.ZERO.clamp(local.position, local.end)
	if Vector2(nearest.x, nearest.z).length() >= reach:
		return box
	var within := Vector3(reach, INF, reach)
	var moved := _bounds(local.position.max(-within), local.end.min(within))
	var found := Transform3D(turn, origin) * moved
	if reach < INF:
		found = found.merge(box)
	return found.grow(ROUNDING * (found.position.length() + found.size.length() + origin.length()))


## How far it moves a point, all in its own frame.
func displacement(_p: Vector3) -> Vector3:
	return Vector3.ZERO


## The Jacobian and the displacement, all in its own frame.
func slopes(_p: Vector3) -> Transform3D:
	return Transform3D.IDENTITY


## In its own frame. Kernels that wrap have closed forms; this is for the others.
func _preimage(p: Vector3, near: Vector3) -> Vector3:
	var best := p
	var least := INF
	# High over a bowl or deep under a dome, the point itself lies beyond a fold.
	for guess: Vector3 in [p, near, Vector3(p.x, 0, p.z), Vector3.ZERO]:
		var found := _newton(p, guess)
		var miss := (found + displacement(found)).distance_to(p)
		if miss < least and slopes(found).basis.determinant() > 0:
			best = found
			least = miss
		if least <= ROUNDING * (1 + p.length()):
			break
	return best


func _newton(target: Vector3, guess: Vector3) -> Vector3:
	var here := slopes(guess)
	var miss := target - guess - here.origin
	var damping := 1.0
	for step in NEWTON_STEPS:
		if miss.length() <= 1e-7 * (1 + target.length()) or damping < 1e-3:
			break
		if here.basis.determinant() <= 0:
			break
		var trial := guess + here.basis.inverse() * miss * damping
		var there := slopes(trial)
		var trial_miss := target - trial - there.origin
		if trial_miss.length() < miss.length() and there.basis.determinant() > 0:
			guess = trial
			here = there
			miss = trial_miss
			damping = minf(damping * 2, 1)
		else:
			damping /= 4
	return guess


## The values that its record must have.
func _structure() -> Dictionary:
	return {}


## The names of the numbers that shape it.
func _fields() -> Array:
	return []


func _prepare() -> void:
	pass


func _turn() -> Basis:
	return Basis.IDENTITY


## Holds the image of the box between two corners, all in its own frame.
func _bounds(a: Vector3, b: Vector3) -> AABB:
	return AABB(a, b - a)
