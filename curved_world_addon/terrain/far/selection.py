"""Which far-field nodes are drawn round a near window.

A node of depth d merges 2^d × 2^d chunks. From the root down, a node gives way to its children if
it overlaps the window grown by `margin(d)` chunks. Chunk-sized nodes inside the window are dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bools, Ints, as_points
from ..meshes import Layout


def margin(depth: int) -> int:
    """The fewest chunks between the window and a drawn node of this depth."""
    return (1 << depth) // 2 - (depth > 0)


def window_chunks(layout: Layout, metres: float) -> tuple[int, int]:
    """(columns, rows) of chunks in a near window about `metres` wide."""
    chunk_size = np.multiply(layout.grid.spacing, layout.chunk_cells)
    # In a window of one chunk, the player could walk right up to the far field.
    columns, rows = np.maximum(np.rint(metres / chunk_size), 2).astype(int).tolist()
    return columns, rows


@dataclass(frozen=True)
class FarTree:
    layout: Layout
    wraps: tuple[bool, bool]
    #: (columns, rows) of chunks in the near window that the triangle budget holds for.
    window: tuple[int, int]

    @property
    def depths(self) -> range:
        return range((max(self.layout.chunk_counts) - 1).bit_length() + 1)

    def counts(self, depth: int) -> tuple[int, int]:
        """(columns, rows) of the nodes of a depth."""
        columns, rows = (-(-count >> depth) for count in self.layout.chunk_counts)
        return columns, rows

    def window_at(self, logic_xy: ArrayLike) -> tuple[int, int]:
        """The first chunk of the window that is centred nearest a logic position."""
        chunks = self.layout.grid.to_cells(as_points(logic_xy, 2)) / self.layout.chunk_cells
        column, row = np.floor(chunks - np.divide(self.window, 2) + 0.5).astype(int).tolist()
        return column, row

    def _overlaps(self, axis: int, depth: int, starts: Ints, size: int) -> Bools:
        """(window, node) along one axis."""
        count = self.layout.chunk_counts[axis]
        offsets = np.arange(count) - (starts[:, None] - margin(depth))
        offsets = offsets % count if self.wraps[axis] else offsets
        chunks = (offsets >= 0) & (offsets < size + 2 * margin(depth))
        return np.logical_or.reduceat(chunks, np.arange(0, count, 1 << depth), axis=1)

    def _choices(self, axis: int, depth: int, starts: Ints, size: int) -> tuple[Bools, Bools]:
        """(window, node) along one axis: whether the parent gives way, and whether it does."""
        own = self._overlaps(axis, depth, starts, size)
        if depth == self.depths[-1]:
            return np.ones_like(own), own
        parents = self._overlaps(axis, depth + 1, starts, size)
        return parents.repeat(2, axis=1)[:, : own.shape[1]], own

    def drawn(
        self, start: tuple[int, int], size: tuple[int, int] | None = None
    ) -> list[tuple[int, int, int]]:
        """(depth, column, row) of the nodes round the window of `size` chunks from `start`."""
        nodes = []
        for depth in self.depths:
            (reached_x, split_x), (reached_y, split_y) = (
                self._choices(axis, depth, np.array([start[axis]]), (size or self.window)[axis])
                for axis in (0, 1)
            )
            chosen = (reached_y.T & reached_x) & ~(split_y.T & split_x)
            nodes += [(depth, column, row) for row, column in np.argwhere(chosen).tolist()]
        return nodes

    def most_drawn(self, costs: Sequence[Ints]) -> int:
        """The greatest sum of each depth's (rows, columns) `costs`, over all windows."""
        # A window wider than the map cuts it in no way that one just as wide does not.
        counts = self.layout.chunk_counts
        sizes = np.minimum(self.window, counts).tolist()
        starts = [np.arange(1 - size, count) for size, count in zip(sizes, counts, strict=True)]
        total = np.zeros((len(starts[1]), len(starts[0])))
        for depth, cost in zip(self.depths, costs, strict=True):
            x, y = (self._choices(a, depth, starts[a], sizes[a]) for a in (0, 1))
            for sign, along_x, along_y in zip((1.0, -1.0), x, y, strict=True):
                total += along_y @ (sign * cost) @ along_x.T
        return round(total.max())
