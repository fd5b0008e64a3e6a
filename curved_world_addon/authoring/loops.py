"""Finds the kernel that makes a level meet itself, as the build counts it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..arrays import Floats
from ..errors import InputError
from ..level import Terrain
from ..terrain.closing import close, loop_radii
from ..terrain.fitting import probe_points, refuse_folds
from ..terrain.heightfield import Grid
from ..warp.kernels import Bend, Kernel, Point, Torus
from ..warp.stack import WarpStack

_QUARTER = math.pi / 2
#: The share of a radius that the ground may take up, towards the middle of the curve.
_INWARD_SHARE = 0.6


def long_axis(grid: Grid) -> int:
    return int(grid.size[1] >= grid.size[0])


def heading_along(grid: Grid, axis: int) -> float:
    """The heading of a Bend that rolls up this axis of the grid."""
    return grid.heading - _QUARTER * (1 - axis)


def axis_of(kernel: Kernel, grid: Grid) -> int:
    """The grid axis that is nearest the kernel's heading."""
    return 1 - round((kernel.heading - grid.heading) / _QUARTER) % 2


def sample_heights(terrain: Terrain) -> Floats:
    """Some heights of the ground, among them the highest and the lowest."""
    return probe_points(terrain, WarpStack())[:, 2]


def safe_centre(terrain: Terrain, radius: float) -> Point:
    """The middle of the terrain, as near its mean height as lets it curve without folding."""
    heights = sample_heights(terrain)
    inward = _INWARD_SHARE * radius
    mean = heights.mean()
    z = min(mean, heights.min() + inward) if radius > 0 else max(mean, heights.max() + inward)
    x, y = terrain.grid.to_logic([count / 2 for count in terrain.grid.cells]).tolist()
    return x, y, round(float(z), 3)


def closing_bend(terrain: Terrain, axis: int, sign: float) -> Bend:
    radius = math.copysign(terrain.grid.size[axis] / math.tau, sign)
    return Bend(radius, safe_centre(terrain, radius), heading=heading_along(terrain.grid, axis))


def loop_kernel(stack: WarpStack) -> Kernel | None:
    """The first Bend or Torus that wraps the whole level. What follows it cannot open the loop."""
    able = (k for k in stack.kernels if isinstance(k, Bend | Torus) and not k.is_local)
    return next(able, None)


def _candidates(kernel: Kernel, grid: Grid) -> Iterator[Kernel]:
    """The kernel, lined up with the grid and made to fit it. A Torus may need a quarter turn."""
    if isinstance(kernel, Bend):
        kernel = replace(kernel, start=0.0, ease=0.0, side="both")
    nearest = round((kernel.heading - grid.heading) / _QUARTER)
    for quarters in (nearest, nearest + 1)[: len(kernel.radii)]:
        turned = replace(kernel, heading=grid.heading + quarters * _QUARTER)
        radii: dict[str, Any] = {
            name: math.copysign(grid.size[axis] / math.tau, getattr(kernel, name))
            for name, axis in loop_radii(turned, grid).items()
        }
        yield replace(turned, **radii)


def closed_kernel(stack: WarpStack, terrain: Terrain) -> Kernel:
    """What must replace the stack's `loop_kernel`, or join it if it has none, to close the loop."""
    grid, old = terrain.grid, loop_kernel(stack)
    others = [kernel for kernel in stack.kernels if kernel is not old]
    for kernel in _candidates(old or closing_bend(terrain, long_axis(grid), 1), grid):
        closure = close(WarpStack([*others, kernel]), grid)
        if sum(closure.wraps) < len(kernel.radii):
            raise InputError(
                "Another kernel pulls the edges apart, such as a Bend with an end. Remove it, "
                "and close the loop again."
            )
        try:
            refuse_folds(closure.stack, probe_points(terrain, closure.stack))
        except InputError:
            continue
        return kernel
    if isinstance(old, Torus):
        raise InputError(
            "A closed Torus would fold this terrain. Make the terrain at least twice as long as "
            "it is wide, or flatten it."
        )
    raise InputError(
        "The loop would be so tight that it folds this terrain. Make the terrain longer or "
        "flatter, or move the kernel nearer the height of the ground."
    )
