"""Heightmap files as terrain. The bottom-left sample is at logic (0, 0); the top row is north."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..settings import Settings
from ..terrain.heightfield import Grid
from .image_header import Header, checksums_hold, damaged, read_header
from .raw import RAW_TYPES, read_raw_set
from .samples import Reading, Samples, Stored, terrain_from_samples
from .tiles import find_tiles, join_tiles

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".exr")
#: In lower case, for file dialogs.
SUFFIXES = (*IMAGE_SUFFIXES, *RAW_TYPES)
#: Decoding takes about 50 bytes a sample, which is 13 GB at this size.
MAX_IMAGE_SIDE = 16_385
#: The metres of black, and of one step of the 24-bit number that red, green and blue spell.
COLOUR_CODES = {"terrarium": (-32_768.0, 1 / 256), "terrain-rgb": (-10_000.0, 0.1)}
#: How far apart the channels of a grey pixel may be, as paint programs dither each by itself.
DITHER = 2.5 / 255
#: Metres between which real ground lies, from ocean trenches to the summits of Mars.
REAL_GROUND = (-12_000, 25_000)


def read_heightmap(path: Path, settings: Settings, name: str | None = None) -> Reading:
    """The terrain in a PNG, TIFF, EXR or RAW file or a set of tiles, and notes for its author.

    `path` may be any one tile, or their folder. Images need bpy, and so the main thread. Messages
    call a single file `name`, if that is given.
    """
    name = name or path.name
    try:
        tiles = find_tiles(path, settings, SUFFIXES)
        files = list(tiles.values()) or [path]
        for file in files:
            if not file.is_file():
                raise InputError(f'There is no heightmap file at "{file}". Check the path.')
            if file.stat().st_size == 0:
                raise InputError(
                    f'"{file.name if tiles else name}" is empty. Copy or export it again.'
                )
        suffix = files[0].suffix.lower()
        notes: tuple[str, ...] = ()
        parts: Iterable[Stored]
        if suffix in RAW_TYPES or (settings.raw_type and suffix not in IMAGE_SUFFIXES):
            parts, notes = read_raw_set(files, settings)
        else:
            names = [file.name for file in files] if tiles else [name]
            parts = (
                _stored_pixels(called, *read_pixels(file, called), settings)
                for file, called in zip(files, names, strict=True)
            )
        if tiles:
            stored, tile_notes = join_tiles(tiles, parts, settings)
            notes += tile_notes
        else:
            [stored] = parts
    except OSError as error:
        raise InputError(f'Cannot read "{error.filename or path}": {error.strerror}.') from None
    terrain, remarks = _terrain(name, stored, settings)
    return terrain, notes + remarks


def read_pixels(path: Path, name: str) -> tuple[Floats, Header]:
    """(rows, columns, 4) RGBA of a PNG, TIFF or EXR file as stored, bottom row first."""
    header = read_header(path, name)
    Grid((header.columns - 1, header.rows - 1))  # refuses a side that is too short or too long
    if header.columns * header.rows > MAX_IMAGE_SIDE**2:
        raise InputError(
            f'"{name}" has {header.columns:,} × {header.rows:,} samples, and an image may have '
            f"as many as {MAX_IMAGE_SIDE:,} × {MAX_IMAGE_SIDE:,}. Export it as RAW."
        )
    if find_spec("bpy") is None:
        raise InputError(
            f'Reading "{name}" needs Blender. Install this package with its `blender` extra '
            "(on Python 3.11 or 3.13), run the command inside Blender, or export the file as RAW."
        )
    from ..blender.images import decode

    pixels = decode(path) if checksums_hold(path, header) else None
    if pixels is None or pixels.shape[:2] != (header.rows, header.columns):
        raise damaged(name)
    return pixels, header


def terrain_from_pixels(name: str, pixels: Floats, header: Header, settings: Settings) -> Reading:
    """The terrain of (rows, columns, 4) RGBA `pixels` as Blender gives them, bottom row first."""
    return _terrain(name, _stored_pixels(name, pixels, header, settings), settings)


def _terrain(name: str, stored: Stored, settings: Settings) -> Reading:
    if not (stored.in_metres and settings.height_range):
        return terrain_from_samples(name, stored.samples, settings, stored.voids)
    terrain, notes = terrain_from_samples(
        name, stored.samples, replace(settings, height_range=None)
    )
    return terrain, (*notes, f"height_range is not used: {settings.encoding} colours give metres.")


def _stored_pixels(name: str, pixels: Floats, header: Header, settings: Settings) -> Stored:
    red, green, blue = (pixels[..., channel] for channel in range(3))
    voids = _blanked(pixels)
    if settings.encoding in COLOUR_CODES:
        metres = _decoded_colours(name, pixels, header, settings.encoding, voids)
        return Stored(metres, in_metres=True)

    same = all(np.array_equal(red, other, equal_nan=True) for other in (green, blue))
    if same or not (green.any() or blue.any()):
        grey = red
    elif settings.encoding == "grey" or np.ptp(pixels[..., :3], axis=-1).max() < DITHER:
        grey = pixels[..., :3].mean(axis=-1)
    else:
        raise InputError(
            f'"{name}" is coloured. Set encoding to terrarium or terrain-rgb if its colours are '
            "a code for heights, or to grey to use its brightness."
        )
    samples = _stored(grey, header.sample_type)
    if header.void is not None:
        with np.errstate(over="ignore"):
            voids |= samples == np.float32(header.void)
    return Stored(samples, voids)


def _stored(channel: Floats, sample_type: str) -> Samples:
    """The file's own numbers, undoing Blender's division of whole ones by full scale."""
    if sample_type == "float32":
        return channel
    limits = np.iinfo(sample_type)
    levels = np.multiply(channel, limits.max, dtype=np.float64)
    return np.rint(levels, out=levels).clip(limits.min, limits.max, out=levels).astype(sample_type)


def _blanked(pixels: Floats) -> Bools:
    """The transparent pixels, if they are blank. Otherwise alpha is some other map."""
    transparent: Bools = pixels[..., 3] == 0
    under = pixels[transparent]
    return transparent & (not transparent.all() and bool((under == under[:1]).all()))


def _decoded_colours(
    name: str, pixels: Floats, header: Header, encoding: str, voids: Bools
) -> Floats:
    """Metres, with NaN for a void. Pure black is one."""
    if header.sample_type != "uint8":
        raise InputError(
            f'{encoding} images have 8 bits a channel, but "{name}" has more. Leave encoding unset.'
        )
    number = np.zeros(pixels.shape[:2])
    for channel in range(3):
        number = number * 256 + _stored(pixels[..., channel], "uint8")
    black, step = COLOUR_CODES[encoding]
    metres = np.where(voids | (number == 0), np.nan, black + number * step)
    ground = metres[~np.isnan(metres)]
    if ground.size and not REAL_GROUND[0] < ground.mean() < REAL_GROUND[1]:
        raise InputError(
            f'Read as {encoding}, "{name}" lies at about {ground.mean():,.0f} m. '
            "Choose another encoding."
        )
    return metres
