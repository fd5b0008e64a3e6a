// Blurs a tile of alphas, and moves what is shown one step towards that.
shader_type canvas_item;
render_mode blend_disabled, unshaded;

uniform sampler2D shown : filter_nearest;
// Of the blur along one axis. Each lies between two cells and reads both: its offset and weight.
uniform vec2 taps[17];
uniform int tap_count;

varying vec2 place;
varying flat float most;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 0.0, 1.0)).xy;
	most = COLOR.a;
}

void fragment() {
	float target = 0.0;
	for (int row = 0; row < tap_count; row++) {
		for (int column = 0; column < tap_count; column++) {
			vec2 at = UV + vec2(taps[column].x, taps[row].x) * TEXTURE_PIXEL_SIZE;
			target += textureLod(TEXTURE, at, 0.0).r * taps[column].y * taps[row].y;
		}
	}
	float before = texelFetch(shown, ivec2(place), 0).a;
	COLOR = vec4(0.0, 0.0, 0.0, clamp(target, before - most, before + most));
}
