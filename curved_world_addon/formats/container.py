"""The frame round every binary file: a checked table of gzip sections that can be read singly.

docs/formats.md gives the bytes.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..errors import FormatError

FORMAT_VERSION = 1

#: A section's four-letter tag, and its number among those with that tag.
Key = tuple[bytes, int]

_HEADER = struct.Struct("<4sIQI")  # magic, version, file size, section count
_ENTRY = struct.Struct("<4sIQIII")  # tag, number, offset, stored size, inflated size, CRC-32
_CHECKSUM = struct.Struct("<I")
_GZIP_HEADER = bytes([0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF])  # no timestamp, no system
_MOST_INFLATED = 1 << 30


def deflate(
    parts: Iterable[bytes], level: int = 6, strategy: int = zlib.Z_DEFAULT_STRATEGY
) -> bytes:
    """One gzip member of the joined `parts`. Each part gets Huffman codes of its own."""
    packer = zlib.compressobj(level, wbits=-15, memLevel=9, strategy=strategy)
    pieces, checksum, size = [_GZIP_HEADER], 0, 0
    for part in parts:
        pieces += packer.compress(part), packer.flush(zlib.Z_BLOCK)
        checksum, size = zlib.crc32(part, checksum), size + len(part)
    return b"".join([*pieces, packer.flush(), struct.pack("<II", checksum, size)])


def write_container(magic: bytes, sections: Mapping[Key, bytes]) -> bytes:
    """A whole file, from sections that `deflate` made."""
    offset = _HEADER.size + len(sections) * _ENTRY.size + _CHECKSUM.size
    table = []
    for (tag, number), stored in sections.items():
        inflated = int.from_bytes(stored[-4:], "little")
        table.append(_ENTRY.pack(tag, number, offset, len(stored), inflated, zlib.crc32(stored)))
        offset += len(stored)
    head = _HEADER.pack(magic, FORMAT_VERSION, offset, len(sections)) + b"".join(table)
    return b"".join([head, _CHECKSUM.pack(zlib.crc32(head)), *sections.values()])


def table_checksum(data: bytes) -> int:
    """The checksum of a whole file's table, which covers its sections' and so identifies it."""
    count = _HEADER.unpack_from(data)[3]
    return int(_CHECKSUM.unpack_from(data, _HEADER.size + count * _ENTRY.size)[0])


def damaged(path: Path, problem: str) -> FormatError:
    return FormatError(f"{path} is damaged: {problem}. Build the world again.")


def require_readable_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise FormatError(
            f"{path} has format version {version}, which is newer than the version "
            f"{FORMAT_VERSION} that this release reads. Update Curved World Builder."
        )
    if version < 1:
        raise damaged(path, f"there is no format version {version}")


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turns the ways in which reading or parsing `path` fails into a `FormatError`."""
    try:
        yield
    except FileNotFoundError:
        raise FormatError(f"{path} is missing. Build the world again.") from None
    except OSError as error:
        raise FormatError(f"{path} cannot be read: {error.strerror}.") from None
    except KeyError as error:
        raise damaged(path, f"{error} is missing or unknown") from None
    except (ValueError, TypeError, IndexError, ArithmeticError, struct.error, zlib.error) as error:
        raise damaged(path, str(error).rstrip(".")) from None


class Container:
    """A file's table. Sections are read, checked and inflated on demand.

    `checksum`, if given, is the `table_checksum` that the file must have.
    """

    def __init__(self, path: Path, magic: bytes, checksum: int | None = None) -> None:
        self.path = path
        with decoding(path), path.open("rb") as file:
            actual_size, head = path.stat().st_size, file.read(_HEADER.size)
            if not magic.startswith(head[:4]):
                raise ValueError(f"it starts with {head[:4]!r} where {magic!r} belongs")
            if len(head) < _HEADER.size:
                raise ValueError(f"it is truncated to {actual_size} bytes")
            _, version, size, count = _HEADER.unpack(head)
            require_readable_version(path, version)
            if actual_size != size:
                state = "truncated to" if actual_size < size else "padded to"
                raise ValueError(f"it is {state} {actual_size:,} bytes, and should have {size:,}")
            table = file.read(min(count * _ENTRY.size, size))
            if file.read(_CHECKSUM.size) != _CHECKSUM.pack(zlib.crc32(head + table)):
                raise ValueError("its table fails its checksum")
            if checksum not in (None, zlib.crc32(head + table)):
                raise ValueError("it comes from another build than world.json does")
        self._entries = {entry[:2]: entry[2:] for entry in _ENTRY.iter_unpack(table)}

    @property
    def stored_sizes(self) -> dict[Key, int]:
        return {key: entry[1] for key, entry in self._entries.items()}

    def __contains__(self, key: Key) -> bool:
        return key in self._entries

    def read(self, key: Key) -> bytes:
        name = f"section {key[0].decode('latin-1')} {key[1]}"
        with decoding(self.path), self.path.open("rb") as file:
            if key not in self._entries:
                raise ValueError(f"it has no {name}")
            offset, stored_size, size, checksum = self._entries[key]
            file.seek(offset)
            stored = file.read(min(stored_size, _MOST_INFLATED))
            if zlib.crc32(stored) != checksum:
                raise ValueError(f"{name} fails its checksum")
            inflater = zlib.decompressobj(wbits=31)
            data = inflater.decompress(stored, min(size, _MOST_INFLATED) + 1)
            if len(data) != size or not inflater.eof:
                raise ValueError(f"{name} does not inflate to its stated {size:,} bytes")
            return data
