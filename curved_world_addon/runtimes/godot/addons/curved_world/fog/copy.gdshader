shader_type canvas_item;
render_mode blend_disabled, unshaded;
