"""world.json as a file: its identity, version, checksum and list of files."""

import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from .. import __version__
from ..errors import FormatError
from .container import FORMAT_VERSION, damaged, decoding, require_readable_version

MANIFEST = "world.json"
_FORMAT = "curved-world"
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d")

Record = dict[str, Any]


def fingerprint(value: Any) -> int:
    """A checksum of JSON data that ignores how a file spells it."""
    return zlib.crc32(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def write_manifest(zones: list[Record]) -> bytes:
    head = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "generator": f"Curved World Builder {__version__}",
        "checksum": fingerprint(zones),
    }
    return (_laid_out(head | {"zones": zones}, "") + "\n").encode()


def _laid_out(value: Any, indent: str) -> str:
    """JSON with a line for each chunk and each kernel, so that builds compare well."""
    inner = indent + " "
    if isinstance(value, dict) and len(indent) < 3:
        lines = [f"{inner}{json.dumps(key)}: {_laid_out(v, inner)}" for key, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _laid_out(v, inner) for v in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _parsed(path: Path) -> Any:
    with decoding(path):
        return json.loads(path.read_bytes())


def _is_ours(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == _FORMAT


def is_foreign(folder: Path) -> bool:
    """Whether the folder has a world.json that belongs to some other program.

    One that does not parse is taken for a damaged export's only if there are chunks beside it.
    """
    try:
        return not _is_ours(_parsed(folder / MANIFEST))
    except FormatError:
        return (folder / MANIFEST).exists() and not any(folder.glob("*/chunks/*.chunk"))


def read_manifest(folder: Path) -> list[Record]:
    """The zones' records."""
    path = folder / MANIFEST
    document = _parsed(path)
    if not _is_ours(document):
        raise FormatError(f"{path} is not an export of Curved World Builder. Check the folder.")
    with decoding(path):
        require_readable_version(path, document["version"])
        if fingerprint(document["zones"]) != document["checksum"]:
            raise damaged(path, "it fails its checksum")
        return list(document["zones"])


def files_in(value: Any) -> list[str]:
    """Every file that records name, which they always do under the key "file"."""
    if isinstance(value, dict):
        own = [value["file"]] if "file" in value else []
        return own + files_in(list(value.values()))
    return [name for item in value for name in files_in(item)] if isinstance(value, list) else []


def path_in(folder: Path, relative: str) -> Path:
    """Where a file of the export is. Raises ValueError for a path that would leave the folder."""
    path = PurePosixPath(relative)
    if not path.parts or path.is_absolute() or ".." in path.parts or re.search(r"[\\:]", relative):
        raise ValueError(f"the path {relative!r} is not inside the export")
    return folder.joinpath(*path.parts)


def folder_names(names: Sequence[str]) -> list[str]:
    """A folder name for each distinct zone name, safe and distinct on every file system."""
    slugs = [re.sub(r"[^\w-]+", "_", name.casefold()).strip("_-")[:48] for name in names]
    return [
        f"{slug or 'zone'}-{zlib.crc32(name.encode()):08x}"
        if not slug or slugs.count(slug) > 1 or _RESERVED_ON_WINDOWS.fullmatch(slug)
        else slug
        for name, slug in zip(names, slugs, strict=True)
    ]
