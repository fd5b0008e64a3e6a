"""Sorts instances into chunks, and each chunk's into batches that an engine draws at once."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.meshes import Layout
from .model import Props, sorted_runs
from .placing import blocks

_DISTANCE_IN_SIZES = 200  # from there a prop is about 5 pixels of 1,080, in a view of 60°
_LEAST_DISTANCE = 50.0
_LOD_DISTANCE_IN_SIZES = 8


def chunk_numbers(layout: Layout, middles: Floats) -> Ints:
    """row × columns + column of the chunk under each of `middles` (3, n), or of the nearest."""
    columns, rows = layout.chunk_counts
    column, row = layout.grid.to_cells(middles[:2].T).T / layout.chunk_cells
    return np.clip(row, 0, rows - 1).astype(int) * columns + np.clip(column, 0, columns - 1).astype(
        int
    )


def mirrored(matrices: Floats) -> Bools:
    """Which of `matrices` (n, 3, 4) turn a surface inside out."""
    result = np.empty(len(matrices), bool)
    for rows in blocks(len(matrices)):
        (a, b, c), (d, e, f), (g, h, i) = np.ascontiguousarray(matrices[rows, :, :3].T)
        result[rows] = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0
    return result


def draw_distances(sizes: Floats, chosen: Floats) -> Floats:
    """For props that are up to `sizes` metres across, where `chosen` is 0."""
    return np.where(chosen > 0, chosen, np.maximum(sizes * _DISTANCE_IN_SIZES, _LEAST_DISTANCE))


def lod_distances(sizes: Floats, distances: Floats, counts: Ints) -> Floats:
    """From where LOD 1 is drawn, so that the last of `counts` LODs has at least half the way."""
    return np.minimum(sizes * _LOD_DISTANCE_IN_SIZES, distances / 2.0 ** np.maximum(counts - 1, 0))


@dataclass(frozen=True, eq=False)
class Batch:
    """The instances of one prop in one chunk that all mirror, or all do not."""

    chunk: int
    prop: int
    mirrored: bool
    #: Indices of `Props.instances`, rising.
    rows: Ints


def list_batches(props: Props, layout: Layout, middles: Floats) -> list[Batch]:
    """By chunk, then by prop. `middles` (3, n) are those of the instances' logic boxes."""
    count, instances = len(props.props), props.instances
    keys = (chunk_numbers(layout, middles) * count + instances.props) * 2
    return [
        Batch(*divmod(key // 2, count), bool(key % 2), rows)
        for key, rows in sorted_runs(keys + mirrored(instances.matrices))
    ]
