"""Handles on the kernels of the active zone, and the operator that drags one."""

# mypy: allow-subclassing-any

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.props import IntProperty, StringProperty
from bpy_extras.view3d_utils import location_3d_to_region_2d

from .. import zones
from ..ui.base import select_only
from . import editing, watch

if TYPE_CHECKING:
    from .handles import Pull

_GRAB = 12  # points from a handle within which the cursor takes it
_TOOLTIPS = {
    "centre": "Drag to move the kernel over the level. Click to show its other handles",
    "heading": "Drag to turn the direction in which the kernel curves",
    "start": "Drag to set how far from the centre the ground stays flat",
    "end": "Drag to set where the ground runs on straight",
    "range": "Drag to set how far the dome or the bowl reaches",
    "radius": "Pull down to curve the ground away, and up to make it rise",
}


class CURVED_WORLD_OT_drag_handle(bpy.types.Operator):
    """Change a kernel by dragging one of its handles"""

    bl_idname = "curved_world.drag_handle"
    bl_label = "Adjust Kernel"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    __annotations__ = {
        "session_uid": IntProperty(description="The kernel's empty", options={"SKIP_SAVE"}),
        "field": StringProperty(description="Which of its handles", options={"SKIP_SAVE"}),
    }
    #: The (session_uid, field) being dragged, in any view.
    held: tuple[int, str] | None = None

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return pgettext_tip(_TOOLTIPS.get(properties.field, _TOOLTIPS["radius"]))

    def invoke(self, context: Any, event: Any) -> set[str]:
        from . import handles

        key = self.session_uid, self.field
        shown = next((h for h in handles.shown_handles(context) if h.key == key), None)
        if not shown:
            return {"CANCELLED"}
        empty = next(o for o in context.scene.objects if o.session_uid == self.session_uid)
        if not empty.select_get():
            select_only(context, empty)
        self._pull: Pull = handles.Pull(context, empty, shown)
        self._cursor = editing.cursor_of(event, context.region)
        type(self).held = key
        context.workspace.status_text_set(
            pgettext_iface("Shift: precise.  Ctrl: round values.  Esc or right click: cancel")
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "MOUSEMOVE":
            before, self._cursor = self._cursor, editing.cursor_of(event, context.region)
            self._pull.by((self._cursor - before) * (0.1 if event.shift else 1), event.ctrl)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._pull.finish(context)
            self._let_go(context)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._let_go(context)
        self._pull.restore()

    def _let_go(self, context: Any) -> None:
        type(self).held = None
        context.workspace.status_text_set(None)
        watch.changes.revision += 1
        watch.redraw()


class CURVED_WORLD_GT_handle(bpy.types.Gizmo):
    bl_idname = "CURVED_WORLD_GT_handle"
    __slots__ = ("shown",)

    def draw(self, context: Any) -> None:
        from . import handles

        is_held = CURVED_WORLD_OT_drag_handle.held == self.shown.key
        if is_held or not CURVED_WORLD_OT_drag_handle.held:
            handles.draw(context, self.shown, is_held or self.is_highlight)

    def test_select(self, context: Any, location: Any) -> int:
        at = location_3d_to_region_2d(context.region, context.region_data, self.shown.position)
        reach = _GRAB * context.preferences.system.ui_scale
        is_near = (
            at is not None and (at.x - location[0]) ** 2 + (at.y - location[1]) ** 2 < reach**2
        )
        return 0 if is_near else -1


class CURVED_WORLD_GGT_kernels(bpy.types.GizmoGroup):
    bl_label = "Kernel Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        is_on = context.mode == "OBJECT" and context.scene.curved_world_view.show_gizmos
        return is_on and bool(zones.scene_zones(context.scene))

    def setup(self, _context: Any) -> None:
        pass

    def draw_prepare(self, context: Any) -> None:
        from . import handles

        shown = handles.shown_handles(context)
        if CURVED_WORLD_OT_drag_handle.held:
            # Each gizmo must go on standing for the same handle while one of them is in use.
            latest = {handle.key: handle for handle in shown}
            for gizmo in self.gizmos:
                gizmo.shown = latest.get(gizmo.shown.key, gizmo.shown)
            return
        while len(self.gizmos) < len(shown):
            self.gizmos.new(CURVED_WORLD_GT_handle.bl_idname).use_draw_modal = True
        for number, gizmo in enumerate(self.gizmos):
            gizmo.hide = number >= len(shown)
            if not gizmo.hide:
                known, gizmo.shown = getattr(gizmo, "shown", None), shown[number]
                if not known or known.key != gizmo.shown.key:
                    drag = gizmo.target_set_operator(CURVED_WORLD_OT_drag_handle.bl_idname)
                    drag.session_uid, drag.field = gizmo.shown.key


CLASSES = (CURVED_WORLD_OT_drag_handle, CURVED_WORLD_GT_handle, CURVED_WORLD_GGT_kernels)
