"""Gives both sides of a border the same vertices, where the source did not.

Cutting needs no such help. But the two ends of a closed level, or two objects that meet on a
border, may each have vertices that the other lacks, and these would open under a warp.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from .indexing import distinct, runs
from .meshes import NORMAL, NORMAL_SCALE, POSITION, pack_normals
from .subdivision import NEXT, halves, turned
from .vectors import along, length

#: Steps of the lattice across which two sides count as meeting.
REACH = 2.5
#: The cosine of the greatest angle between normals that are merged across a closed seam.
SMOOTH_SEAM = 0.5


@dataclass(frozen=True)
class Borders:
    """Where chunks meet, in steps of the lattice."""

    size: int
    #: Of the whole map, along X and Y.
    extent: tuple[int, int]
    wraps: tuple[bool, bool]

    def holds(self, lattice: Ints, axis: int) -> Bools:
        """Which positions (..., 3) are in a border that runs across `axis`."""
        at = lattice[..., axis]
        outer = (at == 0) | (at == self.extent[axis])
        return np.where(outer, self.wraps[axis], at % self.size == 0)

    def sides(self, lattice: Ints) -> Ints:
        """A bit for each border that a position (..., 3) is in. A chunk's four have four bits."""
        bits = np.zeros(lattice.shape[:-1], np.uint8)
        for axis in range(2):
            held = np.nonzero(self.holds(lattice, axis))
            odd = -(-lattice[..., axis][held] // self.size) % 2
            bits[held] |= (1 << 2 * axis + odd).astype(np.uint8)
        return bits

    @property
    def period(self) -> tuple[int, ...]:
        """Along X and Y, the distance at which positions are one place."""
        return tuple(
            size + (not wraps) for size, wraps in zip(self.extent, self.wraps, strict=True)
        )


def stitch(corners: Ints, cells: Ints, borders: Borders) -> tuple[Ints, Ints]:
    """Triangles that agree across borders, and the one that each is part of.

    `cells` (m, 2) is each triangle's chunk. No point moves more than `REACH` for either axis.
    """
    sources = np.arange(len(corners))
    rows = corners.astype(np.float64)
    for axis in range(2):
        _Plane(rows, cells[sources], borders, axis).snap()
        while len((found := _Plane(rows, cells[sources], borders, axis).junctions())[0]):
            triangles, edges, middles = found
            split = halves(turned(rows[triangles], edges), middles)
            rows = np.concatenate([np.delete(rows, triangles, axis=0), split])
            sources = np.concatenate([np.delete(sources, triangles), sources[triangles].repeat(2)])
    for axis in np.flatnonzero(borders.wraps).tolist():
        _Plane(rows, cells[sources], borders, axis).merge_seam_normals()
    return np.rint(rows).astype(np.int32), sources


class _Plane:
    """The corners in the borders across one axis, with a closed seam's two ends as one border."""

    def __init__(self, rows: Floats, cells: Ints, borders: Borders, axis: int) -> None:
        self._rows, self._flat, self._axis = rows, rows.reshape(-1, rows.shape[2]), axis
        lattice = self._flat[:, POSITION].astype(np.int64)
        self._corners = np.flatnonzero(borders.holds(lattice, axis))
        across, sideways, height = lattice[self._corners][:, [axis, 1 - axis, 2]].T
        #: Whether the corner's chunk lies before the border.
        self._before = across > cells[self._corners // 3, axis] * borders.size
        #: Its chunk's least and greatest place along the border, and whether it is at either.
        self._limits = (cells[self._corners // 3, 1 - axis] + np.array([[0], [1]])) * borders.size
        self._pinned = borders.holds(lattice[self._corners], 1 - axis)
        self._border = across % borders.extent[axis]
        self._keys = (self._border << 32) + sideways
        self._points = np.array([np.zeros(len(height)), sideways, height], np.float64)
        self._first, self._place = distinct(self._keys, height)
        sides = np.zeros((len(self._first), 2), bool)
        sides[self._place, self._before.astype(int)] = True
        lone = self._first[~sides.all(axis=1)]
        #: A corner at each place that only one side has, in order along the borders.
        self._lone = lone[np.argsort(self._keys[lone], kind="stable")]

    def _opposite(self, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """Pairs of a span between two corners, and a lone corner beside it on the other side."""
        keys, ends = self._keys[self._lone], np.sort([self._keys[starts], self._keys[stops]], 0)
        low = np.searchsorted(keys, ends[0] - int(REACH))
        span, place = runs(np.searchsorted(keys, ends[1] + int(REACH), "right") - low)
        other = self._lone[low[span] + place]
        facing = self._before[starts[span]] != self._before[other]
        least, most = self._limits[:, starts[span]]
        facing &= (least <= self._points[1, other]) & (self._points[1, other] <= most)
        return span[facing], other[facing]

    def snap(self) -> None:
        """Moves lone vertices before a border onto lone ones just beyond it."""
        movers = self._lone[self._before[self._lone]]
        span, other = self._opposite(movers, movers)
        near = length(self._points[:, movers[span]] - self._points[:, other]) <= REACH
        near &= ~self._pinned[movers[span]] | (self._keys[movers[span]] == self._keys[other])
        goals = self._points[1:, self._first]
        goals[:, self._place[movers[span[near]]]] = self._points[1:, other[near]]
        self._flat[self._corners[:, None], [1 - self._axis, 2]] = goals[:, self._place].T

    def junctions(self) -> tuple[Ints, Ints, Floats]:
        """Triangles with a lone vertex of the other side on an edge; the edge; the new corner."""
        numbers = np.full(len(self._flat), -1)
        numbers[self._corners] = np.arange(len(self._corners))
        stops = numbers.reshape(-1, 3)[:, NEXT].ravel()[self._corners]
        starts = np.flatnonzero((stops >= 0) & (self._border == self._border[stops]))
        starts = starts[self._before[starts] == self._before[stops[starts]]]
        span, other = self._opposite(starts, stops[starts])
        start, stop = starts[span], stops[starts[span]]
        offset, side = (self._points[:, end] - self._points[:, start] for end in (other, stop))
        share = along(offset, side)
        on_edge = np.flatnonzero((length(offset - share * side) <= REACH) & (share % 1 > 0))
        on_edge = on_edge[np.argsort(np.abs(share[on_edge] - 0.5), kind="stable")]
        triangles, first = np.unique(self._corners[start[on_edge]] // 3, return_index=True)
        chosen = on_edge[first]
        a, b = (self._flat[self._corners[end[chosen]]] for end in (start, stop))
        middles = a + (b - a) * share[chosen, None]
        middles[:, [1 - self._axis, 2]] = self._points[1:, other[chosen]].T
        middles[:, NORMAL] = pack_normals(middles[:, NORMAL])
        return triangles, self._corners[start[chosen]] % 3, middles

    def merge_seam_normals(self) -> None:
        """Averages each normal on the seam with the most like it at the level's other end."""
        normals = self._rows[..., NORMAL]
        flat_shaded = (normals == normals[:, :1]).all(axis=(1, 2))[self._corners // 3]
        seam = np.flatnonzero(self._border == 0)
        seam = seam[np.argsort(self._place[seam], kind="stable")]
        places = self._place[seam]
        low, high = np.searchsorted(places, places), np.searchsorted(places, places, "right")
        own, place = runs(high - low)
        own, other = seam[own], seam[low[own] + place]
        ours, theirs = (self._flat[self._corners[end], NORMAL] for end in (own, other))
        cosines = (ours * theirs).sum(axis=1) / NORMAL_SCALE**2
        smooth = np.bincount(self._place, ~flat_shaded)[self._place[own]] > 0
        facing = self._before[own] != self._before[other]
        pairs = np.flatnonzero(facing & smooth & (cosines > SMOOTH_SEAM))
        pairs = pairs[np.argsort(-cosines[pairs], kind="stable")]
        best = pairs[np.unique(own[pairs], return_index=True)[1]]
        self._flat[self._corners[own[best]], NORMAL] = pack_normals(ours[best] + theirs[best])
