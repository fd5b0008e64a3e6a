"""Levels that meet themselves: one as long as the circumference closes into a loop."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..warp.kernels import Bend, Kernel, Spherify, Torus
from ..warp.stack import WarpStack
from .heightfield import Grid

_NEAR_MISS = 0.005  # of the length


@dataclass(frozen=True)
class Closure:
    #: With closing radii made exact, and a second image of each dome that crosses a seam.
    stack: WarpStack
    #: Along the grid's columns, and along its rows.
    wraps: tuple[bool, bool]
    notes: tuple[str, ...]


def loop_radii(kernel: Kernel, grid: Grid) -> dict[str, int]:
    """The kernel's radii that could close the level, each with the grid axis that it rolls up."""
    headings = {}
    if isinstance(kernel, Bend) and kernel.is_plain:
        headings = {"radius": kernel.heading}
    elif isinstance(kernel, Torus):
        headings = {"major_radius": kernel.heading, "minor_radius": kernel.heading + math.pi / 2}
    turns = {name: (heading - grid.heading) / (math.pi / 2) for name, heading in headings.items()}
    return {name: 1 - round(t) % 2 for name, t in turns.items() if abs(t - round(t)) < 1e-6}


def _slack(grid: Grid, axis: int) -> float:
    """How far two edges may miss and still count as meeting: what float32 parameters cost."""
    return max(1e-3, 4e-7 * grid.size[axis])


def _meets(stack: WarpStack, grid: Grid, axis: int) -> bool:
    cells = np.zeros((2, 65, 2))
    cells[1, :, axis] = grid.cells[axis]
    cells[:, :, 1 - axis] = np.linspace(0, grid.cells[1 - axis], 65)
    first, last = stack.warp(grid.points(cells, np.arange(65) % 2))
    return bool(np.abs(first - last).max() <= _slack(grid, axis))


def with_dome_images(stack: WarpStack, grid: Grid, wraps: tuple[bool, bool]) -> WarpStack:
    """The stack, with each dome that reaches over a seam repeated on the seam's other side."""
    images = []
    for dome in stack.kernels:
        if isinstance(dome, Spherify) and dome.range is not None:
            centre = grid.to_cells(dome.centre[:2])
            reach = dome.range / np.array(grid.spacing)
            for laps in product(*([0, -1, 1] if wrapped else [0] for wrapped in wraps)):
                offset = np.multiply(laps, grid.cells)
                image = centre + offset
                if any(laps) and ((image + reach > 0) & (image - reach < grid.cells)).all():
                    x, y = offset @ grid.axes
                    images.append(replace(dome, shift=(x, y, 0.0)))
    return WarpStack([*stack.kernels, *images])


def close(stack: WarpStack, grid: Grid) -> Closure:
    """Finds the axes along which the warp brings the level's opposite edges together."""
    kernels, notes, fits = [], [], [False, False]
    for kernel in stack.kernels:
        exact: dict[str, Any] = {}
        for name, axis in loop_radii(kernel, grid).items():
            radius, length = getattr(kernel, name), grid.size[axis]
            closing = math.copysign(length / math.tau, radius)
            miss = abs(radius - closing) * math.tau
            if miss <= _slack(grid, axis):
                exact[name], fits[axis] = closing, True
            elif miss < _NEAR_MISS * length:
                notes.append(
                    f"{kernel.label} misses closing the loop by {miss:.3g} m. A "
                    f"{name.replace('_', ' ')} of {closing:.5f} m closes it."
                )
        kernels.append(replace(kernel, **exact))
    looped = with_dome_images(WarpStack(kernels), grid, (fits[0], fits[1]))
    wraps = fits[0] and _meets(looped, grid, 0), fits[1] and _meets(looped, grid, 1)
    if not any(wraps):
        return Closure(stack, wraps, tuple(notes))
    return Closure(with_dome_images(WarpStack(kernels), grid, wraps), wraps, tuple(notes))
