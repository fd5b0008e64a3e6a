"""Distances between sets of triangles, by an exact search that shares nothing with the add-on."""

import numpy as np


def samples(corners, extra=3, seed=0):
    """Points (n, 3) on triangles (m, 3, 3): corners, places on the edges, and random ones."""
    rng = np.random.default_rng(seed)
    inner = np.einsum("stk,tkd->std", rng.dirichlet((1, 1, 1), (extra, len(corners))), corners)
    shares = rng.uniform(0.2, 0.8, (len(corners), 3, 1))
    edges = corners * shares + np.roll(corners, 1, axis=1) * (1 - shares)
    vertices = np.unique(corners.reshape(-1, 3), axis=0)
    return np.concatenate([vertices, inner.reshape(-1, 3), edges.reshape(-1, 3)])


def _to_triangle(points, corners):
    sides, offsets = np.roll(corners, -1, axis=1) - corners, points[:, None] - corners
    shares = np.clip((offsets * sides).sum(-1) / np.maximum((sides**2).sum(-1), 1e-30), 0, 1)
    to_edges = np.linalg.norm(offsets - shares[..., None] * sides, axis=-1).min(axis=1)
    normals = np.cross(sides[:, 0], sides[:, 1])
    over = (np.einsum("tkd,td->tk", np.cross(sides, offsets), normals) > 1e-18).all(axis=1)
    heights = np.abs((offsets[:, 0] * normals).sum(-1))
    return np.where(over, heights / np.maximum(np.linalg.norm(normals, axis=1), 1e-30), to_edges)


def farthest(points, corners):
    """The greatest distance from any of the points to the nearest of the triangles."""
    from scipy.spatial import cKDTree

    centres = corners.mean(axis=1)
    count = min(4, len(corners))
    near = cKDTree(centres).query(points, count)[1].reshape(len(points), count)
    bounds = np.min([_to_triangle(points, corners[column]) for column in near.T], axis=0)
    low, high, worst = corners.min(axis=1), corners.max(axis=1), 0.0
    tree, radius = cKDTree(points), np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    # Those are upper bounds. Tighten them with the points near each triangle, then settle the rest.
    lists = tree.query_ball_point(centres, radius)
    point = np.concatenate(lists).astype(int)
    triangle = np.repeat(np.arange(len(corners)), [len(found) for found in lists])
    doubtful = bounds[point] > np.quantile(bounds, 0.7)
    point, triangle = point[doubtful], triangle[doubtful]
    np.minimum.at(bounds, point, _to_triangle(points[point], corners[triangle]))
    for at in np.argsort(-bounds):
        if bounds[at] <= worst + 1e-9:
            break
        reach = bounds[at] + 1e-9
        close = corners[((low <= points[at] + reach) & (high >= points[at] - reach)).all(axis=1)]
        worst = max(worst, _to_triangle(np.tile(points[at], (len(close), 1)), close).min())
    return worst


def hausdorff(first, second):
    return max(farthest(samples(first), second), farthest(samples(second), first))
