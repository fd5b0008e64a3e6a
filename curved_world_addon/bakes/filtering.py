"""Takes the noise out of baked light, and brings a coarse bake up to size.

The denoiser is an edge-avoiding à-trous filter (Dammertz et al. 2010). It mixes two texels only as
far as their difference could be noise, which it measures from the image. Images are float32
(rows, columns, channels).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Bools, Floats

_TINY = np.float32(1e-12)
_NOISE_BLOCK = 8  # texels a side, over which noise is taken to be even
_TREND_BLOCK = 8  # likewise for how light depends on the normal
_Window = tuple[slice, slice]


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def brightness(image: Floats) -> Floats:
    return image @ np.full(image.shape[-1], 1 / image.shape[-1], np.float32)


def _threes(image: Any) -> Iterator[Any]:
    padded = np.concatenate([image[:1], image, image[-1:]])
    return (padded[start : start + len(image)] for start in range(3))


def blurred(image: Floats) -> Floats:
    """By 1, 2, 1 each way."""
    for _ in range(2):
        before, middle, after = _threes(image)
        image = ((before + after) * 0.25 + middle * 0.5).swapaxes(0, 1)
    return image


def grown(marked: Bools) -> Bools:
    """With the eight neighbours of each."""
    for _ in range(2):
        before, middle, after = _threes(marked)
        marked = (before | middle | after).T
    return marked


def _blocks(image: Floats, side: int) -> Floats:
    """(block rows, block columns, side², ...), mirrored to fill the last."""
    padding = [(0, -size % side) for size in image.shape[:2]] + [(0, 0)] * (image.ndim - 2)
    whole = np.pad(image, padding, "symmetric")
    rows, columns, rest = len(whole) // side, whole.shape[1] // side, image.shape[2:]
    split = whole.reshape(rows, side, columns, side, *rest).swapaxes(1, 2)
    return split.reshape(rows, columns, side * side, *rest)


def enlarged(image: Floats, step: int, shape: tuple[int, ...], first: float = 0) -> Floats:
    """Bilinear, where the image's texel n lies on the result's texel `first` + n × `step`."""
    for axis in (0, 1):
        last = image.shape[axis] - 1
        at = ((np.arange(shape[axis]) - first) / step).clip(0, last)
        low = at.astype(np.intp)
        share = (at - low).astype(np.float32).reshape(-1, *[1] * (image.ndim - axis - 1))
        before = image.take(low, axis)
        image = before + (image.take(np.minimum(low + 1, last), axis) - before) * share
    return image


def filled(image: Floats, known: Bools) -> Floats:
    """With the texels that are not `known` taken from the nearest that are."""
    if known.all() or not known.any():
        return image
    weights = known[..., None].astype(np.float32)
    sums = np.concatenate([image * weights, weights], axis=2)
    near, halved = blurred(sums), _blocks(sums, 2).sum(axis=2)
    coarse = filled(halved[..., :-1] / (halved[..., -1:] + _TINY), halved[..., -1] > 0)
    far = enlarged(coarse, 2, image.shape, 0.5)
    guess = np.where(near[..., -1:] > 0, near[..., :-1] / (near[..., -1:] + _TINY), far)
    return np.where(known[..., None], image, guess)


def normal_trend(image: Floats, normals: Floats) -> Floats:
    """(rows, columns, 3): the share by which light grows with each axis of the normal."""
    level = brightness(image)
    mean = blurred(level)
    # Clipped, since a larger change is an edge, and is not the normal's doing.
    change = _blocks(((level - mean) / (mean + _TINY)).clip(-0.15, 0.15), _TREND_BLOCK)
    turn = _blocks(normals - blurred(normals), _TREND_BLOCK)
    spread = blurred(turn.swapaxes(2, 3) @ turn) + np.eye(3, dtype=np.float32) * 0.01
    trend = np.linalg.solve(spread, blurred(turn.swapaxes(2, 3) @ change[..., None]))[..., 0]
    return enlarged(trend.clip(-2, 2), _TREND_BLOCK, image.shape, (_TREND_BLOCK - 1) / 2)


def _typical(values: Floats, known: Bools) -> Floats:
    """The median of those that are `known` round each texel."""
    ranked = np.sort(_blocks(np.where(known, values, np.inf), _NOISE_BLOCK), axis=2)
    counts = np.isfinite(ranked).sum(axis=2, keepdims=True)
    medians, measured = np.take_along_axis(ranked, counts // 2, axis=2), counts >= _NOISE_BLOCK
    blocks = filled(np.where(measured, medians, 0), measured[..., 0])[..., 0]
    return enlarged(blocks, _NOISE_BLOCK, values.shape, (_NOISE_BLOCK - 1) / 2)


def _noise(level: Floats, known: Bools) -> Floats:
    """Its deviation, from a difference that is blind to slopes and to most edges."""
    whole, scale = ~grown(~known), blurred(level) + _TINY
    for _ in range(2):
        before, middle, after = _threes(level)
        level = (before + after - 2 * middle).T
    deviation = np.abs(level) / 4  # its median is four times the noise's deviation
    # Also as a share of the light, so that a dim place does not take a bright neighbour's noise.
    return np.minimum(_typical(deviation, whole), _typical(deviation / scale, whole) * scale)


def despeckled(image: Floats, known: Bools) -> Floats:
    """With the light of fireflies spread out, since `denoised` takes them for detail.

    A firefly rises alone from its neighbours. The pool of light under a lamp lifts them too, or
    else is many times as bright.
    """
    level = brightness(image)
    padded, (rows, columns) = np.pad(level, 2, "edge"), level.shape

    def ring(reach: int) -> Floats:
        steps = (2 - reach, 2, 2 + reach)
        starts = [(y, x) for y in steps for x in steps if (y, x) != (2, 2)]
        return np.array([padded[y : y + rows, x : x + columns] for y, x in starts])

    near = ring(1)
    mean, excess = near.mean(axis=0), level - near.max(axis=0)
    is_alone = excess > 3 * np.maximum(mean - ring(2).mean(axis=0), 0.01 * mean)
    is_inside = ~grown(grown(~np.pad(known, 1)))[1:-1, 1:-1]
    found = is_inside & is_alone & (level < 3 * mean)
    if not found.any():
        return image
    taken = image * (found * excess / (level + _TINY))[..., None]
    spread = np.zeros_like(image)
    y, x = np.nonzero(found)
    for north, east in np.ndindex(5, 5):
        spread[y + north - 2, x + east - 2] += taken[y, x] / 25
    return image - taken + spread


def _pairs(shape: tuple[int, ...], step: int) -> Iterator[tuple[_Window, _Window, float]]:
    """Each two texels that are `step` apart, once, and the weight between them."""
    rows, columns = (max(size - step, 0) for size in shape[:2])
    south, north, whole = slice(rows), slice(step, None), slice(None)
    west, east = slice(columns), north
    yield (whole, west), (whole, east), 0.5
    yield (south, whole), (north, whole), 0.5
    yield (south, west), (north, east), 0.25
    yield (south, east), (north, west), 0.25


def denoised(
    image: Floats,
    known: Bools,
    normals: Floats,
    trend: Floats | None = None,
    places: Floats | None = None,
    strength: float = 1,
) -> Floats:
    """Only `known` texels are read or changed.

    `trend` is from `normal_trend`. `places` are positions in texel lengths, for an atlas, where
    neighbouring texels may lie far apart. `strength` scales what counts as noise.
    """
    noise = _noise(brightness(image), known) * strength
    for step, tolerance in ((1, 4.0), (2, 1.2)):
        level, change = brightness(image), np.zeros_like(image)
        total = np.ones(known.shape, np.float32)
        for a, b, nearness in _pairs(image.shape, step):
            turn, gap = normals[b] - normals[a], image[b] - image[a]
            if trend is not None:
                gap -= (image[a] + image[b]) * (dot(trend[a], turn) / 2)[..., None]
            allowed = np.minimum((noise[a] + noise[b]) * tolerance / 2, (level[a] + level[b]) / 2)
            unlike = dot(gap, gap) / (image.shape[2] * allowed**2 + _TINY) + 8 * dot(turn, turn)
            weight = np.exp(-np.minimum(unlike, 50)) * (known[a] & known[b]) * np.float32(nearness)
            if places is not None:
                apart = places[b] - places[a]
                weight *= dot(apart, apart) < (2.5 * step) ** 2
            gap *= weight[..., None]
            change[a] += gap
            change[b] -= gap
            total[a] += weight
            total[b] += weight
        image = np.maximum(image + change / total[..., None], 0)
    return image
