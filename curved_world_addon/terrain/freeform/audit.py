"""Checks the chunks of a mesh terrain from their files alone, with none of the builder's code."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...bakes.atlas.packing import ALIGNMENT, label_rectangles
from ...bakes.atlas.texels import overlap_share, values_at
from ...bakes.tiles import MOST_TEXELS_A_SIDE
from ...level import Following
from ...parallel import map_threads
from ...warp.stack import WarpStack
from ..roaming import local_part
from .meshes import NORMAL, POSITION, TEXEL, FreeformChunk, MeshLod, steps_per_cell

_SAMPLES = 128  # points of a LOD that are tried against LOD 0, and as many the other way
_MERGED = 0.55  # a cosine above which smooth normals across a closed seam must be one normal
_MOST_OVERLAP = 0.002  # of the texels, where straightening has pushed a rim over another

_Point = tuple[int, ...]


def audit_chunks(
    chunks: Sequence[FreeformChunk],
    stack: WarpStack,
    wraps: tuple[bool, bool],
    following: Following | None = None,
) -> list[str]:
    """What is wrong with a zone's chunks, if anything, in sentences."""
    fixed = local_part(stack) if following else stack

    def check(chunk: FreeformChunk) -> list[str]:
        return [
            f"LOD {lod.level} of chunk {chunk.index[0]}, {chunk.index[1]} {problem}."
            for lod in chunk.lods
            for problem in _check_lod(chunk, lod, stack, fixed, wraps)
        ]

    problems = [problem for found in map_threads(check, chunks) for problem in found]
    finest = {chunk.index: chunk.lods[0] for chunk in chunks}
    for (column, row), lod in finest.items():
        for axis, name in enumerate(("east", "north")):
            index, seam = lod.layout.next_chunk((column, row), axis, wraps)
            if neighbour := finest.get(index):
                for problem in _check_border(_Side(lod, axis, 1), _Side(neighbour, axis, 0), seam):
                    problems.append(f"The {name} side of chunk {column}, {row} {problem}.")
    return problems


def _check_lod(
    chunk: FreeformChunk, lod: MeshLod, stack: WarpStack, fixed: WarpStack, wraps: tuple[bool, bool]
) -> Iterator[str]:
    for space, points, bounds in (
        ("logic", lod.positions, chunk.logic_bounds),
        ("warped", stack.warp(lod.positions), chunk.warped_bounds),
    ):
        if (points < bounds[0]).any() or (points > bounds[1]).any():
            yield f"leaves its {space} bounds"
    cells = lod.vertices[:, :2] / steps_per_cell(lod.coding, lod.layout)
    cells -= np.multiply(chunk.index, lod.layout.chunk_cells)
    if cells.min() < 0 or (cells > lod.layout.chunk_extent(chunk.index)).any():
        yield "reaches outside its square"
    yield from _check_charts(lod, chunk.lods[0])
    if lod.error > lod.tolerance:
        yield f"has an error of {lod.error:.3f} m, past its tolerance of {lod.tolerance:g} m"
    finest = chunk.lods[0]
    if lod is finest:
        return

    for axis in range(2):
        outer = chunk.index[axis] == 0, chunk.index[axis] == lod.layout.chunk_counts[axis] - 1
        for end in (end for end in range(2) if wraps[axis] or not outer[end]):
            ours, first = _Side(lod, axis, end), _Side(finest, axis, end)
            if ours.open_edges != first.open_edges:
                yield "has a crack: its border is not LOD 0's"
            elif any(not ours.normals.get(p, set()) <= first.all_normals[p] for p in ours.ends):
                yield "has other normals on its border than LOD 0"

    rng = np.random.default_rng(lod.level)
    ours_warped, first_warped = (fixed.warp(m.positions)[m.triangles] for m in (lod, finest))
    reach = lod.error + finest.error + 1e-6
    for source, other in ((ours_warped, first_warped), (first_warped, ours_warped)):
        weights = rng.dirichlet((1, 1, 1), _SAMPLES)
        points = np.einsum("tk,tkd->td", weights, source[rng.integers(len(source), size=_SAMPLES)])
        if not _all_within(points, other, reach):
            yield f"strays from LOD 0 by more than their errors allow, which is {reach:.3f} m"
            return
    if not set(_rows(lod.vertices[:, POSITION])) <= set(_rows(finest.vertices[:, POSITION])):
        yield "has a vertex that LOD 0 lacks"


def _check_charts(lod: MeshLod, finest: MeshLod) -> Iterator[str]:
    texels, atlas = lod.attributes[TEXEL.name], lod.atlas
    if max(atlas.size) > MOST_TEXELS_A_SIDE:  # it cannot have been baked
        return
    charts = values_at(label_rectangles(atlas.rectangles, atlas.size), texels)
    corner, size = np.split(atlas.rectangles[charts], 2, axis=1)
    margins = np.minimum(texels - corner, corner + size - texels)
    if margins.min() < ALIGNMENT / 2 or np.ptp(charts[lod.triangles], axis=1).any():
        yield "has a tile_uv that leaves its chart"
    if lod is finest:
        if overlap_share(texels[lod.triangles], atlas.size) > _MOST_OVERLAP:
            yield "has charts that overlap"
        return
    ours, first = (set(_rows(mesh.vertices[:, [0, 1, 2, -2, -1]])) for mesh in (lod, finest))
    if not ours <= first:
        yield "has another tile_uv than LOD 0"


def _rows(array: Ints) -> list[_Point]:
    return list(map(tuple, array.tolist()))


def _to_segments(points: Floats, starts: Floats, stops: Floats) -> Floats:
    sides, offsets = stops - starts, points - starts
    shares = (offsets * sides).sum(axis=-1) / np.maximum((sides * sides).sum(axis=-1), 1e-30)
    return np.linalg.norm(offsets - np.clip(shares, 0, 1)[..., None] * sides, axis=-1)


def _all_within(points: Floats, corners: Floats, reach: float) -> bool:
    """Whether each point (n, 3) has one of the triangles (m, 3, 3) within `reach`."""
    reached = np.zeros(len(points), bool)
    for part in np.array_split(corners, -(-len(corners) // 50_000)):
        low, high = part.min(axis=1).T - reach, part.max(axis=1).T + reach
        close = np.ones((len(points), len(part)), bool)
        for axis in range(3):
            close &= (low[axis] <= points[:, axis, None]) & (points[:, axis, None] <= high[axis])
        point, triangle = np.nonzero(close)
        at, starts = points[point, None], part[triangle]
        stops = np.roll(starts, -1, axis=1)
        normals = np.cross(stops[:, 0] - starts[:, 0], stops[:, 1] - starts[:, 1])
        over = ((np.cross(stops - starts, at - starts) * normals[:, None]).sum(-1) > 0).all(axis=1)
        heights = np.abs(((at - starts)[:, 0] * normals).sum(axis=-1))
        near = over & (heights <= reach * np.linalg.norm(normals, axis=1))
        reached[point[near | (_to_segments(at, starts, stops).min(axis=1) <= reach)]] = True
    return bool(reached.all())


class _Side:
    """What one LOD has in one side of its chunk. A point is (sideways, height) in steps."""

    def __init__(self, lod: MeshLod, axis: int, end: int) -> None:
        layout, self.lod, self.axis = lod.layout, lod, axis
        cell = lod.chunk_index[axis] * layout.chunk_cells
        cell += end * layout.chunk_extent(lod.chunk_index)[axis]
        lying = lod.vertices[:, axis] == cell * steps_per_cell(lod.coding, layout)
        touching = lod.triangles[lying[lod.triangles].any(axis=1)]
        normals = lod.vertices[touching][..., NORMAL]
        smooth = (normals != normals[:, :1]).any(axis=(1, 2))
        face, corner = np.nonzero(lying[touching])
        vertices, onward = touching[face, corner], touching[face, (corner + 1) % 3]
        points, ends = (_rows(lod.vertices[at][:, [1 - axis, 2]]) for at in (vertices, onward))
        edges = {(a, b) for a, b, along in zip(points, ends, lying[onward], strict=True) if along}
        #: The edges that need the neighbour to close them.
        self.open_edges = {(a, b) for a, b in edges if (b, a) not in edges}
        self.ends = {point for edge in self.open_edges for point in edge}
        #: At each point, those of smooth faces, and those of all faces.
        self.normals: dict[_Point, set[_Point]] = {}
        self.all_normals: dict[_Point, set[_Point]] = {}
        for point, normal, own in zip(
            points, _rows(normals[face, corner]), smooth[face], strict=True
        ):
            self.all_normals.setdefault(point, set()).add(normal)
            if own:
                self.normals.setdefault(point, set()).add(normal)


def _check_border(near: _Side, far: _Side, seam: bool) -> Iterator[str]:
    """A surface may end at a border. It is a crack if the other side's ends just beside it."""
    lod = near.lod
    scale = np.array(lod.coding.step)[[1 - near.axis, 2]]
    ours, theirs = (
        np.reshape([e for e in side.open_edges if not {e, e[::-1]} & other.open_edges], (-1, 2, 2))
        * scale
        for side, other in ((near, far), (far, near))
    )
    for edges, others in ((ours, theirs), (theirs, ours)):
        for middle in edges.mean(axis=1) if len(others) else ():
            if _to_segments(middle, others[:, 0], others[:, 1]).min() <= lod.tolerance:
                yield "has a crack: its vertices are not its neighbour's"
                return
    for point in near.normals.keys() & far.normals.keys() if seam else ():
        if len(near.all_normals[point]) == len(far.all_normals[point]) == 1:
            (a,), (b,) = near.normals[point], far.normals[point]
            if a != b and np.dot(a, b) > _MERGED * np.dot(a, a):
                yield "has other normals than its neighbour"
                return
