"""Checks a heightfield's chunks from their files alone, with none of the mesher's code."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..level import Following
from ..parallel import map_threads
from ..warp.stack import WarpStack
from .heightfield import Heightfield
from .meshes import CELL, ChunkMeshes, Lod
from .roaming import centred_on, local_part


def audit_chunks(
    chunks: Sequence[ChunkMeshes],
    terrain: Heightfield,
    stack: WarpStack,
    following: Following | None,
) -> list[str]:
    """What is wrong with a zone's chunks, if anything, in sentences."""
    by_index = {chunk.index: chunk for chunk in chunks}

    def check(chunk: ChunkMeshes) -> list[str]:
        name = f"chunk {chunk.index[0]}, {chunk.index[1]}"
        problems = [
            f"LOD {lod.level} of {name} {problem}."
            for lod in chunk.lods
            for problem in _check_lod(chunk, lod, terrain, stack, following)
        ]
        for axis, side in enumerate(("east", "north") if chunk.lods else ()):
            index, seam = chunk.lods[0].layout.next_chunk(chunk.index, axis, terrain.wraps)
            if index in by_index:
                found = _check_border(chunk, by_index[index], axis, seam)
                problems += [f"The {side} side of {name} {problem}." for problem in found]
        return problems

    return [problem for found in map_threads(check, chunks) for problem in found]


def _check_lod(
    chunk: ChunkMeshes,
    lod: Lod,
    terrain: Heightfield,
    stack: WarpStack,
    following: Following | None,
) -> Iterator[str]:
    layout, cells = lod.layout, lod.cells
    logic = layout.grid.points(cells, lod.lattice[2] * layout.height_step)
    warped = stack.warp(logic)
    for space, points, bounds in (
        ("logic", logic, chunk.logic_bounds),
        ("warped", warped, chunk.warped_bounds),
    ):
        if (points < bounds[0]).any() or (points > bounds[1]).any():
            yield f"leaves its {space} bounds"

    a, b, c = cells.take(lod.triangles.T, axis=0)
    areas = ((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]) / 2
    ground = (~terrain.holes[layout.chunk_slices(chunk.index)[0]]).sum()
    if areas.min() <= 0 or abs(areas.sum() - ground) > 1e-6:
        yield "does not cover its ground exactly once, facing up"
        return

    # Try each triangle at the middle of its long side and at a random place. Stored heights are
    # rounded, so allow for that.
    weights = np.random.default_rng(lod.level).dirichlet((1, 1, 1), (2, len(a)))
    weights[0] = 0.5, 0.5, 0
    places = np.einsum("stk,ktd->std", weights, [a, b, c])
    source = layout.grid.points(places, terrain.surface(places))
    in_view = np.True_
    if following:  # stand on one of the chunk's corners, under the tightest radius
        x, y, _ = local_part(stack).warp(logic[0])
        stack = centred_on(stack, x, y, following.tightest_radius)
        warped = stack.warp(logic)
        reach = np.linalg.norm((logic - logic[0])[:, :2], axis=1)[lod.triangles].max(axis=1)
        in_view = reach <= following.draw_distance
    drawn = np.einsum("stk,ktd->std", weights, warped.take(lod.triangles.T, axis=0))
    error = np.sqrt((np.square(stack.warp(source) - drawn).sum(axis=-1) * in_view).max())
    if error > lod.tolerance + layout.height_step:
        yield f"strays {error:.3f} m from the terrain, past its tolerance of {lod.tolerance:g} m"


def _on_side(lod: Lod, axis: int, line: int, triangles: Ints) -> Ints:
    """(n, 2): the edges of `triangles` that run along a side, from their lower place on it."""
    edges = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)
    edges = edges[(lod.lattice[axis] == line)[edges].all(axis=1)]
    along = lod.lattice[1 - axis][edges]
    edges = np.where(along[:, :1] > along[:, 1:], edges[:, ::-1], edges)
    return edges[along[:, 0] != along[:, 1]]


class _Side:
    """One side of one LOD: the surface's edge along it, and how far down its skirt reaches."""

    def __init__(self, lod: Lod, axis: int, line: int) -> None:
        touches = lod.lattice[axis] == line
        edges = _on_side(lod, axis, line, lod.triangles[touches.take(lod.triangles).any(axis=1)])
        self.along, first = np.unique(lod.lattice[1 - axis][edges], return_index=True)
        vertices = edges.ravel()[first]
        self.heights, self.normals = lod.lattice[2, vertices], lod.packed_normals[:, vertices]
        hanging = _on_side(
            lod, axis, line, lod.skirt_triangles[touches[lod.skirt_triangles].all(1)]
        )
        self.feet = self.heights.copy()
        posts = np.searchsorted(self.along, lod.lattice[1 - axis][hanging])
        np.minimum.at(self.feet, np.minimum(posts, len(self.along) - 1), lod.lattice[2][hanging])

    def at(self, values: Ints, along: Ints) -> Floats:
        return np.interp(along, self.along, values)


def _check_border(near: ChunkMeshes, far: ChunkMeshes, axis: int, seam: bool) -> Iterator[str]:
    line = near.lods[0].layout.chunk_extent(near.index)[axis] * CELL
    ours = [_Side(lod, axis, line) for lod in near.lods]
    theirs = [_Side(lod, axis, 0) for lod in far.lods]
    along, i, j = np.intersect1d(ours[0].along, theirs[0].along, return_indices=True)
    if not len(along):
        return
    if (ours[0].normals[:, i] != theirs[0].normals[:, j]).any():
        yield "has other normals than its neighbour"
    if not seam and (ours[0].heights[i] != theirs[0].heights[j]).any():
        yield "has other heights than its neighbour"
    for hanging, other in ((ours, theirs), (theirs, ours)):
        lowest = np.min([side.at(side.heights, along) for side in other], axis=0)
        if any((side.at(side.feet, along) > lowest).any() for side in hanging):
            yield "has a crack: a skirt does not reach down to its neighbour's LODs"
            return
