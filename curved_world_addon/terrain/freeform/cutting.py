"""Cuts loose triangles on the chunk grid. Positions are in steps of the lattice.

A triangle is cut as a convex polygon, and triangulated last. Planes come in one order for all,
and a cut is reckoned from an edge's lower end, so both faces of an edge get the same bits.
"""

import numpy as np

from ...arrays import Floats, Ints
from .indexing import runs


def cut(corners: Floats, size: int) -> tuple[Floats, Ints]:
    """Triangles that cross no multiple of `size` in X or Y, and the one that each is part of.

    `corners` within half a step of such a plane are first moved onto it, in place.
    """
    crossing = np.zeros(len(corners), bool)
    for axis in range(2):
        places = corners[..., axis].T.copy()
        planes = np.rint(places / size) * size
        places = np.where(np.abs(places - planes) <= 0.5, planes, places)
        corners[..., axis] = places.T
        crossing |= (np.floor(places.min(axis=0) / size) + 1) * size < places.max(axis=0)
    sources = np.flatnonzero(crossing)
    if not len(sources):
        return corners, np.arange(len(corners))

    points, counts = corners[sources].reshape(-1, corners.shape[2]), np.full(len(sources), 3)
    for axis in range(2):
        for level in reversed(range(int(points[:, axis].max() / size).bit_length())):
            points, counts, parents = _halve(points, counts, axis, size << level)
            sources = sources[parents]
    polygon, place = runs(counts - 2)
    first = (np.cumsum(counts) - counts)[polygon]
    pieces = points[np.stack([first, first + place + 1, first + place + 2], axis=1)]
    whole = np.flatnonzero(~crossing)
    return np.concatenate([corners[whole], pieces]), np.concatenate([whole, sources[polygon]])


def _halve(points: Floats, counts: Ints, axis: int, size: int) -> tuple[Floats, Ints, Ints]:
    """Cuts polygons, each of which crosses at most one multiple of `size`.

    Returns the parts' points, the count of them in each part, and each part's polygon.
    """
    polygon, place = runs(counts)
    starts, at = np.cumsum(counts) - counts, points[:, axis]
    plane = ((np.floor(np.minimum.reduceat(at, starts) / size) + 1) * size)[polygon]
    divided = np.maximum.reduceat(at, starts)[polygon] > plane
    side = np.where(divided, np.sign(at - plane), -1)
    following = starts[polygon] + (place + 1) % counts[polygon]
    crossed = np.flatnonzero(side * side[following] < 0)
    rising = side[crossed] < 0
    low, high = (points[np.where(up, crossed, following[crossed])] for up in (rising, ~rising))
    share = (plane[crossed] - low[:, axis]) / (high[:, axis] - low[:, axis])
    cuts = low + (high - low) * share[:, None]
    cuts[:, axis] = plane[crossed]

    points, side = np.insert(points, crossed + 1, cuts, axis=0), np.insert(side, crossed + 1, 0)
    polygon = np.insert(polygon, crossed + 1, polygon[crossed])
    parts = side <= 0, side >= 0
    sizes = np.concatenate([np.bincount(polygon[part], minlength=len(counts)) for part in parts])
    kept = np.flatnonzero(sizes)
    return np.concatenate([points[part] for part in parts]), sizes[kept], kept % len(counts)


def chunks_of(corners: Floats, size: int, counts: tuple[int, int]) -> Ints:
    """The chunk of each cut triangle, counted row by row.

    One that lies in a border goes to the chunk behind it, with the rest of its solid.
    """
    index = []
    for axis in range(2):
        places = corners[..., axis].T.copy()
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        lying = np.flatnonzero(middle % size == 0)
        a, b, c = corners[lying, :, :3].swapaxes(0, 1)
        middle[lying] -= np.cross(b - a, c - a)[:, axis] > 0
        index.append(np.clip(middle // size, 0, counts[axis] - 1).astype(np.int32))
    return index[1] * counts[0] + index[0]
