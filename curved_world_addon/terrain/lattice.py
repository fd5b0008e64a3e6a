"""One integer for a vertex's place on the map.

A key is linear in position, so the middle of two vertices is the mean of their keys, and keys sort
row by row. Columns and rows here are lattice units, `CELL` to a cell.
"""

import numpy as np

from ..arrays import Floats, Ints
from .meshes import CELL

_COLUMN_BITS = 31


def keys_of(column: Ints, row: Ints) -> Ints:
    return (row.astype(np.int64) << _COLUMN_BITS) + column


def places_of(keys: Ints) -> tuple[Ints, Ints]:
    """(column, row)."""
    return keys & ((1 << _COLUMN_BITS) - 1), keys >> _COLUMN_BITS


def cells_at(keys: Ints) -> Floats:
    """(..., 2) grid positions."""
    return np.stack(places_of(keys), axis=-1) / CELL
