"""Bounds the distance between a mesh and its simplification, both ways, as collapses go on.

Every removed vertex is assigned to a face, and every original edge to the chain of faces that it
runs through. A collapse is measured by how far each such vertex is from its new face, and how far
each such edge is from the new edges that it crosses. Distance to a triangle or a segment is convex,
so these bound it for every point between them too. The pieces fit together into a continuous map
from the original onto the simplified mesh, rim to rim, so the bound also holds the other way.
Errors do not add up from one collapse to the next: each is measured against the original.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from .fans import Fans
from .indexing import runs
from .topology import Sheets
from .vectors import TINY, along, cross, direction, dot, length, nearest_weights, segment_gap


@dataclass(frozen=True, eq=False)
class Landing:
    """Where the removed vertices within some fans would lie."""

    vertices: Ints
    slots: Ints
    #: The weights of the slot's `near` and `far`, at the point that stands for the vertex.
    weights: tuple[Floats, Floats]
    distances: Floats
    #: Which of them are on a new piece of rim.
    on_new_rim: Ints


@dataclass(frozen=True, eq=False)
class Passage:
    """The stretches of original edges within some fans, each from one slot to another."""

    #: Each stretch's first link, and the count of its links.
    links: Ints
    counts: Ints
    enters: Ints
    leaves: Ints
    #: For each crossing of a new edge, its fan and the distance.
    fans: Ints
    distances: Floats


class Tracker:
    def __init__(self, sheets: Sheets, points: Floats, errors: Floats) -> None:
        """`errors` are those that the sheets' faces have already, and are added to distances."""
        self._errors = np.zeros(points.shape[1])
        np.maximum.at(self._errors, sheets.faces.ravel(), errors.repeat(3))
        self._points, self._edges, self._face_count = points, sheets.edges, len(sheets.faces)
        #: The face of each removed vertex; and for one on a rim, the vertex where its edge starts.
        self._faces, self._rims = np.full((2, points.shape[1]), -1)
        #: The chains, link by link, in order along each edge.
        self._link_edges = np.arange(len(sheets.edge_faces), dtype=np.int32)
        self._link_faces = sheets.edge_faces.astype(np.int32)

    def _slots(self, fans: Fans, slots: Ints) -> Ints:
        """For each face, and for -1, its slot if among `slots`, or else -1."""
        table = np.full(self._face_count + 1, -1, np.int32)
        table[fans.face[slots]] = slots
        return table

    def land(self, fans: Fans, before: Ints) -> Landing:
        held = self._slots(fans, np.arange(len(fans.fan)))[self._faces]
        held[fans.centre] = fans.starts
        vertices = np.flatnonzero(held >= 0)
        held = held[vertices]
        fan = fans.fan[held]
        offsets = self._points.take(vertices, axis=1) - self._points.take(fans.target[fan], axis=1)
        a, b = fans.sides(self._points, fans.target)

        # Seen from above, the new faces are sectors round the target.
        ahead = self._points.take(fans.centre, axis=1) - self._points.take(fans.target, axis=1)
        up = direction(fans.total(cross(a, b)))
        left = cross(up, ahead)
        ahead = cross(left, up)

        def bearing(offset: Floats, of: Ints) -> Floats:
            x, y = dot(offset, ahead.take(of, axis=1)), dot(offset, left.take(of, axis=1))
            return np.copysign(1 - x / (np.abs(x) + np.abs(y) + TINY), y)

        limits, bearings = bearing(b, fans.fan), bearing(offsets, fan)
        limits[fans.last] = np.inf
        slots = fans.starts[fan] + 1
        moving = np.flatnonzero(bearings > limits[slots])
        while len(moving):
            slots[moving] += 1
            moving = moving[bearings[moving] > limits[slots[moving]]]

        rim = np.flatnonzero((self._rims[vertices] >= 0) | (before[vertices] >= 0))
        centre, start = fans.centre[fan[rim]], self._rims[vertices[rim]]
        new = rim[(start < 0) | (start == centre) | (start == before[centre])]
        slots[rim] = fans.heirs[held[rim]]
        slots[new] = fans.last[fan[new]]
        a, b = a.take(slots, axis=1), b.take(slots, axis=1)
        u, v = nearest_weights(offsets, a, b)
        u[new], v[new] = 0, along(offsets[:, new], b[:, new])
        distances = length(offsets - u * a - v * b) + self._errors[vertices]
        return Landing(vertices, slots, (u, v), distances, new)

    def cross(self, fans: Fans, landing: Landing, wanted: Ints) -> Passage:
        """For the fans whose slots are `wanted`."""
        slots = self._slots(fans, wanted).take(self._link_faces)
        links = np.flatnonzero(slots >= 0)
        slots, edges = slots[links].astype(np.intp), self._link_edges[links]
        fan = fans.fan[slots]
        breaks = np.ones(len(links) + 1, bool)
        breaks[1:-1] = (edges[1:] != edges[:-1]) | (fan[1:] != fan[:-1]) | (np.diff(links) > 1)
        bounds = np.flatnonzero(breaks)
        first, last = bounds[:-1], bounds[1:] - 1
        edges, fan = edges[first].astype(np.intp), fan[first]
        landed = np.full(len(self._faces), -1)
        landed[landing.vertices] = landing.slots

        # A stretch ends on the fan's outline, at a removed vertex, or at one that stays.
        ends, staying = [], []
        for end, (link, step) in enumerate(((first, -1), (last, 1))):
            held, vertex = slots[link], self._edges[end][edges]
            at_vertex = self._link_edges.take(links[link] + step, mode="wrap") != edges
            slot = landed[vertex]
            stays = self._faces[vertex] < 0
            stays &= vertex != fans.centre[fan]
            ends.append(np.where(at_vertex & ~stays, slot, fans.heirs[held]))
            which = np.flatnonzero(at_vertex & stays)
            staying.append((which, held[which], vertex[which]))
        for end, (which, held, vertex) in enumerate(staying):
            # Of the faces at that vertex, take the one nearest to the stretch's other end.
            of, other = fan[which], ends[1 - end][which]
            low = held - (vertex == fans.near[held])
            slot = np.clip(np.clip(other, low, low + 1), fans.starts[of] + 1, fans.last[of])
            ends[end][which] = np.where(vertex == fans.target[of], other, slot)

        enters, leaves = ends
        crossing = np.flatnonzero(leaves != enters)
        stretch, place = runs(np.abs(leaves[crossing] - enters[crossing]))
        stretch = crossing[stretch]
        fan, edges = fan[stretch], edges[stretch]
        diagonal = fans.far[np.minimum(enters, leaves)[stretch] + place]
        head, tail = self._edges[0][edges], self._edges[1][edges]
        origin, start, stop, tip = (
            self._points.take(vertex, axis=1) for vertex in (fans.target[fan], head, tail, diagonal)
        )
        gaps = segment_gap(start - origin, stop - start, tip - origin)
        gaps = gaps + np.minimum(self._errors[head], self._errors[tail])
        return Passage(links[first], last - first + 1, enters, leaves, fan, gaps)

    def commit(
        self, fans: Fans, landing: Landing, passage: Passage, done: Bools, before: Ints
    ) -> None:
        """Records the collapses of the fans marked in `done`."""
        done = done[fans.fan]
        moved = done[landing.slots]
        self._faces[landing.vertices[moved]] = fans.face[landing.slots[moved]]
        rim = landing.on_new_rim[moved[landing.on_new_rim]]
        self._rims[landing.vertices[rim]] = before[fans.centre[fans.fan[landing.slots[rim]]]]

        kept = np.flatnonzero(done[passage.enters])
        links, enters = passage.links[kept], passage.enters[kept]
        steps = passage.leaves[kept] - enters
        copies = (self._slots(fans, np.flatnonzero(done)) < 0).take(self._link_faces)
        copies = copies.astype(np.intp)
        copies[links] = np.abs(steps) + 1
        self._link_faces[links] = fans.face[enters]
        old = np.repeat(np.arange(len(copies)), copies)
        self._link_edges, self._link_faces = self._link_edges.take(old), self._link_faces.take(old)
        added = np.flatnonzero(old[1:] == old[:-1]) + 1
        enters, steps = enters[steps != 0], steps[steps != 0]
        stretch, place = runs(np.abs(steps))
        self._link_faces[added] = fans.face[enters[stretch] + (place + 1) * np.sign(steps[stretch])]
