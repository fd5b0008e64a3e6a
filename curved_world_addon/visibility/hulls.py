"""Coarse lattices of posts that hold the warped ground between them.

A post is a short piece of a logic vertical, drawn in warped space, with a radius. The ground over a
quad of the lattice lies in the convex hull of the quad's four posts, and that over an edge in the
hull of its two. Posts follow the slope, so their length grows only with the ground's roughness.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..terrain.heightfield import Grid, Heightfield, samples_touching
from ..warp.evaluation import evaluate_axes
from ..warp.stack import WarpStack
from .relief import Relief

_BAND_SAMPLES = 1 << 16  # handled at a time, to stay in the processor's cache
#: A lattice that would need more `sag_samples` is too coarse for the warp to be worth building.
MOST_SAG_SAMPLES = 34


@dataclass(frozen=True, eq=False)
class Slab:
    """Logic heights at a lattice's corners, whose bilinear patches have the ground between them."""

    step: int
    #: Grid positions of the lattice's columns and rows. The last step may be short.
    columns: Ints
    rows: Ints
    low: Floats
    high: Floats


def _pool(reduce: np.ufunc, samples: NDArray[Any], starts: Ints, axis: int) -> NDArray[Any]:
    """Reduces each run of samples from one start to the next, both included."""
    runs = reduce.reduceat(samples, starts[:-1], axis=axis)
    return reduce(runs, samples.take(starts[1:], axis=axis))


def _at_corners(quads: Floats) -> Floats:
    """For each corner of a lattice, the greatest value among the quads that meet there."""
    padded = np.pad(quads, 1, mode="edge")
    across = np.maximum(padded[:, :-1], padded[:, 1:])
    return np.maximum(across[:-1], across[1:])


def _blend(corners: Floats, at: Floats, axis: int) -> Floats:
    """Interpolates along one of the last two axes, at fractional indices."""
    first = np.minimum(at.astype(np.intp), corners.shape[axis] - 2)
    share = (at - first).reshape(-1, *[1] * (-1 - axis))
    start = corners.take(first, axis)
    return start + (corners.take(first + 1, axis) - start) * share


def _bands(quad_rows: int, samples_a_row: int) -> list[slice]:
    """Slices of a lattice's rows of corners. Neighbours share a row."""
    height = max(1, _BAND_SAMPLES // samples_a_row)
    return [slice(row, row + height + 1) for row in range(0, quad_rows, height)]


def bound_heights(terrain: Heightfield, step: int) -> Slab:
    """The slab on a lattice of `step` cells, from the ground's exact distance to its patches."""
    columns, rows = (np.append(np.arange(0, side, step), side) for side in terrain.grid.cells)
    corners = terrain.heights[np.ix_(rows, columns)]
    along = np.interp(np.arange(columns[-1] + 1), columns, np.arange(len(columns)))
    over: list[Floats] = []
    under: list[Floats] = []
    for band in _bands(len(rows) - 1, step * len(along)):
        starts = rows[band] - rows[band][0]
        across = np.interp(np.arange(starts[-1] + 1), starts, np.arange(len(starts)))
        patches = _blend(_blend(corners[band], along, -1), across, -2)
        residual = terrain.heights[rows[band][0] : rows[band][-1] + 1] - patches
        for found, reduce in ((over, np.maximum), (under, np.minimum)):
            lines = [reduce.reduce(residual[a : b + 1]) for a, b in pairwise(starts)]
            found.append(_pool(reduce, np.array(lines), columns, 1))
    # Between samples, a twisted patch curves away from a cell's straight diagonal.
    twist = np.abs(np.diff(np.diff(corners, axis=0), axis=1))
    bulge = twist / (4 * np.outer(np.diff(rows), np.diff(columns)))
    low = corners - _at_corners(bulge - np.concatenate(under))
    return Slab(step, columns, rows, low, corners + _at_corners(bulge + np.concatenate(over)))


def bound_relief(relief: Relief, step: int) -> tuple[Slab, Floats]:
    """A slab that holds the solid sheet and what is looked for, and the top of the latter alone."""
    solid = bound_heights(relief.solid, step)
    if relief.drawn is None:
        lowest = highest = (
            solid if relief.ground is relief.solid else bound_heights(relief.ground, step)
        )
    else:
        lowest, highest = (
            bound_heights(_through_corners(relief.solid, sign, cells), step)
            for sign, cells in zip((-1, 1), relief.drawn, strict=True)
        )
    low, high = np.minimum(solid.low, lowest.low), np.maximum(solid.high, highest.high)
    return replace(solid, low=low, high=high), highest.high


def _through_corners(like: Heightfield, sign: int, cells: Floats) -> Heightfield:
    """A surface over (`sign` 1) or under (−1) each cell's height. Among NaNs it follows `like`."""
    corners = sign * _at_corners(np.where(np.isnan(cells), -np.inf, sign * cells))
    return replace(like, heights=np.where(np.isfinite(corners), corners, like.heights))


def _under_lines(heights: Floats, columns: Ints, rows: Ints) -> Floats:
    """Heights at a lattice's corners that, joined along its rows, stay under the ground."""
    lines = heights[rows]
    along = np.interp(np.arange(columns[-1] + 1), columns, np.arange(len(columns)))
    dips = _pool(np.maximum, _blend(lines[:, columns], along, -1) - lines, columns, 1)
    dips = np.pad(dips, ((0, 0), (1, 1)))
    return lines[:, columns] - np.maximum(dips[:, :-1], dips[:, 1:])


def _warp(grid: Grid, stack: WarpStack, columns: Any, rows: Any, heights: Floats) -> Floats:
    """Warped (3, rows, columns) of a lattice."""
    x, y = (
        columns * grid.axes[0, axis] + (rows * grid.axes[1, axis] + grid.origin[axis])[:, None]
        for axis in range(2)
    )
    return np.stack(evaluate_axes(stack.program, {"x": x, "y": y, "z": heights}))


def sag_samples(grid: Grid, stack: WarpStack, step: int) -> int:
    """How many samples along a quad of `step` cells resolve the warp's curvature."""
    return int(_samples_along(np.array(step * max(grid.spacing)), stack))


def _samples_along(metres: Floats, stack: WarpStack) -> Ints:
    return 2 + (2 * metres / stack.detail_length + 0.75).astype(np.intp)


def _sag(grid: Grid, stack: WarpStack, slab: Slab, ends: list[Floats]) -> Floats:
    """For each quad, how far the warped slab may leave the blend of its posts' warped `ends`.

    Twice the sampled distance covers what lies between samples, even where curvature jumps.
    """
    samples = sag_samples(grid, stack, slab.step)

    def subdivided(lines: Ints) -> tuple[Floats, Floats, Ints]:
        at = np.arange((len(lines) - 1) * samples + 1) / samples
        return at, np.interp(at, np.arange(len(lines)), lines), np.arange(len(lines)) * samples

    layers = [(slab.low, ends[0]), (slab.high, ends[1])]
    # Only then can a vertical be drawn curved.
    if len(stack.kernels) > 1 or stack.kernels[0].roll:
        layers.append(((slab.low + slab.high) / 2, (ends[0] + ends[1]) / 2))
    along, columns, column_starts = subdivided(slab.columns)
    found = []
    for band in _bands(len(slab.rows) - 1, 4 * samples * len(along)):
        across, rows, row_starts = subdivided(slab.rows[band])
        worst = np.zeros((len(across), len(along)))
        for heights, corners in layers:
            between = _blend(_blend(heights[band], along, -1), across, -2)
            straight = _blend(_blend(corners[:, band], along, -1), across, -2)
            miss = _warp(grid, stack, columns, rows, between) - straight
            worst = np.maximum(worst, np.square(miss).sum(axis=0))
        found.append(_pool(np.maximum, _pool(np.maximum, worst, row_starts, 0), column_starts, 1))
    return 2 * np.sqrt(np.concatenate(found))


def _as_posts(low: Floats, high: Floats, radius: Floats) -> Floats:
    # Covers float32, here and in the engine that draws the ground.
    rounding = 2e-3 + 2e-6 * np.abs(high).max(axis=0)
    return np.concatenate([(high + low) / 2, (high - low) / 2, [radius + rounding]], dtype="f4")


def _ends(grid: Grid, stack: WarpStack, slab: Slab) -> list[Floats]:
    return [_warp(grid, stack, slab.columns, slab.rows, z) for z in (slab.low, slab.high)]


def warp_slab(grid: Grid, stack: WarpStack, slab: Slab) -> Floats:
    """Posts (7, rows, columns): the middle, the vector from there to the top, and the radius."""
    low, high = ends = _ends(grid, stack, slab)
    if not stack.kernels:
        return _as_posts(low, high, np.zeros(slab.low.shape))
    return _as_posts(low, high, _at_corners(_sag(grid, stack, slab, ends)))


def warp_boxes(stack: WarpStack, corners: Floats) -> Floats:
    """Posts (7, n, 4) that hold the logic boxes with `corners` (n, 2, 2, 2, 3), bottom then top.

    A box that is too large for the warp's detail gets an infinite radius.
    """
    ends = stack.warp(corners)
    sag = np.zeros(len(corners))
    if stack.kernels:
        edges = corners[:, [1, 0, 0], [0, 1, 0], [0, 0, 1]] - corners[:, :1, 0, 0]
        counts = _samples_along(np.linalg.norm(edges, axis=-1).max(axis=1), stack)
        sag[counts > MOST_SAG_SAMPLES] = np.inf
        for count in np.unique(counts[counts <= MOST_SAG_SAMPLES]):
            line = np.linspace([1, 0], [0, 1], count + 1)
            weights = np.kron(np.kron(line, line), line)
            chosen = np.flatnonzero(counts == count)
            for part in np.array_split(chosen, -(-len(chosen) * len(weights) // _BAND_SAMPLES)):
                logic, straight = (weights @ at[part].reshape(-1, 8, 3) for at in (corners, ends))
                sag[part] = 2 * np.linalg.norm(stack.warp(logic) - straight, axis=-1).max(axis=1)
    low, high = ends.reshape(-1, 2, 4, 3).transpose(1, 3, 0, 2)
    return _as_posts(low, high, sag[:, None])


@dataclass(frozen=True, eq=False)
class Lattice:
    """Posts over the map and `margin` quads beyond it each way, so that any window is a slice.

    Past an edge that wraps comes the opposite side. Past any other, the ground is imagined to run
    on level, so that rings can close.
    """

    step: int
    margin: int
    wraps: tuple[bool, bool]
    #: (8, rows, columns): the posts, then how far up each one what is looked for reaches. Places
    #: on a post run from −1 at its foot to 1 at its head.
    posts: Floats
    #: (2, rows, columns): the place on each post over which the solid sheet stays along the
    #: lattice's rows, and along its columns.
    crests: Floats
    #: Whether the solid sheet is drawn with no error all round each post.
    exact: Bools
    #: Whether a sight line may pass through the quad north-east of each post.
    open: Bools
    #: For the columns and for the rows of posts: whether they are on or past an edge of the map
    #: that a sight line may cross.
    outside: tuple[Bools, Bools]
    #: Whether a sight line can go in under one edge of the map and out at another, as through a
    #: hollow planet. It cannot where the ground only rises towards it.
    is_hollow: bool

    @cached_property
    def counts(self) -> Ints:
        """The columns and the rows of quads on the map."""
        return np.array(self.open.shape[::-1]) - 2 * self.margin - 1

    @cached_property
    def has_holes(self) -> bool:
        return bool(self.open.any())

    @cached_property
    def has_exact(self) -> bool:
        return bool(self.exact.any())


def _quads_with(cells: Bools, slab: Slab) -> Bools:
    lines = np.logical_or.reduceat(cells, slab.columns[:-1], axis=1)
    return np.logical_or.reduceat(lines, slab.rows[:-1], axis=0)


def _open_quads(terrain: Heightfield, slab: Slab) -> Bools:
    """The quads with a hole, or on a seam whose two sides miss each other, by south-west corner."""
    found = np.zeros(slab.low.shape, bool)
    if terrain.holes.any():
        found[:-1, :-1] = _quads_with(terrain.holes, slab)
    seams = (terrain.heights.T, found.T, slab.rows), (terrain.heights, found, slab.columns)
    for wraps, (heights, quads, starts) in zip(terrain.wraps, seams, strict=True):
        if wraps:
            quads[[0, -2], :-1] |= _pool(np.logical_or, heights[0] != heights[-1], starts, 0)
    return found


def _places(slab: Slab, heights: Floats) -> Floats:
    """Where heights are on the slab's posts."""
    return np.clip(2 * (heights - slab.low) / np.maximum(slab.high - slab.low, 1e-9) - 1, -1, 1)


def build_lattice(
    relief: Relief, stack: WarpStack, step: int, margin: int, walls: Bools
) -> Lattice:
    """`walls` says, for each axis, that no sight line leaves the map along it."""
    terrain = relief.solid
    slab, sought = bound_relief(relief, step)
    posts = warp_slab(terrain.grid, stack, slab)
    holes = _open_quads(terrain, slab)
    # Whether a hole is hidden depends on the sheet, and not only on what is looked for.
    tops = np.where(samples_touching(holes[:-1, :-1]), 1, _places(slab, sought))
    along_rows = _under_lines(terrain.heights, slab.columns, slab.rows)
    along_columns = _under_lines(terrain.heights.T, slab.rows, slab.columns).T
    exact = np.zeros(tops.shape, bool)
    if relief.exact is not None:
        exact = ~samples_touching(_quads_with(~relief.exact, slab))
    # In each of these, less is safer.
    marks = np.stack([-tops, _places(slab, along_rows), _places(slab, along_columns), exact])
    sources, positions, beyond = [], [], []
    for axis, lines in enumerate((slab.columns, slab.rows)):
        count = len(lines) - 1
        index = np.arange(-margin, count + margin + 1)
        wraps = terrain.wraps[axis]
        source = index % count if wraps else np.clip(index, 0, count)
        sources.append(source)
        positions.append(lines[source] + (0 if wraps else (index - source) * step))
        beyond.append(((index <= 0) | (index >= count)) & (not (wraps or walls[axis])))
        if wraps:
            # The first line of posts stands in for the last, so it must hold that one too.
            seam = np.moveaxis(posts, 2 - axis, 1)
            apart = np.linalg.norm((seam[:6, 0] - seam[:6, -1]).reshape(2, 3, -1), axis=1)
            seam[6, 0] = np.maximum(seam[6, 0], seam[6, -1] + apart.sum(axis=0))
            seam = np.moveaxis(marks, 2 - axis, 1)
            seam[:, 0] = np.minimum(seam[:, 0], seam[:, -1])

    spread = np.ix_(sources[1], sources[0])
    wider = Slab(step, positions[0], positions[1], slab.low[spread], slab.high[spread])
    low, high = _ends(terrain.grid, stack, wider)

    marks = marks.astype(np.float32).take(sources[1], axis=1).take(sources[0], axis=2)
    marks[0, beyond[1]] = marks[0, :, beyond[0]] = -1
    posts = np.concatenate([_as_posts(low, high, posts[6][spread]), -marks[:1]])
    is_hollow = any(kernel.roll or max(kernel.radii) > 0 for kernel in stack.kernels)
    outside = beyond[0], beyond[1]
    crests, exact = marks[1:3].copy(), marks[3] > 0
    leaks = holes[spread], outside, is_hollow
    return Lattice(step, margin, terrain.wraps, posts, crests, exact, *leaks)
