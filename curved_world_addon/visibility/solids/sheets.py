"""A mesh terrain as a sheet under which all is solid.

The sheet lies under the lowest floor, so a tunnel is a trench in it, and a bridge is not there.
It rises through closed blocks that stand on that floor. Wherever a sight line could get under it
without meeting a face, as at an open edge or under a slab, it has a hole.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...terrain.freeform.indexing import distinct, run_starts
from ...terrain.freeform.source import MeshTerrain
from ...terrain.freeform.subdivision import NEXT, lengths
from .bodies import WELD, Bodies, find_bodies, opaque_faces, unmatched
from .columns import Ranges, Touches, in_grid_space, map_bands
from .footing import CONTACT, UPRIGHT, Site, drawn_limits, plan_areas, stacked

_OPAQUE, _CLEAR, _RIM, _LID = range(4)
#: Metres by which faces are grown, so that one on a border of cells is in both.
_HAIR = 1e-5
_BORDER = 0.05  # cells from the map's edge within which an open edge is that edge
_HEADROOM = 1.0  # metres: a floor that is less far under the ground is buried in it
_LEVEL = 0.7  # the cosine of the steepest slope of such a floor


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays are (rows, columns) of cells."""

    #: A cell is solid between these. Where it is `open`, `top` is only under every floor.
    bottom: Floats
    top: Floats
    open: Bools
    #: The range of all its faces, which is infinite where there are none.
    low: Floats
    high: Floats
    #: The heights of the faces that look up, by cell.
    floors: Ranges


def _on_border(cells: tuple[int, int], axes: Ints, points: Floats) -> Bools:
    """(...): whether all of `points` (..., k, 3) are on one edge of the map, across the `axes`."""
    found = np.zeros(points.shape[:-2], bool)
    for axis in axes:
        along = points[..., axis]
        found |= (along.max(axis=-1) <= _BORDER) | (along.min(axis=-1) >= cells[axis] - _BORDER)
    return found


def _inner_rims(terrain: MeshTerrain, bodies: Bodies, corners: Floats) -> tuple[Floats, Ints]:
    """The open edges (k, 2, 3) that are neither the map's edge nor a closed seam; their bodies."""
    faces, sides = np.nonzero(bodies.rims)
    edges = np.stack([corners[faces, sides], corners[faces, np.take(NEXT, sides)]], axis=1)
    grid, wraps = terrain.grid, np.array(terrain.wraps)
    kept = ~_on_border(grid.cells, np.flatnonzero(~wraps), edges)
    if wraps.any() and len(edges):
        steps = np.rint(edges.reshape(-1, 3) * [*grid.spacing, 1] / WELD).astype(np.int64)
        steps[:, :2][:, wraps] %= np.rint(np.divide(grid.size, WELD)).astype(np.int64)[wraps]
        ends = distinct(*steps.T)[1].reshape(-1, 2)
        kept &= ~_on_border(grid.cells, np.flatnonzero(wraps), edges) | unmatched(*ends.T)
    return edges[kept], bodies.numbers[faces[kept]]


@dataclass(frozen=True, eq=False)
class _Faces:
    """The terrain's faces; each open edge, as a face with no area; and perhaps a lid."""

    corners: Floats
    bodies: Ints
    #: `_OPAQUE`, `_CLEAR`, `_RIM` or `_LID`.
    roles: Ints
    #: Whether it bounds its body's inside. The map's sides do not.
    encloses: Bools
    #: Its body's kind.
    kinds: Ints
    #: The cosine of its slope if it is a floor, which looks up, or else 0.
    level: Floats
    #: The body that has most floor.
    main: int


def _sort_faces(site: Site, terrain: MeshTerrain) -> _Faces:
    grid, props = terrain.grid, site.zone.props
    points = in_grid_space(grid, terrain.positions.astype(np.float64))
    opaque = opaque_faces(terrain, props.materials if props else None)
    bodies = find_bodies(terrain.positions, terrain.triangles[opaque])
    solid, clear = points[bodies.triangles], points[terrain.triangles[~opaque]]
    rims, owners = _inner_rims(terrain, bodies, solid)
    kinds = np.append(bodies.kinds, 0)
    main = int(np.bincount(bodies.numbers, plan_areas(solid).clip(0), 1).argmax())
    # A level that is all cave lies in rock, which is the same as under a sheet that is never seen.
    (x, y), z = np.multiply(grid.cells, 3.0), site.heights[1] + _HEADROOM
    lid = np.array([[[-1, -1, z], [x, -1, z], [-1, y, z]]])[: int(kinds[main] < 0)]

    parts = solid, clear, rims[:, [0, 1, 1]], lid
    corners, roles = np.concatenate(parts), np.arange(4).repeat([len(part) for part in parts])
    others = np.full(len(clear), len(bodies.kinds)), owners, np.full(len(lid), main)
    numbers, areas = np.concatenate([bodies.numbers, *others]), plan_areas(corners)
    is_side = np.abs(areas) <= UPRIGHT
    is_side[is_side] = _on_border(grid.cells, np.arange(2), corners[is_side])
    encloses = ((roles == _OPAQUE) & ~is_side) | (roles == _LID)
    a, b, c = np.moveaxis(corners * [*grid.spacing, 1], 1, 0)
    level = areas * math.prod(grid.spacing) / np.maximum(lengths(np.cross(b - a, c - a)), 1e-30)
    level[(areas <= UPRIGHT) | (roles == _LID)] = 0
    return _Faces(corners, numbers, roles, encloses, kinds[numbers], level, main)


def _survey_band(faces: _Faces, touches: Touches, found: Floats) -> tuple[Ranges, Ranges]:
    """Fills `found` (6, the band's cells), and gives the floors and the insides of blocks."""
    bottom, top, cap, is_open, low, high = found
    cells, start = touches.cells, touches.band.start
    bodies, kinds = faces.bodies[touches.faces], faces.kinds[touches.faces]
    roles, level = faces.roles[touches.faces], faces.level[touches.faces]
    is_drawn = roles <= _CLEAR
    low[:] = touches.extreme(np.minimum, touches.low, is_drawn)
    high[:] = touches.extreme(np.maximum, touches.high, is_drawn)

    # A cell's base is the main body's lowest solid, or where that body is absent, any other's.
    inside, owners = touches.solid(faces.bodies, faces.encloses[touches.faces])
    has_main = np.bincount(cells[bodies == faces.main], minlength=len(top)) > 0
    rows = np.flatnonzero((owners == faces.main) | ~has_main[inside.keys])
    rows = rows[np.lexsort((inside.high[rows], inside.low[rows], inside.keys[rows]))]
    rows = rows[run_starts(inside.keys[rows])]
    base, at = np.full(len(top), -1), inside.keys[rows]
    base[at], bottom[at], top[at] = owners[rows], inside.low[rows], inside.high[rows]

    is_other = (bodies != base[cells]) & is_drawn
    is_cellar = is_other & (level > _LEVEL) & (touches.low < top[cells] - _HEADROOM)
    cap[:] = touches.extreme(np.minimum, touches.low, (is_other & (kinds <= 0)) | is_cellar)
    # A sealed cave has walls all round. Any other floor under the ground may see through it.
    leaks = is_cellar & (kinds >= 0)
    leaks |= (roles == _RIM) & ((bodies == faces.main) | ~has_main[cells])
    is_open[:] = base < 0
    is_open[cells[leaks]] = True
    top[base < 0] = low[base < 0]

    block_numbers = np.unique(bodies[kinds > 0])
    blocks = inside[np.isin(owners, block_numbers) & (owners != base[inside.keys])]
    floors = Ranges(cells + start, touches.low, touches.high)[level > 0].merged()
    return floors, Ranges(blocks.keys + start, blocks.low, blocks.high)


def _with_blocks(site: Site, top: Floats, blocks: Ranges) -> Floats:
    """`top` (rows, columns), raised through the blocks that every LOD keeps in touch."""
    ground = top.ravel()
    is_first = blocks.low <= ground[blocks.keys] + CONTACT
    wanted = np.bincount(blocks.keys[is_first], minlength=top.size).reshape(top.shape) > 0
    if not wanted.any():
        return top
    lowest, undersides = (limit.ravel() for limit in drawn_limits(site, top, wanted))
    is_sealed = wanted.ravel() & (undersides <= lowest + CONTACT)
    overlap = 2 * max(site.layout.tolerances)
    lifted = Ranges(blocks.keys, blocks.low + overlap * ~is_first, blocks.high)
    kept = is_sealed[blocks.keys] & (lifted.low < lifted.high)
    return stacked(ground, lifted[kept]).reshape(top.shape)


def survey(site: Site, terrain: MeshTerrain) -> Survey:
    grid, faces = terrain.grid, _sort_faces(site, terrain)
    empty = [-np.inf, np.inf, np.inf, 1, np.inf, -np.inf]
    found = np.repeat(np.array(empty)[:, None], math.prod(grid.cells), axis=1)
    bands = map_bands(
        lambda touches: _survey_band(faces, touches, found[:, touches.band]),
        faces.corners,
        np.full(len(faces.corners), _HAIR),
        grid,
        site.settings.threads,
    )
    floors, blocks = (Ranges.joined([band[n] for band in bands]) for n in range(2))
    bottom, top, cap, is_open, low, high = found.reshape(-1, *grid.cells[::-1])
    top = np.minimum(_with_blocks(site, top, blocks), cap)
    return Survey(bottom, top, is_open > 0, low, high, floors)
