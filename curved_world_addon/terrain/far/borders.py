"""How a far-field node's border must stand so that nothing shows between it and its neighbours.

A near chunk's skirts are too short to reach a far node, so a node that can touch the window has its
border raised to the terrain or above, and its own skirt closes the gap. Where the warp pulls
borders apart sideways, the skirt first steps out over the gap as a level lip.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from .lattices import Lattices

#: The grid direction out of the south, east, north and west sides.
OUTWARD = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
_SAG_SAFETY = 1.3  # sag is sampled at eighths, and before the border is raised


@dataclass(frozen=True, eq=False)
class Segments:
    """The edges of the nodes' borders that have a neighbour, anticlockwise."""

    node: Ints
    #: (2, n) places in the lattice's ring.
    ends: Ints
    #: How far the warped edge can be from where its logic line warps to.
    sag: Floats
    #: How far the terrain beside it rises above its logic line, and that terrain's lowest height.
    deficit: Floats
    lowest: Floats


def survey_borders(nodes: Lattices, kept: Bools, near_error: float, has_lips: bool) -> Segments:
    """`near_error` is how far a near chunk's border can be from the terrain."""
    terrain, grid, ring = nodes.terrain, nodes.terrain.grid, nodes.ring
    node, start = np.nonzero(kept[ring].T)
    stop = np.roll(start, -1)  # every ring begins with its corner at 0
    inner = nodes.inner_sides[nodes.ring_sides[start], node]
    node, ends = node[inner], np.stack([start[inner], stop[inner]])
    cells, heights = nodes.cells[ring[ends], node], nodes.heights[ring[ends], node]

    logic = grid.points(cells, heights)
    shares = np.linspace(0, 1, 9)[1:-1, None, None]
    warped = nodes.stack.warp(logic)
    misses = nodes.stack.warp(logic[0] + (logic[1] - logic[0]) * shares) - warped[0]
    sag = np.linalg.norm(misses - (warped[1] - warped[0]) * shares, axis=-1).max(axis=0)
    sag *= _SAG_SAFETY
    if not len(node):
        return Segments(node, ends, sag, sag, sag)

    # Visit every sample along each edge, and its two ends.
    outward = OUTWARD[nodes.ring_sides[ends[0]]]
    along = np.abs(outward[:, ::-1])
    first, last = (cells * along).sum(axis=-1)
    low, high = np.minimum(first, last), np.maximum(first, last)
    counts = (np.ceil(high) - np.floor(low)).astype(np.intp) + 1
    firsts, own = np.cumsum(counts) - counts, np.arange(len(node)).repeat(counts)
    places = np.clip(np.arange(len(own)) - firsts[own] + np.floor(low[own]), low[own], high[own])
    share = (places - first[own]) / (last - first)[own]
    line = heights[0, own] + (heights[1] - heights[0])[own] * share
    on_line = cells[0, own] + (cells[1] - cells[0])[own] * share[:, None]

    # A warp slides the edge along and, with lips, across, so look that far round it.
    reach = ((sag + near_error * has_lips)[:, None] / grid.spacing)[own]
    nudges = [(0, 0), (0, 1)] + [(-1, 0), (1, 0)] * bool(nodes.stack.kernels)
    top, bottom = np.full(len(own), -np.inf), line.copy()
    for slide, step in nudges:
        at = on_line + along[own] * reach * slide + outward[own] * (reach * has_lips + 1e-6) * step
        at = np.where(terrain.wraps & ((at < 0) | (at > grid.cells)), at % grid.cells, at)
        ground = terrain.height_at(grid.to_logic(at))
        top, bottom = np.fmax(top, ground), np.fmin(bottom, ground)
    deficit = np.maximum(np.maximum.reduceat(top - line, firsts), 0)
    return Segments(node, ends, sag, deficit, np.minimum.reduceat(bottom, firsts))
