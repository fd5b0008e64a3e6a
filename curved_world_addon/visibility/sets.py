"""All that a zone's .pvs file holds, and how it is baked."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..parallel import Progress, part_of
from ..settings import Settings
from ..terrain.heightfield import Heightfield
from ..terrain.quadtree import LEAF_CELLS
from ..warp.stack import WarpStack
from .baking import BakedPvs, bake_pvs
from .floors import Floor, find_floors
from .fog.raster import rasterise_areas
from .parts import PartBoxes, Parts
from .solids.reliefs import ZoneRelief
from .windows import PartWindows, ViewCells, plan_view_cells

_FLOOR_STEPS = 8  # to the eye height
_MOST_CELLS_AMONG_PROPS = 4096


@dataclass(frozen=True, eq=False)
class Storey:
    """A record for each view cell. Arrays begin with (rows, columns)."""

    #: The lowest and the highest eye. The lowest is the greater in a cell that was not baked.
    heights: Floats
    #: The bytes of the parts' windows, then those of the nodes'.
    records: Ints

    @classmethod
    def of(cls, baked: BakedPvs, parts: Ints, eyes: tuple[Floats, Floats] | None) -> Storey:
        # Rounding to float32 must not lose an eye at either limit. The bake leaves room for this.
        spare = baked.view.eye_depth
        low, high = (eyes[0] - spare, eyes[1] + spare) if eyes else (-np.inf, np.inf)
        limits = np.where(baked.baked, low, np.inf), np.where(baked.baked, high, -np.inf)
        return cls(np.dstack(limits), np.dstack([parts, baked.records]))

    @property
    def baked(self) -> Bools:
        return self.heights[..., 0] <= self.heights[..., 1]


@dataclass(frozen=True, eq=False)
class VisibleSets:
    windows: PartWindows
    stack: WarpStack
    #: See `Pvs.follows_ground`.
    follows_ground: bool
    #: From the top down.
    storeys: Sequence[Storey]
    #: By the number of their chunk.
    floors: Mapping[int, Floor]


def _walkable_cells(view: ViewCells, ground: Heightfield, triangles: Floats) -> Bools:
    """(rows, columns): the view cells that logic `triangles` (n, 3, 3) touch."""
    touched = rasterise_areas(triangles, ground.grid, view.wraps)
    for axis in range(2):
        starts = np.arange(0, touched.shape[axis], view.size)
        touched = np.logical_or.reduceat(touched, starts, axis)
    return touched


def _among_props(relief: ZoneRelief, parts: Parts, settings: Settings) -> Settings:
    """With smaller automatic view cells where props occlude, since only a wider prop hides much."""
    if settings.view_cell or parts.is_mesh or relief.exact is None:
        return settings
    view = plan_view_cells(relief.solid, parts.stack, settings, parts.layout.height_step)
    smaller = (replace(view, size=view.size // n) for n in (4, 2) if view.size >= n * LEAF_CELLS)
    size = next((v for v in smaller if math.prod(v.counts) <= _MOST_CELLS_AMONG_PROPS), view).size
    return replace(settings, view_cell=size * math.sqrt(math.prod(relief.solid.grid.spacing)))


def bake_sets(
    relief: ZoneRelief,
    parts: Parts,
    walkable: Floats | None,
    settings: Settings,
    progress: Progress,
) -> VisibleSets:
    """Only view cells that the logic triangles `walkable` touch are baked, unless it is None."""
    stack, layout, settings = parts.stack, parts.layout, _among_props(relief, parts, settings)
    view = plan_view_cells(relief.solid, stack, settings, layout.height_step)
    near_window = parts.far.tree.window if parts.far else None
    windows = PartWindows(view, layout.chunk_cells, parts.props is not None, near_window)
    boxes = PartBoxes(parts, windows, settings.threads)
    if walkable is not None:
        wanted = _walkable_cells(view, relief.ground, walkable)
        relief = replace(relief, baked=wanted if relief.baked is None else wanted & relief.baked)

    ranges: Sequence[tuple[Floats, Floats] | None] = relief.storeys or [relief.eyes]
    storeys = []
    for number, eyes in enumerate(ranges):
        share = part_of(progress, number / len(ranges), (number + 1) / len(ranges))
        baked = bake_pvs(replace(relief, eyes=eyes), stack, layout, settings, share, boxes.boxes)
        storeys.append(Storey.of(baked, boxes.records(baked.records, baked.hidden_boxes), eyes))

    floors = find_floors(relief, layout, parts.is_mesh, view.eye_height / _FLOOR_STEPS)
    return VisibleSets(windows, stack, not parts.is_mesh, storeys, floors)
