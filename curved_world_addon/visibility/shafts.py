"""Hulls as a view cell sees them, and the shafts of sight lines from its eyes to each.

Take a line from an eye e to a point p, whose slope is at most σ and whose direction in plan is n.
At a share t of the way it is at a plan distance r. With f = (1 − t) / r, its azimuth there is
within asin(f·u) of p's, where u is e's distance to the side of n. Its slope is at most
σ·cos(that angle) + f·(z − σ·n·e), where z is e's height. A ring's squares bound t and r, and so f.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Floats, Ints
from .eyes import Eyes
from .sectors import BINS, WIDEST, Sectors
from .stages import TINY, Posts

_TURN = 2 * np.pi
#: (2, bins): the direction of the middle of each.
_HEADINGS = np.array([f((np.arange(BINS) + 0.5) * _TURN / BINS) for f in (np.sin, np.cos)], "f4")


def steepest(top: Floats, distance: Floats, radius: Floats) -> Floats:
    """The greatest slope of any point of a cylinder."""
    return top / np.maximum(distance - np.copysign(radius, top), TINY)


@dataclass(frozen=True, eq=False)
class Targets:
    """Hulls of four posts."""

    sectors: Sectors
    slope: Floats
    #: The least plan distance, and half the side of a square round the origin that holds the hull.
    nearest: Floats
    farthest: Floats
    #: About what `slope` would come down to if the hull were split without end.
    hope: Floats

    @classmethod
    def of(cls, posts: Posts, top: Floats, along: int, across: int) -> Targets:
        """Joins each post to the one `along` later, and each such pair to that `across` later."""

        def most(values: Floats) -> Floats:
            pairs = np.maximum(values[:, :-along], values[:, along:])
            return np.maximum(pairs[:, :-across], pairs[:, across:])

        sectors = Sectors.of(posts.azimuth, posts.distance, posts.radius)
        sectors = sectors.joined(along).joined(across)
        return cls(
            sectors,
            sectors.over_hull(most(steepest(top, posts.distance, posts.radius))),
            sectors.nearest(-most(posts.radius - posts.distance)),
            most(np.maximum(np.abs(posts.x), np.abs(posts.y)) + posts.radius),
            most((posts.z + posts.thickness) / posts.distance),
        )


@dataclass(frozen=True, eq=False)
class Shafts:
    """Each joins one view cell to one hull. Arrays are (n,)."""

    #: Those of the hull's `Targets`.
    start: Floats
    width: Floats
    slope: Floats
    nearest: Floats
    farthest: Floats
    #: Those of the view cell's `Eyes`.
    radius: Floats
    half_side: Floats
    #: Radians from the middle of the sector to the nearest axis.
    skew: Floats
    #: The most that u and z − σ·n·e can be.
    aside: Floats
    above: Floats

    @classmethod
    def of(cls, targets: Targets, chosen: Ints, eyes: Eyes, cells: Ints) -> Shafts:
        own = targets.sectors.start, targets.sectors.width, targets.slope
        start, width, slope, nearest, farthest = (
            array.take(chosen) for array in (*own, targets.nearest, targets.farthest)
        )
        radius, half_side = eyes.radius.take(cells), eyes.half_side.take(cells)
        quarters = 4 * start + 2 * width
        skew = np.abs(quarters - np.rint(quarters)) * (_TURN / 4)
        most = np.minimum(skew + width * np.pi, 1)
        aside = np.minimum(radius, half_side * (1 + most - most * most / 2))

        level, *tilt = eyes.roof.T.take(cells, axis=1)
        heading = _HEADINGS.take(Sectors(start, width).middle_bins(), axis=1)
        above = level + half_side * sum(
            np.abs(g - slope * n) for g, n in zip(tilt, heading, strict=True)
        )
        lever = np.abs(slope) * radius
        above = np.minimum(above + lever * (width + 1 / BINS) * np.pi, lever)
        return cls(start, width, slope, nearest, farthest, radius, half_side, skew, aside, above)

    def take(self, chosen: Ints) -> Shafts:
        return Shafts(*(getattr(self, field.name).take(chosen) for field in fields(self)))

    def crossing(self, inside: Floats, outside: Floats) -> tuple[Sectors, Floats]:
        """The azimuths and the greatest slope of each one's lines, between two squares round the
        origin with those half sides. The inner one must hold the eyes."""
        sectors = Sectors(self.start, self.width)
        left = (self.farthest - inside) / np.maximum(self.farthest - self.half_side, TINY)
        left = np.maximum(left, 0)
        # Off the axes a square is farther, by the secant.
        spread = sectors.widened(left * self.aside, inside).width * np.pi
        least, most = np.maximum(self.skew - spread, 0), np.minimum(self.skew + spread, np.pi / 4)
        near, far = inside * (1 + least * least / 2), outside * (1 + most * most * 0.68)
        greatest = left / near
        smallest = np.maximum(self.nearest - far, 0) / ((self.nearest + self.radius) * far)
        sine = greatest * self.aside
        slope = self.slope + np.maximum(greatest * self.above, smallest * self.above)
        slope -= np.minimum(self.slope, 0) * sine * sine
        sectors = sectors.widened(left * self.aside, near)
        # There a line may be behind the origin.
        slope[sectors.width >= WIDEST] = np.inf
        return sectors, slope
