"""Where a warp turns space inside out, and what radius would not."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from .derivatives import jacobian_columns
from .evaluation import evaluate
from .expression import POSITION, Program
from .kernels import Kernel, Spherify
from .stack import WarpStack

_FLATTENED = 1e-9  # a determinant that only rounding keeps from zero


def past_pole(kernel: Kernel, local: Floats) -> Bools:
    """Which points, in the kernel's frame, a planet would carry past its far pole."""
    if isinstance(kernel, Spherify) and not kernel.is_local:
        return np.hypot(local[..., 0], local[..., 1]) > math.pi * abs(kernel.radius) * (1 + 1e-6)
    return np.zeros(local.shape[:-1], bool)


def folded_by(kernel: Kernel, local: Floats) -> Bools:
    """Which points, in the kernel's frame, it folds. Those at or past a far pole do not count."""
    columns = jacobian_columns(kernel.formula(*POSITION, kernel.parameters()))
    program = Program([entry for column in columns for entry in column])
    here, at_ground = (
        evaluate(program, points).reshape(*local.shape, 3) for points in (local, local * (1, 1, 0))
    )
    determinant = (np.cross(here[..., 0, :], here[..., 1, :]) * here[..., 2, :]).sum(axis=-1)
    # Beyond a planet's core two directions have turned round, and the determinant misses it.
    turned_round = ((here * at_ground).sum(axis=-1) <= 0).any(axis=-1)
    return ((determinant <= _FLATTENED) | turned_round) & ~past_pole(kernel, local * 1.001)


def folded(stack: WarpStack, points: Floats) -> Bools:
    """Which logic points some kernel of the stack folds."""
    result = np.zeros(points.shape[:-1], bool)
    for kernel, local in zip(stack.kernels, stack.in_kernel_frames(points), strict=True):
        result |= folded_by(kernel, local)
    return result


def unfolded(kernel: Kernel, local: Floats) -> Kernel:
    """The kernel with its radii just large enough, in round figures, not to fold these points."""

    def scaled(names: tuple[str, ...], factor: float) -> Kernel:
        radii: dict[str, Any] = {
            name: _rounded_out(getattr(kernel, name) * factor) for name in names
        }
        return replace(kernel, **radii)

    choices = dict.fromkeys([*((name,) for name in kernel.radius_names), kernel.radius_names])
    factor = 1.0
    while max(map(abs, kernel.radii)) * factor < 1e8:
        factor *= 1.05 if factor < 4 else 1.25
        for names in choices:
            candidate = scaled(names, factor)
            few = local[:: max(len(local) // 500, 1)]  # most candidates fail on these already
            if not any(folded_by(candidate, points).any() for points in (few, local)):
                return candidate
    return scaled(kernel.radius_names, factor)


def _rounded_out(radius: float) -> float:
    unit = 10 ** (math.floor(math.log10(abs(radius))) - 1)
    return math.copysign(round(math.ceil(abs(radius) / unit) * unit, 9), radius)
