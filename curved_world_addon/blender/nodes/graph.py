"""Makes nodes from calls, and runs a `Program` into Math nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import bpy

from ...warp.expression import Program, Scalar, Step
from ..zones import GROUP_MARK
from .drivers import Uniform, combined
from .layout import arrange

_MATH = {
    "add": "ADD",
    "sub": "SUBTRACT",
    "mul": "MULTIPLY",
    "div": "DIVIDE",
    "sin": "SINE",
    "cos": "COSINE",
    "sqrt": "SQRT",
    "min": "MINIMUM",
    "max": "MAXIMUM",
    "less": "LESS_THAN",
}


@dataclass(frozen=True)
class _Product:
    """A multiplication with one reader, held back in case that is an addition."""

    factors: Sequence[Any]


def new_tree(name: str, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> Any:
    """An empty group of ours. Sockets are given by name and type, as in {"Size": "Float"}."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree[GROUP_MARK] = ""
    for direction, sockets in (("OUTPUT", outputs), ("INPUT", inputs)):
        for label, kind in sockets.items():
            tree.interface.new_socket(label, in_out=direction, socket_type=f"NodeSocket{kind}")
    return tree


class Graph:
    """A node tree under construction. A value is a socket, a constant or a `Uniform`."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._frame = None
        self._collapsed: set[Any] = set()

    def begin(self, label: str) -> Any:
        """Opens the first frame, and gives the group's inputs."""
        self.section(label)
        return self.node("NodeGroupInput").outputs

    def finish(self, *results: Any) -> Any:
        """Connects the group's outputs, and gives the tree, laid out."""
        self.node("NodeGroupOutput", *results)
        nodes = self.tree.nodes
        nodes.foreach_set("hide", [node in self._collapsed for node in nodes])
        nodes.foreach_set("select", [False] * len(nodes))
        arrange(self.tree)
        return self.tree

    def section(self, label: str) -> None:
        """Puts the nodes that follow in a new frame."""
        self._frame = self.tree.nodes.new("NodeFrame")
        self._frame.label = label

    def node(
        self, kind: str, *values: Any, named: Mapping[str, Any] | None = None, **options: Any
    ) -> Any:
        """A new node. `values` fill its inputs in order, and `named` fills them by name."""
        node = self.tree.nodes.new(kind)
        node.parent = self._frame
        if options.pop("hide", False):
            self._collapsed.add(node)
        for option, value in options.items():
            if hasattr(node, option):
                setattr(node, option, value)
            else:  # Blender 5 has made many options into menu sockets
                node.inputs[option.replace("_", " ").title()].default_value = value.title()
        for key, value in (*enumerate(values), *(named or {}).items()):
            self._connect(value, node.inputs[key])
        return node

    def value(self, kind: str, *values: Any, **options: Any) -> Any:
        """The first output of a new, collapsed node."""
        return self.node(kind, *values, hide=True, **options).outputs[0]

    def call(self, group: Any, *values: Any) -> Any:
        """The outputs of another group."""
        label = group.name.rpartition(": ")[2]
        return self.node("GeometryNodeGroup", *values, node_tree=group, label=label).outputs

    def math(self, operation: str, *values: Any) -> Any:
        return self.value("ShaderNodeMath", *values, operation=operation)

    def vector(self, operation: str, *values: Any) -> Any:
        node = self.node("ShaderNodeVectorMath", *values, operation=operation, hide=True)
        return next(socket for socket in node.outputs if socket.enabled)

    def switch(self, condition: Any, off: Any, on: Any, label: str, kind: str = "GEOMETRY") -> Any:
        node = self.node("GeometryNodeSwitch", condition, off, on, input_type=kind, label=label)
        return node.outputs[0]

    def product(self, *matrices: Any) -> Any:
        return reduce(partial(self.value, "FunctionNodeMatrixMultiply"), matrices)

    def inverse(self, matrix: Any) -> Any:
        return self.value("FunctionNodeInvertMatrix", matrix)

    def moved(self, point: Any, matrix: Any) -> Any:
        return self.value("FunctionNodeTransformPoint", point, matrix)

    def turned(self, direction: Any, matrix: Any) -> Any:
        return self.value("FunctionNodeTransformDirection", direction, matrix)

    def own_matrix(self) -> Any:
        """From the modified object's space to the world."""
        return self.value("GeometryNodeObjectInfo", self.value("GeometryNodeSelfObject"))

    def position(self) -> Any:
        return self.value("GeometryNodeInputPosition")

    def placed(self, geometry: Any, position: Any) -> Any:
        node = self.node("GeometryNodeSetPosition", geometry, named={"Position": position})
        return node.outputs[0]

    def attribute(self, name: str, kind: str) -> Any:
        """The outputs of a Named Attribute node."""
        return self.node("GeometryNodeInputNamedAttribute", name, data_type=kind, hide=True).outputs

    def joined(self, *geometries: Any) -> Any:
        node = self.node("GeometryNodeJoinGeometry")
        for geometry in reversed(geometries):
            self._connect(geometry, node.inputs[0])
        return node.outputs[0]

    def _connect(self, value: Any, socket: Any) -> None:
        if isinstance(value, _Product):
            value = self.math("MULTIPLY", *value.factors)
        if isinstance(value, Uniform):
            value.drive(socket)
        elif isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        elif socket.default_value != value:
            socket.default_value = value

    def run(self, outputs: Sequence[Scalar], inputs: Mapping[str, Any]) -> list[Any]:
        """The values of traced expressions, each to be connected once."""
        program = Program(outputs)
        reads = [*program.outputs, *(a for step in program.steps for a in step.arguments)]
        readers = Counter(program.steps[number] for number in reads)

        def operate(step: Step, arguments: list[Any]) -> Any:
            if uniform := combined(str(step.name), arguments):
                return uniform
            by_uniform = step.name == "div" and isinstance(arguments[1], Uniform)
            if (
                by_uniform
                and readers[step] == 1
                and (inverse := combined("div", [1.0, arguments[1]]))
            ):
                return _Product([arguments[0], inverse])
            if step.name == "mul" and readers[step] == 1:
                return _Product(arguments)
            if step.name == "add":
                for product, other in (arguments, arguments[::-1]):
                    if isinstance(product, _Product):
                        return self.math("MULTIPLY_ADD", *product.factors, other)
            return self.math(_MATH[str(step.name)], *arguments)

        return program.run(inputs, operate)
