"""A heightfield as a light bake sees it: one lattice, fine round a box and ever coarser beyond.

It is the source surface, which every LOD stays near. A LOD's own facets would show in a low sun.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, unit
from ..terrain.heightfield import Heightfield
from ..terrain.normals import Slopes
from .light import Sun

#: Distance from the box over the spacing of lines there: where shadows come from, and elsewhere.
_SUNWARD, _ELSEWHERE = 128, 12
_LOOP_REACH = 500  # metres for which a short loop is repeated
_MOST_LAPS = 4


def laps_seen(length: float) -> int:
    """How many copies of a loop are loaded on each side of it."""
    return min(math.ceil(_LOOP_REACH / length), _MOST_LAPS)


def crossed(lines: Iterable[Floats]) -> Floats:
    """(n, 2): where columns cross rows, a row at a time."""
    return np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)


def on_map(terrain: Heightfield, cells: Floats) -> Floats:
    """Grid positions (..., 2) brought round the loop, or else to the edge."""
    size = terrain.grid.cells
    return np.where(terrain.wraps, cells % size, cells.clip(0, size))


def _triangle_at(terrain: Heightfield, cells: Floats) -> tuple[list[Ints], list[Ints], Floats]:
    """The columns and the rows of the three samples round each position, and their shares."""
    column, row = terrain.cell_of(cells)
    rising = terrain.rising(column, row)
    near, far = column + ~rising, column + rising
    u, v = np.abs(cells[:, 0] - near), cells[:, 1] - row
    shares = np.array([1 - np.maximum(u, v), np.abs(u - v), np.minimum(u, v)], np.float32)
    return [near, np.where(v > u, near, far), far], [row, row + (v > u), row + 1], shares


def ground_normals(terrain: Heightfield, cells: Floats) -> Floats:
    """Logic (n, 3) at grid positions (n, 2) on the map, blended over the source's triangles."""
    slopes, whole = Slopes(terrain), cells.astype(np.intp)
    if (whole == cells).all():
        x, y = slopes.at_samples(*whole.T)
    else:
        columns, rows, shares = _triangle_at(terrain, cells)
        x, y = (np.stack(list(map(slopes.at_samples, columns, rows)), 1) * shares).sum(axis=1)
    return unit(np.stack([-x, -y, np.ones_like(x)], axis=1))


@dataclass(frozen=True, eq=False)
class Lattice:
    terrain: Heightfield
    #: The grid positions of its columns and its rows. On a loop they run past the map.
    lines: tuple[Floats, Floats]

    @cached_property
    def cells(self) -> Floats:
        """(n, 2) grid positions."""
        return crossed(self.lines)

    @cached_property
    def home_cells(self) -> Floats:
        """The same, on the map."""
        return on_map(self.terrain, self.cells)

    def positions(self, unrolled: bool) -> Floats:
        """Logic (n, 3): on the map, or `unrolled` past a loop's ends."""
        heights = self.terrain.surface(self.home_cells)
        return self.terrain.grid.points(self.cells if unrolled else self.home_cells, heights)

    def normals(self) -> Floats:
        return ground_normals(self.terrain, self.home_cells)

    def triangles(self) -> Ints:
        """(m, 3), with holes left open."""
        middles = np.stack(np.meshgrid(*((at[1:] + at[:-1]) / 2 for at in self.lines)), axis=-1)
        column, row = self.terrain.cell_of(on_map(self.terrain, middles))
        solid, width = ~self.terrain.holes[row, column], len(self.lines[0])
        corners = np.arange(len(self.cells), dtype=np.int32).reshape(-1, width)[:-1, :-1][solid]
        north = width + 1
        cuts = np.array([[0, 1, width, 1, north, width], [0, 1, north, 0, north, width]], np.int32)
        rising = self.terrain.rising(column, row)[solid]
        return (corners[:, None] + cuts[rising.astype(np.intp)]).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Ground:
    terrain: Heightfield
    #: Cells between the finest lines: a power of two.
    stride: float
    #: Whether a loop is laid out flat, copy after copy. If not, the warp closes it.
    unrolled: bool
    #: Metres between the coarsest lines.
    widest: float
    suns: Sequence[Sun]

    @cached_property
    def _relief(self) -> float:
        return float(np.ptp(self.terrain.heights))

    def _all_lines(self, axis: int) -> Floats:
        grid = self.terrain.grid
        size, laps = grid.cells[axis], laps_seen(grid.size[axis]) * self.terrain.wraps[axis]
        starts = np.arange(-laps, laps + 1)[:, None] * size
        return np.append(starts + np.arange(0, size, self.stride), (laps + 1) * size)

    def _fine_lines(self, axis: int, box: Floats) -> Floats:
        lines = self._all_lines(axis)
        first = np.searchsorted(lines, box[0, axis], "right") - 1
        first = np.clip(first, 0, len(lines) - 2)
        return lines[first : max(np.searchsorted(lines, box[1, axis]), first + 1) + 1]

    def inside(self, box: Floats) -> Lattice:
        """The fine part, which covers a (2, 2) box of grid positions."""
        return Lattice(self.terrain, (self._fine_lines(0, box), self._fine_lines(1, box)))

    def _shadow_reach(self, axis: int, side: int) -> float:
        """Cells from which the ground on one side can shade the box."""
        grid = self.terrain.grid
        if not self.unrolled:
            return math.inf
        outward = side * grid.axes[axis] / grid.spacing[axis] ** 2
        rates = [sun.direction[:2] @ outward / max(sun.direction[2], 1e-3) for sun in self.suns]
        return self._relief * max(rates, default=0)

    def _lines_around(self, axis: int, box: Floats) -> Floats:
        grid, lines, fine = self.terrain.grid, self._all_lines(axis), self._fine_lines(axis, box)
        if self.terrain.wraps[axis] and not self.unrolled:
            start = lines[np.searchsorted(lines, (fine[0] + fine[-1] - grid.cells[axis]) / 2)]
            lines = lines[(lines >= start) & (lines <= start + grid.cells[axis])]
        wanted = [lines[0], lines[-1]]
        for side, edge, end in ((-1, fine[0], lines[0]), (1, fine[-1], lines[-1])):
            reach, distance = self._shadow_reach(axis, side), 0.0
            while distance < side * (end - edge):
                wanted.append(edge + side * distance)
                step = distance / (_SUNWARD if distance < reach else _ELSEWHERE)
                distance += max(self.stride, min(step, self.widest / grid.spacing[axis]))
        chosen = np.searchsorted(lines, np.concatenate([wanted, fine]) - 1e-9)
        return lines[np.unique(chosen.clip(max=len(lines) - 1))]

    def around(self, box: Floats) -> Lattice:
        """All the ground, of which `inside(box)` is a part."""
        return Lattice(self.terrain, (self._lines_around(0, box), self._lines_around(1, box)))
