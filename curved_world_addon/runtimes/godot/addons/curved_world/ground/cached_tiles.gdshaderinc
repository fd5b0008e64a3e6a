// The tile cache and the run-time texture, from which one material shades every patch.

// Two taps along tile.dx stand in for anisotropic filtering, which some drivers get wrong where
// the UV jumps from one chunk to the next.
#define TILE_HINTS filter_linear_mipmap, repeat_disable
#define TAP(images, along) textureGrad(images, tile.uv + vec3(along * tile.dx, 0.0), 0.5 * tile.dx, tile.dy)
#define TILE(images) (0.5 * (TAP(images, -0.25) + TAP(images, 0.25)))

// As in composite.gd.
const float COMPOSITE_METRES = 512.0;
const float COMPOSITE_TEXEL = 0.25;

uniform sampler2DArray albedo_tile : TILE_HINTS;
uniform sampler2DArray normal_tile : TILE_HINTS;
uniform sampler2DArray light_tile : TILE_HINTS;
uniform sampler2DArray shadow_tile : TILE_HINTS;
uniform sampler2DArray occlusion_tile : TILE_HINTS;
// For each chunk: its place in the cache, and Tile.present.
uniform sampler2D cache_table : hint_default_black, filter_nearest;
// sRGB, with the layer that shows most in 255ths of alpha. A decal raises that past any layer.
uniform sampler2D composite : filter_linear, repeat_enable;
uniform vec2 grid_spacing;
uniform int layer_count;

Tile ground_tile(vec2 cells, vec2 dx, vec2 dy, vec2 texel) {
	vec2 on_map = cells - floor(cells / grid_cells) * grid_cells * grid_wraps;
	vec2 index = floor(clamp(on_map, vec2(0.0), grid_cells - 0.5) / chunk_cells);
	vec2 entry = round(texelFetch(cache_table, ivec2(index), 0).rg * 255.0);
	vec2 extent = min(grid_cells - index * chunk_cells, chunk_cells);
	vec2 share = (on_map - index * chunk_cells) / extent;
	// The tile of a chunk that is cut short lies in the top left of its place.
	vec2 parts = tile_parts(extent, chunk_cells);
	vec2 scale = vec2(1.0, -1.0) * parts / 9.0 / extent;
	vec2 longest = vec2(0.7 / 9.0);
	bool is_wide = length(dx) > length(dy);
	return Tile(int(entry.y), share, vec3(tile_uv(share, parts) * (parts + 1.0) / 9.0, entry.x),
			ground_limited((is_wide ? dx : dy) * scale, longest),
			ground_limited((is_wide ? dy : dx) * scale, longest));
}

// Sets `paint` to the look from close by, and returns how much of that shows.
float ground_close(inout Paint paint, Tile tile, vec2 cells, float range, vec4 colour) {
	vec2 place = ground_position.xz * vec2(1.0, -1.0);
	vec2 across = dFdx(place);
	vec2 down = dFdy(place);
	vec2 dx = dFdx(cells) * grid_spacing;
	vec2 dy = dFdy(cells) * grid_spacing;
	vec2 metres = ground_shortest(cells - CURVED_FOCUS.xy) * grid_spacing;
	vec4 scroll = CURVED_SCROLL;
	float closeness = 1.0 - smoothstep(0.8, 1.0, max(abs(metres.x), abs(metres.y)) / max(scroll.z, 1e-3));
	// It has no mipmaps. Four taps cover a pixel of a few texels, and the tiles take over from there.
	vec2 longer = length(dx) > length(dy) ? dx : dy;
	float stride = max(length(longer) / 4.0, min(length(dx), length(dy))) / COMPOSITE_TEXEL;
	if ((tile.present & HAS_ALBEDO) != 0) {
		closeness *= 1.0 - smoothstep(1.25, 3.0, stride);
	}
	if (closeness <= 0.0) {
		return 0.0;
	}
	vec2 uv = (scroll.xy + metres) / COMPOSITE_METRES;
	vec3 sum = vec3(0.0);
	for (float tap = -0.375; tap < 0.5; tap += 0.25) {
		sum += textureLod(composite, uv + tap * longer / COMPOSITE_METRES, 0.0).rgb;
	}
	paint.colour = curved_from_srgb(sum / 4.0);

	// What is finer than its texels comes from the layer that shows most.
	ivec2 nearest = ivec2(fract(uv) * vec2(textureSize(composite, 0)));
	int layer = int(round(texelFetch(composite, nearest, 0).a * 255.0));
	float detail = 1.0 - smoothstep(0.5 * detail_distance, detail_distance, range);
	if (layer < layer_count && detail > 0.0) {
		Paint sharp = paint_layer(layer, place, across, down);
		float blur = max(COMPOSITE_TEXEL, length(longer) / 4.0);
		Paint soft = paint_layer(layer, place, vec2(blur, 0.0), vec2(0.0, blur));
		vec3 strength = min(paint.colour / max(soft.colour, 1e-4), 1.0);
		paint.colour += (sharp.colour - soft.colour) * strength * detail;
		paint.roughness = mix(1.0, sharp.roughness, detail);
		paint.tilt = sharp.tilt * detail;
	}
	return closeness;
}
