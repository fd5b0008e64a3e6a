"""Linked objects lose a modifier on reload, so in a zone they become library overrides."""

from collections.abc import Container, Iterable
from typing import Any

import bpy

from .. import zones

# What following changes by itself. Any other difference is the author's work.
_OURS = ("curved_world", "modifiers", "constraints", "objects", "children", '["curved_world')


def _depth(obj: Any) -> int:
    return 1 + _depth(obj.parent) if obj.parent else 0


def _ready(linked: Any) -> None:
    """Blender 5 cannot save an override of our settings unless the linked original has them too."""
    linked.curved_world.is_our_override = False


def _override(block: Any) -> None:
    _ready(block)
    made = block.override_create(remap_local_usages=True)
    if made:
        made.curved_world.is_our_override = True


def override_linked(local_zones: Iterable[Any]) -> None:
    for zone in local_zones:
        seen: set[Any] = set()
        # Outermost first, since only a collection that is itself overridden can hold an override.
        while part := next((c for c in zones.own_collections(zone) if _is_new(c, seen)), None):
            seen.add(part)
            _override(part)
        for block in (*zones.own_collections(zone), *zones.members(zone)):
            if block.override_library and block.override_library.reference:
                _ready(block.override_library.reference)
        linked = [obj for obj in zones.members(zone) if _is_new(obj, ())]
        # Children first, so that each is pointed at its parent's override when that is made.
        for obj in sorted(linked, key=_depth, reverse=True):
            _override(obj)


def _is_new(block: Any, seen: Container[Any]) -> bool:
    return bool(block.library) and not block.is_missing and block not in seen


def _is_edited(block: Any) -> bool:
    override = block.override_library
    override.operations_update()
    added = [*getattr(block, "modifiers", ()), *getattr(block, "constraints", ())]
    changes = (
        change.rna_path
        for change in override.properties
        if not any("IDPOINTER_MATCH_REFERENCE" in step.flag for step in change.operations)
    )
    return any(not part.is_override_data for part in added) or any(
        not path.startswith(_OURS) for path in changes
    )


def restore_linked(in_zones: Container[Any]) -> None:
    """Puts back the link for each override of ours that has left its zone and was not edited."""
    for blocks in (bpy.data.objects, bpy.data.collections):
        for block in [b for b in blocks if b.override_library and not b.library]:
            if block.curved_world.is_our_override and block not in in_zones:
                holds_edits = any(not obj.library for obj in getattr(block, "all_objects", ()))
                if holds_edits or _is_edited(block):
                    block.curved_world.is_our_override = False
                else:
                    block.user_remap(block.override_library.reference)
                    blocks.remove(block)
