"""One image over a whole heightfield, painted a region at a time and cut into a tile a chunk.

Each texel is painted once, and a tile's gutter copies its neighbours' texels. So two tiles agree on
their border exactly, under any filter. The gutter is half of one of the chunk's eight parts (see
`Layout.tile_parts`), which keeps neighbours' texels aligned as mipmaps halve them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats, Ints
from ..errors import InputError
from ..parallel import Progress, no_progress
from ..terrain.meshes import TILE_PARTS, Layout

Index = tuple[int, int]
#: (rows, columns, channels), south first.
Image = NDArray[Any]

MOST_TEXELS_A_SIDE = 4096  # of a chunk
_ALIGNED_SIDE = 128  # its gutter of 8 texels halves down to the half texel that straddles a border


def tile_cells(layout: Layout) -> Floats:
    """(2,) the cells along a whole tile: a chunk's, or fewer on a map that is shorter than one."""
    return np.divide(layout.chunk_extent((0, 0)), layout.tile_parts((0, 0))) * TILE_PARTS


@dataclass(frozen=True)
class Region:
    """A block of whole chunks, and its texels in the zone's image."""

    chunks: tuple[Index, ...]
    columns: range
    rows: range


@dataclass(frozen=True)
class TileGrid:
    """Where the texels of a zone's image lie. Texel (0, 0) is in the south-west."""

    layout: Layout
    wraps: tuple[bool, bool]
    #: Texels along a whole chunk, by axis, without gutters.
    sides: tuple[int, int]

    @classmethod
    def at_density(cls, layout: Layout, wraps: tuple[bool, bool], density: float) -> TileGrid:
        """The coarsest with `density` texels a metre, give or take a tenth."""
        wanted = 0.9 * density * tile_cells(layout) * layout.grid.spacing
        columns, rows = (
            math.ceil(side / _ALIGNED_SIDE) * _ALIGNED_SIDE
            if side > _ALIGNED_SIDE
            else 2 ** math.ceil(math.log2(max(side, 2 * TILE_PARTS)))
            for side in wanted
        )
        grid = cls(layout, wraps, (columns, rows))
        if (side := max(grid.borders(axis)[1] for axis in (0, 1))) > MOST_TEXELS_A_SIDE:
            raise InputError(
                f"At {density:g} texels a metre, a chunk's tile needs {side:,} "
                f"texels a side, and the limit is {MOST_TEXELS_A_SIDE:,}. Lower the density, or "
                "use smaller chunks."
            )
        return grid

    @property
    def texel(self) -> float:
        """Metres along the longest side of a texel."""
        return float(np.max(tile_cells(self.layout) * self.layout.grid.spacing / self.sides))

    def gutter(self, axis: int) -> int:
        return self.sides[axis] // (2 * TILE_PARTS)

    def borders(self, axis: int) -> Ints:
        """The texel at which each chunk begins along an axis, and then the image's size."""
        count = self.layout.chunk_counts[axis]
        last = self.layout.tile_parts((count - 1, count - 1))[axis] * 2 * self.gutter(axis)
        return np.cumsum([0, *[self.sides[axis]] * (count - 1), last])

    @property
    def size(self) -> tuple[int, int]:
        """(columns, rows) of the zone's image."""
        return int(self.borders(0)[-1]), int(self.borders(1)[-1])

    def to_cells(self, axis: int, texels: ArrayLike) -> Floats:
        """Grid positions of places in the image. The middle of texel n is at n + 0.5.

        Past the map's edge it goes on: round the loop, or else at the edge chunk's scale.
        """
        return self._mapped(axis, texels, self.borders(axis), self.layout.border_lines(axis))

    def to_texels(self, axis: int, cells: ArrayLike) -> Floats:
        """The inverse of `to_cells`."""
        return self._mapped(axis, cells, self.layout.border_lines(axis), self.borders(axis))

    def _mapped(self, axis: int, given: ArrayLike, knots: Any, values: Any) -> Floats:
        at = np.asarray(given, float)
        if self.wraps[axis]:
            laps, rest = np.divmod(at, knots[-1])
            return np.interp(rest, knots, values) + laps * values[-1]
        slopes = np.diff(values) / np.diff(knots)
        beyond = np.minimum(at, 0) * slopes[0] + np.maximum(at - knots[-1], 0) * slopes[-1]
        return np.interp(at, knots, values) + beyond

    def on_map(self, axis: int, texels: Ints) -> Ints:
        """The texels that stand for any past the edge: those round the loop, or the edge's."""
        size = self.size[axis]
        return texels % size if self.wraps[axis] else texels.clip(0, size - 1)

    def texels_of(self, index: Index) -> tuple[Ints, Ints]:
        """The columns and the rows of the zone's image that make a tile, gutters included."""
        columns, rows = (
            self.on_map(axis, np.arange(start - self.gutter(axis), stop + self.gutter(axis)))
            for axis in (0, 1)
            for start, stop in [self.borders(axis)[index[axis] : index[axis] + 2]]
        )
        return columns, rows

    def regions(self, most_texels_a_side: int) -> list[Region]:
        """Blocks of about equal size that cover the map, row by row. Each has at least a chunk."""
        columns, rows = (
            np.array_split(np.arange(count), -(-count // max(most_texels_a_side // side, 1)))
            for count, side in zip(self.layout.chunk_counts, self.sides, strict=True)
        )
        across, along = self.borders(0), self.borders(1)
        return [
            Region(
                tuple((int(x), int(y)) for y in ys for x in xs),
                range(across[xs[0]], across[xs[-1] + 1]),
                range(along[ys[0]], along[ys[-1] + 1]),
            )
            for ys in rows
            for xs in columns
        ]

    def neighbourhood(self, index: Index) -> set[Index]:
        """A chunk, and those that its gutter takes texels from."""
        columns, rows = (
            {(at + step) % count for step in (-1, 0, 1) if wraps or 0 <= at + step < count}
            for at, count, wraps in zip(index, self.layout.chunk_counts, self.wraps, strict=True)
        )
        return {(column, row) for column in columns for row in rows}


def cut_tiles(
    grid: TileGrid,
    chunks: Iterable[Index],
    paint: Callable[[Region], Image],
    most_texels_a_side: int = 1024,
    progress: Progress = no_progress,
) -> Iterator[list[tuple[Index, Image]]]:
    """The tiles of `chunks`: after each region, those that it completes.

    `paint` gives a region's texels, all of them: under holes too, where filtering reaches. It is
    not asked for a region that no tile needs. Only the tiles round the unpainted part are held.
    """
    awaited = {index: grid.neighbourhood(index) for index in chunks}
    needed = set().union(*awaited.values())
    regions = [r for r in grid.regions(most_texels_a_side) if needed.intersection(r.chunks)]
    started: dict[Index, Image] = {}
    for number, region in enumerate(regions, 1):
        image, finished = paint(region), []
        reached = set().union(*map(grid.neighbourhood, region.chunks))
        for index in sorted(reached.intersection(awaited)):
            columns, rows = grid.texels_of(index)
            if index not in started:
                started[index] = np.zeros((len(rows), len(columns), image.shape[2]), image.dtype)
            (to_rows, from_rows), (to_columns, from_columns) = (
                (inside, texels[inside] - span.start)
                for texels, span in ((rows, region.rows), (columns, region.columns))
                for inside in [np.flatnonzero((texels >= span.start) & (texels < span.stop))]
            )
            started[index][np.ix_(to_rows, to_columns)] = image[np.ix_(from_rows, from_columns)]
            awaited[index].difference_update(region.chunks)
            if not awaited[index]:
                finished.append((index, started.pop(index)))
        yield finished
        progress(number / len(regions))
