"""The height over each cell under which an eye is inside something solid, a chunk at a time.

A heightfield's own ground needs none, since an engine has its heights.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..terrain.meshes import Layout
from .solids.footing import at_corners
from .solids.reliefs import ZoneRelief

_NO_EYE = 65_535


@dataclass(frozen=True, eq=False)
class Floor:
    """One chunk's, at `base` + `step` × `steps`."""

    base: float
    step: float
    #: (rows, columns) of cells: 0 where there is no floor, and 65,535 where it is endless.
    steps: Ints

    @classmethod
    def above(cls, heights: Floats, step: float) -> Floor:
        """At or over `heights`."""
        low, high = float(heights.min()), float(heights.max())
        step = max(step, (high - low) / (_NO_EYE - 3))
        steps = np.ceil((heights - low) / step) + 1
        return cls(low - step, step, steps.astype(np.uint16))

    def at(self, column: int, row: int) -> float:
        steps = int(self.steps[row, column])
        return {0: -np.inf, _NO_EYE: np.inf}.get(steps, self.base + self.step * steps)


def find_floors(relief: ZoneRelief, layout: Layout, is_mesh: bool, step: float) -> dict[int, Floor]:
    """By row × columns + column, for the chunks that have any. They round up by `step` metres."""
    floors = {}
    for number, (row, column) in enumerate(np.ndindex(layout.chunk_counts[::-1])):
        cells, samples = layout.chunk_slices((column, row))
        if is_mesh:
            tops = at_corners(np.maximum, relief.solid.heights[samples])
            floors[number] = Floor.above(tops, step)
        if relief.enclosed is not None and (enclosed := relief.enclosed[cells]).any():
            bare = Floor(0, step, np.zeros(enclosed.shape, np.uint16))
            floors.setdefault(number, bare).steps[enclosed] = _NO_EYE
    return floors
