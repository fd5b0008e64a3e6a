"""The rank of every vertex of the map, made consistent so that each LOD is one crack-free mesh.

A vertex can be in a mesh only if the two apexes across its triangles' long side are. So ranks pass
from each vertex to those parents: inside cells, over chunk borders, and across a closed seam.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..errors import InputError
from ..parallel import Progress, map_threads
from ..warp.stack import WarpStack
from .heightfield import samples_touching
from .hierarchy import split
from .lattice import cells_at, keys_of, places_of
from .lod_errors import ErrorMeter, rank_of
from .meshes import CELL, SUBDIVISION_BITS, Layout
from .roaming import Roaming
from .sag import measure_sag
from .survey import Survey

MAX_SUBDIVIDED_TRIANGLES = 8_000_000
_BLOCK = 1 << 14


@dataclass(eq=False)
class Ranks:
    #: For the survey's padded samples.
    samples: Ints
    #: Sorted lattice keys of the vertices between samples, and their ranks.
    between_keys: Ints
    between: Ints

    def at(self, keys: Ints) -> Ints:
        """The ranks at lattice keys: 0 where there is no vertex."""
        column, row = places_of(keys)
        ranks = self.samples[row // CELL, column // CELL]
        off_sample = (column | row) % CELL > 0
        ranks[off_sample] = 0
        if len(self.between):
            wanted = keys[off_sample]
            found = np.minimum(np.searchsorted(self.between_keys, wanted), len(self.between) - 1)
            ranks[off_sample] = self.between[found] * (self.between_keys[found] == wanted)
        return ranks

    def raise_to(self, keys: Ints, ranks: Ints) -> None:
        column, row = places_of(keys)
        on_sample = (column | row) % CELL == 0
        where = row[on_sample] // CELL, column[on_sample] // CELL
        np.maximum.at(self.samples, where, ranks[on_sample])
        self.between_keys, self.between = _highest(
            np.append(self.between_keys, keys[~on_sample]),
            np.append(self.between, ranks[~on_sample]),
        )

    def on_borders(self, layout: Layout, axis: int) -> Ints:
        return np.concatenate([self.on_line(axis, line) for line in layout.border_lines(axis)])

    def on_line(self, axis: int, sample: int) -> Ints:
        """Keys of the vertices whose column (axis 0) or row (axis 1) is that of a sample."""
        along = np.flatnonzero(self.samples[sample] if axis else self.samples[:, sample]) * CELL
        across = np.full(len(along), sample * CELL)
        between = self.between_keys[places_of(self.between_keys)[axis] == sample * CELL]
        return np.append(keys_of(along, across) if axis else keys_of(across, along), between)


def rank_vertices(
    survey: Survey, stack: WarpStack, roaming: Roaming | None, threads: int, progress: Progress
) -> Ranks:
    layout, size = survey.layout, survey.layout.chunk_cells
    top = len(layout.tolerances)
    meter = ErrorMeter(survey, stack, roaming)
    measured = map_threads(meter.measure, meter.batches, threads, progress)
    samples = np.zeros(survey.steps.shape, np.uint8)
    for batch, errors in zip(meter.batches, measured, strict=True):
        for first in (0, 1):  # neighbours share samples, so write alternate chunks together
            chunks = survey.samples_of(samples, batch)[first::2]
            np.maximum(chunks, errors.ranks[first::2], out=chunks)
    samples[::size, ::size] = top
    _keep_hole_rims(survey, samples, top)

    sagging = np.concatenate([errors.sagging for errors in measured], axis=1)
    ranks = Ranks(samples, np.empty(0, np.int64), np.empty(0, np.uint8))
    ranks.raise_to(*_subdivide(survey, stack, roaming, sagging, threads))
    while True:
        _pass_up_within_cells(ranks, layout.grid.cells)
        _pass_up_between_samples(samples, size)
        if not (_match_seams(survey, ranks) or layout.stitched and _stitch(layout, ranks)):
            return ranks


def _highest(keys: Ints, ranks: Ints) -> tuple[Ints, Ints]:
    """Each key once, sorted, with its highest rank."""
    distinct, which = np.unique(keys, return_inverse=True)
    highest = np.zeros(len(distinct), np.uint8)
    np.maximum.at(highest, which, ranks)
    return distinct, highest


def _keep_hole_rims(survey: Survey, samples: Ints, top: int) -> None:
    holes = survey.terrain.holes
    if holes.any():
        rim = survey.terrain.has_ground_at_samples & samples_touching(holes)
        samples[: rim.shape[0], : rim.shape[1]][rim] = top


def _subdivide(
    survey: Survey, stack: WarpStack, roaming: Roaming | None, corners: Ints, threads: int
) -> tuple[Ints, Ints]:
    """Splits triangles until each is within tolerance. Returns the new vertices and their ranks."""
    layout = survey.layout
    keys: list[Ints] = [np.empty(0, np.int64)]
    ranks: list[Ints] = [np.empty(0, np.uint8)]
    for _ in range(2 * SUBDIVISION_BITS):
        if not corners.size:
            return np.concatenate(keys), np.concatenate(ranks)
        if corners.shape[1] > MAX_SUBDIVIDED_TRIANGLES:
            break
        blocks = np.split(corners, range(_BLOCK, corners.shape[1], _BLOCK), axis=1)
        sags = map_threads(
            lambda block: measure_sag(survey, stack, block, roaming), blocks, threads
        )
        rank = rank_of(np.concatenate(sags), layout)
        a, b, c = corners[:, rank > 0]
        keys.append((a + b) >> 1)
        ranks.append(rank[rank > 0])
        corners = np.stack(split(a, b, c))
    x, y = layout.grid.to_logic(cells_at(corners[0, :1]))[0]
    raise InputError(
        f"The warp is too tight for a tolerance of {layout.tolerances[0]} m on this terrain, for "
        f"example near ({x:.0f}, {y:.0f}): its cells would be cut into over "
        f"{MAX_SUBDIVIDED_TRIANGLES:,} triangles, or finer than 1/{CELL:,}. Use a larger radius "
        "or a larger tolerance."
    )


def _pass_up_within_cells(ranks: Ranks, cells: tuple[int, int]) -> None:
    if not len(ranks.between):
        return
    column, row = places_of(ranks.between_keys)
    scale = (column | row) & -(column | row)
    is_centre = (column & row & scale) > 0
    found = []
    keys, values = ranks.between_keys[:0], ranks.between[:0]
    for bit in range(int(scale.min()).bit_length() - 1, SUBDIVISION_BITS):
        step = 1 << bit
        for centres in (False, True):
            own = (scale == step) & (is_centre == centres)
            keys, values = _highest(
                np.append(keys, ranks.between_keys[own]), np.append(values, ranks.between[own])
            )
            found.append((keys, values))
            x, y = places_of(keys)
            if centres:  # the parents are the corners that the square's diagonal misses
                rising = ((x >> bit + 1) + (y >> bit + 1)) % 2 == 0
                dx, dy = np.full(len(x), step), np.where(rising, -step, step)
            else:
                dx, dy = y & step, x & step
            x, y = np.append(x - dx, x + dx), np.append(y - dy, y + dy)
            on_map = (x >= 0) & (y >= 0) & (x <= cells[0] * CELL) & (y <= cells[1] * CELL)
            keys, values = keys_of(x[on_map], y[on_map]), np.tile(values, 2)[on_map]
    ranks.raise_to(*(np.concatenate(parts) for parts in zip(*found, (keys, values), strict=True)))


def _pass_up_between_samples(samples: Ints, chunk_cells: int) -> None:
    for bit in range(chunk_cells.bit_length() - 1):
        grid = samples[:: 1 << bit, :: 1 << bit]
        along_rows, along_columns = grid[::2, 1::2].copy(), grid[1::2, ::2].copy()
        centres = np.maximum(along_rows[:-1], along_rows[1:])
        for child in (along_columns[:, :-1], along_columns[:, 1:], grid[1::2, 1::2]):
            np.maximum(centres, child, out=centres)
        grid[1::2, 1::2] = centres
        # The corners above a centre are its parents, or their parents in turn.
        framed = np.pad(centres, 1)
        pairs = np.maximum(framed[:-1], framed[1:])
        np.maximum(grid[::2, ::2], np.maximum(pairs[:, :-1], pairs[:, 1:]), out=grid[::2, ::2])


def _stitch(layout: Layout, ranks: Ranks) -> bool:
    """Puts LOD 0's border vertices in every LOD. True if that changed any."""
    keys = np.concatenate([ranks.on_borders(layout, axis) for axis in (0, 1)])
    missing = keys[ranks.at(keys) < len(layout.tolerances)]
    ranks.raise_to(missing, np.full(len(missing), len(layout.tolerances), np.uint8))
    return len(missing) > 0


def _match_seams(survey: Survey, ranks: Ranks) -> bool:
    """Gives the two sides of each closed seam the same vertices. True if that changed any."""
    changed = False
    cells = np.array(survey.layout.grid.cells)
    for axis in np.flatnonzero(survey.terrain.wraps).tolist():
        across = keys_of(*(np.eye(2, dtype=int)[axis] * cells * CELL)[:, None])
        near = np.append(ranks.on_line(axis, 0), ranks.on_line(axis, cells[axis]) - across)
        near = near[places_of(near)[1 - axis] <= cells[1 - axis] * CELL]
        both = np.append(near, near + across)
        own = ranks.at(both)
        wanted = np.tile(own.reshape(2, -1).max(axis=0), 2)
        if (wanted > own).any():
            ranks.raise_to(both, wanted)
            changed = True
    return changed
