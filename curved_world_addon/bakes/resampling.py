"""An image over a whole map, read at other places and sizes."""

import numpy as np

from ..arrays import Floats, Ints


def _taps(middles: Floats, widths: Floats, count: int, wraps: bool) -> tuple[Ints, Floats]:
    """The pixels (k, n) under each box, and their shares of it.

    A box is at least a pixel wide, which makes enlarging linear interpolation.
    """
    halves = np.maximum(widths * count, 1) / 2
    low, high = middles * count - halves, middles * count + halves
    pixels = np.floor(low).astype(int) + np.arange(int(np.ceil(2 * halves.max())) + 1)[:, None]
    shares = np.maximum(np.minimum(pixels + 1, high) - np.maximum(pixels, low), 0) / (2 * halves)
    shares[shares < 1e-9] = 0  # or rounding would let a bright pixel into its black neighbour
    return pixels % count if wraps else pixels.clip(0, count - 1), shares.astype(np.float32)


def box_means(
    image: Floats, boxes: list[tuple[Floats, Floats]], wraps: tuple[bool, bool]
) -> Floats:
    """(rows, columns, channels): the mean of `image` over each box of a lattice.

    `boxes` has their middles and their widths along the columns, then along the rows, in shares of
    the image.
    """
    (columns, across), (rows, along) = (
        _taps(*boxes[axis], image.shape[1 - axis], wraps[axis]) for axis in (0, 1)
    )
    used, places = np.unique(columns, return_inverse=True)
    strip = np.zeros((rows.shape[1], len(used), image.shape[2]), np.float32)
    for pixels, shares in zip(rows, along, strict=True):
        strip += image[np.ix_(pixels, used)] * shares[:, None, None]
    means = np.zeros((len(strip), columns.shape[1], image.shape[2]), np.float32)
    for pixels, shares in zip(places.reshape(columns.shape), across, strict=True):
        means += strip[:, pixels] * shares[:, None]
    return means
