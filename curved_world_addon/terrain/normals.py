"""Normals of the uncut terrain, and how they are packed."""

import math

import numpy as np

from ..arrays import Floats, Ints, unit
from .heightfield import Heightfield

_FULL_SCALE = 511


class Slopes:
    """Central differences of the source heights, so that a place has one normal in every mesh.

    They are one-sided at the map's edge and beside a hole, and run on across a closed seam.
    """

    def __init__(self, terrain: Heightfield) -> None:
        self.terrain = terrain
        self.has_holes = bool(terrain.holes.any())
        self._ground = terrain.has_ground_at_samples.ravel() if self.has_holes else None

    def _along(self, axis: int, place: Ints, index: Ints) -> Floats:
        """Rise per metre along a grid axis, at the samples with flat `index`."""
        terrain = self.terrain
        last, stride = terrain.grid.cells[axis], terrain.heights.shape[1] if axis else 1
        heights = terrain.heights.ravel()
        before, after = index - stride, index + stride
        slope = heights.take(after, mode="clip") - heights.take(before, mode="clip")
        special = (place == 0) | (place == last)
        if self._ground is not None:
            special |= ~(
                self._ground.take(before, mode="clip") & self._ground.take(after, mode="clip")
            )

        # Sum the cell before and the cell after, each as far as it exists.
        which = np.flatnonzero(special)
        place, line = place[which], index[which] - place[which] * stride
        rise, sides = np.zeros((2, len(which)))
        for cell in (place - 1, place):
            exists = terrain.wraps[axis] | ((cell >= 0) & (cell < last))
            start = line + cell % last * stride
            if self._ground is not None:
                exists &= self._ground[start] & self._ground[start + stride]
            rise += (heights[start + stride] - heights[start]) * exists
            sides += exists
        slope[which] = 2 * rise / np.maximum(sides, 1)
        return slope.astype(np.float32) * np.float32(0.5 / terrain.grid.spacing[axis])

    def at_samples(self, column: Ints, row: Ints) -> Floats:
        """(2, n) rise per metre along logic X and Y."""
        grid = self.terrain.grid
        index = row.astype(np.intp) * (grid.cells[0] + 1) + column
        u, v = self._along(0, column, index), self._along(1, row, index)
        for axis in np.flatnonzero(self.terrain.wraps).tolist():
            # A seam's two edges may differ in height, and must still agree on their slope along it.
            across, along, slope = (row, column, u) if axis else (column, row, v)
            stride = grid.cells[0] + 1 if axis else 1
            seam = np.flatnonzero(across % grid.cells[axis] == 0)
            first = index[seam] - across[seam] * stride
            edges = np.stack([first, first + grid.cells[axis] * stride])
            ground = np.ones(edges.shape) if self._ground is None else self._ground[edges]
            slopes = np.stack([self._along(1 - axis, along[seam], edge) for edge in edges])
            slope[seam] = (slopes * ground).sum(axis=0) / np.maximum(ground.sum(axis=0), 1)
        if grid.heading:
            cosine, sine = math.cos(grid.heading), math.sin(grid.heading)
            u, v = u * cosine - v * sine, u * sine + v * cosine
        return np.stack([u, v])

    def at(self, cells: Floats) -> Floats:
        """The same at any grid positions (n, 2), blended from the samples round each."""
        column, row = self.terrain.cell_of(cells)
        u, v = (cells - np.stack([column, row], axis=1)).T.astype(np.float32)
        south, north = (
            self.at_samples(column, r) * (1 - u) + self.at_samples(column + 1, r) * u
            for r in (row, row + 1)
        )
        return south * (1 - v) + north * v


def encode_normals(slope_x: Floats, slope_y: Floats) -> Ints:
    """(2, n) from the ground's rise per metre along logic X and Y.

    The normal is projected onto the octahedron |x| + |y| + |z| = 1, and its x and y are kept to ten
    bits, which is within 0.25°.
    """
    scale = -_FULL_SCALE / (1 + np.abs(slope_x) + np.abs(slope_y))
    return np.rint([slope_x * scale, slope_y * scale]).astype(np.int16)


def decode_normals(packed: Ints) -> Floats:
    """(n, 3) unit vectors."""
    x, y = packed / _FULL_SCALE
    return unit(np.stack([x, y, np.maximum(1 - np.abs(x) - np.abs(y), 0)], axis=1))
