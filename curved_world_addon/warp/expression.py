"""The small language that kernels are written in.

Arithmetic on an `Expr` records a graph, and arithmetic on plain numbers is folded at once. So a
kernel traced with fixed parameters leaves only the terms that it needs. `Program` flattens the
graph into steps, and a back end is no more than a meaning for each operation in `OPERATIONS`.

A few NumPy functions record themselves too, so that the inverses and the interval bounds, which are
written for arrays, can be printed. Those may also use `floor` and `atan2`, which kernels may not.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

T = TypeVar("T")
#: Stands for infinity, and is finite in float32.
ENDLESS = 1e30


def _less(a: Any, b: Any) -> Any:
    return np.less(a, b).astype(np.result_type(a, b))


#: Every operation, with its meaning on numbers and arrays. `less` gives 1.0 or 0.0.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "sin": np.sin,
    "cos": np.cos,
    "sqrt": np.sqrt,
    "min": np.minimum,
    "max": np.maximum,
    "less": _less,
}


@dataclass(frozen=True, eq=False, slots=True)
class Expr:
    """An operation on other values or, with no arguments, the input called `name`."""

    name: str
    arguments: tuple[Scalar, ...] = ()

    def __add__(self, other: Scalar) -> Scalar:
        return apply("add", self, other)

    def __sub__(self, other: Scalar) -> Scalar:
        return apply("sub", self, other)

    def __rsub__(self, other: Scalar) -> Scalar:
        return apply("sub", other, self)

    def __mul__(self, other: Scalar) -> Scalar:
        return apply("mul", self, other)

    def __truediv__(self, other: Scalar) -> Scalar:
        return apply("div", self, other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return apply("div", other, self)

    def __neg__(self) -> Scalar:
        return apply("mul", self, -1.0)

    def __array_ufunc__(self, ufunc: np.ufunc, _method: str, *arguments: Scalar) -> Scalar:
        return _RECORDERS[ufunc](*arguments)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, _named: Any) -> Scalar:
        return _RECORDERS[function](*arguments)

    __radd__ = __add__
    __rmul__ = __mul__


Scalar: TypeAlias = Expr | float
Vector: TypeAlias = tuple[Scalar, Scalar, Scalar]

#: The logic-space position that a traced warp takes as its input.
POSITION = (Expr("x"), Expr("y"), Expr("z"))


def apply(operation: str, *arguments: Scalar) -> Scalar:
    """The operation's result, folded as far as its constant arguments allow."""
    if not any(isinstance(argument, Expr) for argument in arguments):
        return float(OPERATIONS[operation](*arguments))
    first, last = arguments[0], arguments[-1]
    if operation in ("add", "sub") and last == 0 or operation in ("mul", "div") and last == 1:
        return first
    if operation == "mul" and last == 0 or operation == "div" and first == 0:
        return 0.0
    return Expr(operation, tuple(a if isinstance(a, Expr) else float(a) for a in arguments))


def sin(angle: Scalar) -> Scalar:
    return apply("sin", angle)


def cos(angle: Scalar) -> Scalar:
    return apply("cos", angle)


def sqrt(value: Scalar) -> Scalar:
    return apply("sqrt", value)


def minimum(a: Scalar, b: Scalar) -> Scalar:
    return apply("min", a, b)


def maximum(a: Scalar, b: Scalar) -> Scalar:
    return apply("max", a, b)


def less(a: Scalar, b: Scalar) -> Scalar:
    return apply("less", a, b)


def _where(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    # Infinity times zero is not zero.
    a, b = (v if isinstance(v, Expr) else min(max(v, -ENDLESS), ENDLESS) for v in (a, b))
    return condition * a + (1 - condition) * b


def _sinc(turns: Scalar) -> Scalar:
    angle = maximum(maximum(turns, -turns) * np.pi, 1 / ENDLESS)
    return sin(angle) / angle


_RECORDERS: dict[Any, Callable[..., Scalar]] = {
    **{function: partial(apply, name) for name, function in OPERATIONS.items()},
    np.less: less,
    np.less_equal: lambda a, b: 1 - less(b, a),
    np.logical_and: minimum,
    np.abs: lambda a: maximum(a, -a),
    np.sign: lambda a: less(0.0, a) - less(a, 0.0),
    np.floor: lambda a: Expr("floor", (a,)),
    np.round: lambda a: Expr("floor", (a + 0.5,)),
    np.arctan2: lambda a, b: Expr("atan2", (a, b)),
    np.clip: lambda a, low, high: minimum(maximum(a, low), high),
    np.where: _where,
    np.sinc: _sinc,
}


@dataclass(frozen=True, slots=True)
class Step:
    """An operation on earlier steps, an input (no arguments), or a constant (`name` is a float)."""

    name: str | float
    arguments: tuple[int, ...] = ()


class Program:
    """Expressions flattened into steps, each distinct one once and after all that it reads."""

    def __init__(self, outputs: Sequence[Scalar]) -> None:
        numbers: dict[Step, int] = {}
        visited: dict[Scalar, int] = {}
        pending = list(reversed(outputs))
        while pending:
            value = pending[-1]
            arguments = value.arguments if isinstance(value, Expr) else ()
            waiting = [argument for argument in arguments if argument not in visited]
            if waiting:
                pending += reversed(waiting)
                continue
            name = value.name if isinstance(value, Expr) else float(value)
            step = Step(name, tuple(visited[argument] for argument in arguments))
            visited[pending.pop()] = numbers.setdefault(step, len(numbers))
        self.steps = tuple(numbers)
        self.outputs = tuple(visited[output] for output in outputs)
        last_reader = {a: number for number, s in enumerate(self.steps) for a in s.arguments}
        self._spent = [
            {a for a in step.arguments if last_reader[a] == number and a not in self.outputs}
            for number, step in enumerate(self.steps)
        ]

    def run(
        self, inputs: Mapping[str, T], operate: Callable[[Step, list[Any]], T]
    ) -> list[T | float]:
        """The outputs under a back end. `operate` gets each step with its arguments' values.

        A constant reaches `operate` as a float, and never as all of a step's arguments.
        """
        values: dict[int, T | float] = {}
        for number, step in enumerate(self.steps):
            if isinstance(step.name, float):
                values[number] = step.name
            elif step.arguments:
                values[number] = operate(step, [values[a] for a in step.arguments])
                for spent in self._spent[number]:
                    del values[spent]
            else:
                values[number] = inputs[step.name]
        return [values[output] for output in self.outputs]
