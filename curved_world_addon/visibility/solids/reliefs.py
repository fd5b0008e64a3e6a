"""The `Relief` of any zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...level import ZoneSource
from ...settings import Settings
from ...terrain.freeform.meshes import FreeformChunk
from ...terrain.freeform.surfaces import top_surface
from ...terrain.heightfield import Heightfield
from ...terrain.meshes import ChunkMeshes, Layout
from ..relief import Relief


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
    chunks: Sequence[ChunkMeshes | FreeformChunk] = (),
) -> ZoneRelief:
    """Give the zone's `chunks`: without them, a prop must be sunk by the coarsest tolerance."""
    if isinstance(zone.terrain, Heightfield):
        return ZoneRelief(zone.terrain, zone.terrain)
    top = top_surface(zone.terrain)
    return ZoneRelief(Heightfield(top.grid, top.heights, np.ones_like(top.holes)), top)
