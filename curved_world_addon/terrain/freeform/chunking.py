"""From a mesh to chunks with LODs and bounds.

The borders are simplified first, once for all LODs, and then the inside of each chunk. A LOD's
error is its distance from the reference plus the reference's from the source.
"""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...level import Following
from ...parallel import Progress, map_threads, no_progress, part_of
from ...warp.stack import WarpStack
from ..meshes import Layout
from .batches import Batch
from .indexing import run_starts
from .meshes import (
    TEXEL,
    FreeformChunk,
    MeshLod,
    indexed,
)
from .reference import ROUNDING, Job, Triangles, cut_and_bend, joined, plan, stitched
from .source import MAX_TRIANGLES, MeshTerrain
from .stitching import REACH
from .subdivision import (
    too_many_triangles,
)

_BLOCK = 1 << 14  # triangles that are cut at a time
_BATCH = 1 << 17  # and that are simplified at a time, unless one chunk has more
_BORDER_SHARE = 0.6  # of LOD 0's tolerance, that a simplified border may use


def mesh_freeform(
    terrain: MeshTerrain,
    stack: WarpStack,
    layout: Layout,
    threads: int = 0,
    progress: Progress = no_progress,
    following: Following | None = None,
    density: float = 1.0,
) -> list[FreeformChunk]:
    """The chunks that have triangles, row by row. The warp must not fold the terrain.

    `density` is the texels to a metre that their `tile_uv` is laid out for.
    """
    job = plan(terrain, stack, layout, following, density)
    added: list[int] = []

    def prepare(start: int) -> tuple[Triangles, Triangles]:
        if sum(added) > MAX_TRIANGLES:
            raise too_many_triangles()
        block = cut_and_bend(job, terrain, slice(start, start + _BLOCK))
        added.append(max(len(block.chunks) - _BLOCK, 0))
        bordering = job.borders.sides(block.corners).any(axis=1)
        return block[np.flatnonzero(~bordering)], block[np.flatnonzero(bordering)]

    starts = range(0, len(terrain.triangles), _BLOCK)
    blocks = map_threads(prepare, starts, threads, part_of(progress, 0, 0.15))
    outer = stitched(job, joined([bordering for _, bordering in blocks]))
    reference = joined([*(inner for inner, _ in blocks), *_thin_borders(job, outer, threads)])
    del blocks
    if not len(reference.chunks):
        raise InputError("The terrain has no face with an area. Check its faces and its scale.")

    order = np.argsort(reference.chunks, kind="stable")
    firsts = np.flatnonzero(run_starts(reference.chunks[order]))
    batches = np.split(order, firsts[run_starts(firsts // _BATCH)][1:])
    meshed = map_threads(
        lambda batch: _mesh_batch(job, reference[batch]),
        batches,
        threads,
        part_of(progress, 0.15, 1),
    )
    return [chunk for batch in meshed for chunk in batch]


def _thin_borders(job: Job, outer: Triangles, threads: int) -> list[Triangles]:
    """The triangles that touch a border, without the border vertices that LOD 0 can spare."""
    touching = [job.borders.holds(outer.corners, axis).any(axis=1) for axis in range(2)]

    def thin(axis: int) -> Triangles:
        strip = outer[np.flatnonzero(touching[axis] & ~touching[1 - axis])]
        if not len(strip.chunks):
            return strip
        return Batch(job, strip, axis).reduce(job.layout.tolerances[0] * _BORDER_SHARE)[0]

    at_corners = outer[np.flatnonzero(touching[0] == touching[1])]
    return [*map_threads(thin, range(2), threads), at_corners]


def _mesh_batch(job: Job, triangles: Triangles) -> list[FreeformChunk]:
    """Of whole chunks, in order."""
    layout, batch = job.layout, Batch(job, triangles)
    rows, columns = np.divmod(batch.chunks, layout.chunk_counts[0])
    indices = list(zip(columns.tolist(), rows.tolist(), strict=True))
    coding, levels = replace(job.coding, channels=(*job.coding.channels, TEXEL)), []
    for level, tolerance in enumerate(layout.tolerances):
        left, errors = batch.reduce(tolerance)
        starts, lods = np.searchsorted(left.chunks, batch.chunks).tolist(), []
        parts = map(slice, starts, [*starts[1:], None])
        for index, atlas, own in zip(indices, batch.atlases, parts, strict=True):
            arrays = indexed(left.corners[own], left.materials[own])
            lods.append(
                MeshLod(coding, *arrays, layout, index, level, float(errors[own].max()), atlas)
            )
        levels.append(lods)

    outward = np.array([[-1], [1]])
    rounding = (ROUNDING + 2 * REACH) * max(job.coding.step)
    logic = batch.logic_boxes + outward * (rounding + layout.tolerances[0] * _BORDER_SHARE)
    if job.roaming:
        warped = job.stack.bounds(logic[:, 0], logic[:, 1])
    else:
        margins = np.maximum.reduceat(
            triangles.errors, np.flatnonzero(run_starts(triangles.chunks))
        )
        warped = batch.warped_boxes + outward * margins[:, None, None]
    chunks = zip(indices, zip(*levels, strict=True), logic, warped, strict=True)
    return [FreeformChunk(*chunk) for chunk in chunks]
