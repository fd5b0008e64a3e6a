"""What the tab's operators and panels share."""

# mypy: allow-subclassing-any

import textwrap
from typing import Any

import bpy

from ...errors import CurvedWorldError
from .. import sync, zones


def select_only(context: Any, obj: Any) -> None:
    context.view_layer.update()
    if context.mode == "OBJECT" and obj.visible_get():
        for other in context.selected_objects:
            other.select_set(False)
        obj.select_set(True)
        context.view_layer.objects.active = obj


class Edit(bpy.types.Operator):
    """An undoable change, after which the groups and modifiers are brought up to date."""

    bl_options = {"REGISTER", "UNDO"}
    needs_zone = True

    @classmethod
    def obstacle(cls, context: Any) -> str:
        """Why it cannot run now, or nothing."""
        zone = zones.active_zone(context)
        if not cls.needs_zone or zone and zone.is_editable:
            return ""
        return "This zone is linked from another file" if zone else "Add a zone first"

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def edit(self, context: Any, zone: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            self.edit(context, zones.active_zone(context))
        except CurvedWorldError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        sync.sync_scene(context.scene)
        return {"FINISHED"}


def paragraph(layout: Any, context: Any, text: str, icon: str = "INFO") -> None:
    """Labels do not wrap, so break the text to the sidebar's width."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    width = max(16, int((points - 90) / 6))
    lines = [line for part in text.splitlines() for line in textwrap.wrap(part, width)]
    column = layout.column(align=True)
    column.scale_y = 0.8
    column.alert = icon == "ERROR"
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def as_form(layout: Any) -> Any:
    layout.use_property_split = True
    layout.use_property_decorate = False
    return layout


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Curved World"
