"""Puts props on the warped ground under the cursor."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_iface, pgettext_rpt

from ...errors import CurvedWorldError
from .. import zones
from . import editing

_shortcuts: list[tuple[Any, Any]] = []


class CURVED_WORLD_OT_drop_on_ground(bpy.types.Operator):
    """Move the selected props over the ground under the cursor, and click to leave them there"""

    bl_idname = "curved_world.drop_on_ground"
    bl_label = "Drop on Ground"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT" or not context.area or context.area.type != "VIEW_3D":
            cls.poll_message_set(pgettext_rpt("Use this in the 3D view, in Object Mode"))
        elif not zones.scene_zones(context.scene):
            cls.poll_message_set(pgettext_rpt("Add a zone first"))
        elif all(obj.curved_world.is_terrain for obj in context.selected_editable_objects):
            cls.poll_message_set(pgettext_rpt("Select a prop first"))
        else:
            return True
        return False

    def invoke(self, context: Any, event: Any) -> set[str]:
        from .placing import Placing

        try:
            self._placing = Placing(context, context.selected_editable_objects)
        except CurvedWorldError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if context.region.type == "WINDOW":
            self._follow(context, event)
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set(
            pgettext_iface("Click: drop on the ground.  Esc or right click: cancel")
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _follow(self, context: Any, event: Any) -> bool:
        from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

        for region in context.area.regions:  # there are four in a quad view
            at = editing.cursor_of(event, region)
            if region.type == "WINDOW" and 0 <= at.x < region.width and 0 <= at.y < region.height:
                view = region, region.data, at
                ray = region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view)
                return self._placing.along(context, *ray)
        return False

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type in editing.NAVIGATION:
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        is_click = event.type in ("LEFTMOUSE", "RET") and event.value == "PRESS"
        if (is_click or event.type == "MOUSEMOVE") and self._follow(context, event) and is_click:
            self._placing.finish(context)
            self._leave(context)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._placing.restore()
        self._leave(context)

    def _leave(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)


def add_shortcut() -> None:
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="Object Mode")
        name = CURVED_WORLD_OT_drop_on_ground.bl_idname
        _shortcuts.append(
            (keymap, keymap.keymap_items.new(name, "D", "PRESS", shift=True, alt=True))
        )


def remove_shortcut() -> None:
    while _shortcuts:
        keymap, item = _shortcuts.pop()
        keymap.keymap_items.remove(item)


CLASSES = (CURVED_WORLD_OT_drop_on_ground,)
