"""Normals of the uncut terrain, and how they are packed."""

import numpy as np

from ..arrays import Floats, Ints, unit

_FULL_SCALE = 511


def encode_normals(slope_x: Floats, slope_y: Floats) -> Ints:
    """(2, n) from the ground's rise per metre along logic X and Y.

    The normal is projected onto the octahedron |x| + |y| + |z| = 1, and its x and y are kept to ten
    bits, which is within 0.25°.
    """
    scale = -_FULL_SCALE / (1 + np.abs(slope_x) + np.abs(slope_y))
    return np.rint([slope_x * scale, slope_y * scale]).astype(np.int16)


def decode_normals(packed: Ints) -> Floats:
    """(n, 3) unit vectors."""
    x, y = packed / _FULL_SCALE
    return unit(np.stack([x, y, np.maximum(1 - np.abs(x) - np.abs(y), 0)], axis=1))
