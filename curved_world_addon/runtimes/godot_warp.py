"""The files of a Godot project that are printed from an export's kernels."""

import json
from pathlib import Path
from textwrap import indent

from ..formats.world import read_world
from ..warp.expression import Expr, Vector
from ..warp.kernels import Kernel
from ..warp.printing import ARITHMETIC, Constants, Language, print_body, print_function
from ..warp.printing_traces import KernelTrace, StackTrace, is_dome, kernel_prefixes, lap_offset
from ..warp.stack import WarpStack
from .godot_unwarp import print_unwarp

_AXES = ("+x", "-z", "+y")
_SHARED = {**ARITHMETIC, "sqrt": "sqrt({})", "less": "float({} < {})"}
SHADER = Language(
    axes=_AXES,
    number="{}",
    operations={
        **_SHARED,
        "sin": "curved_sin({}, 0.0)",
        "cos": "curved_sin({}, 1.0)",
        "min": "min({}, {})",
        "max": "max({}, {})",
        "floor": "floor({})",
    },
    local="\tfloat {name} = {value};\n",
    constant="curved_row({row})[{lane}]",
)
GDSCRIPT = Language(
    axes=_AXES,
    number="{}",
    operations={
        **_SHARED,
        "sin": "sin({})",
        "cos": "cos({})",
        "min": "minf({}, {})",
        "max": "maxf({}, {})",
        "floor": "floorf({})",
        "atan2": "atan2({}, {})",
    },
    local="\tvar {name}: float = {value}\n",
    constant="c{number}",
    parameter='float(values["{name}"])',
)

_HEADER = "Printed by Curved World Builder from the structure of a zone's kernels. MIT licence.\n"
_RUNTIME = "res://addons/curved_world/warp"

_LAP = "vec3 curved_lap(vec3 p) {{\n{body}\treturn vec3({0});\n}}\n"
_WARP = """\
// Where the logic point p is drawn.
vec3 curved_warp(vec3 p) {{
	if (curved_is_off()) {{
		return p;
	}}
	vec3 lap = curved_lap(p);
{body}	return vec3({0});
}}
"""
_DIRECTION = """\
// The drawn unit NAME of a surface with the logic NAME d at the logic point p.
vec3 curved_NAME(vec3 p, vec3 d) {{
	if (curved_is_off()) {{
		return normalize(d);
	}}
	vec3 lap = curved_lap(p);
{body}	return normalize(vec3({0}));
}}
"""

_BASIS = "Basis(Vector3({0}), Vector3({1}), Vector3({2}))"
_METHODS = {
    "turn": "func _turn() -> Basis:\n{body}\treturn " + _BASIS,
    "displacement": "func displacement(p: Vector3) -> Vector3:\n{body}\treturn Vector3({0})",
    "slopes": "func slopes(p: Vector3) -> Transform3D:\n{body}"
    "\treturn Transform3D(Vector3({0}), Vector3({1}), Vector3({2}), Vector3({3}))",
    "bounds": "func _bounds(a: Vector3, b: Vector3) -> AABB:\n{body}"
    "\treturn AABB(Vector3({0}), Vector3.ZERO).expand(Vector3({1}))",
    "preimage": "func _preimage(p: Vector3, near: Vector3) -> Vector3:\n{body}"
    "\treturn Vector3({0})",
}


def printed_files(world: Path) -> dict[str, str]:
    """The text of each file in addons/curved_world/printed, by name."""
    return {
        f"zone_{number}.{suffix}": text
        for number, zone in enumerate(read_world(world).zones)
        for suffix, text in print_stack(zone.stack).items()
    }


def print_stack(stack: WarpStack) -> dict[str, str]:
    """A stack's shader include and script, by file suffix. They hold none of its numbers."""
    constants = Constants([Expr("enabled")])
    return {"gdshaderinc": _shader(stack, constants), "gd": _script(stack, constants)}


def _shader(stack: WarpStack, constants: Constants) -> str:
    point, direction = SHADER.argument("p"), SHADER.argument("d")
    trace = StackTrace(stack, point, SHADER.argument("lap"))
    functions = {
        _LAP: lap_offset(point) if any(map(is_dome, stack.kernels)) else (0.0, 0.0, 0.0),
        _WARP: trace.position(),
        _DIRECTION.replace("NAME", "normal"): trace.normal(direction),
        _DIRECTION.replace("NAME", "tangent"): trace.tangent(direction),
    }
    return "\n".join(
        [
            f'// {_HEADER}\n#include "{_RUNTIME}/prelude.gdshaderinc"\n',
            *(print_function(text, [v], SHADER, constants) for text, v in functions.items()),
            print_unwarp(stack, SHADER, constants),
            f'#include "{_RUNTIME}/bend.gdshaderinc"\n',
        ]
    )


def _script(stack: WarpStack, shader_constants: Constants) -> str:
    classes: dict[str, str] = {}
    made = []
    for kernel, prefix in zip(stack.kernels, kernel_prefixes(stack), strict=True):
        name = classes.setdefault(_kernel_class(kernel), f"Kernel{len(classes)}")
        made.append(f'\t\t{name}.new("{prefix}"),\n')
    body, results = print_body(shader_constants.values, GDSCRIPT)
    rows = "".join(f"\t\t{result},\n" for result in results)
    return "\n\n".join(
        [
            f"@tool\nextends RefCounted\n## {_HEADER}",
            f"static func kernels() -> Array:\n\treturn [\n{''.join(made)}\t]\n",
            "static func shader_constants(values: Dictionary) -> PackedFloat32Array:\n"
            f"{body}\treturn PackedFloat32Array([\n{rows}\t])\n",
            *(
                f'class {name} extends "{_RUNTIME}/kernel.gd":\n' + indent(text, "\t")
                for text, name in classes.items()
            ),
        ]
    )


def _kernel_class(kernel: Kernel) -> str:
    trace, constants, point = KernelTrace(kernel), Constants(), GDSCRIPT.argument("p")
    axes = GDSCRIPT.unit_axes()
    results: dict[str, list[Vector]] = {
        "turn": [trace.turned(axis) for axis in axes],
        "displacement": [trace.displacement(point)],
        "slopes": [*(trace.slope(point, axis) for axis in axes), trace.displacement(point)],
        "bounds": [*trace.bounds(GDSCRIPT.argument("a"), GDSCRIPT.argument("b"))],
    }
    if preimage := trace.preimage(point, GDSCRIPT.argument("near")):
        results["preimage"] = [preimage]
    methods = [print_function(_METHODS[n], v, GDSCRIPT, constants) for n, v in results.items()]
    body, values = print_body(constants.values, GDSCRIPT)
    parts = [
        "\n".join(f"var c{number}: float" for number in range(len(values))),
        f"func _structure() -> Dictionary:\n\treturn {json.dumps(trace.structure)}",
        f"func _fields() -> Array:\n\treturn {json.dumps(trace.fields)}",
        f"func _prepare() -> void:\n{body}"
        + "\n".join(f"\tc{number} = {value}" for number, value in enumerate(values)),
    ]
    return "\n\n".join(parts + methods) + "\n"
