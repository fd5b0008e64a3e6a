"""Stands solids on the ground as it is drawn. A gap under one, at any LOD, is a way to see past."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...arrays import Bools, Floats
from ...level import ZoneSource
from ...parallel import map_threads
from ...settings import Settings
from ...terrain.far.selection import window_chunks
from ...terrain.freeform.indexing import run_starts
from ...terrain.freeform.meshes import FreeformChunk
from ...terrain.freeform.subdivision import edge_sag, lengths, split_edges
from ...terrain.heightfield import Heightfield
from ...terrain.meshes import ChunkMeshes, Layout
from .columns import Ranges, Touches, in_grid_space, map_bands

#: Metres between faces that count as touching. Engines agree on a position no more closely.
CONTACT = 1e-3
#: The `plan_areas` within which a face looks neither up nor down.
UPRIGHT = 1e-9
_SAFETY = 1.25  # since the warp's stretch is sampled


@dataclass(frozen=True, eq=False)
class Site:
    """A zone as it is drawn."""

    zone: ZoneSource
    layout: Layout
    settings: Settings
    chunks: Sequence[ChunkMeshes | FreeformChunk]

    @cached_property
    def heights(self) -> tuple[float, float]:
        """The lowest and the highest ground."""
        terrain = self.zone.terrain
        z = terrain.heights if isinstance(terrain, Heightfield) else terrain.used_positions[:, 2]
        return float(z.min()), float(z.max())

    @cached_property
    def eye_bounds(self) -> Floats:
        """(2, 3) in warped space, round every eye."""
        grid, reach = self.layout.grid, self.settings.camera_reach
        xy = grid.to_logic(np.multiply(list(np.ndindex(2, 2)), grid.cells))
        low = [*(xy.min(axis=0) - reach), self.heights[0]]
        high = [*(xy.max(axis=0) + reach), self.heights[1] + self.settings.eye_height]
        return self.zone.stack.bounds(low, high) + np.array([[-1.0], [1.0]])

    def farthest_eye(self, warped: Floats) -> Floats:
        """No eye for which `warped` (..., 3) may occlude is farther from it than this (...)."""
        corners = np.abs(warped[..., None, :] - self.eye_bounds).max(axis=-2)
        return np.minimum(lengths(corners), self._window_reach)

    @cached_property
    def _window_reach(self) -> float:
        """With a far field, only what stands in the eye's near window occludes."""
        layout, settings, stack = self.layout, self.settings, self.zone.stack
        if not settings.far_triangles:
            return math.inf
        window = np.add(window_chunks(layout, settings.near_window), 1)
        plan = np.hypot(*(window * layout.chunk_cells / 2 * layout.grid.spacing))
        low, high = self.heights[0], self.heights[1] + settings.eye_height
        cells = np.stack(np.meshgrid(*(np.linspace(0, n, 65) for n in layout.grid.cells)), axis=-1)
        probes = layout.grid.points(cells, np.array([low, high])[:, None, None]).reshape(-1, 3)
        stretch = self._stretches(probes)[:, 0].max() * _SAFETY if stack.kernels else 1
        return float(math.hypot(plan + settings.camera_reach, high - low) * stretch)

    def _stretches(self, logic: Floats) -> Floats:
        return np.linalg.svd(self.zone.stack.jacobian(logic), compute_uv=False)

    def shrinkage(self, logic: Floats) -> Floats:
        """(n,): the logic metres that a warped one may stand for near each point (n, 3)."""
        if not self.zone.stack.kernels:
            return np.ones(len(logic))
        return _SAFETY / np.maximum(self._stretches(logic)[:, -1], 1e-3)


def _drawn_faces(site: Site, wanted: Bools) -> tuple[Floats, Floats]:
    """The corners in grid space, and the sag, of every LOD's faces near the `wanted` cells."""
    grid = site.layout.grid
    sums = np.pad(wanted.cumsum(axis=0, dtype=np.int32).cumsum(axis=1), ((1, 0), (1, 0)))
    spare = 1 + int(max(site.layout.tolerances) / min(grid.spacing))

    def is_near(low: Floats, high: Floats) -> Bools:
        (west, south), (east, north) = (
            np.clip(end, 0, grid.cells).astype(int).T for end in (low - spare, high + spare + 1)
        )
        found: Bools = sums[north, east] + sums[south, west] > sums[north, west] + sums[south, east]
        return found

    def faces_of(chunk: ChunkMeshes | FreeformChunk) -> tuple[Floats, Floats]:
        farthest, near = site.farthest_eye(chunk.warped_bounds.mean(axis=0)), []
        for lod in (lod for lod in chunk.lods if site.layout.distances[lod.level] <= farthest):
            cells = grid.to_cells(lod.positions[:, :2])[lod.triangles.T]
            near.append(lod.positions[lod.triangles[is_near(cells.min(0), cells.max(0))]])
        logic, sags = _unwarped(site, np.concatenate(near))
        return in_grid_space(grid, logic), sags

    starts = np.array([chunk.index for chunk in site.chunks], float) * site.layout.chunk_cells
    chunks = list(compress(site.chunks, is_near(starts, starts + site.layout.chunk_cells)))
    found = [
        (np.zeros((0, 3, 3)), np.zeros(0)),
        *map_threads(faces_of, chunks, site.settings.threads),
    ]
    corners, sags = map(np.concatenate, zip(*found, strict=True))
    return corners, sags


def _unwarped(site: Site, logic: Floats) -> tuple[Floats, Floats]:
    """Logic faces that warp onto the straight ones between the warped `logic` (m, 3, 3) corners,
    and the logic metres by which each may miss."""
    stack, close = site.zone.stack, site.layout.tolerances[0] / 2
    if not (stack.kernels and len(logic)):
        return logic, np.zeros(len(logic))
    both = np.concatenate([logic, stack.warp(logic)], axis=2)
    both = split_edges(both, lambda at: edge_sag(stack, at, stack.warp(at)) / close)[0]
    warped = both[..., 3:]
    logic = stack.unwarp(warped, both[..., :3])
    sags = edge_sag(stack, logic, warped).max(axis=1)
    return logic, sags * site.shrinkage(logic.mean(axis=1))


def drawn_limits(site: Site, ground: Floats, wanted: Bools) -> tuple[Floats, Floats]:
    """For the `wanted` cells, whose source is no lower than `ground`: how low any LOD draws it,
    and how high any draws an underside that lies on it. All are (rows, columns)."""
    coarsest = max(site.layout.tolerances)
    corners, sags = _drawn_faces(site, wanted)
    areas = plan_areas(corners)
    looks_up, looks_down = areas > UPRIGHT, areas < -UPRIGHT
    source, limits = ground.ravel(), np.full((2, ground.size), -np.inf)

    def measure(touches: Touches) -> None:
        lowest = touches.extreme(np.minimum, touches.low, looks_up[touches.faces])
        is_low = touches.low <= source[touches.band][touches.cells] + 2 * coarsest
        limits[:, touches.band] = (
            np.where(lowest < np.inf, lowest, -np.inf),
            touches.extreme(np.maximum, touches.high, looks_down[touches.faces] & is_low),
        )

    map_bands(measure, corners, sags, site.layout.grid, site.settings.threads)
    lowest, highest = limits.reshape(2, *ground.shape)
    return np.where(wanted, lowest, -np.inf), highest


def plan_areas(corners: Floats) -> Floats:
    """(m,): twice each face's area from above, and negative if it looks down."""
    (ax, ay), (bx, by) = ((corners[:, n, :2] - corners[:, 0, :2]).T for n in (1, 2))
    areas: Floats = ax * by - ay * bx
    return areas


def stacked(ground: Floats, blocks: Ranges) -> Floats:
    """How high each cell is solid without a gap, from its `ground` (cells,) through `blocks`."""
    above = blocks[blocks.high > ground[blocks.keys]].merged(CONTACT)
    first = above[run_starts(above.keys)]
    standing = first[first.low <= ground[first.keys] + CONTACT]
    tops = ground.copy()
    tops[standing.keys] = standing.high
    return tops


def lowest_round_samples(cells: Floats, wraps: tuple[bool, bool]) -> Floats:
    """(rows + 1, columns + 1): the least value of the cells that meet at each sample."""
    for axis in (0, 1):
        count = cells.shape[1 - axis]
        lines = cells.take(
            np.arange(-1, count + 1), 1 - axis, mode="wrap" if wraps[axis] else "clip"
        )
        cells = np.minimum(np.delete(lines, 0, 1 - axis), np.delete(lines, -1, 1 - axis))
    return cells


def at_corners(reduce: np.ufunc, samples: Floats) -> Floats:
    """(rows, columns): the least or the greatest of each cell's four samples."""
    pairs = reduce(samples[:, :-1], samples[:, 1:])
    return reduce(pairs[:-1], pairs[1:])
