"""Splat weights as bytes that sum to 255, with at most four layers in a chunk.

A layer that one chunk gives up is also taken from its borders in the chunks beside it, so that both
sides of a border always hold the same weights.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints

Bytes = NDArray[np.uint8]
LAYERS_A_CHUNK = 4
FULL = 255


def shares(painted: Sequence[Floats | None], shape: tuple[int, ...]) -> Floats:
    """(*shape, k) that sum to 1, from each layer's weights (*shape, 1).

    The first None takes what the others leave. Where nothing is painted, layer 0 is shown.
    """
    planes = np.zeros((len(painted), *shape), np.float32)
    for plane, weights in zip(planes, painted, strict=True):
        if weights is not None:
            plane[...] = weights[..., 0]
    bases = [layer for layer, weights in enumerate(painted) if weights is None]
    if bases:
        planes[bases[0]] = np.maximum(1 - planes.sum(axis=0), 0)
    planes[0] += planes.sum(axis=0) < 0.5 / FULL
    return np.moveaxis(planes / planes.sum(axis=0), 0, -1)


def to_bytes(weights: NDArray[Any]) -> Bytes:
    """(..., k) in the same proportions, summing to 255. A weight under half a step becomes 0."""
    planes = np.moveaxis(weights, -1, 0).astype(np.float32, order="C")
    planes *= planes >= planes.sum(axis=0) * (0.5 / FULL)
    for layer in range(1, len(planes)):
        planes[layer] += planes[layer - 1]
    # Rounding the running totals keeps the sum exact.
    totals = np.rint(planes * (FULL / np.maximum(planes[-1], 1e-20))).astype(np.uint8)
    totals[1:] -= totals[:-1].copy()
    return np.ascontiguousarray(np.moveaxis(totals, 0, -1))


def limit_layers(
    weights: Bytes, chunks: int, points_of: Callable[[int], Ints], sites: Ints | None = None
) -> list[tuple[list[int], list[int]]]:
    """The layers that each chunk keeps, and those that it loses. Changes `weights` (n, k) to suit.

    `points_of(chunk)` indexes `weights`. Chunks may share points, and points with the same number
    in `sites` (n,) are in one place.
    """

    def usage() -> Ints:
        rows = (weights.take(points_of(chunk), axis=0).T.copy() for chunk in range(chunks))
        return np.array([row.sum(axis=1, dtype=np.int64) for row in rows])

    before = after = usage()
    if (np.count_nonzero(before, axis=1) > LAYERS_A_CHUNK).any():
        _drop_least(weights, before, points_of, np.arange(len(weights)) if sites is None else sites)
        after = usage()
    return [
        (np.flatnonzero(now).tolist(), np.flatnonzero((was > 0) & (now == 0)).tolist())
        for was, now in zip(before, after, strict=True)
    ]


def _drop_least(weights: Bytes, usage: Ints, points_of: Callable[[int], Ints], sites: Ints) -> None:
    """Sets of layers are bit masks here."""
    bits = np.uint32(1) << np.arange(usage.shape[1], dtype=np.uint32)
    painted = np.zeros(len(weights), np.uint32)
    for layer, bit in enumerate(bits):
        painted |= (weights[:, layer] > 0) * bit
    by_use = np.argsort(-usage.sum(axis=0), kind="stable")
    ranks = usage.copy()
    while True:
        # At each site: the layers that some chunk there drops, and those that all of them keep.
        banned, common = np.zeros_like(painted), np.full_like(painted, bits.sum())
        for chunk, rank in enumerate(ranks):
            order = np.argsort(-rank, kind="stable")[: np.count_nonzero(rank)]
            here = sites[points_of(chunk)]
            common[here] &= bits[order[:LAYERS_A_CHUNK]].sum(dtype=np.uint32)
            banned[here] |= bits[order[LAYERS_A_CHUNK:]].sum(dtype=np.uint32)
        banned, common = banned[sites], common[sites]
        stuck = (painted & ~banned == 0) & (common == 0)
        if not stuck.any():
            break
        # Chunks that have no layer in common to put there all take the most used one.
        stuck = np.isin(sites, sites[stuck])
        takers = [chunk for chunk in range(len(ranks)) if stuck[points_of(chunk)].any()]
        ranks[takers, by_use[0]] = usage.max() + 1

    changed = np.flatnonzero(painted & banned)
    left = weights[changed] * (banned[changed, None] & bits == 0)
    for layer in by_use:
        left[~left.any(axis=1) & (common[changed] & bits[layer] > 0), layer] = FULL
    weights[changed] = to_bytes(left)
