"""How light is stored in half floats, and in 8-bit texels. docs/format-light.md has the bounds."""

import numpy as np

from ..arrays import Floats
from ..terrain.splat import Bytes

LARGEST_HALF = 65504.0
#: light = RGBM_RANGE × (rgb × alpha) ** RGBM_POWER, in every tile of every export.
RGBM_RANGE, RGBM_POWER = 256.0, 2
#: A filter blends rgb and alpha apart, so it overshoots where alpha steps from n to n + 1, by
#: 1 / 2n(n + 1). This floor keeps that near 1%.
_LEAST_ALPHA = 6


def storable(light: Floats) -> Floats:
    """As float32 that fits a half float, with 0 for NaN and for what is negative."""
    return np.fmin(np.where(light > 0, light, 0), LARGEST_HALF).astype(np.float32, copy=False)


def to_rgbm(light: Floats) -> Bytes:
    """(..., 4) of `storable` light (..., 3). What is too bright is dimmed, and keeps its hue."""
    roots = (light / RGBM_RANGE) ** (1 / RGBM_POWER)
    peak = np.maximum(np.maximum(roots[..., :1], roots[..., 1:2]), roots[..., 2:])
    alpha = np.maximum(np.ceil(peak * 255), _LEAST_ALPHA)
    rgb = np.rint(roots * (255 * 255 / alpha))
    return np.concatenate([rgb, np.minimum(alpha, 255)], axis=-1).astype(np.uint8)


def from_rgbm(texels: Bytes | Floats) -> Floats:
    """Light (..., 3) of texels (..., 4) from 0 to 255, which may have been filtered."""
    shares = texels.astype(np.float32) / 255
    return RGBM_RANGE * (shares[..., :3] * shares[..., 3:]) ** RGBM_POWER
