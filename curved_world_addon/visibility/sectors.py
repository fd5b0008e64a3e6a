"""Ranges of azimuth, and minima over them on a circle of bins. Angles are in turns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints

BINS = 256
#: A sector at least this wide may hold the axis, and counts as the whole circle.
WIDEST = 1.4 / (2 * np.pi)

_AZIMUTH_ERROR = 2.5e-4
_RUNS = 5  # tables of minima over runs of 1, 2, 4, 8 and 16 bins
_LOG2 = np.log2(np.maximum(np.arange(BINS + 1), 1)).astype(np.int32)


def azimuths(x: Floats, y: Floats, distance: Floats) -> Floats:
    """From −0.5 to 0.5, clockwise from +y. A polynomial is many times faster than arctan2."""
    tangent = y / (distance + np.abs(x))  # of half the angle from the x axis
    squared = tangent * tangent
    angle = tangent * ((squared * 0.025254 - 0.091893) * squared + 0.316832)
    return np.copysign(0.25 - angle, x)


def _half_width(radius: Floats, distance: Floats) -> Floats:
    """At least asin(radius / distance), until that is half of `WIDEST`."""
    sine = np.minimum(radius / distance, 1)
    return (sine * sine * (0.25 / (2 * np.pi)) + 1 / (2 * np.pi)) * sine + _AZIMUTH_ERROR


@dataclass(frozen=True, eq=False)
class Sectors:
    """Azimuths from `start` to `start + width`, which hold convex shapes."""

    start: Floats
    width: Floats

    @classmethod
    def of(cls, azimuth: Floats, distance: Floats, radius: Floats) -> Sectors:
        """Those of discs."""
        half = _half_width(radius, distance)
        return cls(azimuth - half, half + half)

    def __getitem__(self, chosen: Any) -> Sectors:
        return Sectors(self.start[chosen], self.width[chosen])

    def joined(self, offset: int) -> Sectors:
        """Those of the hull of each shape and the one `offset` later on the last axis."""
        first, second = self[..., :-offset], self[..., offset:]
        apart = second.start - first.start
        apart -= np.rint(apart)
        back = np.minimum(apart, 0)
        return Sectors(first.start + back, np.maximum(first.width, apart + second.width) - back)

    def widened(self, radius: Floats, nearest: Floats) -> Sectors:
        """Those of the shapes grown by `radius`, given their least distances."""
        half = _half_width(radius, np.maximum(nearest, 1e-6))
        return Sectors(self.start - half, self.width + half + half)

    def widened_in_parts(self, radius: Floats, nearest: Floats) -> Sectors:
        """Like `widened`, but as (4, n) parts, so that only a shape over the axis takes all."""
        half = np.arcsin(radius / np.maximum(nearest, radius)) / (2 * np.pi) + _AZIMUTH_ERROR
        width = np.where(nearest > radius, (self.width + 2 * half) / 4, WIDEST + _AZIMUTH_ERROR)
        start = self.start - half + width * np.arange(4, dtype=np.float32)[:, None]
        return Sectors(start, np.broadcast_to(width, start.shape))

    def nearest(self, distance: Floats) -> Floats:
        """The least distance of a hull, from the least of the shapes that span it."""
        cosine = 1 - self.width * self.width * (np.pi**2 / 2)
        return np.multiply(distance * cosine, self.width < WIDEST)

    def over_hull(self, slope: Floats) -> Floats:
        """The greatest slope in a hull, from the greatest of the shapes that span it.

        A chord is nearer than its ends, by cos(width / 2) at most, so what rises looks steeper.
        """
        stretch = self.width * self.width * (0.16 * (2 * np.pi) ** 2)
        stretch += (self.width >= WIDEST) * np.float32(1e12)
        return slope + np.maximum(slope, 0) * stretch

    def middle_bins(self) -> Ints:
        return ((self.start + self.width / 2 + 2) * BINS).astype(np.int32) & (BINS - 1)

    def bins(self) -> tuple[Ints, Ints]:
        """The first bin that each touches, and how many it touches."""
        start = self.start * BINS + 2 * BINS
        first = start.astype(np.int32)
        count = (start + self.width * BINS).astype(np.int32) - first + 1
        count[self.width >= WIDEST] = BINS
        return first & (BINS - 1), count


def lowest_cover(row_count: int, rows: Ints, sectors: Sectors, values: Floats) -> Floats:
    """(row_count, BINS): in each bin, the least value of that row's sectors there, or infinity.

    Each sector is two overlapping runs of a power of two bins, which are then halved in turn.
    """
    first, count = sectors.bins()
    power = _LOG2.take(count)
    second = (first + count - (1 << power)) & (BINS - 1)
    runs = np.full((int(power.max()) + 1, row_count, BINS), np.inf, np.float32)
    base = (power * row_count + rows) * BINS
    for start in (first, second):
        np.minimum.at(runs.reshape(-1), (base + start).ravel(), values.ravel())
    for shorter in reversed(range(len(runs) - 1)):
        halves = np.roll(runs[shorter + 1], 1 << shorter, -1)
        np.minimum(halves, runs[shorter + 1], out=halves)
        np.minimum(runs[shorter], halves, out=runs[shorter])
    return runs[0]


def run_minima(circles: Floats, layers: int = 0, out: Floats | None = None) -> Floats:
    """A table for `lowest_in` from circles (n, rows, BINS), with room for `layers` in all."""
    count, rows, _ = circles.shape
    if out is None:
        out = np.empty((layers, _RUNS, rows, BINS + (1 << _RUNS)), np.float32)
    table = out[:count]
    table[:, 0, :, :BINS], table[:, 0, :, BINS:] = circles, circles[..., : 1 << _RUNS]
    flat = table.reshape(count, _RUNS, -1)
    for power in range(1, _RUNS):
        half = 1 << (power - 1)
        flat[:, power, -half:] = 0
        np.minimum(
            flat[:, power - 1, :-half], flat[:, power - 1, half:], out=flat[:, power, :-half]
        )
    # No run reaches the last slot, so it keeps the minimum of the whole circle.
    table[:, -1, :, -1] = circles.min(axis=-1)
    return out


def lowest_in(table: Floats, layers: Ints, rows: Ints, sectors: Sectors) -> Floats:
    """At most the least value in each sector, on its layer and row of a table of `run_minima`."""
    _, _, row_count, width = table.shape
    first, count = sectors.bins()
    is_long = count >= 1 << _RUNS
    first[is_long], count[is_long] = width - 1, 1 << (_RUNS - 1)
    power = _LOG2.take(count)
    first = first + ((layers * _RUNS + power) * row_count + rows) * width
    return np.minimum(table.take(first), table.take(first + count - (1 << power)))
