"""Symmetric shadowcasting for a crowd of viewers on level ground, 64 viewers to a machine word.

The cells' edges cut an octant's slopes into slivers, each of which crosses one chain of cells.
The slivers are the same for every viewer, so a bit for each viewer says whether a sliver is still
lit, and a row of walls puts out slivers for the whole crowd in one AND. Work grows with the cube
of the radius over 64, so it pays for many viewers with a modest radius.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...arrays import Bools, Ints
from .footprints import Footprints

_LARGEST_RADIUS = 256
_SMALLEST_CROWD = 12
_BATCH_CELLS = 2**23  # in the windows of the viewers who go together

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]


class _Plan(NamedTuple):
    """The order of work for one radius. Entry 0 is never seen, and entry 1 is the viewer's cell."""

    cells: Ints  # each entry's place in a window: depth by depth, then by column, then by octant
    sources: Ints  # (2, cells of a window): the entries of each, as two octants share a border
    # For each depth, (2 + most slivers, columns) indices of the slivers of the row before: those on
    # either side of the cell's centre, then all that cross the cell, padded with the last.
    parents: list[Ints]


def crowds(who: Footprints) -> Iterator[Ints]:
    """The indices of each group, of much the same radius, that is quicker to cast together."""
    radii = np.abs(who.spans).max(axis=1)
    classes = np.ceil(2 * np.log2(radii.clip(8)))
    for size in np.unique(classes[radii <= _LARGEST_RADIUS]):
        crowd = np.flatnonzero(classes == size)
        radius = radii[crowd].max()
        # The sheet under the whole crowd must not dwarf their windows.
        is_close = np.ptp(who.cells[crowd], axis=0).prod() <= 64 * len(crowd) * radius**2
        if is_close and len(crowd) >= max(_SMALLEST_CROWD, radius // 2):
            yield crowd


def sweep_crowd(blocked: Bools, wraps: tuple[bool, bool], who: Footprints, out: Bools) -> None:
    """Sets the cells of `out` that any of the viewers sees."""
    radius = int(np.abs(who.spans).max())
    side = 2 * radius + 1
    dy, dx = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    inside = who.squared_distances(dx, dy) <= who.limits.max()
    needs_trim = who.beams.any(axis=1) | (who.limits < who.limits.max())
    plan = _plan(radius, int((dx * dx + dy * dy)[inside].max(initial=radius**2)))
    sources = plan.sources * inside.ravel()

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
        some = slice(start, start + batch)
        shown, depths = _cast(_pack(windows, corners[some]), plan)
        seen = shown.take(sources[0], axis=0)
        seen |= shown.take(sources[1], axis=0)
        _paste(seen, who.pick(some), depths, needs_trim[some], corners[some], lit)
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


def _paste(
    seen: Words, who: Footprints, depths: Ints, needs_trim: Bools, corners: Ints, lit: Bytes
) -> None:
    """Makes `lit` non-zero wherever a viewer's bit is set, within its own outline."""
    side = math.isqrt(len(seen))
    planes = np.ascontiguousarray(seen.view(np.uint8).T).reshape(-1, side, side)
    offsets, depths = np.arange(side) - side // 2, depths[: len(who)]
    lows = np.maximum(who.spans[:, :2], -depths[:, 2:]) + side // 2
    highs = np.minimum(who.spans[:, 2:], depths[:, :2]) + side // 2 + 1
    jobs = np.column_stack([np.arange(len(who)), needs_trim, corners, lows, highs]).tolist()
    for bit in range(8):
        for job, window in zip(jobs[bit::8], planes & (1 << bit), strict=False):
            viewer, trim, x, y, left, bottom, right, top = job
            part = window[bottom:top, left:right]
            if trim:
                part = part * who.cover(viewer, offsets[left:right], offsets[bottom:top, None])
            under = lit[y + bottom : y + top, x + left : x + right]
            under |= part


def _cast(walls: Words, plan: _Plan) -> tuple[Words, Ints]:
    """Who sees each entry of the plan; and (viewers, 4), how far each may see: +x, +y, -x, -y."""
    words, everyone = walls.shape[1], ~np.uint64(0)
    entries = walls.take(plan.cells, axis=0)  # each row's walls give way to what is seen of it
    entries[0], entries[1], end = 0, everyone, 2
    lit = np.full((1, 8 * words), everyone)
    alive = np.zeros((len(plan.parents), 8 * words), np.uint64)
    for depth, parents in enumerate(plan.parents):
        start, end = end, end + 8 * parents.shape[1]
        row = entries[start:end].reshape(-1, 8 * words)
        slivers = lit.take(parents, axis=0)
        touched = np.bitwise_or.reduce(slivers[2:], axis=0)
        np.bitwise_or.reduce(touched, axis=0, out=alive[depth])
        if not alive[depth].any():
            entries[start:] = 0
            break
        slivers[2:] &= ~row
        row &= touched
        row |= slivers[0]
        row |= slivers[1]
        lit = slivers.reshape(-1, 8 * words)
    bits = np.unpackbits(alive.view(np.uint8), axis=1, bitorder="little")
    depths = bits.sum(axis=0, dtype=np.uint16).reshape(2, 4, -1).astype(int)
    # An octant reaches no further aside than ahead.
    aside = np.maximum(np.roll(depths[0], 1, axis=0), np.roll(depths[1], -1, axis=0))
    return entries, np.maximum(depths.max(axis=0), aside).T


@lru_cache(maxsize=4)
def _plan(radius: int, limit: int) -> _Plan:
    """Cells whose squared distance is over `limit` are left out, as they shade no nearer cell."""
    side = 2 * radius + 1
    ahead = np.array([1, side, -1, -side] * 2)
    aside = np.array([side, -1, -side, 1, -side, 1, side, -1])
    starts, slots = np.zeros(1), np.zeros(1, int)  # each sliver's least slope, and its index
    offsets, parents = [np.zeros(2, int)], []
    for depth in range(1, radius + 1):
        columns = np.arange(min(depth, math.isqrt(limit - depth**2)) + 1)
        lows, centres = np.maximum(columns - 0.5, 0) / depth, columns / depth
        first = starts.searchsorted(lows, "right") - 1
        last = starts.searchsorted((columns + 0.5) / depth) - 1
        beside = starts.searchsorted(centres).clip(1), starts.searchsorted(centres, "right")
        crossing = np.minimum(first + np.arange((last - first).max() + 1)[:, None], last)
        offsets.append((depth * ahead + columns[:, None] * aside).ravel())
        parents.append(slots[np.vstack([np.array(beside) - 1, crossing])])

        finer = np.union1d(starts[: last[-1] + 1], lows)
        column = lows.searchsorted(finer, "right") - 1
        rank = starts.searchsorted(finer, "right") - 1 - first[column]
        starts, slots = finer, (2 + rank) * len(columns) + column

    cells = np.concatenate(offsets) + side * side // 2
    sources, entries = np.zeros((2, side * side), int), np.arange(2, len(cells))
    sources[(entries - 2) // 4 % 2, cells[2:]] = entries
    sources[0, cells[1]] = 1
    return _Plan(cells, sources, parents)
