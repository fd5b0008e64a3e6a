"""The fog's grid, and what the terrain is like in each of its cells."""

from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats
from ...errors import InputError
from ...terrain.freeform.source import MeshTerrain
from ...terrain.freeform.surfaces import highest
from ...terrain.heightfield import Grid, Heightfield
from .raster import SLACK, Wraps
from .sight_sweep import HEIGHT_STEPS, height_steps

MAX_SIDE, MAX_CELLS = 16_384, 1 << 26
_USUAL_CELL, _USUAL_SIDE, _USUAL_CELLS = 2.0, 8192, 1 << 22
_BAND = 1 << 16  # values worked on at a time, so that they stay in the cache


def _cut(size: tuple[float, float], wraps: Wraps, cell: float) -> tuple[list[int], list[float]]:
    closed = [length / max(round(length / cell), 1) for length in size]
    usual = closed[wraps.index(True)] if any(wraps) else cell
    sides = [side if loops else usual for side, loops in zip(closed, wraps, strict=True)]
    return np.ceil(np.divide(size, sides) - SLACK).clip(1).astype(int).tolist(), sides


def fog_grid(terrain: Grid, wraps: Wraps, cell: float | None) -> Grid:
    """Cells of about `cell` metres that cover the terrain, and go evenly round its loops."""
    (columns, rows), (across, along) = _cut(terrain.size, wraps, cell or _USUAL_CELL)
    side, count = (MAX_SIDE, MAX_CELLS) if cell else (_USUAL_SIDE, _USUAL_CELLS)
    larger = cell or _USUAL_CELL
    while max(columns, rows) > side or columns * rows > count:
        larger *= 2
        (columns, rows), (across, along) = _cut(terrain.size, wraps, larger)
    if cell and larger > cell:
        raise InputError(
            f"A fog cell of {cell:g} m is too small for this terrain: the limit is {MAX_SIDE:,} "
            f"cells a side and {MAX_CELLS:,} in all. A fog_cell of {larger:g} m would work."
        )
    return replace(terrain, cells=(columns, rows), spacing=(across, along))


def _bands(rows: int, width: int, size: int = _BAND) -> list[slice]:
    step = max(size // width, 1)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def _sampled(terrain: Heightfield | MeshTerrain, grid: Grid, at_corners: bool) -> Floats:
    """Heights at the cells' corners or middles, or NaN. A last cell is cut to the map."""
    lines = []
    for axis in (0, 1):
        scale = grid.spacing[axis] / terrain.grid.spacing[axis]
        edges = np.minimum(np.arange(grid.cells[axis] + 1) * scale, terrain.grid.cells[axis])
        lines.append(edges if at_corners else (edges[:-1] + edges[1:]) / 2)
    x, y = lines
    heights = np.empty((len(y), len(x)), np.float32)
    for band in _bands(len(y), len(x), _BAND if isinstance(terrain, Heightfield) else 1 << 22):
        cells = np.stack(np.meshgrid(x, y[band]), axis=-1)
        if isinstance(terrain, Heightfield):
            heights[band] = terrain.surface(cells)
            heights[band][terrain.holes[terrain.cell_of(cells)[::-1]]] = np.nan
        else:
            xy = terrain.grid.to_logic(cells).reshape(-1, 2)
            heights[band] = highest(terrain.positions, terrain.triangles, xy).reshape(-1, len(x))
    return heights


def ground_heights(terrain: Heightfield | MeshTerrain, grid: Grid) -> Floats:
    """(rows, columns) of the highest ground at each cell's middle: NaN where there is none.

    They are rounded down to the steps that sight works in, which halves their size on disk.
    """
    return (height_steps(_sampled(terrain, grid, False)) / HEIGHT_STEPS).astype(np.float32)


def ground_range(
    terrain: Heightfield | MeshTerrain, grid: Grid, middles: Floats
) -> tuple[Floats, Floats]:
    """The lowest and highest ground at each cell's middle and corners. Without any, all heights."""
    at = _sampled(terrain, grid, at_corners=True)
    low, high = middles.copy(), middles.copy()
    for corner in (at[:-1, :-1], at[:-1, 1:], at[1:, :-1], at[1:, 1:]):
        np.fmin(low, corner, out=low)
        np.fmax(high, corner, out=high)
    return np.nan_to_num(low, nan=-2e6), np.nan_to_num(high, nan=2e6)


def _steep_cells(terrain: Heightfield, gradient: float) -> Bools:
    """The terrain's own cells that have a steeper triangle, or a steeper step over a seam."""
    (columns, rows), (across, along) = terrain.grid.cells, terrain.grid.spacing
    steep, limit = np.zeros((rows, columns), bool), gradient**2 * (1 + 1e-6) + 1e-12
    for band in _bands(rows, columns):
        heights = terrain.heights[band.start : band.stop + 1]
        east, north = (
            (np.diff(heights, axis=1) / across) ** 2,
            (np.diff(heights, axis=0) / along) ** 2,
        )
        bottom, top, left, right = east[:-1], east[1:], north[:, :-1], north[:, 1:]
        row, column = np.nonzero(np.maximum(bottom, top) + np.maximum(left, right) > limit)
        bottom, top, left, right = (side[row, column] for side in (bottom, top, left, right))
        rising = terrain.rising(column, row + band.start)
        first, second = bottom + np.where(rising, right, left), top + np.where(rising, left, right)
        steep[band][row, column] = np.maximum(first, second) > limit
    for axis in np.flatnonzero(terrain.wraps).tolist():
        steps = (terrain.seam_steps(axis) / terrain.grid.spacing[axis]) ** 2 > limit
        (steep if axis else steep.T)[-1] |= steps[:-1] | steps[1:]
    return steep & ~terrain.holes


def steep_ground(terrain: Heightfield, grid: Grid, gradient: float) -> Bools:
    """(rows, columns): the cells that overlap a cell of the terrain steeper than `gradient`."""
    steep = _steep_cells(terrain, gradient)
    for axis in (1, 0):  # each pass works on rows, and then turns the array
        edges = np.arange(grid.cells[axis] + 1) * (grid.spacing[axis] / terrain.grid.spacing[axis])
        slack = SLACK * min(edges[1], 1)
        first, last = (
            at.astype(np.intp).clip(0, len(steep) - 1)
            for at in (edges[:-1] + slack, edges[1:] - slack)
        )
        merged = steep[first]
        for step in range(1, (last - first).max() + 1):
            merged |= steep[np.minimum(first + step, last)]
        steep = np.ascontiguousarray(merged.T)
    return steep
