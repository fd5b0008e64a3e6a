"""Cuts an existing lightmap of the whole heightfield into tiles, and makes probes from it."""

import numpy as np

from ..arrays import Floats
from ..bakes.probes import Lattice
from ..bakes.resampling import box_means
from ..bakes.tiles import MOST_TEXELS_A_SIDE, Image, Region, TileGrid, cut_tiles, tile_cells
from ..errors import InputError
from ..formats.light_image import read_light_image
from ..formats.manifest import Record
from ..formats.probes import FACES, LEVELS, OPEN, Stacks
from ..parallel import Progress, part_of
from ..terrain.heightfield import Heightfield
from .job import ZoneJob
from .light_files import add_light
from .probe_files import probe_lattice, write_stacks
from .sources import require_blender
from .tile_files import TileFiles, tile_grid

_GROUND_ALBEDO = 0.3  # a guess, for the light from below


def _grid_for(job: ZoneJob, image: Floats) -> TileGrid:
    if job.settings.light_density:
        return tile_grid(job, job.settings.light_density)
    grid, sides = job.layout.grid, []
    for axis, pixels in enumerate(image.shape[1::-1]):
        side = tile_grid(job, pixels / grid.size[axis]).sides[axis]
        own = int(pixels * tile_cells(job.layout)[axis] // grid.cells[axis])
        # A density may be missed by a tenth, which in a large tile would pass over an exact fit.
        sides.append(own if side < own <= MOST_TEXELS_A_SIDE and own % 128 == 0 else side)
    return TileGrid(job.layout, job.zone.terrain.wraps, (sides[0], sides[1]))


def _resampled(image: Floats, grid: TileGrid, region: Region) -> Image:
    boxes = []
    for axis, span in enumerate((region.columns, region.rows)):
        edges = grid.to_cells(axis, range(span.start, span.stop + 1)) / grid.layout.grid.cells[axis]
        boxes.append(((edges[:-1] + edges[1:]) / 2, np.diff(edges)))
    return box_means(image, boxes, grid.wraps)


def _stacks(image: Floats, terrain: Heightfield, lattice: Lattice, cells: Floats) -> Stacks:
    """Probes that light what faces up as the image lights the ground round them."""
    boxes, places = [], []
    for axis, size in enumerate(terrain.grid.cells):
        lines, place = np.unique(cells[:, axis], return_inverse=True)
        boxes.append((lines / size, np.full(len(lines), lattice.step_cells[axis] / size)))
        places.append(place)
    ground = box_means(image, boxes, terrain.wraps)[places[1], places[0]]
    shares = np.interp(FACES[:, 2], (-1, 1), (_GROUND_ALBEDO, 1))
    light = ground[:, None, None] * np.tile(shares[:, None], (LEVELS, 1, 1))
    ones = np.ones(len(cells), int)
    return Stacks.of(ones, terrain.surface(cells), ones * OPEN, light)


def cut_existing(job: ZoneJob, files: TileFiles, progress: Progress) -> tuple[float, Record | None]:
    """Adds the tiles of `settings.lightmap_image`. Gives their density, and the probes' record."""
    terrain, settings = job.zone.terrain, job.settings
    if not isinstance(terrain, Heightfield):
        raise InputError(
            "An existing lightmap can only be laid over a heightfield, and this terrain is a mesh. "
            "Clear lightmap_image to bake its light."
        )
    assert settings.lightmap_image
    require_blender("Reading a lightmap")
    image = read_light_image(settings.lightmap_image)
    grid = _grid_for(job, image)
    density = 1 / grid.texel
    lattice = probe_lattice(job, density)
    if settings.ambient_occlusion or settings.shadow_mask:
        job.note("An existing lightmap gives the ground no ambient occlusion or shadow mask.")

    cutting = part_of(progress, 0, 0.9)
    for tiles in cut_tiles(
        grid, files.chunks, lambda r: _resampled(image, grid, r), progress=cutting
    ):
        add_light(files, tiles, settings)
    if not lattice:
        return density, None
    return density, write_stacks(
        job, lattice, lambda _, at: _stacks(image, terrain, lattice, at), part_of(progress, 0.9, 1)
    )
