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
3. At a share t of the way, the sight line is within (1 − t)·w, in plan, of the line from the origin
   to p, and no higher. So it passes under the ring if p's slope is less than every slope that the
   ring has at p's azimuth, once the ring's posts are widened by that much. The horizon is the
   greatest such slope of any ring. For ground of the ring's own stage, t has a lower bound.
4. Past the map's edge, a ring hides nothing. So a line that pierces only the ground imagined there
   has gone in under the real ground, which is solid from below.
5. The first place that is pierced may be a hole, which is then in sight. So every hole that 1 to 4
   cannot hide stops the horizon from rising at its azimuths, widened by w, from the first ring
   that surrounds it. Under a warp that falls away, the far rim can be seen through the hollow
   under the near one, so there the imagined ground counts as a hole too.

A quad is hidden when its hull is under the horizon of the rings whose boxes it is outside. Every
rounding, of azimuths into bins and of curves into polynomials, is outwards.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes
from .sectors import BINS, WIDEST, Sectors, lowest_cover, run_minima, run_slots
from .stages import SIDES, TINY, Posts, Stage, open_quads, outside_posts, project

_MARKS = 4  # to a quad, in the table from a distance to the rings that lie nearer
_BOTTOMLESS = np.float32(1e15)


def _steepest(top: Floats, distance: Floats, radius: Floats) -> Floats:
    """The greatest slope of any point of a cylinder."""
    return top / np.maximum(distance - np.copysign(radius, top), TINY)


class Horizon:
    """The rings met so far round a batch of view cells. Sweep the stages from the finest."""

    def __init__(self, eyes: Eyes, stages: list[Stage]) -> None:
        self._eyes = eyes
        self._count = count = len(eyes.radius)
        self._cells = np.arange(count, dtype=np.int32)[:, None]
        self._rings = 0
        #: Layer k is the `run_minima` of the horizon of the first k rings.
        self._table = run_minima(
            np.full((1, count, BINS), -np.inf, np.float32),
            1 + sum(stage.ring_count for stage in stages),
        )
        #: (cells, 5, rings): how far the box round each disc reaches through `SIDES`, and down.
        self._boxes = np.empty((count, 5, 0), np.float32)
        self._floors: list[tuple[int, Floats]] = []
        #: (cells, bins): the number of the first ring that may not raise the horizon.
        self._stops = np.repeat(np.where(eyes.is_upright, np.inf, 0)[:, None], BINS, 1).astype("f4")

    def sweep(self, stage: Stage, middles: Ints, limits: Floats) -> Bools:
        """Which quads (cells, rows, columns) are hidden, round the posts `middles` (cells, 2).

        Rings more than `limits` (cells,) quads from there hide nothing.
        """
        posts, top, depth = project(stage, self._eyes, middles)
        sectors = Sectors.of(posts.azimuth, posts.distance, posts.radius).joined(1)
        sectors = sectors.joined(stage.width)
        steepest = _steepest(top, posts.distance, posts.radius)
        slope = sectors.over_hull(stage.over_quads(np.maximum, steepest))
        nearest = sectors.nearest(stage.over_quads(np.minimum, posts.distance - posts.radius))
        self._stop_at_overhangs(stage, nearest)
        stops = np.maximum(np.floor(limits) + 1 - stage.inner, 0) + self._rings
        stops[limits >= stage.outer] = np.inf
        np.minimum(self._stops, stops[:, None], out=self._stops)

        depth += outside_posts(stage, middles) * _BOTTOMLESS
        skylines = self._skylines(stage, posts, depth)
        first, second = run_slots(self._table, self._rings_passed(stage, posts, top), sectors)

        def test() -> Bools:
            self._raise(skylines[0])
            return slope < np.minimum(self._table.take(first), self._table.take(second))

        hidden = test()
        may_leak = stage.lattice.has_holes or stage.lattice.is_hollow
        if may_leak and (gaps := open_quads(stage, middles) & ~hidden).any():
            cell, quad = np.nonzero(gaps)
            wider = sectors[cell, quad].widened(self._eyes.radius[cell, 0], nearest[cell, quad])
            ring = (stage.quad_radii[quad] - stage.inner + self._rings).astype(np.float32)
            self._stops = np.minimum(self._stops, lowest_cover(self._count, cell, wider, ring))
            hidden = test()

        self._raise(skylines[1])
        self._rings += stage.ring_count
        self._floors.append((self._rings, -self._boxes[:, 4, -1:]))
        square = np.zeros((self._count, stage.width * (stage.width - 1)), bool)
        square[:, :-1] = hidden
        return square.reshape(self._count, -1, stage.width)[:, :, :-1]

    def hides(self, warped: Floats) -> Bools:
        """Which hulls (cells, n) of four posts (7, n, 4) are hidden, after the last sweep."""
        flat = warped.swapaxes(1, 2).reshape(1, 7, -1)
        posts, count = Posts.of(flat, flat[:, 6], self._eyes), warped.shape[1]

        def over_hulls(reduce: np.ufunc, values: Floats) -> Floats:
            return reduce.reduce(values.reshape(self._count, 4, count), axis=1)

        sectors = Sectors.of(posts.azimuth, posts.distance, posts.radius)
        sectors, top = sectors.joined(2 * count).joined(count), posts.top()
        steepest = over_hulls(np.maximum, _steepest(top, posts.distance, posts.radius))

        beyond = [along - posts.radius for along in (-posts.y, posts.x, posts.y, -posts.x)]
        reaches = np.stack([over_hulls(np.minimum, r) for r in (*beyond, -top)], axis=1)
        passed = np.zeros(reaches.shape, np.int32)
        for cell, side in np.ndindex(self._count, 5):
            passed[cell, side] = self._boxes[cell, side].searchsorted(reaches[cell, side])
        first, second = run_slots(self._table, passed.max(axis=1), sectors)
        horizon = np.minimum(self._table.take(first), self._table.take(second))
        return sectors.over_hull(steepest) < horizon

    def _stop_at_overhangs(self, stage: Stage, nearest: Floats) -> None:
        """Stops at the first ring whose disc may come over the eyes, as it does inside a loop."""
        radii = stage.quad_radii
        is_over = (nearest <= self._eyes.clearance) & (radii > max(stage.inner, stage.near))
        if is_over.any():
            ring = np.where(is_over, radii, np.inf).min(axis=1) - stage.inner + self._rings
            np.minimum(self._stops, ring[:, None], out=self._stops)

    def _skylines(self, stage: Stage, posts: Posts, depth: Floats) -> list[Floats]:
        """Adds the rings' boxes. Returns the slopes (rings, cells, bins) under which a sight line
        passes under each ring: one to the stage's own ground, then one to any ground."""
        rings, eye_radius = stage.rings, self._eyes.radius
        x, y, azimuth, distance, radius, lowest = (
            array.take(rings.posts, axis=1)
            for array in (
                posts.x,
                posts.y,
                posts.azimuth,
                posts.distance,
                posts.radius,
                posts.depth(),
            )
        )
        reaches = radius - y, radius + x, radius + y, radius - x, lowest
        boxes = np.stack([np.maximum.reduceat(r, rings.starts, axis=1) for r in reaches], axis=1)
        self._boxes = np.maximum.accumulate(np.concatenate([self._boxes, boxes], axis=2), axis=2)

        # The step from the end of one ring to the start of the next is no edge.
        joints = rings.starts[1:] - 1
        turns = np.rint(azimuth[:, 1:] - azimuth[:, :-1])
        turns[:, joints] = 0
        winds_once = np.abs(np.add.reduceat(turns, rings.starts, axis=1)) == 1
        rows = rings.ring[:-1].astype(np.int32) * self._count + self._cells

        def skyline(radius: Floats) -> Floats:
            sectors = Sectors.of(azimuth, distance, radius).joined(1)
            fall = _steepest(depth, distance, radius)
            fall = sectors.over_hull(np.maximum(fall[:, :-1], fall[:, 1:]))
            fall[:, joints], sectors.width[:, joints] = -np.inf, 0
            is_wide = sectors.width >= WIDEST
            np.copyto(sectors.width, 0, where=is_wide)
            is_sound = winds_once & ~np.logical_or.reduceat(is_wide, rings.starts, axis=1)
            slopes = lowest_cover(stage.ring_count * self._count, rows, sectors, -fall)
            slopes = slopes.reshape(-1, self._count, BINS)
            slopes[~is_sound.T] = -np.inf
            return slopes

        # Measured outwards through a ring's side, a sight line runs from at most w to at most the
        # stage's limit, so where it meets the ring, 1 − t <= (limit − ring) / (limit − w).
        limit = self._boxes[:, :4, -1]
        gain = eye_radius / np.maximum(limit - eye_radius, TINY)
        east, north = SIDES[rings.side].T.copy()
        left = limit.take(rings.side, axis=1) + radius - x * east - y * north
        left *= gain.take(rings.side, axis=1)
        # Capping single posts at w would not hold between them, so cap whole rings or none.
        is_near = np.maximum.reduceat(left, rings.starts, axis=1) > eye_radius
        np.copyto(left, eye_radius, where=is_near.take(rings.ring, axis=1))
        return [skyline(radius + w) for w in (left, eye_radius)]

    def _rings_passed(self, stage: Stage, posts: Posts, top: Floats) -> Ints:
        """For each quad, how many of the first rings have boxes that it is surely outside."""
        last, scale = 2 * stage.outer * _MARKS, np.float32(_MARKS / stage.lattice.step)
        marks = np.clip(self._boxes[:, :4] * scale + 1, 1, last + 1).astype(np.intp)
        marks += np.arange(4 * self._count).reshape(-1, 4, 1) * (last + 2)
        table = np.bincount(marks.ravel(), minlength=4 * self._count * (last + 2))
        table = table.reshape(-1, last + 2).cumsum(axis=1, dtype=np.int32)

        east, north = (
            stage.over_quads(np.minimum, along * signs - posts.radius)
            for along, signs in zip(
                (posts.x, posts.y), np.sign(stage.places).astype("f4"), strict=True
            )
        )
        np.copyto(north, east, where=stage.quad_sides % 2 == 1)
        north *= scale
        mark = np.clip(north, 0, last, out=north).astype(np.int32)
        mark += stage.quad_sides * (last + 2)
        mark += self._cells * (4 * (last + 2))
        passed = table.take(mark)

        # The far side of a planet is beside no box, but it is below some.
        top = stage.over_quads(np.maximum, top)
        for rings, floor in self._floors[-2:]:
            np.maximum(passed, (top < floor) * np.int32(rings), out=passed)
        return passed

    def _raise(self, skyline: Floats) -> None:
        """Sets the table's layers for the present stage."""
        if self._stops.min() < np.inf:
            numbers = np.arange(len(skyline), dtype=np.float32)[:, None, None] + self._rings
            np.copyto(skyline, -np.inf, where=numbers >= self._stops)
        horizon = np.empty_like(skyline)
        previous = self._table[self._rings, 0, :, :BINS]
        for ring, line in enumerate(skyline):
            previous = np.maximum(previous, line, out=horizon[ring])
        run_minima(horizon, out=self._table[self._rings + 1 :])
