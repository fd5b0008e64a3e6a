// What the printed warps call.

// Numbers worked out from the zone's parameters. All its materials share this one texture, so a
// change costs the same however many there are. Unbound, it reads as a warp that is off.
uniform highp sampler2D curved_constants : hint_default_transparent, filter_nearest;

vec4 curved_row(int row) {
	return texelFetch(curved_constants, ivec2(row, 0), 0);
}

bool curved_is_off() {
	return curved_row(0).x == 0.0;
}

// sin(angle + quarter_turns * PI / 2). A GPU's own may be off by 1e-4 at any angle, which is 10 m
// at a radius of 100 km. This takes off whole quarter turns, in three parts so that none rounds,
// and sums Taylor series on the rest.
float curved_sin(float angle, float quarter_turns) {
	float turns = floor(angle * 0.63662 + 0.5);
	float a = angle - turns * 1.5625 - turns * 0.0078125 - turns * 0.000483827;
	float s = a * a;
	float sine = a - a * s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s / 362880.0)));
	float tail = 1.0 / 24.0 - s * (1.0 / 720.0 - s * (1.0 / 40320.0 - s / 3628800.0));
	float cosine = 1.0 - s * (0.5 - s * tail);
	int quadrant = int(turns + quarter_turns);
	float size = (quadrant & 1) == 0 ? sine : cosine;
	return (quadrant & 2) == 0 ? size : -size;
}
