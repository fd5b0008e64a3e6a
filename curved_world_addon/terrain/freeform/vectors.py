"""Geometry on (3, ...) arrays, whose axes are each contiguous."""

import numpy as np

from ...arrays import Floats

TINY = 1e-30


def dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Floats, b: Floats) -> Floats:
    result = np.empty(a.shape, a.dtype)
    for axis, (i, j) in enumerate(((1, 2), (2, 0), (0, 1))):
        np.subtract(a[i] * b[j], a[j] * b[i], out=result[axis])
    return result


def length(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def direction(a: Floats) -> Floats:
    return a / (length(a) + TINY)


def share(part: Floats, whole: Floats) -> Floats:
    """`part` / `whole`, held from 0 to 1. `whole` is not negative."""
    return np.minimum(np.maximum(part, 0), whole) / (whole + TINY)


def along(point: Floats, side: Floats) -> Floats:
    """How far along the segment from the origin to `side` its nearest point to `point` is."""
    return share(dot(point, side), dot(side, side))


def segment_gap(start: Floats, step: Floats, side: Floats) -> Floats:
    """The distance between the segments `start` to `start + step`, and the origin to `side`.

    It is that of two points on them, so rounding can make it too large but not too small.
    """
    steps, sides, both = dot(step, step), dot(side, side), dot(step, side)
    on_step, on_side = dot(start, step), dot(start, side)
    s = share(both * on_side - on_step * sides, np.abs(steps * sides - both * both))
    t = share(both * s + on_side, sides)
    s = share(both * t - on_step, steps)
    return length(start + s * step - t * side)


def nearest_weights(point: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The weights of `a` and `b` at the nearest point of the triangle (origin, a, b)."""
    aa, ab, bb, on_a, on_b = dot(a, a), dot(a, b), dot(b, b), dot(point, a), dot(point, b)
    area, u, v = aa * bb - ab * ab, on_a * bb - on_b * ab, on_b * aa - on_a * ab
    outside = np.flatnonzero((u < 0) | (v < 0) | (u + v >= area))
    area[outside] = 1
    u, v = u / area, v / area
    point, a, b = (array.take(outside, axis=1) for array in (point, a, b))
    zero, far = np.zeros_like(point[0]), along(point - a, b - a)
    us, vs = np.array([along(point, a), zero, 1 - far]), np.array([zero, along(point, b), far])
    gaps = point[:, None] - us * a[:, None] - vs * b[:, None]
    best = dot(gaps, gaps).argmin(axis=0), np.arange(len(outside))
    u[outside], v[outside] = us[best], vs[best]
    return u, v
