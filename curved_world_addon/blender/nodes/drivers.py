"""Values that are the same for every vertex, worked out by drivers.

A driver runs once for each change, in float64, where a Math node would run once for each object.
Only Blender's "simple expressions" are printed, which need neither Python nor auto-run.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..kernel_objects import EULER_ORDER

_MAX_LENGTH = 255  # of a driver's expression
_TEMPLATES = {
    "add": "({} + {})",
    "sub": "({} - {})",
    "mul": "({} * {})",
    "div": "({} / {})",
    "sin": "sin({})",
    "cos": "cos({})",
    "sqrt": "sqrt({})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "less": "({} < {})",
}


@dataclass(frozen=True)
class Variable:
    """A custom property of `owner`, or with a `channel`, part of its world transform."""

    name: str
    owner: Any
    channel: str = ""
    #: The property's name, where the variable cannot share it.
    key: str = ""

    def add_to(self, driver: Any) -> None:
        variable = driver.variables.new()
        variable.name = self.name
        variable.type = "TRANSFORMS" if self.channel else "SINGLE_PROP"
        target = variable.targets[0]
        if self.channel:
            target.transform_type = self.channel
            target.transform_space = "WORLD_SPACE"
            target.rotation_mode = EULER_ORDER
        else:
            target.id_type = self.owner.id_type
            target.data_path = f'["{self.key or self.name}"]'
        target.id = self.owner


@dataclass(frozen=True)
class Uniform:
    """A driver's expression, with the variables that it reads."""

    expression: str
    variables: tuple[Variable, ...]

    @classmethod
    def of(cls, name: str, owner: Any, channel: str = "") -> Uniform:
        return cls(name, (Variable(name, owner, channel),))

    def drive(self, socket: Any) -> None:
        curve = socket.driver_add("default_value")
        # A new driver comes with a curve that would round values near 0 and 1.
        curve.keyframe_points.clear()
        for variable in self.variables:
            variable.add_to(curve.driver)
        curve.driver.expression = self.expression


def combined(operation: str, arguments: Sequence[Any]) -> Uniform | None:
    """The operation as one driver, or None if an argument varies or the text would not fit."""
    if not all(isinstance(argument, Uniform | float) for argument in arguments):
        return None
    texts = [a.expression if isinstance(a, Uniform) else repr(a) for a in arguments]
    if operation == "div" and isinstance(arguments[1], Uniform):
        # A division by zero, as when a radius is dragged through it, would disable the driver.
        texts[1] = f"({texts[1]} or 1e-9)"
    expression = _TEMPLATES[operation].format(*texts)
    variables = dict.fromkeys(v for a in arguments if isinstance(a, Uniform) for v in a.variables)
    return Uniform(expression, tuple(variables)) if len(expression) <= _MAX_LENGTH else None
