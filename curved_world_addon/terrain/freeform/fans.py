"""Half-edge collapses: which look cheap, which can be done at once, and what each would leave."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Ints
from .indexing import find, run_starts, runs, stable_order
from .vectors import TINY, cross, direction, dot

#: A vertex with more faces waits until its neighbours have gone.
MOST_FACES = 16


def _round(faces: Ints, chosen: Bools, rank: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The corners of `faces` at the chosen vertices, by `rank`: vertex, face and the other two."""
    flat = faces.ravel()
    corners = np.flatnonzero(chosen[flat])
    corners = corners[stable_order(rank[flat[corners]])]
    face = corners // 3
    turn = corners - face * 3
    near, far = (flat[corners + np.array(steps)[turn]] for steps in ((1, 1, -2), (2, -1, -1)))
    return flat[corners], face, near, far


def propose(
    points: Floats, faces: Ints, wanted: Bools, refused: Ints, slack: float
) -> tuple[Ints, Ints, Floats]:
    """Inner vertices of those `wanted`, the best neighbour to move each onto, and a likely error.

    The error is that of a pyramid with the volume that the move sweeps, and infinite if it folds.
    Among errors well below `slack`, short moves that leave no sliver win.
    """
    counts = np.bincount(faces.ravel(), minlength=len(wanted))
    vertices = np.flatnonzero(wanted & (counts >= 3) & (counts <= MOST_FACES))
    vertices = vertices[np.argsort(counts[vertices].astype(np.uint8), kind="stable")]
    rank = np.full(len(wanted), -1)
    rank[vertices] = np.arange(len(vertices))
    _, _, near, far = _round(faces, rank >= 0, rank)
    targets, errors = np.empty_like(vertices), np.empty(len(vertices))
    start = corner = 0
    for count, total in enumerate(np.bincount(counts[vertices]).tolist()):
        for size in np.diff([*range(0, total, 4096), total]).tolist():
            own, span = slice(start, start + size), slice(corner, corner + size * count)
            start, corner = own.stop, span.stop
            ring, onward = (
                np.ascontiguousarray(v[span].reshape(size, count).T) for v in (near, far)
            )
            centre = points.take(vertices[own], axis=1)[:, None]
            a, b = points.take(ring, axis=1) - centre, points.take(onward, axis=1) - centre
            normals = cross(a, b)
            up = direction(normals.sum(axis=1, keepdims=True))
            areas = dot(normals, up)
            whole = areas.sum(axis=0) + TINY
            # Axes from here are (target, face, vertex). Each face's new area is over the mean.
            moves = a[:, :, None]
            left = (areas + dot(moves, cross(a - b, up)[:, None])) * (count / whole)
            vanishing = (ring[:, None] == ring) | (ring[:, None] == onward)
            least = np.maximum(left, vanishing).min(axis=1)
            swept = np.abs(dot(moves, normals[:, None])).sum(axis=1) / whole
            reach = dot(a, a)
            cost = swept + slack * reach / (reach.mean(axis=0) + TINY)
            cost *= 1 + 0.2 / np.maximum(least, 1e-3)
            cost[(least < 1e-3) | (ring == refused[vertices[own]])] = np.inf
            best = cost.argmin(axis=0), np.arange(size)
            targets[own] = ring[best]
            errors[own] = np.where(cost[best] < np.inf, swept[best], np.inf)
    return vertices, targets, errors


def independent(faces: Ints, priority: Floats) -> Bools:
    """Vertices of finite `priority`, low ones first, no two of which share a face."""
    waiting, chosen = priority < np.inf, np.zeros(len(priority), bool)
    a, b = faces.ravel(), faces.take([1, 2, 0], axis=1).ravel()
    rivals = np.flatnonzero(waiting[a] & waiting[b])
    a, b = a[rivals], b[rivals]
    losers = np.where(priority[a] < priority[b], b, a)
    winners = a + b - losers
    for _ in range(4):
        best = waiting.copy()
        best[losers] = False
        chosen |= best
        waiting &= ~best
        waiting[losers[best[winners]]] = False
        rivals = np.flatnonzero(waiting[losers] & waiting[winners])
        losers, winners = losers[rivals], winners[rivals]
    return chosen


@dataclass(frozen=True, eq=False)
class Fans:
    """Collapses with no face in common. Each moves a `centre` onto a `target`.

    The faces round a centre fill consecutive slots, starting from the target. The first vanishes,
    and so does the last unless the centre is on a rim. The rest become a fan round the target.
    """

    centre: Ints
    target: Ints
    on_rim: Bools
    #: Whether the slots run clockwise.
    backward: Bools
    #: The rest are for each slot. Its face has the centre, `near` and `far` as corners.
    fan: Ints
    face: Ints
    near: Ints
    far: Ints

    @classmethod
    def gather(cls, faces: Ints, numbers: Ints, targets: Ints, after: Ints) -> Fans:
        """For vertices whose `targets` are not -1, if their faces form one fan that can collapse.

        `numbers` names the `faces`, and `after` is as in `Sheets`.
        """
        centre = np.flatnonzero(targets >= 0)
        target, on_rim, rank = targets[centre], after[centre] >= 0, np.cumsum(targets >= 0) - 1
        backward = on_rim & (after[centre] != target)
        vertex, face, near, far = _round(faces, targets >= 0, rank)
        fan = rank[vertex]
        near, far = np.where(backward[fan], far, near), np.where(backward[fan], near, far)
        counts = np.bincount(fan, minlength=len(centre))
        starts = np.cumsum(counts) - counts

        keys = fan.astype(np.int64) << 32
        order = np.argsort(keys | near, kind="stable")
        ordered = (keys | near)[order]
        onward = np.append(find(ordered, keys | far[order]), -1)
        first = find(ordered, np.arange(len(centre), dtype=np.int64) << 32 | target)
        sound = (counts >= 3 - on_rim) & (counts <= MOST_FACES) & (first >= 0)
        slots, at, walking = np.zeros(len(fan), np.intp), first[sound], np.flatnonzero(sound)
        for step in range(MOST_FACES):
            slots[starts[walking] + step] = order[at]
            at, more = onward[at], counts[walking] > step + 1
            sound[walking[more == ((at < 0) | (at == first[walking]))]] = False
            at, walking = at[more], walking[more]
        whole = cls(
            centre, target, on_rim, backward, fan, numbers[face[slots]], near[slots], far[slots]
        )
        return whole.only(sound)

    def only(self, kept: Bools) -> Fans:
        slots = np.flatnonzero(kept[self.fan])
        return Fans(
            self.centre[kept],
            self.target[kept],
            self.on_rim[kept],
            self.backward[kept],
            (np.cumsum(kept) - 1)[self.fan[slots]],
            *(array[slots] for array in (self.face, self.near, self.far)),
        )

    @cached_property
    def starts(self) -> Ints:
        """Each fan's first slot."""
        return np.flatnonzero(run_starts(self.fan))

    @cached_property
    def last(self) -> Ints:
        """Each fan's last slot that survives. On a rim, its face has the new piece of rim."""
        return np.append(self.starts, len(self.fan))[1:] - 2 + self.on_rim

    @cached_property
    def heirs(self) -> Ints:
        """For each slot, the surviving one whose face has the edge from its `near` to its `far`."""
        return np.clip(np.arange(len(self.fan)), self.starts[self.fan] + 1, self.last[self.fan])

    @cached_property
    def survives(self) -> Bools:
        return self.heirs == np.arange(len(self.fan))

    def sides(self, points: Floats, apex: Ints) -> tuple[Floats, Floats]:
        """(3, slots) offsets of `near` and of `far` from each fan's vertex in `apex`."""
        origin = points.take(apex[self.fan], axis=1)
        return points.take(self.near, axis=1) - origin, points.take(self.far, axis=1) - origin

    def total(self, values: Floats) -> Floats:
        """(..., fans) sums of (..., slots)."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def any(self, marked: Bools) -> Bools:
        """Which fans have a marked slot."""
        result = np.zeros(len(self.centre), bool)
        result[self.fan[marked]] = True
        return result

    def new_edges(self, with_rim: Bools) -> tuple[Ints, Ints]:
        """The fan and the far end of each edge that a target gains."""
        fan, place = runs(np.add(self.last, self.on_rim & with_rim) - self.starts - 1)
        return fan, self.far[self.starts[fan] + 1 + place]
