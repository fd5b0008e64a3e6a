"""What the header of a PNG, TIFF or EXR file says about its samples.

Blender decodes the pixels, but hands every type over as floats, and makes up those that a
file lacks. The header gives the stored type, and lets a huge or incomplete image be refused first.
"""

from __future__ import annotations

import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError

#: The TIFF tags that matter here.
WIDTH, LENGTH, BITS, COMPRESSION, PHOTOMETRIC = 256, 257, 258, 259, 262
ORIENTATION, SAMPLE_FORMAT = 274, 339
STRIP_OFFSETS, STRIP_BYTES, TILE_OFFSETS, TILE_BYTES, GDAL_NODATA = 273, 279, 324, 325, 42113
#: The struct code of each TIFF field type that those tags use.
FIELD_CODES = {1: "B", 2: "s", 3: "H", 4: "I", 16: "Q"}
#: Grey with black at zero, RGB, palette and YCbCr.
READABLE_PHOTOMETRICS = (1, 2, 3, 6)
#: Bits of an EXR file's version field.
EXR_TILED, EXR_DEEP_OR_MULTIPART = 0x200, 0x1800
#: How each format names zlib compression, and how a zlib stream starts.
TIFF_DEFLATE, EXR_ZIP = (8, 32946), (b"\2", b"\3")
ZLIB_STARTS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")


@dataclass(frozen=True)
class Header:
    columns: int
    rows: int
    #: NumPy's name for the type of a channel.
    sample_type: str
    #: The value that the file declares as its void.
    void: float | None = None
    #: The offset and size of each block of pixels that is a zlib stream.
    deflated: tuple[tuple[int, int], ...] = ()


def read_header(path: Path, name: str) -> Header:
    """The header of the image at `path`, which messages call `name`."""
    with path.open("rb") as file:
        magic = file.read(4)
        try:
            if magic == b"\x89PNG":
                return _png(file)
            if magic == b"v/1\x01":
                return _exr(file, path.stat().st_size, name)
            if magic in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
                return _tiff(_tiff_tags(file, magic), path.stat().st_size, name)
        except InputError:
            raise
        except (struct.error, LookupError, ValueError, OverflowError):
            raise damaged(name) from None
    raise InputError(
        f'"{name}" is not a PNG, TIFF or EXR image. Convert it to one of those or, if it holds '
        "bare samples, set raw_type."
    )


def checksums_hold(path: Path, header: Header) -> bool:
    """Whether the zlib blocks are sound. Blender makes up pixels for one that is not."""
    with path.open("rb") as file:
        for offset, size in header.deflated:
            file.seek(offset)
            inflater, rest = zlib.decompressobj(), file.read(size)
            try:
                while not inflater.eof and inflater.decompress(rest, 1 << 24):
                    rest = inflater.unconsumed_tail
            except zlib.error:
                return False
            if not inflater.eof:
                return False
    return True


def damaged(name: str) -> InputError:
    return InputError(f'"{name}" is damaged or cut short. Copy or export it again.')


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    size = struct.calcsize(layout)
    if size > 1 << 26:
        raise ValueError("no field of a header is this long")
    return struct.unpack(layout, file.read(size))


def _png(file: BinaryIO) -> Header:
    chunk, columns, rows, bits = _unpack(file, ">8x4sIIB")
    if chunk != b"IHDR":
        raise ValueError("no IHDR chunk")
    return Header(columns, rows, "uint16" if bits == 16 else "uint8")


def _exr(file: BinaryIO, file_size: int, name: str) -> Header:
    (flags,) = _unpack(file, "<I")
    attributes = {}
    while attribute := _text(file):
        _text(file)
        attributes[attribute] = _unpack(file, "{}s".format(*_unpack(file, "<I")))[0]
    left, top, right, bottom = struct.unpack("<4i", attributes[b"dataWindow"])
    channels = re.findall(rb"([^\0]+)\0.{16}", attributes[b"channels"], re.DOTALL)
    if flags & EXR_DEEP_OR_MULTIPART or not {b"R", b"G", b"B", b"Y"}.intersection(channels):
        raise InputError(
            f'"{name}" has no plain grey or RGB picture. Save it as an EXR with one layer, '
            "whose channel is named Y or R."
        )

    # The table of the blocks' offsets ends where the first block starts.
    offsets: list[int] = []
    first = file_size
    while file.tell() < first:
        offsets += _unpack(file, "<Q")
        first = min(first, offsets[-1])
    if first < file.tell():
        raise ValueError("the table was never filled in")
    columns, deflated = right - left + 1, []
    for offset in offsets:
        file.seek(offset)
        (size,) = _unpack(file, "<16xI" if flags & EXR_TILED else "<4xI")
        start = file.tell()
        if start + size > file_size:
            raise ValueError("a block is cut short")
        # A block that would not shrink is stored as it is, in whole rows.
        is_zip = attributes[b"compression"] in EXR_ZIP and size % (2 * columns)
        if is_zip and file.read(2) in ZLIB_STARTS:
            deflated.append((start, size))
    return Header(columns, bottom - top + 1, "float32", deflated=tuple(deflated))


def _text(file: BinaryIO) -> bytes:
    start = file.tell()
    text, _ = file.read(256).split(b"\0", 1)
    file.seek(start + len(text) + 1)
    return text


def _tiff_tags(file: BinaryIO, magic: bytes) -> dict[int, tuple[Any, ...]]:
    """The whole-number and text tags of the first image of a TIFF or BigTIFF file."""
    order = "<" if magic.startswith(b"II") else ">"
    offset, count, width = ("Q", "Q", 8) if b"+" in magic else ("I", "H", 4)
    file.seek(width)
    file.seek(*_unpack(file, order + offset))
    (entry_count,) = _unpack(file, order + count)
    entries = [_unpack(file, f"{order}HH{offset}{width}s") for _ in range(entry_count)]
    tags = {}
    for tag, field_type, length, value in entries:
        if field_type in FIELD_CODES:
            layout = f"{order}{length}{FIELD_CODES[field_type]}"
            if struct.calcsize(layout) <= width:
                tags[tag] = struct.unpack_from(layout, value)
            else:
                file.seek(*struct.unpack(order + offset, value))
                tags[tag] = _unpack(file, layout)
    return tags


def _tiff(tags: dict[int, tuple[Any, ...]], file_size: int, name: str) -> Header:
    def first(tag: int) -> int:
        return int(tags.get(tag, (1,))[0])

    offsets = tags.get(TILE_OFFSETS) or tags[STRIP_OFFSETS]
    sizes = tags.get(TILE_BYTES) or tags[STRIP_BYTES]
    if any(offset + size > file_size for offset, size in zip(offsets, sizes, strict=True)):
        raise damaged(name)

    bits = first(BITS)
    whole_bits = 8 if bits <= 8 else 16 if bits <= 16 else 32
    kinds = {1: f"uint{whole_bits}", 2: f"int{whole_bits}", 3: "float32"}
    sample_type = kinds.get(first(SAMPLE_FORMAT), "")
    # Blender would read each of these without complaint, and wrongly.
    obstacles = {
        "has a sample type that Blender cannot read": sample_type in ("", "int8")
        or (sample_type.startswith("int") and bits != whole_bits)
        or (sample_type != "float32" and bits > 32),
        "is tagged as turned or mirrored": first(ORIENTATION) != 1,
        "is neither RGB nor grey with black at zero": first(PHOTOMETRIC)
        not in READABLE_PHOTOMETRICS,
        "is sparse, with blocks left out": 0 in sizes,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise InputError(f'"{name}" {obstacle}. Save it as a plain 16-bit or float TIFF.')
    void = float(tags[GDAL_NODATA][0].strip(b"\0 ")) if GDAL_NODATA in tags else None
    deflated = tuple(zip(offsets, sizes, strict=True)) if first(COMPRESSION) in TIFF_DEFLATE else ()
    return Header(int(tags[WIDTH][0]), int(tags[LENGTH][0]), sample_type, void, deflated)
