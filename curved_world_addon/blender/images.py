"""Heightmaps, masks and textures through Blender's image loader, and from its image datablocks."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import bpy
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..formats import png
from ..formats.heightmap import read_heightmap, terrain_from_pixels
from ..formats.image_header import Header, read_header
from ..formats.paint import plain_texture
from ..formats.samples import Reading
from ..settings import Settings
from ..terrain.paint import Texture

#: Given a damaged LZW block, Blender returns zeros, and only libtiff's complaint shows it.
_DECODER_FAILED = re.compile(rb"Decod\w*: (?!Warning)|code not yet in table|Read error")


def decode(path: Path) -> Floats | None:
    """(rows, columns, 4) RGBA as stored, bottom row first, or None if Blender cannot read it."""
    try:
        image = bpy.data.images.load(str(path.resolve()))
    except RuntimeError:
        return None
    try:
        image.colorspace_settings.is_data = True
        image.alpha_mode = "CHANNEL_PACKED"
        with tempfile.TemporaryFile() as complaints:
            with _standard_error_to(complaints):
                pixels = _pixels(image)
            complaints.seek(0)
            return None if _DECODER_FAILED.search(complaints.read()) else pixels
    finally:
        bpy.data.images.remove(image)


@contextmanager
def _standard_error_to(file: IO[bytes]) -> Iterator[None]:
    original = os.dup(2)
    try:
        os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def read_image(image: Any, settings: Settings) -> Reading:
    """The terrain in an image datablock, with any unsaved paint, and notes for its author.

    The datablock is left as it is, whatever its colour space.
    """
    _require_single(image)
    if image.source == "GENERATED":
        return _terrain_in_buffer(image, "float32" if image.is_float else "uint8", settings)
    with _as_file(image) as path:
        if not (image.is_dirty and path.is_file()):
            return read_heightmap(path, replace(settings, tiles=False), image.name)
        if image.is_float and not image.colorspace_settings.is_data:
            raise InputError(
                f'The image "{image.name}" has unsaved changes in a colour space that alters '
                "heights. Save it, and set its colour space to Non-Color."
            )
        return _terrain_in_buffer(image, read_header(path, image.name).sample_type, settings)


def path_of(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def _require_single(image: Any) -> None:
    if image.source not in ("FILE", "GENERATED"):
        raise InputError(f'The image "{image.name}" is not a single picture. Choose one that is.')


@contextmanager
def _as_file(image: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = path_of(image)
        if image.packed_file:
            path = Path(folder) / f"packed{path.suffix or '.png'}"
            path.write_bytes(image.packed_file.data)
        yield path


def _is_saved(image: Any) -> bool:
    return image.source == "FILE" and not image.is_dirty


def read_buffer(image: Any) -> Floats:
    _require_single(image)
    pixels = _pixels(image)
    if pixels is None:
        raise InputError(
            f'The image "{image.name}" cannot be read from {image.filepath}. Restore it, or use '
            "File > External Data > Find Missing Files."
        )
    return pixels


def read_values(image: Any) -> Floats:
    """(rows, columns, 4) as its file has them, or will once it is saved, bottom row first."""
    pixels = read_buffer(image)
    if image.is_float and _is_saved(image):  # Blender has made them linear, and premultiplied them
        with _as_file(image) as path:
            stored = decode(path)
        return pixels if stored is None else stored
    return png.srgb(pixels) if image.is_float and is_srgb(image) else pixels


def is_srgb(image: Any) -> bool:
    return bool(image.colorspace_settings.name == "sRGB")


def read_texture(image: Any) -> Texture:
    """Its own file where engines read that, or else a PNG of it, with any unsaved paint."""
    pixels = read_buffer(image)
    if _is_saved(image):
        with _as_file(image) as path:
            if path.is_file() and (texture := plain_texture(path.read_bytes())):
                return texture
    if image.is_float and not image.colorspace_settings.is_data:
        pixels = png.srgb(pixels)
    return Texture(".png", png.write_png(png.as_bytes(np.nan_to_num(pixels))))


def convert_texture(path: Path, is_colour: bool) -> Texture:
    """A PNG of any image that Blender reads."""
    image = bpy.data.images.load(str(path.resolve()))
    try:
        if not is_colour:
            image.colorspace_settings.is_data = True
        return read_texture(image)
    finally:
        bpy.data.images.remove(image)


def _terrain_in_buffer(image: Any, sample_type: str, settings: Settings) -> Reading:
    pixels = read_buffer(image)
    header = Header(pixels.shape[1], pixels.shape[0], sample_type)
    return terrain_from_pixels(image.name, pixels, header, settings)


def _pixels(image: Any) -> Floats | None:
    columns, rows = image.size
    if not columns * rows:
        return None
    pixels = np.empty((rows, columns, image.channels), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    if image.channels == 4:
        return pixels
    rgba = np.ones((rows, columns, 4), np.float32)
    rgba[..., :3] = pixels
    return rgba
