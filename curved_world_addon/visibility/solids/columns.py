"""Triangles as ranges of height in the columns over a grid's cells.

Between two ranges a column holds no surface at all. So the winding number at one point, which is
the faces above that look up less those that look down, says whether all of that gap is solid.
Corners are (m, 3, 3) in grid space: column, row, and logic height in metres.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...parallel import map_threads
from ...terrain.freeform.indexing import run_starts, runs, stable_order
from ...terrain.heightfield import Grid

R = TypeVar("R")

#: Where in its cell a column is probed: at no round number, so on no edge that an author made.
_PROBE = 0.5 + 2**0.5 / 101, 0.5 + 3**0.5 / 103
_BAND_CELLS = 1 << 15


@dataclass(frozen=True, eq=False)
class Ranges:
    """Ranges of height, each under an integer key, such as the number of a cell."""

    keys: Ints
    low: Floats
    high: Floats

    def __getitem__(self, rows: Ints | Bools) -> Ranges:
        return Ranges(self.keys[rows], self.low[rows], self.high[rows])

    @classmethod
    def joined(cls, parts: list[Ranges]) -> Ranges:
        parts = parts or [cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def grouped(self, gap: float = 0.0) -> tuple[Ints, Ints]:
        """Their order by key and height, and where in it each group starts that has no `gap`."""
        order = np.lexsort((self.low, self.keys))
        starts = run_starts(self.keys[order])
        # Lifting each key over the last lets one running maximum serve them all.
        lift = np.cumsum(starts) * (self.high.max(initial=0) - self.low.min(initial=0) + 1)
        reached = np.maximum.accumulate(self.high[order] + lift)
        starts[1:] |= (self.low[order] + lift)[1:] > reached[:-1] + gap
        return order, np.flatnonzero(starts)

    def union(self, order: Ints, starts: Ints) -> Ranges:
        """One range for each of the groups from `grouped`."""
        first = order[starts]
        return Ranges(
            self.keys[first], self.low[first], np.maximum.reduceat(self.high[order], starts)
        )

    def merged(self, gap: float = 0.0) -> Ranges:
        """In order, with those of one key joined that are within `gap` of each other."""
        return self.union(*self.grouped(gap))

    def shared(self, counts: Ints) -> Ranges:
        """The heights that are in as many of a key's ranges as `counts` has for each range."""
        keys, heights = np.tile(self.keys, 2), np.concatenate([self.high, self.low])
        order = np.lexsort((heights, keys))
        depth = np.cumsum(np.where(order < len(counts), -1, 1))
        at = np.flatnonzero(depth == np.tile(counts, 2)[order])
        return Ranges(keys[order[at]], heights[order[at]], heights[order[at + 1]])


@dataclass(frozen=True, eq=False)
class Touches:
    """Each meeting of a triangle and a cell, in a band of whole rows."""

    #: The band's part of an array of cells that runs row by row.
    band: slice
    #: Counted from the band's first.
    cells: Ints
    faces: Ints
    low: Floats
    high: Floats
    #: 1 where a face that looks up is over the cell's probe, -1 for one that looks down, or 0.
    crossings: Ints

    def extreme(self, reduce: np.ufunc, values: Floats, chosen: Bools | slice) -> Floats:
        """For each of the band's cells, the least or the greatest of the `chosen` values."""
        return per_key(reduce, self.band.stop - self.band.start, self.cells[chosen], values[chosen])

    def solid(self, bodies: Ints, chosen: Bools | slice = slice(None)) -> tuple[Ranges, Ints]:
        """What is inside each body, by cell, and that body. `bodies` has a number for each face.

        The ranges are in order of cell, body and height. Under an open sheet, one has no bottom.
        """
        count = int(bodies.max(initial=0)) + 1
        keys = self.cells[chosen] * count + bodies[self.faces[chosen]]
        touched = Ranges(keys, self.low[chosen], self.high[chosen])
        order, starts = touched.grouped()
        spans, crossings = touched.union(order, starts), self.crossings[chosen][order]
        sums = np.add.reduceat(crossings, starts, dtype=np.int64)
        is_first = run_starts(spans.keys)
        so_far, column = np.cumsum(sums), np.cumsum(is_first) - 1
        winding = so_far[np.roll(is_first, -1)][column] - so_far + sums
        bottoms = np.where(is_first, -np.inf, np.roll(spans.high, 1))
        cells, body = np.divmod(spans.keys, count)
        inside = (winding > 0) & (bottoms < spans.low)
        return Ranges(cells, bottoms, spans.low)[inside], body[inside]


def per_key(reduce: np.ufunc, count: int, keys: Ints, values: Floats) -> Floats:
    """(count,): the `np.minimum` or `np.maximum` under each key, infinite where there is none."""
    found = np.full(count, np.inf if reduce is np.minimum else -np.inf)
    reduce.at(found, keys, values)
    return found


def in_grid_space(grid: Grid, logic: Floats) -> Floats:
    return np.concatenate([grid.to_cells(logic[..., :2]), logic[..., 2:]], axis=-1)


def _lines(low: Floats, high: Floats, first: int, stop: int) -> tuple[Ints, Ints]:
    """Each pair of a range and a row or column of cells, from `first` to `stop`, that overlap."""
    start = np.floor(low).clip(first, stop).astype(np.int64)
    run, place = runs(np.ceil(high).clip(first, stop).astype(np.int64) - start)
    return run, start[run] + place


def _touches(corners: Floats, margins: Floats, grid: Grid, rows: range, faces: Ints) -> Touches:
    xs, ys, zs = np.ascontiguousarray(corners[faces].T)
    margin, columns = margins[faces], grid.cells[0]
    reach = margin / min(grid.spacing)
    dx, dy, dz = (values[[1, 2, 0]] - values for values in (xs, ys, zs))

    face, row = _lines(ys.min(axis=0) - reach, ys.max(axis=0) + reach, rows.start, rows.stop)
    steps, wider = dy[:, face], reach[face]
    sides = np.array([row - wider, row + 1 + wider])[:, None]
    shares = (sides - ys[:, face]) / np.where(steps == 0, 1e-30, steps)
    meets = (shares.max(axis=0) >= 0) & (shares.min(axis=0) <= 1)
    ends = xs[:, face] + np.clip(shares, 0, 1) * dx[:, face]
    west = np.where(meets, ends, np.inf).min(axis=(0, 1))
    east = np.maximum(np.where(meets, ends, -np.inf).max(axis=(0, 1)), west)
    span, column = _lines(west - wider, east + wider, 0, columns)
    face, row = face[span], row[span]

    # The plane's heights over the widened cell. An upright face has only its own to go by.
    areas = dx[0] * dy[1] - dy[0] * dx[1]
    is_upright = np.abs(areas) <= 1e-9 * (np.abs(dx) + np.abs(dy)).max(axis=0)
    slopes = np.array([dz[0] * dy[1] - dy[0] * dz[1], dx[0] * dz[1] - dz[0] * dx[1]])
    slopes /= np.where(is_upright, np.inf, areas)
    spread = np.where(is_upright, np.inf, np.abs(slopes).sum(axis=0) * (0.5 + reach))[face]
    x, y = xs[:, face] - column, ys[:, face] - row
    middle = zs[0, face] + slopes[0, face] * (0.5 - x[0]) + slopes[1, face] * (0.5 - y[0])
    least, most, margin = zs.min(axis=0)[face], zs.max(axis=0)[face], margin[face]
    low = np.clip(middle - spread, least, most) - margin
    high = np.clip(middle + spread, least, most) + margin

    # The two faces at an edge get the same product with opposite signs, so no probe slips between.
    x, y = x - _PROBE[0], y - _PROBE[1]
    turns = x * y[[1, 2, 0]] - y * x[[1, 2, 0]]
    crossings = (turns > 0).all(axis=0).astype(np.int8) - (turns < 0).all(axis=0)
    band = slice(rows.start * columns, rows.stop * columns)
    return Touches(band, (row - rows.start) * columns + column, faces[face], low, high, crossings)


def map_bands(
    work: Callable[[Touches], R], corners: Floats, margins: Floats, grid: Grid, threads: int
) -> list[R]:
    """`work` on each band that has triangles, each grown by its `margins` (m,) in logic metres."""
    columns, rows = grid.cells
    height = max(_BAND_CELLS // columns, 1)
    ys, reach = np.ascontiguousarray(corners[..., 1].T), margins / min(grid.spacing)
    south, north = (ys.min(axis=0) - reach) / height, (ys.max(axis=0) + reach) / height
    faces, bands = _lines(south, north, 0, -(-rows // height))
    order = stable_order(bands)

    def visit(some: Ints) -> R:
        first = int(bands[some[0]]) * height
        band = range(first, min(first + height, rows))
        return work(_touches(corners, margins, grid, band, faces[some]))

    parts = np.split(order, np.flatnonzero(run_starts(bands[order])))[1:]
    return map_threads(visit, parts, threads)
