"""Images read as a GPU reads them. Arrays are (rows, columns, channels), south first."""

import numpy as np


def sample(image, uv):
    """Bilinear and clamped, at (n, 2) with the origin at the bottom left."""
    size = np.array(image.shape[1::-1])
    at = np.clip(np.asarray(uv) * size - 0.5, 0, size - 1)
    (x0, y0), (x1, y1) = np.floor(at).astype(int).T, np.ceil(at).astype(int).T
    east, north = (at % 1).T[..., None]
    south_row = image[y0, x0] * (1 - east) + image[y0, x1] * east
    north_row = image[y1, x0] * (1 - east) + image[y1, x1] * east
    return south_row * (1 - north) + north_row * north


def halved(image):
    """The next mipmap level."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return image[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, -1).mean(axis=(1, 3))
