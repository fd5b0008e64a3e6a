"""A lock between processes that the system releases when its holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import CurvedWorldError

if sys.platform == "win32":
    import msvcrt

    def _take(file: BinaryIO) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _take(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _try_lock(path: Path) -> BinaryIO | None:
    file = path.open("ab")
    with suppress(BlockingIOError, PermissionError, FileNotFoundError):
        _take(file)
        # The last holder deletes the file, perhaps just after it was opened here.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    file.close()
    return None


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Holds the lock file `path`, waiting up to `patience` seconds for it."""
    deadline = time.monotonic() + patience
    while not (file := _try_lock(path)):
        if time.monotonic() > deadline:
            raise CurvedWorldError(
                f"Another build is writing to {path.parent}. Wait for it, or choose another folder."
            )
        time.sleep(0.05)
    try:
        yield
    finally:
        if sys.platform == "win32":  # which cannot delete an open file
            file.close()
        with suppress(OSError):
            path.unlink()
        file.close()
