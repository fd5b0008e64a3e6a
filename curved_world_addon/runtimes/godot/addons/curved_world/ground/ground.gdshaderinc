// The ground's fragment(). The includer's vertex() sets these two varyings, in world space, and its
// material goes to zone.layers.ground.bind_patches().

varying vec3 ground_position; // logic
varying vec3 ground_normal; // logic

void fragment() {
	ALBEDO = vec3(0.3, 0.4, 0.2);
}
