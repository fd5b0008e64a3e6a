// The ground's look from close by: splat layers, or else a material and a colour attribute.
// Places are logic (x, y) in Blender's axes.

#include "colour.gdshaderinc"

// How many times a layer outweighs another, as a power of two, if its height map is higher by 1.
const float HEIGHT_CONTRAST = 10.0;

uniform sampler2DArray layer_images : filter_linear_mipmap_anisotropic, repeat_enable;
// A row for each layer: its colour and roughness, its two rows of UV, and where among the images
// its albedo, normal, roughness and height are, or -1.
uniform sampler2D layer_table : filter_nearest;
uniform ivec4 chunk_layers = ivec4(-1);
uniform sampler2D paint_tile : hint_default_white, filter_linear, repeat_disable;

// With no layers: a material, as props/look.gd gives it, and a heightfield's UV map.
uniform bool has_base;
uniform bool has_base_image;
uniform vec4 base_colour = vec4(1.0);
uniform mat4 colour_matrix;
uniform vec2 colour_offset;
uniform sampler2D colour_map : hint_default_white, filter_linear_mipmap_anisotropic, repeat_enable;
uniform vec3 base_u;
uniform vec3 base_v;

struct Paint {
	vec3 colour;
	float roughness;
	vec2 tilt; // of the normal map, along logic x and y
	float height;
};

// `across` and `down` are the place's derivatives on the screen.
Paint paint_layer(int layer, vec2 place, vec2 across, vec2 down) {
	vec4 tint = texelFetch(layer_table, ivec2(0, layer), 0);
	vec3 u = texelFetch(layer_table, ivec2(1, layer), 0).xyz;
	vec3 v = texelFetch(layer_table, ivec2(2, layer), 0).xyz;
	vec4 slots = texelFetch(layer_table, ivec2(3, layer), 0);
	mat2 to_uv = mat2(u.xy, -v.xy);
	vec2 uv = place * to_uv + vec2(u.z, -v.z);
	vec2 dx = across * to_uv;
	vec2 dy = down * to_uv;
	Paint paint = Paint(tint.rgb, tint.a, vec2(0.0), 0.5);
	if (slots.x >= 0.0) {
		paint.colour *= curved_from_srgb(textureGrad(layer_images, vec3(uv, slots.x), dx, dy).rgb);
	}
	if (slots.y >= 0.0) {
		vec2 bump = (textureGrad(layer_images, vec3(uv, slots.y), dx, dy).rg * 255.0 - 128.0) / 127.0;
		paint.tilt = bump.x * normalize(u.xy) + bump.y * normalize(v.xy);
	}
	if (slots.z >= 0.0) {
		paint.roughness *= textureGrad(layer_images, vec3(uv, slots.z), dx, dy).g;
	}
	if (slots.w >= 0.0) {
		paint.height = textureGrad(layer_images, vec3(uv, slots.w), dx, dy).g;
	}
	return paint;
}

// Height scales a weight, so a layer that is not painted never shows, and chunks agree on borders.
// The result's height is the number of the layer that shows most.
Paint paint_layers(vec4 weights, vec2 place, vec2 across, vec2 down) {
	Paint sum = Paint(vec3(0.0), 0.0, vec2(0.0), 0.0);
	float total = 1e-9;
	float most = 0.0;
	for (int channel = 0; channel < 4; channel++) {
		if (weights[channel] > 0.0 && chunk_layers[channel] >= 0) {
			Paint one = paint_layer(chunk_layers[channel], place, across, down);
			float weight = weights[channel] * exp2(HEIGHT_CONTRAST * (one.height - 0.5));
			sum.colour += weight * one.colour;
			sum.roughness += weight * one.roughness;
			sum.tilt += weight * one.tilt;
			sum.height = weight > most ? float(chunk_layers[channel]) : sum.height;
			most = max(most, weight);
			total += weight;
		}
	}
	return Paint(sum.colour / total, sum.roughness / total, sum.tilt / total, sum.height);
}

// `share` runs from 0 to 1 over the chunk. Mipmaps would part from the neighbour's on the border.
vec4 paint_mask(vec2 share) {
	vec2 size = vec2(textureSize(paint_tile, 0));
	return textureLod(paint_tile, (0.5 + vec2(share.x, 1.0 - share.y) * (size - 1.0)) / size, 0.0);
}

vec3 paint_base(vec2 place) {
	vec2 uv = vec2(dot(base_u, vec3(place, 1.0)), 1.0 - dot(base_v, vec3(place, 1.0)));
	uv = (colour_matrix * vec4(uv, uv)).xy + colour_offset;
	return base_colour.rgb * curved_from_srgb(texture(colour_map, uv).rgb);
}

// A heightfield's tiles are so many ninths of a whole chunk's.
vec2 tile_parts(vec2 extent, float chunk_cells) {
	return ceil(8.0 * extent / chunk_cells - 1e-4);
}

vec2 tile_uv(vec2 share, vec2 parts) {
	return (0.5 + vec2(share.x, 1.0 - share.y) * parts) / (parts + 1.0);
}
