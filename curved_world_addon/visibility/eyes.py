"""Each view cell's own frame, and the cylinder in it that holds all of the cell's eyes.

A frame is an affine map from warped space, so sight lines stay straight in it. Near the cell, x and
y count terrain cells along the grid and z is up. The origin is the middle of the cylinder's top.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.heightfield import Heightfield
from ..warp.stack import WarpStack
from .hulls import Slab, warp_slab
from .windows import ViewCells

#: The share of a cell's slope that its frame leans by. Leaning brings the cylinder's top down
#: on to the eyes, but tilts the far skyline.
_LEAN = 0.5
#: How far the warp may depart from affine round a cell. Under 1, it cannot overlap itself there.
_MOST_DISTORTION = 0.9


@dataclass(frozen=True, eq=False)
class Eyes:
    """One row for each view cell. Single numbers are columns, ready to broadcast."""

    #: (n, 3, 3) and (n, 3, 1): a warped point p is at `matrix @ p + offset`.
    matrix: Floats
    offset: Floats
    #: The most that a warped metre measures in the frame's plan, and along its z.
    plan_scale: Floats
    z_scale: Floats
    #: The cylinder's radius, and that of the air above it up to the top of the nearby ground.
    radius: Floats
    clearance: Floats
    #: (n, 3, 1) and (n, 1): a warped ball that holds the eyes.
    centre: Floats
    extent: Floats
    #: Whether the nearby ground is warped so gently that none of it can come over the eyes.
    is_upright: Bools

    def take(self, rows: Ints) -> Eyes:
        return Eyes(*(getattr(self, field.name)[rows] for field in fields(self)))


def _blocks(lines: Ints, step: int, starts: Ints, size: int) -> Ints:
    """(starts, k) indices of the lattice lines that cover `size` cells from each start."""
    return np.clip(starts[:, None] // step + np.arange(-(-size // step) + 1), 0, len(lines) - 1)


def place_eyes(
    terrain: Heightfield, stack: WarpStack, view: ViewCells, slab: Slab, near: int
) -> Eyes:
    """The eyes of all view cells, row by row.

    `slab` has lines on the view cells' borders. Ground up to `near` cells from a view cell's middle
    counts as nearby.
    """
    grid = terrain.grid
    starts = [np.arange(count) * view.size for count in view.counts]
    lines = slab.columns, slab.rows
    columns, rows = (_blocks(lines[axis], slab.step, starts[axis], view.size) for axis in range(2))
    own = rows[:, None, :, None], columns[None, :, None, :]
    count = len(rows) * len(columns)

    # Eyes count from rounded heights, which lie up to `eye_depth` from these.
    air = replace(
        slab, low=slab.low - 2 * view.eye_depth, high=slab.high + view.eye_height + view.eye_depth
    )
    posts = warp_slab(grid, stack, air)[:, own[0], own[1]].reshape(7, count, -1)
    posts = posts.swapaxes(0, 1).astype(np.float64)
    heights = slab.high[own].reshape(count, rows.shape[1], -1)
    first, last = (
        np.stack(np.meshgrid(slab.columns[columns[:, end]], slab.rows[rows[:, end]]), -1)
        for end in (0, -1)
    )
    first, last = first.reshape(count, 2), last.reshape(count, 2)
    middles = (first + last) / 2

    to_logic = np.eye(3)
    to_logic[:2, :2] = grid.axes.T
    tangents = stack.jacobian(grid.points(middles, heights.mean(axis=(1, 2)))) @ to_logic
    is_regular = np.linalg.det(tangents) > 1e-6 * np.linalg.det(to_logic)
    matrix = np.linalg.inv(np.where(is_regular[:, None, None], tangents, to_logic))

    floor, ceiling = _nearby_heights(air, starts, view.size, near)
    is_upright = is_regular
    for *corner, z in product((-near, near), (-near, near), (floor, ceiling)):
        change = matrix @ stack.jacobian(grid.points(middles + corner, z))
        # Compared in metres, so that the spacing does not matter.
        distortion = to_logic @ change - np.eye(3)
        is_upright &= np.linalg.norm(distortion, axis=(1, 2)) < _MOST_DISTORTION

    rises = [heights[:, :, -1] - heights[:, :, 0], heights[:, -1] - heights[:, 0]]
    slopes = np.stack([rise.mean(axis=1) for rise in rises], axis=1) / (last - first)
    matrix[:, 2] -= _LEAN * (slopes[:, :, None] * matrix[:, :2]).sum(axis=1)
    plan_scale = np.linalg.norm(matrix[:, :2], 2, axis=(1, 2))[:, None]
    z_scale = np.linalg.norm(matrix[:, 2], axis=1, keepdims=True)

    low, high = posts[:, :3].min(axis=2, keepdims=True), posts[:, :3].max(axis=2, keepdims=True)
    centre = (low + high) / 2
    spokes, halves, thickness = posts[:, :3] - centre, posts[:, 3:6], posts[:, 6]
    extent = np.linalg.norm(spokes, axis=1) + np.linalg.norm(halves, axis=1) + thickness
    spokes, halves = matrix @ spokes, matrix @ halves
    radius = np.linalg.norm(spokes[:, :2], axis=1) + np.linalg.norm(halves[:, :2], axis=1)
    radius = (radius + thickness * plan_scale).max(axis=1, keepdims=True)
    offset = -matrix @ centre
    offset[:, 2, 0] -= (spokes[:, 2] + np.abs(halves[:, 2]) + thickness * z_scale).max(axis=1)

    clearance = radius
    for corner_share in product((0, 1), repeat=2):
        top = stack.warp(grid.points(first + (last - first) * corner_share, ceiling))
        clearance = np.maximum(
            clearance, np.linalg.norm((matrix @ top[..., None] + offset)[:, :2], axis=1)
        )
    numbers = matrix, offset, plan_scale, z_scale, radius, clearance, centre
    return Eyes(
        *(array.astype(np.float32) for array in (*numbers, extent.max(axis=1, keepdims=True))),
        is_upright,
    )


def _nearby_heights(slab: Slab, starts: list[Ints], size: int, near: int) -> list[Floats]:
    """The least and the greatest height within `near` cells of each view cell's middle."""
    found = []
    for reduce, heights in ((np.minimum, slab.low), (np.maximum, slab.high)):
        for axis, lines in enumerate((slab.columns, slab.rows)):
            blocks = _blocks(
                lines, slab.step, starts[axis] + size // 2 - near, 2 * near + slab.step
            )
            heights = reduce.reduce(heights.take(blocks, 1 - axis), axis=2 - axis)
        found.append(heights.ravel())
    return found
