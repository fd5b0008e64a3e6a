"""Which texels triangles cover, and values for the texels that they do not."""

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...terrain.freeform.indexing import runs
from ..tiles import Image
from .packing import extents

# Off the centres by a hair, so that an edge through them gives each to exactly one side.
_CENTRE = np.array([0.5 + 1.1e-6, 0.5 + 2.9e-6])


def rasterise(corners: Floats, size: tuple[int, int]) -> tuple[Ints, Ints]:
    """Pairs of a triangle (m, 3, 2), in texels, and a texel with its centre in it, row by row."""
    xs, ys = (corners - _CENTRE).T
    first, stop = (np.ceil(ends).clip(0, size[1]).astype(int) for ends in (ys.min(0), ys.max(0)))
    face, row = runs(stop - first)
    row = row + first[face]
    x, y = xs[:, face], ys[:, face] - row
    onward_x, onward_y = np.roll(x, 1, axis=0), np.roll(y, 1, axis=0)
    meets = (y <= 0) != (onward_y <= 0)
    at = (x * onward_y - onward_x * y) / np.where(meets, onward_y - y, 1)
    west, east = (
        np.ceil(ends).clip(0, size[0]).astype(int)
        for ends in (np.where(meets, at, np.inf).min(0), np.where(meets, at, -np.inf).max(0))
    )
    span, column = runs(np.maximum(east - west, 0))
    return face[span], (row * size[0] + west)[span] + column


def texel_areas(corners: Floats) -> Floats:
    """Of triangles (m, 3, 2). It is negative for those that run clockwise."""
    (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
    return (ax * by - ay * bx) / 2


def overlap_share(corners: Floats, size: tuple[int, int]) -> float:
    """The share of the covered texels that two triangles (m, 3, 2) cover."""
    counts = np.bincount(rasterise(corners, size)[1])
    return float((counts > 1).sum() / max(np.count_nonzero(counts), 1))


def values_at(image: Image, points: Floats) -> Image:
    """Those of the texels that hold `points` (..., 2)."""
    at = np.clip(points.astype(int), 0, np.array(image.shape[1::-1]) - 1)
    return image[at[..., 1], at[..., 0]]


def around(points: Floats) -> Floats:
    """(n, 3, 2): triangles that each cover just the texel that holds one of `points` (n, 2)."""
    return np.floor(points)[:, None] + np.array([[0.2, 0.3], [0.8, 0.3], [0.5, 0.9]])


def seeded(corners: Floats, labels: Ints) -> Floats:
    """The triangles (m, 3, 2), moved so that each chart holds the middle of some texel.

    A chart between two lines of middles is drawn out over the nearer. If one still holds none, its
    largest triangle stands for it.
    """
    charts, moved = values_at(labels, corners.mean(axis=1)), corners.copy()
    low, high = extents(corners.reshape(-1, 2), charts.repeat(3))
    between = np.floor(low - 0.49) >= np.floor(high - 0.51)
    face, axis = np.nonzero(between[charts])
    start, stop = (ends[charts[face], axis, None] for ends in (low, high))
    shares = (corners[face, :, axis] - start) / np.maximum(stop - start, 1e-9)
    moved[face, :, axis] = np.floor((start + stop) / 2) + 0.1 + 0.8 * shares

    reached = charts[rasterise(moved, (labels.shape[1], labels.shape[0]))[0]]
    bare = np.flatnonzero(~np.isin(charts, reached, kind="table"))
    bare = bare[np.argsort(-np.abs(texel_areas(corners[bare])), kind="stable")]
    chosen = bare[np.unique(charts[bare], return_index=True)[1]]
    moved[chosen] = around(corners[chosen].mean(axis=1))
    return moved


def padded(image: Floats, known: Bools, labels: Ints, reach: int = 8) -> Floats:
    """The image (rows, columns, channels), with each chart grown over the rest of its label.

    Past `reach` texels it has its mean. A chart with no `known` texel keeps what it has.
    """
    width = labels.shape[1] + 2
    values = np.pad(image.astype(np.float32), ((1, 1), (1, 1), (0, 0))).reshape(-1, image.shape[2])
    owners, done = np.pad(labels, 1, constant_values=-1).ravel(), np.pad(known, 1).ravel()
    done &= owners >= 0
    counts = np.bincount(owners[done], minlength=owners.max() + 2)
    sums = np.transpose([np.bincount(owners[done], v, len(counts)) for v in values[done].T])
    wanting = ~done & (counts[owners] > 0)
    values[wanting] = (sums / np.maximum(counts, 1)[:, None])[owners[wanting]]
    steps = np.array([-1, 1, -width, width])
    front = np.flatnonzero(wanting & np.any([np.roll(done, step) for step in steps], axis=0))
    for _ in range(reach):
        near = front + steps[:, None]
        usable = done[near] & (owners[near] == owners[front])
        reached = usable.any(axis=0)
        front, near, usable = front[reached], near[:, reached], usable[:, reached, None]
        values[front] = (values[near] * usable).sum(axis=0) / usable.sum(axis=0)
        done[front], wanting[front] = True, False
        front = np.unique(near[wanting[near]])
    return values.reshape(-1, width, image.shape[2])[1:-1, 1:-1].copy()
