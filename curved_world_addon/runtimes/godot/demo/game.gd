extends Node3D
## Starts the player at the level's spawn marker, and switches the runtime's features.

const Fog := preload("../addons/curved_world/fog/fog.gd")
const World := preload("../addons/curved_world/world.gd")
const HELP := "WASD  run     Shift  sprint     Space  jump     Click  look round     Esc  let go"
const LOWEST := -60.0  # metres, under which the player has run off the side

var _start: Vector3

@onready var _world: World = $World
@onready var _fog: Fog = $Fog
@onready var _player: CharacterBody3D = $Player
@onready var _help: Label = $Help
## For each action: its label, and the object and property that it switches.
@onready var _switches := {
	&"toggle_warp": ["1  warp", _world, &"warp_enabled"],
	&"toggle_pvs": ["2  PVS", _world, &"use_pvs"],
	&"toggle_fog": ["3  fog of war", _fog, &"overlay"],
	&"toggle_gpu_terrain": ["4  GPU terrain", _world, &"terrain_mode"],
}


func _enter_tree() -> void:
	get_tree().physics_interpolation = true


func _ready() -> void:
	if _world.error:
		return _stop(_world.error)
	_world.failed.connect(_stop)
	for marker: Dictionary in _world.markers({"role": "spawn"}):
		_start = marker.transform.origin
	_respawn()
	_show_help()


func _physics_process(_delta: float) -> void:
	if _player.position.y < LOWEST:
		_respawn()


func _unhandled_input(event: InputEvent) -> void:
	for action: StringName in _switches:
		if event.is_action_pressed(action) and not _world.error:
			var switch: Array = _switches[action]
			switch[1].set(switch[2], 1 - int(switch[1].get(switch[2])))
			_show_help()


func _respawn() -> void:
	_player.position = _start
	_player.velocity = Vector3.ZERO
	_player.reset_physics_interpolation()
	_world.load_now()


func _show_help() -> void:
	var states := PackedStringArray()
	for switch: Array in _switches.values():
		states.append("%s %s" % [switch[0], "on" if switch[1].get(switch[2]) else "off"])
	_help.text = HELP + "\n" + "     ".join(states)


func _stop(message: String) -> void:
	_help.text = message
	_player.set_physics_process(false)
