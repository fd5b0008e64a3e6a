"""Which objects are markers, and the ids that a game knows them by.

An id comes from the object's name, so a build needs to store nothing. While the add-on is enabled
it also notes each marker's id on the object, and that outlives a rename.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import bpy

from .. import zones
from ..follow.helpers import is_helper
from ..follow.modes import instanced_collection
from . import options

_KINDS = {"EMPTY": "empty", "LIGHT": "light", "CAMERA": "camera", "SPEAKER": "speaker"}
_OURS = "curved_world"


def is_ours(obj: Any) -> bool:
    """Whether the add-on made it for its own use, as it does kernels."""
    return is_helper(obj) or "curved_world_kernel" in obj


def custom_keys(block: Any) -> list[str]:
    """The author's custom properties, without those in which add-ons keep their settings."""
    keys = block.keys()
    return [
        k
        for k in keys
        if k not in block.bl_rna.properties and not k.startswith(("_", _OURS, "cycles"))
    ]


def marker_kind(obj: Any) -> str | None:
    if obj.type in _KINDS and not instanced_collection(obj):
        return _KINDS[obj.type]
    return "object" if custom_keys(obj) else None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def ids_of(objects: Iterable[Any]) -> dict[Any, str]:
    """A distinct id for each. A duplicate arrives with its original's, which the elder keeps."""
    listed = sorted(objects, key=lambda obj: obj.session_uid)
    noted = {obj: options.of(obj).marker_id for obj in listed}
    owners: dict[str, Any] = {}
    for obj in sorted(filter(noted.get, listed), key=lambda obj: noted[obj] != digest(obj.name)):
        owners.setdefault(noted[obj], obj)
    named = set(owners.values())
    for obj in sorted(set(listed) - named, key=lambda obj: obj.name_full):
        made = digest(obj.name)
        while made in owners:
            made = digest(made)
        owners[made] = obj
    return {obj: made for made, obj in owners.items()}


def needs_id(obj: Any) -> bool:
    """Whether it is a marker, or places a collection that may hold some."""
    return bool(marker_kind(obj) or instanced_collection(obj)) and not is_ours(obj)


def marker_ids() -> dict[Any, str]:
    return ids_of(filter(needs_id, bpy.data.objects))


def note_ids(scene: Any) -> None:
    """Writes the ids of the zones' markers on them."""
    members = {obj for zone in zones.scene_zones(scene) for obj in zones.members(zone)}
    for obj, made in marker_ids().items() if members else ():
        if obj in members and obj.is_editable and options.of(obj).marker_id != made:
            options.of(obj).marker_id = made
