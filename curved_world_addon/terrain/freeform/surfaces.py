"""A mesh seen from above: its highest ground."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, as_points
from ..heightfield import Heightfield, cells_touching
from .indexing import runs_in_blocks
from .meshes import Mesh
from .source import MeshTerrain

_BLOCK = 1 << 17
_SLACK = 1e-6  # metres by which a place may miss a triangle, so that a rim is ground


def highest(positions: Floats, triangles: Ints, xy: Floats) -> Floats:
    """The greatest height (n,) of the triangles over each of `xy` (n, 2), or NaN.

    The places are sorted into rows, and each triangle is tried on its span of each row.
    """
    heights = np.full(len(xy), -np.inf)
    low, high = positions[:, :2].min(axis=0) - _SLACK, positions[:, :2].max(axis=0) + _SLACK
    asked = np.flatnonzero(((xy >= low) & (xy <= high)).all(axis=1))
    if not len(asked):
        return np.full(len(xy), np.nan)
    (x, y), width = (xy[asked] - low).T, 2 * (high - low)[0] + 1
    levels = np.unique(y)
    stride = 1 if len(levels) ** 2 <= 4 * len(y) else -(-len(levels) // int(len(y) ** 0.5))
    bottoms = levels[::stride]
    tops = levels[np.minimum(np.arange(1, len(bottoms) + 1) * stride, len(levels)) - 1]
    keys = np.searchsorted(tops, y) * width + x
    order = np.argsort(keys, kind="stable")
    keys, asked, x, y = keys[order], asked[order], x[order], y[order]
    shifted = np.ascontiguousarray((positions - (*low, 0)).T)

    for start in range(0, len(triangles), _BLOCK):
        xs, ys, zs = shifted.take(triangles[start : start + _BLOCK].T, axis=1)
        dx, dy = xs[[1, 2, 0]] - xs, ys[[1, 2, 0]] - ys
        areas, sides = dx[0] * dy[1] - dy[0] * dx[1], np.hypot(dx, dy)
        first = np.searchsorted(tops, ys.min(axis=0) - _SLACK)
        counts = np.searchsorted(bottoms, ys.max(axis=0) + _SLACK, "right") - first
        for face, row in runs_in_blocks(counts * (np.abs(areas) > 1e-9 * sides.max(axis=0))):
            row = row + first[face]
            band = np.array([bottoms[row] - _SLACK, tops[row] + _SLACK])[:, None]
            shares = (band - ys[:, face]) / np.where(dy[:, face] == 0, 1e-30, dy[:, face])
            meets = (shares.max(axis=0) >= 0) & (shares.min(axis=0) <= 1)
            ends = xs[:, face] + np.clip(shares, 0, 1) * dx[:, face]
            west = np.where(meets, ends, np.inf).min(axis=(0, 1)) - 2 * _SLACK
            east = np.where(meets, ends, -np.inf).max(axis=(0, 1)) + 2 * _SLACK
            since, until = np.searchsorted(keys, row * width + np.array([west, east]))
            for span, place in runs_in_blocks(np.maximum(until - since, 0)):
                at, of = since[span] + place, face[span]
                inward = dx[:, of] * (y[at] - ys[:, of]) - dy[:, of] * (x[at] - xs[:, of])
                inward *= np.sign(areas[of])
                inside = (inward >= -_SLACK * sides[:, of]).all(axis=0)
                weights = np.maximum(inward[[1, 2, 0]], 0)
                found = (weights * zs[:, of]).sum(axis=0) / weights.sum(axis=0)
                np.maximum.at(heights, asked[at[inside]], found[inside])
    return np.where(heights > -np.inf, heights, np.nan)


def height_at(meshes: Iterable[Mesh], logic_xy: ArrayLike) -> Floats:
    """Heights (...) of the highest of `meshes` at logic (..., 2): NaN where there is none."""
    xy = as_points(logic_xy, 2)
    places = xy.reshape(-1, 2)
    heights = np.full(len(places), np.nan)
    for mesh in meshes:
        heights = np.fmax(heights, highest(mesh.positions, mesh.triangles, places))
    return heights.reshape(xy.shape[:-1])


def top_surface(terrain: MeshTerrain) -> Heightfield:
    """The highest ground at each sample of the grid. A cell with a corner over none is a hole."""
    grid = terrain.grid
    columns, rows = (np.arange(cells + 1) for cells in grid.cells)
    bands = []
    for band in np.array_split(rows, -(-len(rows) * len(columns) // 2**22)):
        xy = grid.to_logic(np.stack(np.meshgrid(columns, band), axis=-1)).reshape(-1, 2)
        bands.append(highest(terrain.positions, terrain.triangles, xy).reshape(len(band), -1))
    heights = np.concatenate(bands)
    voids = np.isnan(heights)
    heights[voids] = terrain.used_positions[:, 2].mean()
    return Heightfield(grid, heights, cells_touching(voids), wraps=terrain.wraps)
