"""Replaces an export all at once or not at all.

New files are staged under a lock. The journal's appearance is the commit: from then on, whoever
next holds the lock can finish the renames, and until then the old export has not been touched.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import CurvedWorldError, FormatError, InputError
from ..formats.container import decoding
from ..formats.manifest import (
    MANIFEST,
    Record,
    files_in,
    is_foreign,
    path_in,
    read_manifest,
    write_manifest,
)
from .locking import locked

# Godot and Unity both pass over names that start with a dot.
_LOCK = ".curved-world-lock"
_STAGING = ".curved-world-staging"
_JOURNAL = "journal.json"
#: The folders whose lock this process holds.
_held: set[Path] = set()


def _write_durably(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class Output:
    """An export in the making."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._staged: list[str] = []
        #: The zones of the export that is being replaced, if it can be read.
        self.previous: list[Record] = []
        with suppress(FormatError):
            self.previous = read_manifest(folder)

    def add(self, name: str, data: bytes) -> None:
        """Stages a file, unless it is there already. Safe on several threads."""
        target = path_in(self.folder, name)
        if target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data:
            return
        _write_durably(path_in(self.folder / _STAGING / "files", name), data)
        self._staged.append(name)

    def commit(self, zones: list[Record]) -> None:
        self.add(MANIFEST, write_manifest(zones))
        self.commit_files(set(files_in(self.previous)) - set(files_in(zones)))

    def commit_files(self, obsolete: set[str]) -> None:
        """Has what is staged take effect, and the files named in `obsolete` removed."""
        for name in self._staged:  # whatever could stop a rename must show before the commit
            target = path_in(self.folder, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.is_dir() or not os.access(target.parent, os.W_OK):
                raise InputError(f"{target} cannot be replaced. Move it, or allow writing there.")
        plan = {"move": self._staged, "remove": sorted(obsolete)}
        draft = self.folder / _STAGING / "draft"
        _write_durably(draft, json.dumps(plan).encode())
        draft.replace(draft.with_name(_JOURNAL))


def _settle(folder: Path) -> None:
    """Finishes a committed build, or clears away one that was not. Needs the lock."""
    staging = folder / _STAGING
    journal = staging / _JOURNAL
    if journal.exists():
        with decoding(journal):
            plan = json.loads(journal.read_bytes())
            moves = [(path_in(staging / "files", n), path_in(folder, n)) for n in plan["move"]]
            obsolete = [path_in(folder, name) for name in plan["remove"]]
        for source, target in moves:
            if source.exists():
                source.replace(target)
        for path in obsolete:
            path.unlink(missing_ok=True)
        for parent in sorted({path.parent for path in obsolete}, reverse=True):
            with suppress(OSError):  # it still holds something
                parent.rmdir()
        journal.unlink()
    if staging.exists():
        shutil.rmtree(staging)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CurvedWorldError(
            f"Cannot write to {folder}: {error.strerror or error}. Free some space or allow "
            "writing there, or choose another folder. No export was lost."
        ) from None


def finish_interrupted_commit(folder: Path) -> None:
    if (folder / _STAGING / _JOURNAL).exists():
        with _writing(folder), locked(folder / _LOCK, patience=30):
            _settle(folder)


def abandon() -> None:
    """Clears away what is staged, for a process that must end without unwinding."""
    for folder in list(_held):
        with suppress(OSError):  # the next build clears the rest
            _settle(folder)
            (folder / _LOCK).unlink()


@contextmanager
def replacing(folder: Path) -> Iterator[Output]:
    """An `Output` whose files take effect if its `commit` is called, and vanish otherwise."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and an export is a folder. Choose another name.")
    if is_foreign(folder):
        raise InputError(f"{folder / MANIFEST} is another program's file. Choose another folder.")
    is_new = not folder.exists()
    try:
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            with locked(folder / _LOCK, patience=1):
                _settle(folder)
                try:
                    _held.add(folder)
                    yield Output(folder)
                finally:
                    _held.discard(folder)
                    _settle(folder)
    finally:
        if is_new:
            with suppress(OSError):  # succeeds only if the build left it empty
                folder.rmdir()
