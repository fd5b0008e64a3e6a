"""The outlines of what viewers could see, on the warped ground."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..terrain.heightfield import Heightfield
from ..visibility.fog.viewers import Viewer
from ..warp.stack import WarpStack
from .shapes import segments

_SIDE, _ARC = 16, 64  # steps along a straight side, and round an arc


def outline(viewer: Viewer) -> Floats:
    """(n, 2) logic points round its shape, ending where they begin. n is the same for all."""
    radius, half = viewer.radius, viewer.width / 2
    if viewer.shape == "rectangle":
        corners = np.array([0, radius, radius, 0, 0]) + 1j * half * np.array([-1, -1, 1, 1, -1])
        points = np.interp(np.linspace(0, 4, 2 * _SIDE + _ARC + 1), range(5), corners)
    elif viewer.shape == "cone" and viewer.angle < math.tau:
        out = np.linspace(0, radius, _SIDE, endpoint=False)
        turns = np.exp(1j * viewer.angle * np.linspace(-0.5, 0.5, _ARC + 1))
        points = np.concatenate([out * turns[0], radius * turns, out[::-1] * turns[-1]])
    else:
        points = radius * np.exp(1j * np.linspace(0, math.tau, 2 * _SIDE + _ARC + 1))
    points = points * np.exp(1j * viewer.heading)
    return np.column_stack([points.real, points.imag]) + viewer.position


def outlines(viewers: Sequence[Viewer], terrain: Heightfield, shown: WarpStack) -> Floats:
    """(n, 2, 3) warped segments. They go on round a loop, and stop at any other edge."""
    grid = terrain.grid
    cells = grid.to_cells(np.array([outline(viewer) for viewer in viewers]))
    cells = np.where(terrain.wraps, cells % grid.cells, cells)
    on_map = ((cells >= 0) & (cells <= grid.cells)).all(axis=-1)
    cells = cells.clip(0, grid.cells)
    lines = segments(shown.warp(grid.points(cells, terrain.surface(cells))), on_map)
    steps = np.abs(np.diff(segments(cells, on_map), axis=1))[:, 0]
    return lines[~((steps > np.divide(grid.cells, 2)) & terrain.wraps).any(axis=1)]
