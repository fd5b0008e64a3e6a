"""Generated ground that repeats both ways, so that any loop closes on it with no seam."""

import math

import numpy as np

from ..arrays import Floats

GRASS = (0.13, 0.30, 0.05)


def ramp(value: Floats, low: float, high: float) -> Floats:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def _noise(shape: tuple[int, int], wavelength: float, seed: int) -> Floats:
    """Repeating noise, mostly within ±1, whose bumps are about `wavelength` samples apart."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])) * wavelength
    white = np.fft.rfft2(np.random.default_rng(seed).normal(size=shape))
    noise = np.fft.irfft2(white * frequency / (1 + frequency**2) ** 3, shape)
    return noise / (2.5 * noise.std() or 1)


def landscape(cells: tuple[int, int], road: bool = False) -> tuple[Floats, Floats]:
    """Heights (rows + 1, columns + 1) from 0 to 1, and their linear colours (..., 3).

    It is hills and lakes, or with `road` a valley that winds along the rows.
    """
    shape, size = (cells[1], cells[0]), min(cells)
    hills, patches = _noise(shape, min(size / 2, 36), 1), _noise(shape, 10, 2)
    if road:
        turn = np.linspace(0, math.tau, shape[0], endpoint=False)[:, None]
        bends = max(round(cells[1] / 170), 1)
        middle = 0.5 + 0.06 * np.sin(bends * turn) + 0.025 * np.sin((2 * bends + 1) * turn)
        from_road = np.abs(np.arange(shape[1]) / shape[1] - middle)
        heights = ramp(from_road, 0.05, 0.38) * (0.2 + np.square(ramp(hills, -1.8, 1.5)))
        floors = [((0.55, 0.42, 0.22), 1 - ramp(from_road + patches / 120, 0.025, 0.045))]
    else:
        heights = ramp(hills, -0.4, 1.8)
        floors = [
            ((0.62, 0.52, 0.28), 1 - ramp(hills, -0.3, -0.2)),  # shores
            ((0.03, 0.20, 0.45), 1 - ramp(hills, -0.42, -0.34)),  # lakes
        ]
    heights /= heights.max() or 1
    colours = np.broadcast_to(GRASS, (*shape, 3))
    for colour, cover in (
        ((0.04, 0.16, 0.04), ramp(heights + 0.15 * patches, 0.15, 0.35)),  # forest
        ((0.25, 0.22, 0.18), ramp(heights + 0.1 * patches, 0.5, 0.65)),  # rock
        ((0.85, 0.88, 0.92), ramp(heights + 0.08 * patches, 0.78, 0.86)),  # snow
        *floors,
    ):
        colours = colours + (np.array(colour) - colours) * cover[..., None]
    return np.pad(heights, (0, 1), "wrap"), np.pad(colours, ((0, 1), (0, 1), (0, 0)), "wrap")
