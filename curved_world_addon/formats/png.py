"""8-bit grey, RGB and RGBA PNG files, as a build writes them. Arrays are bottom row first."""

import struct
import zlib
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..terrain.splat import Bytes
from .container import decoding

MAGIC = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">II5s")
_KINDS = {1: bytes([8, 0, 0, 0, 0]), 3: bytes([8, 2, 0, 0, 0]), 4: bytes([8, 6, 0, 0, 0])}
_CHANNELS = {kind: channels for channels, kind in _KINDS.items()}
_UP = 2  # the filter that stores each row less the one above


def _chunk(tag: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))


def write_png(pixels: Bytes, is_grainy: bool = False) -> bytes:
    """`pixels` are (rows, columns, channels), with 1, 3 or 4 channels.

    A grainy image has no repeats worth seeking, and is written several times as fast.
    """
    rows, columns, channels = pixels.shape
    lines = np.full((rows, 1 + channels * columns), _UP, np.uint8)
    for channel in range(channels):
        lines[:, 1 + channel :: channels] = pixels[::-1, :, channel]
    lines[1:, 1:] -= lines[:-1, 1:].copy()
    deflater = zlib.compressobj(4, strategy=zlib.Z_RLE if is_grainy else zlib.Z_DEFAULT_STRATEGY)
    header = _HEADER.pack(columns, rows, _KINDS[channels])
    data = deflater.compress(lines.data) + deflater.flush()
    return MAGIC + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def read_png(path: Path) -> Bytes:
    """(rows, columns, channels) of a file from `write_png`. Any other raises `FormatError`."""
    with decoding(path):
        data = path.read_bytes()
        columns, rows, kind = _HEADER.unpack_from(data, 16)
        channels = _CHANNELS.get(kind, 0)
        size = rows * (1 + channels * columns)
        if not data.startswith(MAGIC) or not channels or not 0 < size < 1 << 30:
            raise ValueError("it is not an image that a build wrote")
        inflated = zlib.decompressobj().decompress(data[41:], size + 1)
        lines = np.frombuffer(inflated, np.uint8).reshape(rows, 1 + channels * columns)
        if (lines[:, 0] != _UP).any():
            raise ValueError("another program has saved it")
    return lines[:, 1:].cumsum(axis=0, dtype=np.uint8).reshape(rows, columns, channels)[::-1]


def srgb(values: Floats) -> Floats:
    """RGB or RGBA (..., 3 or 4) with its colours encoded as sRGB."""
    encoded = values.clip(0, 1)
    rgb = encoded[..., :3]
    encoded[..., :3] = np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return encoded


def linear(encoded: Floats) -> Floats:
    """The inverse of `srgb`."""
    decoded = encoded.clip(0, None)
    rgb = decoded[..., :3]
    decoded[..., :3] = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return decoded


def as_bytes(values: Floats) -> Bytes:
    return np.rint(values.clip(0, 1) * 255).astype(np.uint8)
