"""The Export part of the Objects panel."""

# mypy: allow-subclassing-any

from typing import Any

from bpy.app.translations import pgettext_iface

from .. import zones
from ..ui.base import Edit, Panel, as_form
from . import identity, options


def _active(context: Any) -> Any:
    """The active object, if it is selected and a build would read it."""
    obj = context.active_object
    if not obj or not obj.select_get() or identity.is_ours(obj):
        return None
    return obj if zones.scene_zones(context.scene) else None


class CURVED_WORLD_OT_copy_export_options(Edit):
    """Give the other selected objects this one's export options"""

    bl_idname = "curved_world.copy_export_options"
    bl_label = "Copy to Selected"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if _active(context) and len(context.selected_objects) > 1:
            return ""
        return "Select the objects to change, and last the one to copy from"

    def edit(self, context: Any, _zone: Any) -> None:
        model = options.of(context.active_object)
        for obj in context.selected_objects:
            for name in options.CHOICES if obj.is_editable else ():
                setattr(options.of(obj), name, getattr(model, name))


class CURVED_WORLD_PT_export(Panel):
    bl_label = "Export"
    bl_parent_id = "CURVED_WORLD_PT_objects"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _active(context) is not None

    def draw(self, context: Any) -> None:
        obj, form = context.active_object, as_form(self.layout.column())
        chosen, kind = options.of(obj), identity.marker_kind(obj)
        if kind in (None, "object"):
            for name in options.CHOICES:
                form.prop(chosen, name)
            form.operator(CURVED_WORLD_OT_copy_export_options.bl_idname, icon="COPYDOWN")
        if kind:
            text = pgettext_iface("Marker {id}").format(
                id=chosen.marker_id or identity.digest(obj.name)
            )
            form.label(text=text, translate=False, icon="EMPTY_AXIS")


CLASSES = (CURVED_WORLD_OT_copy_export_options, CURVED_WORLD_PT_export)
