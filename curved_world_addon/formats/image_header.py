"""What the header of a PNG, TIFF or EXR file says about its samples.

Blender decodes the pixels, but hands every type over as floats, and some builds read a TIFF that is
cut short as zeros. The header gives the stored type, and lets a huge image be refused undecoded.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError

#: The TIFF tags that matter here.
WIDTH, LENGTH, BITS, PHOTOMETRIC, ORIENTATION, SAMPLE_FORMAT = 256, 257, 258, 262, 274, 339
STRIP_OFFSETS, STRIP_BYTES, TILE_OFFSETS, TILE_BYTES, GDAL_NODATA = 273, 279, 324, 325, 42113
#: The struct code of each TIFF field type that those tags use.
FIELD_CODES = {1: "B", 2: "s", 3: "H", 4: "I", 16: "Q"}
#: Grey with black at zero, RGB, palette and YCbCr.
READABLE_PHOTOMETRICS = (1, 2, 3, 6)


@dataclass(frozen=True)
class Header:
    columns: int
    rows: int
    #: NumPy's name for the type of a channel.
    sample_type: str
    #: The value that the file declares as its void.
    void: float | None = None


def read_header(path: Path, name: str) -> Header:
    """The header of the image at `path`, which messages call `name`."""
    with path.open("rb") as file:
        magic = file.read(4)
        try:
            if magic == b"\x89PNG":
                return _png(file)
            if magic == b"v/1\x01":
                return _exr(file)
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


def _exr(file: BinaryIO) -> Header:
    file.seek(8)
    while True:
        start = file.tell()
        attribute, kind, _ = file.read(512).split(b"\0", 2)
        file.seek(start + len(attribute) + len(kind) + 2)
        (size,) = _unpack(file, "<I")
        if attribute == b"dataWindow":
            left, top, right, bottom = _unpack(file, "<4i")
            return Header(right - left + 1, bottom - top + 1, "float32")
        if not attribute:
            raise ValueError("no dataWindow attribute")
        file.seek(size, 1)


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
    return Header(int(tags[WIDTH][0]), int(tags[LENGTH][0]), sample_type, void)
