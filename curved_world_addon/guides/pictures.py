"""An export's baked images for a view, shrunk so that together they stay within a budget."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bakes.resampling import box_means
from ..formats.light import read_lightmap
from ..formats.png import read_png

MOST_TEXELS = 2**25  # at 4 bytes each, or 8 for light


@dataclass(eq=False)
class Picture:
    #: In the file, and how many of those make one here along each side.
    texels: int
    shrinking: int
    #: (rows, columns, 4), south first: bytes as stored, or float16 light.
    #: Given up once they are on the graphics card.
    pixels: NDArray[Any] | None
    texture: Any = None


def _shrinking(texels: int, allowed: float) -> int:
    return next(2**n for n in range(32) if texels <= max(allowed, 1) * 4**n)


def _shrunk(image: NDArray[Any], times: int) -> NDArray[Any]:
    counts = [max(side // times, 1) for side in image.shape[1::-1]]
    boxes = [((np.arange(count) + 0.5) / count, np.full(count, 1 / count)) for count in counts]
    return box_means(image, boxes, (False, False)) if times > 1 else image


def read_picture(path: Path, allowed: float) -> Picture:
    """With at most about `allowed` texels. Raises `FormatError` if the file is damaged."""
    is_light = path.suffix == ".exr"
    image = np.atleast_3d(read_lightmap(path) if is_light else read_png(path))
    texels = image.shape[0] * image.shape[1]
    shrinking = _shrinking(texels, allowed)
    colours = _shrunk(image[..., :3], shrinking)
    pixels = np.ones((*colours.shape[:2], 4), np.float16 if is_light else np.uint8)
    pixels[..., :3] = colours if is_light else np.rint(colours)
    return Picture(texels, shrinking, pixels)


class Pictures:
    def __init__(self, most_texels: int = MOST_TEXELS) -> None:
        self.held: dict[Path, Picture] = {}
        self._most_texels = most_texels

    def load(self, weights: Mapping[Path, float], deadline: float) -> bool:
        """Holds only these files, which share the budget by their weights.

        Returns whether some were still to be read at the `time.monotonic` deadline.
        """
        self.held = {path: picture for path, picture in self.held.items() if path in weights}
        total = sum(weights.values())
        for path, weight in weights.items():
            allowed, known = self._most_texels * weight / total, self.held.get(path)
            if not known or known.shrinking != _shrinking(known.texels, allowed):
                if time.monotonic() > deadline:
                    return True
                self.held[path] = read_picture(path, allowed)
        return False
