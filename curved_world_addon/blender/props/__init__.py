"""Reads a zone's props, materials and markers."""

from typing import Any

import bpy

from .. import sync
from . import identity, options
from .panel import CLASSES


def _after_update(scene: Any, depsgraph: Any) -> None:
    """Notes the id of each new marker, before it can be renamed."""
    if sync.is_paused() or depsgraph.mode == "RENDER" or bpy.app.is_job_running("RENDER"):
        return
    # An object becomes a marker when it is added, or when it is given a custom property.
    active = depsgraph.view_layer.objects.active
    is_new = active and identity.needs_id(active) and not options.of(active).marker_id
    if (is_new and sync.zone_of(active)) or depsgraph.id_type_updated("COLLECTION"):
        identity.note_ids(scene)


def register() -> None:
    options.register()
    for item in CLASSES:
        bpy.utils.register_class(item)
    bpy.app.handlers.depsgraph_update_post.append(bpy.app.handlers.persistent(_after_update))


def unregister() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(_after_update)
    for item in reversed(CLASSES):
        bpy.utils.unregister_class(item)
    options.unregister()
