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
   single rings that are high at its azimuth, over only the t at which the line can meet each, and
   with the eyes under a sloping roof (see `shafts`).
4. Past the map's edge, a ring hides nothing. So a line that pierces only the ground imagined there
   has gone in under the real ground, which is solid from below. But no line crosses a corridor's
   sides (see `walls`), so past those the imagined ground may occlude.
5. The first place that is pierced may be a hole, which is then in sight. So every hole that 1 to 4
   cannot hide stops the horizon from rising at its azimuths, widened by w, from the first ring
   that surrounds it. Under a warp that falls away, the far rim can be seen through the hollow
   under the near one, so there the imagined ground counts as a hole too.

A quad or a box is hidden when its hull is under the horizon of the rings whose boxes it is outside.
A quad is also hidden when its four quarters are, under the same rings.
Every rounding, of azimuths into bins and of curves into polynomials, is outwards.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes, MixedEyes
from .sectors import BINS, WIDEST, Sectors, lowest_cover, lowest_in, run_minima
from .shafts import Shafts, Targets, steepest
from .stages import (
    SIDES,
    Posts,
    Stage,
    map_quads,
    open_quads,
    project,
    project_quarters,
    project_rings,
    rings_on_map,
)

#: A quad is split if its corners are under a horizon this far from every eye's to the origin's.
_HOPE = 0.5
_DEEPEST = 0.2  # in slope, that the one is taken to be under the other
_MARKS = 4  # to a quad, in the table from a distance to the rings that lie nearer
#: The column and the row of each hull that `Targets.of` makes of 3 × 3 posts. The third is no quad.
_QUARTERS = np.array([[0, 1, 2, 0, 1], [0, 0, 0, 1, 1]])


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
        #: (2, layers, cells, bins): which of the first k rings is highest, from any eye and from
        #: the origin.
        self._highest = np.zeros((2, layers, count, BINS), np.uint8)
        #: (2, layers, cells, bins): their slopes.
        self._peaks = np.full((2, layers, count, BINS), -np.inf, np.float32)
        #: (2, layers, cells): half the sides of two squares round the origin, between which the
        #: kth ring runs.
        self._squares = np.zeros((2, layers, count), np.float32)
        #: (cells, 5, rings): how far the box round each disc reaches through `SIDES`, and down.
        self._boxes = np.empty((count, 5, 0), np.float32)
        self._floors: list[tuple[int, Floats]] = []
        #: (cells, bins): the number of the first ring that may not raise the horizon.
        self._stops = np.repeat(np.where(eyes.is_upright, np.inf, 0)[:, None], BINS, 1).astype("f4")

    def sweep(self, stage: Stage, middles: Ints, limits: Floats) -> Bools:
        """Which quads (cells, rows, columns) are hidden, round the posts `middles` (cells, 2).

        Rings more than `limits` (cells,) quads from there hide nothing.
        """
        posts, top = project(stage, self._eyes, middles)
        quads = Targets.of(posts, top, 1, stage.width)
        self._stop_at(stage, np.minimum(np.floor(limits) + 1, self._overhangs(stage, quads)))
        self._add_boxes(stage, posts)
        lines, wanted = map_quads(stage, middles)
        skylines = self._skylines(stage, middles, lines)
        passed = self._rings_passed(stage, posts, top)

        self._raise(skylines)
        hidden, hopeful = self._test(quads, passed, self._cells, wanted)
        may_leak = stage.lattice.has_holes or stage.lattice.is_hollow
        if may_leak and (gaps := open_quads(stage, middles) & ~hidden).any():
            at = cell, quad = np.nonzero(gaps)
            wider = quads.sectors[at].widened_in_parts(
                self._eyes.radius[cell, 0], quads.nearest[at]
            )
            ring = stage.radii.searchsorted(stage.quad_radii).astype("f4")[quad] + self._rings
            stops = lowest_cover(self._count, cell, wider, np.tile(ring, (4, 1)))
            self._stops = np.minimum(self._stops, stops)
            self._raise(skylines)
            hidden, hopeful = self._test(quads, passed, self._cells, wanted)

        cell, quad = np.nonzero(hopeful)
        row, column = np.divmod(quad, stage.width)
        corners = np.stack([lines[0, cell, column], lines[1, cell, row]])
        hidden[cell, quad] = self._split(stage, 0, cell, corners, passed[cell, quad])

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
        return self._test(Targets.of(posts, top, 2 * count, count), passed, self._cells, True)[0]

    def _split(self, stage: Stage, depth: int, cells: Ints, quads: Ints, passed: Ints) -> Bools:
        """Whether all four quarters are hidden, of `quads` (2, n) that are `depth` splits deep."""
        count = len(cells)
        if depth == len(stage.finer) or not count:
            return np.zeros(count, bool)
        lattice, cells = stage.finer[depth], cells.astype(np.int32)
        projected = project_quarters(stage, lattice, MixedEyes.of(self._eyes, cells), 2 * quads)
        quarters = 2 * quads[:, None] + _QUARTERS[:, :, None]
        wanted = (quarters < lattice.counts[:, None, None]).all(axis=0)
        wanted[2] = False
        targets = Targets.of(*projected, count, 3 * count)
        found = self._test(targets, np.tile(passed, 5), np.tile(cells, 5), wanted.ravel())
        hidden, hopeful = (marks.reshape(5, count) for marks in found)
        hidden |= ~wanted
        at = quarter, quad = np.nonzero(hopeful & (hidden | hopeful).all(axis=0))
        hidden[at] = self._split(
            stage, depth + 1, cells[quad], quarters[:, quarter, quad], passed[quad]
        )
        return np.asarray(hidden.all(axis=0))

    def _test(
        self, targets: Targets, passed: Ints, cells: Ints, wanted: Bools | bool
    ) -> tuple[Bools, Bools]:
        """Which are hidden, given how many of the first rings have boxes that each is outside.
        Then which others of the `wanted` are worth splitting."""
        hidden = targets.slope < lowest_in(self._table, passed, cells, targets.sectors)
        slots = (passed * self._count + cells) * BINS + targets.sectors.middle_bins()
        wide, peak = (peaks.take(slots) for peaks in self._peaks)
        # Most fail even from the origin, in one bin.
        chosen = np.flatnonzero((targets.slope < peak) & ~hidden & wanted)
        hidden.put(chosen, self._is_under(targets, chosen, slots.take(chosen)))
        line = _HOPE * peak + (1 - _HOPE) * np.maximum(wide, peak - _DEEPEST)
        return hidden, (targets.hope < line) & ~hidden & wanted

    def _is_under(self, targets: Targets, chosen: Ints, slots: Ints) -> Bools:
        """Whether every sight line to each of the `chosen` passes under one of the two rings that
        `_highest` has in its slot."""
        cells, middles = np.divmod(slots % (self._count * BINS), BINS)
        shafts = Shafts.of(targets, chosen, self._eyes, cells)
        layer, _, row, _ = (stride // self._singles.itemsize for stride in self._singles.strides)
        found, tried = np.zeros(len(cells), bool), np.zeros(len(cells), np.int32)
        for highest in self._highest:
            rings = highest.take(slots).astype(np.int32)
            is_lower = shafts.slope < self._singles.take(rings * layer + cells * row + middles)
            left, tried = np.flatnonzero(is_lower & ~found & (rings != tried)), rings
            rings, own = rings.take(left), cells.take(left)
            squares = self._squares.reshape(2, -1).take(rings * self._count + own, axis=1)
            sectors, slope = shafts.take(left).crossing(*squares)
            found[left] = slope < lowest_in(self._singles, rings, own, sectors)
        return found

    def _overhangs(self, stage: Stage, quads: Targets) -> Floats:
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

    def _skylines(self, stage: Stage, middles: Ints, lines: Ints) -> Floats:
        """The slopes (rings, 2, cells, bins) under which a line passes under each ring: from any
        eye, and from the origin."""
        found = np.full((stage.ring_count, 2, self._count, BINS), -np.inf, np.float32)
        count = int(min(rings_on_map(stage, middles), self._stops.max() - self._rings))
        if count <= 0:
            return found
        rings = stage.rings.first(count)
        posts, depth = project_rings(stage, rings, self._eyes, lines)
        azimuth, distance = posts.azimuth, posts.distance
        # The step from the end of one ring to the start of the next is no edge.
        joints = rings.starts[1:] - 1
        turns = np.rint(azimuth[:, 1:] - azimuth[:, :-1])
        turns[:, joints] = 0
        winds_once = np.abs(np.add.reduceat(turns, rings.starts, axis=1)) == 1
        rows = rings.ring[:-1].astype(np.int32) * self._count + self._cells

        def skyline(radius: Floats, is_sound: Bools) -> Floats:
            sectors = Sectors.of(azimuth, distance, radius).joined(1)
            fall = steepest(depth, distance, radius)
            fall = sectors.over_hull(np.maximum(fall[:, :-1], fall[:, 1:]))
            fall[:, joints], sectors.width[:, joints] = -np.inf, 0
            is_wide = sectors.width >= WIDEST
            np.copyto(sectors.width, 0, where=is_wide)
            is_sound = is_sound & ~np.logical_or.reduceat(is_wide, rings.starts, axis=1)
            slopes = lowest_cover(count * self._count, rows, sectors, -fall)
            slopes = slopes.reshape(-1, self._count, BINS)
            slopes[~is_sound.T] = -np.inf
            return slopes

        east, north = SIDES[rings.side].T.copy()
        outwards = posts.x * east + posts.y * north - posts.radius
        insides = np.minimum.reduceat(outwards, rings.starts, axis=1)
        outsides = self._boxes[:, :4, self._rings :][..., :count].max(axis=1)
        self._squares[:, self._rings + 1 :][:, :count] = insides.T, outsides.T
        found[:count, 0] = skyline(posts.radius + self._eyes.radius, winds_once)
        found[:count, 1] = skyline(posts.radius, winds_once & (insides > self._eyes.half_side))
        return found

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

    def _raise(self, skylines: Floats) -> None:
        """Sets the tables' layers for the present stage."""
        if self._stops.min() < np.inf:
            numbers = np.arange(len(skylines), dtype=np.float32).reshape(-1, 1, 1, 1)
            np.copyto(skylines, -np.inf, where=numbers + self._rings >= self._stops)
        first = self._rings + 1
        for layer, lines in enumerate(skylines, first):
            raises = (lines > self._peaks[:, layer - 1]) * np.uint8(layer)
            np.maximum(self._highest[:, layer - 1], raises, out=self._highest[:, layer])
            np.maximum(self._peaks[:, layer - 1], lines, out=self._peaks[:, layer])
        run_minima(self._peaks[0, first : first + len(skylines)], out=self._table[first:])
        run_minima(skylines[:, 1], out=self._singles[first:])
