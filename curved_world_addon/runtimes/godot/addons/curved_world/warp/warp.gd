@tool
extends RefCounted
## A zone's warp, from logic space to where things are drawn. Points are in Godot's axes.
##
## Each parameter is also a property, such as [code]bend_1_radius[/code], for a [Tween].

## The warp is not what it was, so bounds are stale. Changes of parameters are told once a frame.
signal changed

const Faults := preload("../formats/faults.gd")
const Grid := preload("../grid.gd")
const Kernel := preload("kernel.gd")
const Stack := preload("stack.gd")
const REINSTALL := "Install the runtime into this project again, from Blender or the command line."

## Why it cannot be used, if it cannot.
var error := ""
## Off, everything is drawn flat, where it is in logic space.
var enabled := true:
	set(value):
		if value != enabled:
			enabled = value
			_touch()
			flush()
## Whether its whole-level kernels are centred on the player.
var is_following := false
## Whether it is the warp that bounds, PVS and warped colliders were built for.
var is_baked := true
## Whether copies round a loop are drawn apart. Otherwise they coincide, and one is enough.
## The editor's flat level has none, so that nodes are placed on the map itself.
var repeats: bool:
	get:
		return not is_baked and (enabled or not Engine.is_editor_hint())
## Goes up with each change, for those who would rather look than be told.
var revision := 0

var _kernels: Array[Kernel] = []
var _stack: Stack
var _flat: Stack
## One of those two.
var _active: Stack
var _grid: Grid
var _printed: GDScript
var _include: String
var _shaders: Dictionary[String, Shader] = {}
var _constants := ImageTexture.new()
var _is_stale := false


func _init(printed: String, number: int, zone: Dictionary) -> void:
	_grid = Grid.new(zone)
	is_following = zone.get("following") != null
	error = _read(printed.path_join("zone_%d" % number), zone)
	_stack = Stack.new([] as Array[Kernel] if error else _kernels, _grid)
	_flat = Stack.new([], _grid)
	_touch()
	if not error:
		flush()


## Where a logic point is drawn.
func warp(logic: Vector3) -> Vector3:
	return _active.warp(logic)


## The logic point that is drawn at [param warped]. Of several, it is the nearest to [param near].
func unwarp(warped: Vector3, near: Vector3) -> Vector3:
	return _active.unwarp(warped, near)


## Where a logic point is drawn, with the Jacobian there, which stretches and shears.
func slopes(logic: Vector3) -> Transform3D:
	return _active.slopes(logic)


## Which way is up, as drawn.
func up(logic: Vector3) -> Vector3:
	return _active.slopes(logic).basis.y.normalized()


## The drawn unit normal of a surface with a logic normal.
func normal(logic: Vector3, logic_normal: Vector3) -> Vector3:
	var b := _active.slopes(logic).basis
	return (Basis(b.y.cross(b.z), b.z.cross(b.x), b.x.cross(b.y)) * logic_normal).normalized()


## The drawn unit vector of a logic direction.
func tangent(logic: Vector3, direction: Vector3) -> Vector3:
	return (_active.slopes(logic).basis * direction).normalized()


## Where a rigid thing at a logic point is drawn: Y is up, and Z is as near the logic Z as can be.
func frame(logic: Vector3) -> Transform3D:
	var found := _active.slopes(logic)
	var y := found.basis.y.normalized()
	var x := y.cross(found.basis.z).normalized()
	return Transform3D(x, y, x.cross(y), found.origin)


## A box that holds all of a logic box, as it is drawn now.
func bounds(logic: AABB) -> AABB:
	return _active.bounds(logic)


## A new material, whose shader is this warp and then an include. Like ones share the shader.
func material(include_path: String, render_mode := "", defines := []) -> ShaderMaterial:
	var code := "shader_type spatial;\n"
	if render_mode:
		code += "render_mode %s;\n" % render_mode
	for define: String in defines:
		code += "#define %s\n" % define
	code += '#include "%s"\n#include "%s"\n' % [_include, include_path]
	if code not in _shaders:
		_shaders[code] = Shader.new()
		_shaders[code].code = code
	var made := ShaderMaterial.new()
	made.shader = _shaders[code]
	bind(made)
	return made


## Gives the parameters, now and from now on, to a material whose shader includes the printed warp.
func bind(bent: ShaderMaterial) -> void:
	bent.set_shader_parameter(&"curved_constants", _constants)


## The same for the editor, which must not save the parameters with the material.
func bind_unsaved(bent: ShaderMaterial) -> void:
	RenderingServer.material_set_param(bent.get_rid(), &"curved_constants", _constants.get_rid())


## A kernel's number, or null. [param kernel] is its name in Blender, or a prefix such as "bend_1".
func get_parameter(kernel: String, field: String) -> Variant:
	var found := _named(kernel)
	var value: Variant = found[0].values.get(_stored(field)) if found else null
	return 1 / value if value != null and field.ends_with("curvature") else value


## Changes a kernel's number. "curvature" is 1 / radius, and can pass through 0, which is flat.
## What cannot be set is reported, and gives false.
func set_parameter(kernel: String, field: String, value: Variant) -> bool:
	var found := _named(kernel)
	var stored := _stored(field)
	var number: Variant = float(value) if value is int else value
	if stored != field and number is float:
		number = clampf(1 / number, -Kernel.MOST_RADIUS, Kernel.MOST_RADIUS)
	if not found:
		var prefixes := _kernels.map(func(known: Kernel) -> String: return known.prefix)
		push_error('The zone has no kernel "%s". Use its name, or one of %s.' % [kernel, prefixes])
	elif stored not in found[0].values:
		var message := '"%s" was built with no %s to change. It has %s.'
		push_error(message % [kernel, field, found[0].values.keys()])
	elif not Kernel.allows(stored, number):
		var message := 'The %s of "%s" cannot be %s. Radii run from 1 mm to 1e9 m of either sign, '
		message += "other lengths are positive, and a centre is a Vector3."
		push_error(message % [field, kernel, value])
	else:
		for each in found:
			_change(each, stored, number)
		return true
	return false


## Puts every parameter back as it was built.
func reset() -> void:
	for kernel in _kernels:
		kernel.reset()
	_touch()


## Centres a following zone's whole-level kernels on a logic point, each at its own height.
func follow(logic: Vector3) -> void:
	if is_following and logic.is_finite():
		for kernel in _kernels:
			if not kernel.is_local:
				_change(kernel, "centre", Vector3(logic.x, kernel.values.centre.y, logic.z))


## Passes any changes on to the shaders and to [signal changed]. The world does so each frame.
func flush() -> void:
	if not _is_stale:
		return
	_is_stale = false
	var corner := _grid.to_logic.origin
	var values := {"enabled": float(enabled), "origin_x": corner.x, "origin_y": -corner.z}
	for axis in 2:
		var lap := _grid.lap_shift(Vector2i(1 - axis, axis)) * float(_grid.wraps[axis])
		values["lap_%d_x" % axis] = lap.x
		values["lap_%d_y" % axis] = -lap.z
	for kernel in _kernels:
		kernel.list_values(values)
	var floats: PackedFloat32Array = _printed.shader_constants(values)
	var rows := ceili(floats.size() / 4.0)
	floats.resize(rows * 4)
	var image := Image.create_from_data(rows, 1, false, Image.FORMAT_RGBAF, floats.to_byte_array())
	if _constants.get_width():
		_constants.update(image)
	else:
		_constants.set_image(image)
	changed.emit()


func _get(property: StringName) -> Variant:
	var kernel := _owner_of(property)
	return get_parameter(kernel, property.trim_prefix(kernel + "_")) if kernel else null


func _set(property: StringName, value: Variant) -> bool:
	var kernel := _owner_of(property)
	return set_parameter(kernel, property.trim_prefix(kernel + "_"), value) if kernel else false


func _owner_of(property: String) -> String:
	for kernel in _kernels:
		if property.begins_with(kernel.prefix + "_"):
			return kernel.prefix
	return ""


func _read(stem: String, zone: Dictionary) -> String:
	_include = stem + ".gdshaderinc"
	if not (ResourceLoader.exists(stem + ".gd") and ResourceLoader.exists(_include)):
		return 'The warp of zone "%s", %s.gd, is missing. %s' % [zone.name, stem, REINSTALL]
	_printed = load(stem + ".gd")
	_kernels.assign(_printed.kernels())
	var fits: bool = _kernels.size() == zone.kernels.size()
	for number in _kernels.size():
		fits = fits and _kernels[number].fits(zone.kernels[number])
	if not fits:
		return 'The kernels of zone "%s" are not those in %s.gd. %s' % [zone.name, stem, REINSTALL]
	for number in _kernels.size():
		if not _kernels[number].read(zone.kernels[number]):
			return Faults.damaged("world.json", "a kernel has a number that cannot be used")
	return ""


## The kernel with a prefix or a name, and its images across seams.
func _named(kernel: String) -> Array[Kernel]:
	var matches := _kernels.filter(func(known: Kernel) -> bool: return known.prefix == kernel)
	if not matches:
		matches = _kernels.filter(func(known: Kernel) -> bool: return known.name == kernel)
	return _kernels.filter(
		func(known: Kernel) -> bool:
			return matches.any(
				func(one: Kernel) -> bool:
					return one == known or (one.reach < INF and one.built == known.built)
			)
	)


static func _stored(field: String) -> String:
	return field.replace("curvature", "radius")


func _change(kernel: Kernel, field: String, value: Variant) -> void:
	if kernel.values[field] != value:
		kernel.values[field] = value
		kernel.refresh()
		_touch()


func _touch() -> void:
	_is_stale = true
	revision += 1
	_active = _stack if enabled else _flat
	is_baked = enabled and not is_following
	for kernel in _kernels:
		is_baked = is_baked and kernel.values == kernel.built
