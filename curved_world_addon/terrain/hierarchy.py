"""The right-triangle hierarchy of one chunk, as tables.

The idea is that of Evans, Kirkpatrick and Townsend's right-triangulated irregular networks. A
triangle (a, b, c) runs anticlockwise with its right angle at c. It splits at the middle m of its
long side into (c, a, m) and (b, c, m). Samples are numbered row by row from the south-west.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints


def split(a: Ints, b: Ints, c: Ints) -> tuple[Ints, Ints, Ints]:
    """All left children, then all right ones, for vertex numbers that are linear in position."""
    middle = (a + b) >> 1
    return np.concatenate([c, b]), np.concatenate([a, c]), np.concatenate([middle, middle])


@dataclass(frozen=True, eq=False)
class Tier:
    """The triangles of one size that can be split on a sample."""

    a: Ints
    b: Ints
    middle: Ints
    #: (k, 1): how much the middle counts in the child, for each sample that the children hold.
    middle_weights: Floats


class Hierarchy:
    """Tables for a chunk of `cells` × `cells`."""

    def __init__(self, cells: int) -> None:
        side = cells + 1
        self.samples = side * side
        last = self.samples - 1
        a, b, c = np.array([[last, 0], [0, last], [cells, last - cells]])
        generations = [(a, b, c)]
        for _ in range(2 * (cells.bit_length() - 1)):
            generations.append(split(*generations[-1]))
        *splittable, finest = generations

        #: Smallest triangles first. Triangle t has children t and t + count in the tier before.
        self.tiers = [
            Tier(a, b, (a + b) >> 1, weights)
            for (a, b, _), weights in zip(splittable[::-1], _weights(len(splittable)), strict=True)
        ]
        #: (3, n) corners of the half cells, and the cell (numbered row by row) that each lies in.
        self.finest = np.stack(finest)
        rows, columns = np.divmod(self.finest[:2], side)
        self.finest_cells = rows.min(axis=0) * cells + columns.min(axis=0)

        # Triangles are numbered through all tiers. Number `count` stands for none.
        middles = np.concatenate([tier.middle for tier in self.tiers])
        self.count = len(middles)
        #: (2, samples): the triangles that are split at each sample.
        self.split_at = _grouped(middles, self.samples, 2).T.copy()

        #: (3, count): the corners of every triangle of the tiers.
        self.corners = np.concatenate([np.stack(tier) for tier in splittable[::-1]], axis=1)

        # What follows is listed by apex, four slots to a sample, as offsets from the apex.
        a, b, c = (np.concatenate(corners) for corners in zip(*generations, strict=True))
        slots = _grouped(c, self.samples, 4)
        to_middle = np.where(np.arange(len(c)) < self.count, ((a + b) >> 1) - c, 0)
        #: (samples, 4) each: to the corners a and b.
        self.to_corners = [np.append(end - c, 0)[slots].astype(np.int32) for end in (a, b)]
        #: (samples, 4): to the middle, and 0 for a half cell or an empty slot.
        self.to_middle = np.append(to_middle, 0)[slots].astype(np.int32)
        #: (samples, 4): a mask that keeps the middle's rank, except for a half cell.
        self.rank_mask = np.where((slots >= self.count) & (slots < len(c)), 0, 255).astype(np.uint8)

    def span(self, tier: int) -> slice:
        """The numbers of a tier's triangles."""
        first = sum(len(earlier.middle) for earlier in self.tiers[:tier])
        return slice(first, first + len(self.tiers[tier].middle))


hierarchy = lru_cache(maxsize=6)(Hierarchy)


def _grouped(keys: Ints, key_count: int, width: int) -> Ints:
    """(key_count, width): the places where each key stands, filled up with len(keys)."""
    order = np.argsort(keys, kind="stable")
    counts = np.bincount(keys, minlength=key_count)
    slot = np.arange(len(keys)) - np.repeat(np.cumsum(counts) - counts, counts)
    table = np.full((key_count, width), len(keys))
    table[keys[order], slot] = order
    return table


def _weights(tier_count: int) -> list[Floats]:
    """Each tier's `middle_weights`. A triangle holds its middle, then its children's samples."""
    weights = []
    held = np.empty((0, 3), np.float32)  # barycentric, in a child
    for _ in range(tier_count):
        a, b, c = held.T
        weights.append(np.repeat(c, 2)[:, None])
        in_parent = np.stack([b + c / 2, c / 2, a, c / 2, a + c / 2, b], axis=1).reshape(-1, 3)
        held = np.concatenate([np.array([[0.5, 0.5, 0]], np.float32), in_parent])
    return weights
