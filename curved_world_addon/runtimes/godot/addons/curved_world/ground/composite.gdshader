// Paints part of a chunk into the run-time texture. UV runs from 0 to 1 over the chunk.
shader_type canvas_item;
render_mode blend_disabled, unshaded;

#include "paint.gdshaderinc"

uniform sampler2D albedo_tile : filter_linear, repeat_disable;
uniform int tiles_present;
uniform vec2 chunk_corner;
uniform vec2 chunk_extent;
uniform float chunk_cells;
uniform mat4 from_cells;
uniform vec3 plain_colour;

void fragment() {
	vec2 cells = chunk_corner + UV * chunk_extent;
	vec2 place = (from_cells * vec4(cells.x, 0.0, cells.y, 1.0)).xz * vec2(1.0, -1.0);
	vec4 mask = paint_mask(UV);
	bool has_tile = (tiles_present & 1) != 0;
	Paint paint = Paint(plain_colour, 1.0, vec2(0.0), 255.0);
	if (chunk_layers.x >= 0) {
		paint = paint_layers(mask, place, dFdx(place), dFdy(place));
	} else if (has_tile ? has_base_image : has_base) {
		paint.colour = paint_base(place) * curved_from_srgb(mask.rgb);
	} else if (has_tile) {
		vec2 uv = tile_uv(UV, tile_parts(chunk_extent, chunk_cells));
		paint.colour = curved_from_srgb(texture(albedo_tile, uv).rgb);
	}
	COLOR = vec4(curved_to_srgb(paint.colour), paint.height / 255.0);
}
