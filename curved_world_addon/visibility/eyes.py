"""Each view cell's own frame, and the cylinder in it that holds all of the cell's eyes.

A frame is an affine map from warped space, so sight lines stay straight in it. Near the cell, x and
y count terrain cells along the grid and z is up. The origin is the middle of the cylinder's top.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import reduce
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..warp.stack import WarpStack
from .hulls import Slab, bound_heights, warp_boxes, warp_slab
from .relief import Relief
from .windows import ViewCells

#: The share of a cell's slope that its frame leans by. Leaning brings the cylinder's top down
#: on to the eyes, but tilts the far skyline.
_LEAN = 0.5
#: How far the warp may depart from affine round a cell. Under 1, it cannot overlap itself there.
_MOST_DISTORTION = 0.9
#: How far apart two unit up vectors may be there. This is 90°.
_MOST_SPLAY = 2**0.5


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
    #: Half the side of a square that also holds the eyes, in plan.
    half_side: Floats
    #: (n, 3): a, b and c of a plane z = a + b·x + c·y over the eyes.
    roof: Floats
    #: (n, 3, 1) and (n, 1): a warped ball that holds the eyes.
    centre: Floats
    extent: Floats
    #: Whether the nearby ground is warped so gently that none of it can come over the eyes.
    is_upright: Bools

    def take(self, rows: Ints) -> Eyes:
        return Eyes(*(getattr(self, field.name)[rows] for field in fields(self)))

    def turn(self, vectors: Floats) -> Floats:
        """Warped vectors (n, 3, k) in their frames."""
        return self.matrix @ vectors


class MixedEyes(Eyes):
    """The view cells on the last axis, for posts (k, ..., n) that each have their own."""

    @classmethod
    def of(cls, eyes: Eyes, rows: Ints) -> MixedEyes:
        arrays = (getattr(eyes, field.name) for field in fields(eyes))
        return cls(*(array.T.take(rows, axis=-1) for array in arrays))

    def turn(self, vectors: Floats) -> Floats:
        turned: Floats = np.einsum("jin,kjn->kin", self.matrix, vectors)
        return turned


def place_eyes(
    relief: Relief, stack: WarpStack, view: ViewCells, reach: float, step: int, near: int
) -> Eyes:
    """The eyes of all view cells, row by row, and up to `reach` metres to the side of them.

    The ground is bounded every `step` cells, which divides a view cell. Up to `near` cells from a
    view cell's middle it counts as nearby.
    """
    grid = relief.solid.grid
    ground = bound_heights(relief.ground, step)
    # Eyes count from rounded heights, which lie up to `eye_depth` from these.
    air = replace(
        ground,
        low=ground.low - 2 * view.eye_depth,
        high=ground.high + view.eye_height + view.eye_depth,
    )
    lattice = warp_slab(grid, stack, air)
    first = np.indices(view.counts[::-1])[::-1].reshape(2, -1).T * view.size
    last = np.minimum(first + view.size, grid.cells)
    aside = reach / np.array(grid.spacing)
    plan = np.stack([np.where(at, last + aside, first - aside) for at in np.ndindex(2, 2)], axis=1)

    if relief.eyes is None:
        low, _ = _nearby(view, air, air.low, view.size / 2 + aside.max())
        _, high = _nearby(view, air, air.high, view.size / 2 + aside.max())
    else:
        low, high = (np.nan_to_num(heights).ravel() for heights in relief.eyes)
        low, high = low - 2 * view.eye_depth, high + 2 * view.eye_depth
    if relief.eyes is None and not reach:
        lines = first[:, :, None] // step + np.arange(view.size // step + 1)
        ends = [[len(air.columns) - 1], [len(air.rows) - 1]]
        columns, rows = np.minimum(lines, ends).swapaxes(0, 1)
        own = rows[:, :, None], columns[:, None, :]
        posts, heights = lattice[:, own[0], own[1]].reshape(7, len(first), -1), air.high[own]
    else:
        corners = grid.points(plan[:, None], np.stack([low, high], axis=1)[..., None])
        posts = warp_boxes(stack, corners.reshape(-1, 2, 2, 2, 3))
        heights = high[:, None, None]
    is_bounded = np.isfinite(posts[6]).all(axis=1)
    posts[6, ~is_bounded] = 0

    to_logic = np.eye(3)
    to_logic[:2, :2] = grid.axes.T
    tangents = stack.jacobian(grid.points((first + last) / 2, heights.mean(axis=(1, 2)))) @ to_logic
    is_upright = np.linalg.det(tangents) > 1e-6 * np.linalg.det(to_logic)
    is_upright &= is_bounded
    matrix = np.linalg.inv(np.where(is_upright[:, None, None], tangents, to_logic))

    solid = ground if relief.solid is relief.ground else bound_heights(relief.solid, step)
    floor = np.minimum(low, _nearby(view, air, solid.low, near + step)[0])
    ceiling = np.maximum(high, _nearby(view, air, solid.high, near + step)[1])
    for *corner, z in product((-near, near), (-near, near), (floor, ceiling)):
        change = to_logic @ matrix @ stack.jacobian(grid.points(first + view.size / 2 + corner, z))
        is_upright &= np.linalg.norm(change - np.eye(3), axis=(1, 2)) < _MOST_DISTORTION
    # A small loop could hide between those corners, but not between the posts.
    ups = lattice[3:6] / np.linalg.norm(lattice[3:6], axis=0)
    least, most = _nearby(view, air, ups, near + step)
    is_upright &= np.linalg.norm(most - least, axis=0) < _MOST_SPLAY

    rises = heights[:, :, -1] - heights[:, :, 0], heights[:, -1] - heights[:, 0]
    slopes = np.stack([rise.mean(axis=1) for rise in rises], axis=1) / (last - first)
    matrix[:, 2] -= _LEAN * (slopes[:, :, None] * matrix[:, :2]).sum(axis=1)
    tops = stack.warp(grid.points(plan, ceiling[:, None])).swapaxes(1, 2)
    posts = posts.swapaxes(0, 1).astype(np.float64)
    return _enclose(matrix, posts, tops, (1 - _LEAN) * slopes, is_upright)


def _enclose(matrix: Floats, posts: Floats, tops: Floats, tilt: Floats, is_upright: Bools) -> Eyes:
    """From the posts (n, 7, k) of each cell's eyes, the warped `tops` (n, 3, 4) of its air, and
    the `tilt` (n, 2) of its ground in the frame."""

    def length(vectors: Floats) -> Floats:
        return np.linalg.norm(vectors, axis=1)

    def most(numbers: Floats) -> Floats:
        return numbers.max(axis=1, keepdims=True).astype(np.float32)

    # The largest singular value of the two rows of the plan.
    gram = matrix[:, :2] @ matrix[:, :2].swapaxes(1, 2)
    a, b, c = gram[:, 0, :1], gram[:, 0, 1:], gram[:, 1, 1:]
    plan_scale = np.sqrt((a + c) / 2 + np.hypot((a - c) / 2, b))
    z_scale = length(matrix[:, 2, :, None])

    centre = (posts[:, :3].min(axis=2, keepdims=True) + posts[:, :3].max(axis=2, keepdims=True)) / 2
    spokes, halves, thickness = posts[:, :3] - centre, posts[:, 3:6], posts[:, 6]
    extent = most(length(spokes) + length(halves) + thickness)
    spokes, halves = matrix @ spokes, matrix @ halves
    radius = most(length(spokes[:, :2]) + length(halves[:, :2]) + thickness * plan_scale)
    offset = -matrix @ centre
    top = most(spokes[:, 2] + np.abs(halves[:, 2]) + thickness * z_scale)
    offset[:, 2] -= top
    normal = np.insert(-tilt, 2, 1, axis=1)[:, None]
    over = (normal @ spokes + np.abs(normal @ halves))[:, 0]
    level = most(over + thickness * length((normal @ matrix).swapaxes(1, 2))) - top
    return Eyes(
        matrix.astype(np.float32),
        offset.astype(np.float32),
        plan_scale.astype(np.float32),
        z_scale.astype(np.float32),
        radius,
        np.maximum(radius, most(length((matrix @ tops + offset)[:, :2]))),
        most((np.abs(spokes[:, :2]) + np.abs(halves[:, :2])).max(axis=1) + thickness * plan_scale),
        np.hstack([level, tilt], dtype=np.float32),
        centre.astype(np.float32),
        extent,
        is_upright,
    )


def _nearby(view: ViewCells, slab: Slab, values: Floats, near: float) -> tuple[Floats, Floats]:
    """The least and the greatest (..., view cells) of a lattice's values (..., rows, columns)
    within `near` cells of each view cell's middle."""
    least = most = values
    for axis in (1, 0):
        middles = (np.arange(view.counts[axis]) + 0.5) * view.size
        # A loop's last step may be short.
        span = min(near, view.cells[axis] + view.size) + slab.step * view.wraps[axis]
        starts = np.floor((middles - span) / slab.step).astype(np.intp)
        stops = np.ceil((middles + span) / slab.step).astype(np.intp)
        lines = np.minimum(starts + np.arange((stops - starts).max() + 1)[:, None], stops)
        count = values.shape[-1 - axis] - 1
        lines = lines % count if view.wraps[axis] else lines.clip(0, count)
        least = reduce(np.minimum, (least.take(line, -1 - axis) for line in lines))
        most = reduce(np.maximum, (most.take(line, -1 - axis) for line in lines))
    return least.reshape(*values.shape[:-2], -1), most.reshape(*values.shape[:-2], -1)
