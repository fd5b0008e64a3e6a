"""Segments against triangles, for the audit. It shares nothing with the bake.

Triangles are sorted along a Morton curve and boxed eight at a time, level upon level. All segments
go down that tree together, and the pairs that are left take the Möller-Trumbore test.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints

_FAN = 8
_BLOCK = 1 << 15  # pairs of a segment and a box at a time
#: Triangles grow by this share of their size, so that nothing slips between two.
_OVERLAP = 1e-5
#: The share of a segment, at its end, in which the target's own triangle lies.
_SHORT = 1e-7


@dataclass(frozen=True, eq=False)
class Segments:
    """From `starts` (3, n) by `steps` (3, n)."""

    starts: Floats
    steps: Floats

    @cached_property
    def _rates(self) -> Floats:
        return 1 / np.where(np.abs(self.steps) < 1e-30, 1e-30, self.steps)

    def meet(self, rows: Ints, low: Floats, high: Floats) -> Bools:
        """(k, m): whether each segment of `rows` (k,) meets each of its boxes (3, k or 1, m)."""
        starts, rates = self.starts[:, rows, None], self._rates[:, rows, None]
        first, second = (low - starts) * rates, (high - starts) * rates
        enters = np.minimum(first, second).max(axis=0, initial=0)
        return enters <= np.maximum(first, second).min(axis=0, initial=1)

    def blocked(self, rows: Ints, positions: Floats, triangles: Ints) -> Ints:
        """Those of `rows` that cross one of the triangles, from either side."""
        if not len(triangles):
            return rows[:0]
        corners = np.ascontiguousarray(positions.T).take(triangles.T, axis=1)
        low, high = corners.min(axis=1) - 1e-4, corners.max(axis=1) + 1e-4
        order = _morton_order(low + high)
        levels = [_in_fans(low[:, order], high[:, order])]
        while levels[-1][0].shape[1] > 1:
            low, high = levels[-1]
            levels.append(_in_fans(np.fmin.reduce(low, axis=2), np.fmax.reduce(high, axis=2)))

        found = np.zeros(self.starts.shape[1], bool)
        pending = [(len(levels), rows, np.zeros(len(rows), np.intp))]
        while pending:
            level, rows, nodes = pending.pop()
            if len(rows) > _BLOCK:
                pending += [(level, rows[half::2], nodes[half::2]) for half in range(2)]
                continue
            rows, nodes = rows[~found[rows]], nodes[~found[rows]]
            if level:
                low, high = levels[level - 1]
                pair, child = np.nonzero(self.meet(rows, low[:, nodes], high[:, nodes]))
                pending.append((level - 1, rows[pair], nodes[pair] * _FAN + child))
            else:
                found[rows[self._cross(rows, corners[:, :, order[nodes]])]] = True
        return np.flatnonzero(found)

    def _cross(self, rows: Ints, corners: Floats) -> Bools:
        """Whether each segment crosses its own triangle (3 axes, 3 corners, k)."""
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        step, offset = self.steps[:, rows], self.starts[:, rows] - corners[:, 0]
        across, along = np.cross(step, second, axis=0), np.cross(offset, first, axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            products = [offset * across, step * along, second * along]
            u, v, share = np.sum(products, axis=1) / (first * across).sum(axis=0)
            inside = (np.minimum(u, v) >= -_OVERLAP) & (u + v <= 1 + _OVERLAP)
        crosses: Bools = inside & (share >= 0) & (share < 1 - _SHORT)
        return crosses


def _morton_order(points: Floats) -> Ints:
    """An order of (3, n) points that keeps neighbours together."""
    offsets = points - points.min(axis=1, keepdims=True)
    codes = (offsets * (1023 / max(offsets.max(), 1e-30))).astype(np.uint32)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        codes = (codes | codes << shift) & mask
    return np.argsort(codes[0] | codes[1] << 1 | codes[2] << 2)


def _in_fans(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Boxes (3, n) as (3, fans, `_FAN`), filled up with NaN, which nothing meets."""
    spare = np.full((3, -low.shape[1] % _FAN), np.nan)
    low, high = (np.append(ends, spare, axis=1).reshape(3, -1, _FAN) for ends in (low, high))
    return low, high
