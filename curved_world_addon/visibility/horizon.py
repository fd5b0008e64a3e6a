"""Proves ground hidden from every eye of a view cell, by merging rings of ground into a horizon.

All is in the cell's frame (see `eyes`), where the eyes lie in an upright cylinder of radius w
below the origin. A point has an azimuth, a plan distance r and a slope z/r. The ground as drawn, at
any LOD allowed, is one sealed sheet inside the hulls of posts (see `hulls`) that are thickened by
the LOD's tolerance. A ring is a square loop of lattice edges round the cell, and its disc is the
ground inside it. Nothing below assumes a particular warp: each condition is checked as it stands.

1. Let a ring wind once round the cylinder, with no ground of its disc over the eyes. Take a path
   from the zenith down to an eye, along the sight line to a point p, and away. If it passes under
   the ring wherever the two cross in plan, it is linked with the ring, so it pierces the disc.
2. If p is beside or below the disc's bounding box, the path can leave p without meeting the disc.
   So the sight line itself pierces the disc, before it reaches p.
3. The sight line runs within w, in plan, of the line from the origin to p, and no higher. So it
   passes under the ring if p's slope is less than every slope that the ring has at p's azimuth,
   once the ring's posts are widened by w. The horizon is the greatest such slope of any ring.
4. The first place that is pierced may be a hole, or the ground imagined past the map's edge. That
   place is then in sight. So every open quad that 1 to 3 cannot hide stops the horizon from rising
   at its azimuths, again widened by w, from the first ring that surrounds it.

A quad is hidden when its hull is under the horizon of the rings whose boxes it is outside. Every
rounding, of azimuths into bins and of curves into polynomials, is outwards.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes
from .hulls import Lattice
from .sectors import BINS, WIDEST, Sectors, azimuths, lowest_cover, run_minima, run_slots

_MARKS = 4  # to a quad, in the table from a distance to the rings that lie nearer
_TINY = np.float32(1e-6)


@dataclass(frozen=True, eq=False)
class Stage:
    """A square of one lattice, centred on each view cell. Its posts are numbered row by row, and a
    quad has the number of its south-west post."""

    lattice: Lattice
    #: Quads from the middle to the first ring, inside which finer stages cover all, and to the last.
    inner: int
    outer: int
    #: Quads from the middle within which `Eyes.is_upright` vouches for the ground.
    near: int
    #: Drawn ground at a distance d is within max(tolerance, d × growth) of the source.
    tolerance: float
    growth: float

    @property
    def side(self) -> int:
        return 2 * self.outer + 1

    @property
    def ring_count(self) -> int:
        return self.outer - self.inner + 1

    @cached_property
    def rings(self) -> tuple[Ints, Ints, Ints]:
        """The posts round each ring in turn with its first again last; where each ring starts
        among them; and the ring of each."""
        loops = []
        for radius in range(self.inner, self.outer + 1):
            moves = np.repeat([1, self.side, -1, -self.side], 2 * radius)
            loops.append((self.outer - radius) * (self.side + 1) + np.append(0, moves.cumsum()))
        lengths = [len(loop) for loop in loops]
        starts = np.cumsum([0, *lengths[:-1]])
        return np.concatenate(loops), starts, np.repeat(np.arange(len(loops)), lengths)

    @cached_property
    def quads(self) -> tuple[Ints, Ints]:
        """For each quad, the radius of the first ring round it (0 for the numbers that name no
        quad), and the side that it is on: east, west, north or south."""
        row, column = np.divmod(np.arange(self.side * (self.side - 1) - 1), self.side)
        x, y = column - self.outer + 0.5, row - self.outer + 0.5
        radius = (np.maximum(np.abs(x), np.abs(y)) + 0.5).astype(np.intp)
        facing = np.where(np.abs(x) >= np.abs(y), x < 0, 2 + (y < 0))
        return np.where(column < self.side - 1, radius, 0), facing

    @cached_property
    def outwards(self) -> Floats:
        """(2, posts): the sign of each post's column and row, from the middle."""
        row, column = np.divmod(np.arange(self.side**2), self.side)
        return np.sign([column - self.outer, row - self.outer]).astype(np.float32)

    def over_quads(self, reduce: np.ufunc, posts: Floats) -> Floats:
        pairs = reduce(posts[..., :-1], posts[..., 1:])
        return reduce(pairs[..., : -self.side], pairs[..., self.side :])


class _Posts:
    """A stage's posts as upright cylinders in each cell's frame. Arrays are (cells, posts)."""

    def __init__(self, stage: Stage, eyes: Eyes, middles: Ints) -> None:
        lattice, shape = stage.lattice, (stage.side, stage.side)
        column, row = (middles + lattice.margin - stage.outer).T
        squares = np.moveaxis(sliding_window_view(lattice.posts, shape, axis=(1, 2)), 0, 2)
        warped = squares[row, column].reshape(len(middles), 7, -1)
        self.open = sliding_window_view(lattice.open, shape)[row, column].reshape(len(middles), -1)

        thickness = warped[:, 6]
        if stage.growth:
            # A chunk's bounds are no farther from the eye than any of its ground.
            distance = _length(warped[:, :3] - eyes.centre) + _length(warped[:, 3:6])
            distance += thickness + eyes.extent
            thickness = thickness + np.maximum(distance * stage.growth, stage.tolerance)
        else:
            thickness = thickness + stage.tolerance

        middle, half = eyes.matrix @ warped[:, :3], eyes.matrix @ warped[:, 3:6]
        middle += eyes.offset
        self.plan = middle[:, :2]
        self.distance = _length(self.plan) + _TINY
        self.azimuth = azimuths(middle[:, 0], middle[:, 1], self.distance)
        self.radius = _length(half[:, :2]) + thickness * eyes.plan_scale
        height = np.abs(half[:, 2]) + thickness * eyes.z_scale
        self.top, self.bottom = middle[:, 2] + height, middle[:, 2] - height


def _length(vectors: Floats) -> Floats:
    """Of vectors along axis 1."""
    return np.sqrt(np.einsum("ijk,ijk->ik", vectors, vectors))


def _steepest(top: Floats, distance: Floats, radius: Floats) -> Floats:
    """The greatest slope of any point of a cylinder."""
    return top / np.maximum(distance - np.copysign(radius, top), _TINY)


class Horizon:
    """The rings met so far round a batch of view cells. Give it the stages from the finest."""

    def __init__(self, eyes: Eyes, ring_count: int) -> None:
        self._eyes = eyes
        count = len(eyes.radius)
        self._cells = np.arange(count)[:, None]
        self._rings = 0
        #: (rings + 1, ..., cells, bins): `run_minima` of the horizon of the first k rings.
        self._table = run_minima(np.full((1, count, BINS), -np.inf, np.float32), ring_count + 1)
        #: (cells, 5, rings): the box round each disc, as its greatest x, −x, y, −y and −z.
        self._boxes = np.empty((count, 5, 0), np.float32)
        self._floors: list[tuple[int, Floats]] = []
        #: (cells, bins): where the horizon may still rise.
        self._is_free = np.repeat(eyes.is_upright[:, None], BINS, axis=1)

    def sweep(self, stage: Stage, middles: Ints) -> Bools:
        """Which quads (cells, rows, columns) are hidden, round the posts `middles` (cells, 2)."""
        posts = _Posts(stage, self._eyes, middles)
        sectors = Sectors.of(posts.azimuth, posts.distance, posts.radius).joined(1)
        sectors = sectors.joined(stage.side)
        steepest = _steepest(posts.top, posts.distance, posts.radius)
        slope = sectors.over_hull(stage.over_quads(np.maximum, steepest))
        nearest = stage.over_quads(np.minimum, posts.distance - posts.radius)
        nearest *= np.float32(np.cos(np.pi * WIDEST))
        nearest *= sectors.width < WIDEST

        skyline = self._skyline(stage, posts)
        self._stop_at_overhangs(stage, skyline, nearest)
        self._enclose(stage, posts)
        first, second = run_slots(self._table, self._rings_passed(stage, posts), sectors)

        def test(chosen: slice | tuple[Ints, ...] = slice(None)) -> Bools:
            lowest = np.minimum(self._table.take(first[chosen]), self._table.take(second[chosen]))
            return slope[chosen] < lowest

        self._raise(skyline)
        is_open = posts.open[:, : slope.shape[1]] & (stage.quads[0] > stage.inner)
        hidden = test()
        cell, quad = gaps = np.nonzero(is_open & ~hidden)
        if len(cell):
            wider = sectors[gaps].widened(self._eyes.radius[cell, 0], nearest[gaps])
            ring = (stage.quads[0][quad] - stage.inner).astype(np.float32)
            stops = lowest_cover(len(middles), cell, wider, ring)
            skyline[np.arange(stage.ring_count)[:, None, None] >= stops] = -np.inf
            self._raise(skyline)
            self._is_free &= np.isinf(stops)
            hidden = test()

        self._rings += stage.ring_count
        self._floors.append((self._rings, -self._boxes[:, 4, -1:]))
        square = np.zeros((len(middles), stage.side * (stage.side - 1)), bool)
        square[:, :-1] = hidden
        return square.reshape(len(middles), -1, stage.side)[:, :, :-1]

    def _skyline(self, stage: Stage, posts: _Posts) -> Floats:
        """(rings, cells, bins): the slope under which a sight line passes under each ring."""
        order, starts, ring = stage.rings
        azimuth, distance, radius, bottom = (
            array.take(order, axis=1)
            for array in (posts.azimuth, posts.distance, posts.radius, posts.bottom)
        )
        radius += self._eyes.radius
        sectors = Sectors.of(azimuth, distance, radius).joined(1)
        depth = _steepest(-bottom, distance, radius)
        depth = sectors.over_hull(np.maximum(depth[:, :-1], depth[:, 1:]))

        # The step from the end of one ring to the start of the next is no edge.
        joints = starts[1:] - 1
        turns = np.rint(np.diff(azimuth, axis=1))
        is_wide = sectors.width >= WIDEST
        turns[:, joints], is_wide[:, joints], depth[:, joints] = 0, False, -np.inf
        sectors.width[is_wide] = sectors.width[:, joints] = 0
        is_sound = np.abs(np.add.reduceat(turns, starts, axis=1)) == 1
        is_sound &= ~np.logical_or.reduceat(is_wide, starts, axis=1)

        count = len(self._cells)
        rows = ring[:-1] * count + self._cells
        skyline = lowest_cover(stage.ring_count * count, rows, sectors, -depth)
        skyline = skyline.reshape(-1, count, BINS)
        skyline[~is_sound.T] = -np.inf
        if not self._is_free.all():
            skyline[:, ~self._is_free] = -np.inf
        return skyline

    def _stop_at_overhangs(self, stage: Stage, skyline: Floats, nearest: Floats) -> None:
        """Drops every ring whose disc may come over the eyes, as the inside of a ring does."""
        radii = stage.quads[0]
        is_over = (nearest <= self._eyes.clearance) & (radii > max(stage.inner, stage.near))
        for cell in np.flatnonzero(is_over.any(axis=1)):
            skyline[radii[is_over[cell]].min() - stage.inner :, cell] = -np.inf
            self._is_free[cell] = False

    def _enclose(self, stage: Stage, posts: _Posts) -> None:
        order, starts, _ = stage.rings
        x, y = posts.plan[:, 0], posts.plan[:, 1]
        sides = (
            x + posts.radius,
            posts.radius - x,
            y + posts.radius,
            posts.radius - y,
            -posts.bottom,
        )
        boxes = [np.maximum.reduceat(side.take(order, axis=1), starts, axis=1) for side in sides]
        self._boxes = np.maximum.accumulate(
            np.concatenate([self._boxes, np.stack(boxes, axis=1)], axis=2), axis=2
        )

    def _rings_passed(self, stage: Stage, posts: _Posts) -> Ints:
        """For each quad, how many of the first rings have boxes that it is surely outside."""
        count, facing = len(self._cells), stage.quads[1]
        last, scale = 2 * stage.outer * _MARKS, np.float32(_MARKS / stage.lattice.step)
        marks = np.clip(self._boxes[:, :4] * scale + 1, 1, last + 1).astype(np.intp)
        marks += np.arange(4 * count).reshape(count, 4, 1) * (last + 2)
        table = np.bincount(marks.ravel(), minlength=4 * count * (last + 2))
        table = table.reshape(-1, last + 2).cumsum(axis=1, dtype=np.int32)

        beyond = stage.over_quads(np.minimum, posts.plan * stage.outwards - posts.radius[:, None])
        beyond = np.where(facing < 2, beyond[:, 0], beyond[:, 1])
        mark = np.clip(beyond * scale, 0, last).astype(np.intp)
        mark += facing * (last + 2)
        mark += self._cells * (4 * (last + 2))
        passed = table.take(mark)

        # The far side of a planet is beside no box, but it is below some.
        top = stage.over_quads(np.maximum, posts.top)
        for rings, floor in self._floors[-2:]:
            np.maximum(passed, (top < floor) * np.int32(rings), out=passed)
        return passed

    def _raise(self, skyline: Floats) -> None:
        horizon = np.empty_like(skyline)
        previous = self._table[self._rings, 0, :, :BINS]
        for ring, line in enumerate(skyline):
            previous = np.maximum(previous, line, out=horizon[ring])
        run_minima(horizon, out=self._table[self._rings + 1 :])
