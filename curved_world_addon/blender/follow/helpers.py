"""The data that we add beside an author's own. Each piece has a role, and points at its source.

So nothing is found by name, and a helper that was renamed, duplicated or appended is still known.
"""

from collections.abc import Callable
from typing import Any

import bpy

from .. import zones

ROLE, SOURCE = "curved_world_helper", "curved_world_source"
#: On a reader: each twin that it reads, beside that twin's source. When the two are duplicated
#: together, Blender points this at the new source, as it would have pointed the modifier.
READS = "curved_world_reads"
#: The name of our modifier and of our constraint.
NAME = "Curved World"


def is_helper(block: Any) -> bool:
    return ROLE in block


def original(block: Any) -> Any:
    """What a flat twin stands for. Anything else stands for itself."""
    return block.get(SOURCE) if block and block.get(ROLE) == "flat" else block


def is_warp_modifier(modifier: Any) -> bool:
    if modifier.type != "NODES":
        return False
    group = modifier.node_group
    return zones.GROUP_MARK in group if group else modifier.name == NAME


def is_stand(constraint: Any) -> bool:
    if constraint.type != "COPY_TRANSFORMS":
        return False
    target = constraint.target
    return target.get(ROLE) == "frame" if target else constraint.name == NAME


def assign(owner: Any, **values: Any) -> None:
    """Sets only what differs, since any write makes Blender evaluate the owner again."""
    for name, value in values.items():
        if getattr(owner, name) != value:
            setattr(owner, name, value)


def mark(block: Any, role: str, source: Any) -> Any:
    block[ROLE], block[SOURCE] = role, source
    # The dot keeps it out of Blender's menus. In this form, twins sort as their sources do.
    block.name = f".{source.name} ({role})"
    return block


def unlink(block: Any) -> None:
    for collection in block.users_collection:
        if collection.is_editable and not is_helper(collection):
            collection.objects.unlink(block)


def remove(block: Any) -> None:
    """Whatever read a twin reads its source again."""
    source = original(block)
    if block.id_type == "OBJECT":
        unlink(block)
    if source and source != block:
        block.use_fake_user = False  # or the source would inherit it
        block.user_remap(source)
    data = getattr(block, "data", None) if block[ROLE] != "flat" else None
    (bpy.data.objects if block.id_type == "OBJECT" else bpy.data.collections).remove(block)
    if data and not data.users:
        bpy.data.meshes.remove(data)


def all_helpers() -> list[Any]:
    """Collections first: removing a twin before them would put its source inside."""
    blocks = (*bpy.data.collections, *bpy.data.objects)
    return [block for block in blocks if is_helper(block) and not block.library]


class Helpers:
    """The file's helpers during one pass. Those that the pass does not ask for are swept away."""

    def __init__(self) -> None:
        self._found = {(block[ROLE], block.get(SOURCE)): block for block in all_helpers()[::-1]}
        self.wanted: dict[tuple[str, Any], Any] = {}
        #: After the sweep: objects that only their helpers were keeping.
        self.orphans: set[Any] = set()

    def get(self, role: str, source: Any, make: Callable[[], Any]) -> Any:
        block = self.wanted.get((role, source)) or self._found.get((role, source))
        self.wanted[role, source] = block = block or mark(make(), role, source)
        return block

    def sweep(self) -> None:
        kept = set(self.wanted.values())
        spare = [block for block in all_helpers() if block not in kept]
        sources = {block.get(SOURCE) for block in spare if block.id_type == "OBJECT"}
        for block in spare:
            remove(block)
        self.orphans = {source for source in sources if source and not source.users}
        for (role, _), block in self.wanted.items():
            # Few kinds of reference count as a use, and Blender does not save what is unused.
            if role != "carrier" and not block.use_fake_user:
                block.use_fake_user = True
        # Appending puts every loose object in the scene.
        for obj in kept.intersection(bpy.context.scene.objects):
            if obj[ROLE] != "carrier":
                unlink(obj)
