"""Bakes the light of mesh terrain and of static props into their chunks' atlases."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Ints
from ..bakes.atlas.packing import pack_pages
from ..bakes.atlas.pages import Page, lay_out_pages
from ..bakes.atlas.terrain import (
    REGION_SIDE,
    Painted,
    group_regions,
    stitch_tiles,
    terrain_receiver,
)
from ..bakes.light import Receiver
from ..bakes.tiles import Index
from ..formats.atlas import write_rectangles
from ..formats.manifest import Record
from ..parallel import Progress, map_threads, part_of
from ..props.lighting import PLAIN, UNLIT, LitProps, is_lit, share_texels
from ..terrain.freeform.meshes import FreeformChunk
from .job import ZoneJob
from .light_files import add_light, encode_light
from .tile_files import TileFiles

if TYPE_CHECKING:
    from ..blender.baking.studio import Studio


def _joined(parts: Sequence[tuple[Receiver, Ints]], size: tuple[int, int]) -> Receiver:
    """One receiver of `size`, with each part's atlas at its place there."""
    receivers = [receiver for receiver, _ in parts]
    starts = np.cumsum([0, *(len(receiver.positions) for receiver in receivers)])
    drawn = [receiver.drawn for receiver in receivers if receiver.drawn]
    positions, normals = map(np.concatenate, zip(*drawn, strict=True)) if drawn else (None, None)
    return Receiver(
        np.concatenate([receiver.positions for receiver in receivers]),
        np.concatenate([receiver.normals for receiver in receivers]),
        np.concatenate([r.triangles + start for r, start in zip(receivers, starts, strict=False)]),
        np.concatenate([(receiver.uv * receiver.size + at) / size for receiver, at in parts]),
        size,
        None if positions is None or normals is None else (positions, normals),
    )


def _bake(studio: Studio, images: list[list[Receiver]], progress: Progress) -> list[Painted]:
    """The colour, any occlusion and any shadow mask of neighbouring images, many to a call."""
    from ..blender.baking.burial import buried

    ends = [f(r.positions, axis=0) for image in images for r in image for f in (np.min, np.max)]
    studio.focus(np.array([np.min(ends, axis=0), np.max(ends, axis=0)]))
    sizes = np.array([image[0].size for image in images])
    sheets, places, sheet_sizes = pack_pages(sizes, max(sizes.max(), 3 * REGION_SIDE // 2))
    painted: dict[int, Painted] = {}
    for sheet, size in enumerate(sheet_sizes):
        own = np.flatnonzero(sheets == sheet).tolist()
        receiver = _joined([(part, places[n]) for n in own for part in images[n]], size)
        shares = (number / len(sheet_sizes) for number in (sheet, sheet + 1))
        light = studio.light(receiver, part_of(progress, *shares))
        planes = light.stacked()
        known = light.covered & ~buried(studio, receiver, light)
        for n in own:
            window = tuple(
                slice(places[n, axis], places[n, axis] + sizes[n, axis]) for axis in (1, 0)
            )
            painted[n] = planes[window], known[window].copy()
    return [painted[n] for n in range(len(images))]


def _bake_terrain(
    job: ZoneJob, chunks: list[FreeformChunk], studio: Studio, files: TileFiles, progress: Progress
) -> None:
    def paint(region: list[FreeformChunk], progress: Progress) -> list[Painted]:
        return _bake(studio, [[terrain_receiver(chunk)] for chunk in region], progress)

    for tiles in stitch_tiles(chunks, job.zone.terrain.wraps, paint, progress=progress):
        add_light(files, tiles, job.settings)


def _tell(job: ZoneJob, lit: LitProps, multiples: Ints) -> None:
    is_drawn = np.array([*map(is_lit, lit.props.props)], bool)
    kinds = lit.props.instances.props
    for multiple, outcome in ((PLAIN, "one value each"), (UNLIT, "no texels, and need the probes")):
        if len(own := kinds[is_drawn[kinds] & (multiples == multiple)]):
            job.note(
                f"Past the lightmaps' budget for props, {len(own):,} static instances, such as "
                f'those of "{lit.props.props[np.bincount(own).argmax()].name}", get {outcome}.'
            )


def _bake_props(job: ZoneJob, lit: LitProps, studio: Studio, progress: Progress) -> Record:
    multiples, columns = share_texels(lit), job.layout.chunk_counts[0]
    _tell(job, lit, multiples)
    tables, pages = {}, dict[Index, list[Page]]()
    for batches in lit.batches:
        table, own = lay_out_pages(lit, batches, multiples)
        if own:
            row, column = divmod(batches[0].chunk, columns)
            tables[batches[0].chunk], pages[column, row] = table, own
    if not pages:
        return {}
    records: dict[Index, list[Record]] = {index: [] for index in pages}

    def write(baked: tuple[tuple[Index, int, Page], Painted]) -> Record:
        ((column, row), number, page), painted = baked
        stem = f"light/x{column}_y{row}.props{number}"
        textures = {
            name: job.add_checked(f"{stem}.{name}{suffix}", data)
            for name, (suffix, data) in encode_light(page.finished(*painted), job.settings).items()
        }
        return {"size": list(page.size), "textures": textures}

    indices, texels = list(pages), [sum(math.prod(p.size) for p in own) for own in pages.values()]
    done = 0.0
    for numbers in group_regions(indices, texels):
        start, done = done, min(done + sum(texels[n] for n in numbers) / sum(texels), 1)
        region = [(indices[n], *listed) for n in numbers for listed in enumerate(pages[indices[n]])]
        images = [list(page.receivers(studio.stack)) for *_, page in region]
        baked = zip(region, _bake(studio, images, part_of(progress, start, done)), strict=True)
        written = map_threads(write, list(baked), job.settings.threads)
        for (index, *_), record in zip(region, written, strict=True):
            records[index].append(record)
    chunks = [{"index": list(index), "pages": own} for index, own in records.items()]
    file = job.add_container("light/props.atlas", write_rectangles(tables))
    return file | {"density": lit.density, "chunks": chunks}


def bake_atlases(job: ZoneJob, studio: Studio, files: TileFiles, progress: Progress) -> Record:
    """Adds a mesh terrain's tiles to `files`, and gives the record of the props' atlases, or {}."""
    chunks = [chunk for chunk in job.chunks if isinstance(chunk, FreeformChunk)]
    split = (0.7 if job.lit_props else 1) * bool(chunks)
    if chunks:
        _bake_terrain(job, chunks, studio, files, part_of(progress, 0, split))
    if not job.lit_props:
        return {}
    return _bake_props(job, job.lit_props, studio, part_of(progress, split, 1))
