"""Symmetric shadowcasting for a crowd with one round footprint, 64 viewers to a machine word.

The cells' edges cut an octant's slopes into slivers, each of which crosses one chain of cells.
The slivers are the same for every viewer, so a bit for each viewer says whether a sliver is still
lit, and a row of walls puts out slivers for the whole crowd in one AND. Work grows with the cube
of the radius over 64, so it pays for many viewers with a modest radius.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...arrays import Bools, Ints
from .footprints import Footprints

LARGEST_RADIUS = 256
_BATCH_CELLS = 2**22  # in the windows of the viewers who go together

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Plan = list[tuple[Ints, Ints]]


def sweep_crowd(blocked: Bools, wraps: tuple[bool, bool], who: Footprints, out: Bools) -> None:
    """Sets the cells of `out` that any of the viewers, whose circles are all alike, sees."""
    reach = np.abs(who.spans).max(axis=0).reshape(2, 2).max(axis=0)
    radius = int(reach.max())
    side = 2 * radius + 1
    dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    outside = ~who.cover(np.zeros(1, int), dx, dy) | (abs(dx) > reach[0]) | (abs(dy) > reach[1])
    plan = _plan(radius, int((dx * dx + dy * dy)[~outside].max(initial=radius**2)))

    least = who.cells.min(axis=0) - radius
    corners = who.cells - radius - least
    columns, rows = corners.max(axis=0) + side
    walls, lit = np.zeros((2, rows, columns), np.uint8)
    overlaps = [
        ((sheet_y, sheet_x), (map_y, map_x))
        for sheet_y, map_y in _overlaps(least[1], rows, blocked.shape[0], wraps[1])
        for sheet_x, map_x in _overlaps(least[0], columns, blocked.shape[1], wraps[0])
    ]
    for on_sheet, on_map in overlaps:
        walls[on_sheet] = blocked[on_map]

    windows = sliding_window_view(walls, (side, side))
    batch = 64 * min(max(_BATCH_CELLS // (64 * side * side), 1), 16)
    for start in range(0, len(corners), batch):
        some = corners[start : start + batch]
        seen = _cast(_pack(windows, some), plan)
        seen[outside] = 0
        _paste(seen, some, side, lit)
    for on_sheet, on_map in overlaps:
        out[on_map] |= lit[on_sheet] != 0


def _overlaps(start: int, length: int, size: int, wraps: bool) -> list[tuple[slice, slice]]:
    """Along one axis, the matching parts of a sheet laid from `start` and of the unrolled map."""
    laps = range(start // size * size, start + length, size) if wraps else [0]
    ends = [(lap, max(lap, start), min(lap + size, start + length)) for lap in laps]
    return [(slice(a - start, b - start), slice(a - lap, b - lap)) for lap, a, b in ends]


def _pack(windows: Bytes, corners: Ints) -> Words:
    """(cells of a window, words): viewer v's walls, in bit v % 8 of byte v // 8."""
    corners = np.resize(corners, (-(-len(corners) // 64) * 64, 2))
    planes = windows[corners[7::8, 1], corners[7::8, 0]]
    for bit in range(6, -1, -1):
        planes += planes
        planes |= windows[corners[bit::8, 1], corners[bit::8, 0]]
    return np.ascontiguousarray(planes.reshape(len(planes), -1).T).view(np.uint64)


def _paste(seen: Words, corners: Ints, side: int, lit: Bytes) -> None:
    """Makes `lit` non-zero wherever a viewer's bit is set in its window."""
    planes = np.ascontiguousarray(seen.view(np.uint8).T).reshape(-1, side, side)
    for bit in range(8):
        for (x, y), window in zip(corners[bit::8].tolist(), planes & (1 << bit), strict=False):
            under = lit[y : y + side, x : x + side]
            under |= window


def _cast(walls: Words, plan: Plan) -> Words:
    """What is seen from the middle of each window, packed as `walls` is."""
    seen = np.zeros_like(walls)
    seen[len(seen) // 2] = ~np.uint64(0)
    lit = np.full((1, 8, walls.shape[1]), ~np.uint64(0))
    for cells, parents in plan:
        wall = walls.take(cells, axis=0)
        slivers = lit.take(parents, axis=0)
        touched = np.bitwise_or.reduce(slivers, axis=0)
        if not touched.any():
            break
        shown = slivers[0] | slivers[1] | (touched & wall)
        # An octant shares its border cells with its mirror images alone.
        seen[cells[:, :4]] = shown[:, :4]
        seen[cells[:, 4:]] |= shown[:, 4:]
        slivers[2:] &= ~wall
        lit = slivers.reshape(-1, *lit.shape[1:])
    return seen


@lru_cache(maxsize=4)
def _plan(radius: int, limit: int) -> Plan:
    """For each depth, its cells' places in a window (cells, 8 octants), and their parents.

    Cells whose squared distance is over `limit` are left out, as they shade no nearer cell.
    The parents (2 + most slivers, cells) index the slivers of the row before: those on either
    side of the cell's centre, then all that cross the cell, with the last repeated as padding.
    """
    side = 2 * radius + 1
    ahead = np.array([1, side, -1, -side] * 2)
    aside = np.array([side, -1, -side, 1, -side, 1, side, -1])
    starts, slots = np.zeros(1), np.zeros(1, int)  # each sliver's least slope, and its index
    plan = []
    for depth in range(1, radius + 1):
        columns = np.arange(min(depth, math.isqrt(limit - depth**2)) + 1)
        lows, centres = np.maximum(columns - 0.5, 0) / depth, columns / depth
        first = starts.searchsorted(lows, "right") - 1
        last = starts.searchsorted((columns + 0.5) / depth) - 1
        beside = (
            (starts.searchsorted(centres) - 1).clip(0),
            starts.searchsorted(centres, "right") - 1,
        )
        crossing = np.minimum(first + np.arange((last - first).max() + 1)[:, None], last)
        cells = side * side // 2 + depth * ahead + columns[:, None] * aside
        plan.append((cells, slots[np.vstack([*beside, crossing])]))

        finer = np.union1d(starts[: last[-1] + 1], lows)
        column = lows.searchsorted(finer, "right") - 1
        rank = starts.searchsorted(finer, "right") - 1 - first[column]
        starts, slots = finer, (2 + rank) * len(columns) + column
    return plan
