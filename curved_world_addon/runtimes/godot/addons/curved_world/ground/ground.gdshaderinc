// The ground's fragment(). The includer's vertex() sets the first two varyings, in world space, and
// its material goes to zone.layers.ground.bind_patches().
//
// Paint from close by fades into the surface tiles, and those into the far map at the window's rim.

#include "../light/light.gdshaderinc"
#include "paint.gdshaderinc"

varying vec3 ground_position; // logic
varying vec3 ground_normal; // logic

// Bits of Tile.present, in the order of Tiles.BAKED and Tiles.PAINT.
const int HAS_ALBEDO = 1;
const int HAS_NORMAL = 2;
const int HAS_LIGHT = 4;
const int HAS_SHADOW = 8;
const int HAS_OCCLUSION = 16;
const int HAS_PAINT = 32;

uniform mat4 to_cells;
uniform vec2 grid_cells;
uniform vec2 grid_wraps;
uniform float chunk_cells;
uniform float detail_distance = 96.0;
uniform sampler2D far_map : hint_default_transparent, filter_linear_mipmap_anisotropic, repeat_enable;
// For ground of which nothing else is known.
uniform vec3 plain_colour;

struct Tile {
	int present;
	vec2 share; // from 0 to 1 over the chunk
	vec3 uv;
	vec2 dx;
	vec2 dy;
};

// The shortest way, round any loop.
vec2 ground_shortest(vec2 cells) {
	return cells - round(cells / grid_cells) * grid_cells * grid_wraps;
}

// Shortens a derivative, to keep to the mipmaps in which neighbours agree.
vec2 ground_limited(vec2 derivative, vec2 longest) {
	return derivative / max(length(derivative / longest), 1.0);
}

#ifdef GROUND_OWN_TILES
#include "own_tiles.gdshaderinc"
#else
#include "cached_tiles.gdshaderinc"
#endif

vec3 ground_far_colour(vec2 cells, vec2 dx, vec2 dy, vec3 normal) {
	vec2 to_uv = vec2(1.0, -1.0) / grid_cells;
	vec2 edge = max(0.5 / vec2(textureSize(far_map, 0)), (abs(dx) + abs(dy)) / grid_cells);
	edge = min(edge, 0.5);
	vec2 uv = cells * to_uv + vec2(0.0, 1.0);
	uv = mix(clamp(uv, edge, 1.0 - edge), uv, grid_wraps);
	vec4 mapped = textureGrad(far_map, uv, dx * to_uv, dy * to_uv);
	vec3 plain = mix(vec3(0.2, 0.18, 0.16), plain_colour, smoothstep(0.7, 0.85, normal.y));
	return mix(plain, curved_from_srgb(mapped.rgb), mapped.a);
}

// The logic normal under a normal map, whose tangents are the logic axes laid on the ground.
vec3 ground_tilted(vec3 normal, vec2 tilt) {
	vec3 east = normalize(vec3(normal.y + 1e-4, -normal.x, 0.0));
	float rest = sqrt(max(1.0 - dot(tilt, tilt), 0.0));
	return normalize(east * tilt.x + cross(normal, east) * tilt.y + normal * rest);
}

void fragment() {
	vec2 cells = (to_cells * vec4(ground_position, 1.0)).xz;
	vec2 dx = dFdx(cells);
	vec2 dy = dFdy(cells);
	vec3 normal = normalize(ground_normal);
	vec2 from_player = abs(ground_shortest(cells - CURVED_FOCUS.xy)) / CURVED_FOCUS.zw;
	float inside = 1.0 - smoothstep(0.65, 1.0, max(from_player.x, from_player.y));
	Tile tile = ground_tile(cells, dx, dy, UV2);

	Paint paint = Paint(ground_far_colour(cells, dx, dy, normal), 1.0, vec2(0.0), 0.0);
	if ((tile.present & HAS_ALBEDO) != 0) {
		paint.colour = mix(paint.colour, curved_from_srgb(TILE(albedo_tile).rgb), inside);
	}
	if ((tile.present & HAS_NORMAL) != 0) {
		vec3 baked_normal = TILE(normal_tile).xzy * vec3(2.0, 2.0, -2.0) - vec3(1.0, 1.0, -1.0);
		normal = normalize(mix(normal, baked_normal, inside));
	}
	Paint close = paint;
	float closeness = inside * ground_close(close, tile, cells, length(VERTEX), COLOR);
	vec3 albedo = mix(paint.colour, close.colour, closeness);
	ROUGHNESS = mix(1.0, close.roughness, closeness);

	vec3 warped = curved_normal(ground_position, normal);
	vec3 baked = curved_guessed_light(normal, warped);
	if ((tile.present & HAS_LIGHT) != 0) {
		baked = mix(baked, curved_rgbm(TILE(light_tile)), inside);
	}
	float occlusion = (tile.present & HAS_OCCLUSION) != 0 ? TILE(occlusion_tile).r : 1.0;
	vec3 facing = curved_lit_flat ? normal : warped;
	bool is_full = curved_light_mode == CURVED_FULL;
	float seen = is_full ? curved_sun_seen(baked, facing, occlusion) : 1.0;
	if ((tile.present & HAS_SHADOW) != 0) {
		seen = mix(seen, TILE(shadow_tile).r, inside);
	}
	if (close.tilt * closeness != vec2(0.0)) {
		normal = ground_tilted(normal, close.tilt * closeness);
		warped = curved_normal(ground_position, normal);
		// The bake knew nothing of the normal map, so its sun is shone again.
		vec3 gain = curved_suns(curved_lit_flat ? normal : warped, 0, 1) - curved_suns(facing, 0, 1);
		baked = max(baked + gain * seen * float(is_full), 0.0);
	}
	NORMAL = mat3(VIEW_MATRIX) * warped;
	SPECULAR = 0.5 * (1.0 - ROUGHNESS) * occlusion;
	CURVED_LIGHT(albedo, baked, normal, warped, seen, occlusion)
}
