"""Heightmaps through Blender's image loader, and from its image datablocks."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import bpy
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..formats.heightmap import read_heightmap, terrain_from_pixels
from ..formats.image_header import Header, read_header
from ..formats.samples import Reading
from ..settings import Settings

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
    if image.source not in ("FILE", "GENERATED"):
        raise InputError(f'The image "{image.name}" is not a single picture. Choose one that is.')
    if image.source == "GENERATED":
        return _read_buffer(image, "float32" if image.is_float else "uint8", settings)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(bpy.path.abspath(image.filepath, library=image.library))
        if image.packed_file:
            path = Path(folder) / "packed.png"  # the loader goes by the content
            path.write_bytes(image.packed_file.data)
        if not (image.is_dirty and path.is_file()):
            return read_heightmap(path, settings, image.name)
        if image.is_float and not image.colorspace_settings.is_data:
            raise InputError(
                f'The image "{image.name}" has unsaved changes in a colour space that alters '
                "heights. Save it, and set its colour space to Non-Color."
            )
        return _read_buffer(image, read_header(path, image.name).sample_type, settings)


def _read_buffer(image: Any, sample_type: str, settings: Settings) -> Reading:
    pixels = _pixels(image)
    if pixels is None:
        raise InputError(f'The image "{image.name}" has no pixels. Reload or replace it.')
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
