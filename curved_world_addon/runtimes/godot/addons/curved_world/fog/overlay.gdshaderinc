// Covers the screen with one zone's fog, looked up where each pixel is in logic space.

#include "res://addons/curved_world/fog/fog.gdshaderinc"

uniform highp sampler2D depths : hint_depth_texture, filter_nearest, repeat_disable;
uniform vec4 colour : source_color;
// The (u, v, height) of the box that belongs to this zone.
uniform vec3 least;
uniform vec3 greatest;
// Two logic points, near one of which a pixel is taken to be where the level wraps.
uniform vec3 first_guess;
uniform vec3 second_guess;

bool is_in_zone(vec3 logic) {
	vec3 at = vec3(mix(curved_fog_uv(logic), vec2(0.5), curved_fog_wraps), logic.y);
	return all(greaterThanEqual(at, least)) && all(lessThanEqual(at, greatest));
}

void vertex() {
	POSITION = vec4(VERTEX.xy, 0.5, 1.0);
}

void fragment() {
	vec2 uv = SCREEN_UV;
	float depth = textureLod(depths, uv, 0.0).r;
	// With antialiasing, a pixel on the skyline may have the sky's depth and some of the ground.
	for (int side = 0; side < 4 && depth == 0.0; side++) {
		uv = SCREEN_UV + (vec2(ivec2(side & 1, side >> 1)) * 2.0 - 1.0) / VIEWPORT_SIZE;
		depth = textureLod(depths, uv, 0.0).r;
	}
	if (depth == 0.0) {
		discard;
	}
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	depth = depth * 2.0 - 1.0;
#endif
	vec4 view = INV_PROJECTION_MATRIX * vec4(uv * 2.0 - 1.0, depth, 1.0);
	vec3 drawn = (INV_VIEW_MATRIX * vec4(view.xyz / view.w, 1.0)).xyz;
	vec3 logic = curved_unwarp(drawn, first_guess);
	if (!is_in_zone(logic)) {
		logic = curved_unwarp(drawn, second_guess);
		if (!is_in_zone(logic)) {
			discard;
		}
	}
	float clear = 1.0 - curved_fog(logic) * colour.a;
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
	// These blend linear light, where Compatibility blends sRGB.
	clear = clear < 0.04045 ? clear / 12.92 : pow((clear + 0.055) / 1.055, 2.4);
#endif
	ALBEDO = colour.rgb;
	ALPHA = 1.0 - clear;
}
