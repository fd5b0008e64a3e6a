"""Enables and disables the add-on. What only a build or a zone needs is imported later."""

import atexit
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from . import follow, properties, sync, viewport
from .ui import build_operators, import_operators, panels, zone_operators

_CLASSES = (
    *zone_operators.CLASSES,
    *import_operators.CLASSES,
    *build_operators.CLASSES,
    *panels.CLASSES,
)
_command: Any = None


def _run_command(argv: Sequence[str]) -> int:
    from ..cli import main

    return main(argv, Path(bpy.data.filepath) if bpy.data.filepath else None)


def register() -> None:
    global _command
    properties.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    bpy.types.TOPBAR_MT_file_import.append(import_operators.draw_import_entry)
    follow.register()
    viewport.register()
    sync.register()
    _command = bpy.utils.register_cli_command("curved_world", _run_command)
    properties.undo_at_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    build_operators.stop_build()
    bpy.utils.unregister_cli_command(_command)
    sync.unregister()
    viewport.unregister()
    follow.unregister()
    bpy.types.TOPBAR_MT_file_import.remove(import_operators.draw_import_entry)
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    properties.unregister()
