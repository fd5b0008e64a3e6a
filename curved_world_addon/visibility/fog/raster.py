"""Conservative rasterisation of triangles onto a grid, a row's span at a time.

A triangle takes every cell that it touches, so a wall of no thickness leaves no gap. But it is cut
to the cells that its bounds truly enter, so a block that lines up with the grid takes only its own.
Arrays of corners here are (axis, corner, triangle), in cells.
"""

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...terrain.freeform.indexing import runs_in_blocks
from ...terrain.heightfield import Grid

Wraps = tuple[bool, bool]

#: Of a cell: what counts as lying on a border, for positions that were once float32.
SLACK = 1e-3
MAX_LAPS = 8


def corners_in(grid: Grid, triangles: Floats) -> Floats:
    """(3, 3, n) columns, rows and heights of logic `triangles` (n, 3, 3)."""
    return np.ascontiguousarray(np.dstack([grid.to_cells(triangles[..., :2]), triangles[..., 2]]).T)


def _entered(low: Floats, high: Floats, count: int, wraps: bool) -> tuple[Ints, Ints]:
    """The first and last cell of each range along an axis. The last is less if there is none."""
    first, last = np.floor(low + SLACK), np.floor(high - SLACK)
    if not wraps:
        first, last = first.clip(0, count), last.clip(-1, count - 1)
    elif (last - first).max(initial=0) > MAX_LAPS * max(count, 1024):
        raise InputError(
            f"A marked object reaches more than {MAX_LAPS} times round the loop. Make it smaller."
        )
    return first.astype(np.intp), last.astype(np.intp)


def _bounds(corners: Floats, grid: Grid, wraps: Wraps, axis: int) -> tuple[Ints, Ints]:
    low, high = corners[axis].min(axis=0), corners[axis].max(axis=0)
    flat = np.flatnonzero(np.floor(low + SLACK) > np.floor(high - SLACK))
    if len(flat):  # a face on a border belongs to the cell behind it
        u, v = (corners[other % 3][:, flat] for other in (axis + 1, axis + 2))
        normal = (u[1] - u[0]) * (v[2] - v[0]) - (v[1] - v[0]) * (u[2] - u[0])
        low[flat] = high[flat] = np.rint(low[flat]) + np.where(normal > 0, -0.5, 0.5)
    return _entered(low, high, grid.cells[axis], wraps[axis])


def _spans(corners: Floats, grid: Grid, wraps: Wraps) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Triangles, rows, first columns and counts of columns. Round a loop they run on past it."""
    (west, east), (south, north) = (_bounds(corners, grid, wraps, axis) for axis in (0, 1))
    for face, step in runs_in_blocks(np.maximum(north - south + 1, 0) * (east >= west)):
        row = south[face] + step
        first, last = west[face], east[face]
        slanted = np.flatnonzero((last > first) & (north > south)[face])
        x, y = corners[:2].take(face[slanted], axis=2)
        y -= row[slanted]
        dx, dy = x[[1, 2, 0]] - x, y[[1, 2, 0]] - y
        dy[dy == 0] = 1e-30
        enter, leave = (-SLACK - y) / dy, (1 + SLACK - y) / dy
        misses = (np.maximum(enter, leave) < 0) | (np.minimum(enter, leave) > 1)
        a, b = x + enter.clip(0, 1) * dx, x + leave.clip(0, 1) * dx
        low = np.where(misses, np.inf, np.minimum(a, b)).min(axis=0)
        high = np.where(misses, -np.inf, np.maximum(a, b)).max(axis=0)
        first[slanted] = np.maximum(first[slanted], np.floor(low - SLACK))
        last[slanted] = np.minimum(last[slanted], np.floor(high + SLACK))
        yield face, row, first, np.maximum(last - first + 1, 0)


def touched(corners: Floats, grid: Grid, wraps: Wraps) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Blocks of a triangle, a column and a row. Round a loop, the cells run on past the seam."""
    for face, row, first, counts in _spans(corners, grid, wraps):
        for span, place in runs_in_blocks(counts):
            yield face[span], first[span] + place, row[span]


def rasterise_areas(triangles: Floats, grid: Grid, wraps: Wraps = (False, False)) -> Bools:
    """(rows, columns): the cells that logic `triangles` (n, 3, 3) touch, seen from above."""
    columns, rows = grid.cells
    steps = np.zeros((rows, 2 * columns if wraps[0] else columns + 1), np.int32)
    for _, row, first, counts in _spans(corners_in(grid, triangles), grid, wraps):
        starts = row % rows * steps.shape[1] + first % columns
        np.add.at(steps.ravel(), starts, np.int32(1))
        np.add.at(steps.ravel(), starts + np.minimum(counts, columns), np.int32(-1))
    covered = steps.cumsum(axis=1, dtype=np.int32) > 0
    return covered[:, :columns] | (covered[:, columns:] if wraps[0] else False)
