"""Planes of colours and normals as the bytes that their files hold."""

import numpy as np

from ...arrays import Floats
from ...formats import png
from ...terrain.splat import Bytes
from ..tiles import Image

_STEPS = 2**15 - 1  # of linear light. One is a tenth of the darkest step of sRGB
_SRGB = png.as_bytes(png.srgb(np.linspace(0, 1, _STEPS + 1)[:, None]))[:, 0]


def srgb_bytes(linear: Floats) -> Bytes:
    return _SRGB.take((linear * _STEPS + 0.5).astype(np.intp), mode="clip")


def packed(colours: Floats, normals: Floats) -> Image:
    """(rows, columns, 1) with each texel as one number, which is far quicker to move about."""
    texels = np.zeros((*colours.shape[1:], 8), np.uint8)
    for channel, plane in enumerate([*srgb_bytes(colours), *png.as_bytes(normals * 0.5 + 0.5)]):
        texels[..., channel] = plane
    return texels.view(np.uint64)


def unpacked(image: Image) -> tuple[Bytes, Bytes]:
    """The albedo and the normals, each (rows, columns, 3)."""
    texels = image.view(np.uint8)
    return texels[..., :3], texels[..., 3:6]
