"""A heightfield rounded to its height step and measured, once for all that follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..parallel import map_threads
from .heightfield import Heightfield
from .meshes import Layout

_TILE_CELLS = 16
_BATCH_CELLS = 1 << 18  # enough for NumPy calls to outlast their overhead, and still fit in cache


@dataclass(frozen=True)
class Batch:
    """Neighbouring chunks of one row, which are worked on together."""

    row: int
    columns: range


class Survey:
    """Arrays here are padded to whole chunks: with the edge's heights, and with holes."""

    def __init__(self, terrain: Heightfield, layout: Layout, threads: int = 0) -> None:
        self.terrain, self.layout = terrain, layout
        size, (columns, rows) = layout.chunk_cells, layout.chunk_counts
        self.tile_cells = min(_TILE_CELLS, size)
        tiles = size // self.tile_cells
        #: Heights in steps.
        self.steps = np.empty((rows * size + 1, columns * size + 1), np.int32)
        self.holes = np.ones((rows * size, columns * size), bool)
        self.holes[: layout.grid.cells[1], : layout.grid.cells[0]] = terrain.holes
        #: For each chunk, the metres by which rounding moved a sample, at most.
        self.rounding = np.empty((rows, columns))
        #: For each tile, the least and greatest logic height, of the source or as rounded.
        self.tile_heights = np.empty((2, rows * tiles, columns * tiles))
        self.tile_has_ground = np.empty((rows * tiles, columns * tiles), bool)
        map_threads(self._survey_row, range(rows), threads)

    def batches(self, channels: int = 1) -> list[Batch]:
        """All chunks, row by row, for work that holds `channels` numbers for each sample."""
        columns, rows = self.layout.chunk_counts
        wanted = _BATCH_CELLS // min(channels, 2) // self.layout.chunk_cells**2
        width = min(max(wanted, 1), 1024)
        return [
            Batch(row, range(first, min(first + width, columns)))
            for row in range(rows)
            for first in range(0, columns, width)
        ]

    def _survey_row(self, row: int) -> None:
        size, step, tile = self.layout.chunk_cells, self.layout.height_step, self.tile_cells
        exact = self.terrain.heights[row * size : (row + 1) * size + 1] / step
        missing = size + 1 - len(exact), self.steps.shape[1] - exact.shape[1]
        if any(missing):
            exact = np.pad(exact, ((0, missing[0]), (0, missing[1])), "edge")
        rounded = np.rint(exact)
        low, high = (reduce_samples(rounded, tile, pick) for pick in (np.minimum, np.maximum))
        if max(-low.min(), high.max()) >= 2**30:
            raise InputError(
                f"The terrain is too tall for a height step of {step} m. Raise height_step and "
                "tolerance, or check height_range."
            )
        self.steps[row * size : (row + 1) * size + 1] = rounded
        moved = np.abs(np.subtract(exact, rounded, out=exact), out=exact)
        self.rounding[row] = reduce_samples(moved, size, np.maximum)[0] * step

        tiles = slice(row * len(low), (row + 1) * len(low))
        slack = np.repeat(self.rounding[row], size // tile)
        self.tile_heights[:, tiles] = low * step - slack, high * step + slack
        holes = self.holes[row * size : (row + 1) * size]
        self.tile_has_ground[tiles] = ~reduce_cells(holes, tile, np.logical_and)

    @cached_property
    def tile_boxes(self) -> Floats:
        """(2, rows, columns, 3): each tile's least and greatest (column, row, height)."""
        rows, columns = self.tile_has_ground.shape
        corners = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        cells = np.stack([corners, corners + 1]) * self.tile_cells
        cells = np.minimum(cells, self.layout.grid.cells)
        return np.concatenate([cells, self.tile_heights[..., None]], axis=-1)

    def per_chunk(self, tiles: Floats, pick: np.ufunc, neutral: float) -> Floats:
        """(rows, columns, ...) `pick` over the tiles of each chunk that have ground."""
        ground = self.tile_has_ground.reshape(tiles.shape[:2] + (1,) * (tiles.ndim - 2))
        count = self.layout.chunk_cells // self.tile_cells
        return reduce_cells(np.where(ground, tiles, neutral), count, pick)

    def steps_at(self, cells: Floats) -> Ints:
        """The rounded height of vertices at grid positions (n, 2), on samples or between them."""
        steps = np.rint(self.terrain.surface(cells) / self.layout.height_step).astype(np.int32)
        samples = cells.astype(np.intp)
        on_sample = (samples == cells).all(axis=1)
        return np.where(on_sample, self.steps[samples[:, 1], samples[:, 0]], steps)

    def samples_of(self, samples: Ints, batch: Batch) -> Ints:
        """A view (chunk, row, column) of a padded array of samples."""
        size = self.layout.chunk_cells
        start = samples[batch.row * size :, batch.columns.start * size :]
        down, across = samples.strides
        shape = len(batch.columns), size + 1, size + 1
        return np.lib.stride_tricks.as_strided(start, shape, (across * size, down, across))

    def holes_of(self, batch: Batch) -> Bools:
        """(row, column, chunk) of `holes`."""
        return cells_of(self.holes, batch, self.layout.chunk_cells)


def cells_of(cells: Bools, batch: Batch, size: int) -> Bools:
    """A view (row, column, chunk) of a padded array with `size` entries along a chunk."""
    first, stop = batch.columns.start * size, batch.columns.stop * size
    band = cells[batch.row * size : (batch.row + 1) * size, first:stop]
    return band.reshape(size, -1, size).swapaxes(1, 2)


def reduce_cells(cells: NDArray[Any], size: int, pick: np.ufunc) -> NDArray[Any]:
    """`pick` over each block of `size` × `size` entries."""
    rows = pick.reduce(cells.reshape(-1, size, *cells.shape[1:]), axis=1)
    return pick.reduceat(rows, np.arange(0, cells.shape[1], size), axis=1)


def reduce_samples(samples: NDArray[Any], size: int, pick: np.ufunc) -> NDArray[Any]:
    """`pick` over the samples of each block of `size` × `size` cells, its edges included."""
    rows = pick.reduce(samples[:-1].reshape(-1, size, samples.shape[1]), axis=1)
    rows = pick(rows, samples[size::size])
    inner = pick.reduceat(rows[:, :-1], np.arange(0, samples.shape[1] - 1, size), axis=1)
    return pick(inner, rows[:, size::size])
