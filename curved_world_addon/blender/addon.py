"""Enables and disables the add-on. What only a build or a zone needs is imported later."""

import atexit
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from . import follow, properties, props, sync, translations, viewport
from .sight import options as sight_options
from .sight import panel as sight_panel
from .terrain import panels as terrain_panels
from .ui import (
    build_operators,
    far_overlay,
    gltf_operators,
    import_operators,
    level_operators,
    loop_operators,
    menus,
    panels,
    runtime_operators,
    seam_report,
    zone_operators,
)

_CLASSES = (
    *zone_operators.CLASSES,
    *import_operators.CLASSES,
    *build_operators.CLASSES,
    *runtime_operators.CLASSES,
    *gltf_operators.CLASSES,
    *level_operators.CLASSES,
    *menus.CLASSES,
    *panels.CLASSES,
    *loop_operators.CLASSES,
    *sight_panel.CLASSES,
)
_command: Any = None


def _run_command(argv: Sequence[str]) -> int:
    from ..cli import main

    return main(argv, Path(bpy.data.filepath) if bpy.data.filepath else None)


def register() -> None:
    global _command
    properties.register()
    sight_options.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    menus.register()
    translations.register()
    terrain_panels.register()
    far_overlay.register()
    follow.register()
    props.register()
    viewport.register()
    sync.register()
    _command = bpy.utils.register_cli_command("curved_world", _run_command)
    properties.undo_at_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    build_operators.stop_build()
    seam_report.forget()
    bpy.utils.unregister_cli_command(_command)
    sync.unregister()
    viewport.unregister()
    props.unregister()
    follow.unregister()
    far_overlay.unregister()
    terrain_panels.unregister()
    translations.unregister()
    menus.unregister()
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    sight_options.unregister()
    properties.unregister()
