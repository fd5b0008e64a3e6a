"""Gizmos, overlays and tools in the 3D view."""

import bpy

from . import dropping, gizmos, options, panel, paths, watch

_CLASSES = (*gizmos.CLASSES, *dropping.CLASSES, *paths.CLASSES, *panel.CLASSES)


def register() -> None:
    options.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    dropping.add_shortcut()
    watch.register()


def unregister() -> None:
    watch.unregister()
    dropping.remove_shortcut()
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    options.unregister()
