"""Boxes that hold each chunk's source surface, LODs and skirts."""

import math

import numpy as np

from ..arrays import Floats
from ..warp.expression import Program
from ..warp.intervals import box_bounds
from ..warp.stack import WarpStack
from .sag import trace_from_grid
from .skirts import Skirts
from .survey import Survey

_MOST_BOXES = 1 << 16


def chunk_bounds(survey: Survey, stack: WarpStack, skirts: list[Skirts]) -> tuple[Floats, Floats]:
    """Logic and warped (rows, columns, 2, 3) minima and maxima."""
    layout, ground = survey.layout, survey.tile_has_ground
    columns, rows = layout.chunk_counts
    depths = np.zeros(rows * columns)
    for lod in skirts:
        np.maximum.at(depths, lod.chunks, lod.depths * layout.height_step)
    tiles = layout.chunk_cells // survey.tile_cells
    low, high = survey.tile_boxes.copy()
    # A step more each way, since vertices between samples are rounded too.
    low[..., 2] -= np.kron(depths.reshape(rows, columns), np.ones((tiles, tiles)))
    low[..., 2] -= layout.height_step
    high[..., 2] += layout.height_step
    low, high = low[ground], high[ground]

    def bounds(warp: WarpStack) -> Floats:
        wanted = math.ceil(2 * survey.tile_cells * max(layout.grid.spacing) / warp.detail_length)
        cuts = max(min(wanted, math.isqrt(_MOST_BOXES // len(low)), 32), 1)
        boxes = np.zeros((*ground.shape, 2, 3))
        boxes[ground] = box_bounds(Program(trace_from_grid(layout.grid, warp)), low, high, cuts)
        least = survey.per_chunk(boxes[..., 0, :], np.minimum, np.inf)
        return np.stack([least, survey.per_chunk(boxes[..., 1, :], np.maximum, -np.inf)], axis=2)

    logic = bounds(WarpStack())
    return logic, bounds(stack) if stack.kernels else logic
