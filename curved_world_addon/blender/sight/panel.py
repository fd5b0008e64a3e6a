"""The sidebar's Sight panel, and its buttons."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_tip
from bpy.props import EnumProperty

from .. import zones
from ..translations import OWN_CONTEXT
from ..ui.base import Edit, ZonePanel, as_form, paragraph, select_only, to_object_mode
from ..viewport.panel import ViewPart
from . import options

_PARTS = (
    ("OBSTACLE", "Obstacle", "Make the selected objects block viewers' sight"),
    ("EXPLORED", "Explored", "Make the ground under the selected objects start explored"),
    ("WALKABLE", "Walkable", "Bake the PVS only over the selected objects, and others like them"),
    ("NONE", "Unmark", "Give the selected objects no part in the fog or the PVS"),
)


class CURVED_WORLD_OT_add_viewer(Edit):
    """Add a viewer, which clears the fog of war round it, on the ground at the 3D cursor"""

    bl_idname = "curved_world.add_viewer"
    bl_label = "Add Viewer"

    def edit(self, context: Any, zone: Any) -> None:
        from .eyes import cursor_place

        to_object_mode(context)
        scale, place = zones.metres_per_unit(context.scene), cursor_place(context, zone)
        viewer = bpy.data.objects.new("Viewer", None)
        viewer.empty_display_type, viewer.empty_display_size = "CONE", 1.5 / scale
        viewer.location = place / scale
        viewer.curved_world.follow = "RIGID"
        chosen = options.of(viewer)
        chosen.part = "VIEWER"
        for name in ("radius", "eye_height", "width"):
            setattr(chosen, name, getattr(chosen, name) / scale)
        zone.objects.link(viewer)
        select_only(context, viewer)


class CURVED_WORLD_OT_mark_sight(Edit):
    """Give the selected objects a part in the fog of war or the PVS"""

    bl_idname = "curved_world.mark_sight"
    bl_label = "Mark for Sight"
    __annotations__ = {
        "part": EnumProperty(name="Part", description="What they become", items=_PARTS)
    }

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return pgettext_tip(next(item[2] for item in _PARTS if item[0] == properties.part))

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return "" if context.selected_editable_objects else "Select the objects to mark"

    def edit(self, context: Any, _zone: Any) -> None:
        inside = {obj for zone in zones.scene_zones(context.scene) for obj in zones.members(zone)}
        for obj in context.selected_editable_objects:
            options.of(obj).part = self.part
            obj.update_tag()
        if self.part != "NONE" and not inside.issuperset(context.selected_editable_objects):
            self.report({"WARNING"}, "Only objects in a zone's collection take part")


def _draw_object(form: Any, obj: Any) -> None:
    chosen = options.of(obj)
    fields = {"part": "Part"}
    if chosen.part == "VIEWER":
        fields |= {"shape": "Shape", "radius": "Radius"}
        fields |= {"CONE": {"angle": "Angle"}, "RECTANGLE": {"width": "Width"}}.get(
            chosen.shape, {}
        )
        fields |= {"eye_height": "Eye Height"}
    elif chosen.part in options.AREAS and obj.type == "CURVE":
        fields |= {"width": "Width"}
    for name, label in fields.items():
        form.prop(chosen, name, text=label, text_ctxt=OWN_CONTEXT)


class CURVED_WORLD_PT_sight(ZonePanel):
    bl_label = "Sight"
    bl_order = 60
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator(CURVED_WORLD_OT_add_viewer.bl_idname, icon="ADD")
        row.prop(context.scene.curved_world_view, "show_viewers", text="", icon="OVERLAY")
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for part, label, _ in _PARTS:
            name = CURVED_WORLD_OT_mark_sight.bl_idname
            buttons.operator(name, text=label, text_ctxt=OWN_CONTEXT).part = part
        if (obj := context.active_object) and obj.select_get():
            _draw_object(as_form(layout.column()), obj)


class CURVED_WORLD_PT_fog_overlay(ViewPart):
    bl_parent_id = "CURVED_WORLD_PT_sight"
    bl_label = "Fog Overlay"
    switch = "show_fog"

    def draw(self, context: Any) -> None:
        if not context.scene.curved_world.stages.fog:
            paragraph(self.layout, context, "Tick Fog in the Build panel to export it.")
        paragraph(self.layout, context, "Cell size, slopes and hills are in Settings > Fog.")


class CURVED_WORLD_PT_pvs_overlay(ViewPart):
    bl_parent_id = "CURVED_WORLD_PT_sight"
    bl_label = "PVS Overlay"
    switch = "show_pvs"

    def draw(self, context: Any) -> None:
        chosen = context.scene.curved_world_view
        form = as_form(self.layout).column()
        form.active = chosen.show_pvs
        for name in ("pvs_eye", "show_pvs_boxes"):
            form.prop(chosen, name, text_ctxt=OWN_CONTEXT)


CLASSES = (
    CURVED_WORLD_OT_add_viewer,
    CURVED_WORLD_OT_mark_sight,
    CURVED_WORLD_PT_sight,
    CURVED_WORLD_PT_fog_overlay,
    CURVED_WORLD_PT_pvs_overlay,
)
