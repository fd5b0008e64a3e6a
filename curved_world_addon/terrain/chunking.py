"""From a heightfield to chunks with LODs, skirts and bounds."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..level import Following
from ..parallel import Progress, map_threads, no_progress, part_of
from ..settings import Settings
from ..warp.stack import WarpStack
from .bounds import chunk_bounds
from .extraction import Surface, extract
from .heightfield import Grid, Heightfield
from .meshes import ChunkMeshes, Layout, Lod
from .normals import Slopes
from .ranks import rank_vertices
from .roaming import fixed_and_roaming
from .skirts import Skirts, hang_skirts
from .survey import Batch, Survey

_LARGE_WORLD = 8192  # metres
_EARLY_BATCHES = 4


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
        settings.borders == "stitched",
    )


def mesh_terrain(
    terrain: Heightfield,
    stack: WarpStack,
    layout: Layout,
    threads: int = 0,
    progress: Progress = no_progress,
    following: Following | None = None,
) -> list[ChunkMeshes]:
    """The chunks that have ground, row by row. The warp must not fold the terrain."""
    survey = Survey(terrain, layout, threads)
    fixed, roaming = fixed_and_roaming(survey, stack, following)
    ranks = rank_vertices(survey, fixed, roaming, threads, part_of(progress, 0, 0.5))
    slopes = Slopes(terrain)

    def finish(batch: Batch, surface: Surface) -> list[ChunkMeshes]:
        levels = [_lods(layout, batch, surface, *numbered) for numbered in enumerate(skirts)]
        bounds = logic_bounds[batch.row], warped_bounds[batch.row]
        return [
            ChunkMeshes((x, batch.row), lods, bounds[0][x], bounds[1][x])
            for x, lods in zip(batch.columns, zip(*levels, strict=True), strict=True)
            if len(lods[0].triangles)
        ]

    def borders() -> tuple[list[Skirts], Floats, Floats]:
        skirts = hang_skirts(survey, fixed, ranks, roams=roaming is not None)
        return skirts, *chunk_bounds(survey, stack, skirts)

    # The skirts are one job for the whole map, so the first surfaces are extracted beside it.
    batches = survey.batches()
    early = batches[:_EARLY_BATCHES]
    jobs: list[Callable[[], Any]] = [borders]
    jobs += [partial(extract, survey, ranks, slopes, batch) for batch in early]
    (skirts, logic_bounds, warped_bounds), *surfaces = map_threads(call, jobs, threads)
    ready = dict(zip(early, surfaces, strict=True))
    del surfaces

    def mesh_batch(batch: Batch) -> list[ChunkMeshes]:
        return finish(batch, ready.pop(batch, None) or extract(survey, ranks, slopes, batch))

    meshed = map_threads(mesh_batch, batches, threads, part_of(progress, 0.5, 1))
    return [chunk for batch in meshed for chunk in batch]


def _lods(layout: Layout, batch: Batch, surface: Surface, level: int, skirts: Skirts) -> list[Lod]:
    """One LOD of each chunk of a batch."""
    first_chunk = batch.row * layout.chunk_counts[0] + batch.columns.start
    post_starts = np.searchsorted(skirts.chunks, first_chunk + np.arange(len(batch.columns) + 1))
    posts = slice(post_starts[0], post_starts[-1])
    post_chunks = skirts.chunks[posts] - first_chunk
    top_ids = surface.find(post_chunks, *skirts.places[:, posts])

    # Each chunk's vertices are its surface's, then a foot for each post.
    kept = np.flatnonzero(surface.ranks > level)
    kept_starts = np.searchsorted(kept, surface.vertex_starts)
    starts = kept_starts + post_starts - posts.start
    feet = kept_starts[post_chunks + 1] + np.arange(len(top_ids))
    counts = np.diff(kept_starts).tolist()
    counting, numbers = (
        np.arange(max(counts), dtype=np.int32),
        np.empty(int(surface.ids[-1:].sum()) + 1, np.int32),
    )
    numbers[surface.ids.take(kept)] = np.concatenate([counting[:count] for count in counts])
    tops = numbers.take(top_ids)
    over_feet = kept.take(tops + kept_starts[post_chunks])
    runs = zip(_slices(kept_starts), _slices(post_starts - posts.start), strict=True)
    sources = np.concatenate([part for own, post in runs for part in (kept[own], over_feet[post])])
    lattice = surface.lattice.take(sources, axis=1)
    lattice[2, feet] = skirts.feet[posts]
    normals = surface.packed_normals.take(sources, axis=1)

    drawn = np.flatnonzero((surface.first_lods <= level) & (surface.stop_lods > level))
    triangles = numbers.take(surface.triangles.take(drawn, axis=1)).T
    triangle_starts = np.searchsorted(drawn, surface.triangle_starts)

    wall_starts = np.searchsorted(skirts.triangle_posts, post_starts)
    post_numbers = np.stack([tops, feet - starts[post_chunks]], axis=1).astype(np.int32)
    walls = post_numbers.take(skirts.triangles[wall_starts[0] : wall_starts[-1]] - 2 * posts.start)

    parts = (_slices(at) for at in (starts, triangle_starts, wall_starts - wall_starts[0]))
    return [
        Lod(layout, (x, batch.row), level, lattice[:, v], normals[:, v], triangles[t], walls[w])
        for x, v, t, w in zip(batch.columns, *parts, strict=True)
    ]


def _slices(starts: Ints) -> list[slice]:
    return list(map(slice, starts[:-1].tolist(), starts[1:].tolist()))
