"""Decides how each object follows: its mode, what it is rigid about, and by what means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import bpy

from .. import zones
from .helpers import is_stand, original
from .measuring import measures

#: Marks an empty whose collection is drawn by a carrier, and no longer by itself.
CARRIED = "curved_world_carried"
_DEFORMABLE = {"MESH", "CURVE", "FONT", "CURVES", "POINTCLOUD", "GREASEPENCIL"}
_RIGS = {"ARMATURE", "LATTICE"}
_RIGID_MODES = ("RIGID", "POSITION")
_WIDE = 8.0  # metres: about where a rigid object's ends leave the ground of a 100 m radius


@dataclass(frozen=True)
class Plan:
    mode: str
    #: "MODIFIER", "STAND" (a constraint), "CARRIER", "PARENT" (which has a stand) or "NOTHING".
    means: str = "NOTHING"
    #: The object whose origin is stood on the ground, in the rigid modes.
    anchor: Any = None

    @property
    def moves_transform(self) -> bool:
        return self.means in ("STAND", "PARENT")


def instanced_collection(obj: Any) -> Any:
    shown = obj.type == "EMPTY" and (obj.instance_type == "COLLECTION" or CARRIED in obj)
    return original(obj.instance_collection) if shown else None


def _is_emitter(obj: Any) -> bool:
    return any(system.settings.type == "EMITTER" for system in obj.particle_systems)


def _armature(obj: Any) -> Any:
    rigs = (original(m.object) for m in obj.modifiers if m.type == "ARMATURE")
    return next(filter(None, rigs), None)


@cache
def _wide_and_low(_identity: int, collection: Any) -> float:
    """The width of a collection that could be a road or a building, or else 0."""
    from mathutils import Vector

    objects = list(collection.all_objects)
    if any(obj.type not in (*_DEFORMABLE, "EMPTY") for obj in objects):
        return 0.0  # realising it would lose its lights
    corners = [
        (obj.matrix_world if obj.parent else obj.matrix_basis) @ Vector(corner)
        for obj in objects
        for corner in (product(*measures(obj.data).ranges) if obj.type == "MESH" else obj.bound_box)
    ]
    x, y, z = [max(axis) - min(axis) for axis in zip(*corners, strict=True)] or (0, 0, 0)
    return max(x, y) if max(x, y) > z else 0.0


forget_collections = _wide_and_low.cache_clear


def _automatic(obj: Any) -> str:
    if collection := instanced_collection(obj):
        width = _wide_and_low(collection.session_uid, collection) * max(map(abs, obj.scale))
        return "DEFORM" if width * zones.metres_per_unit(bpy.context.scene) > _WIDE else "RIGID"
    if obj.type in _DEFORMABLE:
        lively = not obj.curved_world.is_terrain and (_is_emitter(obj) or _armature(obj))
        return "RIGID" if lively else "DEFORM"
    if obj.type == "EMPTY":
        # A plain empty is a handle or a folder, and belongs to the flat level.
        return "RIGID" if obj.field and obj.field.type != "NONE" else "NONE"
    is_sun = obj.type == "LIGHT" and obj.data.type == "SUN"
    return "NONE" if is_sun or obj.type == "LATTICE" else "RIGID"


def _means(obj: Any, mode: str) -> str:
    if instanced_collection(obj):
        if bpy.app.version >= (5, 2):
            return "MODIFIER"
        return "CARRIER" if mode == "DEFORM" else "STAND"
    if obj.type in _DEFORMABLE:
        return "STAND" if mode != "DEFORM" and _is_emitter(obj) else "MODIFIER"
    if obj.type == "VOLUME":
        return "MODIFIER"
    # A rig deforms its meshes in logic space, and their modifiers then move them.
    return "NOTHING" if obj.type in _RIGS else "STAND"


def plan(obj: Any, may_stand: Callable[[Any], bool]) -> Plan:
    """`may_stand` says whether an object, this one or an ancestor, can be given a stand."""
    parent = original(obj.parent)
    above = plan(parent, may_stand) if parent else Plan("NONE")
    if above.moves_transform:
        return Plan(above.mode, "PARENT", above.anchor)
    if parent and parent.instance_type in ("VERTS", "FACES"):
        return Plan("NONE")  # its copies sit on the parent's warped mesh
    if "curved_world_kernel" in obj:
        return Plan("NONE")
    mode, anchor = obj.curved_world.follow, obj
    if mode == "AUTO":
        mode, anchor = _automatic(obj), _armature(obj) or obj
        if above.mode in _RIGID_MODES and not obj.curved_world.is_terrain:
            mode, anchor = above.mode, above.anchor
        elif mode == "RIGID" and anchor.curved_world.follow == "POSITION":
            mode = "POSITION"
        if obj.type == "EMPTY" and _automatic(obj) == "NONE":
            return Plan(mode, anchor=anchor)
    if mode == "DEFORM" and obj.type not in _DEFORMABLE and not instanced_collection(obj):
        if obj.type in ("EMPTY", *_RIGS):
            return Plan("DEFORM")  # its children choose for themselves
        mode = "RIGID"
    means = "NOTHING" if mode == "NONE" else _means(obj, mode)
    if means == "STAND" and not may_stand(obj):
        means = "NOTHING"
    return Plan(mode, means, anchor if mode in _RIGID_MODES else None)


def mode_of(obj: Any) -> str:
    """DEFORM, RIGID, POSITION or NONE, with AUTO and what it inherits worked out."""
    return plan(obj, lambda other: any(map(is_stand, other.constraints))).mode
