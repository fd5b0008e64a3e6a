"""The meshes that a terrain is drawn with, as they are built and as they are read back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from .heightfield import Grid
from .normals import decode_normals

#: A vertex lies on a lattice of this many steps to a cell, so that cells can be subdivided.
SUBDIVISION_BITS = 14
CELL = 1 << SUBDIVISION_BITS
#: A whole chunk is this many parts of its tiles, each way.
TILE_PARTS = 8


@dataclass(frozen=True)
class Layout:
    """How a zone's terrain is cut up and drawn."""

    grid: Grid
    chunk_cells: int
    #: Heights are whole multiples of this many metres, counted from zero.
    height_step: float
    #: For each LOD, the bound in metres on its warped distance from the warped source.
    tolerances: tuple[float, ...]
    #: LOD n may be drawn when the warped eye is at least `distances[n]` from the chunk's warped
    #: bounds. A finer one may always be drawn.
    distances: tuple[float, ...]
    #: Whether every LOD keeps LOD 0's border vertices, and so needs no skirts.
    stitched: bool = False

    @property
    def chunk_counts(self) -> tuple[int, int]:
        """(columns, rows) of chunks. The last each way may be cut short by the map's edge."""
        columns, rows = (-(-cells // self.chunk_cells) for cells in self.grid.cells)
        return columns, rows

    def border_lines(self, axis: int) -> list[int]:
        """The columns (axis 0) or rows of samples on which chunks begin or end."""
        return [*range(0, self.grid.cells[axis], self.chunk_cells), self.grid.cells[axis]]

    def next_chunk(
        self, index: tuple[int, int], axis: int, wraps: tuple[bool, bool]
    ) -> tuple[tuple[int, int], bool]:
        """The chunk to the east (axis 0) or north, perhaps off the map; and if over a seam."""
        seam = wraps[axis] and index[axis] + 1 == self.chunk_counts[axis]
        step = 0 if seam else index[axis] + 1
        return ((index[0], step) if axis else (step, index[1])), seam

    def chunk_extent(self, index: tuple[int, int]) -> tuple[int, int]:
        """(columns, rows) of cells in the chunk at (column, row)."""
        columns, rows = (
            min(self.chunk_cells, cells - at * self.chunk_cells)
            for cells, at in zip(self.grid.cells, index, strict=True)
        )
        return columns, rows

    def tile_parts(self, index: tuple[int, int]) -> tuple[int, int]:
        """The eighths of a whole tile that a chunk takes each way. A short chunk's round up."""
        columns, rows = (-(-TILE_PARTS * n // self.chunk_cells) for n in self.chunk_extent(index))
        return columns, rows

    def tile_uv(self, index: tuple[int, int], places: Floats) -> Floats:
        """Where (n, 2) places in a chunk, from 0 to 1, are in its tiles, past the gutter."""
        parts = np.array(self.tile_parts(index))
        return (0.5 + places * parts) / (parts + 1)

    def chunk_slices(self, index: tuple[int, int]) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """The chunk's part of a (rows, columns) array of cells, and of one of samples."""
        starts = index[1] * self.chunk_cells, index[0] * self.chunk_cells
        cells, samples = (
            tuple(slice(start, start + self.chunk_cells + extra) for start in starts)
            for extra in (0, 1)
        )
        return cells, samples


@dataclass(frozen=True, eq=False)
class Lod:
    """One chunk at one level of detail. Triangles run anticlockwise seen from outside."""

    layout: Layout
    chunk_index: tuple[int, int]
    level: int
    #: (3, n): column and row from the chunk's south-west corner, `CELL` to a cell, and height in
    #: steps. The surface's vertices come first, then those that only skirts use.
    lattice: Ints
    #: (2, n): see `normals.encode_normals`.
    packed_normals: Ints
    #: (m, 3) vertex indices of the surface.
    triangles: Ints
    #: (k, 3) vertex indices of the skirts.
    skirt_triangles: Ints

    @property
    def tolerance(self) -> float:
        return self.layout.tolerances[self.level]

    @property
    def cells(self) -> Floats:
        """(n, 2) grid positions."""
        return self.lattice[:2].T / CELL + np.multiply(self.chunk_index, self.layout.chunk_cells)

    @cached_property
    def positions(self) -> Floats:
        """(n, 3) in logic space."""
        return self.layout.grid.points(self.cells, self.lattice[2] * self.layout.height_step)

    @cached_property
    def normals(self) -> Floats:
        """(n, 3) unit vectors in logic space, those of the uncut terrain."""
        return decode_normals(self.packed_normals)

    @property
    def places(self) -> Floats:
        """(n, 2) in the chunk, from (0, 0) at its south-west corner to (1, 1)."""
        return self.lattice[:2].T / CELL / self.layout.chunk_extent(self.chunk_index)

    @property
    def tile_uv(self) -> Floats:
        """(n, 2) in the chunk's textures, whose origin is at the bottom left."""
        return self.layout.tile_uv(self.chunk_index, self.places)

    @property
    def uv(self) -> Floats:
        """(n, 2) for tiling materials: the logic position in metres."""
        return self.positions[:, :2]


@dataclass(frozen=True, eq=False)
class ChunkMeshes:
    """All LODs of one chunk, finest first."""

    index: tuple[int, int]
    lods: tuple[Lod, ...]
    #: (2, 3) minimum and maximum, which hold the source surface and every LOD with its skirts.
    logic_bounds: Floats
    warped_bounds: Floats


def outward(bounds: Floats, *alongside: Floats) -> Floats:
    """(2, 3) bounds rounded out to millimetres, with room for an engine that warps in float32.

    `alongside` are other coordinates that the engine works with, whose size sets its precision too.
    """
    largest = max(np.abs(points).max() for points in (bounds, *alongside))
    room = max(1e-3, 4 * float(np.spacing(np.float32(largest))))
    return (
        np.array([np.floor((bounds[0] - room) * 1000), np.ceil((bounds[1] + room) * 1000)]) / 1000
    )
