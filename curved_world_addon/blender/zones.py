"""Zones: collections marked as such.

All that a zone has is found by looking inside it, never by name or by a stored list, so renaming,
duplicating, appending and undoing need no bookkeeping.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import bpy

if TYPE_CHECKING:
    from ..warp.stack import WarpStack

#: The custom property that marks our node groups, and holds what each was built from.
GROUP_MARK = "curved_world"
CARRIER_MARK = "curved_world_carrier"
#: Custom properties of a zone's group. A blend of 0 shows the level flat and 1 fully warped.
#: While editing is 1, the viewport is flat but a render is not. The tolerance is in scene units.
BLEND, EDITING, TOLERANCE = "blend", "editing", "tolerance"
LEAST_BLEND = 0.001
COLOUR = "COLOR_05"


def metres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    # The scale is kept in float32, where 0.01 is not quite a hundredth.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def is_zone(collection: Any) -> bool:
    return collection.curved_world.is_zone


def scene_zones(scene: Any) -> list[Any]:
    """In the Outliner's order."""
    return list(dict.fromkeys(filter(is_zone, scene.collection.children_recursive)))


def own_collections(zone: Any) -> Iterator[Any]:
    yield zone
    for child in zone.children:
        if not is_zone(child):
            yield from own_collections(child)


def members(zone: Any) -> list[Any]:
    """The objects in a zone and its sub-collections, except for those of a zone inside it."""
    return list(dict.fromkeys(o for part in own_collections(zone) for o in part.objects))


def marked_terrains(zone: Any) -> list[Any]:
    return [o for o in members(zone) if o.type == "MESH" and o.curved_world.is_terrain]


def set_terrain(zone: Any, terrain: Any) -> None:
    for other in marked_terrains(zone):
        other.curved_world.is_terrain = False
    terrain.curved_world.is_terrain = True


def all_groups() -> list[Any]:
    """Every node group of ours in the file."""
    return [group for group in bpy.data.node_groups if GROUP_MARK in group]


def warp_groups() -> list[Any]:
    """Those that modifiers run, one for each zone."""
    return [group for group in all_groups() if BLEND in group]


def new_zone(scene: Any, name: str = "Zone") -> Any:
    zone = bpy.data.collections.new(name)
    zone.curved_world.is_zone = True
    zone.color_tag = COLOUR
    scene.collection.children.link(zone)
    return zone


def move_into(zone: Any, obj: Any, scene: Any) -> None:
    """Takes `obj` out of this scene's other collections."""
    here = {scene.collection, *scene.collection.children_recursive}
    if obj not in members(zone):
        others = [c for c in obj.users_collection if c in here and c.is_editable]
        zone.objects.link(obj)
        for collection in others:
            collection.objects.unlink(obj)


def active_zone(context: Any) -> Any:
    """The zone that holds the active collection, or else the first, or else None."""
    found = scene_zones(context.scene)
    active = context.view_layer.active_layer_collection.collection
    holders = [zone for zone in found if active in own_collections(zone)]
    return next(iter(holders + found), None)


def activate(context: Any, zone: Any) -> None:
    """Makes it the active collection, which is also where new objects go."""
    layers = [context.view_layer.layer_collection]
    for layer in layers:
        if layer.collection == zone:
            context.view_layer.active_layer_collection = layer
            return
        layers.extend(layer.children)


def preview_stack(zone: Any, depsgraph: Any) -> WarpStack:
    """The warp on screen now, in scene units. Raises `InputError` if a kernel is damaged."""
    from .preview import shown_stack

    return shown_stack(zone, depsgraph)
