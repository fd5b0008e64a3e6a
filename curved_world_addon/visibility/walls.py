"""The edges of the map that no sight line crosses, so that a corridor culls as a wide map does.

If the warp keeps every point's column or row, the two edges across that axis are planes with all
eyes and all ground between them. Only a box can stick out. A line that runs in such a plane,
and under the ground, meets the ground's very edge, and counts as blocked.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools
from ..terrain.heightfield import Grid
from ..warp.kernels import Bend
from ..warp.stack import WarpStack
from .relief import ROUNDING, Boxes
from .windows import ViewCells

#: A corridor is at most this many view cells wide, and at least twice as long. On any other map,
#: walls are worth less than the boxes that stick out of them.
_NARROW = 8


def find_walls(
    grid: Grid, stack: WarpStack, view: ViewCells, boxes: Boxes | None
) -> tuple[Bools, Bools]:
    """For each axis, whether its edges count as walls. Then which boxes are inside them."""
    counts = np.array(view.counts)
    walls = (counts <= _NARROW) & (2 * counts <= counts[::-1]) & np.logical_not(view.wraps)
    for kernel in stack.kernels:
        turn = kernel.heading - grid.heading
        is_along = np.abs([np.sin(turn), np.cos(turn)]) < 1e-7
        walls &= is_along & (isinstance(kernel, Bend) and not kernel.roll)
    if boxes is None:
        return walls, np.zeros(0, bool)
    low, high = np.nan_to_num(boxes.bounds[..., :2], posinf=0, neginf=0).swapaxes(0, 1)
    corners = grid.to_cells(np.stack([np.where(at, high, low) for at in np.ndindex(2, 2)]))
    beyond = np.maximum(-corners, corners - grid.cells).max(axis=0) * grid.spacing
    sticks_out = beyond + boxes.margins[:, None] > ROUNDING * 1.1
    return walls, ~(sticks_out & walls).any(axis=1)
