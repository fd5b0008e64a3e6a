"""The Godot shader function that takes a drawn point back to logic space."""

from dataclasses import replace

from ..warp.expression import Expr
from ..warp.printing import Constants, Language, print_function
from ..warp.printing_traces import KernelTrace, StackTrace, is_dome, kernel_prefixes
from ..warp.stack import WarpStack

_UNROLL = "vec3 curved_unroll(vec3 p, vec3 near) {{\n{body}\treturn vec3({0});\n}}\n"
_DOMES = "vec3 curved_domes(vec3 p, vec3 lap) {{\n{body}\treturn vec3({0});\n}}\n"
_UNWARP = """\
// The logic point that is drawn at p. Where the level wraps, it is on the turn nearest `near`.
vec3 curved_unwarp(vec3 p, vec3 near) {
	if (curved_is_off()) {
		return p;
	}
	vec3 target = curved_unroll(p, near);
	vec3 lap = curved_lap(target);
	// Domes have no closed form, so take damped Newton steps. Away from them there are none.
	vec3 at = target;
	vec3 miss = target - curved_domes(at, lap);
	float damping = 1.0;
	for (int i = 0; i < 16 && length(miss) > 0.01; i++) {
		mat3 slopes = mat3(0.0);
		for (int axis = 0; axis < 3; axis++) {
			slopes[axis] = (curved_domes(at + mat3(0.1)[axis], lap) - target + miss) * 10.0;
		}
		vec3 trial = at + inverse(slopes) * miss * damping;
		vec3 trial_miss = target - curved_domes(trial, lap);
		if (length(trial_miss) < length(miss)) {
			at = trial;
			miss = trial_miss;
			damping = min(2.0 * damping, 1.0);
		} else {
			damping /= 4.0;
		}
	}
	return at;
}
"""


def print_unwarp(stack: WarpStack, shader: Language, constants: Constants) -> str:
    """`curved_unwarp`, to follow `curved_lap` in a zone's include."""
    shader = replace(shader, operations={**shader.operations, "atan2": "atan({}, {})"})
    point, near, lap = map(shader.argument, ("p", "near", "lap"))
    domes = StackTrace(WarpStack(filter(is_dome, stack.kernels)), point, lap).position()
    for kernel, prefix in [*zip(stack.kernels, kernel_prefixes(stack), strict=True)][::-1]:
        placed = replace(kernel, shift=(0.0, 0.0, 0.0))
        values = {name: Expr(f"{prefix}_{name}") for name in kernel.parameters()}
        local = placed.to_frame(point, values), placed.to_frame(near, values)
        if found := KernelTrace(kernel, f"{prefix}_").preimage(*local):
            point = placed.from_frame(found, values)
    functions = {_UNROLL: point, _DOMES: domes}
    printed = [print_function(text, [v], shader, constants) for text, v in functions.items()]
    return "\n".join([*printed, _UNWARP])
