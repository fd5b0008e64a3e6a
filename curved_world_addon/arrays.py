"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def as_points(points: ArrayLike, width: int = 3) -> Floats:
    """`points` as float64 of shape (..., width)."""
    array = np.asarray(points, dtype=np.float64)
    if array.shape == (0,):
        return array.reshape(0, width)
    if array.shape[-1:] != (width,):
        raise InputError(f"Expected points of shape (n, {width}), but got shape {array.shape}.")
    return array


def unit(vectors: Floats) -> Floats:
    """`vectors` (..., 3) scaled to length one. A zero vector stays zero."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 0, length, 1)
