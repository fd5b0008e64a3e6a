"""The stage that bakes a zone's albedo and normal tiles, and its far map."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..bakes.atlas.terrain import Painted, stitch_tiles, terrain_receiver
from ..bakes.surface import looks
from ..bakes.surface.decals import decals_of
from ..bakes.surface.encoding import packed, unpacked
from ..bakes.surface.far_map import FarMap, Share
from ..bakes.surface.filtering import planes_of
from ..bakes.surface.freeform import paint_atlas, seen_from_above, spans_of
from ..bakes.surface.heightfield import Painter, baked, region_receiver
from ..bakes.surface.patches import unit_planes
from ..bakes.surface.projection import Projection
from ..bakes.tiles import Image, Index, Region, TileGrid, cut_tiles
from ..errors import InputError
from ..formats import png
from ..formats.manifest import fingerprint
from ..formats.surface import ALBEDO, NORMAL, surface_record
from ..parallel import Progress, map_threads, part_of
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.heightfield import Heightfield
from ..terrain.normals import Slopes
from ..terrain.paint import Layer, Paint, Picture
from .job import ZoneJob
from .sources import has_blender, require_blender
from .tile_files import TileFiles, automatic_density, light_density, tile_grid

_FOLDER, _FAR_MAP = "surface", "surface/far_map.png"
_USUAL_TEXELS, _MOST_TEXELS = 8192**2, 1 << 32  # in a zone
_REGION = 1024  # texels a side
_SAMPLES = 4  # of a material, in each texel of an atlas


def _material_names(job: ZoneJob) -> list[str]:
    """The terrain's, where the open file has them."""
    zone = job.zone
    names = getattr(zone.terrain, "materials", [zone.paint.material if zone.paint else ""])
    return list(names) if zone.origin and any(names) else []


def _texture(job: ZoneJob, layer: Layer, texel: float) -> Picture | None:
    if "albedo" not in layer.textures:
        return None
    if not has_blender():
        job.note(f'Without Blender, the surface tiles show "{layer.name}" in its colour alone.')
        return None
    from ..blender.baking.surface import layer_texture

    grid, enlarged = job.layout.grid, layer.tiling * job.settings.surface_tiling
    tiling = looks.fitted_tiling(grid, job.zone.terrain.wraps, enlarged)
    return looks.repeating(layer_texture(layer), grid, tiling, texel)


def _look(job: ZoneJob, tiles: TileGrid) -> looks.Look | None:
    """None where it takes Cycles."""
    zone, paint, texel = job.zone, job.zone.paint or Paint(), tiles.texel
    if paint.layers:
        textures = [_texture(job, layer, texel) for layer in paint.layers]
        return looks.layered(paint.layers, textures, texel)
    stored = getattr(zone.terrain, "attributes", ())
    colours = [*paint.colours, *(n.partition(":")[2] for n in stored if n.startswith("colour:"))]
    shown: tuple[float, ...] | str | None = next(iter(colours), None)
    if zone.origin and (names := _material_names(job)):
        from ..blender.baking.surface import simple_colour

        shown = simple_colour(names[0], zone.origin) if len(names) == 1 else None
        if isinstance(shown, tuple):
            return looks.plain(shown)
        if shown not in colours:
            return None
    if isinstance(shown, str):
        return looks.coloured(shown, paint.colours.get(shown))
    return looks.countryside(zone.terrain, texel)


def _overlay(job: ZoneJob) -> Floats | None:
    path, origin = job.settings.far_overlay, job.zone.origin
    if not (path or origin):
        return None
    if path and not path.is_file():
        raise InputError(f'There is no overlay at "{path}". Check the path.')
    require_blender("Reading the far map's overlay")
    from ..blender.baking.surface import overlay_path, read_overlay

    file = path or (origin and overlay_path(origin))
    if file and file.resolve() == (job.output.folder / job.folder / _FAR_MAP).resolve():
        raise InputError(
            "The overlay is the export's own far map, which each build replaces. Paint on a "
            "separate image, kept outside the export."
        )
    return read_overlay(path, origin)


@dataclass(frozen=True)
class _Bake:
    job: ZoneJob
    tiles: TileGrid
    far_map: FarMap
    files: TileFiles
    #: The ground's colours come from one or the other.
    look: looks.Look | None
    studio: Any
    #: See `DecalStudio`. None where there are no decals.
    decals: Any

    def write(self, tile: tuple[Index, Image]) -> None:
        index, image = tile
        for name, pixels in zip((ALBEDO, NORMAL), unpacked(image), strict=True):
            self.files.add(index, name, ".png", png.write_png(pixels, is_grainy=True))


@contextmanager
def _opened(job: ZoneJob, tiles: TileGrid) -> Iterator[_Bake]:
    with ExitStack() as scenes:
        look, studio, decal_studio = _look(job, tiles), None, None
        if not look:
            from ..blender.baking.studio import open_studio

            studio = scenes.enter_context(open_studio(job))
        if (decals := decals_of(job.zone.props)) and not has_blender():
            job.note("Without Blender, the surface tiles show no roads or decals.")
        elif decals:
            from ..blender.baking.surface import open_decals

            opening = open_decals(Projection(decals, tiles), job.zone.origin, job.settings)
            decal_studio = scenes.enter_context(opening)
        far_map = FarMap(tiles, job.settings.far_map_size)
        yield _Bake(job, tiles, far_map, TileFiles(job, _FOLDER), look, studio, decal_studio)


def _bake_heightfield(bake: _Bake, terrain: Heightfield, progress: Progress) -> None:
    tiles, threads = bake.tiles, bake.job.settings.threads
    painter = Painter(tiles, Slopes(terrain), bake.far_map, threads)
    regions, painted = tiles.regions(_REGION), 0

    def step(start: float, stop: float) -> Progress:
        return part_of(progress, (painted + start) / len(regions), (painted + stop) / len(regions))

    def paint(region: Region) -> Image:
        nonlocal painted
        painted, look = regions.index(region), bake.look
        if not look:
            look = baked(region, bake.studio.albedo(region_receiver(tiles, terrain, region), 1))
        decals = bake.decals.paint(region.columns, region.rows) if bake.decals else None
        image, shares = painter.paint(region, look, decals and decals[1], step(0.1, 0.6))
        for share in shares:
            bake.far_map.add(share)
        return image

    for finished in cut_tiles(tiles, bake.files.chunks, paint, _REGION):
        map_threads(bake.write, finished, threads, step(0.6, 1))


def _bake_mesh(bake: _Bake, scale: float, progress: Progress) -> None:
    job, tiles = bake.job, bake.tiles
    chunks = {chunk.index: chunk for chunk in job.chunks if isinstance(chunk, FreeformChunk)}

    def paint(region: list[FreeformChunk], progress: Progress) -> list[Painted]:
        tasks = []
        for number, chunk in enumerate(region, 1):
            receiver = terrain_receiver(chunk, scale)
            look = bake.look or bake.studio.albedo(receiver, _SAMPLES)[..., :3]
            decals = bake.decals and bake.decals.paint(*spans_of(tiles, chunk.index, 1))
            tasks.append((receiver, look, decals))
            progress(0.5 * number / len(region))
        return map_threads(
            lambda task: paint_atlas(*task), tasks, job.settings.threads, part_of(progress, 0.5, 1)
        )

    def finish(tile: tuple[Index, Floats]) -> Share:
        index, planes = tile[0], planes_of(tile[1])
        bake.write((index, packed(planes[:3], unit_planes(planes[3:]))))
        return seen_from_above(bake.far_map, tiles, chunks[index], tile[1][..., :3])

    for finished in stitch_tiles([*chunks.values()], tiles.wraps, paint, scale, progress):
        for share in map_threads(finish, finished, job.settings.threads):
            bake.far_map.add(share)


def _checksum(arrays: Sequence[Any]) -> int:
    return fingerprint([zlib.crc32(np.ascontiguousarray(array).data) for array in arrays])


def _inputs(job: ZoneJob) -> int:
    """A fingerprint of the terrain, its paint, the decals, and the materials of both."""
    paint, decals = job.zone.paint or Paint(), decals_of(job.zone.props)
    pictures = [*filter(None, (layer.weights for layer in paint.layers)), *paint.colours.values()]
    arrays: list[Any] = [part for picture in pictures for part in (picture.pixels, picture.to_uv)]
    names = [] if paint.layers else _material_names(job)
    if decals:
        arrays += [decals.instances.props.astype(np.int32), decals.instances.matrices]
        for surface in (prop.lods[0] for prop in decals.props):
            arrays += [surface.positions, surface.triangles, surface.material_indices]
            arrays += surface.attributes.values()
            names += surface.materials
    facts = []
    if job.zone.origin:
        from ..blender.baking.surface import material_facts

        facts = material_facts(names)
    return fingerprint([job.shape(), job.record["paint"], _checksum(arrays), names, facts])


def write_surface(job: ZoneJob, progress: Progress) -> None:
    density = job.settings.surface_density or automatic_density(job, _USUAL_TEXELS)
    terrain, scale = job.zone.terrain, 1.0
    if not isinstance(terrain, Heightfield):  # its atlases are laid out for the lightmaps
        scale = 2.0 ** max(round(math.log2(density / light_density(job))), -1)
        density = scale * light_density(job)
    tiles, overlay = tile_grid(job, density), _overlay(job)
    if (count := tiles.size[0] * tiles.size[1]) > _MOST_TEXELS:
        raise InputError(
            f"The surface tiles would have {count:,} texels, and the limit for a zone is "
            f"{_MOST_TEXELS:,}. Lower surface_density."
        )
    with _opened(job, tiles) as bake:
        if isinstance(terrain, Heightfield):
            _bake_heightfield(bake, terrain, part_of(progress, 0, 0.85))
        else:
            _bake_mesh(bake, scale, part_of(progress, 0, 0.85))
    far_map = job.add_checked(_FAR_MAP, png.write_png(bake.far_map.finish(overlay), is_grainy=True))
    job.record["surface"] = surface_record(
        _inputs(job), density, job.layout.grid, far_map, bake.far_map.size, overlay is not None
    )


def keep_surface(job: ZoneJob, progress: Progress) -> None:
    job.keep("surface", lambda: _inputs(job))
