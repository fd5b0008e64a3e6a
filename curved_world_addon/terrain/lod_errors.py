"""Which LODs need each sample, from the exact warped error of every triangle.

A triangle's residual is linear between samples, so it is largest at one of them. A parent's
residuals are its children's plus its own middle's, weighted, so whole tiers follow from one another
with no look-ups. What the warp adds between samples comes from `sag`.

A vertex's rank is the number of LODs that have it: LOD n has the vertices of rank above n.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..warp.evaluation import evaluate_axes
from ..warp.expression import Program
from ..warp.stack import WarpStack
from .hierarchy import Hierarchy, hierarchy
from .lattice import keys_of
from .meshes import CELL, Layout
from .roaming import Roaming
from .sag import measure_sag, model_sag, trace_from_grid
from .survey import Batch, Survey, cells_of

_FLOAT32_NOISE = 12 * 2.0**-24  # of the largest coordinate, over a warp and its residuals
_NEGLIGIBLE = 0.1  # of the tolerance
_NARROW = 48
_FIRST_PRUNED_TIER = 4  # below it, looking for triangles to skip costs more than it saves


def rank_of(errors: Floats, layout: Layout) -> Ints:
    """How many LODs' tolerances each error reaches. They double, so it is an exponent."""
    scaled = (errors * (2.0001 / layout.tolerances[0])).astype(np.float32, copy=False)
    exponent = (scaled.view(np.int32) >> 23).astype(np.uint8)
    return np.clip(exponent, 127, 127 + len(layout.tolerances)) - np.uint8(127)


@dataclass(frozen=True, eq=False)
class BatchErrors:
    #: (chunk, row, column) of what each sample's own two triangles ask for.
    ranks: Ints
    #: (3, n) lattice keys of the half cells that may be out of tolerance as they are.
    sagging: Ints


@dataclass(frozen=True, eq=False)
class TriangleErrors:
    """Bounds in metres, with the chunk as the last axis."""

    #: For the triangles of the tiers, then a row of zeros.
    tiers: Floats
    #: For each half cell, or one row for all.
    half_cells: Floats
    sagging: Ints


class ErrorMeter:
    def __init__(self, survey: Survey, stack: WarpStack, roaming: Roaming | None) -> None:
        self._roaming = roaming
        self._in_3d = bool(stack.kernels or roaming)
        self._survey, self._stack, self._layout = survey, stack, survey.layout
        self.batches = survey.batches(3 if self._in_3d else 1)
        self._tables = hierarchy(survey.layout.chunk_cells)
        self._model = model_sag(survey, stack)
        self._program = Program(trace_from_grid(survey.layout.grid, stack))

        largest = np.abs(survey.tile_heights).max()
        if self._in_3d:
            corners = survey.tile_boxes[:, ::4, ::4]
            logic = survey.layout.grid.points(corners[..., :2], corners[..., 2])
            places = logic, stack.warp(logic), [vars(k)["centre"] for k in stack.kernels]
            largest = max(largest, *(np.abs(points).max(initial=0) for points in places))
        largest = 2.0 ** math.frexp(largest)[1]  # so that a small edit does not change it
        single = largest * _FLOAT32_NOISE < _NEGLIGIBLE / 3 * self._layout.tolerances[0]
        self._dtype: type[np.floating[Any]] = np.float32 if single else np.float64
        self._noise = float(largest) * _FLOAT32_NOISE if single and self._in_3d else 0.0

    def triangle_errors(self, batch: Batch, limit: float, tiers: int) -> TriangleErrors:
        """Those of the first `tiers` tiers, as far as `limit` in metres (see `tier_errors`)."""
        survey, tables, count = self._survey, self._tables, len(batch.columns)
        # The chunk is the last axis throughout, so that one index fetches a value for each.
        steps = survey.samples_of(survey.steps, batch).transpose(1, 2, 0).astype(self._dtype, "C")
        margin, sagging = self._half_cell_errors(batch, steps)
        margin += self._noise
        if self._in_3d:
            channels, unit = self._warped(batch, steps), 1.0
        else:
            channels, unit = steps.reshape(1, -1, count), self._layout.height_step
        errors = tier_errors(tables, channels, margin / unit, limit / unit, tiers)
        errors *= unit
        if self._roaming:
            corners = (channels[:, t].swapaxes(0, 1) for t in (tables.corners, tables.finest))
            errors[:-1] = self._roaming.worst(errors[:-1], next(corners))
            rounded = margin + self._model.stretch.max() * self._layout.height_step
            margin = self._roaming.worst(rounded, next(corners))
            doubtful = rank_of(margin, self._layout) > 0
            doubtful &= ~survey.holes_of(batch).reshape(-1, count)[tables.finest_cells]
            sagging = self._keys_of(batch, *np.nonzero(doubtful))
        return TriangleErrors(errors, margin, sagging)

    def measure(self, batch: Batch) -> BatchErrors:
        tables, side = self._tables, self._layout.chunk_cells + 1
        found = self.triangle_errors(batch, self._layout.tolerances[-1], len(tables.tiers))
        errors, holes = found.tiers, self._survey.holes_of(batch)
        if holes.any():
            _split_along_rims(tables, errors, holes)
        at_samples = np.maximum(*(errors.take(which, axis=0) for which in tables.split_at))
        ranks = rank_of(at_samples, self._layout)
        return BatchErrors(ranks.T.reshape(-1, side, side).copy(), found.sagging)

    def _warped(self, batch: Batch, steps: Floats) -> Floats:
        """(3, sample, chunk) warped positions."""
        size = self._layout.chunk_cells
        along = np.arange(size + 1, dtype=self._dtype)
        inputs = {
            "x": along[:, None] + np.array(batch.columns, self._dtype) * size,
            "y": along[:, None, None] + batch.row * size,
            "z": steps * self._layout.height_step,
        }
        warped = np.empty((3, *steps.shape), self._dtype)
        warped[0], warped[1], warped[2] = evaluate_axes(self._program, inputs)
        return warped.reshape(3, -1, len(batch.columns))

    def _half_cell_errors(self, batch: Batch, steps: Floats) -> tuple[Floats, Ints]:
        """Bounds (half cell or 1, chunk) in metres, and the half cells that may need splitting."""
        survey, layout, model = self._survey, self._layout, self._model
        chunks = batch.row, slice(batch.columns.start, batch.columns.stop)
        stretch = model.stretch[chunks]
        rounding = survey.rounding[chunks] * stretch
        constant, linear, square = model.coefficients[chunks].T
        rough = cells_of(model.rough_tiles, batch, layout.chunk_cells // survey.tile_cells)

        def bound(rise: Floats) -> Floats:
            metres = (rise + 1) * layout.height_step
            return constant + (linear + square * metres) * metres

        sag = np.zeros(1)
        if self._stack.kernels:
            north, east = (np.abs(np.diff(steps, axis=axis)).max(axis=0) for axis in (0, 1))
            sag = bound(north.max(axis=0) + east.max(axis=0))
        flipped = survey.terrain.flipped
        negligible = sag < _NEGLIGIBLE * layout.tolerances[0]
        if flipped is None and not rough.any() and negligible.all():
            return (sag + rounding).astype(self._dtype)[None], np.empty((3, 0), np.int64)

        corners = np.stack([steps[:-1, :-1], steps[1:, 1:], steps[:-1, 1:], steps[1:, :-1]])
        # A chunk must come out the same whichever others share its batch.
        sag = np.where(negligible, sag, bound(np.ptp(corners, axis=0)))
        if flipped is not None:
            twist = np.abs((corners[0] - corners[2]) + (corners[1] - corners[3])) + 2
            sag += self._flipped_of(batch) * twist * (stretch * layout.height_step / 2)
        doubtful = (
            sag + stretch * layout.height_step / 2 + self._noise >= layout.tolerances[0] * 0.99
        )
        doubtful |= rough.repeat(survey.tile_cells, axis=0).repeat(survey.tile_cells, axis=1)
        doubtful &= ~survey.holes_of(batch)

        errors, doubtful = (
            cells.reshape(-1, len(batch.columns)).take(self._tables.finest_cells, axis=0)
            for cells in ((sag + rounding).astype(self._dtype), doubtful)
        )
        half_cell, chunk = np.nonzero(doubtful)
        keys = self._keys_of(batch, half_cell, chunk)
        errors[half_cell, chunk] = measured = measure_sag(survey, self._stack, keys)
        return errors, keys[:, rank_of(measured, layout) > 0]

    def _keys_of(self, batch: Batch, half_cell: Ints, chunk: Ints) -> Ints:
        size = self._layout.chunk_cells
        row, column = np.divmod(self._tables.finest[:, half_cell], size + 1)
        column += (chunk + batch.columns.start) * size
        return keys_of(column * CELL, (row + batch.row * size) * CELL)

    def _flipped_of(self, batch: Batch) -> Floats:
        size, flipped = self._layout.chunk_cells, self._survey.terrain.flipped
        assert flipped is not None
        padded = np.zeros((size, len(batch.columns) * size), bool)
        part = flipped[batch.row * size :, batch.columns.start * size :][:size, : padded.shape[1]]
        padded[: part.shape[0], : part.shape[1]] = part
        return cells_of(padded, Batch(0, range(len(batch.columns))), size).astype(self._dtype)


def tier_errors(
    tables: Hierarchy, channels: Floats, margin: Floats, limit: float, tiers: int
) -> Floats:
    """(triangle + 1, chunk) errors, from (channel, sample, chunk) positions.

    `margin` is added for what lies between samples. A triangle with a child whose error reaches
    `limit` is split at every LOD anyway, so its own may be given as infinite.
    """
    depth, _, count = channels.shape
    errors = np.full((tables.count + 1) * count, np.inf, channels.dtype)
    errors[-count:] = 0
    margin = np.tile(margin.ravel(), len(tables.finest_cells) // 2 // len(margin) or 1)
    buffers = np.empty((2, depth * len(errors) + 2 * depth * count), channels.dtype)
    residuals = np.empty((depth, 0, 0), channels.dtype)
    live: Ints | slice = slice(None)  # which of the tier's triangles `residuals` is kept for
    first = 0
    for number, tier in enumerate(tables.tiers[:tiers]):
        width, held = len(tier.middle) * count, len(tier.middle_weights)
        if number >= _FIRST_PRUNED_TIER:
            usable = errors[first - 2 * width : first] < limit
            chosen = np.flatnonzero(usable[:width] & usable[width:])
            if not len(chosen):
                break
            if isinstance(live, np.ndarray) or len(chosen) < width / 2:
                pairs = np.append(chosen, chosen + width)
                pairs = np.searchsorted(live, pairs) if isinstance(live, np.ndarray) else pairs
                residuals, live = residuals.take(pairs, axis=2), chosen

        at_middle = channels.take(tier.a, axis=1)
        at_middle += channels.take(tier.b, axis=1)
        at_middle *= -0.5
        at_middle += channels.take(tier.middle, axis=1)
        at_middle = at_middle.reshape(depth, width)[:, live]
        shape = depth, held + 1, at_middle.shape[1]
        children = residuals.reshape(depth, held, shape[2])
        residuals = buffers[number % 2, : math.prod(shape)].reshape(shape)
        if shape[2] < _NARROW:  # so that NumPy's inner loops run along the longer axis
            residuals = residuals.reshape(depth, -1, held + 1).swapaxes(1, 2)
        residuals[:, 0] = at_middle
        np.multiply(at_middle[:, None], tier.middle_weights, out=residuals[:, 1:])
        residuals[:, 1:] += children

        margin = np.maximum(margin[:width], margin[-width:])
        errors[first : first + width][live] = _longest(residuals) + margin[live]
        first += width
    return errors.reshape(-1, count)


def _longest(vectors: Floats) -> Floats:
    """(n,) the greatest length in each column of (channel, k, n)."""
    if len(vectors) == 1:
        return np.maximum(vectors[0].max(axis=0), -vectors[0].min(axis=0))
    return np.sqrt(np.einsum("ijk,ijk->jk", vectors, vectors).max(axis=0))


def _split_along_rims(tables: Hierarchy, errors: Floats, holes: Bools) -> None:
    """Makes triangles that are partly hole always split, and those that are all hole never."""
    some = every = holes.reshape(-1, holes.shape[-1]).take(tables.finest_cells, axis=0)
    first = 0
    for tier in tables.tiers:
        half = len(tier.middle)
        some, every = some[:half] | some[half:], every[:half] & every[half:]
        own = errors[first : first + half]
        own[some] = np.inf
        own[every] = 0
        first += half
