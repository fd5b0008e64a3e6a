"""Kernels as fields, each traced from its one formula.

There are three forms, since Blender charges both for each node on each object and for each node on
each vertex: the fewest nodes, the least work a vertex, and one with derivatives.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import takewhile
from typing import Any

from ...warp.derivatives import jacobian_columns
from ...warp.expression import POSITION, Expr, Program, Scalar, less, maximum, minimum, sqrt
from ...warp.kernels import Bend, Kernel, Spherify
from ..kernel_objects import animated_paths
from ..zones import BLEND, EDITING, LEAST_BLEND, TOLERANCE
from .drivers import Uniform, Variable
from .graph import Graph, new_tree
from .subdivision import LIMITS

_ENDLESS = 1e30  # a length above any known span, and below an unknown one
_CHAINED = {"Position": "Vector", "Jacobian": "Matrix", "Too Coarse": "Float", "In Dome": "Float"}


@dataclass(frozen=True)
class Stage:
    """One kernel, for its terms and its shift only, and the objects that supply its numbers."""

    kernel: Kernel
    empty: Any
    #: The object whose x and y the centre takes: the empty, or in a following zone the camera.
    over: Any

    @classmethod
    def of(cls, kernel: Kernel, empty: Any, viewer: Any = None) -> Stage:
        if isinstance(kernel, Bend):
            # An animated term must exist even while it is zero: the add-on may not be there later.
            paths = animated_paths(empty)
            waiting = [n for n in ("start", "ease") if f'["{n}"]' in paths]
            raised: dict[str, Any] = {n: getattr(kernel, n) or 1e-9 for n in waiting}
            kernel = replace(kernel, **raised)
        return cls(kernel, empty, viewer if viewer and not kernel.is_local else empty)

    @property
    def is_dome(self) -> bool:
        return isinstance(self.kernel, Spherify) and self.kernel.is_local

    @property
    def is_plain(self) -> bool:
        """Whether it curves the whole level evenly."""
        return getattr(self.kernel, "is_plain", not self.kernel.is_local)

    @property
    def terms(self) -> list[str]:
        """The parameters that the nodes read. The others are zero, and fold away."""
        numbers = self.kernel.parameters()
        return [name for name in numbers if numbers[name] or name not in ("start", "ease")]

    @property
    def signature(self) -> str:
        """Differs wherever the nodes would."""
        side = getattr(self.kernel, "side", "")
        return repr((self.empty.name, self.over.name, self.terms, side, self.kernel.shift))

    @property
    def values(self) -> dict[str, Any]:
        return self.kernel.parameters() | {name: Expr(name) for name in self.terms}

    def uniforms(self, root: Any) -> dict[str, Any]:
        found = {name: Uniform.of(name, self.empty) for name in self.terms}
        for name in self.kernel.radius_names:
            variables = Variable(name, self.empty), Variable(BLEND, root)
            found[name] = Uniform(f"({name} / max({BLEND}, {LEAST_BLEND}))", variables)
        for axis, owner in zip("xyz", (self.over, self.over, self.empty), strict=True):
            name = f"centre_{axis}"
            found[name] = Uniform.of(name, owner, f"LOC_{axis.upper()}")
        pitch = Variable("pitch", self.empty, "ROT_X")
        for name, channel in (("heading", "ROT_Z"), ("roll", "ROT_Y")):
            # The half turn is that of `read_kernel`.
            variables = Variable(name, self.empty, channel), pitch
            found[name] = Uniform(f"({name} + pi * (cos(pitch) < 0))", variables)
        return found

    def frame(self, graph: Graph, root: Any) -> Any:
        """The matrix from the kernel's frame to the world."""
        axes = jacobian_columns(self.kernel.from_frame(POSITION, self.values))
        origin = self.kernel.from_frame((0.0, 0.0, 0.0), self.values)
        entries = [*(entry for axis in axes for entry in (*axis, 0.0)), *origin, 1.0]
        values = graph.run(entries, self.uniforms(root))
        return graph.value("FunctionNodeCombineMatrix", *values, label="Kernel Frame")

    def formula(self) -> Sequence[Scalar]:
        return self.kernel.formula(*POSITION, self.values)


def _components(graph: Graph, vector: Any) -> dict[str, Any]:
    outputs = graph.node("ShaderNodeSeparateXYZ", vector, hide=True).outputs
    return dict(zip("xyz", outputs, strict=True))


def few_nodes_group(name: str, root: Any, stages: Sequence[Stage]) -> Any:
    """The warped position in the object's space, with one matrix between each two formulas."""
    graph = Graph(new_tree(name, {}, {"Position": "Vector"}))
    graph.section("Object")
    own = space = graph.own_matrix()
    point = graph.position()
    for stage in stages:
        graph.section(stage.empty.name)
        frame = stage.frame(graph, root)
        entry = graph.product(graph.inverse(frame), space)
        inputs = stage.uniforms(root) | _components(graph, graph.moved(point, entry))
        point = graph.value("ShaderNodeCombineXYZ", *graph.run(stage.formula(), inputs))
        space = frame
    graph.section("Result")
    back = graph.inverse(entry) if len(stages) == 1 else graph.product(graph.inverse(own), space)
    return graph.finish(graph.moved(point, back))


def _displacement(result: Scalar, axis: Expr) -> tuple[Scalar, bool]:
    """How far a coordinate moves, and whether that is to be negated."""
    if isinstance(result, Expr) and result.name in ("add", "sub") and result.arguments[0] is axis:
        return result.arguments[1], result.name == "sub"
    if isinstance(result, Expr) and result.name == "mul" and result.arguments[0] is axis:
        return axis * (result.arguments[1] - 1), False
    return result - axis, False


def _run_in_frame(
    graph: Graph, root: Any, stage: Stage, point: Any, outputs: Sequence[Scalar], **given: Any
) -> tuple[list[Any], Any]:
    """Expressions of an object's `point` in a kernel's frame, and the matrix from that frame.

    Transform Point costs as much as ten Math nodes, so a dot product reads each coordinate in use.
    """
    graph.section(stage.empty.name)
    to_frame = graph.product(graph.inverse(stage.frame(graph, root)), graph.own_matrix())
    from_frame = graph.inverse(to_frame)
    entries = graph.node("FunctionNodeSeparateMatrix", to_frame, hide=True).outputs
    used = {step.name for step in Program(outputs).steps}
    offset = graph.vector("SUBTRACT", point, graph.moved((0, 0, 0), from_frame))
    inputs = stage.uniforms(root) | given
    for number, axis in enumerate("xyz"):
        if axis in used:
            row = graph.value("ShaderNodeCombineXYZ", *entries[number:12][::4])
            inputs[axis] = graph.vector("DOT_PRODUCT", offset, row)
    return graph.run(outputs, inputs), from_frame


def _warped(graph: Graph, root: Any, stages: Sequence[Stage]) -> Any:
    """The point stays in the object's space, and only the coordinates that change are added."""
    point = graph.position()
    for stage in stages:
        moves = {
            number: _displacement(result, POSITION[number])
            for number, result in enumerate(stage.formula())
            if result is not POSITION[number]
        }
        traced = [distance for distance, _ in moves.values()]
        distances, from_frame = _run_in_frame(graph, root, stage, point, traced)
        for number, distance in zip(moves, distances, strict=True):
            sign = -1 if moves[number][1] else 1
            along = graph.turned([sign * (number == n) for n in range(3)], from_frame)
            point = graph.vector("MULTIPLY_ADD", distance, along, point)
    return point


def position_group(name: str, root: Any, stages: Sequence[Stage]) -> Any:
    """The same field as `few_nodes_group`, at half the cost a vertex."""
    graph = Graph(new_tree(name, {}, {"Position": "Vector"}))
    graph.section("Object")
    return graph.finish(_warped(graph, root, stages))


def _leading_domes(stages: Sequence[Stage]) -> tuple[Sequence[Stage], Sequence[Stage]]:
    """The domes that come first, and the rest. Outside those domes, the rest are the whole warp."""
    domes = list(takewhile(lambda stage: stage.is_dome, stages))
    return domes, stages[len(domes) :]


def near_domes_group(name: str, root: Any, stages: Sequence[Stage]) -> Any:
    """A field: whether a flat point is within Reach of one of the `_leading_domes`."""
    graph = Graph(new_tree(name, {"Reach": "Float"}, {"Near": "Bool"}))
    reach, point = graph.begin("Object")["Reach"], graph.position()
    x, y, _ = POSITION
    near = None
    for dome in _leading_domes(stages)[0]:
        limit = dome.values["range"] + Expr("reach")
        inside = less(x * x + y * y, limit * limit)
        either = maximum(inside, Expr("near")) if near else inside
        [near], _ = _run_in_frame(graph, root, dome, point, [either], reach=reach, near=near)
    return graph.finish(near or False)


def move_group(name: str, root: Any, stages: Sequence[Stage], position: Any, near: Any) -> Any:
    """Sets a mesh's points to `position`, working out the `_leading_domes` only where they act."""
    graph = Graph(new_tree(name, {"Mesh": "Geometry"}, {"Mesh": "Geometry"}))
    mesh = graph.begin("Mesh")["Mesh"]
    domes, rest = _leading_domes(stages)
    if not domes:
        return graph.finish(graph.placed(mesh, graph.call(position)[0]))
    inside = graph.call(near)[0]
    mesh = graph.value("GeometryNodeSetPosition", mesh, inside, _warped(graph, root, domes))
    return graph.finish(graph.placed(mesh, _warped(graph, root, rest)) if rest else mesh)


def _in_dome(stage: Stage, reach: Expr) -> Scalar:
    """1 where a chord of length `reach`, with its middle here, could touch a dome."""
    x, y, _ = POSITION
    return less(sqrt(x * x + y * y), stage.values["range"] + reach * 0.5) if stage.is_dome else 0.0


def _too_coarse(stage: Stage, reach: Expr) -> Scalar:
    """1 where a chord of length `reach` could step over a whole dome, or over whole turns."""
    values = stage.values
    if stage.is_dome:
        return _in_dome(stage, reach) * less(values["range"] * 0.5, reach)
    if stage.kernel.is_local:
        return 0.0
    squares = [values[name] * values[name] for name in stage.kernel.radius_names]
    return less(reduce(minimum, squares) * 36, reach * reach)


def stage_group(name: str, root: Any, stage: Stage) -> Any:
    """One link of `warp_group`."""
    graph = Graph(new_tree(name, _CHAINED | {"Reach": "Float"}, _CHAINED))
    given = graph.begin(stage.empty.name)
    frame = stage.frame(graph, root)
    back = graph.inverse(frame)
    inputs = stage.uniforms(root) | _components(graph, graph.moved(given["Position"], back))
    inputs |= {"reach": given["Reach"], "coarse": given["Too Coarse"], "dome": given["In Dome"]}
    formula = stage.formula()
    entries = [entry for column in jacobian_columns(formula) for entry in (*column, 0.0)]
    coarse = maximum(Expr("coarse"), _too_coarse(stage, Expr("reach")))
    in_dome = maximum(Expr("dome"), _in_dome(stage, Expr("reach")))
    values = graph.run([*formula, *entries, coarse, in_dome], inputs)
    point = graph.moved(graph.value("ShaderNodeCombineXYZ", *values[:3]), frame)
    local = graph.value("FunctionNodeCombineMatrix", *values[3:-2])
    return graph.finish(point, graph.product(frame, local, back, given["Jacobian"]), *values[-2:])


def warp_group(name: str, links: Sequence[Any]) -> Any:
    """The warp of a world position, with its Jacobian, from each stage's `stage_group`."""
    graph = Graph(new_tree(name, {"Position": "Vector", "Reach": "Float"}, _CHAINED))
    given = graph.begin("Kernels")
    state = [given["Position"], graph.value("FunctionNodeCombineMatrix"), 0.0, 0.0]
    for link in links:
        state = graph.call(link, *state, given["Reach"])
    return graph.finish(*state)


def safe_length(graph: Graph, root: Any, stages: Sequence[Stage], scale: Any = None) -> Any:
    """`scale` times a length up to which no chord sags by the tolerance, so none need be measured.

    Sag is length² / 8 times a second derivative, which is taken as 4 / radius to allow for height
    and for stretch by other kernels. A dome's fade, and the crease at a bend's start, need more.
    """
    inputs: dict[str, Any] = {TOLERANCE: Uniform.of(TOLERANCE, root), "scale": scale}
    radii: list[Scalar] = []
    for stage in stages:
        for key in stage.kernel.radius_names:
            name = f"r{len(radii)}"
            text = f"abs({name})" if stage.is_plain else f"abs({name}/4)"
            inputs[name] = Uniform(text, (Variable(name, stage.empty, key=key),))
            radii.append(Expr(name))
    tightest = reduce(minimum, radii)
    length = sqrt(tightest * Expr(TOLERANCE) * (2 / len(radii)))
    return graph.run([length * Expr("scale") if scale else length], inputs)[0]


def _is_short(graph: Graph, root: Any, stages: Sequence[Stage], given: Any) -> Any:
    """Whether no face of a mesh with the `given` spans can sag under these stages."""
    span = given["Span"]
    if not stages:
        return graph.math("LESS_THAN", span, _ENDLESS)
    safe = graph.math("ABSOLUTE", safe_length(graph, root, stages))
    is_short = graph.math("LESS_THAN", span, safe)
    if not stages[0].is_plain:
        return is_short
    # Only the first kernel finds vertical lines vertical, and it must not be rolled.
    parts = (given["Upright Span"], stages[:1]), (span, stages[1:])
    shares = [graph.math("DIVIDE", s, safe_length(graph, root, k)) for s, k in parts if k]
    whole = graph.vector("LENGTH", graph.value("ShaderNodeCombineXYZ", *shares))
    upright = Uniform("(abs(sin(roll)) < 1e-6)", (Variable("roll", stages[0].empty, "ROT_Y"),))
    # A safe length of zero divides to zero.
    allowed = graph.math("MULTIPLY", upright, graph.math("GREATER_THAN", safe, 0.0))
    return graph.math("MAXIMUM", is_short, graph.math("LESS_THAN", whole, allowed))


def limits_group(name: str, root: Any, stages: Sequence[Stage]) -> Any:
    """The limits, and whether a mesh with these spans is sure to need no subdivision."""
    outputs = LIMITS | {"Short Faces": "Bool", "Short Beyond Domes": "Bool", "Curved": "Bool"}
    graph = Graph(new_tree(name, {"Span": "Float", "Upright Span": "Float"}, outputs))
    given = graph.begin("Limits")
    viewport = graph.value("GeometryNodeIsViewport")
    paused = graph.math("MULTIPLY", Uniform.of(EDITING, root), viewport)
    curved = graph.math("GREATER_THAN", Uniform.of(BLEND, root), paused)
    wide = [stage for stage in stages if not stage.is_dome]
    open_length = safe_length(graph, root, wide) if wide else _ENDLESS
    lengths = Uniform.of(TOLERANCE, root), safe_length(graph, root, stages), open_length
    positive = [graph.math("ABSOLUTE", length) for length in lengths]

    graph.section("Short Faces")
    is_short = _is_short(graph, root, stages, given)
    domes, rest = _leading_domes(stages)
    beyond = _is_short(graph, root, rest, given) if domes else False
    return graph.finish(*positive, is_short, beyond, curved)
