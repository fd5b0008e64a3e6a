"""The Objects panel, and the operators that act on all that follows."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_iface, pgettext_rpt

from ...errors import InputError
from .. import sync, terrain_options, zones
from ..ui.base import Edit, ZonePanel, as_form, to_object_mode
from . import mode_of, release_zone


class CURVED_WORLD_OT_bake_copy(Edit):
    """Copy the selected objects, or else the whole zone, as plain objects that stay warped"""

    bl_idname = "curved_world.bake_copy"
    bl_label = "Bake Warped Copy"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return "" if zones.active_zone(context) else "Add a zone first"

    def edit(self, context: Any, zone: Any) -> None:
        from .baking import bake_copy, zone_objects

        to_object_mode(context)
        baked = bake_copy(zone_objects(context), f"{zone.name} Baked")
        if not baked:
            raise InputError("There is nothing to bake. Select a visible object in a zone.")
        message = pgettext_rpt('The baked copy is in the collection "{name}"')
        self.report({"INFO"}, message.format(name=baked.name))


class CURVED_WORLD_OT_remove_data(Edit):
    """Take every zone, kernel, modifier and setting of Curved World out of this file"""

    bl_idname = "curved_world.remove_data"
    bl_label = "Remove Curved World Data"
    needs_zone = False

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_confirm(self, event)

    def edit(self, context: Any, _zone: Any) -> None:
        from ..kernel_objects import delete_kernel, is_kernel
        from ..nodes.group import remove_unused

        for zone in [c for c in bpy.data.collections if zones.is_zone(c) and c.is_editable]:
            release_zone(zone)
        for empty in [obj for obj in bpy.data.objects if is_kernel(obj) and obj.is_editable]:
            delete_kernel(empty)
        sync.sync_scene(context.scene)
        remove_unused(zones.all_groups())
        for kind in ("objects", "meshes", "collections", "scenes", "materials"):
            for block in (block for block in getattr(bpy.data, kind) if not block.library):
                _forget(block)


def _forget(block: Any) -> None:
    if block.id_type in ("MESH", "COLLECTION"):
        terrain_options.forget(block)
    for name in block.bl_rna.properties.keys():  # noqa: SIM118
        if name.startswith("curved_world"):
            block.property_unset(name)
    for name in [key for key in block.keys() if key.startswith("curved_world")]:  # noqa: SIM118
        del block[name]


class CURVED_WORLD_PT_objects(ZonePanel):
    bl_label = "Objects"
    bl_order = 40
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.active_object
        if obj and obj.select_get() and sync.zone_of(obj):
            form = as_form(layout.column())
            form.prop(context.scene.curved_world, "selection_follows")
            mode = mode_of(obj)
            if mode != obj.curved_world.follow:
                name = bpy.types.UILayout.enum_item_name(obj.curved_world, "follow", mode)
                text = pgettext_iface("Follows as: {mode}").format(mode=pgettext_iface(name))
                form.label(text=text, translate=False, icon="INFO")
        else:
            layout.label(text="Select objects in a zone", icon="INFO")
        layout.operator(CURVED_WORLD_OT_bake_copy.bl_idname, icon="DUPLICATE")
        layout.operator(CURVED_WORLD_OT_remove_data.bl_idname, icon="TRASH")


CLASSES = (CURVED_WORLD_OT_bake_copy, CURVED_WORLD_OT_remove_data, CURVED_WORLD_PT_objects)
