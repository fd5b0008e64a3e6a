"""Props as plain data, and what an export draws of them."""

from dataclasses import replace

import numpy as np

from curved_world_addon import api
from curved_world_addon.props.model import Instances, Props, Surface

from .exports import level_of

_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def cube(size=(1, 1, 1), offset=(0, 0, 0), materials=("",)):
    """It stands on its origin, unless it is moved by `offset`."""
    corners = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)]
    positions = np.multiply(corners, size) + offset
    triangles = np.array([half for a, b, c, d in _QUADS for half in ((a, b, c), (a, c, d))])
    a, b, c = positions[triangles.T]
    normals = np.sign(np.cross(b - a, c - a))[:, None].repeat(3, axis=1)
    return Surface(positions, triangles, normals, np.arange(12) % len(materials), materials)


def at(*places, linear=None):
    """(k, 3, 4) matrices."""
    return np.array([np.c_[np.eye(3) if linear is None else linear, place] for place in places])


def export(folder, placements, *kernels, following=None, samples=65, beside=(), **settings):
    """Builds flat ground with each (prop, matrices[, anchors]). Gives the zone and the notes.

    `beside` is the markers, and then the materials.
    """
    parts = [Instances.of(number, *where) for number, (_, *where) in enumerate(placements)]
    props = Props(tuple(prop for prop, *_ in placements), Instances.joined(parts), *beside)
    zone = level_of(np.zeros((samples, samples)), *kernels).zones[0]
    level = api.Level((replace(zone, props=props, following=following),))
    settings = {"chunk_size": 32, "far_triangles": 0, "lod_count": 1} | settings
    result = api.build(level, folder, **{"only": ["chunks"]} | settings)
    return api.open_world(folder).zones[0], result.notes


def drawn_points(zone):
    """(n, 3): every vertex of every instance's LOD 0, where it is drawn."""
    batches = [batch for batch in zone.props.read_batches() if batch.prop.lods]
    return np.concatenate(
        [b.drawn_positions(zone.stack, b.prop.lods[0]).reshape(-1, 3) for b in batches]
    )


def gap(points, others):
    """How far the farthest of either set is from its nearest in the other."""
    a, b = (np.unique(side.round(5), axis=0) for side in (points, others))
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    return np.sqrt(max(squares.min(axis=0).max(), squares.min(axis=1).max(), 0))


def counts(zone):
    """Instances, by the name of their prop."""
    found = {}
    for batch in zone.props.read_batches():
        found[batch.prop.name] = found.get(batch.prop.name, 0) + len(batch.matrices)
    return found


def volumes(batch, mesh):
    """Of each instance, which is positive if its triangles face outward."""
    return np.linalg.det(batch.logic_positions(mesh)[:, batch.triangles(mesh)]).sum(axis=1) / 6
