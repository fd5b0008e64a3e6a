"""From a mesh to chunks with LODs and bounds.

The mesh is cut, subdivided for the warp and rounded to the lattice. LODs are simplified from that
reference, so a LOD's error is its distance from the reference plus the reference's from the source.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...errors import InputError
from ...level import Following
from ...parallel import Progress, map_threads, no_progress, part_of
from ...warp.stack import WarpStack
from ..meshes import Layout
from ..roaming import Roaming, bound_roaming, local_part, places_in_view, tightest_part
from .cutting import chunks_of, cut
from .fitting import probe_points
from .indexing import run_starts
from .meshes import (
    LARGEST_INTEGER,
    NORMAL,
    POSITION,
    Coding,
    FreeformChunk,
    MeshLod,
    indexed,
    pack_normals,
)
from .simplifier import Simplifier, Surface
from .source import MAX_TRIANGLES, MeshTerrain
from .stitching import REACH, Borders, stitch
from .subdivision import (
    NEXT,
    edge_sag,
    lengths,
    loose_corners,
    roaming_sag,
    split_edges,
    too_many_triangles,
)
from .topology import Sheets, join_sheets
from .vectors import TINY, length

_BLOCK = 1 << 14  # triangles that are cut at a time
_BATCH = 1 << 17  # and that are simplified at a time, unless one chunk has more
_SAG_SHARE, _ROAMING_SHARE = 0.25, 0.5  # of LOD 0's tolerance, that the reference may use
_STRETCH_SAFETY = 1.5  # since it is sampled
_ROUNDING = 1.5  # steps that cutting and rounding can move a point
_COLOUR_LEEWAY = 1 / 32


@dataclass(frozen=True, eq=False)
class _Job:
    layout: Layout
    stack: WarpStack
    #: The part of the stack that stays put, and the bound on the rest.
    fixed: WarpStack
    roaming: Roaming | None
    coding: Coding
    borders: Borders
    #: The most warped metres that a step of the lattice becomes.
    warped_step: float


@dataclass(frozen=True, eq=False)
class _Triangles:
    """Loose triangles of the reference."""

    #: (m, 3, width) integers.
    corners: Ints
    materials: Ints
    chunks: Ints
    #: Warped metres from the source.
    errors: Floats

    def __getitem__(self, which: Ints) -> "_Triangles":
        return _Triangles(*(array[which] for array in vars(self).values()))


def _joined(parts: list[_Triangles]) -> _Triangles:
    return _Triangles(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def mesh_freeform(
    terrain: MeshTerrain,
    stack: WarpStack,
    layout: Layout,
    threads: int = 0,
    progress: Progress = no_progress,
    following: Following | None = None,
) -> list[FreeformChunk]:
    """The chunks that have triangles, row by row. The warp must not fold the terrain."""
    job, made = _plan(terrain, stack, layout, following), []

    def prepare(start: int) -> tuple[_Triangles, _Triangles]:
        if sum(made) > MAX_TRIANGLES:
            raise too_many_triangles()
        block = _reference(job, terrain, slice(start, start + _BLOCK))
        made.append(max(len(block.chunks) - _BLOCK, 0))
        bordering = job.borders.touch(block.corners).any(axis=1)
        return block[np.flatnonzero(~bordering)], block[np.flatnonzero(bordering)]

    starts = range(0, len(terrain.triangles), _BLOCK)
    blocks = map_threads(prepare, starts, threads, part_of(progress, 0, 0.15))
    outer = _stitched(job, _joined([bordering for _, bordering in blocks]))
    reference = _joined([*(inner for inner, _ in blocks), outer])
    del blocks
    if not len(reference.chunks):
        raise InputError("The terrain has no face with an area. Check its faces and its scale.")

    order = np.argsort(reference.chunks, kind="stable")
    firsts = np.flatnonzero(run_starts(reference.chunks[order]))
    batches = np.split(order, firsts[run_starts(firsts // _BATCH)][1:])
    meshed = map_threads(
        lambda batch: _mesh_batch(job, reference[batch]),
        batches,
        threads,
        part_of(progress, 0.15, 1),
    )
    return [chunk for batch in meshed for chunk in batch]


def _plan(
    terrain: MeshTerrain, stack: WarpStack, layout: Layout, following: Following | None
) -> _Job:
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
    borders = Borders(layout.chunk_cells * per_cell, extent, terrain.wraps)
    return _Job(layout, stack, fixed, roaming, coding, borders, step * stretch)


def _reference(job: _Job, terrain: MeshTerrain, part: slice) -> _Triangles:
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
    corners[..., POSITION] = job.coding.to_lattice(corners[..., POSITION])
    corners, sources = cut(corners, job.borders.size)
    chunks = chunks_of(corners, job.borders.size, job.layout.chunk_counts)
    errors = np.full(len(corners), _ROUNDING * job.warped_step)
    if job.stack.kernels:
        corners, parents, urgencies = split_edges(corners, urgency)
        sources, chunks = sources[parents], chunks[parents]
        errors = errors[parents] + urgencies * allowed * bool(job.fixed.kernels)
    materials = terrain.material_indices[part][sources].astype(np.int32)
    return _with_area(_Triangles(job.coding.rounded(corners), materials, chunks, errors))


def _with_area(triangles: _Triangles) -> _Triangles:
    """Without those that have two corners in one place. Three in a line may seal a T-junction."""
    lattice = np.ascontiguousarray(triangles.corners[..., POSITION].T)
    pinched = (lattice == lattice[:, NEXT]).all(axis=0).any(axis=0)
    return triangles[np.flatnonzero(~pinched)] if pinched.any() else triangles


def _stitched(job: _Job, triangles: _Triangles) -> _Triangles:
    cells = np.stack(np.divmod(triangles.chunks, job.layout.chunk_counts[0])[::-1], axis=1)
    corners, sources = stitch(triangles.corners, cells, job.borders)
    old = triangles[sources]
    moved = (corners[..., POSITION] != old.corners[..., POSITION]).any(axis=(1, 2))
    errors = old.errors + moved * 2 * REACH * job.warped_step
    return _with_area(_Triangles(corners, old.materials, old.chunks, errors))


def _mesh_batch(job: _Job, triangles: _Triangles) -> list[FreeformChunk]:
    """Of whole chunks, in order."""
    layout, coding = job.layout, job.coding
    starts = run_starts(triangles.chunks)
    members = np.cumsum(starts) - 1
    sheets = join_sheets(triangles.corners, members, triangles.materials)
    vertices = triangles.corners.reshape(-1, triangles.corners.shape[2])[sheets.corners]
    owners = members[sheets.corners // 3]
    errors = np.maximum.reduceat(triangles.errors, np.flatnonzero(starts))

    def boxes(points: Floats) -> Floats:
        low, high = np.full((2, 3, len(errors)), np.inf)
        for axis in range(3):
            np.minimum.at(low[axis], owners, points[:, axis])
            np.minimum.at(high[axis], owners, -points[:, axis])
        return np.stack([low.T, -high.T], axis=1)

    logic = coding.to_metres(vertices[:, POSITION])
    warped = job.fixed.warp(logic)
    logic_boxes, warped_boxes = boxes(logic), boxes(warped)
    # Single precision is twice as fast, and serves unless a chunk is huge beside the tolerance.
    noise = 1e-6 * float(np.ptp(warped_boxes, axis=1).max())
    real = np.float32 if noise < layout.tolerances[0] / 50 else np.float64

    def centred(points: Floats, around: Floats) -> Floats:
        return np.ascontiguousarray((points - around.mean(axis=1)[owners]).T, real)

    near_logic = centred(logic, logic_boxes)
    near_warped = centred(warped, warped_boxes) if job.fixed.kernels else near_logic
    surface = Surface(
        near_logic,
        near_warped,
        job.borders.touch(vertices),
        errors[owners] + (noise if real is np.float32 else noise * 1e-8),
        *_watched_values(job, sheets, vertices, near_logic),
    )
    simplifier = Simplifier(sheets, surface, job.roaming)
    rows, columns = np.divmod(triangles.chunks[starts], layout.chunk_counts[0])
    indices = list(zip(columns.tolist(), rows.tolist(), strict=True))
    levels = []
    for level, tolerance in enumerate(layout.tolerances):
        simplifier.reduce(tolerance, tolerance / layout.tolerances[0])
        sources, face_errors = sheets.sources[simplifier.numbers], simplifier.errors()
        corners = _corners(coding, triangles, sheets, simplifier, vertices)
        stops = np.searchsorted(members[sources], np.arange(len(indices) + 1))
        lods = []
        for index, own in zip(indices, map(slice, stops[:-1], stops[1:]), strict=True):
            arrays = indexed(corners[own], triangles.materials[sources[own]])
            error = float(face_errors[own].max())
            lods.append(MeshLod(coding, *arrays, layout, index, level, error))
        levels.append(lods)

    outward = np.array([[-1], [1]])
    logic_boxes += outward * (_ROUNDING + 2 * REACH) * max(coding.step)
    warped_boxes += outward * errors[:, None, None]
    if job.roaming:
        warped_boxes = job.stack.bounds(logic_boxes[:, 0], logic_boxes[:, 1])
    chunks = zip(indices, zip(*levels, strict=True), logic_boxes, warped_boxes, strict=True)
    return [FreeformChunk(*chunk) for chunk in chunks]


def _watched_values(
    job: _Job, sheets: Sheets, vertices: Ints, logic: Floats
) -> tuple[Floats, Floats, Floats]:
    """A `Surface`'s values, slopes and leeway.

    An attribute may slide over the surface by the tolerance. The logic position is watched too,
    since ground that a warp makes flat is not flat to the game's physics.
    """
    watched = [(axis, np.ones_like(axis), 0.0) for axis in logic if job.fixed.kernels]
    a, b = sheets.edges
    spans = length(logic.take(a, axis=1) - logic.take(b, axis=1)) + TINY
    for channel, columns in job.coding.columns():
        leeway = 2 if channel.name.startswith("uv:") else _COLOUR_LEEWAY / channel.step
        for column in vertices[:, columns].T:
            if np.ptp(column) > leeway:
                values = (column - column.min()).astype(logic.dtype)
                rates, slopes = np.abs(values[a] - values[b]) / spans, np.zeros_like(values)
                for end in (a, b):
                    np.maximum.at(slopes, end, rates)
                watched.append((values, slopes, leeway))
    values, slopes, leeways = (
        np.array([entry[part] for entry in watched], logic.dtype).reshape(len(watched), width)
        for part, width in enumerate((len(vertices), len(vertices), 1))
    )
    return values, slopes, leeways


def _corners(
    coding: Coding, triangles: _Triangles, sheets: Sheets, simplifier: Simplifier, vertices: Ints
) -> Ints:
    """(m, 3, width) of the faces that are left. Flat-shaded ones stay flat-shaded."""
    corners = vertices.take(simplifier.faces, axis=0)
    flat = np.flatnonzero(sheets.faceted[simplifier.faces].any(axis=1))
    numbers = simplifier.numbers[flat]
    intact = (simplifier.faces[flat] == sheets.faces[numbers]).all(axis=1)
    a, b, c = corners[flat, :, POSITION].swapaxes(0, 1) * np.array(coding.step)
    corners[flat, :, NORMAL] = pack_normals(np.cross(b - a, c - a))[:, None]
    corners[flat[intact]] = triangles.corners[sheets.sources[numbers[intact]]]
    return corners
