// Paints a road or a decal into the run-time texture. The uniforms are those of props/look.gd.
shader_type canvas_item;
render_mode unshaded;

#include "colour.gdshaderinc"

// Any more raises the texture's alpha past the number of a layer.
const float LEAST_ALPHA = 0.13;

uniform vec4 base_colour;
uniform sampler2D colour_map : hint_default_white, filter_linear_mipmap, repeat_enable;
uniform mat4 colour_matrix;
uniform vec2 colour_offset;
uniform float alpha_cutoff;
uniform bool blends;
uniform bool has_colours;

void fragment() {
	vec4 texel = texture(colour_map, (colour_matrix * vec4(UV, UV)).xy + colour_offset);
	vec4 colour = base_colour * vec4(curved_from_srgb(texel.rgb), texel.a);
	colour *= has_colours ? COLOR : vec4(1.0);
	COLOR = vec4(curved_to_srgb(colour.rgb), blends ? colour.a : step(alpha_cutoff, colour.a));
	if (COLOR.a < LEAST_ALPHA) {
		discard;
	}
}
