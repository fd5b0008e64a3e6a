"""Keeps each zone's node group, and its objects, in step with what is in the zone.

Numbers reach the nodes through drivers, with no Python. What is left for the handlers is
structure: which kernels there are, their terms and order, and how each object follows. A change to
a collection takes a pass over the file; any other looks only at what changed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import InputError
from . import zones
from .follow import measuring
from .follow.helpers import is_warp_modifier as is_warp_modifier

if TYPE_CHECKING:
    from .follow.members import Roster


@dataclass
class _Known:
    """From the last whole pass. Undo and loading replace all data, and so discard this."""

    roster: Roster
    #: The zones whose groups we may edit, each with its terrain's objects.
    terrains: dict[Any, list[Any]]
    view: tuple[Any, ...]
    #: How many objects the file had. Fewer means that some of those above may be gone.
    count: int
    contents: list[Any]


_known: _Known | None = None
_paused = _handling = False


@contextmanager
def paused() -> Iterator[None]:
    """The handlers do nothing inside this block."""
    global _paused
    before, _paused = _paused, True
    try:
        yield
    finally:
        _paused = before


def is_paused() -> bool:
    return _paused


def evaluated_graph() -> Any:
    """The dependency graph, up to date. Unlike Blender's own call, it is safe in our handlers."""
    if _handling:
        # Blender 4.5 would copy a scene that has just changed, skip its view layer, and crash.
        bpy.context.scene.update_tag()
    return bpy.context.evaluated_depsgraph_get()


def _set_number(group: Any, name: str, value: float) -> None:
    if group.get(name) != value:
        group[name] = value
        group.update_tag()


def set_blend(group: Any, blend: float) -> None:
    _set_number(group, zones.BLEND, blend)


@contextmanager
def fully_warped() -> Iterator[None]:
    """Every zone is curved inside this block, whatever the switch and the slider say."""
    bpy.context.view_layer.update()
    with paused(), ExitStack() as undo:
        for group in zones.warp_groups():
            undo.callback(set_blend, group, group[zones.BLEND])
            set_blend(group, 1.0)
        yield


def zone_of(obj: Any) -> Any:
    """The zone that it follows, or None."""
    return _known and _known.roster.zone_of.get(obj)


def refresh_twins() -> None:
    """For a build: the file may have been edited where the handlers were not running."""
    from .follow import helpers, twins

    for twin in helpers.all_helpers():
        source = helpers.original(twin)
        if twin.id_type == "OBJECT" and source not in (None, twin):
            same = helpers.original(twin.parent) == helpers.original(source.parent)
            fresh = twins.refresh(twin, twin.parent if same else source.parent)
            if _known and source in _known.roster.twins:
                _known.roster.twins[source] = fresh


def _view(scene: Any) -> tuple[Any, ...]:
    """The scene's settings that the groups depend on, and the object being edited."""
    options, active = scene.curved_world, bpy.context.view_layer.objects.active
    edited = active and active.mode != "OBJECT" and (active, active.mode)
    tolerance = options.settings.tolerance / zones.metres_per_unit(scene)
    return scene, scene.camera, tolerance, edited or None


def _contents(scene: Any) -> list[Any]:
    """Blender also reports a collection as changed when something in it has only moved."""
    return [
        (part, zones.is_zone(part), part.instance_offset[:], part.objects[:], part.children[:])
        for part in (scene.collection, *bpy.data.collections)
    ]


def _give_groups(all_zones: list[Any]) -> None:
    """A group for each zone. A duplicated zone arrives sharing that of its original."""
    from .nodes.group import is_current, new_group

    taken: set[Any] = set()
    for zone in all_zones:
        tree = zone.curved_world.node_group
        if zone.is_editable and (not tree or tree in taken or not is_current(tree)):
            zone.curved_world.node_group = new_group(f"{zone.name} Warp")
        taken.add(zone.curved_world.node_group)


def show(scene: Any) -> None:
    """Passes the switch, the slider and the tolerance to the scene's groups."""
    options = scene.curved_world
    *_, tolerance, edited = _view(scene)
    editing = bool(edited and zone_of(edited[0]))
    for zone in zones.scene_zones(scene):
        if tree := zone.curved_world.node_group:
            set_blend(tree, options.blend if options.show_warp else 0.0)
            _set_number(tree, zones.EDITING, float(editing))
            _set_number(tree, zones.TOLERANCE, tolerance)


def _sync_groups(scene: Any, known: _Known) -> None:
    from . import preview
    from .nodes import group

    for zone in known.terrains:
        empties, flat = known.roster.kernels[zone], known.roster.twins
        # A kernel that cannot be read leaves the nodes as they were, and the panel says why.
        with suppress(InputError):
            stages = preview.stages(zone, empties, scene, flat)
            group.update(zone.curved_world.node_group, stages)


def sync_scene(scene: Any) -> None:
    """Brings the scene's groups and all objects up to date, writing only what is out of date."""
    global _known
    _known = None
    all_zones = [zone for zone in bpy.data.collections if zones.is_zone(zone) and zone.users]
    if not all_zones and not zones.all_groups():
        return
    from .follow.members import sync_members
    from .terrain_objects import last_shown_terrain

    with paused():
        here = zones.scene_zones(scene)
        _give_groups(all_zones)
        roster = sync_members(list(dict.fromkeys([*here, *all_zones])))
        ours = [z for z in here if z.is_editable and z.curved_world.node_group.is_editable]
        terrains: dict[Any, list[Any]] = {zone: [] for zone in ours}
        _known = _Known(roster, terrains, _view(scene), len(bpy.data.objects), _contents(scene))
        show(scene)
        _sync_groups(scene, _known)
        terrains.update((zone, last_shown_terrain(zone)) for zone in ours)  # the groups may guess


def _may_edit(depsgraph: Any) -> bool:
    """A render evaluates the scene on another thread, which must not see it change."""
    return not (_paused or depsgraph.mode == "RENDER" or bpy.app.is_job_running("RENDER"))


def _is_stale(scene: Any) -> bool:
    return not _known or _known.count != len(bpy.data.objects) or _known.view != _view(scene)


def _only_restood(block: Any, roster: Roster) -> bool:
    twin = roster.twins.get(block)
    if not twin or roster.plans[block].means != "STAND" or block.parent or block.animation_data:
        return False
    same = twin.matrix_basis == block.matrix_basis and not (twin.parent or twin.constraints)
    return same and len(block.constraints) == 1 and not block.modifiers


def _changed(depsgraph: Any, roster: Roster) -> list[Any]:
    """The members and their node groups that the author may have just changed."""
    # A kernel's change updates every object. Those with only our modifier need no second look.
    by_warp = depsgraph.id_type_updated("NODETREE") and not depsgraph.id_type_updated("MESH")
    found = []
    for update in depsgraph.updates:
        block = update.id.original
        if by_warp and block in roster.bare and len(block.modifiers) == 1:
            if update.is_updated_transform or block.constraints:
                found.append(block)
        elif block in roster.outlines:
            if not (by_warp and _only_restood(block, roster)):
                found.append(block)
        elif block.id_type == "MESH":
            measuring.forget(block)
    return found


def _after_update(scene: Any, depsgraph: Any) -> None:
    global _handling
    if _may_edit(depsgraph):
        _handling = True
        try:
            _catch_up(scene, depsgraph)
        finally:
            _handling = False


def _catch_up(scene: Any, depsgraph: Any) -> None:
    if not _known:
        measuring.measured.clear()
        if depsgraph.id_type_updated("COLLECTION") or zones.scene_zones(scene):
            sync_scene(scene)
        return
    from .follow.members import outline, sync_member

    roster = _known.roster
    changed = _changed(depsgraph, roster)
    regrouped = _is_stale(scene) or (
        depsgraph.id_type_updated("COLLECTION") and _known.contents != _contents(scene)
    )
    if regrouped or any(outline(block) != roster.outlines[block] for block in changed):
        sync_scene(scene)
        return
    shapers = {o for found in (*_known.terrains.values(), *roster.kernels.values()) for o in found}
    with paused():
        for block in changed:
            if block.id_type == "OBJECT":
                sync_member(block, roster)
        if not shapers.isdisjoint(changed):
            _sync_groups(scene, _known)


def _go_last(*_: Any) -> None:
    """The graph goes on listing what `_after_update` deletes, and that crashes a later handler."""
    for handlers in (bpy.app.handlers.depsgraph_update_post, bpy.app.handlers.frame_change_post):
        if not _paused and handlers[-1] is not _after_update and _after_update in handlers:
            handlers.remove(_after_update)
            handlers.append(_after_update)


def _forget(*_: Any) -> None:
    global _known
    measuring.measured.clear()
    _known = None


def _after_load(*_: Any) -> None:
    _forget()
    if not _paused:
        sync_scene(bpy.context.scene)


_HANDLERS = (
    ("depsgraph_update_pre", _go_last),
    ("frame_change_pre", _go_last),
    ("depsgraph_update_post", _after_update),
    ("frame_change_post", _after_update),
    *((f"{event}_pre", _forget) for event in ("load", "undo", "redo")),
    *((f"{event}_post", _after_load) for event in ("load", "undo", "redo")),
)


def register() -> None:
    _forget()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    _forget()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
