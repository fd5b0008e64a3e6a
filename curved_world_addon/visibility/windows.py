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
from ..warp.stack import WarpStack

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

    @cached_property
    def spans(self) -> Bools:
        """The axes along which it reaches the whole map from any view cell, and is just the map."""
        return np.less_equal(self.counts, self.radius * np.add(self.wraps, 1))

    @cached_property
    def shape(self) -> tuple[int, int]:
        columns, rows = np.where(self.spans, self.counts, 2 * self.radius).tolist()
        return columns, rows

    def middles(self, view_cells: Ints) -> Ints:
        """The node corner (..., 2) nearest the middle of each view cell (..., 2)."""
        return ((2 * view_cells + 1) * self.view_cell + self.node_cells) // (2 * self.node_cells)

    def starts(self, view_cells: Ints) -> Ints:
        """The window's first node (..., 2), which may lie off the map."""
        return np.where(self.spans, 0, self.middles(view_cells) - self.radius)

    def round_loop(self, axis: int, nodes: Ints) -> Ints:
        """Columns or rows of nodes, or differences of them, brought round any loop."""
        return nodes % self.counts[axis] if self.wraps[axis] else nodes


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


def plan_view_cells(
    terrain: Heightfield, stack: WarpStack, settings: Settings, height_step: float
) -> ViewCells:
    """View cells of the power of two of terrain cells that is nearest the setting."""
    cells = terrain.grid.cells
    # A view cell culls nothing if the ground turns far within it.
    limits = [abs(radius) / 8 for k in stack.kernels if not k.is_local for radius in k.radii]
    metres = settings.view_cell or min([_DEFAULT_VIEW_CELL, *limits])
    wanted = metres / math.sqrt(math.prod(terrain.grid.spacing))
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
