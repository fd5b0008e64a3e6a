"""View cells, and the window of quadtree nodes that each has bits for at each level."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Ints
from ..errors import InputError
from ..settings import Settings
from ..terrain.heightfield import Heightfield
from ..terrain.quadtree import LEAF_CELLS, Quadtree

#: A window holds every node within this many nodes of the view cell.
REACH = 16
MAX_VIEW_CELLS = 1 << 20
_DEFAULT_VIEW_CELL = 16.0  # metres
_MOST_AUTOMATIC_CELLS = 1 << 15


@dataclass(frozen=True)
class Window:
    """One level's share of a view cell's bits. Pairs are (column, row)."""

    level: int
    node_cells: int
    #: Nodes on the map at this level.
    counts: tuple[int, int]
    #: Nodes from the window's middle to its sides.
    radius: int
    wraps: tuple[bool, bool]
    view_cell: int

    @property
    def shape(self) -> tuple[int, int]:
        """A level that would fit in the window is stored whole."""
        columns, rows = (min(count, 2 * self.radius) for count in self.counts)
        return columns, rows

    def middles(self, view_cells: Ints) -> Ints:
        """The node corner (..., 2) nearest the middle of each view cell (..., 2)."""
        return ((2 * view_cells + 1) * self.view_cell + self.node_cells) // (2 * self.node_cells)

    def starts(self, view_cells: Ints) -> Ints:
        """The window's first node (..., 2), which may lie off the map."""
        return np.where(
            np.equal(self.shape, self.counts), 0, self.middles(view_cells) - self.radius
        )

    def places(self, view_cell: Ints, nodes: Ints) -> tuple[Ints, Bools]:
        """Where nodes (..., 2) come in a view cell's window, and whether they come in it at all."""
        at = nodes - self.starts(view_cell)
        at = np.where(self.wraps, at % self.counts, at)
        return at, ((at >= 0) & (at < self.shape)).all(axis=-1)


@dataclass(frozen=True)
class ViewCells:
    """How a map of (columns, rows) terrain `cells` is divided among eyes."""

    cells: tuple[int, int]
    wraps: tuple[bool, bool]
    #: Terrain cells along the side of a view cell: a power of two.
    size: int
    #: Metres over the ground, and under it, between which an eye belongs to its view cell.
    eye_height: float
    eye_depth: float

    @property
    def counts(self) -> tuple[int, int]:
        columns, rows = (-(-cells // self.size) for cells in self.cells)
        return columns, rows

    @cached_property
    def windows(self) -> tuple[Window, ...]:
        """From the root down to the leaves, or to nodes a quarter as wide as a view cell."""
        tree = Quadtree(self.cells)
        sides = [(level, tree.node_cells(level)) for level in range(tree.leaf_level + 1)]
        return tuple(
            Window(
                level,
                side,
                tree.counts(level),
                REACH + max(1, self.size // (2 * side)),
                self.wraps,
                self.size,
            )
            for level, side in sides
            if 4 * side >= self.size
        )

    @cached_property
    def record_bytes(self) -> int:
        """The size of one view cell's bits."""
        return -(-sum(math.prod(window.shape) for window in self.windows) // 8)


def plan_view_cells(terrain: Heightfield, settings: Settings, height_step: float) -> ViewCells:
    """View cells of the power of two of terrain cells that is nearest the setting."""
    cells = terrain.grid.cells
    wanted = (settings.view_cell or _DEFAULT_VIEW_CELL) / math.sqrt(math.prod(terrain.grid.spacing))
    size = min(1 << max(0, round(math.log2(wanted))), Quadtree(cells).node_cells(0))

    def count() -> int:
        return math.prod(-(-side // size) for side in cells)

    while settings.view_cell is None and (size < LEAF_CELLS or count() > _MOST_AUTOMATIC_CELLS):
        size *= 2
    if count() > MAX_VIEW_CELLS:
        raise InputError(
            f"A view_cell of {settings.view_cell} m makes {count():,} view cells, past the limit "
            f"of {MAX_VIEW_CELLS:,}. Make it larger."
        )
    # Readers measure from rounded heights, so an eye at either limit needs a step to spare.
    return ViewCells(cells, terrain.wraps, size, settings.eye_height + height_step, height_step)
