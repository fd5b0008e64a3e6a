"""The stage that bakes a zone's lightmaps."""

from __future__ import annotations

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..bakes.filtering import filled
from ..bakes.lighting import APRON, ground_receiver
from ..bakes.tiles import Region, TileGrid, cut_tiles
from ..errors import InputError
from ..formats.light import light_record
from ..formats.manifest import fingerprint
from ..parallel import Progress, part_of
from ..props.lighting import is_lit
from ..terrain.heightfield import Heightfield
from . import atlas_stage, light_import, probe_stage
from .job import ZoneJob
from .light_files import add_light
from .tile_files import TileFiles, light_density, tile_grid

if TYPE_CHECKING:
    from ..blender.baking.studio import Studio

MOST_TEXELS = 32_768**2  # in a zone
_REGION_SIDE = 768  # texels


def _window(
    studio: Studio, grid: TileGrid, columns: range, rows: range, progress: Progress
) -> Floats:
    """Some texels of the zone's image: colour, then any occlusion, then any shadow mask."""
    from ..blender.baking.burial import buried

    wide = [
        range(span.start - APRON, span.stop + APRON)
        if wraps
        else range(max(span.start - APRON, 0), min(span.stop + APRON, size))
        for span, wraps, size in zip((columns, rows), grid.wraps, grid.size, strict=True)
    ]
    receiver, texels, logic_box = ground_receiver(studio.scenery, grid, wide)
    studio.focus(logic_box)
    light = studio.light(receiver, progress, texels)
    known = light.covered
    if studio.scenery.props:
        known = known & ~buried(studio, receiver, light, is_ground=True)
    image = filled(light.stacked(), known)
    west, south = columns.start - wide[0].start, rows.start - wide[1].start
    return image[south : south + len(rows), west : west + len(columns)]


def _pieces(span: range) -> list[range]:
    """A region is at least a chunk, which at a high density is too much for one bake."""
    side = math.ceil(len(span) / math.ceil(len(span) / _REGION_SIDE))
    return [span[start : start + side] for start in range(0, len(span), side)]


def _bake_ground(
    job: ZoneJob, studio: Studio, grid: TileGrid, files: TileFiles, progress: Progress
) -> None:
    done = 0.0

    def paint(region: Region) -> Floats:
        nonlocal done
        across, parts = _pieces(region.columns), []
        for rows, columns in product(_pieces(region.rows), across):
            start, done = done, min(done + len(rows) * len(columns) / math.prod(grid.size), 1)
            parts.append(_window(studio, grid, columns, rows, part_of(progress, start, done)))
        starts = range(0, len(parts), len(across))
        return np.vstack([np.hstack(parts[start : start + len(across)]) for start in starts])

    for tiles in cut_tiles(grid, files.chunks, paint, _REGION_SIDE):
        add_light(files, tiles, job.settings)


def _checked_grid(job: ZoneJob, density: float) -> TileGrid:
    grid = tile_grid(job, density)
    if math.prod(grid.size) > MOST_TEXELS:
        raise InputError(
            f"At {density:g} texels a metre the lightmaps have {math.prod(grid.size):,} texels, "
            f"and the limit for a zone is {MOST_TEXELS:,}. Lower light_density."
        )
    return grid


def _tell(job: ZoneJob, studio: Studio) -> None:
    settings = job.settings
    if settings.light_space == "warped" and job.zone.following:
        job.note("A following zone has no one warped shape, so its light is baked in logic space.")
    if studio.has_default_light and job.zone.origin:
        job.note(
            "The scene has no lamp, world light or emission, so a default sun and sky light it."
        )
    if not studio.suns and (settings.shadow_mask or settings.light_mode == "indirect"):
        job.note(
            "The scene has no sun lamp, so no direct light is left out and a shadow mask is black. "
            "Add one, in place of any sun in the world's texture."
        )


def _inputs(job: ZoneJob) -> int:
    """Props count too: their shadows are in the tiles, and their atlases go by their file."""
    return fingerprint([job.shape(), (job.record["props"] or {}).get("checksum")])


def write_lightmaps(job: ZoneJob, progress: Progress) -> None:
    settings, files, density = job.settings, TileFiles(job, "light"), light_density(job)
    is_heightfield = isinstance(job.zone.terrain, Heightfield)
    grid = _checked_grid(job, density) if is_heightfield and not settings.lightmap_image else None
    has_props = any(map(is_lit, job.lit_props.props.props if job.lit_props else ()))
    split = (0.7 if has_props else 0.9) * is_heightfield
    suns, atlas, probes = [], None, None
    if settings.lightmap_image:
        density, probes = light_import.cut_existing(job, files, part_of(progress, 0, split))
    if has_props or not settings.lightmap_image:
        from ..blender.baking.studio import open_studio

        with open_studio(job) as studio:
            studio.require_images()
            _tell(job, studio)
            if grid:
                _bake_ground(job, studio, grid, files, part_of(progress, 0, split))
            atlas = atlas_stage.bake_atlases(job, studio, files, part_of(progress, split, 0.9))
            if not settings.lightmap_image:
                probes = probe_stage.bake_probes(job, studio, part_of(progress, 0.9, 1))
                suns = studio.suns
    record = light_record(settings, _inputs(job), files.names, density, suns, atlas, probes)
    job.record["lightmaps"] = record | ({"space": "logic"} if job.zone.following else {})


def keep_lightmaps(job: ZoneJob, progress: Progress) -> None:
    job.keep("lightmaps", lambda: _inputs(job))
