"""How objects follow the warp. An object's own transform is always its logic transform."""

from typing import Any

import bpy

from .. import terrain_options, zones
from .modes import mode_of
from .stands import logic_matrix

__all__ = ["logic_matrix", "mode_of", "register", "release_zone", "unregister"]


def release_zone(zone: Any) -> None:
    """Makes it a plain collection, and puts its objects back as they were."""
    from .. import sync
    from ..nodes.group import parts, remove_unused

    tree = zone.curved_world.node_group
    groups = parts(tree) if tree else []
    terrain_options.forget(zone)
    zone.curved_world.node_group = None
    zone.property_unset("curved_world")
    if zone.color_tag == zones.COLOUR:
        zone.color_tag = "NONE"
    sync.sync_scene(bpy.context.scene)
    remove_unused(group for group in zones.all_groups() if group in groups)


def register() -> None:
    from .ui import CLASSES

    for item in CLASSES:
        bpy.utils.register_class(item)


def unregister() -> None:
    from .ui import CLASSES

    for item in reversed(CLASSES):
        bpy.utils.unregister_class(item)
