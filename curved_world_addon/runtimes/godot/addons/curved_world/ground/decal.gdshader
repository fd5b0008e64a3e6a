// Paints a road or a decal into the run-time texture. Its vertex colours are linear.
shader_type canvas_item;
render_mode unshaded;

#include "colour.gdshaderinc"

// Any more raises the texture's alpha past the number of a layer.
const float LEAST_ALPHA = 0.13;

uniform sampler2D image : hint_default_white, filter_linear_mipmap, repeat_enable;
uniform vec4 tint;
// The alpha from which it is opaque, or -1 to blend.
uniform float cutoff;

void fragment() {
	vec4 texel = texture(image, UV);
	vec4 colour = vec4(curved_from_srgb(texel.rgb), texel.a) * tint * COLOR;
	COLOR = vec4(curved_to_srgb(colour.rgb), cutoff < 0.0 ? colour.a : step(cutoff, colour.a));
	if (COLOR.a < LEAST_ALPHA) {
		discard;
	}
}
