"""Packs rectangles on shelves, tallest first. Sizes and places are (columns, rows) of texels."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...terrain.freeform.indexing import runs

#: Texels. An `Atlas`'s rectangles are on multiples of this, and half of it is left round a
#: chart, so that filtering stays inside down to the second mipmap.
ALIGNMENT = 4
_WIDTHS = (1.0, 1.15, 1.3, 1.5)  # that are tried, over the side of a square of the same area


@dataclass(frozen=True, eq=False)
class Atlas:
    """Where a tile's charts are."""

    size: tuple[int, int]
    #: (n, 4): each one's column, row, columns and rows, padding included.
    rectangles: Ints
    #: (n,) indices of `charts.DIRECTIONS`.
    directions: Ints


def _shelved(sizes: Ints, width: int) -> tuple[Ints, tuple[int, int]]:
    order = np.lexsort((-sizes[:, 0], -sizes[:, 1]))
    columns, rows = sizes[order].T
    stops, places, first, top = np.cumsum(columns), np.empty_like(sizes), 0, 0
    while first < len(order):
        start = stops[first] - columns[first]
        shelf = slice(first, int(np.searchsorted(stops, start + width, "right")))
        places[order[shelf], 0], places[order[shelf], 1] = (
            stops[shelf] - columns[shelf] - start,
            top,
        )
        first, top = shelf.stop, top + int(rows[first])
    return places, (int((places + sizes)[:, 0].max()), top)


def pack(sizes: Ints) -> tuple[Ints, tuple[int, int]]:
    """The place of each of `sizes` (n, 2), and the size of the whole, which is roughly square.

    Whatever divides all the sizes divides these too.
    """
    side, widest = np.sqrt(sizes.prod(axis=1, dtype=float).sum()), int(sizes[:, 0].max())
    tried = (_shelved(sizes, w) for w in sorted({max(int(side * s), widest) for s in _WIDTHS}))
    return min(tried, key=lambda packed: packed[1][0] * packed[1][1] * max(packed[1]) ** 0.25)


def pack_pages(sizes: Ints, most: int) -> tuple[Ints, Ints, list[tuple[int, int]]]:
    """Each one's page and place, and the size of each page, which is at most `most` a side."""
    pages, places, made = np.zeros(len(sizes), int), np.zeros_like(sizes), list[tuple[int, int]]()
    left = np.arange(len(sizes))
    while len(left):
        at, size = pack(sizes[left])
        if max(size) > most:
            at, _ = _shelved(sizes[left], most)
        fits = at[:, 1] + sizes[left, 1] <= most
        pages[left[fits]], places[left[fits]] = len(made), at[fits]
        columns, rows = (at + sizes[left])[fits].max(axis=0).tolist()
        made.append((columns, rows))
        left = left[~fits]
    return pages, places, made


def extents(points: Floats, owners: Ints) -> tuple[Floats, Floats]:
    """The least (k, d) and the greatest of the points (n, d) of each owner, counted from 0."""
    low, high = np.full((2, points.shape[1], owners.max() + 1), np.inf)
    for axis, values in enumerate(points.T.astype(np.float64)):
        np.minimum.at(low[axis], owners, values)
        np.minimum.at(high[axis], owners, -values)
    return low.T, -high.T


def label_rectangles(rectangles: Ints, size: tuple[int, int]) -> Ints:
    """(rows, columns): which of `rectangles` (n, 4) holds each texel, or -1."""
    labels = np.full(size[::-1], -1, np.int32)
    which, row = runs(rectangles[:, 3])
    line, column = runs(rectangles[which, 2])
    starts = (rectangles[which, 1] + row) * size[0] + rectangles[which, 0]
    labels.ravel()[starts[line] + column] = which[line]
    return labels
