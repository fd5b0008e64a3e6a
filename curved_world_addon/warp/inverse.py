"""Preimages under one kernel.

Wrapping kernels have many, and Newton's method cannot be told which to find, so those have closed
forms. Any other kernel is inverted by Newton's method on its own formula.
"""

from functools import lru_cache

import numpy as np

from ..arrays import Floats
from .derivatives import jacobian_columns
from .evaluation import evaluate
from .expression import POSITION, Program
from .kernels import Bend, Kernel, Spherify, Torus

_CONVERGED = 1e-9  # metres


class _Programs:
    def __init__(self, kernel: Kernel) -> None:
        local = kernel.formula(*POSITION, kernel.parameters())
        self.to_frame = Program(kernel.to_frame(POSITION))
        self.from_frame = Program(kernel.from_frame(POSITION))
        self.formula = Program(local)
        self.columns = Program([entry for column in jacobian_columns(local) for entry in column])


_programs = lru_cache(maxsize=64)(_Programs)


def _unroll(along: Floats, up: Floats, radius: float, near: Floats) -> tuple[Floats, Floats]:
    """(length, height) of the point on an arc, on the turn whose length is nearest `near`."""
    sign, turn = np.sign(radius), 2 * np.pi * abs(radius)
    outward = (up + radius) * sign
    length = np.arctan2(along, outward) * abs(radius)
    length += np.round((near - length) / turn) * turn
    return length, np.sqrt(along * along + outward * outward) * sign - radius


def _unbend(bend: Bend, warped: Floats, near: Floats) -> Floats:
    x, y, z = warped.T
    if bend.is_plain:
        return np.stack([x, *_unroll(y, z, bend.radius, near[:, 1])], axis=1)

    best, best_cost = warped.copy(), np.full(len(warped), np.inf)
    for low, high, radius in _pieces(bend):
        # Measure from a point of the piece, in the frame that the ground has there.
        anchor = min(max(0.0, low), high)
        ground, above = evaluate(
            _programs(bend).formula, np.array([[0, anchor, h] for h in (0, 1.0)])
        )
        _, sine, cosine = above - ground
        dy, dz = y - ground[1], z - ground[2]
        length, height = dy * cosine - dz * sine, dy * sine + dz * cosine
        if radius is not None:
            half_turn = min(np.pi * abs(radius), (high - low) / 2)
            wanted = np.clip(near[:, 1], low + half_turn, high - half_turn) - anchor
            length, height = _unroll(length, height, radius, wanted)
        length = length + anchor
        candidate = np.stack([x, np.clip(length, low, high), height], axis=1)
        missed_by = np.maximum(np.abs(length - candidate[:, 1]) - 1e-7, 0)
        cost = np.linalg.norm(candidate - near, axis=1) + 1e12 * missed_by
        better = cost < best_cost
        best[better], best_cost[better] = candidate[better], cost[better]
    return best


def _pieces(bend: Bend) -> list[tuple[float, float, float | None]]:
    """(from y, to y, radius) of each piece of the ground. A straight one has no radius."""
    arcs = np.array(bend.arcs(bend.parameters()), float)
    ahead: list[tuple[float, float, float | None]] = [
        (near, np.inf if np.isnan(far) else far, radius) for near, far, radius in arcs.tolist()
    ]
    if bend.end is not None:
        ahead.append((bend.end, np.inf, None))
    behind = [(-far, -near, radius) for near, far, radius in ahead]
    if bend.side == "forward":
        return [(-np.inf, bend.start, None), *ahead]
    if bend.side == "backward":
        return [(-bend.start, np.inf, None), *behind]
    return [(-bend.start, bend.start, None), *ahead, *behind]


def _unspherify(planet: Spherify, warped: Floats, near: Floats) -> Floats:
    x, y, z = warped.T
    outward = np.sqrt(x * x + y * y)
    # On the axis every bearing is right, so take that of `near`.
    on_axis = outward < 1e-12
    bearing = np.stack([x, y]) / np.where(on_axis, 1, outward)
    if on_axis.any():
        angle = np.arctan2(near[on_axis, 1], near[on_axis, 0])
        bearing[:, on_axis] = np.cos(angle), np.sin(angle)
    wanted = bearing[0] * near[:, 0] + bearing[1] * near[:, 1]
    distance, height = _unroll(outward, z, planet.radius, wanted)
    return np.stack([*(bearing * distance), height], axis=1)


def _untorus(torus: Torus, warped: Floats, near: Floats) -> Floats:
    x, y, z = warped.T
    y, z = _unroll(y, z + torus.minor_radius, torus.major_radius, near[:, 1])
    x, z = _unroll(x, z - torus.minor_radius, torus.minor_radius, near[:, 0])
    return np.stack([x, y, z], axis=1)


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
    if isinstance(kernel, Bend):
        found = _unbend(kernel, local, local_near)
    elif isinstance(kernel, Torus):
        found = _untorus(kernel, local, local_near)
    elif isinstance(kernel, Spherify) and not kernel.is_local:
        found = _unspherify(kernel, local, local_near)
    else:
        found = _solve(kernel, local)
    return evaluate(programs.from_frame, found)
