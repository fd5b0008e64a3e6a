// Colours are blended in linear light in every renderer, so textures have no source_color hint.
#ifndef CURVED_COLOUR
#define CURVED_COLOUR

vec3 curved_from_srgb(vec3 colour) {
	return mix(colour / 12.92, pow((colour + 0.055) / 1.055, vec3(2.4)), step(0.04045, colour));
}

vec3 curved_to_srgb(vec3 colour) {
	return mix(colour * 12.92, 1.055 * pow(colour, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, colour));
}

// The Compatibility renderer's own conversion to sRGB.
vec3 curved_to_screen(vec3 colour) {
	return max(1.055 * pow(max(colour, 0.0), vec3(1.0 / 2.4)) - 0.055, 0.0);
}

// What to write to ALBEDO or EMISSION for a linear colour.
vec3 curved_to_output(vec3 colour) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// It takes sRGB, and decodes that with a cubic, which a step of Newton's method undoes.
	vec3 guess = max(curved_to_srgb(colour), 0.02);
	vec3 cubic = guess * (guess * (guess * 0.305306 + 0.682171) + 0.012523);
	return guess - (cubic - colour) / (guess * (guess * 0.915918 + 1.364342) + 0.012523);
#else
	return colour;
#endif
}
#endif
