// A prop's surface. It follows a zone's printed warp; look.gd and materials.gd choose the defines.
//
// FOLLOW is 0 to 3 for deform, rigid, position and none. With INSTANCED, a multimesh's custom data
// holds two places in `instances`: of the anchor and lightmap rectangle, and of six probe faces.

#include "../light/light.gdshaderinc"

const int LIT_BY_PROBES = 1;
const int LIT_BY_TILE = 2;

uniform vec4 base_colour = vec4(1.0);
uniform vec3 glow;
uniform float metallic;
uniform float roughness = 1.0;
uniform float specular = 0.5;
uniform float normal_scale = 1.0;
uniform float alpha_cutoff = 0.5;
uniform vec4 metallic_channel = vec4(0.0, 0.0, 1.0, 0.0);
uniform vec4 roughness_channel = vec4(0.0, 1.0, 0.0, 0.0);

// Each texture's matrix takes (u, v) of the first UV map and of the second, in its four columns.
#define PLACE(matrix, offset) ((matrix * uvs).xy + offset)
#ifdef COLOUR_MAP
uniform sampler2D colour_map : SAMPLING;
uniform mat4 colour_matrix;
uniform vec2 colour_offset;
#endif
#ifdef NORMALS_MAP
uniform sampler2D normals_map : SAMPLING;
uniform mat4 normals_matrix;
uniform vec2 normals_offset;
#endif
#ifdef METALLIC_MAP
uniform sampler2D metallic_map : SAMPLING;
uniform mat4 metallic_matrix;
uniform vec2 metallic_offset;
#endif
#ifdef ROUGHNESS_MAP
uniform sampler2D roughness_map : SAMPLING;
uniform mat4 roughness_matrix;
uniform vec2 roughness_offset;
#endif
#ifdef GLOW_MAP
uniform sampler2D glow_map : SAMPLING;
uniform mat4 glow_matrix;
uniform vec2 glow_offset;
uniform vec3 glow_added;
#endif

uniform int lit_by;
uniform sampler2D light_tile : filter_linear, repeat_disable;
uniform sampler2D shadow_tile : hint_default_white, filter_linear, repeat_disable;
uniform bool has_shadow_tile;
#ifdef INSTANCED
uniform highp sampler2D instances : filter_nearest;
#else
uniform vec3 curved_probes[6];
uniform vec3 anchor;
// For what is already drawn in its place: how the warp has turned it, undone.
uniform mat3 to_logic = mat3(1.0);
#endif
#ifdef DECAL
// How far the drawn ground can be off: at least, and for each metre from the eye.
uniform vec2 ground_error;
#endif

varying vec4 uvs;
varying vec3 logic_normal;
varying vec3 light_or_place;

#ifdef INSTANCED
#define ENTRY(place, number) texelFetch(instances, ivec2(place) + ivec2(number, 0), 0)
#define FACE(number) ENTRY(INSTANCE_CUSTOM.zw, number).rgb
#else
#define FACE(number) curved_probes[number]
#endif

void vertex() {
	mat3 model = mat3(MODEL_MATRIX);
	vec3 logic = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	mat3 cofactors = mat3(cross(model[1], model[2]), cross(model[2], model[0]), cross(model[0], model[1]));
	vec3 normal = normalize(cofactors * NORMAL) * (dot(cofactors[0], model[0]) < 0.0 ? -1.0 : 1.0);
#ifdef INSTANCED
	vec3 held = MODEL_MATRIX[3].xyz + ENTRY(INSTANCE_CUSTOM.xy, 0).xyz;
	vec4 rectangle = ENTRY(INSTANCE_CUSTOM.xy, 1);
	logic_normal = normal;
#else
	vec3 held = anchor;
	vec4 rectangle = vec4(0.0, 0.0, 1.0, 1.0);
	logic_normal = to_logic * normal;
#endif
#ifdef OWN_ANCHORS
	held = (MODEL_MATRIX * vec4(CUSTOM0.xyz, 1.0)).xyz;
#endif

#if FOLLOW == 0
	vec3 drawn = curved_warp(logic);
	normal = curved_normal(logic, normal);
#elif FOLLOW == 1
	vec3 up = normalize(curved_tangent(held, vec3(0.0, 1.0, 0.0)));
	vec3 right = normalize(cross(up, curved_tangent(held, vec3(0.0, 0.0, 1.0))));
	mat3 frame = mat3(right, up, cross(right, up));
	vec3 drawn = curved_warp(held) + frame * (logic - held);
	normal = frame * normal;
#elif FOLLOW == 2
	vec3 drawn = curved_warp(held) + (logic - held);
#else
	vec3 drawn = logic;
#endif
	VERTEX = (VIEW_MATRIX * vec4(drawn, 1.0)).xyz;
	NORMAL = normalize(mat3(VIEW_MATRIX) * normal);
#ifdef DECAL
	// It slides along the line of sight until it is clear of the ground, so it covers the same pixels.
	float lift = 1.1 * max(ground_error.x, ground_error.y * length(VERTEX));
	if (PROJECTION_MATRIX[3][3] == 0.0) {
		VERTEX *= 1.0 - lift / max(abs(dot(VERTEX, NORMAL)), 4.0 * lift);
	} else {
		VERTEX.z += lift / max(abs(NORMAL.z), 0.1);
	}
#endif

#ifdef SECOND_UV
	uvs = vec4(UV, CUSTOM1.xy);
#else
	uvs = vec4(UV, UV);
#endif
	light_or_place = vec3(0.0);
	if (lit_by == LIT_BY_TILE) {
		vec2 place = (rectangle.xy + UV2 * rectangle.zw) / vec2(textureSize(light_tile, 0));
		light_or_place.xy = vec2(place.x, 1.0 - place.y);
	} else if (lit_by == LIT_BY_PROBES) {
		for (int axis = 0; axis < 3; axis++) {
			float along = logic_normal[axis];
			light_or_place += along * (FACE(2 * axis) * (along + 1.0) + FACE(2 * axis + 1) * (along - 1.0)) / 2.0;
		}
	}
}

void fragment() {
	vec4 colour = base_colour;
#ifdef COLOUR_MAP
	vec4 texel = texture(colour_map, PLACE(colour_matrix, colour_offset));
	colour *= vec4(curved_from_srgb(texel.rgb), texel.a);
#endif
#ifdef SRGB_COLOURS
	colour *= vec4(curved_from_srgb(COLOR.rgb), COLOR.a);
#endif
#ifdef LINEAR_COLOURS
	colour *= COLOR;
#endif
#ifdef NORMALS_MAP
	// Tangents from derivatives are those of the surface as it is drawn, mirrored or bent.
	vec2 at = PLACE(normals_matrix, normals_offset);
	vec2 tilt = texture(normals_map, at).xy * 2.0 - 1.0;
	vec3 across = cross(dFdy(VERTEX), NORMAL);
	vec3 down = cross(NORMAL, dFdx(VERTEX));
	float turn = sign(dot(dFdx(VERTEX), across)) * (FRONT_FACING ? 1.0 : -1.0);
	vec3 u = (across * dFdx(at.x) + down * dFdy(at.x)) * turn;
	vec3 v = (across * dFdx(at.y) + down * dFdy(at.y)) * turn;
	vec3 aside = tilt.x * u * inversesqrt(max(dot(u, u), 1e-30)) - tilt.y * v * inversesqrt(max(dot(v, v), 1e-30));
	NORMAL = normalize(aside * normal_scale + NORMAL * sqrt(max(1.0 - dot(tilt, tilt), 1e-4)));
#endif
	METALLIC = metallic;
	ROUGHNESS = roughness;
	SPECULAR = specular;
#ifdef METALLIC_MAP
	METALLIC *= dot(texture(metallic_map, PLACE(metallic_matrix, metallic_offset)), metallic_channel);
#endif
#ifdef ROUGHNESS_MAP
	ROUGHNESS *= dot(texture(roughness_map, PLACE(roughness_matrix, roughness_offset)), roughness_channel);
#endif
#ifdef GLOW_MAP
	vec3 glowing = curved_from_srgb(texture(glow_map, PLACE(glow_matrix, glow_offset)).rgb);
	EMISSION = curved_to_output(glow * glowing + glow_added);
#else
	EMISSION = glow == vec3(0.0) ? glow : curved_to_output(glow);
#endif

	vec3 flat_normal = normalize(logic_normal) * (FRONT_FACING ? 1.0 : -1.0);
	vec3 warped_normal = mat3(INV_VIEW_MATRIX) * NORMAL;
	vec3 baked = max(light_or_place, 0.0);
	float seen = -1.0;
	if (lit_by == LIT_BY_TILE) {
		baked = curved_rgbm(textureLod(light_tile, light_or_place.xy, 0.0));
		seen = has_shadow_tile ? textureLod(shadow_tile, light_or_place.xy, 0.0).r : -1.0;
	} else if (lit_by != LIT_BY_PROBES) {
		baked = curved_guessed_light(flat_normal, warped_normal);
	}
	CURVED_LIGHT(colour.rgb, baked, flat_normal, warped_normal, seen, 1.0)
#ifdef CUT_OUT
	ALPHA_SCISSOR_THRESHOLD = alpha_cutoff;
#endif
#if defined(CUT_OUT) || defined(BLENDED)
	ALPHA = colour.a;
#endif
}
