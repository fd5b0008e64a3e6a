"""View cells, and the windows of nodes, chunks, props and far nodes that each has bits for."""

from __future__ import annotations

import math
from collections.abc import Iterable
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
    """Equal squares round a view cell, with a bit each. Pairs are (column, row)."""

    #: In the quadtree, or for far nodes their depth.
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
        """The node corner (..., 2) nearest the middle of each view cell (..., 2 or 3)."""
        doubled = (2 * view_cells[..., :2] + 1) * self.view_cell
        return (doubled + self.node_cells) // (2 * self.node_cells)

    def starts(self, view_cells: Ints) -> Ints:
        """The window's first node (..., 2), which may lie off the map."""
        return np.where(self.spans, 0, self.middles(view_cells) - self.radius)

    def round_loop(self, axis: int, nodes: Ints) -> Ints:
        """Columns or rows of nodes, or differences of them, brought round any loop."""
        return nodes % self.counts[axis] if self.wraps[axis] else nodes

    def nodes(self, view_cells: Ints) -> tuple[Ints, Ints]:
        """The columns (..., width) and rows (..., height) in it. Some may lie off the map."""
        starts = self.starts(view_cells)
        columns, rows = (
            self.round_loop(axis, starts[..., axis, None] + np.arange(self.shape[axis]))
            for axis in range(2)
        )
        return columns, rows

    def read(self, bits: Bools, view_cell: Ints, columns: Ints, rows: Ints) -> Bools:
        """Its (rows, columns) `bits` for nodes of the map. Those outside it have a clear one."""
        column, row = (
            self.round_loop(axis, nodes - start) + 1
            for axis, (nodes, start) in enumerate(
                zip((columns, rows), self.starts(view_cell), strict=True)
            )
        )
        bordered = np.pad(bits, 1)
        found: Bools = bordered.take(np.ravel_multi_index((row, column), bordered.shape, "clip"))
        return found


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
    #: Metres to the side of the player, who picks the view cell, that the camera may be.
    camera_reach: float = 0.0

    @property
    def counts(self) -> tuple[int, int]:
        columns, rows = (-(-cells // self.size) for cells in self.cells)
        return columns, rows

    @cached_property
    def windows(self) -> tuple[Window, ...]:
        """From the root down to the leaves, or to nodes a quarter as wide as a view cell."""
        tree = Quadtree(self.cells)
        sides = [(level, tree.node_cells(level)) for level in range(tree.leaf_level + 1)]
        return tuple(self.window(level, side) for level, side in sides if 4 * side >= self.size)

    def window(self, level: int, side: int, reach: int = REACH) -> Window:
        """That of the squares of `side` terrain cells within `reach` of them of a view cell."""
        columns, rows = (-(-cells // side) for cells in self.cells)
        radius = reach + max(1, self.size // (2 * side))
        return Window(level, side, (columns, rows), radius, self.wraps, self.size)

    @cached_property
    def record_bytes(self) -> int:
        """The size of one view cell's bits for nodes."""
        return _bytes_for(self.windows)


@dataclass(frozen=True)
class PartWindows:
    """The windows of what an engine draws whole: chunks, their props, and far nodes."""

    view: ViewCells
    chunk_cells: int
    has_props: bool
    #: (columns, rows) of chunks in the near window, or None where there is no far field.
    near_window: tuple[int, int] | None

    @cached_property
    def chunks(self) -> Window:
        return self.view.window(0, self.chunk_cells)

    @cached_property
    def far(self) -> tuple[Window, ...]:
        """By depth. A node that is drawn lies at most three of its size from the near window."""
        if self.near_window is None:
            return ()
        depths = range((max(self.chunks.counts) - 1).bit_length())  # the root is never drawn
        half = max(self.near_window) / 2
        return tuple(
            self.view.window(d, self.chunk_cells << d, min(math.ceil(half / 2**d) + 3, REACH))
            for d in depths
        )

    @cached_property
    def listed(self) -> tuple[tuple[str, Window], ...]:
        """Each with its kind, in the order of their bits."""
        props = [("props", self.chunks)] * self.has_props
        return ("chunks", self.chunks), *props, *(("far", window) for window in self.far)

    @cached_property
    def windows(self) -> tuple[Window, ...]:
        return tuple(window for _, window in self.listed)

    @cached_property
    def record_bytes(self) -> int:
        return _bytes_for(self.windows)


def split_bits(records: Ints, windows: Iterable[Window]) -> list[Bools]:
    """Each window's bits (..., rows, columns), from `records` (..., bytes)."""
    bits = np.unpackbits(np.asarray(records, np.uint8), axis=-1, bitorder="little").view(bool)
    found, stop = [], 0
    for window in windows:
        own = slice(stop, stop := stop + math.prod(window.shape))
        found.append(bits[..., own].reshape(*bits.shape[:-1], *window.shape[::-1]))
    return found


def _bytes_for(windows: Iterable[Window]) -> int:
    return -(-sum(math.prod(window.shape) for window in windows) // 8)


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
    eye_height = settings.eye_height + height_step
    return ViewCells(cells, terrain.wraps, size, eye_height, height_step, settings.camera_reach)
