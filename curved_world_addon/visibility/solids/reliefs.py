"""The `Relief` of any zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats
from ...level import ZoneSource
from ...settings import Settings
from ...terrain.freeform.meshes import FreeformChunk
from ...terrain.freeform.source import MeshTerrain
from ...terrain.heightfield import Heightfield
from ...terrain.meshes import ChunkMeshes, Layout
from ..relief import Relief
from ..windows import plan_view_cells
from .footing import CONTACT, Site, at_corners, drawn_limits, lowest_round_samples, stacked
from .occluders import find_occluders
from .sheets import survey
from .storeys import find_storeys

#: A prop costs the eyes over it their culling, so this share of it must stand over the eye height.
_LEAST_TALL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class ZoneRelief(Relief):
    """With what a reader needs to find an eye's view cell.

    On a mesh terrain, an eye belongs to the view cell that it is over if its logic height is
    within that cell's `eyes`, which span every floor. So the file must hold those two heights.
    """

    #: (rows, columns) of terrain cells: where an eye may be inside a prop that occludes. An eye
    #: over one belongs to no view cell, so the file must hold these too.
    enclosed: Bools | None = None
    #: Of a mesh terrain: `eyes` split into ranges that do not overlap, from the top down, and NaN
    #: where a view cell has fewer. Baked one by one, a cave culls more than the hill over it.
    storeys: tuple[tuple[Floats, Floats], ...] = ()


def relief_of(
    zone: ZoneSource,
    layout: Layout,
    settings: Settings,
    chunks: Sequence[ChunkMeshes | FreeformChunk],
) -> ZoneRelief:
    """Of a fixed zone, whose terrain is drawn as `chunks`."""
    site, terrain = Site(zone, layout, settings, chunks), zone.terrain
    if isinstance(terrain, Heightfield):
        return _with_props(site, ZoneRelief(terrain, terrain))
    return _with_props(site, _of_mesh(site, terrain))


def _of_mesh(site: Site, terrain: MeshTerrain) -> ZoneRelief:
    found, grid, wraps = survey(site, terrain), terrain.grid, terrain.wraps

    def filled(samples: Floats) -> Floats:
        return np.where(np.isfinite(samples), samples, site.heights[0])

    heights = filled(lowest_round_samples(found.top, wraps))
    holes = found.open | (at_corners(np.minimum, heights) < found.bottom)
    solid, is_empty = Heightfield(grid, heights, holes, wraps=wraps), found.low > found.high
    tops = filled(-lowest_round_samples(-found.high, wraps))
    view = plan_view_cells(solid, site.zone.stack, site.settings, site.layout.height_step)
    storeys = find_storeys(site, view, found.floors)
    return ZoneRelief(
        solid,
        Heightfield(grid, tops, is_empty, wraps=wraps),
        drawn=(np.where(is_empty, np.nan, found.low), np.where(is_empty, np.nan, found.high)),
        eyes=(np.fmin.reduce(storeys[:, 0]), storeys[0, 1]),
        storeys=tuple((low, high) for low, high in storeys),
    )


def _with_props(site: Site, relief: ZoneRelief) -> ZoneRelief:
    occluders, solid = find_occluders(site), relief.solid
    if not occluders:
        return relief
    blocks, (owners, reached) = occluders.blocks, occluders.footprints
    floor, brim = (at_corners(reduce, solid.heights) for reduce in (np.minimum, np.maximum))
    wanted = np.bincount(blocks.keys, minlength=floor.size).reshape(floor.shape) > 0
    footing = drawn_limits(site, floor, wanted & ~solid.holes)[0].ravel()

    is_tall = stacked(footing, blocks) > brim.ravel() + site.settings.eye_height
    pays = np.bincount(owners, is_tall[reached]) >= _LEAST_TALL_SHARE * np.bincount(owners)
    tops = stacked(footing, blocks[pays[occluders.owners]]).reshape(floor.shape)
    # Where the ground comes out through a roof, a slope between the two would be in the air.
    tops[tops <= brim + CONTACT] = -np.inf
    roofs = lowest_round_samples(tops, solid.wraps)
    if not np.isfinite(roofs).any():
        return relief
    enclosed = np.bincount(reached[pays[owners]], minlength=floor.size).reshape(floor.shape) > 0
    return replace(
        relief,
        solid=replace(solid, heights=np.maximum(solid.heights, roofs)),
        exact=np.isfinite(at_corners(np.minimum, roofs)),
        enclosed=enclosed,
    )
