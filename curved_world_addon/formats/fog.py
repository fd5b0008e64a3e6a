"""A zone's fog in an export."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .manifest import Record

if TYPE_CHECKING:
    from .world import Zone


class ZoneFog:
    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone = zone

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        raise NotImplementedError

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        raise NotImplementedError
