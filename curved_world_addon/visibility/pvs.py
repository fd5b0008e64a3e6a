"""Questions to a baked PVS."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints, as_points
from ..errors import InputError
from ..terrain.heightfield import Heightfield
from .windows import ViewCells, Window

_SLACK = 1e-7  # of a cell, for positions on the map's edge that were rounded on their way here


@dataclass(frozen=True, eq=False)
class Pvs:
    """Which ground may be seen from where. Positions are in logic space."""

    view: ViewCells
    terrain: Heightfield
    #: The bytes of the view cell at (column, row).
    record: Callable[[int, int], Ints]
    #: The size of all records as they are stored.
    stored_bytes: int
    #: (columns, rows) of the chunk grid.
    chunk_counts: tuple[int, int] = (1, 1)

    def is_visible(self, eye: ArrayLike, points: ArrayLike) -> Bools:
        """Whether `eye` (3,) may see the ground at each of `points` (n, 3) or (n, 2).

        False is certain. An eye that belongs to no view cell sees everything, and a point off the
        map is never culled.
        """
        given = np.asarray(points, np.float64)
        xy = as_points(given, 2 if given.shape[-1:] == (2,) else 3)[..., :2]
        view_cell = self.view_cell_at(eye)
        if view_cell is None:
            return np.ones(xy.shape[:-1], bool)
        positions, on_map = self._on_map(xy)
        cells = self.terrain.cell_of(positions)
        hidden = np.zeros(on_map.shape, bool)
        for window, bits in self.hidden_nodes(view_cell):
            if bits.any():
                column, row = (
                    window.round_loop(axis, cells[axis] // window.node_cells - start) + 1
                    for axis, start in enumerate(window.starts(view_cell))
                )
                # Whatever lies outside the window lands on a border of clear bits.
                bordered = np.pad(bits, 1)
                at = np.ravel_multi_index((row, column), bordered.shape, mode="clip")
                hidden |= bordered.take(at)
        return ~(hidden & on_map)

    def view_cell_at(self, eye: ArrayLike) -> Ints | None:
        """The eye's (column, row), or None off the map, over a hole, too high or underground."""
        eye = np.asarray(eye, np.float64)
        if eye.shape not in ((3,), (1, 3)):
            raise InputError(f"Expected one eye of shape (3,), but got shape {eye.shape}.")
        position, on_map = self._on_map(eye.reshape(1, 3)[:, :2])
        height = eye.flat[2] - self.terrain.height_at(self.terrain.grid.to_logic(position))[0]
        if not (on_map[0] and -self.view.eye_depth <= height <= self.view.eye_height):
            return None
        return np.concatenate(self.terrain.cell_of(position)) // self.view.size

    def hidden_nodes(self, view_cell: Ints) -> list[tuple[Window, Bools]]:
        """Each window from the root's, with the (rows, columns) of its nodes that are hidden."""
        record = np.asarray(self.record(*view_cell.tolist()), np.uint8)
        bits = np.unpackbits(record, bitorder="little").view(bool)
        found, start = [], 0
        for window in self.view.windows:
            stop = start + math.prod(window.shape)
            found.append((window, bits[start:stop].reshape(window.shape[::-1])))
            start = stop
        return found

    def hidden_chunks(self, view_cell: Ints) -> Bools:
        """(rows, columns) over the whole chunk grid: the chunks whose ground is hidden."""
        return np.zeros(self.chunk_counts[::-1], bool)

    def hidden_props(self, view_cell: Ints) -> Bools:
        """(rows, columns) over the whole chunk grid: the squares whose props are all hidden."""
        return np.zeros(self.chunk_counts[::-1], bool)

    def hidden_far_nodes(self, view_cell: Ints) -> set[tuple[int, int, int]]:
        """The (depth, column, row) of the far-field nodes that are hidden, as in `FarFile.keys`."""
        return set()

    def summary(self) -> dict[str, Any]:
        """The main figures, ready for JSON. It reads no view cell."""
        view = self.view
        return {
            "view_cells": list(view.counts),
            "view_cell_size": [view.size * spacing for spacing in self.terrain.grid.spacing],
            "eye_height": round(view.eye_height - view.eye_depth, 6),
            "levels": len(view.windows),
            "bytes_per_cell": round(self.stored_bytes / math.prod(view.counts), 1),
        }

    def check(self) -> None:
        """Reads every view cell, and raises `FormatError` if one is damaged."""
        for row, column in np.ndindex(self.view.counts[::-1]):
            self.record(column, row)

    def _on_map(self, logic_xy: Floats) -> tuple[Floats, Bools]:
        """Grid positions, brought round any loop, and whether each is on the map."""
        size = np.array(self.view.cells)
        with np.errstate(invalid="ignore"):
            cells = self.terrain.grid.to_cells(logic_xy)
            cells = np.where(self.view.wraps, cells % size, cells)
        on_map = ((cells >= -_SLACK) & (cells <= size + _SLACK)).all(axis=-1)
        return np.where(on_map[..., None], cells, 0), on_map
