class_name CurvedViewer
extends Node3D
## Someone who sees through a [CurvedFog]. Put it on a body, in logic space. It faces along -Z.

const Cells := preload("cells.gd")
const View := preload("view.gd")
const GROUP := &"curved_viewers"

## Off, it sees nothing.
@export var enabled := true
## Whether what it sees clears the fog. Turn it off for a guard who only looks for the player.
@export var reveals := true
@export var shape := View.Shape.CIRCLE
## How far it sees, or a rectangle's length.
@export_range(0, 200, 0.1, "or_greater", "suffix:m") var radius := 30.0
## Over the ground of its cell. It counts only where hills block sight.
@export_range(0, 20, 0.1, "or_greater", "suffix:m") var eye_height := 1.7
## A cone's whole opening.
@export_range(0, 360, 1, "radians_as_degrees") var angle := PI / 2
## A rectangle's whole width.
@export_range(0, 200, 0.1, "or_greater", "suffix:m") var width := 10.0
## The one zone in which it sees. Empty means every zone within its reach.
@export var zone_name := ""


func _init() -> void:
	add_to_group(GROUP)


## Becomes a viewer of world.json.
func read(record: Dictionary, zone: String) -> void:
	position = Vector3(record.position[0], 0, -record.position[1])
	rotation.y = record.heading - PI / 2
	shape = View.Shape[record.shape.to_upper()]
	radius = record.radius
	eye_height = record.eye_height
	angle = record.angle
	width = record.width
	zone_name = zone


## All that its view depends on.
func pose() -> Array:
	return [global_transform, reveals, shape, radius, eye_height, angle, width]


## Its view of a grid, not yet cast.
func view_in(cells: Cells) -> View:
	var view := View.new(cells, global_position, radius, eye_height)
	var back := global_basis.z
	view.narrow(shape, atan2(back.z, -back.x), angle, width)
	view.reveals = reveals
	return view
