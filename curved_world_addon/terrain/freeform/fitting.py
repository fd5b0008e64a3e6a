"""Checks a mesh against its warp: where to look for folds, and what lies past a planet's pole."""

import math

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...warp.folds import past_pole
from ...warp.kernels import Spherify
from ...warp.stack import WarpStack
from .source import MeshTerrain
from .subdivision import NEXT, lengths, refine, split_edges

_PROBES_A_SIDE = 128
_POLE_EDGES = 256  # from a planet's centre to its far pole, at the size to which a cut is refined


def probe_points(terrain: MeshTerrain, stack: WarpStack) -> Floats:
    """(n, 3) logic points of the mesh at which a fold would show first.

    They are the highest and the lowest in each square of a lattice, which is finer under each
    local kernel. Faces larger than the squares are sampled inside as well.
    """
    grid = terrain.grid
    square = max(grid.size) / _PROBES_A_SIDE
    local = WarpStack(kernel for kernel in stack.kernels if kernel.is_local)
    finest = max(local.detail_length / 2, square / 64)

    def urgency(corners: Floats) -> Floats:
        ends = corners.take(NEXT, axis=1)
        spans = np.linalg.norm((ends - corners)[..., :2], axis=-1)
        wanted = np.maximum(local.detail_near((corners + ends) / 2, spans), finest)
        return spans / np.minimum(wanted, 4 * square)

    x, y = (terrain.positions[:, axis].take(terrain.triangles.T) for axis in range(2))
    large = np.maximum(np.ptp(x, axis=0), np.ptp(y, axis=0)) > 2 * min(finest, 2 * square)
    chosen = terrain.triangles[large]
    inner = split_edges(terrain.positions[chosen].astype(np.float64), urgency)[0]
    points = np.concatenate([terrain.used_positions, inner.reshape(-1, 3)])

    found = []
    near = np.isfinite(local.detail_near(points, 0.0))
    for some, size in ((points, square), (points[near], min(finest, square))):
        column, row = ((some[:, :2] - grid.origin) // size).astype(np.int64).T
        squares = np.unique(column << 32 | row, return_inverse=True)[1]
        for heights in (some[:, 2], -some[:, 2]):
            tops = np.full(squares.max(initial=-1) + 1, -np.inf)
            np.maximum.at(tops, squares, heights)
            at = np.flatnonzero(heights == tops[squares])
            found.append(some[at[np.unique(squares[at], return_index=True)[1]]])
    return np.concatenate(found)


def trim_pole(terrain: MeshTerrain, stack: WarpStack) -> tuple[MeshTerrain, list[str]]:
    """The terrain without what a planet would carry past its far pole, and a note if any was."""
    notes = []
    for number, planet in enumerate(stack.kernels):
        if not isinstance(planet, Spherify) or planet.is_local:
            continue
        if not past_pole(planet, stack.in_kernel_frames(terrain.used_positions)[number]).any():
            continue
        pole = math.pi * abs(planet.radius)

        def urgency(corners: Floats, number: int = number, pole: float = pole) -> Floats:
            ends = corners.take(NEXT, axis=1)
            middles = stack.in_kernel_frames((corners + ends) / 2)[number]
            spans = lengths(ends - corners)
            near = np.abs(np.hypot(middles[..., 0], middles[..., 1]) - pole) <= spans
            return near * spans * (_POLE_EDGES / pole)

        grid, terrain = terrain.grid, refine(terrain, urgency)
        beyond = past_pole(planet, stack.in_kernel_frames(terrain.positions)[number])
        lost = beyond[terrain.triangles].any(axis=1)
        if lost.all():
            raise InputError(
                f"All of the terrain lies past the far pole of {planet.label}. Centre it on the "
                f"terrain, with a radius of at least {np.hypot(*grid.size) / 6:.0f} m."
            )
        a, b, c = terrain.positions[terrain.triangles.T]
        areas = lengths(np.cross(b - a, c - a))
        share = areas[lost].sum() / max(areas.sum(), 1e-30)
        notes.append(f"Trimmed {share:.1%} of the ground past the planet's far pole.")
        terrain = terrain.only(~lost)
    return terrain, notes
