"""A zone's fog: the grids that its level fixes, and the states that its viewers give."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...level import ZoneSource
from ...parallel import Progress, no_progress
from ...settings import Settings
from ...terrain.closing import close
from ...terrain.freeform.source import MeshTerrain
from ...terrain.heightfield import Grid, Heightfield
from ...terrain.splat import Bytes
from .ground import fog_grid, ground_heights, ground_range, steep_ground
from .marks import Obstacle, Sight
from .obstacles import HEADROOM, Blocker
from .raster import Wraps, rasterise_areas
from .viewers import Viewer, seen

HIDDEN, EXPLORED, VISIBLE = 0, 1, 2
#: Of each state.
ALPHAS = (255, 120, 0)
_KERB = 0.3  # metres: a lower face of a mesh terrain is a step, unless it is part of a cliff


@dataclass(frozen=True, eq=False)
class FogMasks:
    """What does not depend on viewers. Arrays are (rows, columns), with row 0 in the south."""

    grid: Grid
    wraps: Wraps
    blocked: Bools
    #: Float32 metres at each cell's middle, or NaN where there is no ground.
    heights: Floats
    #: The cells that start explored.
    explored: Bools
    #: Whether `heights` block sight.
    hills: bool


def _mesh_cliffs(
    terrain: MeshTerrain, grid: Grid, wraps: Wraps, low: Floats, high: Floats, gradient: float
) -> Bools:
    """The cells in which a steep face is near the top surface."""
    steep, tall = np.empty((2, len(terrain.triangles)), bool)
    for start in range(0, len(steep), 1 << 16):
        some = slice(start, start + (1 << 16))
        a, b, c = corners = terrain.positions[terrain.triangles[some].T].astype(np.float64)
        x, y, z = np.cross(b - a, c - a).T
        steep[some] = np.hypot(x, y) > np.abs(z) * (gradient * (1 + 1e-6) + 1e-6)
        tall[some] = np.ptp(corners[..., 2], axis=0) > _KERB
    found = []
    for faces in (steep & tall, steep & ~tall):
        blocker = Blocker(grid, wraps, low, high)
        blocker.add(Obstacle(terrain.positions, terrain.triangles[faces]), fills=False)
        found.append(blocker.result())
    return found[0] | (found[1] & (high - low > min(HEADROOM, gradient * min(grid.spacing)) / 2))


def fog_masks(zone: ZoneSource, settings: Settings, progress: Progress = no_progress) -> FogMasks:
    """For a zone as read or as fitted."""
    terrain, sight = zone.terrain, zone.sight or Sight()
    wraps = zone.following.wraps if zone.following else terrain.wraps
    if not (zone.following or any(wraps)):
        wraps = close(zone.stack, terrain.grid).wraps
    grid = fog_grid(terrain.grid, wraps, settings.fog_cell)
    heights, blocked = ground_heights(terrain, grid), np.zeros(grid.cells[::-1], bool)
    is_mesh, has_cliffs = isinstance(terrain, MeshTerrain), settings.fog_slope < 90
    gradient = math.tan(math.radians(settings.fog_slope))
    if isinstance(terrain, Heightfield) and has_cliffs:
        blocked |= steep_ground(replace(terrain, wraps=wraps), grid, gradient)
    if sight.obstacles or (is_mesh and has_cliffs):
        low, high = ground_range(terrain, grid, heights)
        if isinstance(terrain, MeshTerrain):
            if has_cliffs:
                blocked |= _mesh_cliffs(terrain, grid, wraps, low, high, gradient)
            # What is under a mesh's top may be in a cave or under an arch, and not buried.
            low = np.minimum(low, float(terrain.used_positions[:, 2].min()))
        blocker = Blocker(grid, wraps, low, high)
        for number, obstacle in enumerate(sight.obstacles):
            progress(number / len(sight.obstacles))
            blocker.add(obstacle)
        blocked |= blocker.result()
    explored = np.zeros_like(blocked)
    if sight.explored is not None:
        explored = rasterise_areas(sight.explored, grid, wraps)
    return FogMasks(grid, wraps, blocked, heights, explored, settings.fog_hills)


def fog_states(masks: FogMasks, viewers: Iterable[Viewer]) -> Bytes:
    """(rows, columns) of `HIDDEN`, `EXPLORED` and `VISIBLE`, for viewers in logic space."""
    grid, states = masks.grid, masks.explored.astype(np.uint8)

    def in_grid_frame(viewer: Viewer) -> Viewer:
        x, y = (grid.to_cells(viewer.position) * grid.spacing).tolist()
        return replace(viewer, position=(x, y), heading=viewer.heading - grid.heading)

    if turned := list(map(in_grid_frame, viewers)):
        heights = masks.heights if masks.hills else None
        states[seen(masks.blocked, turned, heights, masks.wraps, cell=grid.spacing)] = VISIBLE
    return states


def fog_alpha(states: Bytes, blurs: int, wraps: Wraps = (False, False)) -> Bytes:
    """`ALPHAS` of `states`, after `blurs` 3 × 3 means that each round to the nearest byte.

    A cell on an edge stands in for its missing neighbour, but on a loop.
    """
    alpha: Ints = np.array(ALPHAS, np.uint16)[states]
    for _ in range(blurs):
        for axis in (1, 0):  # each pass works on rows, and then turns the array
            first, last = alpha[:1], alpha[-1:]
            padded = np.concatenate([last, alpha, first] if wraps[axis] else [first, alpha, last])
            alpha = (padded[:-2] + padded[1:-1] + padded[2:]).T
        alpha = (alpha + 4) // 9
    return alpha.astype(np.uint8, order="C")
