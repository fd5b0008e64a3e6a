"""Reads all of a zone that is not its terrain."""

from collections.abc import Sequence
from typing import Any

from ...props.model import Props


def read_props(
    zone: Any, terrain_objects: Sequence[Any], depsgraph: Any, notes: list[str]
) -> Props | None:
    return None
