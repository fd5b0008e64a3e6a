"""The interval back end: a range that holds every value of a program over a box.

The excess over the true range shrinks in proportion to the box, so cut large boxes up first.
"""

from collections.abc import Mapping
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from .expression import Expr, Program, Step, Vector, apply

_Range = tuple[Any, Any]
_ROUNDING = 1e-6
_SINC_TROUGH = 4.4934  # sin(a)/a falls from a = 0 to here, and never gets lower or above 0.13


def _hull(*values: Any) -> _Range:
    low = high = values[0]
    for value in values[1:]:
        low, high = np.minimum(low, value), np.maximum(high, value)
    return low, high


def _magnitude(low: Any, high: Any) -> _Range:
    return np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)


def _cosine(low: Any, high: Any) -> _Range:
    least, most = _hull(np.cos(low), np.cos(high))
    first, last = low / (2 * np.pi), high / (2 * np.pi)
    holds_crest = np.less_equal(first, np.floor(last))
    holds_trough = np.less_equal(first - 0.5, np.floor(last - 0.5))
    return np.where(holds_trough, -1.0, least), np.where(holds_crest, 1.0, most)


def _sinc(low: Any, high: Any) -> _Range:
    near, far = _magnitude(low, high)
    falling = np.less_equal(far, _SINC_TROUGH)
    most = np.sinc(np.minimum(near, _SINC_TROUGH) / np.pi)
    return (
        np.where(falling, np.sinc(far / np.pi), -0.22),
        np.where(falling, most, np.maximum(most, 0.13)),
    )


class _Intervals:
    def __init__(self, program: Program, inputs: Mapping[str, Any]) -> None:
        self._steps = program.steps
        #: For each `min` and `max`, whether it may switch sides.
        self.creases: list[Any] = []
        self.ranges = [_as_range(output) for output in program.run(inputs, self._operate)]

    def _operate(self, step: Step, arguments: list[Any]) -> Any:
        if not any(isinstance(argument, tuple) for argument in arguments):
            return apply(str(step.name), *arguments)
        (a, b), (c, d) = _as_range(arguments[0]), _as_range(arguments[-1])
        match step.name:
            case "add":
                return a + c, b + d
            case "sub":
                return a - d, b - c
            case "mul" if step.arguments[0] == step.arguments[1]:
                near, far = _magnitude(a, b)
                return near * near, far * far
            case "mul":
                return _hull(a * c, b * c) if c is d else _hull(a * c, a * d, b * c, b * d)
            case "div" if self._steps[step.arguments[0]] == Step("sin", step.arguments[1:]):
                return _sinc(c, d)
            case "div":
                least, most = _hull(a / c, a / d, b / c, b / d)
                unbounded = np.logical_and(np.less_equal(c, 0), np.less_equal(0, d))
                return np.where(unbounded, -np.inf, least), np.where(unbounded, np.inf, most)
            case "sin":
                return _cosine(a - np.pi / 2, b - np.pi / 2)
            case "cos":
                return _cosine(a, b)
            case "sqrt":
                return np.sqrt(np.maximum(a, 0)), np.sqrt(b)
            case "min" | "max":
                self.creases.append(np.logical_and(np.less(a, d), np.less(c, b)))
                choose = np.minimum if step.name == "min" else np.maximum
                return choose(a, c), choose(b, d)
            case "less":
                return np.less(b, c) * 1.0, np.less(a, d) * 1.0
        raise NotImplementedError(step.name)


def _as_range(value: Any) -> _Range:
    return value if isinstance(value, tuple) else (value, value)


def _box(low: Any, high: Any) -> dict[str, _Range]:
    return {name: (low[..., axis], high[..., axis]) for axis, name in enumerate("xyz")}


def traced_ranges(program: Program, low: Vector, high: Vector) -> list[_Range]:
    """`output_ranges` as expressions. Inputs other than x, y and z stay as they are."""
    inputs = {step.name: Expr(step.name) for step in program.steps if isinstance(step.name, str)}
    box = dict(zip("xyz", zip(low, high, strict=True), strict=True))
    return _Intervals(program, {**inputs, **box}).ranges


def output_ranges(program: Program, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and greatest outputs (..., outputs) over boxes from `low` to `high` (..., 3)."""
    ranges = _Intervals(program, _box(low, high)).ranges
    least, most = np.empty((2, *low.shape[:-1], len(ranges)))
    for column, (start, stop) in enumerate(ranges):
        least[..., column], most[..., column] = start, stop
    return least, most


def box_bounds(program: Program, low: Floats, high: Floats, cuts: int) -> Floats:
    """(..., 2, outputs) `output_ranges`, tightened by cutting boxes into cuts × cuts columns."""
    size: Floats = (high - low)[..., None, :] / (cuts, cuts, 1)
    corners: Floats = low[..., None, :] + size * list(product(range(cuts), range(cuts), [0]))
    least, most = output_ranges(program, corners, corners + size)
    return np.stack([least.min(axis=-2) - _ROUNDING, most.max(axis=-2) + _ROUNDING], axis=-2)


def may_crease(program: Program, low: Floats, high: Floats) -> Bools:
    """Whether a `min` or `max` may switch sides in each box, so that derivatives may jump."""
    creases = _Intervals(program, _box(low, high)).creases
    return reduce(np.logical_or, creases, np.zeros(low.shape[:-1], bool))
