"""What the tab's operators and panels share."""

# mypy: allow-subclassing-any

import re
import unicodedata
from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt

from ...errors import CurvedWorldError, InputError
from .. import sync, zones
from ..translations import OWN_CONTEXT


def to_object_mode(context: Any) -> None:
    """A mesh can be changed, and the change undone, only from there."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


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
            cls.poll_message_set(pgettext_rpt(reason))
        return not reason

    def edit(self, context: Any, zone: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        is_first = not zones.scene_zones(context.scene)
        try:
            self.edit(context, zones.active_zone(context))
        except CurvedWorldError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if is_first and zones.scene_zones(context.scene):
            from ..daylight import replace_startup_light

            if replace_startup_light(context.scene):
                self.report({"INFO"}, "A sun and a sky now light the level")
        sync.sync_scene(context.scene)
        return {"FINISHED"}


class GroundEdit(Edit):
    """An edit that needs the zone's terrain."""

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        has_mesh = any(obj.type == "MESH" for obj in zones.members(zones.active_zone(context)))
        return "" if has_mesh else "Add a terrain to this zone first"

    def edit_ground(self, context: Any, zone: Any, grounds: list[Any]) -> None:
        raise NotImplementedError

    def edit(self, context: Any, zone: Any) -> None:
        from ..terrain_objects import chosen_terrain

        to_object_mode(context)
        if not (grounds := chosen_terrain(zone)):
            raise InputError("This zone has no terrain. Select a mesh, and press Use as Terrain.")
        self.edit_ground(context, zone, grounds)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` columns. Chinese takes two a character, and breaks anywhere."""

    def columns(line: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)

    lines = []
    for part in text.splitlines():
        lines.append("")
        for word in re.findall(rf"(?:[!-\u2e7f]{{1,{width}}}|\S)[，。；：、）]?\s*", part):
            if lines[-1] and columns(lines[-1] + word.rstrip()) > width:
                lines.append("")
            lines[-1] += word
    return [line.rstrip() for line in lines]


def paragraph(layout: Any, context: Any, text: str, icon: str = "INFO") -> None:
    """Labels do not wrap, so break the text to the sidebar's width."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    width = max(16, int((points - 90) / 6))
    lines = wrapped(pgettext_rpt(text), width)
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
    bl_translation_context = OWN_CONTEXT


class ZonePanel(Panel):
    """Shown once there is a zone."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return zones.active_zone(context) is not None
