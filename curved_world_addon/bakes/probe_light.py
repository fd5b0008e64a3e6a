"""Measures the light on probes' faces, with one small triangle and one texel for each.

A sun is traced once for a probe, and shared among its faces by their cosines. Neighbouring texels
have nothing in common, so nothing is denoised.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, unit
from ..formats.probes import FACES
from ..warp.stack import WarpStack
from .light import Receiver, Sun
from .lighting import Subject, Tracer
from .probes import Sites

#: Of a sun at a probe, and of all other light at a face.
SAMPLES = {"final": (8, 16), "draft": (2, 4)}
#: A triangle round the origin, anticlockwise.
_TRIANGLE = np.array([[-1, -1], [2, -1], [-1, 2]]) / 3
_SIDE = 0.15  # metres
_MOST_FACETS = 300_000  # in one bake


def _facets(points: Floats, normals: Floats) -> Receiver:
    """Facet n covers the middle of texel n, row by row, and of no other."""
    across = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    plane = np.stack([across, np.cross(normals, across)], axis=1)
    corners = points[:, None] + _SIDE * _TRIANGLE @ plane
    side = math.isqrt(len(points) - 1) + 1
    texels = np.stack(np.divmod(np.arange(len(points)), side)[::-1], axis=1)
    uv = (texels[:, None] + 0.5 + _TRIANGLE) / side
    triangles = np.arange(3 * len(points)).reshape(-1, 3)
    return Receiver(
        corners.reshape(-1, 3), normals.repeat(3, 0), triangles, uv.reshape(-1, 2), (side, side)
    )


def _traced(
    trace: Tracer, points: Floats, normals: Floats, subject: Subject, samples: int
) -> Floats:
    parts = []
    for some in np.array_split(np.arange(len(points)), -(-len(points) // _MOST_FACETS)):
        image = trace(_facets(points[some], normals[some]), subject, samples)
        parts.append(image.reshape(-1, 4)[: len(some), :3])
    return np.concatenate(parts)


def light_probes(
    trace: Tracer, stack: WarpStack, suns: Sequence[Sun], quality: str, sites: Sites
) -> Floats:
    """(storeys, levels, 6, 3), with the direct light of `suns`. `stack` is the warp of the bake."""
    sun_samples, soft_samples = SAMPLES[quality]
    logic = sites.points.reshape(-1, 3)
    points, normals = stack.warp(logic), np.tile(FACES, (len(logic), 1, 1))
    if stack.kernels:
        turned = stack.normals(logic.repeat(len(FACES), axis=0), normals.reshape(-1, 3))
        normals = turned.reshape(normals.shape)
    traced, places = np.unique(sites.stand_ins, return_inverse=True)
    facets = points[traced].repeat(len(FACES), axis=0), normals[traced].reshape(-1, 3)
    light = _traced(trace, *facets, None, soft_samples).reshape(-1, *FACES.shape)[places]
    for sun in suns:
        seen = np.ones_like(points)
        if sun.casts_shadow:
            seen = _traced(trace, points, seen * sun.direction, sun, sun_samples).clip(0, 1)
        light += (seen * sun.colour)[:, None] * np.maximum(normals @ sun.direction, 0)[..., None]
    return light.reshape(len(sites.floors), -1, *FACES.shape)
