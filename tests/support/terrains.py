"""Terrains to test with."""

from dataclasses import replace
from pathlib import Path
from unittest import SkipTest

import numpy as np

from curved_world_addon.terrain.heightfield import Heightfield

SHARED = Path(__file__).parents[3] / "shared"


def shared_file(relative):
    """A file of the optional folder of public data beside the checkout."""
    path = SHARED / relative
    if not path.exists():
        raise SkipTest(f"the optional file ../shared/{relative} is absent")
    return path


def hills(columns, rows=None, relief=20.0, wavelength=70.0, seed=0):
    """(rows, columns) heights in metres round zero: a sum of waves, with fine ones weaker."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: rows or columns, :columns]
    heights = np.zeros(x.shape)
    for octave in np.arange(0, 4.5, 0.25):
        bearing, phase = rng.uniform(0, 2 * np.pi, 2)
        along = (x * np.cos(bearing) + y * np.sin(bearing)) * 2**octave / wavelength
        heights += np.sin(2 * np.pi * along + phase) * 0.36**octave
    return heights * relief / np.ptp(heights)


def looped(heights, wraps):
    """Heights that meet themselves along the axes in `wraps`."""
    for axis, wrapped in zip((1, 0), wraps, strict=True):
        if wrapped:
            ends = heights.take([-1], axis) - heights.take([0], axis)
            ramp = np.expand_dims(np.linspace(0, 1, heights.shape[axis]), 1 - axis)
            heights = (heights - ends * ramp).round(2)
    return replace(Heightfield.from_samples(heights), wraps=wraps)
