"""Operators that make and change zones, terrains and kernels."""

# mypy: allow-subclassing-any

from typing import Any

from bpy.app.translations import pgettext_tip
from bpy.props import EnumProperty, IntProperty

from ...errors import CurvedWorldError
from .. import follow, zones
from .base import Edit, select_only

_KERNEL_ID = IntProperty(name="Kernel", description="Which kernel", options={"HIDDEN"})
KERNEL_ICONS = {"bend": "MOD_SIMPLEDEFORM", "spherify": "SPHERE", "torus": "MESH_TORUS"}


class CURVED_WORLD_OT_add_zone(Edit):
    """Make a collection whose contents bend together, and move the selected objects into it"""

    bl_idname = "curved_world.add_zone"
    bl_label = "Add Zone"
    needs_zone = False

    def edit(self, context: Any, _zone: Any) -> None:
        taken = {obj for zone in zones.scene_zones(context.scene) for obj in zones.members(zone)}
        selected = [obj for obj in context.selected_objects if obj not in taken]
        zone = zones.new_zone(context.scene)
        for obj in selected:
            zones.move_into(zone, obj, context.scene)
        context.view_layer.update()
        for obj in selected:
            obj.select_set(True)
        zones.activate(context, zone)


class CURVED_WORLD_OT_remove_zone(Edit):
    """Delete this zone's kernels, and leave its other objects flat in a plain collection"""

    bl_idname = "curved_world.remove_zone"
    bl_label = "Remove Zone"

    def edit(self, context: Any, zone: Any) -> None:
        from ..kernel_objects import kernel_objects

        for empty in kernel_objects(zone):
            remove_kernel(zone, empty)
        follow.release_zone(zone)


class CURVED_WORLD_OT_use_as_terrain(Edit):
    """Make the active mesh this zone's terrain, and move it into the zone"""

    bl_idname = "curved_world.use_as_terrain"
    bl_label = "Use as Terrain"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        obj = context.active_object
        is_mesh = obj and obj.type == "MESH" and obj.is_editable
        return super().obstacle(context) or ("" if is_mesh else "Select a grid mesh first")

    def edit(self, context: Any, zone: Any) -> None:
        terrain = context.active_object
        zones.move_into(zone, terrain, context.scene)
        zones.set_terrain(zone, terrain)
        select_only(context, terrain)


class CURVED_WORLD_OT_add_kernel(Edit):
    """Curve this zone"""

    bl_idname = "curved_world.add_kernel"
    bl_label = "Add Kernel"
    SHAPES = (
        ("bend", "Bend", "Roll the level round a cylinder", KERNEL_ICONS["bend"], 0),
        ("spherify", "Spherify", "Wrap the level round a planet", KERNEL_ICONS["spherify"], 1),
        ("torus", "Torus", "Roll the level into a tube, and that into a ring", "MESH_TORUS", 2),
        ("dome", "Dome", "Raise a dome, or sink a bowl, in part of the level", "SPHERECURVE", 3),
    )
    __annotations__ = {
        "shape": EnumProperty(name="Shape", description="The kind of curve", items=SHAPES)
    }

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return pgettext_tip(next(item[2] for item in cls.SHAPES if item[0] == properties.shape))

    def edit(self, context: Any, zone: Any) -> None:
        from ..kernel_objects import add_kernel
        from ..suggestions import suggested_kernel

        kernel = suggested_kernel(context.scene, zone, self.shape)
        select_only(context, add_kernel(zone, kernel, zones.metres_per_unit(context.scene)))


def remove_kernel(zone: Any, empty: Any) -> None:
    """Deletes it, unless another zone has it too."""
    own = zones.own_collections(zone)
    for collection in set(own).intersection(empty.users_collection):
        collection.objects.unlink(empty)
    if not empty.users_collection:
        from ..kernel_objects import delete_kernel

        delete_kernel(empty)


class _KernelEdit(Edit):
    bl_options = {"UNDO", "INTERNAL"}

    def empty(self, zone: Any) -> Any:
        for obj in zones.members(zone):
            if obj.session_uid == self.session_uid:
                return obj
        raise CurvedWorldError("That kernel is not in the active zone.")


class CURVED_WORLD_OT_remove_kernel(_KernelEdit):
    """Delete this kernel"""

    bl_idname = "curved_world.remove_kernel"
    bl_label = "Remove Kernel"
    __annotations__ = {"session_uid": _KERNEL_ID}

    def edit(self, _context: Any, zone: Any) -> None:
        remove_kernel(zone, self.empty(zone))


class CURVED_WORLD_OT_select_kernel(_KernelEdit):
    """Select this kernel's empty, to move or turn it in the view"""

    bl_idname = "curved_world.select_kernel"
    bl_label = "Select Kernel"
    __annotations__ = {"session_uid": _KERNEL_ID}

    def edit(self, context: Any, zone: Any) -> None:
        select_only(context, self.empty(zone))


CLASSES = (
    CURVED_WORLD_OT_add_zone,
    CURVED_WORLD_OT_remove_zone,
    CURVED_WORLD_OT_use_as_terrain,
    CURVED_WORLD_OT_add_kernel,
    CURVED_WORLD_OT_remove_kernel,
    CURVED_WORLD_OT_select_kernel,
)
