"""What colour the ground is, without Cycles. A look gives a patch three linear planes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...authoring.landscapes import ramp
from ...level import Terrain
from ...terrain.heightfield import Grid, Heightfield
from ...terrain.paint import Layer, Picture
from ...terrain.splat import shares
from .filtering import Taps, filtered, image_of, planes_of, stretching
from .patches import Patch

Look = Callable[[Patch], Floats]

_PIXELS_A_TEXEL = 4  # that a texture is shrunk to before it is blurred
_LOWLAND, _EARTH, _ROCK = (0.06, 0.16, 0.04), (0.2, 0.17, 0.08), (0.23, 0.21, 0.19)
#: Each covers the last over its range: of the share of the relief, and of 1 − the normal's Z.
_HEIGHTS = ((0.14, 0.25, 0.055), -0.1, 0.5), ((0.27, 0.26, 0.11), 0.5, 1.0)
_SLOPES = (_EARTH, 0.05, 0.16), (_ROCK, 0.15, 0.26)
_PATCHES = 3000.0  # metres after which the default look's patches repeat
_BAND = 20.0  # metres of height


def _plane(colour: Sequence[float]) -> Floats:
    return np.array(colour[:3], np.float32)[:, None, None]


def _shrunk(picture: Picture, texel: float, most: float, repeats: bool) -> tuple[Picture, Floats]:
    """With at most `most` pixels along a texel of `texel` metres; and how many, by axis."""
    given = np.array(picture.pixels.shape[1::-1])
    share = np.linalg.norm(picture.to_uv[:, :2], axis=1) * texel
    wanted = np.minimum(given, np.ceil(most / np.maximum(share, 1e-12))).astype(int)
    if (wanted < given).any():
        taps = (stretching(*sizes, repeats) for sizes in zip(given, wanted, strict=True))
        picture = replace(picture, pixels=image_of(filtered(planes_of(picture.pixels), *taps)))
    return picture, np.minimum(share, 1) * wanted


def fitted_tiling(grid: Grid, wraps: tuple[bool, bool], tiling: float) -> list[float]:
    """By axis, the metres nearest `tiling` that go into a loop a whole number of times."""
    return [
        length / max(round(length / tiling), 1) if closes else tiling
        for length, closes in zip(grid.size, wraps, strict=True)
    ]


def repeating(pixels: Floats, grid: Grid, tiling: Sequence[float], texel: float) -> Picture:
    """A texture along the grid's axes, less what texels of `texel` metres would alias."""
    steps = grid.axes / np.multiply(grid.spacing, tiling)[:, None]
    picture = Picture(pixels, np.column_stack([steps, (0, 0)]))
    picture, widths = _shrunk(picture, texel, _PIXELS_A_TEXEL, True)
    blur = [
        Taps.box(np.arange(size) + 0.5, width, size, True)
        for size, width in zip(picture.pixels.shape[1::-1], widths, strict=True)
    ]
    planes = filtered(planes_of(picture.pixels), *blur)
    return replace(picture, pixels=np.ascontiguousarray(image_of(planes)))


def layered(layers: Sequence[Layer], textures: Sequence[Picture | None], texel: float) -> Look:
    """`textures` has each layer's `repeating` linear albedo, if it has one."""
    masks = [layer.weights and _shrunk(layer.weights, texel, 2, False)[0] for layer in layers]

    def look(patch: Patch) -> Floats:
        painted = [patch.of(mask)[0, ..., None] if mask else None for mask in masks]
        if "splat" in patch.attributes:
            painted = list(patch.attributes["splat"][..., None].clip(0))
        total = np.zeros((3, *patch.shape), np.float32)
        weights = planes_of(shares(painted, patch.shape))
        for layer, texture, weight in zip(layers, textures, weights, strict=True):
            if weight.any():
                part = _plane(layer.colour) * weight
                total += part * patch.of(texture, True) if texture else part
        return total

    return look


def plain(colour: Sequence[float]) -> Look:
    return lambda patch: np.tile(_plane(colour), (1, *patch.shape))


def coloured(name: str, picture: Picture | None) -> Look:
    """A colour attribute: a heightfield's `picture` of it, or else a mesh's own."""
    return lambda patch: (patch.of(picture) if picture else patch.attributes[f"colour:{name}"])[:3]


def countryside(terrain: Terrain, texel: float) -> Look:
    """Patchy grass that dries out with height, and gives way to earth and rock on slopes."""
    grid, side, rng = terrain.grid, 512, np.random.default_rng(0)
    waves = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side
    phases = np.exp(1j * math.tau * rng.random(waves.shape))
    noise = np.fft.irfft2(phases * (waves > 0) * np.exp(-waves / 200) / np.maximum(waves, 6) ** 1.1)
    noise = (0.5 + 0.2 * noise / noise.std()).clip(0, 1).astype(np.float32)[..., None]
    tiling = fitted_tiling(grid, terrain.wraps, min(_PATCHES, 4 * max(grid.size)))
    patches = repeating(noise, grid, tiling, texel)
    heights = terrain.heights if isinstance(terrain, Heightfield) else terrain.used_positions[:, 2]
    # Rounded, so that a small edit does not recolour the whole zone.
    low, high = (_BAND * round(float(end) / _BAND) for end in (heights.min(), heights.max()))
    relief = max(high - low, 3 * _BAND)

    def look(patch: Patch) -> Floats:
        chance = patch.of(patches, True)[0]
        rise = (patch.heights - low) / relief + 0.4 * (chance - 0.5)
        steepness = (1 - patch.normals[2]) * (0.6 + 0.8 * chance)
        colours = plain(_LOWLAND)(patch)
        for measure, covers in ((rise, _HEIGHTS), (steepness, _SLOPES)):
            for colour, start, stop in covers:
                colours += (_plane(colour) - colours) * ramp(measure, start, stop)
        return colours * (0.8 + 0.4 * chance)

    return look
