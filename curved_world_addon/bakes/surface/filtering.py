"""Resampling and blending. Images here are planes: (channels, rows, columns), south first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ..tiles import Image


@dataclass(frozen=True)
class Taps:
    """Along one axis: the pixels (k, n) that make each of n results, and their weights (k, n)."""

    pixels: Ints
    weights: Floats

    @classmethod
    def between(cls, low: Floats, high: Floats) -> Taps:
        """The pixels in each span, weighted by how much of each is in it. Pixel 0 ends at 1."""
        first = np.floor(low + 1e-9).astype(np.intp)
        pixels = first + np.arange(max(int(np.ceil((high - first).max() - 1e-9)), 1))[:, None]
        weights = np.minimum(high, pixels + 1) - np.maximum(low, pixels)
        # Or rounding would let a bright pixel into its black neighbour.
        return cls(pixels, np.where(weights < 1e-9, 0, weights))

    @classmethod
    def box(cls, middles: Floats, widths: Floats | float, size: int, repeats: bool) -> Taps:
        """Means over spans of an axis of `size` pixels. One under a pixel wide interpolates."""
        half = np.maximum(widths, 1) / 2
        spans = cls.between(middles - half, middles + half)
        pixels = spans.pixels % size if repeats else spans.pixels.clip(0, size - 1)
        return cls(pixels, spans.weights / (2 * half))

    def cropped(self) -> tuple[Ints, Taps]:
        """The pixels that it reads, and the same taps into only those."""
        read, pixels = np.unique(self.pixels, return_inverse=True)
        return read, Taps(pixels.reshape(self.pixels.shape), self.weights)

    def along(self, axis: int, planes: Floats) -> Floats:
        """float32 `planes` filtered along the columns' direction (axis 0) or the rows'."""
        total = None
        for pixels, weights in zip(self.pixels, self.weights.astype(np.float32), strict=True):
            term = planes.take(pixels, axis=2 - axis).astype(np.float32, copy=False)
            term *= weights[:, None] if axis else weights
            total = term if total is None else np.add(total, term, out=total)
        assert total is not None
        return total


def filtered(planes: Image, across: Taps, along: Taps) -> Floats:
    """Only the rows that it reads are copied, also where they are at both ends of a loop."""
    (rows, along), west, east = along.cropped(), across.pixels.min(), across.pixels.max() + 1
    part = along.along(1, np.ascontiguousarray(planes[:, rows, west:east]))
    return Taps(across.pixels - west, across.weights).along(0, part)


def stretching(given: int, wanted: int, repeats: bool) -> Taps:
    """From an axis of `given` pixels to one of `wanted` over the same length."""
    return Taps.box((np.arange(wanted) + 0.5) * given / wanted, given / wanted, given, repeats)


def planes_of(image: Floats) -> Floats:
    return np.moveaxis(image, -1, 0)


def image_of(planes: Image) -> Image:
    return np.moveaxis(planes, 0, -1)


def laid_over(top: Floats, under: Floats) -> Floats:
    """Three planes, from four that are premultiplied by the last, and three."""
    return top[:3] + under * (1 - top[3])
