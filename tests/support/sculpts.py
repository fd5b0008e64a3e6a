"""Meshes to use as terrain."""

from dataclasses import replace

import numpy as np

from curved_world_addon.arrays import unit
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.chunking import plan_layout
from curved_world_addon.terrain.freeform.chunking import mesh_freeform
from curved_world_addon.terrain.freeform.source import MeshTerrain


def from_faces(positions, triangles, smooth=True, **more):
    positions, triangles = np.asarray(positions, float), np.asarray(triangles)
    a, b, c = positions[triangles.T]
    faces = np.cross(b - a, c - a)
    sums = [np.bincount(triangles.ravel(), axis.repeat(3), len(positions)) for axis in faces.T]
    normals = unit(np.transpose(sums))[triangles] if smooth else unit(faces)[:, None].repeat(3, 1)
    return MeshTerrain(positions, triangles, normals, np.zeros(len(triangles), int), **more)


def sheet(columns, rows, place, smooth=True):
    """A grid of quads with a UV map, whose vertices are `place(u, v)` for u and v from 0 to 1."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    a = np.arange(u.size).reshape(u.shape)[:-1, :-1].ravel()
    b, c, d = a + 1, a + columns + 2, a + columns + 1
    triangles = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3)
    positions = np.stack(np.broadcast_arrays(*place(u.ravel(), v.ravel())), axis=1)
    uv = np.stack([u.ravel(), v.ravel()], axis=1)[triangles].astype(np.float32)
    return from_faces(positions, triangles, smooth, attributes={"uv:map": uv})


def sculpt(cells, size, seed=0, smooth=True):
    """Hills with detail down to a few cells, pushed sideways so that they overhang."""
    rng = np.random.default_rng(seed)

    def waves(u, v, longest, slope):
        total, wavelength = 0, longest
        while wavelength > 4 / cells:
            angle, phase = rng.uniform(0, 2 * np.pi, 2)
            run = (u * np.cos(angle) + v * np.sin(angle)) * 2 * np.pi / wavelength
            total += np.sin(run + phase) * slope * wavelength**1.25 * size
            wavelength *= 0.8
        return total

    def place(u, v):
        ledge = (u - 0.45 - 0.1 * np.sin(7 * v)) * 16
        inside = np.sin(np.pi * u) * np.sin(np.pi * v)
        x = (u - 0.11 * ledge * np.exp(-(ledge**2))) * size + waves(u, v, 0.3, 0.02) * inside
        y = v * size + waves(u, v, 0.3, 0.02) * inside
        return x, y, waves(u, v, 0.7, 0.05) + np.tanh(ledge) * size / 20

    return sheet(cells, cells, place, smooth)


def box(low, high):
    """Six flat-shaded faces."""
    corners = [[(low, high)[n >> axis & 1][axis] for axis in range(3)] for n in range(8)]
    quads = np.array(
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
    )
    return from_faces(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), smooth=False)


def painted(mesh, marked):
    """With a second material on the marked triangles."""
    return replace(mesh, materials=("grass", "rock"), material_indices=marked.astype(int))


def built(terrain, stack, following=None, threads=0, **settings):
    layout = plan_layout(terrain.grid, Settings(**settings))
    return mesh_freeform(terrain, stack, layout, threads, following=following)
