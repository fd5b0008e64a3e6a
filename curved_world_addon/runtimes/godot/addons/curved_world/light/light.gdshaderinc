// Baked light, for the ground and for props. Give the material to zone.layers.ground.lighting.bind()
// and end fragment() with CURVED_LIGHT. This file defines light().
//
// Baked light takes the place of the scene's ambient light. The scene's sun adds none to a full
// bake: the share that the baked sun has in it is held back, and given out again under its shadows.

#include "../ground/colour.gdshaderinc"
#include "../ground/state.gdshaderinc"

const int CURVED_UNBAKED = 0;
const int CURVED_FULL = 1;

uniform int curved_light_mode; // unbaked, full or indirect
uniform bool curved_lit_flat = true;
uniform int curved_sun_count;
uniform vec3 curved_sun_directions[4];
uniform vec3 curved_sun_lights[4];

varying vec3 curved_shaded; // the light in the sun's shadow
varying vec4 curved_sunlit; // what the sun adds to that, and how much of the sun is seen

vec3 curved_rgbm(vec4 texel) {
	vec3 root = texel.rgb * texel.a;
	return 256.0 * root * root;
}

// The direct light of the record's suns, from `first` up to `end`.
vec3 curved_suns(vec3 normal, int first, int end) {
	vec3 sum = vec3(0.0);
	for (int sun = first; sun < min(end, curved_sun_count); sun++) {
		sum += curved_sun_lights[sun] * max(dot(normal, curved_sun_directions[sun]), 0.0);
	}
	return sum;
}

// What a lightmap would hold, for a surface that has none.
vec3 curved_guessed_light(vec3 logic_normal, vec3 warped_normal) {
	vec4 sky = CURVED_SKY;
	return sky.rgb + sky.a * curved_suns(curved_lit_flat ? logic_normal : warped_normal, 0, 4);
}

// How much of the first sun is in a full bake, where no shadow mask says.
float curved_sun_seen(vec3 baked, vec3 normal, float occlusion) {
	float over_sky = dot(baked - CURVED_SKY.rgb * occlusion, vec3(1.0));
	return clamp(over_sky / max(dot(curved_suns(normal, 0, 1), vec3(1.0)), 1e-4), 0.0, 1.0);
}

// Turns `baked` into the light in the sun's shadow, and returns curved_sunlit.
vec4 curved_take_sun(inout vec3 baked, vec3 normal, float seen, float occlusion, float depth) {
	vec3 sun = curved_suns(normal, 0, 1);
	if (curved_light_mode == CURVED_FULL) {
		seen = seen < 0.0 ? curved_sun_seen(baked, normal, occlusion) : seen;
		sun = min(sun * seen, baked);
	} else {
		seen = abs(seen);
		if (CURVED_SUN.w > 0.0) {
			sun = CURVED_SUN_LIGHT.rgb * max(dot(normal, CURVED_SUN_AS_LIT.xyz), 0.0);
		} else {
			baked += curved_suns(normal, 1, 4);
		}
		sun *= seen;
		baked += sun;
	}
	float reach = CURVED_SUN_AS_LIT.w;
	sun *= reach > 0.0 ? 1.0 - smoothstep(0.5 * reach, reach, depth) : 0.0;
	baked -= sun;
	return vec4(sun, seen);
}

// Sets ALBEDO and the light. `albedo` is linear, and `baked` is from a lightmap or the probes. The
// normals are in world space. `seen` is from a shadow mask, or -1. `occlusion` is 1 if unknown.
#define CURVED_LIGHT(albedo, baked, logic_normal, warped_normal, seen, occlusion) { \
	vec3 curved_rest = baked; \
	vec3 curved_facing = curved_lit_flat ? logic_normal : warped_normal; \
	curved_sunlit = curved_take_sun(curved_rest, curved_facing, seen, occlusion, -VERTEX.z); \
	curved_shaded = curved_rest; \
	ALBEDO = curved_to_output(albedo); \
	IRRADIANCE = vec4(curved_rest, 1.0 - CURVED_SUN_LIGHT.w); \
}

// GGX, times the cosine.
vec3 curved_highlight(vec3 normal, vec3 to_light, vec3 to_eye, float roughness, vec3 head_on) {
	vec3 halfway = normalize(to_light + to_eye);
	float lit = max(dot(normal, to_light), 0.0);
	float viewed = max(dot(normal, to_eye), 1e-4);
	float aligned = max(dot(normal, halfway), 0.0);
	float alpha = max(roughness * roughness, 0.002);
	float peak = alpha / (1.0 + aligned * aligned * (alpha * alpha - 1.0));
	float unmasked = 0.5 / mix(2.0 * lit * viewed, lit + viewed, alpha);
	float grazing = pow(1.0 - clamp(dot(to_light, halfway), 0.0, 1.0), 5.0);
	return mix(head_on, vec3(1.0), grazing) * peak * peak / PI * unmasked * lit;
}

void light() {
	vec3 diffuse = LIGHT_COLOR / PI * max(dot(NORMAL, LIGHT), 0.0) * ATTENUATION;
	vec3 highlight = curved_highlight(NORMAL, LIGHT, VIEW, ROUGHNESS, mix(vec3(0.04), ALBEDO, METALLIC));
	// A wholly rough surface is a diffuse one, as it was baked.
	highlight *= max(1.0 - ROUGHNESS * ROUGHNESS, METALLIC) * LIGHT_COLOR * ATTENUATION * SPECULAR_AMOUNT;
	if (LIGHT_IS_DIRECTIONAL && CURVED_SUN_LIGHT.w == 0.0) {
		if (dot(mat3(INV_VIEW_MATRIX) * LIGHT, CURVED_SUN.xyz) > 0.995) {
			diffuse = curved_sunlit.rgb * ATTENUATION;
			highlight *= curved_sunlit.a;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
			// This renderer adds a light with shadows after the conversion to sRGB.
			if (CURVED_SUN_AS_LIT.w > 0.0) {
				vec3 colour = ALBEDO * (1.0 - METALLIC);
				vec3 under = colour * curved_shaded;
				vec3 rise = curved_to_screen(under + colour * diffuse + highlight) - curved_to_screen(under);
				highlight = pow((rise + 0.055) / 1.055, vec3(2.4));
				diffuse = vec3(0.0);
			}
#endif
		} else if (curved_light_mode == CURVED_FULL) {
			diffuse = vec3(0.0);
			highlight = vec3(0.0);
		}
	}
	DIFFUSE_LIGHT += diffuse;
	SPECULAR_LIGHT += highlight;
}
