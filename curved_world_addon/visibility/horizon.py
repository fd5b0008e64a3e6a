"""Proves ground hidden from every eye of a view cell, by merging rings of ground into a horizon.

All is in the cell's frame (see `eyes`), where the eyes lie in an upright cylinder of radius w
below the origin. A point has an azimuth, a plan distance r and a slope z/r. The ground is the
relief's solid sheet. As drawn, at any LOD allowed, it is sealed, and lies inside the hulls of posts
(see `hulls`) that are thickened by the LOD's tolerance. A ring is a square loop of lattice edges
round the cell, inside the near window, and its disc is the ground inside it. Nothing below assumes
a particular warp: each condition is checked as it stands.

1. Let a ring wind once round the cylinder, with no ground of its disc over the eyes. Take a path
   from the zenith down to an eye, along the sight line to a point p, and away. If it passes under
   the ring wherever the two cross in plan, it is linked with the ring, so it pierces the disc.
2. If p is beside or below the disc's bounding box, the path can leave p without meeting the disc.
   So the sight line itself pierces the disc, before it reaches p.
3. At a share t of the way, the sight line is within (1 − t)·w, in plan, of the line from the origin
   to p, and no higher. So it passes under the ring if p's slope is less than every slope that the
   ring has at p's azimuth, once the ring's posts are widened by that much. The horizon is the
   greatest such slope of any ring, for t = 0. A point that it fails to hide is tried again against
   the one ring that is highest at its azimuth, with the least t at which the line can meet it.
4. Past the map's edge, a ring hides nothing. So a line that pierces only the ground imagined there
   has gone in under the real ground, which is solid from below.
5. The first place that is pierced may be a hole, which is then in sight. So every hole that 1 to 4
   cannot hide stops the horizon from rising at its azimuths, widened by w, from the first ring
   that surrounds it. Under a warp that falls away, the far rim can be seen through the hollow
   under the near one, so there the imagined ground counts as a hole too.

A quad or a box is hidden when its hull is under the horizon of the rings whose boxes it is outside.
Every rounding, of azimuths into bins and of curves into polynomials, is outwards.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes
from .sectors import BINS, WIDEST, Sectors, lowest_cover, lowest_in, run_minima
from .stages import SIDES, TINY, Posts, Stage, open_quads, outside_posts, project

_MARKS = 4  # to a quad, in the table from a distance to the rings that lie nearer
_BOTTOMLESS = np.float32(1e15)


def _steepest(top: Floats, distance: Floats, radius: Floats) -> Floats:
    """The greatest slope of any point of a cylinder."""
    return top / np.maximum(distance - np.copysign(radius, top), TINY)


@dataclass(frozen=True, eq=False)
class _Targets:
    """Hulls of four posts as each view cell sees them. Arrays are (cells, hulls)."""

    sectors: Sectors
    slope: Floats
    #: The least plan distance, and half the side of a square round the origin that holds the hull.
    nearest: Floats
    farthest: Floats

    @classmethod
    def of(cls, posts: Posts, top: Floats, along: int, across: int) -> _Targets:
        """Joins each post to the one `along` later, and each such pair to that `across` later."""

        def most(values: Floats) -> Floats:
            pairs = np.maximum(values[:, :-along], values[:, along:])
            return np.maximum(pairs[:, :-across], pairs[:, across:])

        sectors = Sectors.of(posts.azimuth, posts.distance, posts.radius)
        sectors = sectors.joined(along).joined(across)
        return cls(
            sectors,
            sectors.over_hull(most(_steepest(top, posts.distance, posts.radius))),
            sectors.nearest(-most(posts.radius - posts.distance)),
            most(np.maximum(np.abs(posts.x), np.abs(posts.y)) + posts.radius),
        )


class Horizon:
    """The rings met so far round a batch of view cells. Sweep the stages from the finest."""

    def __init__(self, eyes: Eyes, stages: list[Stage]) -> None:
        self._eyes = eyes
        self._count = count = len(eyes.radius)
        self._cells = np.arange(count, dtype=np.int32)[:, None]
        self._rings = 0
        layers = 1 + sum(stage.ring_count for stage in stages)
        nothing = np.full((1, count, BINS), -np.inf, np.float32)
        #: Layer k is the `run_minima` of the horizon of the first k rings.
        self._table = run_minima(nothing, layers)
        #: Layer k is that of the kth ring alone, as the origin sees it.
        self._singles = run_minima(nothing, layers)
        #: (layers, cells, bins): which of the first k rings forms the horizon.
        self._highest = np.zeros((layers, count, BINS), np.uint8)
        #: (cells, layers): half the side of a square round the origin that the kth ring is outside.
        self._insides = np.zeros((count, layers), np.float32)
        #: (cells, 5, rings): how far the box round each disc reaches through `SIDES`, and down.
        self._boxes = np.empty((count, 5, 0), np.float32)
        self._floors: list[tuple[int, Floats]] = []
        #: (cells, bins): the number of the first ring that may not raise the horizon.
        self._stops = np.repeat(np.where(eyes.is_upright, np.inf, 0)[:, None], BINS, 1).astype("f4")

    def sweep(self, stage: Stage, middles: Ints, limits: Floats) -> Bools:
        """Which quads (cells, rows, columns) are hidden, round the posts `middles` (cells, 2).

        Rings more than `limits` (cells,) quads from there hide nothing.
        """
        posts, top, on_rings, depth = project(stage, self._eyes, middles)
        quads = _Targets.of(posts, top, 1, stage.width)
        self._stop_at(stage, np.minimum(np.floor(limits) + 1, self._overhangs(stage, quads)))
        self._add_boxes(stage, posts)
        depth += outside_posts(stage, middles) * _BOTTOMLESS
        skylines = self._skylines(stage, on_rings, depth)
        passed = self._rings_passed(stage, posts, top)

        self._raise(*skylines)
        hidden = self._test(quads, passed)
        may_leak = stage.lattice.has_holes or stage.lattice.is_hollow
        if may_leak and (gaps := open_quads(stage, middles) & ~hidden).any():
            at = cell, quad = np.nonzero(gaps)
            wider = quads.sectors[at].widened(self._eyes.radius[cell, 0], quads.nearest[at])
            ring = stage.radii.searchsorted(stage.quad_radii).astype("f4")[quad] + self._rings
            self._stops = np.minimum(self._stops, lowest_cover(self._count, cell, wider, ring))
            self._raise(*skylines)
            hidden = self._test(quads, passed)

        self._rings += stage.ring_count
        self._floors.append((self._rings, -self._boxes[:, 4, -1:]))
        square = np.zeros((self._count, stage.width * (stage.width - 1)), bool)
        square[:, :-1] = hidden
        return square.reshape(self._count, -1, stage.width)[:, :, :-1]

    def hides(self, warped: Floats) -> Bools:
        """Which hulls (cells, n) of four posts (7, n, 4) are hidden, after the last sweep."""
        flat = warped.swapaxes(1, 2).reshape(1, 7, -1)
        posts, count = Posts.of(flat, flat[:, 6], self._eyes), warped.shape[1]
        top = posts.top()
        beyond = [along - posts.radius for along in (-posts.y, posts.x, posts.y, -posts.x)]
        passed = np.zeros((self._count, count), np.int32)
        for side, reaches in enumerate([*beyond, -top]):
            least = reaches.reshape(self._count, 4, count).min(axis=1)
            for boxes, hulls, most in zip(self._boxes[:, side], least, passed, strict=True):
                np.maximum(most, boxes.searchsorted(hulls), out=most)
        return self._test(_Targets.of(posts, top, 2 * count, count), passed)

    def _test(self, targets: _Targets, passed: Ints) -> Bools:
        """Which are hidden, given how many of the first rings have boxes that each is outside."""
        hidden = targets.slope < lowest_in(self._table, passed, self._cells, targets.sectors)
        middle = targets.sectors.middle_bins()
        rings = self._highest.take((passed * self._count + self._cells) * BINS + middle)
        # Most fail even from the origin, in one bin.
        layer, _, row, _ = (stride // self._singles.itemsize for stride in self._singles.strides)
        slots = rings.astype(np.int32) * layer + self._cells * row + middle
        doubtful = np.flatnonzero((targets.slope < self._singles.take(slots)) & ~hidden)
        cells = doubtful // hidden.shape[1]
        hidden.put(doubtful, self._is_under(targets, doubtful, cells, rings.take(doubtful)))
        return hidden

    def _is_under(self, targets: _Targets, chosen: Ints, cells: Ints, rings: Ints) -> Bools:
        """Whether every sight line to each of the `chosen` passes under one ring."""
        slope, nearest, farthest, start, width = (
            array.take(chosen)
            for array in (
                targets.slope,
                targets.nearest,
                targets.farthest,
                targets.sectors.start,
                targets.sectors.width,
            )
        )
        radius, half_side = self._eyes.radius.take(cells), self._eyes.half_side.take(cells)
        inside = self._insides[cells, rings]
        # A line must have left the ring's square to meet the ring, and that bounds 1 − t.
        left = np.clip((farthest - inside) / np.maximum(farthest - half_side, TINY), 0, 1)
        distance = np.maximum(inside, nearest - left * (nearest + radius))
        sectors = Sectors(start, width).widened(left * radius, distance)
        slope += np.abs(slope) * left * radius / distance
        return slope < lowest_in(self._singles, rings.astype(np.int32), cells, sectors)

    def _overhangs(self, stage: Stage, quads: _Targets) -> Floats:
        """Quads to the first disc that may come over each cell's eyes, as it does inside a loop."""
        radii = stage.quad_radii
        is_over = (quads.nearest <= self._eyes.clearance) & (radii > max(stage.inner, stage.near))
        return np.where(is_over, radii, np.inf).min(axis=1) if is_over.any() else np.array(np.inf)

    def _stop_at(self, stage: Stage, radii: Floats) -> None:
        """Lets no ring of at least `radii` (cells,) quads raise the horizon, nor any later one."""
        rings = np.where(radii > stage.outer, np.inf, stage.radii.searchsorted(radii) + self._rings)
        np.minimum(self._stops, rings[:, None], out=self._stops)

    def _add_boxes(self, stage: Stage, posts: Posts) -> None:
        order, starts = stage.bands
        x, y, radius, depth = (
            array.take(order, axis=1) for array in (posts.x, posts.y, posts.radius, posts.depth())
        )
        reaches = radius - y, radius + x, radius + y, radius - x, depth
        boxes = np.stack([np.maximum.reduceat(r, starts, axis=1) for r in reaches], axis=1)
        self._boxes = np.maximum.accumulate(np.concatenate([self._boxes, boxes], axis=2), axis=2)

    def _skylines(self, stage: Stage, posts: Posts, depth: Floats) -> tuple[Floats, Floats]:
        """The slopes (rings, cells, bins) under which a line passes under each ring: from any eye,
        and from the origin."""
        rings, azimuth, distance = stage.rings, posts.azimuth, posts.distance
        # The step from the end of one ring to the start of the next is no edge.
        joints = rings.starts[1:] - 1
        turns = np.rint(azimuth[:, 1:] - azimuth[:, :-1])
        turns[:, joints] = 0
        winds_once = np.abs(np.add.reduceat(turns, rings.starts, axis=1)) == 1
        rows = rings.ring[:-1].astype(np.int32) * self._count + self._cells

        def skyline(radius: Floats, is_sound: Bools) -> Floats:
            sectors = Sectors.of(azimuth, distance, radius).joined(1)
            fall = _steepest(depth, distance, radius)
            fall = sectors.over_hull(np.maximum(fall[:, :-1], fall[:, 1:]))
            fall[:, joints], sectors.width[:, joints] = -np.inf, 0
            is_wide = sectors.width >= WIDEST
            np.copyto(sectors.width, 0, where=is_wide)
            is_sound = is_sound & ~np.logical_or.reduceat(is_wide, rings.starts, axis=1)
            slopes = lowest_cover(stage.ring_count * self._count, rows, sectors, -fall)
            slopes = slopes.reshape(-1, self._count, BINS)
            slopes[~is_sound.T] = -np.inf
            return slopes

        east, north = SIDES[rings.side].T.copy()
        outwards = posts.x * east + posts.y * north - posts.radius
        insides = np.minimum.reduceat(outwards, rings.starts, axis=1)
        self._insides[:, self._rings + 1 :][:, : stage.ring_count] = insides
        return (
            skyline(posts.radius + self._eyes.radius, winds_once),
            skyline(posts.radius, winds_once & (insides > self._eyes.half_side)),
        )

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

    def _raise(self, skylines: Floats, singles: Floats) -> None:
        """Sets the tables' layers for the present stage."""
        if self._stops.min() < np.inf:
            numbers = np.arange(len(skylines), dtype=np.float32)[:, None, None] + self._rings
            for slopes in (skylines, singles):
                np.copyto(slopes, -np.inf, where=numbers >= self._stops)
        horizon = np.empty_like(skylines)
        previous = self._table[self._rings, 0, :, :BINS]
        for layer, (line, out) in enumerate(zip(skylines, horizon, strict=True), self._rings + 1):
            raises = (line > previous) * np.uint8(layer)
            np.maximum(self._highest[layer - 1], raises, out=self._highest[layer])
            previous = np.maximum(previous, line, out=out)
        run_minima(horizon, out=self._table[self._rings + 1 :])
        run_minima(singles, out=self._singles[self._rings + 1 :])
