// For a game's own spatial shaders. Each printed zone includes this.

// The last line of vertex(). It bends any mesh, multimesh or particle, in shadows and depth too.
#define CURVED_BEND curved_bend(MODEL_MATRIX, VERTEX, NORMAL, TANGENT, BINORMAL);
// The same under render_mode world_vertex_coords.
#define CURVED_BEND_WORLD curved_bend(mat4(1.0), VERTEX, NORMAL, TANGENT, BINORMAL);
// Instead of those: moves a sprite or particle whole, and turns it to face the camera.
#define CURVED_BILLBOARD MODELVIEW_MATRIX = curved_billboard(MODEL_MATRIX, VIEW_MATRIX); \
	MODELVIEW_NORMAL_MATRIX = mat3(1.0);

// Takes a vertex, in the space that `model` leads out of, to where it is drawn in that same space.
void curved_bend(
		mat4 model, inout vec3 at, inout vec3 normal, inout vec3 tangent, inout vec3 binormal) {
	mat3 to_world = mat3(model);
	mat3 to_model = inverse(to_world);
	vec3 logic = (model * vec4(at, 1.0)).xyz;
	at += to_model * (curved_warp(logic) - logic);
	normal = normalize(curved_normal(logic, normal * to_model) * to_world);
	tangent = normalize(to_model * curved_tangent(logic, to_world * tangent));
	binormal = normalize(to_model * curved_tangent(logic, to_world * binormal));
}

mat4 curved_billboard(mat4 model, mat4 view) {
	return mat4(
		vec4(length(model[0].xyz), 0.0, 0.0, 0.0),
		vec4(0.0, length(model[1].xyz), 0.0, 0.0),
		vec4(0.0, 0.0, length(model[2].xyz), 0.0),
		view * vec4(curved_warp(model[3].xyz), 1.0)
	);
}
