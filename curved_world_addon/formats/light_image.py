"""An author's own lightmap, read as linear light."""

import re
import struct
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .heightmap import MAX_IMAGE_SIDE
from .image_header import Header, checksums_hold, damaged, read_header
from .light_coding import storable

_SUFFIXES = (".exr", ".hdr", ".png", ".tif", ".tiff", ".jpg", ".jpeg")
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_BAND = 256  # rows at a time


def _jpeg_header(data: bytes) -> Header:
    at = 2
    while data[at + 1] not in _JPEG_FRAMES:
        at += 2 + struct.unpack_from(">H", data, at + 2)[0]
    if data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
        raise ValueError("its last scan has no end")  # Blender would fill in grey
    rows, columns = struct.unpack_from(">HH", data, at + 5)
    return Header(columns, rows, "uint8")


def _header(path: Path) -> Header:
    try:
        if path.suffix.lower() in (".jpg", ".jpeg"):
            return _jpeg_header(path.read_bytes())
        if path.suffix.lower() == ".hdr":
            with path.open("rb") as file:
                rows, columns = re.findall(rb"\n[-+]Y (\d+) [-+]X (\d+)", file.read(1 << 16))[0]
            return Header(int(columns), int(rows), "float32")
    except (struct.error, LookupError, ValueError):
        raise damaged(path.name) from None
    return read_header(path, path.name)


def read_light_image(path: Path) -> Floats:
    """(rows, columns, 3), south row first. Floats are linear already, and integers are sRGB."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f'The lightmap "{path.name}" must be an EXR, HDR, PNG, TIFF or JPEG file.')
    try:
        header = _header(path)
    except OSError as error:
        raise InputError(
            f'Cannot read the lightmap "{path}": {error.strerror}. Correct lightmap_image, or '
            "clear it to bake the light."
        ) from None
    if header.columns * header.rows > MAX_IMAGE_SIDE**2:
        raise InputError(
            f'The lightmap "{path.name}" has {header.columns:,} × {header.rows:,} pixels, and the '
            f"limit is {MAX_IMAGE_SIDE:,} × {MAX_IMAGE_SIDE:,}. Make it smaller."
        )
    from ..blender.images import decode

    pixels = decode(path) if checksums_hold(path, header) else None
    if pixels is None:
        raise damaged(path.name)
    light = pixels[..., :3]
    for band in np.split(light, range(_BAND, len(light), _BAND)):
        band[:] = storable(band)
        if header.sample_type != "float32":
            band[:] = np.where(band < 0.04045, band / 12.92, ((band + 0.055) / 1.055) ** 2.4)
    return light
