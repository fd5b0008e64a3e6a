// A plain terrain material. Include it after a zone's printed warp.

// The lowest and highest logic heights, in metres.
uniform vec2 height_range = vec2(0.0, 100.0);
// Metres between the faint lines that show the warp.
uniform float grid_size = 32.0;
uniform vec3 low_colour : source_color = vec3(0.31, 0.44, 0.24);
uniform vec3 high_colour : source_color = vec3(0.74, 0.7, 0.5);
uniform vec3 steep_colour : source_color = vec3(0.47, 0.43, 0.4);
uniform vec3 underside_colour : source_color = vec3(0.3, 0.27, 0.26);

varying vec3 logic_position;
varying vec3 logic_normal;

void vertex() {
	logic_position = VERTEX;
	logic_normal = NORMAL;
	NORMAL = curved_normal(VERTEX, NORMAL);
	VERTEX = curved_warp(VERTEX);
}

void fragment() {
	float height = (logic_position.y - height_range.x) / (height_range.y - height_range.x);
	vec3 colour = mix(low_colour, high_colour, smoothstep(0.2, 1.0, height));
	colour = mix(steep_colour, colour, smoothstep(0.65, 0.85, normalize(logic_normal).y));
	colour = FRONT_FACING ? colour : underside_colour;
	vec2 squares = logic_position.xz / grid_size;
	vec2 pixels_to_line = abs(fract(squares + 0.5) - 0.5) / max(fwidth(squares), 0.000001);
	ALBEDO = colour * mix(0.85, 1.0, min(min(pixels_to_line.x, pixels_to_line.y), 1.0));
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
