// The GPU terrain. An instance takes its mesh to (column, metres over the ground, row), and the
// heights come from a pool of tiles, one for each chunk. See heights.gd.

#include "../ground/ground.gdshaderinc"

uniform highp sampler2DArray patch_heights : filter_nearest;
// For each chunk of the map: its tile's column and row in a layer, the layer, and an alpha
// of 0 if it has no tile, a half while the far field has its square, and 1 if it is drawn.
uniform highp sampler2D patch_tiles : filter_nearest, hint_default_transparent;
uniform ivec2 patch_cells;
uniform ivec2 patch_wraps;
uniform int patch_chunk_cells;
uniform highp float patch_height_step;
uniform highp mat4 patch_to_logic;
// Whether a loop's two ends are drawn in one place.
uniform bool patch_closes;

const int PATCH_BARE = 1;
const int PATCH_FLIPPED = 2;

ivec2 patch_round_loop(ivec2 at) {
	return at + patch_wraps * patch_cells * (ivec2(lessThan(at, ivec2(0))) - ivec2(greaterThanEqual(at, patch_cells)));
}

// Four times a sample's height in steps, plus its flags, as the chunk that holds a cell has it.
int patch_stored(ivec2 cell, ivec2 corner) {
	ivec2 at = patch_round_loop(cell);
	if (any(lessThan(at, ivec2(0))) || any(greaterThanEqual(at, patch_cells))) {
		return PATCH_BARE;
	}
	ivec2 chunk = at / patch_chunk_cells;
	ivec4 tile = ivec4(texelFetch(patch_tiles, chunk, 0) * 255.0 + 0.5);
	if (tile.w == 0) {
		return PATCH_BARE;
	}
	ivec2 texel = at + corner - chunk * patch_chunk_cells + tile.xy * (patch_chunk_cells + 1);
	uvec4 bytes = uvec4(texelFetch(patch_heights, ivec3(texel, tile.z), 0) * 255.0 + 0.5);
	return int(bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u));
}

// A sample's height, and whether it has ground. Every patch that meets there gets the same answer.
vec2 patch_sample(ivec2 at) {
	int stored = PATCH_BARE;
	for (int side = 0; side < 4 && (stored & PATCH_BARE) != 0; side++) {
		ivec2 corner = ivec2(side & 1, side >> 1);
		stored = patch_stored(at - corner, corner);
	}
	return vec2(float(stored >> 2) * patch_height_step, float(1 - (stored & PATCH_BARE)));
}

// The rise over one cell: a central difference, or a one-sided one where the ground ends.
float patch_rise(ivec2 at, ivec2 along, float height) {
	vec2 before = patch_sample(at - along);
	vec2 after = patch_sample(at + along);
	return ((height - before.x) * before.y + (after.x - height) * after.y) / max(before.y + after.y, 1.0);
}

// The height, the rise along each axis, and whether there is ground.
vec4 patch_post(ivec2 at) {
	vec2 own = patch_sample(at);
	return vec4(own.x, patch_rise(at, ivec2(1, 0), own.x), patch_rise(at, ivec2(0, 1), own.x), own.y);
}

// The same anywhere. Vertices lie between samples only where a cell sags too much by itself.
vec4 patch_ground(vec2 place) {
	ivec2 cell = ivec2(floor(place));
	vec2 part = fract(place);
	vec4 weights = vec4(1.0, 0.0, 0.0, 0.0);
	if (part != vec2(0.0)) {
		bool is_flipped = (patch_stored(cell, ivec2(0)) & PATCH_FLIPPED) != 0;
		bool runs_north_east = (((cell.x + cell.y) & 1) == 0) != is_flipped;
		float last = runs_north_east ? min(part.x, part.y) : max(part.x + part.y - 1.0, 0.0);
		weights = vec4(1.0 - part.x - part.y + last, part - last, last);
	}
	vec4 sum = vec4(0.0);
	for (int corner = 0; corner < 4; corner++) {
		if (weights[corner] > 0.0) {
			sum += weights[corner] * patch_post(cell + ivec2(corner & 1, corner >> 1));
		}
	}
	return sum;
}

// Whether an instance's chunk is drawn. That lies to the left of its X, or for a skirt to the right.
bool patch_is_shown(mat4 model) {
	vec2 along = model[0].xz / max(length(model[0].xz), 1.0);
	vec2 across = vec2(-along.y, along.x) * (model[2].y < 0.0 ? -1.0 : 1.0);
	vec2 inside = model[3].xz + (along + across) / 2.0;
	inside -= vec2(patch_wraps * patch_cells) * floor(inside / vec2(patch_cells));
	return texelFetch(patch_tiles, ivec2(inside) / patch_chunk_cells, 0).a > 0.75;
}

void vertex() {
	// The instance's origin is on the map, and its node's is a whole number of laps away.
	vec3 at = VERTEX;
	vec2 size = vec2(patch_cells);
	vec2 laps = vec2(patch_wraps) * floor((floor(at.xz) + 0.5) / size);
	vec2 on_map = at.xz - laps * size;
	vec4 ground = patch_ground(on_map);
	at.y += ground.x;
	vec3 east = patch_to_logic[0].xyz;
	vec3 north = patch_to_logic[2].xyz;
	vec3 slope = ground.y * east / dot(east, east) + ground.z * north / dot(north, north);
	ground_position = (patch_to_logic * vec4(at, 1.0)).xyz;
	ground_normal = normalize(vec3(0.0, 1.0, 0.0) - slope);
	// Warping both ends of a loop from one point leaves no gap for rounding to open.
	vec3 logic = (patch_to_logic * vec4(patch_closes ? vec3(on_map.x, at.y, on_map.y) : at, 1.0)).xyz;
	NORMAL = curved_normal(logic, ground_normal);
	VERTEX = curved_warp(logic);
	if (ground.w < 0.999 || !patch_is_shown(MODEL_MATRIX)) {
		VERTEX = vec3(uintBitsToFloat(0x7FC00000u)); // NaN drops the triangle
	}
}
