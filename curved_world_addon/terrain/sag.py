"""How far a triangle inside one cell strays from the source surface once its corners are warped.

Where the warp is smooth, Taylor's theorem bounds that from its second derivatives, a chunk at a
time. Where it is not (the start of a bend, a dome narrower than a few cells), it is measured.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..warp.derivatives import derivative, jacobian_columns
from ..warp.evaluation import evaluate
from ..warp.expression import POSITION, Program, Vector
from ..warp.intervals import may_crease
from ..warp.stack import WarpStack
from .heightfield import Grid
from .lattice import cells_at
from .roaming import Roaming
from .survey import Survey

# Derivatives are sampled, at most a `detail_length` from any point that they stand for.
_CURVATURE_SAFETY = 1.5
_STRETCH_SAFETY = 1.1
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def trace_from_grid(grid: Grid, stack: WarpStack) -> Vector:
    """The warp of (column, row, height), which are the inputs x, y and z."""
    column, row, height = POSITION
    x, y = (
        column * a + row * b + o for a, b, o in zip(*grid.axes.tolist(), grid.origin, strict=True)
    )
    return stack.trace((x, y, height))


@dataclass(frozen=True, eq=False)
class SagModel:
    """The smooth bound, for each chunk."""

    #: (rows, columns, 3): c of sag ≤ c₀ + c₁·rise + c₂·rise², for a cell whose heights span `rise`.
    coefficients: Floats
    #: (rows, columns): how many warped metres a logic metre of height can become.
    stretch: Floats
    #: The survey's tiles in which the bound does not hold.
    rough_tiles: Bools


def model_sag(survey: Survey, stack: WarpStack) -> SagModel:
    grid, (columns, rows) = survey.layout.grid, survey.layout.chunk_counts
    if not stack.kernels:
        smooth = np.zeros_like(survey.tile_has_ground)
        return SagModel(np.zeros((rows, columns, 3)), np.ones((rows, columns)), smooth)

    low, high = survey.tile_boxes
    middle = (low + high) / 2
    # Only height stretches a box without limit, and only a rolled kernel curves along it.
    tall = (high - low)[..., 2] * any(kernel.roll for kernel in stack.kernels)
    reach = np.hypot(np.hypot(*grid.spacing) * survey.tile_cells, tall) / 2
    warped = trace_from_grid(grid, stack)
    rough = may_crease(Program(warped), low, high)
    rough |= reach > stack.detail_near(grid.points(middle[..., :2], middle[..., 2]), 2 * reach)

    first = jacobian_columns(warped)
    pairs = combinations_with_replacement(range(3), 2)
    vectors = [first[2], *(derivative(first[i], _AXES[j]) for i, j in pairs)]
    squares = Program([sum(entry * entry for entry in vector) for vector in vectors])
    probes = np.stack([middle, middle])
    probes[..., 2] = survey.tile_heights
    largest = np.where(rough[..., None], 0, evaluate(squares, probes).max(axis=0))
    lengths = np.sqrt(survey.per_chunk(largest, np.maximum, 0))
    z, uu, uv, uz, vv, vz, zz = np.moveaxis(lengths, -1, 0)
    # The error is half the second derivative times a variance, which is at most span² / 4.
    coefficients = np.stack([uu + 2 * uv + vv, 2 * (uz + vz), zz], axis=-1) / 8
    return SagModel(coefficients * _CURVATURE_SAFETY, z * _STRETCH_SAFETY, rough)


def measure_sag(
    survey: Survey, stack: WarpStack, corners: Ints, roaming: Roaming | None = None
) -> Floats:
    """A bound in metres for triangles (3, n) of lattice keys, and for any part of one.

    The error of a parabola or of a crease is at most twice the worst at the middle of a side.
    """
    terrain, cells = survey.terrain, cells_at(corners)
    logic = terrain.grid.points(cells, terrain.surface(cells))
    warped = stack.warp(logic)
    middles = (logic + np.roll(logic, -1, axis=0)) / 2
    chords = (warped + np.roll(warped, -1, axis=0)) / 2
    sag = 2 * np.linalg.norm(stack.warp(middles) - chords, axis=-1).max(axis=0)

    # Heights are rounded, and a half cell is not flat where the source has the other diagonal.
    off_plane = np.abs(terrain.surface(cells[:2].mean(axis=0)) - middles[0, :, 2])
    raised = logic[2].copy()
    raised[:, 2] += off_plane + survey.layout.height_step / 2
    sag += _STRETCH_SAFETY * np.linalg.norm(stack.warp(raised) - warped[2], axis=-1)

    # Three middles could miss a whole dome, or a whole turn.
    length = np.linalg.norm((logic[0] - logic[1])[:, :2], axis=-1)
    if length.max(initial=0) > stack.detail_length:
        sag[length > stack.detail_near(middles[0], length)] = np.inf
    return roaming.worst(sag, warped.swapaxes(1, 2)) if roaming else sag
