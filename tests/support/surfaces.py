"""Reading an export's surface as an engine draws it."""

import numpy as np

from curved_world_addon.formats.surface import read_albedo
from curved_world_addon.props.model import Surface

from .textures import sample


def tile_at(zone, name, read, xy, level=0, from_below=False):
    """(n, 3) of the first ground that a vertical line meets at each logic (n, 2)."""
    xy = np.asarray(xy, float)
    found, best = np.full((len(xy), 3), np.nan), np.full(len(xy), -np.inf)
    for chunk in zone.chunks:
        lod = chunk.lods[level]
        corners = lod.positions[lod.triangles]
        frames = np.insert(corners[..., :2], 2, 1, axis=2)
        weights = np.insert(xy, 2, 1, axis=1) @ np.linalg.pinv(frames)
        heights = np.einsum("mnc,mc->mn", weights, corners[..., 2]) * (-1 if from_below else 1)
        heights[(weights < -1e-7).any(axis=2)] = -np.inf
        faces, here = heights.argmax(axis=0), np.flatnonzero(heights.max(axis=0) > best)
        best[here], faces = heights.max(axis=0)[here], faces[here]
        uv = np.einsum("nc,nci->ni", weights[faces, here], lod.tile_uv[lod.triangles[faces]])
        found[here] = sample(read(chunk.textures[name]), uv)
    return found


def albedo_at(zone, xy):
    return tile_at(zone, "albedo", read_albedo, xy)


def far_at(zone, xy):
    uv = np.insert(np.asarray(xy, float), 2, 1, axis=1) @ zone.surface.far_map_uv.T
    return sample(read_albedo(zone.surface.far_map), uv)


def _lattice(points, normals):
    """A surface through (rows, columns, 3)."""
    numbers = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    normals = np.broadcast_to(normals, points.shape).reshape(-1, 3)[triangles]
    return Surface(points.reshape(-1, 3), triangles, normals, np.zeros(len(triangles), int))


def mesh_of(terrain, normals=(0.0, 0.0, 1.0)):
    """A heightfield as a mesh terrain."""
    cells = np.stack(np.meshgrid(*(range(count + 1) for count in terrain.grid.cells)), axis=-1)
    return _lattice(terrain.grid.points(cells, terrain.heights), normals)


def sheet(width, length):
    """A level rectangle round its origin."""
    corners = [[(x * width, y * length, 0) for x in (-0.5, 0.5)] for y in (-0.5, 0.5)]
    return _lattice(np.array(corners), (0.0, 0.0, 1.0))
