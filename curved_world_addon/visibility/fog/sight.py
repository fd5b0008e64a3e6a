"""Which cells of a grid are in sight. docs/sight.md defines the result."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bools, Floats, Ints, as_points
from ...errors import InputError
from .footprints import FARTHEST, ONE, Footprints
from .sight_crowd import crowds, sweep_crowd
from .sight_sweep import sweep


def field_of_view(blocked: ArrayLike, origins: ArrayLike, radius: float) -> Bools:
    """The cells that any viewer sees, by symmetric shadowcasting, as a grid like `blocked`.

    `blocked` (rows, columns) is true, or not zero, at walls. `origins` (n, 2) are the viewers'
    cells as (column, row); fractions are rounded down. A viewer sees the offsets for which
    dx² + dy² <= radius², in cells, and the walls that bound its view. All is open off the map.
    """
    walls = as_grid(blocked, "obstacles").astype(bool, copy=False)
    cells = as_points(as_numbers(origins, "origins"), 2).reshape(-1, 2)
    given = as_numbers(radius, "radius")
    if given.ndim or not given >= 0:
        raise InputError(f"The radius must be one number, 0 or more, but it is {radius}.")
    count, reach = len(cells), float(given)
    limits = np.full(count, math.floor(min(reach, 2 * FARTHEST) ** 2) * ONE**2)
    return look(walls, cells, np.full(count, reach), limits, np.zeros((count, 6), np.int64))


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """`values` as an array of real numbers or booleans, not copied if it is one."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of the {name} must all be of one length.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"Expected numbers for the {name}, but got {array.dtype.name}.")
    return array


def as_grid(values: ArrayLike, name: str) -> Floats:
    """`values` as a contiguous array (rows, columns)."""
    grid = as_numbers(values, name)
    if grid.shape == (0,):
        return grid.reshape(0, 0)
    if grid.ndim != 2:
        raise InputError(f"The {name} must have shape (rows, columns), but have {grid.shape}.")
    return np.ascontiguousarray(grid)


def look(
    blocked: Bools,
    places: Floats,
    reaches: Floats,
    limits: Ints,
    beams: Ints,
    *,
    row_step: int = ONE,
    wraps: tuple[bool, bool] = (False, False),
    hills: tuple[Floats, Ints] | None = None,
) -> Bools:
    """The cells seen from `places` (n, 2), in cells from the grid's corner.

    No viewer sees past its reach, in cell widths, which may be infinite. `hills` are the grid's
    heights and the eyes'. The other arguments are those of `Footprints`.
    """
    if not np.isfinite(places).all():
        raise InputError("A viewer's position is not a finite number.")
    out = np.zeros(blocked.shape, bool)
    if not blocked.size:
        return out
    sizes, scales = np.array(blocked.shape[::-1]), np.array([1, row_step / ONE])
    cells = np.where(wraps, np.floor(places) % sizes, np.floor(places))
    extents = np.floor(np.minimum(reaches, 1e300)[:, None] / scales + 1e-9)
    low = np.maximum(-extents, np.where(wraps, 1 - sizes, -cells))
    high = np.minimum(extents, np.where(wraps, sizes - 1, sizes - 1 - cells))
    near = (low <= high).all(axis=1)
    if (np.maximum(-low, high)[near] * scales.clip(1) > FARTHEST).any():
        raise InputError(
            f"A viewer would have to see further than {FARTHEST:,} cells. "
            "Move it nearer to the map, or give it a smaller radius."
        )
    heights, eyes = hills or (None, np.zeros(len(cells), np.int64))
    spans = np.hstack([low, high])[near].astype(np.int64)
    who = Footprints(
        cells[near].astype(np.int64), spans, limits[near], beams[near], eyes[near], row_step
    )

    alone = np.ones(len(who), bool)
    if heights is None:
        for crowd in crowds(who):
            sweep_crowd(blocked, wraps, who.pick(crowd), out)
            alone[crowd] = False
    if alone.any():
        sweep(blocked, heights, wraps, who.pick(alone), out)
    return out
