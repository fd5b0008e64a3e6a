"""From the numbers that a heightmap stores to a terrain in metres."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats
from ..errors import InputError
from ..settings import Settings
from ..terrain.heightfield import Heightfield

Samples = NDArray[Any]
#: A terrain, and notes for its author.
Reading = tuple[Heightfield, tuple[str, ...]]

DEFAULT_RANGE = (0.0, 100.0)
#: What survey data stores where it has no height. -10000 is -9999 as a half float.
VOID_MARKERS = (-999_999, -99_999, -32_768, -32_767, -10_000, -9_999)
#: A marker nearer than this to the other samples is a real depth.
MARKER_GAP = 100
#: Floats past this are markers too, such as -3.4e38.
HUGE = 1e30


class Stored(NamedTuple):
    """What one file holds."""

    #: (rows, columns) in their stored type, with row 0 in the south.
    samples: Samples
    voids: Bools | None = None
    #: Whether a colour code has given them their scale already.
    in_metres: bool = False

    def numbers(self, part: Any = ...) -> Floats:
        """`samples[part]` as float64, with NaN for each void."""
        numbers = self.samples[part].astype(np.float64)
        if self.voids is not None:
            numbers[self.voids[part]] = np.nan
        if self.samples.dtype.kind != "u":
            _clear_markers(numbers)
        return numbers


def terrain_from_samples(
    name: str, samples: Samples, settings: Settings, voids: Bools | None = None
) -> Reading:
    """The terrain of (rows, columns) `samples` in their stored type, with row 0 in the south."""
    kind = samples.dtype.kind
    heights = Stored(samples, voids).numbers()
    void_count = np.count_nonzero(np.isnan(heights))
    if void_count == heights.size:
        raise InputError(f'"{name}" has no heights: every sample is a void. Export it again.')

    notes = []
    lowest, highest = float(np.nanmin(heights)), float(np.nanmax(heights))
    if settings.height_range or kind == "u":
        low, high = settings.height_range or DEFAULT_RANGE
        heights /= 1.0 if kind == "f" else np.iinfo(samples.dtype).max
        heights *= high - low
        heights += low
    if not settings.height_range and kind == "u":
        notes.append(
            f'"{name}" has no unit, so black to white is taken as 0 to 100 m. '
            "Set height_range to change that."
        )
    elif kind == "f" and not settings.height_range and lowest < highest and _unit(lowest, highest):
        notes.append(
            f'"{name}" is read as metres, and spans only {lowest:.3g} to {highest:.3g} m. '
            "Set height_range to scale it."
        )
    elif kind == "f" and settings.height_range and not _unit(lowest, highest):
        notes.append(
            f'"{name}" holds {lowest:.6g} to {highest:.6g}, and height_range scales from 0 to 1. '
            "If the file is in metres, leave height_range unset."
        )
    if void_count:
        count = "1 void, which becomes a hole"
        if void_count > 1:
            count = f"{void_count:,} voids, which become holes"
        notes.append(f'"{name}" has {count}.')
    return Heightfield.from_samples(heights, (settings.spacing, settings.spacing)), tuple(notes)


def _unit(lowest: float, highest: float) -> bool:
    """Whether floats look like fractions of full scale, allowing for some overshoot."""
    return max(highest, -lowest) <= 2


def _clear_markers(heights: Floats) -> None:
    """Put NaN in place of each void."""
    with np.errstate(invalid="ignore"):
        heights[(heights < -HUGE) | (heights > HUGE)] = np.nan
        if not (heights <= max(VOID_MARKERS)).any():
            return
    marked = np.isin(heights, VOID_MARKERS)
    lowest_ground = np.min(heights, where=~marked & ~np.isnan(heights), initial=np.inf)
    heights[marked & (heights < lowest_ground - MARKER_GAP)] = np.nan
