"""From ranks to triangles, for all LODs of a batch of chunks at once.

A triangle is in the LODs that have its apex and lack the middle of its long side.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from .hierarchy import hierarchy, split
from .lattice import cells_at, keys_of, places_of
from .meshes import CELL, SUBDIVISION_BITS
from .normals import Slopes, encode_normals
from .ranks import Ranks
from .survey import Batch, Survey

_PLACE_BITS = 25


@dataclass(frozen=True, eq=False)
class Surface:
    """The vertices and triangles of a batch, each listed once and ordered by chunk."""

    #: Where each chunk's vertices start, and where the last one's end.
    vertex_starts: Ints
    #: (n,) rising. For vertices on samples, an id is the sample's number in the batch.
    ids: Ints
    #: Gives the ids of vertices from their chunk in the batch, and their lattice column and row.
    find: Callable[[Ints, Ints, Ints], Ints]
    #: (3, n) as in `Lod`.
    lattice: Ints
    packed_normals: Ints
    ranks: Ints
    #: (3, m) ids.
    triangles: Ints
    triangle_starts: Ints
    #: Each triangle is in the LODs from `first_lods` up to, but without, `stop_lods`.
    first_lods: Ints
    stop_lods: Ints


def _order_keys(chunk: Ints, column: Ints, row: Ints) -> Ints:
    """What a batch's vertices are sorted by, from lattice places within their chunk."""
    return (((chunk.astype(np.int64) << _PLACE_BITS) + row) << _PLACE_BITS) + column


def extract(survey: Survey, ranks: Ranks, slopes: Slopes, batch: Batch) -> Surface:
    size = survey.layout.chunk_cells
    tables, count = hierarchy(size), len(batch.columns)
    sample_ranks = survey.samples_of(ranks.samples, batch).ravel()
    vertices = np.flatnonzero(sample_ranks > 0)
    starts = np.searchsorted(vertices, np.arange(count + 1) * tables.samples)
    chunk = np.repeat(np.arange(count), np.diff(starts))
    sample = vertices - chunk * tables.samples
    vertex_ranks = sample_ranks.take(vertices)

    # Try the four triangles that each vertex is the apex of.
    middles = tables.to_middle.take(sample, axis=0).ravel() + vertices.repeat(4)
    first = sample_ranks.take(middles)
    np.bitwise_and(first, tables.rank_mask.take(sample, axis=0).ravel(), out=first)
    stop = vertex_ranks.repeat(4)
    used = np.flatnonzero(first < stop)
    triangles = np.empty((3, len(used)), np.intp)
    vertices.take(used >> 2, out=triangles[2], mode="clip")
    for corner, offsets in zip(triangles, tables.to_corners, strict=False):
        np.add(offsets.take(sample, axis=0).take(used), triangles[2], out=corner)
    first, stop = first.take(used), stop.take(used)

    if len(ranks.between) or survey.holes_of(batch).any():
        chunk, sample = np.divmod(triangles, tables.samples)
        row, column = np.divmod(sample, size + 1)
        keys = _order_keys(chunk, column * CELL, row * CELL)
        return _reshape(survey, ranks, slopes, batch, keys, first, stop)

    row = sample // (size + 1)
    column = sample - row * (size + 1)
    map_column, map_row = column + (chunk + batch.columns.start) * size, row + batch.row * size
    lattice = np.empty((3, len(vertices)), np.int32)
    lattice[0], lattice[1] = column << SUBDIVISION_BITS, row << SUBDIVISION_BITS
    lattice[2] = survey.steps.take(map_row * survey.steps.shape[1] + map_column)
    return Surface(
        starts,
        vertices,
        lambda chunk, x, y: chunk * tables.samples + (y * (size + 1) + x >> SUBDIVISION_BITS),
        lattice,
        encode_normals(*slopes.at_samples(map_column, map_row)),
        vertex_ranks,
        triangles,
        np.searchsorted(used, 4 * starts),
        first,
        stop,
    )


def _reshape(
    survey: Survey,
    ranks: Ranks,
    slopes: Slopes,
    batch: Batch,
    corners: Ints,
    first: Ints,
    stop: Ints,
) -> Surface:
    """The slower way, which also drops holes and splits cells. `corners` are (3, m) order keys."""
    layout = survey.layout

    def unpack(keys: Ints) -> tuple[Ints, Ints, Ints]:
        mask = (1 << _PLACE_BITS) - 1
        return keys >> 2 * _PLACE_BITS, keys & mask, (keys >> _PLACE_BITS) & mask

    def on_map(keys: Ints) -> Ints:
        chunk, column, row = unpack(keys)
        span = layout.chunk_cells * CELL
        return keys_of(column + (chunk + batch.columns.start) * span, row + batch.row * span)

    a, b, c = corners
    column, row = places_of(on_map(c + ((a - c + b - c) >> 2)))
    ground = ~survey.holes[row // CELL, column // CELL]
    corners, first, stop = corners[:, ground], first[ground], stop[ground]

    done = []
    while corners.size:
        a, b, c = corners
        # A half cell that is in LOD 0 gives way to its children in the LODs that have its middle.
        whole = (first > 0) | ((a ^ b) & (1 + (1 << _PLACE_BITS)) > 0)
        middle = np.where(whole, 0, ranks.at(on_map(np.where(whole, a, a + ((b - a) >> 1)))))
        first = np.maximum(first, middle.astype(np.uint8))
        done.append((corners[:, first < stop], first[first < stop], stop[first < stop]))
        corners = np.stack(split(*corners[:, middle > 0]))
        stop = np.tile(first[middle > 0], 2)
        first = np.zeros_like(stop)
    empty = corners, first, stop
    corners, first, stop = (
        np.concatenate(parts, axis=-1) for parts in zip(*done, empty, strict=True)
    )

    order = np.argsort(corners[2], kind="stable")
    keys, numbers = np.unique(corners[:, order].ravel(), return_inverse=True)
    triangles = numbers.reshape(3, -1)
    chunk, column, row = unpack(keys)
    cells = cells_at(on_map(keys))
    lattice = np.stack([column, row, survey.steps_at(cells)]).astype(np.int32)
    starts = np.searchsorted(chunk, np.arange(len(batch.columns) + 1))
    return Surface(
        starts,
        np.arange(len(keys)),
        lambda *place: np.searchsorted(keys, _order_keys(*place)),
        lattice,
        encode_normals(*slopes.at(cells)),
        ranks.at(on_map(keys)),
        triangles,
        np.searchsorted(triangles[2], starts),
        first[order],
        stop[order],
    )
