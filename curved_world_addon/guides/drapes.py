"""Triangles that lie on the ground, and the masks that are painted on them."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..terrain.freeform.subdivision import NEXT, split_edges
from ..terrain.heightfield import Grid, Heightfield
from .shapes import Colour

MOST_TRIANGLES = 2 * 1024 * 1024
_LEAST_STEPS = 96  # along the longer side, so that large faces bend with the warp


@dataclass(frozen=True, eq=False)
class Drape:
    #: (n, 3) in logic space, and (m, 3) indices of them.
    positions: Floats
    triangles: Ints


def _coarser(terrain: Heightfield, step: int) -> tuple[Floats, Bools]:
    """Logic points at every `step`th sample, high enough to clear the ground, and their holes."""
    columns, rows = (np.append(np.arange(0, n, step), n) for n in terrain.grid.cells)
    heights, holes = terrain.heights, terrain.holes
    for axis, stops in enumerate((rows, columns)):
        holes = np.logical_and.reduceat(holes, stops[:-1], axis)
        tops = np.maximum.reduceat(heights, stops[:-1], axis)
        tops = np.maximum(tops, heights.take(stops[1:], axis))
        spans = np.arange(len(stops))
        heights = np.maximum(*(tops.take(spans - n, axis, mode="clip") for n in (0, 1)))
    return terrain.grid.points(np.stack(np.meshgrid(columns, rows), -1), heights), holes


def over_heightfield(terrain: Heightfield, most: int = MOST_TRIANGLES) -> Drape:
    """Its own triangles, or about `most` that are nowhere under it."""
    while max(terrain.grid.cells) < _LEAST_STEPS:
        terrain = terrain.halved()
    step = math.ceil(math.sqrt(2 * terrain.holes.size / most))
    if step > 1:
        points, holes = _coarser(terrain, step)
    else:
        cells = np.indices(terrain.heights.shape)[::-1].transpose(1, 2, 0)
        points, holes = terrain.grid.points(cells, terrain.heights), terrain.holes
    row, column = np.nonzero(~holes)
    width = points.shape[1]
    cuts = np.array([[0, 1, width, 1, width + 1, width], [0, 1, width + 1, 0, width + 1, width]])
    triangles = cuts.astype(np.int32).take(terrain.rising(column, row), axis=0)
    triangles += (row * width + column).astype(np.int32)[:, None]
    return Drape(points.reshape(-1, 3), triangles.reshape(-1, 3))


def over_mesh(positions: Floats, triangles: Ints) -> Drape:
    """The triangles, with the large ones cut up unless that would make too many."""
    longest = max(np.ptp(positions[:, :2], axis=0).max(), 1e-3) / _LEAST_STEPS

    def urgency(corners: Floats) -> Floats:
        return np.linalg.norm((corners - corners[:, NEXT])[..., :2], axis=2) / longest

    is_long = urgency(positions[triangles]).max(axis=1) > 1
    with suppress(InputError):
        cut = split_edges(positions[triangles[is_long]], urgency, MOST_TRIANGLES // 4)[0]
        added = len(positions) + np.arange(3 * len(cut)).reshape(-1, 3)
        positions = np.concatenate([positions, cut.reshape(-1, 3)])
        triangles = np.concatenate([triangles[~is_long], added])
    return Drape(positions, triangles)


@dataclass(eq=False)
class Mask:
    """A bit for each cell of a grid."""

    #: (rows, columns / 8), lowest bit first.
    bits: NDArray[np.uint8]
    #: The bits on the graphics card, once they have been drawn.
    texture: Any = None

    @classmethod
    def of(cls, cells: Bools) -> "Mask":
        return cls(np.packbits(cells, axis=1, bitorder="little"))


@dataclass(frozen=True, eq=False)
class Coat:
    """A cell has the colour of the first mask that holds it, or else the last colour."""

    grid: Grid
    #: Up to three.
    masks: tuple[Mask, ...]
    colours: tuple[Colour, ...]
