"""A baked copy: ordinary objects that are warped, and need neither a zone nor the add-on."""

from collections.abc import Sequence
from typing import Any

import bpy

from .. import sync, zones
from ..terrain_options import without_layer_view
from .helpers import SOURCE, is_helper

_PLACED = ("CAMERA", "LIGHT", "SPEAKER", "LIGHT_PROBE")


def _owner(instance: Any) -> Any:
    obj = (instance.parent if instance.is_instance else instance.object).original
    return obj.get(SOURCE) if is_helper(obj) else obj


def _mesh_copy(drawn: Any) -> Any:
    mesh = drawn.data.copy()
    mesh.animation_data_clear()
    mesh.materials.clear()
    for slot in drawn.material_slots:
        mesh.materials.append(slot.material and slot.material.original)
    return mesh


def bake_copy(objects: Sequence[Any], name: str) -> Any:
    """A new collection in the scene, of all that `objects` draw at this frame when fully warped.

    Instances become objects that share their mesh. It is None if the objects draw nothing.
    """
    scene, wanted = bpy.context.scene, set(objects)
    meshes: dict[Any, Any] = {}
    pieces = []
    with sync.fully_warped(), without_layer_view():
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            drawn = instance.object
            if _owner(instance) not in wanted:
                continue
            if drawn.type == "MESH" and len(drawn.data.vertices):
                key = drawn.data.as_pointer(), tuple(slot.name for slot in drawn.material_slots)
                data = meshes[key] = meshes.get(key) or _mesh_copy(drawn)
            elif isinstance(drawn.data, bpy.types.Curves | bpy.types.PointCloud):
                data = drawn.data.copy()
            elif drawn.type == "CURVE" and not instance.is_instance:
                geometry = drawn.evaluated_geometry()
                if not (data := geometry.curves and geometry.curves.copy()):
                    continue  # its mesh comes as an instance
            elif drawn.type in _PLACED:
                data = drawn.original.data
            else:
                continue
            pieces.append((drawn.original.name.lstrip("."), data, instance.matrix_world.copy()))
    if not pieces:
        return None
    collection = bpy.data.collections.new(name)
    for label, data, matrix in pieces:
        _add(collection, f"{label} Baked", data, matrix)
    scene.collection.children.link(collection)
    return collection


def _add(collection: Any, name: str, data: Any, matrix: Any) -> None:
    from mathutils import Matrix

    copy = bpy.data.objects.new(name, data)
    collection.objects.link(copy)
    copy.matrix_world = matrix
    # An object's own transform cannot shear, so its mesh takes whatever is left over.
    rest = copy.matrix_basis.inverted_safe() @ matrix
    if copy.type == "MESH" and max(abs(v) for row in rest - Matrix() for v in row[:3]) > 1e-5:
        copy.data = data.copy()
        copy.data.transform(rest)


def zone_objects(context: Any) -> list[Any]:
    """The selected objects that are in a zone, or else all of the active zone."""
    inside = {obj for zone in zones.scene_zones(context.scene) for obj in zones.members(zone)}
    chosen = [obj for obj in context.selected_objects if obj in inside]
    drawn = [obj for obj in chosen if obj.type != "EMPTY" or obj.instance_collection]
    return drawn or zones.members(zones.active_zone(context))
