"""Half-float RGB OpenEXR files, as a build writes them. Arrays have their bottom row first.

They are plain scan-line files with ZIP compression: each block of 16 rows is split into its even
and its odd bytes, differenced and deflated.
"""

import struct
import zlib
from pathlib import Path

import numpy as np

from ..arrays import Floats
from .container import decoding

MAGIC = b"v/1\x01"
_BLOCK_ROWS = 16
_BLOCK = struct.Struct("<ii")  # its first row from the top, and its stored size
_MOST_TEXELS = 1 << 27


def _header(columns: int, rows: int) -> bytes:
    half_channel = struct.pack("<xi4xii", 1, 1, 1)
    window = struct.pack("<4i", 0, 0, columns - 1, rows - 1)
    attributes = (
        ("channels", "chlist", b"".join(c + half_channel for c in (b"B", b"G", b"R")) + b"\0"),
        ("compression", "compression", b"\3"),
        ("dataWindow", "box2i", window),
        ("displayWindow", "box2i", window),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", bytes(8)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    )
    listed = (
        f"{n}\0{kind}\0".encode() + struct.pack("<i", len(v)) + v for n, kind, v in attributes
    )
    return MAGIC + struct.pack("<i", 2) + b"".join(listed) + b"\0"


def _packed(plain: bytes) -> bytes:
    split = np.frombuffer(plain, np.uint8).reshape(-1, 2).T.flatten()
    split[1:] = np.diff(split) + np.uint8(128)
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    packed = packer.compress(split.tobytes()) + packer.flush()
    return packed if len(packed) < len(plain) else plain  # readers tell them apart by size


def _unpacked(stored: bytes, size: int) -> bytes:
    if len(stored) == size:
        return stored
    inflater = zlib.decompressobj()
    steps = np.frombuffer(inflater.decompress(stored, size + 1), np.uint8).copy()
    if len(steps) != size or not inflater.eof:
        raise ValueError("a block of its rows is cut short")
    steps[1:] -= np.uint8(128)
    return steps.cumsum(dtype=np.uint8).reshape(2, -1).T.tobytes()


def write_exr(colours: Floats) -> bytes:
    """`colours` are (rows, columns, 3), within the range of a half float."""
    rows, columns, _ = colours.shape
    lines = np.ascontiguousarray(colours[::-1, :, ::-1].swapaxes(1, 2), "<f2")
    blocks = []
    for top in range(0, rows, _BLOCK_ROWS):
        stored = _packed(lines[top : top + _BLOCK_ROWS].tobytes())
        blocks.append(_BLOCK.pack(top, len(stored)) + stored)
    header = _header(columns, rows)
    offsets = np.cumsum([len(header) + 8 * len(blocks), *map(len, blocks[:-1])])
    return b"".join([header, offsets.astype("<u8").tobytes(), *blocks])


def read_exr(path: Path) -> Floats:
    """(rows, columns, 3) float32 of a file from `write_exr`. Any other raises `FormatError`."""
    with decoding(path):
        data = path.read_bytes()
        right, bottom = struct.unpack_from("<ii", data, _header(1, 1).index(b"box2i") + 18)
        columns, rows = right + 1, bottom + 1
        header = _header(columns, rows)
        if not data.startswith(header) or min(columns, rows) < 1 or columns * rows > _MOST_TEXELS:
            raise ValueError("it is not an image that a build wrote")
        tops, blocks = range(0, rows, _BLOCK_ROWS), []
        for top, at in zip(
            tops, struct.unpack_from(f"<{len(tops)}Q", data, len(header)), strict=True
        ):
            start = at + _BLOCK.size
            stored = data[start : start + _BLOCK.unpack_from(data, at)[1]]
            blocks.append(_unpacked(stored, 6 * columns * min(_BLOCK_ROWS, rows - top)))
        lines = np.frombuffer(b"".join(blocks), "<f2").reshape(rows, 3, columns)
    return lines[::-1, ::-1].swapaxes(1, 2).astype(np.float32, order="C")
