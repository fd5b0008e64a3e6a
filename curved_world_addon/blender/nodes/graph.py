"""Makes nodes from calls, and runs a `Program` into Math nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...warp.expression import Program, Scalar, Step
from .drivers import Uniform, combined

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


class Graph:
    """A node tree under construction. A value is a socket, a constant or a `Uniform`."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._frame = None

    def section(self, label: str) -> None:
        """Puts the nodes that follow in a new frame."""
        self._frame = self.tree.nodes.new("NodeFrame")
        self._frame.label = label
        self._frame.select = False

    def node(
        self, kind: str, *values: Any, named: Mapping[str, Any] | None = None, **options: Any
    ) -> Any:
        """A new node. `values` fill its inputs in order, and `named` fills them by name."""
        node = self.tree.nodes.new(kind)
        node.parent = self._frame
        node.select = False
        for option, value in options.items():
            setattr(node, option, value)
        for key, value in (*enumerate(values), *(named or {}).items()):
            self._connect(value, node.inputs[key])
        return node

    def value(self, kind: str, *values: Any, **options: Any) -> Any:
        """The first output of a new, collapsed node."""
        return self.node(kind, *values, hide=True, **options).outputs[0]

    def _connect(self, value: Any, socket: Any) -> None:
        if isinstance(value, _Product):
            value = self._math("MULTIPLY", value.factors)
        if isinstance(value, Uniform):
            value.drive(socket)
        elif isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def _math(self, operation: str, values: Sequence[Any]) -> Any:
        return self.value("ShaderNodeMath", *values, operation=operation)

    def run(self, outputs: Sequence[Scalar], inputs: Mapping[str, Any]) -> list[Any]:
        """The values of traced expressions, each to be connected once."""
        program = Program(outputs)
        reads = [*program.outputs, *(a for step in program.steps for a in step.arguments)]
        readers = Counter(program.steps[number] for number in reads)

        def operate(step: Step, arguments: list[Any]) -> Any:
            if uniform := combined(str(step.name), arguments):
                return uniform
            if step.name == "mul" and readers[step] == 1:
                return _Product(arguments)
            if step.name == "add":
                for product, other in (arguments, arguments[::-1]):
                    if isinstance(product, _Product):
                        return self._math("MULTIPLY_ADD", [*product.factors, other])
            return self._math(_MATH[str(step.name)], arguments)

        return program.run(inputs, operate)
