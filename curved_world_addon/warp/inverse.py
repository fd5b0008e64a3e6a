"""Preimages under one kernel.

Wrapping kernels have many, and Newton's method cannot be told which to find, so those have closed
forms. Any other kernel is inverted by Newton's method on its own formula.

The closed forms take arrays or expressions, so engines are given the very same ones.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Floats
from .derivatives import jacobian_columns
from .evaluation import evaluate
from .expression import ENDLESS, POSITION, Program, Scalar
from .kernels import Bend, Kernel, Spherify, Torus, Values

_CONVERGED = 1e-9  # metres

#: x, y and z in a kernel's frame.
_Point = tuple[Any, Any, Any]


class _Programs:
    def __init__(self, kernel: Kernel) -> None:
        local = kernel.formula(*POSITION, kernel.parameters())
        self.to_frame = Program(kernel.to_frame(POSITION))
        self.from_frame = Program(kernel.from_frame(POSITION))
        self.formula = Program(local)
        self.columns = Program([entry for column in jacobian_columns(local) for entry in column])


_programs = lru_cache(maxsize=64)(_Programs)


def _unroll(along: Any, up: Any, radius: Any, near: Any) -> tuple[Any, Any]:
    """(length, height) of the point on an arc, on the turn whose length is nearest `near`."""
    sign, turn = np.sign(radius), 2 * np.pi * np.abs(radius)
    outward = (up + radius) * sign
    length = np.arctan2(along, outward) * np.abs(radius)
    length += np.round((near - length) / turn) * turn
    return length, np.sqrt(along * along + outward * outward) * sign - radius


def _unbend(bend: Bend, warped: _Point, near: _Point, values: Values) -> _Point:
    x, y, z = warped
    if bend.is_plain:
        return x, *_unroll(y, z, values["radius"], near[1])

    best_y, best_z, best_cost = y, z, ENDLESS
    for low, high, radius in pieces(bend, values):
        # Measure from a point of the piece, in the frame that the ground has there.
        anchor = np.minimum(np.maximum(0.0, low), high)
        ground, above = (bend.formula(0.0, anchor, height, values) for height in (0.0, 1.0))
        sine, cosine = above[1] - ground[1], above[2] - ground[2]
        dy, dz = y - ground[1], z - ground[2]
        length, height = dy * cosine - dz * sine, dy * sine + dz * cosine
        if radius is not None:
            half_turn = np.minimum(np.pi * np.abs(radius), (high - low) / 2)
            wanted = np.clip(near[1], low + half_turn, high - half_turn) - anchor
            length, height = _unroll(length, height, radius, wanted)
        length = length + anchor
        on_piece = np.clip(length, low, high)
        missed_by = np.maximum(np.abs(length - on_piece) - 1e-7, 0)
        dx, dy, dz = x - near[0], on_piece - near[1], height - near[2]
        cost = np.sqrt(dx * dx + dy * dy + dz * dz) + 1e12 * missed_by
        better = np.less(cost, best_cost)
        best_y, best_z = np.where(better, on_piece, best_y), np.where(better, height, best_z)
        best_cost = np.minimum(cost, best_cost)
    return x, best_y, best_z


def pieces(bend: Bend, values: Values) -> list[tuple[Any, Any, Any]]:
    """(from y, to y, radius) of each piece of the ground. A straight one has no radius."""
    ahead: list[tuple[Scalar, Scalar, Scalar | None]] = [
        (near, ENDLESS if far is None else far, radius) for near, far, radius in bend.arcs(values)
    ]
    if bend.end is not None:
        ahead.append((values["end"], ENDLESS, None))
    behind = [(-far, -near, radius) for near, far, radius in ahead]
    start = values["start"]
    if bend.side == "forward":
        return [(-ENDLESS, start, None), *ahead]
    if bend.side == "backward":
        return [(-start, ENDLESS, None), *behind]
    return [(-start, start, None), *ahead, *behind]


def _unspherify(_planet: Spherify, warped: _Point, near: _Point, values: Values) -> _Point:
    x, y, z = warped
    outward = np.sqrt(x * x + y * y)
    # On the axis every bearing is right, so take that of `near`.
    on_axis = np.less(outward, 1e-12)
    east, north = np.where(on_axis, near[0] + 1e-20, x), np.where(on_axis, near[1], y)
    size = np.sqrt(east * east + north * north)
    east, north = east / size, north / size
    distance, height = _unroll(outward, z, values["radius"], east * near[0] + north * near[1])
    return east * distance, north * distance, height


def _untorus(_torus: Torus, warped: _Point, near: _Point, values: Values) -> _Point:
    x, y, z = warped
    minor = values["minor_radius"]
    y, z = _unroll(y, z + minor, values["major_radius"], near[1])
    x, z = _unroll(x, z - minor, minor, near[0])
    return x, y, z


def closed_form(kernel: Kernel) -> Callable[[Any, _Point, _Point, Values], _Point] | None:
    """The inverse of `kernel.formula`, if it has one: from (kernel, warped, near, values)."""
    if isinstance(kernel, Bend):
        return _unbend
    if isinstance(kernel, Torus):
        return _untorus
    return _unspherify if isinstance(kernel, Spherify) and not kernel.is_local else None


def _newton(kernel: Kernel, warped: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """Damped Newton steps from `guess`. Returns the points and how far each still misses."""
    programs = _programs(kernel)
    points = guess.copy()
    residual = warped - evaluate(programs.formula, points)
    miss = np.linalg.norm(residual, axis=1)
    damping = np.ones(len(points))
    for _ in range(60):
        live = np.flatnonzero((miss > _CONVERGED) & (damping > 1e-4))
        if not len(live):
            break
        jacobians = evaluate(programs.columns, points[live]).reshape(-1, 3, 3).swapaxes(1, 2)
        step = np.linalg.solve(jacobians + 1e-12 * np.eye(3), residual[live, :, None])[..., 0]
        trial = points[live] + step * damping[live, None]
        trial_residual = warped[live] - evaluate(programs.formula, trial)
        trial_miss = np.linalg.norm(trial_residual, axis=1)
        closer = trial_miss < miss[live]
        damping[live] = np.where(closer, np.minimum(damping[live] * 2, 1), damping[live] / 4)
        moved = live[closer]
        points[moved], residual[moved] = trial[closer], trial_residual[closer]
        miss[moved] = trial_miss[closer]
    return points, miss


def _solve(kernel: Kernel, warped: Floats) -> Floats:
    points, miss = _newton(kernel, warped, warped)
    stuck = np.flatnonzero(miss > 1e-6)
    if len(stuck):
        # The guess lay beyond a fold. Start flat and follow the preimage as the kernel tightens.
        guess = warped[stuck]
        for strength in np.linspace(0, 1, 17)[1:]:
            guess, _ = _newton(kernel.with_radii_scaled(1 / strength), warped[stuck], guess)
        points[stuck] = guess
    return points


def preimage(kernel: Kernel, warped: Floats, near: Floats | None) -> Floats:
    """The points (n, 3) that `kernel` takes to `warped`, nearest `near` or else its centre."""
    programs = _programs(kernel)
    local = evaluate(programs.to_frame, warped)
    local_near = np.zeros_like(local) if near is None else evaluate(programs.to_frame, near)
    if inverse := closed_form(kernel):
        found = np.stack(
            inverse(kernel, tuple(local.T), tuple(local_near.T), kernel.parameters()), 1
        )
    else:
        found = _solve(kernel, local)
    return evaluate(programs.from_frame, found)
