"""Keeps each zone's node group and modifiers in step with what is in the zone.

Numbers reach the nodes through drivers, with no Python. What is left for the handlers is
structure: which kernels there are, their terms and order, and which objects bend.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

from ..errors import InputError
from . import zones

MODIFIER_NAME = "Curved World"
_DEFORMABLE = {"MESH", "CURVE", "FONT", "CURVES", "POINTCLOUD"}
_paused = False


@contextmanager
def paused() -> Iterator[None]:
    """The handlers do nothing inside this block."""
    global _paused
    before, _paused = _paused, True
    try:
        yield
    finally:
        _paused = before


def set_blend(group: Any, blend: float) -> None:
    if group.get(zones.BLEND) != blend:
        group[zones.BLEND] = blend
        group.update_tag()


def is_warp_modifier(modifier: Any) -> bool:
    if modifier.type != "NODES":
        return False
    group = modifier.node_group
    return zones.GROUP_MARK in group if group else modifier.name == MODIFIER_NAME


def _give_groups(all_zones: list[Any]) -> None:
    """A group for each zone. A duplicated zone arrives sharing that of its original."""
    from .nodes.group import new_group

    taken: set[Any] = set()
    for zone in all_zones:
        name = f"{zone.name} Warp"
        if zone.curved_world.node_group in (None, *taken) and zone.is_editable:
            zone.curved_world.node_group = new_group(name)
            zone.curved_world.node_group.is_modifier = True
        taken.add(zone.curved_world.node_group)


def _sync_groups(scene: Any) -> None:
    from .kernel_objects import kernel_objects, ordered_kernels
    from .nodes import group

    settings = scene.curved_world
    for zone in zones.scene_zones(scene):
        tree = zone.curved_world.node_group
        if not tree:
            continue
        # A kernel that cannot be read leaves the nodes as they were, and the panel says why.
        with suppress(InputError):
            if tree.is_editable:
                kernels = ordered_kernels(kernel_objects(zone), zones.metres_per_unit(scene))
                group.update(tree, kernels)
        for part in group.parts(tree):
            set_blend(part, settings.blend if settings.show_warp else 0.0)


def _sync_modifier(obj: Any, group: Any) -> None:
    """Leaves `obj` with one warp modifier, last in its stack, or with none if `group` is None."""
    ours = list(filter(is_warp_modifier, obj.modifiers))
    modifier = ours.pop() if ours and group else None
    for spare in ours:
        obj.modifiers.remove(spare)
    if not group:
        return
    if not modifier:
        modifier = obj.modifiers.new(MODIFIER_NAME, "NODES")
        modifier.show_in_editmode = False  # editing happens in logic space
        modifier.show_group_selector = False
    if modifier.node_group != group:
        modifier.node_group = group
    if obj.modifiers[-1] != modifier:
        for other in obj.modifiers:
            other.use_pin_to_last = False
        obj.modifiers.move(obj.modifiers.find(modifier.name), len(obj.modifiers) - 1)
    if not modifier.use_pin_to_last:
        modifier.use_pin_to_last = True


def sync_scene(scene: Any) -> None:
    """Brings the scene's groups and modifiers up to date, writing only what is out of date."""
    all_zones = list(filter(zones.is_zone, bpy.data.collections))
    if not all_zones and not zones.warp_groups():
        return
    with paused():
        _give_groups(all_zones)
        _sync_groups(scene)
        # An object in two zones follows the first, and one in another scene's zone stays as it is.
        by_priority = [*zones.scene_zones(scene), *all_zones]
        group_of = {
            obj: zone.curved_world.node_group
            for zone in reversed(dict.fromkeys(by_priority))
            for obj in zones.members(zone)
        }
        for obj in scene.objects:
            if obj.type in _DEFORMABLE and obj.is_editable:
                _sync_modifier(obj, group_of.get(obj))


def _may_edit(depsgraph: Any) -> bool:
    """A render evaluates the scene on another thread, which must not see it change."""
    return not (_paused or depsgraph.mode == "RENDER" or bpy.app.is_job_running("RENDER"))


def _after_update(scene: Any, depsgraph: Any) -> None:
    if not _may_edit(depsgraph):
        return
    if depsgraph.id_type_updated("COLLECTION"):
        sync_scene(scene)
    elif depsgraph.id_type_updated("OBJECT") and zones.scene_zones(scene):
        with paused():
            _sync_groups(scene)


def _after_load(*_: Any) -> None:
    if not _paused:
        sync_scene(bpy.context.scene)


_HANDLERS = (
    ("depsgraph_update_post", _after_update),
    ("frame_change_post", _after_update),
    ("load_post", _after_load),
    ("undo_post", _after_load),
    ("redo_post", _after_load),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
