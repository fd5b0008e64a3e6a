"""Awkward meshes to unwrap, and lightmap UVs read with none of the builder's code."""

from dataclasses import replace

import numpy as np

from curved_world_addon.terrain.freeform.source import join

from .sculpts import box, from_faces, sculpt, sheet
from .textures import sample


def spiral(turns=3, pitch=4.0):
    """A ramp whose turns lie exactly over each other."""

    def place(u, v):
        angle, radius = 2 * np.pi * turns * v, 4 + 8 * u
        return radius * np.cos(angle), radius * np.sin(angle), pitch * turns * v

    return sheet(3, 24 * turns, place)


def hollow():
    """Ground with a mound that leans over it, so that the top is joined round what it hides."""

    def place(u, v):
        mound = np.exp(-((u - 0.4) ** 2 + (v - 0.5) ** 2) * 30)
        return 40 * u + 18 * mound, 40 * v, 7 * mound

    return sheet(40, 40, place)


def blockout(seed=0):
    """Cubes that touch, cross and repeat, on three floors."""
    lows = np.random.default_rng(seed).integers(0, 8, (20, 3)) * 4
    floors = [box((0, 0, z), (36, 36, z + 0.5)) for z in (0, 3, 6)]
    return join([*floors, *(box(low, low + 4) for low in lows), floors[0]])


def ring():
    """A torus, which hides part of itself from four sides."""

    def place(u, v):
        reach = 10 + 3 * np.cos(2 * np.pi * v)
        return (
            reach * np.cos(2 * np.pi * u),
            reach * np.sin(2 * np.pi * u),
            3 * np.sin(2 * np.pi * v),
        )

    return sheet(32, 16, place)


def crumpled(seed):
    smooth = sculpt(22, 20, seed)
    noise = np.random.default_rng(seed).normal(0, 0.3, smooth.positions.shape)
    return from_faces(smooth.positions + noise, smooth.triangles, smooth=seed % 2)


def tumbled(mesh, seed):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    turn *= np.linalg.det(turn)
    return replace(mesh, positions=mesh.positions @ turn, normals=mesh.normals @ turn)


SHAPES = {
    "spiral": spiral,
    "tight spiral": lambda: spiral(5, 0.3),
    "hollow": hollow,
    "blockout": blockout,
    "ring": ring,
    "crumpled": lambda: crumpled(5),
    "sculpt": lambda: sculpt(32, 40),
}


def coverage(corners, size, fine=3):
    """How many of the triangles (m, 3, 2), in texels, hold each point of a fine grid."""
    counts = np.zeros((size[1] * fine, size[0] * fine), int)
    for triangle in corners * fine - (0.4137, 0.5771):
        (west, south), (east, north) = np.ceil(triangle.min(0)), np.floor(triangle.max(0)) + 1
        y, x = window = np.ogrid[int(south) : int(north), int(west) : int(east)]
        sides = np.array(
            [
                (bx - ax) * (y - ay) - (by - ay) * (x - ax)
                for (ax, ay), (bx, by) in zip(triangle, np.roll(triangle, 1, 0), strict=True)
            ]
        )
        counts[tuple(window)] += (sides > 0).all(axis=0) | (sides < 0).all(axis=0)
    return counts


def on_faces(triangles, *values, count=3, seed=0):
    """Each of `values` (n, k), at the same random points of each triangle."""
    weights = np.random.default_rng(seed).dirichlet((1, 1, 1), (len(triangles), count))
    return [(weights @ at[triangles]).reshape(-1, at.shape[1]) for at in values]


def seam_values(lods, images, period=(0, 0)):
    """For each smooth edge between charts: whether both are seen along one axis, and the filtered
    values (2, k, channels) along it on its two sides."""
    sides, along = {}, np.linspace(0, 1, 7)[:, None]
    for number, (lod, image) in enumerate(zip(lods, images, strict=True)):
        places = np.where(np.array([*period, 0]) == lod.positions, 0, lod.positions).round(6)
        keys = [tuple(row) for row in np.c_[places, lod.normals].tolist()]
        uv, rectangles = lod.tile_uv, lod.atlas.rectangles
        offsets = (uv * lod.atlas.size)[:, None] - rectangles[:, :2]
        charts = ((offsets >= 0) & (offsets < rectangles[:, 2:])).all(axis=2).argmax(axis=1)
        for a, b in np.stack([lod.triangles, np.roll(lod.triangles, 1, 1)], 2).reshape(-1, 2):
            a, b = sorted((a, b), key=keys.__getitem__)
            side = lod.atlas.directions[charts[a]], image, uv[a], uv[b]
            sides.setdefault((keys[a], keys[b]), {})[number, charts[a]] = side
    for pair in (list(found.values()) for found in sides.values() if len(found) == 2):
        values = [sample(image, a + (b - a) * along) for _, image, a, b in pair]
        yield pair[0][0] == pair[1][0], np.array(values)
