"""The back end that prints a stack as an engine's source code.

The code has a parameter for each number of each kernel, and two functions in the engine's own
axes: `curved_warp(p)` and `curved_normal(p, n)`. A language is one `Dialect`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from .derivatives import warped_normal
from .expression import POSITION, Expr, Program, Step, Vector
from .kernels import Kernel, Values
from .stack import WarpStack

_NORMAL = (Expr("normal_x"), Expr("normal_y"), Expr("normal_z"))


@dataclass(frozen=True)
class Dialect:
    """How a language spells things, as format strings."""

    #: For Blender's X, Y and Z in turn: a sign, and the engine's axis.
    axes: tuple[str, str, str]
    #: What comes first, such as the functions that `operations` call.
    prelude: str
    #: From its {name} and baked {value}.
    parameter: str
    #: From the digits of a float.
    number: str
    #: Each operation of `expression.OPERATIONS`, from its arguments.
    operations: Mapping[str, str]
    #: A line that gives a {name} to a {value}.
    local: str
    #: The two functions, from the lines of their {body} and their result's {x}, {y} and {z}.
    warp: str
    normal: str


# A GPU's sine may be off by 1e-4 at any angle, which is 10 m at a radius of 100 km. This one takes
# off whole quarter turns, in three parts so that none rounds, and sums Taylor series on the rest.
_GODOT_PRELUDE = """\
// Printed by Curved World Builder from a zone's kernels. MIT licence.

// sin(angle + quarter_turns * PI / 2), to full precision near zero, unlike a GPU's own.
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
"""

GODOT_SHADER = Dialect(
    axes=("+x", "-z", "+y"),
    prelude=_GODOT_PRELUDE,
    parameter="uniform float {name} = {value};",
    number="{}",
    operations={
        "add": "{} + {}",
        "sub": "{} - {}",
        "mul": "{} * {}",
        "div": "{} / {}",
        "sin": "curved_sin({}, 0.0)",
        "cos": "curved_sin({}, 1.0)",
        "sqrt": "sqrt({})",
        "min": "min({}, {})",
        "max": "max({}, {})",
        "less": "float({} < {})",
    },
    local="\tfloat {name} = {value};\n",
    warp="// Where the logic point p is drawn.\n"
    "vec3 curved_warp(vec3 p) {{\n{body}\treturn vec3({x}, {y}, {z});\n}}\n",
    normal="// The drawn normal of a surface with the logic normal n at the logic point p.\n"
    "vec3 curved_normal(vec3 p, vec3 n) {{\n{body}\treturn normalize(vec3({x}, {y}, {z}));\n}}\n",
)


def kernel_prefixes(stack: WarpStack) -> list[str]:
    """What each kernel's parameters start with, such as bend_1. Authors' names never reach code."""
    kinds = [type(kernel).__name__.lower() for kernel in stack.kernels]
    return [f"{kind}_{kinds[: number + 1].count(kind)}" for number, kind in enumerate(kinds)]


def print_stack(stack: WarpStack, dialect: Dialect) -> str:
    """The source code of the warp and its normals. Parameters are in Blender's axes."""
    warped: Vector = POSITION
    baked: dict[str, float] = {}
    for kernel, prefix in zip(stack.kernels, kernel_prefixes(stack), strict=True):
        baked |= {f"{prefix}_{name}": value for name, value in kernel.parameters().items()}
        warped = _displaced(kernel, warped, {n: Expr(f"{prefix}_{n}") for n in kernel.parameters()})
    used = {step.name for step in Program(warped).steps}
    parameters = [
        dialect.parameter.format(name=name, value=_number(value, dialect)) + "\n"
        for name, value in baked.items()
        if name in used
    ]
    warp = _function(dialect.warp, warped, dialect)
    normal = _function(dialect.normal, warped_normal(warped, _NORMAL), dialect)
    return "\n".join([dialect.prelude, "".join(parameters), warp, normal])


def _displaced(kernel: Kernel, point: Vector, values: Values) -> Vector:
    """`kernel.trace`, as the point plus its displacement.

    Only the displacement is turned back out of the kernel's frame, so the rounding of the turn into
    it mostly cancels. Under a turned kernel, that about halves the error in float32.
    """
    local = kernel.to_frame(point, values)
    x, y, z = (new - old for new, old in zip(kernel.formula(*local, values), local, strict=True))
    no_origin = {f"centre_{axis}": -shift for axis, shift in zip("xyz", kernel.shift, strict=True)}
    x, y, z = kernel.from_frame((x, y, z), {**values, **no_origin})
    return point[0] + x, point[1] + y, point[2] + z


def _number(value: float, dialect: Dialect) -> str:
    digits = repr(value)
    return dialect.number.format(digits if "." in digits else digits.replace("e", ".0e"))


def _function(template: str, outputs: Vector, dialect: Dialect) -> str:
    program, lines, numbers = Program(outputs), [], count()

    def spelled(value: str | float) -> str:
        return value if isinstance(value, str) else _number(value, dialect)

    def declare(value: str) -> str:
        name = f"v{next(numbers)}"
        lines.append(dialect.local.format(name=name, value=value))
        return name

    def operate(step: Step, arguments: list[Any]) -> str:
        return declare(dialect.operations[str(step.name)].format(*map(spelled, arguments)))

    inputs = {str(step.name): str(step.name) for step in program.steps}
    for argument, vector in (("p", POSITION), ("n", _NORMAL)):
        for component, (sign, axis) in zip(vector, map(tuple, dialect.axes), strict=True):
            if component.name in inputs:
                inputs[component.name] = declare(f"{sign.strip('+')}{argument}.{axis}")
    results = {
        axis[1]: spelled(value) if axis[0] == "+" else f"-({spelled(value)})"
        for axis, value in zip(dialect.axes, program.run(inputs, operate), strict=True)
    }
    return template.format(body="".join(lines), **results)
