"""Symmetric shadowcasting for any viewers, with hills, in time that follows the cells in view.

A viewer looks through four fans, one for each side of a square. A fan holds spans of slopes
(column over depth) that are still lit, each with the horizon that the hills so far have raised.
All the spans of all the fans go one row deeper at a time. The rule is that of docs/sight.md.

Fractions are held as float64 quotients of whole numbers. Within the limits of size, equal
fractions round alike and unequal ones do not, so comparing them is exact.
"""

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Floats, Ints
from .footprints import Footprints

HEIGHT_STEPS = 256  # to a metre
_NUDGE = 1e-8  # more than a product's rounding, and less than any true gap to a cell's edge
_OFF_MAP = -(2**40)
_ROW_CELLS = 2**15  # about how many cells one step handles, so that its arrays stay in the cache


def height_steps(metres: Floats) -> Floats:
    """Heights as whole steps. Scaling by a power of two is exact, so float32 gives the same."""
    return np.floor(metres.astype(np.float32, copy=False) * HEIGHT_STEPS).astype(np.float64)


def sweep(
    blocked: Bools, heights: Floats | None, wraps: tuple[bool, bool], who: Footprints, out: Bools
) -> None:
    """Sets the cells of `out` that any of the viewers sees. The grids are contiguous."""
    widths = np.cumsum((who.spans[:, 2:] - who.spans[:, :2] + 1).sum(axis=1))
    for batch in np.split(np.arange(len(who)), np.flatnonzero(np.diff(widths // _ROW_CELLS)) + 1):
        some = who.pick(batch)
        fans = _Fans(blocked.shape, wraps, some)
        out.ravel()[fans.homes[fans.homes >= 0]] = True
        for fan, depth, column, index in _in_bulk(fans.lit_cells(blocked, heights)):
            ahead, along_y = depth * fans.signs[fan], fans.axes[fan] == 1
            dx, dy = np.where(along_y, column, ahead), np.where(along_y, ahead, column)
            out.ravel()[index[some.cover(fans.viewers[fan], dx, dy)]] = True


def _in_bulk(rows: Iterator[tuple[Ints, ...]]) -> Iterator[list[Ints]]:
    """Joins short rows, since a NumPy call costs as much as a thousand cells."""
    held, count = [], 0
    for row in rows:
        held.append(row)
        count += len(row[0])
        if count >= _ROW_CELLS // 4:
            yield [np.concatenate(part) for part in zip(*held, strict=True)]
            held, count = [], 0
    if held:
        yield [np.concatenate(part) for part in zip(*held, strict=True)]


class _Fans:
    """Four fans for each viewer. Arrays hold one value for each fan, unless they say otherwise."""

    def __init__(self, shape: tuple[int, ...], wraps: tuple[bool, bool], who: Footprints) -> None:
        self.viewers = np.repeat(np.arange(len(who)), 4)
        self.axes, self.signs = np.tile([[0, 0, 1, 1], [1, -1, 1, -1]], len(who))
        low, high = np.minimum(who.spans[:, :2], 0), np.maximum(who.spans[:, 2:], 0)

        # What a coordinate adds to a cell's flat index: one table, for x and then for y.
        least, most = (who.cells + low).min(axis=0), (who.cells + high).max(axis=0)
        tables = []
        for axis, size, stride in (0, shape[1], 1), (1, shape[0], shape[1]):
            line = np.arange(least[axis], most[axis] + 1)
            on_map = wraps[axis] | ((line >= 0) & (line < size))
            tables.append(np.where(on_map, line % size * stride, _OFF_MAP))
        self.table = np.concatenate(tables)
        entries = who.cells - least + (0, len(tables[0]))
        self.homes = self.table[entries].sum(axis=1)  # for each viewer

        ahead, aside = (self.viewers, self.axes), (self.viewers, 1 - self.axes)
        self.row_entries, self.column_entries = entries[ahead], entries[aside]
        ends = who.spans[:, :2][ahead] * self.signs, who.spans[:, 2:][ahead] * self.signs
        self.first_depths, self.last_depths = np.minimum(*ends).clip(1), np.maximum(*ends)
        self.first_columns, self.last_columns = low[aside], high[aside]
        self.eyes = who.eyes[self.viewers]
        self.footings = who.cells.clip(0, (shape[1] - 1, shape[0] - 1))[self.viewers] @ (
            1,
            shape[1],
        )

    def lit_cells(self, blocked: Bools, heights: Floats | None) -> Iterator[tuple[Ints, ...]]:
        """Row by row, (fan, depth, column, flat index) of the map's cells that nothing hides."""
        fan = np.flatnonzero(self.first_depths <= self.last_depths)
        depth = self.first_depths[fan]
        low, high, horizon = (np.full(len(fan), value) for value in (-1.0, 1.0, -np.inf))
        if heights is not None:
            feet = height_steps(heights.take(self.footings))
        while len(fan):
            span, column, index = self._touched(fan, depth, low, high)
            fan, depth, low, high = fan[span], depth[span], low[span], high[span]
            on_map = index >= 0
            wall = blocked.take(index, mode="clip") & on_map
            centre = column / depth
            lit = (wall | ((low <= centre) & (centre <= high))) & on_map
            if heights is not None:
                # A hole's NaN compares false and loses in fmax, so it is not hidden and hides none.
                rise = height_steps(heights.take(index, mode="clip")) - feet[fan]
                rise[~on_map] = np.nan
                horizon = horizon[span]
                lit &= ~(rise / depth < horizon)
                horizon = np.fmax(horizon, (rise - self.eyes[fan]) / depth)
            yield fan[lit], depth[lit], column[lit], index[lit]

            # What passes each open cell lives on, joined to its neighbour where the two are alike.
            low = np.maximum(low, (column - 0.5) / depth)
            high = np.minimum(high, (column + 0.5) / depth)
            passes = ~wall & (depth < self.last_depths[fan])
            joined = passes[1:] & passes[:-1] & (low[1:] == high[:-1]) & (fan[1:] == fan[:-1])
            if heights is not None:
                joined &= horizon[1:] == horizon[:-1]
            opens = np.flatnonzero(passes & np.concatenate([[True], ~joined]))
            closes = passes & np.concatenate([~joined, [True]])
            fan, depth, low, high = fan[opens], depth[opens] + 1, low[opens], high[closes]
            if heights is not None:
                horizon = horizon[opens]

    def _touched(self, fan: Ints, depth: Ints, low: Floats, high: Floats) -> tuple[Ints, ...]:
        """(span, column, flat index) of each cell that each span overlaps in its row."""
        first = np.floor(low * depth + (0.5 + _NUDGE)).astype(np.int64)
        last = np.ceil(high * depth - (0.5 + _NUDGE)).astype(np.int64)
        first = np.maximum(first, self.first_columns[fan])
        counts = np.maximum(np.minimum(last, self.last_columns[fan]) - first + 1, 0)
        span = np.arange(len(fan)).repeat(counts)
        column = np.arange(len(span)) + (first + counts - counts.cumsum())[span]
        rows = self.table[self.row_entries[fan] + depth * self.signs[fan]]
        return span, column, rows[span] + self.table[self.column_entries[fan][span] + column]
