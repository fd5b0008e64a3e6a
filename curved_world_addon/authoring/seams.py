"""Compares the opposite edges of a terrain, and blends them into each other.

`axis` is a grid axis: 0 joins the west edge to the east, and 1 the south to the north. Layers are
(rows + 1, columns + 1, channels) colours. Only places with ground on both edges count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..terrain.heightfield import Heightfield
from .landscapes import ramp

_STEP = 0.005  # metres: what rounding heights does anyway
_CREASE = np.radians(2)
_TINT = 0.02


@dataclass(frozen=True, eq=False)
class Seam:
    """How two opposite edges differ at each of their n samples. Too little to see is 0."""

    #: (2, n, 3) logic positions of the first edge and of the last.
    edges: Floats
    #: Metres of height.
    steps: Floats
    #: Radians of slope, where that is sharper than the ground on either side.
    creases: Floats
    #: The greatest difference in any channel of any layer.
    tints: Floats

    @property
    def differs(self) -> Bools:
        return self.steps + self.creases + self.tints > 0


def _across(samples: Floats, axis: int) -> Floats:
    """A view whose first index counts across the seam. Applied twice, it changes nothing."""
    return samples if axis else samples.swapaxes(0, 1)


def _paired(terrain: Heightfield, axis: int) -> Bools:
    """As `_across`: the samples that have ground, as does their mirror image."""
    ground = terrain.has_ground_at_samples if axis else terrain.has_ground_at_samples.T
    return ground & ground[::-1]


def _creases(terrain: Heightfield, axis: int) -> Floats:
    heights, paired = _across(terrain.heights, axis), _paired(terrain, axis)
    depth = min(6, len(heights) - 1)
    sides = heights[-depth - 1 :], heights[: depth + 1]
    slopes = np.concatenate([np.diff(side, axis=0) for side in sides]) / terrain.grid.spacing[axis]
    turns = np.abs(np.diff(np.arctan(slopes), axis=0))
    crease = turns[depth - 1] * paired[:2].all(axis=0)
    beside = np.pad(np.delete(turns, depth - 1, axis=0).max(axis=0, initial=0), 2, "edge")
    roughness = np.lib.stride_tricks.sliding_window_view(beside, 5).max(axis=1)
    return crease * (crease > _CREASE + 1.5 * roughness)


def _tints(terrain: Heightfield, layer: Floats, axis: int) -> Floats:
    colours = _across(layer, axis)
    tints = np.abs(colours[-1] - colours[0]).max(axis=1)
    return tints * (tints > _TINT) * _paired(terrain, axis)[0]


def compare_edges(terrain: Heightfield, layers: Sequence[Floats], axis: int) -> Seam:
    heights = _across(terrain.heights, axis)[[0, -1]]
    cells = np.zeros((*heights.shape, 2))
    cells[1, :, axis] = terrain.grid.cells[axis]
    cells[:, :, 1 - axis] = np.arange(heights.shape[1])
    steps = np.abs(terrain.seam_steps(axis))
    tints = np.max([0 * steps, *(_tints(terrain, layer, axis) for layer in layers)], axis=0)
    edges = terrain.grid.points(cells, heights)
    return Seam(edges, steps * (steps > _STEP), _creases(terrain, axis), tints)


def marks(seams: Sequence[Seam]) -> Floats:
    """(2m, 3) logic ends of lines along both edges where they differ, and up each step."""
    lines = []
    for seam in seams:
        along = seam.differs[:-1] | seam.differs[1:]
        for edge, other in (seam.edges, seam.edges[::-1]):
            tops = np.column_stack([edge[:, :2], other[:, 2]])
            lines.append(np.stack([edge[:-1], edge[1:]], axis=1)[along])
            lines.append(np.stack([edge, tops], axis=1)[seam.steps > 0])
    return np.concatenate(lines).reshape(-1, 3)


def _fade(terrain: Heightfield, axis: int, width: float) -> Floats:
    """(n, 1): from 1 on an edge towards 0 at `width` metres, but within half of the terrain."""
    cells = min(max(width / terrain.grid.spacing[axis], 2), terrain.grid.cells[axis] / 2)
    return 1 - ramp(np.arange(float(np.ceil(cells)))[:, None], 0, cells)


def _blurred(line: Floats, deviations: Floats, repeats: bool) -> Floats:
    """(m, n): the line (n) under a Gaussian of each deviation (m, 1), in samples."""
    period = line[:-1] if repeats else np.concatenate([line, line[-2:0:-1]])
    damping = np.exp(-2 * np.square(np.pi * np.fft.rfftfreq(len(period)) * deviations))
    blurred = np.fft.irfft(np.fft.rfft(period) * damping, len(period))
    return np.where(deviations > 0, blurred.take(range(len(line)), axis=1, mode="wrap"), line)


def blended_heights(terrain: Heightfield, axis: int, width: float) -> Floats:
    """Heights whose two edges share one height and one slope, unchanged from `width` metres in.

    Each side makes up half of the difference. That correction is added to the ground, which keeps
    its detail, and is blurred as it fades, so that a rough edge leaves no streaks.
    """
    heights, paired = _across(terrain.heights, axis).copy(), _paired(terrain, axis)
    fade = _fade(terrain, axis, width)
    depth = np.arange(float(len(fade)))[:, None]
    first, last = heights[: len(fade)], heights[::-1][: len(fade)]
    deviations = np.maximum(depth - 1, 0) / 2 * terrain.grid.spacing[axis]
    deviations /= terrain.grid.spacing[1 - axis]
    repeats = terrain.wraps[1 - axis]

    lift = _blurred(terrain.seam_steps(axis) / 2, deviations, repeats) * fade
    first += lift
    last -= lift
    if len(fade) > 1:
        crease = (first[1] + last[1] - 2 * first[0]) * paired[:2].all(axis=0)
        # A crease is rounded off in the outer part, where a wide blend would otherwise swing far.
        shape = depth * fade * np.exp(-4 * depth / len(fade))
        tilt = _blurred(crease / 2, deviations, repeats) * shape / shape[1]
        first -= tilt
        last -= tilt
    return _across(heights, axis)


def blended_colours(terrain: Heightfield, layer: Floats, axis: int, width: float) -> Floats:
    """The layer with each edge faded into the mirror image of the other, if they differ."""
    if not _tints(terrain, layer, axis).any():
        return layer
    colours, fade = _across(layer, axis).copy(), _fade(terrain, axis, width)
    first, last = colours[: len(fade)], colours[::-1][: len(fade)]
    change = (last - first) * (fade * _paired(terrain, axis)[: len(fade)] / 2)[..., None]
    first += change
    last -= change
    return _across(colours, axis)
