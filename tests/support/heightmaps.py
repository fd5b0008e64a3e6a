"""Writers of heightmap files, made from each format's specification and not from our readers.

Arrays are (rows, columns) or (rows, columns, channels), with the top row first.
"""

import struct
import zlib

import numpy as np


def letter_f(columns=24, rows=32):
    """True on the letter: its stem is in the west and its long arm in the north."""
    down, across = np.mgrid[:rows, :columns] + 0.5
    x, y = across / columns, down / rows
    stem = (x > 0.2) & (x < 0.4) & (y > 0.1) & (y < 0.9)
    arms = (x > 0.2) & ((x < 0.85) & (y > 0.1) & (y < 0.25) | (x < 0.65) & (y > 0.4) & (y < 0.55))
    return stem | arms


def _png_chunk(tag, data):
    return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))


def write_png(path, pixels, chunks=(), size=None):
    """`chunks` are further (tag, data) pairs. `size` is a false (columns, rows) for the header."""
    pixels = np.atleast_3d(pixels)
    rows, columns, channels = pixels.shape
    kind = (8 * pixels.itemsize, [0, 4, 2, 6][channels - 1], 0, 0, 0)
    lines = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", *(size or (columns, rows)), *kind)
    parts = [(b"IHDR", header), *chunks, (b"IDAT", zlib.compress(lines, 1)), (b"IEND", b"")]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(_png_chunk(*part) for part in parts))
    return path


def write_tiff(path, pixels, order="<", tags=(), deflate=False, tile=None, big=False):
    """With the directory before the pixels. `tags` maps more tags to whole numbers or bytes."""
    pixels = np.atleast_3d(pixels)
    pixels = pixels.astype(pixels.dtype.newbyteorder(order))
    rows, columns, channels = pixels.shape
    if tile:
        padded = np.pad(pixels, [(0, -rows % tile), (0, -columns % tile), (0, 0)])
        corners = [(r, c) for r in range(0, rows, tile) for c in range(0, columns, tile)]
        blocks = [padded[r : r + tile, c : c + tile].tobytes() for r, c in corners]
    else:
        blocks = [pixels[r : r + 8].tobytes() for r in range(0, rows, 8)]
    blocks = [zlib.compress(block) if deflate else block for block in blocks]
    sizes = [len(block) for block in blocks]
    first_block = 1024 + 8 * len(blocks)
    offsets = (first_block + np.cumsum([0, *sizes[:-1]])).tolist()
    fields = {256: [columns], 257: [rows], 258: [8 * pixels.itemsize] * channels}
    fields |= {259: [8 if deflate else 1], 262: [1 if channels < 3 else 2], 277: [channels]}
    fields |= {339: ["uif".index(pixels.dtype.kind) + 1] * channels}
    fields |= {338: [2]} if channels % 2 == 0 else {}
    strips = {273: offsets, 278: [8], 279: sizes}
    fields |= {322: [tile], 323: [tile], 324: offsets, 325: sizes} if tile else strips
    fields |= dict(tags)

    offset, count, width = ("Q", "Q", 8) if big else ("I", "H", 4)
    head = b"II" if order == "<" else b"MM"
    head += struct.pack(order + "HHHQ", 43, 8, 0, 16) if big else struct.pack(order + "HI", 42, 8)
    head += struct.pack(order + count, len(fields))
    overflow = b""
    for tag, values in sorted(fields.items()):
        is_text = isinstance(values, bytes)
        data = values if is_text else struct.pack(f"{order}{len(values)}I", *values)
        if len(data) > width:
            data, overflow = struct.pack(order + offset, 512 + len(overflow)), overflow + data
        entry = (tag, 2 if is_text else 4, len(values), data)
        head += struct.pack(f"{order}HH{offset}{width}s", *entry)
    head = (head.ljust(512, b"\0") + overflow).ljust(first_block, b"\0")
    path.write_bytes(head + b"".join(blocks))
    return path


def write_exr(path, pixels, names="Y", size=None):
    """Uncompressed half or float channels, each named by a letter of `names`."""
    pixels = np.atleast_3d(pixels)
    rows, columns, _ = pixels.shape
    layout = struct.pack("<I4xII", pixels.itemsize // 2, 1, 1)
    window = struct.pack("<4i", 0, 0, *np.subtract(size or (columns, rows), 1))
    attributes = [
        (
            b"channels",
            b"chlist",
            b"".join(f"{n}\0".encode() + layout for n in sorted(names)) + b"\0",
        ),
        (b"compression", b"compression", b"\0"),
        (b"dataWindow", b"box2i", window),
        (b"displayWindow", b"box2i", window),
        (b"lineOrder", b"lineOrder", b"\0"),
        (b"pixelAspectRatio", b"float", struct.pack("<f", 1)),
        (b"screenWindowCenter", b"v2f", bytes(8)),
        (b"screenWindowWidth", b"float", struct.pack("<f", 1)),
    ]
    head = b"v/1\x01\x02\0\0\0"
    for name, kind, data in attributes:
        head += name + b"\0" + kind + b"\0" + struct.pack("<I", len(data)) + data
    planes = pixels[..., np.argsort(list(names))].swapaxes(1, 2)
    lines = [struct.pack("<II", y, row.nbytes) + row.tobytes() for y, row in enumerate(planes)]
    offsets = len(head) + 1 + 8 * rows + np.arange(rows) * len(lines[0])
    path.write_bytes(head + b"\0" + offsets.astype("<u8").tobytes() + b"".join(lines))
    return path


def write_raw(path, samples, order="<"):
    samples.astype(samples.dtype.newbyteorder(order)).tofile(path)
    return path
