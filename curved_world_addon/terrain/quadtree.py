"""The quadtree over a terrain's cells, which chunks, the far field and the PVS share.

A leaf is 4 × 4 cells. Level 0 is the root, whose south-west corner is the map's. The tree is full,
so nodes past the north and east edges have numbers too: level l starts at (4^l − 1)/3 and runs row
by row from the south-west.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints

LEAF_CELLS = 4


def level_start(level: int) -> int:
    """The number of a level's first node, which is also the count of the nodes above it."""
    return ((1 << 2 * level) - 1) // 3


@dataclass(frozen=True)
class Quadtree:
    """The tree over a map of (columns, rows) `cells`."""

    cells: tuple[int, int]

    @property
    def leaf_level(self) -> int:
        return ((max(self.cells) - 1) // LEAF_CELLS).bit_length()

    @property
    def node_count(self) -> int:
        return level_start(self.leaf_level + 1)

    def node_cells(self, level: int) -> int:
        """Cells along the side of a node. The last node each way may be cut short by the map."""
        return LEAF_CELLS << (self.leaf_level - level)

    def counts(self, level: int) -> tuple[int, int]:
        """(columns, rows) of the nodes of a level that lie on the map."""
        columns, rows = (-(-cells // self.node_cells(level)) for cells in self.cells)
        return columns, rows

    def index(self, level: int, column: ArrayLike, row: ArrayLike) -> Ints:
        """The numbers of a level's nodes."""
        return level_start(level) + (np.asarray(row, np.int64) << level) + np.asarray(column)

    def locate(self, index: ArrayLike) -> tuple[Ints, Ints, Ints]:
        """The (level, column, row) of numbered nodes."""
        starts = np.array([level_start(level) for level in range(self.leaf_level + 1)])
        level = np.searchsorted(starts, np.asarray(index), side="right") - 1
        row, column = np.divmod(np.asarray(index) - starts[level], 1 << level)
        return level, column, row
