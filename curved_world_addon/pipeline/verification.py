"""Checks an export's files against the promises, with none of the mesher's code."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..formats.far import FarFile
from ..formats.world import Chunk, World, Zone
from ..parallel import map_threads
from ..terrain.meshes import CELL, ChunkMeshes, Lod
from ..terrain.roaming import centred_on, local_part
from ..visibility.audit import find_wrong_culls

_NEIGHBOURS = ((1, 0), (0, 1))


def verify_world(world: World) -> list[str]:
    """What is wrong, if anything. A file that cannot be read raises `FormatError`."""
    return [f"{zone.name}: {problem}" for zone in world.zones for problem in _verify_zone(zone)]


def _verify_zone(zone: Zone) -> Iterator[str]:
    terrain = zone.terrain

    def check(chunk: Chunk) -> tuple[ChunkMeshes, list[str]]:
        meshes = chunk.read_meshes()
        where = f"chunk {chunk.index[0]}, {chunk.index[1]}"
        problems = [
            f"The node table of {where} {problem}." for problem in _check_nodes(zone, chunk)
        ]
        if (zone.colliders["warped"] or {}).get("kind") == "mesh":
            chunk.warped_collider()
        return meshes, problems + [
            f"LOD {lod.level} of {where} {problem}."
            for lod in meshes.lods
            for problem in _check_lod(zone, meshes, lod)
        ]

    checked = map_threads(check, zone.chunks)
    chunks = {meshes.index: meshes for meshes, _ in checked}
    for _, problems in checked:
        yield from problems
    for (column, row), chunk in chunks.items():
        for axis, step in enumerate(_NEIGHBOURS):
            index = [column + step[0], row + step[1]]
            seam = index[axis] == zone.layout.chunk_counts[axis] and zone.wraps[axis]
            neighbour = chunks.get(
                (index[0], index[1]) if not seam else ((0, row), (column, 0))[axis]
            )
            for problem in (
                _check_border(chunk, neighbour, axis, seam) if neighbour and chunk.lods else ()
            ):
                yield f"The {('east', 'north')[axis]} side of chunk {column}, {row} {problem}."
    for part in (zone.paint, zone.props):
        yield from part.problems() if part else ()
    if zone.far:
        yield from _check_far_field(zone, zone.far)
    if zone.pvs:
        zone.pvs.check()
        yield from find_wrong_culls(
            zone.pvs, terrain, zone.stack, zone.layout, list(chunks.values())
        )


def _check_nodes(zone: Zone, chunk: Chunk) -> Iterator[str]:
    heights = zone.terrain.heights[zone.layout.chunk_slices(chunk.index)[1]]
    rows, columns = (np.minimum(np.arange(n), n - 2) for n in heights.shape)
    for size, level in chunk.nodes.items():
        low, high = (at[rows // size][:, columns // size] for at in (level.lowest, level.highest))
        if ((heights < low) | (heights > high)).any():
            yield f"has a node of {size} cells whose range misses its heights"


def _check_far_field(zone: Zone, far: FarFile) -> Iterator[str]:
    costs = [np.zeros(far.tree.counts(depth)[::-1], int) for depth in far.tree.depths]
    for depth, column, row in far.keys:
        node = far.node((depth, column, row))
        costs[depth][row, column] = len(node.mesh.triangles) + len(node.mesh.skirt_triangles)
        warped = zone.stack.warp(node.mesh.positions)
        if (warped < node.warped_bounds[0]).any() or (warped > node.warped_bounds[1]).any():
            yield f"The far-field node {column}, {row} of depth {depth} leaves its warped bounds."
    if far.tree.most_drawn(costs) > far.most_triangles:
        yield f"The far field can draw more than its stated {far.most_triangles:,} triangles."


def _check_lod(zone: Zone, chunk: ChunkMeshes, lod: Lod) -> Iterator[str]:
    layout, terrain = zone.layout, zone.terrain
    cells = lod.cells
    logic = layout.grid.points(cells, lod.lattice[2] * layout.height_step)
    warped = zone.stack.warp(logic)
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
    stack, in_view = zone.stack, np.True_
    if zone.following:  # stand on one of the chunk's corners, under the tightest radius
        x, y, _ = local_part(stack).warp(logic[0])
        stack = centred_on(stack, x, y, zone.following.tightest_radius)
        warped = stack.warp(logic)
        reach = np.linalg.norm((logic - logic[0])[:, :2], axis=1)[lod.triangles].max(axis=1)
        in_view = reach <= zone.following.draw_distance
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
