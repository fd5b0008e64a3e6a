// The fog of war, for a game's own shaders. Pass the material to CurvedFog.bind().

uniform sampler2D curved_fog_texture : filter_linear, repeat_enable, hint_default_transparent;
// From logic space to (u, v, height).
uniform mat4 curved_fog_from_logic;
// For u and v: 1 on a loop, and else 0.
uniform vec2 curved_fog_wraps;

vec2 curved_fog_uv(vec3 logic) {
	return (curved_fog_from_logic * vec4(logic, 1.0)).xy;
}

// The alpha at a logic point: 1 where hidden, 120 / 255 where explored, and 0 where visible.
float curved_fog(vec3 logic) {
	vec2 uv = curved_fog_uv(logic);
	vec2 edge = 0.5 / vec2(textureSize(curved_fog_texture, 0));
	uv = mix(clamp(uv, edge, 1.0 - edge), fract(uv), curved_fog_wraps);
	return textureLod(curved_fog_texture, uv, 0.0).a;
}
