// The images of a material that draws one chunk. The far field's has none.

#define TILE_HINTS filter_linear_mipmap_anisotropic, repeat_disable
#define TILE(image) textureGrad(image, tile.uv.xy, tile.dx, tile.dy)

uniform sampler2D albedo_tile : TILE_HINTS;
uniform sampler2D normal_tile : TILE_HINTS;
uniform sampler2D light_tile : TILE_HINTS;
uniform sampler2D shadow_tile : TILE_HINTS;
uniform sampler2D occlusion_tile : TILE_HINTS;
uniform int tiles_present;
uniform vec2 chunk_corner;
// In cells, or for a mesh terrain the texels of its atlas.
uniform vec2 chunk_extent = vec2(1.0);

#ifdef GROUND_MESH
varying vec4 ground_weights;
#endif

Tile ground_tile(vec2 cells, vec2 dx, vec2 dy, vec2 texel) {
#ifdef GROUND_MESH
	vec2 uv = vec2(texel.x, chunk_extent.y - texel.y) / chunk_extent;
	vec2 longest = 4.0 / chunk_extent;
	vec2 across = ground_limited(dFdx(uv), longest);
	return Tile(tiles_present, uv, vec3(uv, 0.0), across, ground_limited(dFdy(uv), longest));
#else
	vec2 share = 0.5 + ground_shortest(cells - chunk_corner - 0.5 * chunk_extent) / chunk_extent;
	vec2 parts = tile_parts(chunk_extent, chunk_cells);
	vec2 scale = vec2(1.0, -1.0) * parts / (parts + 1.0) / chunk_extent;
	vec2 longest = 1.0 / (parts + 1.0);
	return Tile(tiles_present, share, vec3(tile_uv(share, parts), 0.0),
			ground_limited(dx * scale, longest), ground_limited(dy * scale, longest));
#endif
}

// Sets `paint` to the look from close by, and returns how much of that shows.
float ground_close(inout Paint paint, Tile tile, vec2 cells, float range, vec4 colour) {
	vec2 place = ground_position.xz * vec2(1.0, -1.0);
	vec2 across = dFdx(place);
	vec2 down = dFdy(place);
	bool has_tile = (tile.present & HAS_ALBEDO) != 0;
	float closeness = has_tile ? 1.0 - smoothstep(0.5 * detail_distance, detail_distance, range) : 1.0;
#ifdef GROUND_MESH
	vec4 weights = ground_weights;
	if ((tile.present & HAS_PAINT) != 0) {
		weights = paint_mask(ground_shortest(cells - chunk_corner) / min(grid_cells - chunk_corner, chunk_cells));
	}
#else
	vec4 weights = paint_mask(tile.share);
	colour.rgb = curved_from_srgb(weights.rgb);
#endif
	vec3 base = paint_base(place) * colour.rgb;
	if (chunk_layers.x >= 0 && closeness > 0.0) {
		paint = paint_layers(weights, place, across, down);
		return closeness;
	}
	// A tile shows the material as Cycles has it, so only an image has more to show.
	paint.colour = base;
	return (has_tile ? has_base_image : has_base) ? closeness : 0.0;
}
