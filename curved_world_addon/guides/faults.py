"""Where a level folds, passes through itself, or parts from its neighbour."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, unit
from ..level import ZoneSource
from ..terrain.fitting import other_preimages, probe_points
from ..terrain.heightfield import Grid, Heightfield
from ..terrain.roaming import local_part, places_in_view, tightest_part
from ..warp.folds import folded, past_pole
from ..warp.stack import WarpStack
from .shapes import quads

_PATCHES_A_SIDE = 128
#: Metres. A narrower gap is within what rounding heights does anyway.
_CLOSED = 0.01
#: Zones are neighbours when their flat edges are within this share of the smaller one's width.
_NEIGHBOURLY = 0.05

# Finding the probes reads every height, and dragging a whole-level kernel leaves them the same.
_probes = lru_cache(maxsize=8)(probe_points)
forget_terrains = _probes.cache_clear


@dataclass(frozen=True)
class GridZone(ZoneSource):
    """A zone whose ground has one height at each place. Any other mesh gives its top surface."""

    terrain: Heightfield


def trimmed(stack: WarpStack, points: Floats) -> Bools:
    """Which logic points lie past a planet's far pole."""
    result = np.zeros(points.shape[:-1], bool)
    for kernel, local in zip(stack.kernels, stack.in_kernel_frames(points), strict=True):
        result |= past_pole(kernel, local)
    return result


def fold_points(zone: GridZone, player: tuple[float, float] = (0, 0), *others: Floats) -> Floats:
    """(n, 3) logic points for which a build is refused, from the probes that a build uses.

    `others` are more (m, 3) points to try, such as those of props. A following zone's whole-level
    kernels are tried at their tightest, round `player`.
    """
    fixed = local_part(zone.stack)
    probes = np.concatenate([_probes(zone.terrain, fixed), *others])
    if not zone.following:
        return probes[folded(zone.stack, probes)]
    moving = tightest_part(zone.stack, zone.following)
    places = places_in_view(zone.terrain.grid, zone.following, fixed.warp(probes)[:, 2])
    refused = places[folded(moving, places) | trimmed(moving, places)]
    return np.concatenate([probes[folded(fixed, probes)], refused + (*player, 0)])


def patches(terrain: Heightfield, points: Floats) -> Floats:
    """(m, 3, 3) logic triangles of the ground, which cover those `points` that are on the map."""
    size = np.divide(terrain.grid.cells, _PATCHES_A_SIDE)
    at = terrain.grid.to_cells(points[:, :2]) / size
    at = at[(np.abs(at - _PATCHES_A_SIDE / 2) <= _PATCHES_A_SIDE / 2 + 1e-6).all(axis=1)]
    marked = np.zeros((_PATCHES_A_SIDE, _PATCHES_A_SIDE), bool)
    marked[tuple(np.clip(at + 1e-6, 0, _PATCHES_A_SIDE - 1).astype(int).T)] = True
    cells = (np.argwhere(marked)[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    return quads(terrain.grid.points(cells, terrain.surface(cells)))


def overlapping(terrain: Heightfield, stack: WarpStack, points: Floats) -> Bools:
    """Which (n, 3) points of the ground are drawn within the heights of another part of it."""
    apart = max(terrain.grid.size) / _PATCHES_A_SIDE
    low, high = points[:, 2].min() - _CLOSED, points[:, 2].max() + _CLOSED
    found = np.zeros(len(points), bool)
    for other, hit in other_preimages(terrain, stack, points, (low + high) / 2, apart):
        hit &= (low < other[:, 2]) & (other[:, 2] < high)
        hit[hit] = ~trimmed(stack, other[hit])
        found |= hit
    return found & ~trimmed(stack, points)


@dataclass(frozen=True, eq=False)
class Gap:
    """What lies open along one edge of a zone."""

    #: (n, 2, 3) logic points along the edge, each with the neighbour's point that it should meet.
    pairs: Floats
    #: (n,) their warped distances in metres, and NaN where the two are not neighbours.
    widths: Floats


def _edges(grid: Grid) -> list[tuple[Floats, Floats]]:
    """Logic (n, 2) positions along each edge, with its outward direction."""
    found = []
    for axis, end in product((0, 1), repeat=2):
        cells = np.full((257, 2), float(end * grid.cells[axis]))
        cells[:, 1 - axis] = np.linspace(0, grid.cells[1 - axis], len(cells))
        found.append((grid.to_logic(cells), unit(grid.axes[axis]) * (2 * end - 1)))
    return found


def neighbour_reach(*sizes: float) -> float:
    """How far apart the flat edges of two neighbours may be, given the lengths of their sides."""
    return _NEIGHBOURLY * min(sizes)


def gaps(zone: GridZone, neighbour: GridZone) -> list[Gap]:
    """The edges of `zone` that adjoin `neighbour` in the flat level, but are drawn apart."""
    own, other = zone.terrain, neighbour.terrain
    reach = neighbour_reach(*own.grid.size, *other.grid.size)
    found = []
    for xy, outward in _edges(own.grid):
        cells = np.clip(other.grid.to_cells(xy), 0, other.grid.cells)
        here = np.column_stack([xy, own.height_at(xy)])
        there = other.grid.points(cells, other.surface(cells))
        ahead, behind = (np.isfinite(other.height_at(xy + outward * r)) for r in (reach, -reach))
        widths = np.linalg.norm(zone.stack.warp(here) - neighbour.stack.warp(there), axis=1)
        widths[behind | ~ahead] = np.nan
        if (widths > _CLOSED).any():
            found.append(Gap(np.stack([here, there], axis=1), widths))
    return found
