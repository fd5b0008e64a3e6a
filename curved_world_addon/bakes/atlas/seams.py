"""Makes filtering give the same value on both sides of the edges where charts meet.

Charts of one direction share a lattice, so their texels near such an edge are made one, and agree
exactly. Where the direction changes on a smooth surface, texels are moved as little as will close
the gap, those that were not baked first. A crease between directions is left sharp.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...terrain.freeform.indexing import components, digest, distinct, run_starts, runs

_SAMPLES = 2  # to a texel, along an edge
_PASSES = 24
_FREEDOM = 8.0  # of a texel that was not baked, over one that was
_BLOCK = np.array([(column, row) for row in range(4) for column in range(4)])
_SQUARE = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


@dataclass(frozen=True, eq=False)
class Rim:
    """The k edges round the charts of one image. Each starts at the same end in any image."""

    #: (k, 2, 2) in texels.
    ends: Floats
    #: (k,) equal for two edges in one place: if their charts share a lattice; if they shade alike.
    lattices: Ints
    shadings: Ints
    #: Of the image, in columns and rows.
    size: tuple[int, int]


def find_rim(
    places: Ints, normals: Ints, corners: Floats, lattices: Ints, size: tuple[int, int]
) -> Rim:
    """Of triangles with integer `places` and `normals` (m, 3, 3), and `corners` (m, 3, 2).

    `lattices` (m,) are equal for triangles whose texels line up.
    """
    place, normal = (digest(*values.transpose(2, 0, 1)) for values in (places, normals))
    vertex = digest(place, *np.rint(corners * 1024).astype(np.int64).transpose(2, 0, 1))
    starts = np.arange(place.size)
    ends = np.array([starts, np.roll(starts.reshape(-1, 3), -1, axis=1).ravel()])
    ends = np.where(place.ravel()[ends[0]] < place.ravel()[ends[1]], ends, ends[::-1])
    numbers = distinct(*vertex.ravel()[ends])[1]
    ends = ends[:, np.bincount(numbers)[numbers] == 1]
    edge = digest(*place.ravel()[ends])
    keys = digest(edge, lattices[ends[0] // 3]), digest(edge, *normal.ravel()[ends])
    return Rim(corners.reshape(-1, 2)[ends.T], *keys, size)


def equal_pairs(keys: Ints) -> Ints:
    """(2, n): each item that has an equal one before it, and that one."""
    order = np.argsort(keys, kind="stable")
    later = np.flatnonzero(~run_starts(keys[order]))
    return np.array([order[later - 1], order[later]])


def stitch(rims: Sequence[Rim], images: Sequence[Floats], baked: Sequence[Bools]) -> list[Floats]:
    """The padded `images` (rows, columns, channels), made to agree in and between themselves."""
    ends = np.concatenate([rim.ends for rim in rims])
    owner = np.repeat(np.arange(len(rims)), [len(rim.ends) for rim in rims])
    sizes = np.array([rim.size for rim in rims])
    firsts = np.cumsum([0, *sizes.prod(axis=1)])
    values = np.concatenate([image.reshape(-1, image.shape[2]) for image in images])

    def along(pairs: Ints) -> tuple[Floats, Ints]:
        """Points (2, n, 2) on both edges of the pairs, and their images (2, n)."""
        steps = ends[pairs, 1] - ends[pairs, 0]
        counts = (np.abs(steps).max(axis=(0, 2), initial=0) * _SAMPLES).astype(int) + 1
        pair, place = runs(counts + 1)
        offsets = steps[:, pair] * (place / counts[pair])[:, None]
        return ends[pairs[:, pair], 0] + offsets, owner[pairs[:, pair]]

    def texels(corner: Floats, image: Ints, offsets: Ints) -> Ints:
        size = sizes[image][..., None, :]
        at = np.clip(corner.astype(int)[..., None, :] + offsets, 0, size - 1)
        return firsts[image][..., None] + at[..., 1] * size[..., 0] + at[..., 0]

    lattices = np.concatenate([rim.lattices for rim in rims])
    points, image = along(equal_pairs(lattices))
    # What the first mipmap filters, which holds what the image itself does.
    corner = (points[0] - 1) // 2 * 2
    blocks = np.array([corner, corner + np.rint(points[1] - points[0])])
    fresh = distinct(*blocks.astype(int).transpose(0, 2, 1).reshape(4, -1), *image)[0]
    same = texels(blocks[:, fresh], image[:, fresh], _BLOCK).reshape(2, -1)

    pairs = equal_pairs(np.concatenate([rim.shadings for rim in rims]))
    points, image = along(pairs[:, lattices[pairs[0]] != lattices[pairs[1]]])
    corner, share = np.divmod(points - 0.5, 1)
    taps = np.concatenate(texels(corner, image, _SQUARE), axis=1)
    weights = np.where(_SQUARE, share[..., None, :], 1 - share[..., None, :]).prod(axis=-1)

    used, numbers = np.unique(np.concatenate([same.ravel(), taps.ravel()]), return_inverse=True)
    if len(used):
        groups = components(len(used), *numbers[: same.size].reshape(2, -1))
        trust = np.concatenate([known.ravel() for known in baked])[used] + 1e-6
        totals = np.bincount(groups, trust)
        merged = _sums(groups, values[used] * trust[:, None], len(totals)) / totals[:, None]
        taps = groups[numbers[same.size :]].reshape(-1, 8)
        freedom = np.where(totals > 0.5, 1, _FREEDOM)
        signed = np.concatenate([weights[0], -weights[1]], axis=1)
        values[used] = _relaxed(merged, taps, signed, freedom)[groups]
    parts = np.split(values, firsts[1:-1])
    return [part.reshape(image.shape) for part, image in zip(parts, images, strict=True)]


def _sums(owners: Ints, values: Floats, count: int) -> Floats:
    return np.transpose([np.bincount(owners, channel, count) for channel in values.T])


def _relaxed(values: Floats, taps: Ints, weights: Floats, freedom: Floats) -> Floats:
    """`values` (n, channels), moved so that each weighted sum of `taps` (k, 8) nears zero.

    Each stays within the range of the values that it is summed with, so none overshoots.
    """
    if not len(taps):
        return values
    moving, taps = np.unique(taps, return_inverse=True)
    taps, own = taps.reshape(-1, 8), values[moving].astype(np.float32)
    loads = np.bincount(taps.ravel(), np.abs(weights).ravel())
    gains = weights * freedom[moving][taps]
    gains /= (np.abs(gains) * loads[taps]).sum(axis=1, keepdims=True)
    low, high, near = own.copy(), own.copy(), own[taps]
    least, most = near.min(axis=1), near.max(axis=1)
    for column in taps.T:
        np.minimum.at(low, column, least)
        np.maximum.at(high, column, most)
    for _ in range(_PASSES):
        gaps = np.einsum("kt,ktc->kc", weights, own[taps])
        moves = (gains[..., None] * gaps[:, None]).reshape(taps.size, -1)
        own = np.clip(own - _sums(taps.ravel(), moves, len(own)), low, high)
    values[moving] = own
    return values
