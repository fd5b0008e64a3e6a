"""The cells that viewers would see if nothing stood in the way, in whole numbers.

Lengths and the parts of a direction are counted in `ONE`ths, so that every language agrees on a
cell at the very rim. docs/sight.md gives the same rule for engines.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Bools, Ints

ONE = 4096  # a cell's width, and the length of a direction
FARTHEST = 2**17  # in cell widths: up to here every product fits 64 bits


@dataclass(frozen=True)
class Footprints:
    """Where n viewers stand, and the outline of what each may see."""

    cells: Ints  # (n, 2): column and row
    spans: Ints  # (n, 4): the least x and y, then the greatest, of the offsets worth a look
    limits: Ints  # (n,): the greatest squared distance
    # (n, 6): the heading's x and y, the cosine and sine of half the angle, and the greatest
    # distances along and across the heading. All zero for a circle.
    beams: Ints
    eyes: Ints  # (n,): eye heights, in steps of height
    row_step: int  # a cell's side along y

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def all_round(self) -> bool:
        return not self.beams.any()

    def pick(self, which: Ints | Bools | slice) -> "Footprints":
        names = "cells", "spans", "limits", "beams", "eyes"
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def squared_distances(self, dx: Ints, dy: Ints) -> Ints:
        return np.square(dx * ONE) + np.square(dy * self.row_step)

    def cover(self, viewers: Ints | int, dx: Ints, dy: Ints) -> Bools:
        """Whether each offset, in cells, is within the outline of the viewer of that index."""
        inside = self.squared_distances(dx, dy) <= self.limits[viewers]
        if not self.all_round:
            x, y = dx * ONE, dy * self.row_step
            ahead_x, ahead_y, cosine, sine, length, half_width = self.beams.T[:, viewers]
            along, across = x * ahead_x + y * ahead_y, np.abs(y * ahead_x - x * ahead_y)
            inside &= (across * cosine <= along * sine) & (along <= length) & (across <= half_width)
        return inside
