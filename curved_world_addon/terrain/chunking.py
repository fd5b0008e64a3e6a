"""From a heightfield to chunks with LODs, skirts and bounds."""

import numpy as np

from ..arrays import Ints
from ..parallel import Progress, map_threads, no_progress, part_of
from ..settings import Settings
from ..warp.stack import WarpStack
from .bounds import chunk_bounds
from .extraction import Surface, extract, order_keys
from .heightfield import Grid, Heightfield
from .meshes import ChunkMeshes, Layout, Lod
from .normals import Slopes
from .ranks import rank_vertices
from .skirts import Skirts, hang_skirts
from .survey import Batch, Survey

_LARGE_WORLD = 8192  # metres


def plan_layout(grid: Grid, settings: Settings) -> Layout:
    """The settings as they apply to one terrain, with the automatic ones chosen."""
    chunk_cells = settings.chunk_size or (512 if max(grid.size) > _LARGE_WORLD else 128)
    fine_enough = (step for step in (1e-2, 1e-3, 1e-4) if step <= settings.tolerance / 4)
    lods = range(settings.lod_count)
    return Layout(
        grid,
        chunk_cells,
        settings.height_step or next(fine_enough),
        tuple(settings.tolerance * 2**lod for lod in lods),
        tuple(settings.lod_distance * 2 ** (lod - 1) if lod else 0.0 for lod in lods),
    )


def mesh_terrain(
    terrain: Heightfield,
    stack: WarpStack,
    layout: Layout,
    threads: int = 0,
    progress: Progress = no_progress,
) -> list[ChunkMeshes]:
    """The chunks that have ground, row by row. The warp must not fold the terrain."""
    survey = Survey(terrain, layout, threads)
    ranks = rank_vertices(survey, stack, threads, part_of(progress, 0, 0.5))
    skirts = hang_skirts(survey, stack, ranks)
    logic_bounds, warped_bounds = chunk_bounds(survey, stack, skirts)
    slopes = Slopes(terrain)

    def mesh_batch(batch: Batch) -> list[ChunkMeshes]:
        surface = extract(survey, ranks, slopes, batch)
        levels = [_lods(layout, batch, surface, *numbered) for numbered in enumerate(skirts)]
        return [
            ChunkMeshes(
                (x, batch.row), lods, logic_bounds[batch.row, x], warped_bounds[batch.row, x]
            )
            for x, lods in zip(batch.columns, zip(*levels, strict=True), strict=True)
            if len(lods[0].triangles)
        ]

    batches = map_threads(mesh_batch, survey.batches, threads, part_of(progress, 0.5, 1))
    return [chunk for batch in batches for chunk in batch]


def _lods(layout: Layout, batch: Batch, surface: Surface, level: int, skirts: Skirts) -> list[Lod]:
    """One LOD of each chunk of a batch."""
    first_chunk = batch.row * layout.chunk_counts[0] + batch.columns.start
    post_starts = np.searchsorted(skirts.chunks, first_chunk + np.arange(len(batch.columns) + 1))
    posts = slice(post_starts[0], post_starts[-1])
    post_chunks = skirts.chunks[posts] - first_chunk
    tops = np.searchsorted(surface.order_keys, order_keys(post_chunks, *skirts.places[:, posts]))

    # Each chunk's vertices are its surface's, then a foot for each post.
    kept = np.flatnonzero(surface.ranks > level)
    kept_starts = np.searchsorted(kept, surface.vertex_starts)
    starts = kept_starts + post_starts - posts.start
    feet = kept_starts[post_chunks + 1] + np.arange(len(tops))
    sources = np.insert(kept, kept_starts[post_chunks + 1], tops)
    lattice = surface.lattice.take(sources, axis=1)
    lattice[2, feet] = skirts.feet[posts]
    normals = surface.packed_normals.take(sources, axis=1)
    numbers = np.empty(len(surface.ranks), np.int32)
    numbers[kept] = np.arange(len(kept)) - kept_starts[:-1].repeat(np.diff(kept_starts))

    drawn = np.flatnonzero((surface.first_lods <= level) & (surface.stop_lods > level))
    triangles = numbers.take(surface.triangles.take(drawn, axis=0))
    triangle_starts = np.searchsorted(drawn, surface.triangle_starts)

    wall_starts = np.searchsorted(skirts.triangle_posts, post_starts)
    post_numbers = np.stack([numbers[tops], feet - starts[post_chunks]], axis=1).astype(np.int32)
    walls = post_numbers.take(skirts.triangles[wall_starts[0] : wall_starts[-1]] - 2 * posts.start)

    parts = (_slices(at) for at in (starts, triangle_starts, wall_starts - wall_starts[0]))
    return [
        Lod(layout, (x, batch.row), level, lattice[:, v], normals[:, v], triangles[t], walls[w])
        for x, v, t, w in zip(batch.columns, *parts, strict=True)
    ]


def _slices(starts: Ints) -> list[slice]:
    return list(map(slice, starts[:-1].tolist(), starts[1:].tolist()))
