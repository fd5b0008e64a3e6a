"""Makes every object in a zone follow it, and puts every other object back as it was."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy

from .. import zones
from ..kernel_objects import is_kernel
from ..terrain_options import hide_layers, remove_unused_layer_views
from . import links, modes, readers, stands, twins
from .helpers import Helpers, is_helper
from .modes import Plan
from .modifiers import give_modifier, remove_modifier


@dataclass
class Roster:
    """What a pass found, so that the next small change need not look at the whole file."""

    zone_of: dict[Any, Any] = field(default_factory=dict)
    plans: dict[Any, Plan] = field(default_factory=dict)
    kernels: dict[Any, list[Any]] = field(default_factory=dict)
    twins: dict[Any, Any] = field(default_factory=dict)
    outlines: dict[Any, Any] = field(default_factory=dict)
    #: The objects that have our modifier and no other, and that nothing reads.
    bare: set[Any] = field(default_factory=set)


def outline(block: Any) -> Any:
    """All about an object or a node group that could change what any other must do."""
    if block.id_type == "NODETREE":
        inner = [node.node_tree for node in block.nodes if node.type == "GROUP"]
        return inner, [reference.get() for reference in readers.tree_references(block)]
    return (
        modes.plan(block, bool),
        block.parent,
        block.instance_type,
        [(modifier.name, getattr(modifier, "node_group", None)) for modifier in block.modifiers],
        [constraint.name for constraint in block.constraints],
        [reference.get() for reference in readers.object_references(block)],
    )


def _ancestors(obj: Any) -> list[Any]:
    return [obj.parent, *_ancestors(obj.parent)] if obj.parent else []


def _survey(by_priority: Sequence[Any]) -> Roster:
    roster = Roster()
    for zone in reversed(by_priority):
        members = [obj for obj in zones.members(zone) if not is_helper(obj)]
        roster.kernels[zone] = list(filter(is_kernel, members))
        if zone.curved_world.node_group:
            roster.zone_of |= dict.fromkeys(members, zone)
    # What carries a kernel cannot also be moved by it.
    holders = {a for found in roster.kernels.values() for k in found for a in _ancestors(k)}
    modes.forget_collections()
    for obj in roster.zone_of:
        roster.plans[obj] = modes.plan(obj, lambda o: o in roster.zone_of and o not in holders)
    return roster


def sync_members(by_priority: Sequence[Any]) -> Roster:
    """An object in several of these zones follows the first. Writes only what is out of date."""
    links.override_linked(zone for zone in by_priority if not zone.library)
    roster, helpers = _survey(by_priority), Helpers()
    flat = readers.Flattener(roster.plans, helpers)
    editable = [obj for obj in bpy.data.objects if obj.is_editable and not is_helper(obj)]
    members = [obj for obj in editable if obj in roster.plans]
    trees = readers.trees_of(members)
    for tree in trees:
        flat.redirect(tree, readers.tree_references(tree), True)
    for obj in members:
        flat.redirect(obj, readers.object_references(obj), True)
    for obj in editable:
        plan = roster.plans.get(obj, Plan("NONE"))
        zone: Any = roster.zone_of.get(obj)
        if not zone:
            flat.restore(obj)
            hide_layers(obj)
        if plan.means == "MODIFIER":
            give_modifier(obj, zone.curved_world.node_group, plan)
        else:
            remove_modifier(obj)
        if plan.means == "STAND":
            anchored = replace(plan, anchor=flat.of(plan.anchor, shape=False))
            stands.give_stand(obj, zone.curved_world.node_group, anchored, helpers)
        else:
            stands.remove_stand(obj)
        if plan.means == "CARRIER":
            stands.give_carrier(obj, zone, plan, helpers)
        else:
            stands.remove_carrier(obj)
    for scene in bpy.data.scenes:
        flat.of(scene.camera, shape=False)  # a following zone is centred on it
    flat.refresh_twins()
    helpers.sweep()
    flat.drop_deleted()
    # Delete leaves an object that a helper holds. A script may only have unlinked it for a while.
    last = getattr(bpy.context, "active_operator", None)
    if last and last.bl_idname.endswith("_OT_delete"):
        bpy.data.batch_remove(helpers.orphans)
    for tree in [t for t in bpy.data.node_groups if zones.CARRIER_MARK in t and not t.users]:
        bpy.data.node_groups.remove(tree)
    remove_unused_layer_views()
    collections = (part for zone in by_priority for part in zones.own_collections(zone))
    links.restore_linked({*roster.zone_of, *collections})
    roster.twins = {s: twin for (role, s), twin in helpers.wanted.items() if role == "flat"}
    roster.outlines = {block: outline(block) for block in (*members, *trees)}
    modified = (obj for obj in members if roster.plans[obj].means == "MODIFIER")
    roster.bare = {obj for obj in modified if len(obj.modifiers) == 1} - roster.twins.keys()
    return roster


def sync_member(obj: Any, roster: Roster) -> None:
    """Catches up with a change to one object that left its `outline` as it was."""
    if roster.plans[obj].means == "MODIFIER":
        give_modifier(obj, roster.zone_of[obj].curved_world.node_group, roster.plans[obj])
    if twin := roster.twins.get(obj):
        roster.twins[obj] = twins.refresh(twin, twin.parent)
