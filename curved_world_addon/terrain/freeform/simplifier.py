"""Removes vertices in passes of collapses that share no face, while the error stays in bounds.

Vertices never move, so each LOD's are among the last one's, with the source's own attributes.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...bakes.atlas.charts import DIRECTIONS
from ..roaming import Roaming
from .fans import Fans, independent, propose
from .indexing import digest, find, run_starts
from .topology import Sheets
from .tracking import Landing, Tracker
from .vectors import along, cross, direction, dot, length

_TRIES = 2  # targets for a vertex, until its faces or the tolerance change
_WORTH_A_PASS = 0.03  # the share of the faces that a pass must remove, for another to follow
_FEW_FACES = 2000  # or fewer, for passes to go on until nothing is left to try
_MOST_TILT = 0.35  # the least cosine between a new face and the surface that it stands for
_EDGE_ON = 0.1  # and between it and its chart's direction


@dataclass(frozen=True, eq=False)
class Surface:
    """What the simplifier knows of each vertex."""

    #: (3, n) each, from an origin nearby.
    logic: Floats
    warped: Floats
    locked: Bools
    #: As `Borders.sides` gives them.
    sides: Ints
    #: Those of their charts.
    directions: Ints
    #: (k, n) values that must not smear. Each may change by its `slopes` (k, n) times the
    #: tolerance, plus its `leeway` (k, 1) times the tolerance over LOD 0's, up to 4.
    values: Floats
    slopes: Floats
    leeway: Floats


class Simplifier:
    def __init__(
        self, sheets: Sheets, surface: Surface, errors: Floats, roaming: Roaming | None
    ) -> None:
        self._sheets, self._surface, self._roaming = sheets, surface, roaming
        self._tracker = Tracker(sheets, surface.warped, errors)
        self._after, self._before = sheets.after.copy(), sheets.before.copy()
        count = len(sheets.places)
        #: The faces that are left, as they now are, and their numbers among the sheets'.
        self.faces, self.numbers = sheets.faces.copy(), np.arange(len(sheets.faces))
        #: For each of the sheets' faces, warped metres between it and its part of the source.
        self.errors = errors.copy()
        # Of two mates, the first speaks for both.
        self._leaders = np.where(
            sheets.mates >= 0, np.minimum(sheets.mates, np.arange(count)), np.arange(count)
        )
        self._free = ~(surface.locked | sheets.junctions) & (self._leaders == np.arange(count))
        self._luck = (digest(np.arange(count), np.arange(count)) >> np.uint64(12)) * 2.0**-52
        self._targets, self._refused = np.full((2, count), -1)
        self._likely, self._tries = np.full(count, np.inf), np.zeros(count, np.int8)
        self._stale = self._free.copy()
        a, b, c = (surface.logic.take(corner, axis=1) for corner in sheets.faces.T)
        normals = cross(b - a, c - a).repeat(3, axis=1)
        sums = [np.bincount(sheets.faces.ravel(), axis, count) for axis in normals]
        self._normals = direction(np.array(sums)).astype(surface.logic.dtype)

    def with_roaming(self, errors: Floats, corners: Ints) -> Floats:
        """The `errors` of faces (3, m), once a following zone's moving kernels are added."""
        if not self._roaming:
            return errors
        return self._roaming.worst(errors, self._surface.warped.take(corners, 1).swapaxes(0, 1))

    def reduce(self, tolerance: float, looseness: float) -> None:
        """Simplifies further. `looseness` is the tolerance over LOD 0's."""
        self._stale |= self._free & (self._tries > 0)
        self._tries[:], self._refused[:] = 0, -1
        while True:
            self._propose(tolerance)
            hopeful = self._free & (self._likely <= tolerance) & (self._tries < _TRIES)
            if not hopeful.any():
                return
            count = len(self.faces)
            self._pass(hopeful, tolerance, min(looseness, 4))
            if len(self.faces) > max(count * (1 - _WORTH_A_PASS), _FEW_FACES):
                return

    def _propose(self, tolerance: float) -> None:
        stale, points = self._stale & self._free, self._surface.warped
        self._stale[:], self._likely[stale] = False, np.inf
        inner = stale & (self._after < 0)
        vertices, targets, likely = propose(
            points, self.faces, inner, self._refused, tolerance / 20
        )
        self._targets[vertices], self._likely[vertices] = targets, likely

        rim = np.flatnonzero(stale & ~inner)
        after, before = self._after[rim], self._before[rim]
        offset, side = (points[:, end] - points[:, before] for end in (rim, after))
        share = along(offset, side)
        onward = (self._refused[rim] == before) | ((share > 0.5) & (self._refused[rim] != after))
        self._targets[rim] = np.where(onward, after, before)
        self._likely[rim] = length(offset - share * side)

    def _pass(self, hopeful: Bools, tolerance: float, looseness: float) -> None:
        # Errors count only by powers of two, or few vertices would beat all their neighbours.
        at, priority = np.flatnonzero(hopeful), np.full(len(hopeful), np.inf)
        grade = np.frexp(np.maximum(self._likely[at] / tolerance, 1 / 8))[1]
        priority[at] = grade + self._luck[at] + self._tries[at]
        chosen = independent(self._leaders[self.faces], priority)
        targets = np.where(chosen, self._targets, -1)
        led = np.flatnonzero(chosen & (self._sheets.mates >= 0))
        mates, onward = self._sheets.mates[led], targets[led] == self._after[led]
        targets[mates] = np.where(onward, self._before[mates], self._after[mates])
        self._tries[chosen] += 1
        self._refused[chosen] = targets[chosen]
        self._stale |= chosen & (self._tries < _TRIES)

        fans = Fans.gather(self.faces, self.numbers, targets, self._after)
        if len(fans.centre):
            fans = fans.only(self._together(fans, ~self._folds(fans) & ~self._pinches(fans)))
        if not len(fans.centre):
            return
        errors = np.maximum.reduceat(self.errors[fans.face], fans.starts)
        corners = np.array([fans.target[fans.fan], fans.near, fans.far])

        def within(distances: Floats, of: Ints) -> Bools:
            np.maximum.at(errors, of, distances)
            return ~fans.any(
                fans.survives & ~(self.with_roaming(errors[fans.fan], corners) <= tolerance)
            )

        landing = self._tracker.land(fans, self._before)
        good = within(landing.distances, fans.fan[landing.slots])
        good[fans.fan[self._smeared(landing, corners, tolerance, looseness)]] = False
        passage = self._tracker.cross(fans, landing, np.flatnonzero(good[fans.fan]))
        good = self._together(fans, good & within(passage.distances, passage.fans))
        self._tracker.commit(fans, landing, passage, good, self._before)
        self._collapse(fans.only(good), errors[good])

    def _together(self, fans: Fans, good: Bools) -> Bools:
        """The good fans, less those whose mate cannot go too."""
        going = np.zeros(len(self._free) + 1, bool)
        going[fans.centre[good]] = going[-1] = True
        return good & going[self._sheets.mates[fans.centre]]

    def _folds(self, fans: Fans) -> Bools:
        """Which collapses leave a face that is turned over, on edge or without area."""
        logic, warped = self._surface.logic, self._surface.warped
        bad = np.zeros(len(fans.fan), bool)
        for points in (logic,) if logic is warped else (warped, logic):
            old, (a, b) = cross(*fans.sides(points, fans.centre)), fans.sides(points, fans.target)
            new, up = cross(a, b), direction(fans.total(old)).take(fans.fan, axis=1)
            area = length(new)
            bad |= (dot(new, up) <= _MOST_TILT * area) | (area <= 1e-3 * (dot(a, a) + dot(b, b)))
        sign = np.where(fans.backward, -1, 1).astype(new.dtype)[fans.fan]
        corners = fans.target[fans.fan], fans.near, fans.far
        source = direction(np.sum([self._normals.take(at, axis=1) for at in corners], axis=0))
        bad |= dot(new, source) * sign <= _MOST_TILT * area
        # Ground that has no overhang gets none.
        bad |= ~fans.any(old[2] * sign <= 0)[fans.fan] & (new[2] * sign <= 1e-4 * area)
        # Nor does a face turn over in its chart.
        viewer = DIRECTIONS.take(self._surface.directions[fans.centre][fans.fan], axis=1)
        bad |= dot(new, viewer) * sign <= _EDGE_ON * area
        return fans.any(bad & fans.survives)

    def _pinches(self, fans: Fans) -> Bools:
        """Which collapses make an edge that exists already, that another makes, or in a border."""
        places = self._sheets.places

        def keys(a: Ints, b: Ints) -> Ints:
            return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)

        fan, ends = fans.new_edges(self._leaders[fans.centre] == fans.centre)
        new = keys(places[fans.target[fan]], places[ends])
        order = np.argsort(new, kind="stable")
        new, fan = new[order], fan[order]
        is_target = np.zeros(len(places), bool)
        is_target[places[fans.target]] = True
        a = places[self.faces]
        a, b = a.ravel(), a.take([1, 2, 0], axis=1).ravel()
        near = np.flatnonzero(
            is_target[a] | (is_target[b] & (self._after >= 0)[self.faces.ravel()])
        )
        existing = find(new, keys(a[near], b[near]))
        result = np.zeros(len(fans.centre), bool)
        result[fan[~run_starts(new)]] = result[fan[existing[existing >= 0]]] = True
        sides = self._surface.sides
        closing = fans.on_rim[fans.fan] & (fans.last[fans.fan] == np.arange(len(fans.fan)))
        shared = (
            sides[fans.target[fans.fan]]
            & sides[fans.far]
            & ~(sides[fans.centre[fans.fan]] * closing)
        )
        gained = closing | (fans.survives & (np.arange(len(fans.fan)) < fans.last[fans.fan]))
        return result | fans.any(gained & (shared > 0))

    def _smeared(self, landing: Landing, corners: Ints, tolerance: float, looseness: float) -> Ints:
        """The slots in which a removed vertex's values would change too much."""
        surface = self._surface
        own, origin, near, far = (
            surface.values.take(at, axis=1)
            for at in (landing.vertices, *corners.take(landing.slots, axis=1))
        )
        u, v = landing.weights
        change = np.abs(origin - own + u * (near - origin) + v * (far - origin))
        allowed = surface.slopes.take(landing.vertices, axis=1) * tolerance
        return landing.slots[(change > allowed + surface.leeway * looseness).any(axis=0)]

    def _collapse(self, fans: Fans, errors: Floats) -> None:
        self.errors[fans.face] = errors[fans.fan]
        self._free[fans.centre] = False
        rim = fans.centre[fans.on_rim]
        after, before = self._after[rim], self._before[rim]
        self._after[before], self._before[after] = after, before
        ring = self._leaders[np.concatenate([fans.near, fans.far])]
        self._stale[ring], self._tries[ring], self._refused[ring] = True, 0, -1

        moved = np.arange(len(self._free))
        moved[fans.centre] = fans.target
        left = np.ones(len(self.errors), bool)
        left[fans.face[~fans.survives]] = False
        kept = np.flatnonzero(left[self.numbers])
        self.faces, self.numbers = moved[self.faces.take(kept, axis=0)], self.numbers[kept]
