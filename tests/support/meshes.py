"""Meshing terrains for tests, and measuring the result with none of the mesher's code."""

import numpy as np
import pytest

from curved_world_addon.arrays import unit
from curved_world_addon.level import ZoneSource
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.chunking import mesh_terrain, plan_layout
from curved_world_addon.terrain.fitting import fit_zone
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.stack import WarpStack


def meshed(terrain, stack=(), following=None, **settings):
    """The zone as fitted, and its chunks. Takes heights or a Heightfield, kernels or a stack."""
    terrain = terrain if isinstance(terrain, Heightfield) else Heightfield.from_samples(terrain)
    stack = stack if isinstance(stack, WarpStack) else WarpStack(stack)
    zone, _ = fit_zone(ZoneSource("test", stack, terrain, following))
    layout = plan_layout(terrain.grid, Settings(**settings))
    return zone, mesh_terrain(zone.terrain, zone.stack, layout, following=following)


def joined(lods, skirts=False):
    """Logic positions and triangles of several LODs as one mesh."""
    starts = np.cumsum([0] + [len(lod.positions) for lod in lods])
    triangles = [
        np.concatenate([lod.triangles, lod.skirt_triangles][: 1 + skirts]) + start
        for lod, start in zip(lods, starts, strict=False)
    ]
    return np.concatenate([lod.positions for lod in lods]), np.concatenate(triangles)


def source_mesh(terrain):
    """Logic positions and triangles of the source surface, straight from its definition."""
    rows, columns = terrain.heights.shape
    y, x = np.mgrid[:rows, :columns]
    positions = terrain.grid.points(np.stack([x, y], axis=-1), terrain.heights).reshape(-1, 3)
    sw = (y * columns + x)[:-1, :-1]
    se, ne, nw = sw + 1, sw + columns + 1, sw + columns
    rising = ((x + y) % 2 == 0)[:-1, :-1] ^ (False if terrain.flipped is None else terrain.flipped)
    pairs = np.where(rising, [sw, se, ne, sw, ne, nw], [sw, se, nw, se, ne, nw])
    return positions, pairs[:, ~terrain.holes].T.reshape(-1, 3)


def worst_error(zone, lod, random_points=6):
    """The LOD's greatest warped error, over corners, edges and insides of its triangles."""
    fixed = [[4, 0, 0], [0, 4, 0], [0, 0, 4], [2, 2, 0], [0, 2, 2], [2, 0, 2], [1, 1, 2], [3, 1, 0]]
    random = np.random.default_rng(0).dirichlet((0.6, 0.6, 0.6), random_points)
    weights = np.concatenate([np.divide(fixed, 4), random])
    logic = weights @ lod.positions[lod.triangles]
    logic[..., 2] = zone.terrain.height_at(logic[..., :2])
    drawn = weights @ zone.stack.warp(lod.positions)[lod.triangles]
    return np.linalg.norm(drawn - zone.stack.warp(logic), axis=-1).max()


def face_normals(positions, triangles):
    a, b, c = positions[triangles.T]
    return np.cross(b - a, c - a)


def open_edges(positions, triangles):
    """(n, 2, 3) ends of the edges that only one triangle has, with equal vertices joined."""
    points, number = np.unique(positions.round(6) + 0.0, axis=0, return_inverse=True)
    corners = number.ravel()[triangles]
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=-1).reshape(-1, 2)
    forward, backward = edges @ (len(points), 1), edges @ (1, len(points))
    assert len(np.unique(forward)) == len(forward), "two triangles run the same way along an edge"
    return points[edges[~np.isin(forward, backward)]]


def first_hits(positions, triangles, origins, directions):
    """By Embree: the triangle that each ray hits first, or -1, and the distance."""
    scenes = pytest.importorskip("embreex.rtcore_scene")
    scene = scenes.EmbreeScene(robust=True)
    build = pytest.importorskip("embreex.mesh_construction").TriangleMesh
    build(scene, positions.astype(np.float32), triangles.astype(np.int32))
    rays = np.broadcast_arrays(origins, directions)
    hits = scene.run(*(np.ascontiguousarray(r, np.float32) for r in rays), output=1)
    return np.where(hits["geomID"] < 0, -1, hits["primID"]), hits["tfar"]


def leaks(zone, chunks, levels, **options):
    """`leaks_between` chunks, each at its own LOD."""
    lods = [chunk.lods[level] for chunk, level in zip(chunks, levels, strict=True)]
    return leaks_between(zone, lods, lods[0].layout.chunk_cells, **options)


def leaks_between(zone, lods, size, skirts=True, count=6000, seams=(), clearance=3):
    """How many rays, aimed from above at the borders, first meet a back face or nothing."""
    rng, grid = np.random.default_rng(0), zone.terrain.grid
    lines = [(axis, at) for axis in (0, 1) for at in range(size, grid.cells[axis], size)]
    axis, at = np.array(lines + [(axis, 0) for axis in seams])[
        rng.integers(len(lines) + len(seams), size=count)
    ].T
    cells = rng.uniform(0.25, 0.75, (count, 2)) * grid.cells
    cells[np.arange(count), axis] = at
    logic = grid.points(cells, zone.terrain.surface(cells))
    targets = zone.stack.warp(logic) + rng.normal(0, 0.4, (count, 3))
    up = zone.stack.up(logic)

    positions, triangles = joined(lods, skirts)
    warped = zone.stack.warp(positions)
    eyes = targets + 8 / 3 * clearance * unit(up + 0.6 * unit(rng.normal(size=(count, 3))))
    above = zone.stack.unwarp(eyes, logic)
    wrapped = grid.to_cells(above[:, :2]) % grid.cells
    clear = above[:, 2] > zone.terrain.surface(wrapped) + clearance
    assert clear.mean() > 0.3
    eyes, directions = eyes[clear], unit(targets - eyes)[clear]
    # A ray that goes on into the sky or off the map has not leaked, so keep to those that sink.
    below = zone.stack.unwarp(eyes + 16 / 3 * clearance * directions, logic[clear])
    ends = grid.to_cells(below[:, :2])
    sinks = below[:, 2] < zone.terrain.surface(ends % grid.cells) - clearance
    hit, _ = first_hits(warped, triangles, eyes, directions)
    facing = (face_normals(warped, triangles)[hit] * directions).sum(axis=1) < 0
    return int((sinks & ((hit < 0) | ~facing)).sum())


def chessboard(chunks, black, white):
    return [(black, white)[sum(chunk.index) % 2] for chunk in chunks]
