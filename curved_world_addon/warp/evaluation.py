"""The NumPy back end."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Floats
from .expression import OPERATIONS, Program, Step

_BLOCK = 16384  # points at a time, so that temporaries stay in the processor's cache


def _operate(step: Step, arguments: list[Any]) -> Any:
    return OPERATIONS[str(step.name)](*arguments)


def evaluate_axes(program: Program, inputs: Mapping[str, Floats]) -> list[Any]:
    """Each output for inputs that broadcast together, in their precision and left unbroadcast."""
    return program.run(inputs, _operate)


def evaluate(program: Program, points: Floats) -> Floats:
    """The outputs (..., outputs) at positions (..., 3)."""
    flat = points.reshape(-1, 3)
    result = np.empty((len(flat), len(program.outputs)), points.dtype)
    for start in range(0, len(flat), _BLOCK):
        block = slice(start, start + _BLOCK)
        inputs = dict(zip("xyz", np.ascontiguousarray(flat[block].T), strict=True))
        for column, output in enumerate(evaluate_axes(program, inputs)):
            result[block, column] = output
    return result.reshape(*points.shape[:-1], len(program.outputs))
