"""The mesh as LODs are made from it: cut, subdivided for the warp, and rounded to a lattice."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...bakes.atlas.charts import choose_directions
from ...bakes.atlas.packing import ALIGNMENT
from ...errors import InputError
from ...level import Following
from ...warp.stack import WarpStack
from ..meshes import Layout
from ..roaming import Roaming, bound_roaming, local_part, places_in_view, tightest_part
from .cutting import chunks_of, cut
from .fitting import probe_points
from .meshes import (
    LARGEST_INTEGER,
    NORMAL,
    POSITION,
    Coding,
)
from .source import MeshTerrain
from .stitching import REACH, Borders, stitch
from .subdivision import (
    NEXT,
    edge_sag,
    lengths,
    loose_corners,
    roaming_sag,
    split_edges,
)

_SAG_SHARE, _ROAMING_SHARE = 0.25, 0.5  # of LOD 0's tolerance, that the reference may use
_STRETCH_SAFETY = 1.5  # since it is sampled
ROUNDING = 1.5  # steps that cutting and rounding can move a point
_TOP_WEIGHT = 1.75  # so that ground is charted from above up to a slope of 60°
_MOST_TEXELS = 2**20  # across a terrain, so that their integers fit


@dataclass(frozen=True, eq=False)
class Job:
    layout: Layout
    stack: WarpStack
    #: The part of the stack that stays put, and the bound on the rest.
    fixed: WarpStack
    roaming: Roaming | None
    coding: Coding
    borders: Borders
    #: The most warped metres that a step of the lattice becomes.
    warped_step: float
    #: Along each axis.
    texels_a_step: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Triangles:
    """Loose triangles of the reference."""

    #: (m, 3, width) integers.
    corners: Ints
    materials: Ints
    #: From which their charts see them.
    directions: Ints
    chunks: Ints
    #: Warped metres from the source.
    errors: Floats

    def __getitem__(self, which: Ints) -> "Triangles":
        return Triangles(*(array[which] for array in vars(self).values()))


def joined(parts: list[Triangles]) -> Triangles:
    return Triangles(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def plan(
    terrain: MeshTerrain,
    stack: WarpStack,
    layout: Layout,
    following: Following | None,
    density: float,
) -> Job:
    grid, tolerance = layout.grid, layout.tolerances[0]
    fixed, roaming, stretch = local_part(stack) if following else stack, None, 1.0
    if stack.kernels:
        probes = probe_points(terrain, fixed)
        rates = np.abs(fixed.jacobian(probes))
        stretch = _STRETCH_SAFETY * np.sqrt(rates.sum(1).max(1) * rates.sum(2).max(1)).max()
        if following:
            places = places_in_view(grid, following, fixed.warp(probes)[:, 2])
            roaming = bound_roaming(tightest_part(stack, following), places)

    # Steps are small beside the tolerance, and beside the faces so that these keep their shape.
    coarsest = tolerance / 32 / stretch / (roaming.stretch if roaming else 1)
    a, b = terrain.positions[terrain.triangles[:: len(terrain.triangles) // 999 + 1, :2].T]
    wanted = min(tolerance / 128, coarsest, float(np.median(lengths(a - b))) / 64)
    reach = max(*grid.size, np.abs(terrain.used_positions[:, 2]).max())
    finest = max(reach, max(grid.cells) * max(grid.spacing)) * 4 / LARGEST_INTEGER
    if finest > coarsest:
        raise InputError(
            f"A terrain that reaches {reach:,.0f} m cannot be stored within a tolerance of "
            f"{tolerance:g} m. Raise the tolerance to {tolerance * finest / coarsest * 1.1:.2g} m."
        )
    step = 2.0 ** math.floor(math.log2(max(wanted, finest)))
    per_cell = 1 << max(math.ceil(math.log2(max(grid.spacing) / step) - 1e-9), 0)
    steps = np.array([*np.divide(grid.spacing, per_cell), step])
    coding = Coding.of(terrain, np.array([*grid.origin, 0.0]), steps)
    extent = grid.cells[0] * per_cell, grid.cells[1] * per_cell
    borders = Borders(min(layout.chunk_cells * per_cell, max(extent)), extent, terrain.wraps)
    scales = steps * min(density, _MOST_TEXELS / reach)
    for axis in np.flatnonzero(terrain.wraps).tolist():  # a loop is whole rectangles long
        blocks = max(round(scales[axis] * extent[axis] / ALIGNMENT), 1)
        scales[axis] = blocks * ALIGNMENT / extent[axis]
    return Job(layout, stack, fixed, roaming, coding, borders, step * stretch, tuple(scales))


def cut_and_bend(job: Job, terrain: MeshTerrain, part: slice) -> Triangles:
    tolerance, roaming = job.layout.tolerances[0], job.roaming
    allowed = tolerance * _SAG_SHARE / (roaming.stretch if roaming else 1)

    def urgency(lattice: Floats) -> Floats:
        logic = job.coding.to_metres(lattice)
        warped = job.fixed.warp(logic)
        sag = edge_sag(job.fixed, logic, warped) / allowed
        if roaming:
            return np.maximum(sag, roaming_sag(roaming, warped) / (tolerance * _ROAMING_SHARE))
        return sag

    corners = loose_corners(terrain, part)
    directions = choose_directions(corners[..., POSITION], corners[..., NORMAL], _TOP_WEIGHT)
    corners[..., POSITION] = job.coding.to_lattice(corners[..., POSITION])
    corners, sources = cut(corners, job.borders.size)
    chunks = chunks_of(corners, job.borders.size, job.layout.chunk_counts)
    errors = np.full(len(corners), ROUNDING * job.warped_step)
    if job.stack.kernels:
        corners, parents, urgencies = split_edges(corners, urgency)
        sources, chunks = sources[parents], chunks[parents]
        errors = errors[parents] + urgencies * allowed * bool(job.fixed.kernels)
    materials = terrain.material_indices[part][sources].astype(np.int32)
    rounded = job.coding.rounded(corners)
    return _with_area(Triangles(rounded, materials, directions[sources], chunks, errors))


def _with_area(triangles: Triangles) -> Triangles:
    """Without those that have two corners in one place. Three in a line may seal a T-junction."""
    lattice = np.ascontiguousarray(triangles.corners[..., POSITION].T)
    pinched = (lattice == lattice[:, NEXT]).all(axis=0).any(axis=0)
    return triangles[np.flatnonzero(~pinched)] if pinched.any() else triangles


def stitched(job: Job, triangles: Triangles) -> Triangles:
    cells = np.stack(np.divmod(triangles.chunks, job.layout.chunk_counts[0])[::-1], axis=1)
    corners, sources = stitch(triangles.corners, cells, job.borders)
    old = triangles[sources]
    moved = (corners[..., POSITION] != old.corners[..., POSITION]).any(axis=(1, 2))
    errors = old.errors + moved * 2 * REACH * job.warped_step
    return _with_area(replace(old, corners=corners, errors=errors))
