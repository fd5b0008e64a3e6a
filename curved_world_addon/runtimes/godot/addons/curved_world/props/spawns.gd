extends RefCounted
## The game's own nodes at some places in a zone, made and freed a few at a time.

const Lit := preload("../light/lit.gd")
const Warpables := preload("../warpable.gd")
const Zone := preload("../zone.gd")
const META := &"curved_place"
const ROOT := &"curved_root"

## Each has at least a logic transform, an anchor, a follow mode and properties.
var places: Array[Dictionary] = []

var _zone: Zone
var _make: Callable
var _nodes: Array[Node] = []
var _parent: Node3D
var _offset := Vector3.ZERO


## [param make] gives the node for one of [member places].
func _init(zone: Zone, make: Callable) -> void:
	_zone = zone
	_make = make


## Has them there, on the lap that brings [param centre] nearest the player.
func show_near(parent: Node3D, centre: Vector3) -> void:
	var offset := _zone.grid.shift_towards(centre, _zone.focus)
	for number in _nodes.size() if offset != _offset else 0:
		if is_instance_valid(_nodes[number]) and _nodes[number] is Node3D:
			var node: Node3D = _nodes[number]
			# A body in this group is brought round by the world.
			if node.get_parent() == _parent and not node.is_in_group(&"curved_loop"):
				node.position += offset - _offset
				node.reset_physics_interpolation()
	_offset = offset
	if not _parent:
		_parent = Node3D.new()
		_parent.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_ON
		parent.add_child(_parent)
		_zone.world.jobs.later(_spawn_next.bind(_parent.get_instance_id()))


## Frees them, but for any that the game has taken under another parent.
func clear() -> void:
	if _parent:
		_free_some(_zone, _parent)
	_parent = null
	_nodes.clear()


## A scene whose root is a light, a sound or the like gets a parent, which stays in logic space.
static func instantiate(_place: Dictionary, scene: PackedScene) -> Node:
	var root := scene.instantiate()
	if not _is_carried(root):
		return root
	var parent := Node3D.new()
	parent.add_child(root)
	parent.set_meta(ROOT, root)
	return parent


static func _is_carried(node: Node) -> bool:
	var is_seen := node is VisualInstance3D and node is not MeshInstance3D
	return is_seen or node is AudioStreamPlayer3D or node is Camera3D


static func _free_some(zone: Zone, parent: Node3D) -> void:
	for number in mini(parent.get_child_count(), 8):
		parent.get_child(-1).free()
	if parent.get_child_count():
		var id := parent.get_instance_id()
		zone.world.jobs.later(
			func() -> void:
				if is_instance_id_valid(id):
					_free_some(zone, instance_from_id(id))
		)
	else:
		parent.free()


func _spawn_next(parent_id: int) -> void:
	if not _parent or _parent.get_instance_id() != parent_id or _nodes.size() == places.size():
		return
	var place := places[_nodes.size()]
	var node: Node = _make.call(place)
	_nodes.append(node)
	_zone.world.jobs.later(_spawn_next.bind(parent_id))
	if node is Node3D:
		node.transform = place.transform.translated(_offset) * node.transform
		_warp_visuals(node, place)
	var root: Node = node.get_meta(ROOT, node)
	root.set_meta(META, place)
	for property in root.get_property_list() if place.properties else []:
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and property.name in place.properties:
			root.set(property.name, _converted(place.properties[property.name], property.type))
	_parent.add_child(node)
	_zone.world.spawned.emit(root, place)


func _warp_visuals(root: Node3D, place: Dictionary) -> void:
	# An empty marks a place on the flat level, but what is put there must be seen on the drawn one.
	var follow: String = place.follow
	if follow == "none" and place.get("kind") == "empty":
		follow = "rigid"
	if root is MeshInstance3D or root.find_children("*", "MeshInstance3D", true, false):
		if not root.get_children().any(func(child: Node) -> bool: return child is Lit):
			var lit := Lit.new()
			lit.world = _zone.world
			lit.follow = follow
			lit.anchor = root.transform.affine_inverse() * (place.anchor + _offset)
			root.add_child(lit, false, Node.INTERNAL_MODE_BACK)
	if follow != "none":
		_carry_below(root, follow != "position")


## What is no mesh cannot bend, so it is moved whole, and keeps its path in the scene.
func _carry_below(node: Node, upright: bool) -> void:
	if node is Warpables:
		return
	for child in node.get_children():
		if _is_carried(child):
			var carrier := Warpables.new()
			var remote := RemoteTransform3D.new()
			carrier.world = _zone.world
			carrier.upright = upright
			carrier.transform = child.transform
			carrier.add_child(remote)
			node.add_child(carrier, false, Node.INTERNAL_MODE_BACK)
			remote.remote_path = remote.get_path_to(child)
		else:
			_carry_below(child, upright)


## JSON has no vectors or colours.
static func _converted(value: Variant, type: Variant.Type) -> Variant:
	var is_number := func(item: Variant) -> bool: return item is float
	if value is Array and value.size() in [2, 3, 4] and value.all(is_number):
		var four: Array = value + [1.0, 1.0]
		if type == TYPE_COLOR:
			return Color(four[0], four[1], four[2], four[3]).linear_to_srgb()
		if type in [TYPE_VECTOR2, TYPE_VECTOR3, TYPE_VECTOR4]:
			return type_convert(Vector4(four[0], four[1], four[2], four[3]), type)
	return value
