"""Coloured lines and triangles, ready to be drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats

#: Red, green, blue and opacity, as shown on screen.
Colour = tuple[float, float, float, float]

#: Kept for what is wrong with the level.
RED: Colour = (1.0, 0.08, 0.08, 1.0)
GREY: Colour = (0.45, 0.45, 0.45, 0.6)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Shape:
    #: (n, 2, 3) line segments or (n, 3, 3) triangles.
    corners: Floats
    #: One colour, or (n, corners, 4).
    colours: ArrayLike
    #: Of lines, in pixels.
    width: float = 2.0
    #: Whether it shows through whatever stands in front of it.
    on_top: bool = False


@dataclass(frozen=True, eq=False)
class Label:
    position: Floats
    text: str
    colour: Colour = WHITE


def faded(colour: Colour, opacity: float) -> Colour:
    return colour[0], colour[1], colour[2], opacity


def segments(lines: Floats, kept: Bools | None = None) -> Floats:
    """(m, 2, k) pairs of neighbours along (..., n, k) lines, where both are `kept` (..., n)."""
    pairs = np.stack([lines[..., :-1, :], lines[..., 1:, :]], axis=-2)
    if kept is not None:
        pairs = pairs[kept[..., :-1] & kept[..., 1:]]
    return pairs.reshape(-1, 2, lines.shape[-1])


def quads(corners: Floats) -> Floats:
    """(2n, 3, 3) triangles from (n, 4, 3) corners, in order round each quad."""
    return corners[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)


def arrows(starts: Floats, offsets: Floats, *sides: Floats) -> Floats:
    """Segments of arrows along (n, 3) `offsets`, with two barbs for each of the unit `sides`."""
    tips = starts + offsets
    spread = 0.13 * np.linalg.norm(offsets, axis=-1, keepdims=True)
    barbs = [tips - 0.3 * offsets + sign * spread * side for side in sides for sign in (-1, 1)]
    return np.concatenate([np.stack([tail, tips], axis=1) for tail in (starts, *barbs)])


def box_edges(boxes: Floats) -> Floats:
    """(12 n, 2, 3) segments of (n, 2, 3) minima and maxima."""
    is_high = (np.arange(8)[:, None] >> np.arange(3)) & 1
    pairs = [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
    return boxes[:, is_high, np.arange(3)][:, pairs].reshape(-1, 2, 3)
