extends Node
## The demo's input actions. Any that the project's own input map has are left as they are.

const KEYS := {
	&"move_forward": [KEY_W, KEY_UP],
	&"move_back": [KEY_S, KEY_DOWN],
	&"move_left": [KEY_A],
	&"move_right": [KEY_D],
	&"look_left": [KEY_LEFT],
	&"look_right": [KEY_RIGHT],
	&"look_up": [KEY_PAGEUP],
	&"look_down": [KEY_PAGEDOWN],
	&"jump": [KEY_SPACE],
	&"sprint": [KEY_SHIFT],
	&"toggle_warp": [KEY_1],
	&"toggle_pvs": [KEY_2],
	&"toggle_fog": [KEY_3],
	&"toggle_gpu_terrain": [KEY_4],
}
const BUTTONS := {
	&"jump": JOY_BUTTON_A,
	&"sprint": JOY_BUTTON_RIGHT_SHOULDER,
	&"toggle_warp": JOY_BUTTON_DPAD_UP,
	&"toggle_pvs": JOY_BUTTON_DPAD_RIGHT,
	&"toggle_fog": JOY_BUTTON_DPAD_DOWN,
	&"toggle_gpu_terrain": JOY_BUTTON_DPAD_LEFT,
}
const AXES := {
	&"move_forward": [JOY_AXIS_LEFT_Y, -1],
	&"move_back": [JOY_AXIS_LEFT_Y, 1],
	&"move_left": [JOY_AXIS_LEFT_X, -1],
	&"move_right": [JOY_AXIS_LEFT_X, 1],
	&"look_left": [JOY_AXIS_RIGHT_X, -1],
	&"look_right": [JOY_AXIS_RIGHT_X, 1],
	&"look_up": [JOY_AXIS_RIGHT_Y, -1],
	&"look_down": [JOY_AXIS_RIGHT_Y, 1],
}


func _enter_tree() -> void:
	for action: StringName in KEYS:
		if InputMap.has_action(action):
			continue
		InputMap.add_action(action)
		for key: Key in KEYS[action]:
			var press := InputEventKey.new()
			press.physical_keycode = key
			InputMap.action_add_event(action, press)
		if action in BUTTONS:
			var button := InputEventJoypadButton.new()
			button.device = -1  # any pad
			button.button_index = BUTTONS[action]
			InputMap.action_add_event(action, button)
		if action in AXES:
			var push := InputEventJoypadMotion.new()
			push.device = -1
			push.axis = AXES[action][0]
			push.axis_value = AXES[action][1]
			InputMap.action_add_event(action, push)
