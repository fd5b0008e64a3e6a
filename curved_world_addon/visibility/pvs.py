"""Questions to a baked PVS."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints, as_points
from ..errors import InputError
from ..terrain.heightfield import Grid
from .windows import PartWindows, ViewCells, Window, split_bits

_SLACK = 1e-7  # of a cell, for positions on the map's edge that were rounded on their way here


class Ground(Protocol):
    @property
    def grid(self) -> Grid: ...

    @property
    def wraps(self) -> tuple[bool, bool]: ...

    def height_at(self, logic_xy: ArrayLike) -> Floats: ...


class Store(Protocol):
    """Where a PVS's records are kept. A view cell is a column, a row and a storey."""

    storeys: int
    #: How many view cells were baked, and the size of all that is stored.
    baked_cells: int
    stored_bytes: int

    def heights(self, column: int, row: int, storey: int) -> Floats: ...

    def record(self, column: int, row: int, storey: int) -> Ints: ...

    def floor(self, column: int, row: int) -> float:
        """Of a terrain cell."""

    def read_baked(self) -> Bools: ...


@dataclass(frozen=True, eq=False)
class Pvs:
    """What may be seen from where. Positions are in logic space, and hidden is certain."""

    parts: PartWindows
    #: Whether an eye must also be within the eye height of `terrain`, as on a heightfield.
    follows_ground: bool
    terrain: Ground
    store: Store

    @property
    def view(self) -> ViewCells:
        return self.parts.view

    @cached_property
    def baked(self) -> Bools:
        """(rows, columns): the view cells that were baked. This reads and checks the whole file."""
        return self.store.read_baked()

    def is_visible(
        self, eye: ArrayLike, points: ArrayLike, player: ArrayLike | None = None
    ) -> Bools:
        """Whether `eye` (3,) may see the ground at each of `points` (n, 3) or (n, 2).

        False is certain. An eye that belongs to no view cell sees everything, and a point off the
        map is never culled. For `player`, see `view_cell_at`.
        """
        given = np.asarray(points, np.float64)
        xy = as_points(given, 2 if given.shape[-1:] == (2,) else 3)[..., :2]
        view_cell = self.view_cell_at(eye, player)
        if view_cell is None:
            return np.ones(xy.shape[:-1], bool)
        return ~self.hidden_ground(view_cell, xy)

    def view_cell_at(self, eye: ArrayLike, player: ArrayLike | None = None) -> Ints | None:
        """The (column, row, storey) that holds for a camera at `eye`, or None if none does.

        The `player` (3,) picks the column and the row while the camera is within its reach.
        """
        camera = _one_point(eye, "eye")
        position, on_map = self._on_map(camera[:2])
        stand, stands_on_map = position, on_map
        if player is not None:
            xy, size = _one_point(player, "player")[:2], np.array(self.view.cells)
            apart = position - self.terrain.grid.to_cells(xy)
            apart -= np.rint(apart / size) * size * self.view.wraps
            if math.hypot(*apart * self.terrain.grid.spacing) <= self.view.camera_reach:
                stand, stands_on_map = self._on_map(xy)
        if not (on_map and stands_on_map and self._is_in_air(position, camera[2])):
            return None
        column, row = (self._cell_of(stand) // self.view.size).tolist()
        for storey in range(self.store.storeys):
            low, high = self.store.heights(column, row, storey).tolist()
            if low <= camera[2] <= high:
                return np.array([column, row, storey])
        return None

    def hidden_ground(self, view_cell: Ints, logic_xy: Floats) -> Bools:
        """Whether all ground at each position (..., 2) is hidden."""
        positions, on_map = self._on_map(logic_xy)
        cells, hidden = self._cell_of(positions), np.zeros(on_map.shape, bool)
        for window, bits in self.hidden_nodes(view_cell):
            if bits.any():
                hidden |= window.read(
                    bits, view_cell, *np.moveaxis(cells, -1, 0) // window.node_cells
                )
        return hidden & on_map

    def hidden_nodes(self, view_cell: Ints) -> list[tuple[Window, Bools]]:
        """Each window from the root's, with the (rows, columns) of its nodes that are hidden."""
        record, windows = self._record(view_cell)[self.parts.record_bytes :], self.view.windows
        return list(zip(windows, split_bits(record, windows), strict=True))

    def hidden_chunks(self, view_cell: Ints) -> Bools:
        """(rows, columns) over the whole chunk grid: the chunks whose ground is hidden."""
        return self._hidden_parts(view_cell, "chunks")[0]

    def hidden_props(self, view_cell: Ints) -> Bools:
        """(rows, columns) over the whole chunk grid: the squares whose props are all hidden."""
        found = self._hidden_parts(view_cell, "props")
        return found[0] if found else np.zeros(self.parts.chunks.counts[::-1], bool)

    def hidden_far_nodes(self, view_cell: Ints) -> set[tuple[int, int, int]]:
        """The (depth, column, row) of the far-field nodes that are hidden, as in `FarFile.keys`."""
        return {
            (depth, column, row)
            for depth, hidden in enumerate(self._hidden_parts(view_cell, "far"))
            for row, column in np.argwhere(hidden).tolist()
        }

    def summary(self) -> dict[str, Any]:
        """The main figures, ready for JSON. It reads no view cell."""
        view, store, window = self.view, self.store, self.parts.near_window
        return {
            "view_cells": list(view.counts),
            "view_cell_size": [view.size * spacing for spacing in self.terrain.grid.spacing],
            "storeys": store.storeys,
            "baked_cells": store.baked_cells,
            "eye_height": round(view.eye_height - view.eye_depth, 6),
            "camera_reach": view.camera_reach,
            "near_window": list(window) if window else None,
            "levels": len(view.windows),
            "bytes": store.stored_bytes,
            "bytes_per_cell": round(store.stored_bytes / max(store.baked_cells, 1), 1),
        }

    def _record(self, view_cell: Ints) -> Ints:
        """Without a storey, that of the top one."""
        column, row, storey = (*np.asarray(view_cell).tolist(), 0)[:3]
        counts = (*self.view.counts, self.store.storeys)
        if not all(0 <= n < count for n, count in zip((column, row, storey), counts, strict=True)):
            raise InputError(f"There is no view cell {column, row, storey} among {counts}.")
        return self.store.record(column, row, storey)

    def _hidden_parts(self, view_cell: Ints, kind: str) -> list[Bools]:
        """(rows, columns) over the whole map, for each window of a kind."""
        bits = split_bits(self._record(view_cell)[: self.parts.record_bytes], self.parts.windows)
        return [
            window.read(own, np.asarray(view_cell), *np.indices(window.counts[::-1])[::-1])
            for (name, window), own in zip(self.parts.listed, bits, strict=True)
            if name == kind
        ]

    def _is_in_air(self, position: Floats, z: float) -> bool:
        """Whether an eye over a grid position is clear of all solids, and low enough."""
        if self.follows_ground:
            height = z - float(self.terrain.height_at(self.terrain.grid.to_logic(position)))
            if not -self.view.eye_depth <= height <= self.view.eye_height:
                return False
        return z >= self.store.floor(*self._cell_of(position).tolist())

    def _cell_of(self, positions: Floats) -> Ints:
        return positions.clip(0, np.subtract(self.view.cells, 1)).astype(np.intp)

    def _on_map(self, logic_xy: Floats) -> tuple[Floats, Bools]:
        """Grid positions, brought round any loop, and whether each is on the map."""
        size = np.array(self.view.cells)
        with np.errstate(invalid="ignore"):
            cells = self.terrain.grid.to_cells(logic_xy)
            cells = np.where(self.view.wraps, cells % size, cells)
        on_map = ((cells >= -_SLACK) & (cells <= size + _SLACK)).all(axis=-1)
        return np.where(on_map[..., None], cells, 0), on_map


def _one_point(point: ArrayLike, name: str) -> Floats:
    array = np.asarray(point, np.float64)
    if array.shape not in ((3,), (1, 3)):
        raise InputError(f"Expected one {name} of shape (3,), but got shape {array.shape}.")
    return array.ravel()
