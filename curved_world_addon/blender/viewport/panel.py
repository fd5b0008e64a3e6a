"""The sidebar's View panel."""

from typing import Any

from bpy.app.translations import pgettext_iface

from ..ui.base import Panel, ZonePanel, as_form, paragraph
from . import watch
from .shadings import SHADINGS


class CURVED_WORLD_PT_view(ZonePanel):
    bl_label = "View"
    bl_order = 50

    def draw(self, context: Any) -> None:
        options = context.scene.curved_world_view
        row = self.layout.row(align=True)
        for name in ("show_gizmos", "show_origins", "show_gaps"):
            row.prop(options, name, toggle=True)
        self.layout.operator("curved_world.drop_on_ground", icon="TRIA_DOWN_BAR")
        for problem in watch.overlay_of(context.scene).problems():
            paragraph(self.layout, context, problem, "ERROR")


class ViewPart(Panel):
    bl_parent_id = "CURVED_WORLD_PT_view"
    bl_options = {"DEFAULT_CLOSED"}
    #: The option that its header turns on and off.
    switch = ""

    def draw_header(self, context: Any) -> None:
        if self.switch:
            self.layout.prop(context.scene.curved_world_view, self.switch, text="")


class CURVED_WORLD_PT_warp_grid(ViewPart):
    bl_label = "Warp Grid"
    switch = "show_grid"

    def draw(self, context: Any) -> None:
        options = context.scene.curved_world_view
        form = as_form(self.layout).column()
        form.active = options.show_grid
        for name in ("grid_spacing", "show_up", "show_borders", "show_bounds"):
            form.prop(options, name)


class CURVED_WORLD_PT_path(ViewPart):
    bl_label = "Player's Path"

    def draw(self, context: Any) -> None:
        form = as_form(self.layout).column()
        for name in ("path", "path_on_ground"):
            form.prop(context.scene.curved_world_view, name)
        self.layout.operator("curved_world.walk_path", icon="VIEW_CAMERA")


class CURVED_WORLD_PT_export_preview(ViewPart):
    bl_label = "Export Preview"
    switch = "show_export"

    def draw(self, context: Any) -> None:
        options = context.scene.curved_world_view
        form = as_form(self.layout).column()
        form.active = options.show_export
        form.prop(options, "export_shading")
        if SHADINGS[options.export_shading].light:
            form.prop(options, "export_exposure")
        form.prop(options, "show_far_field")
        if not options.show_export:
            return
        export = watch.overlay_of(context.scene).export
        for text in export.advice:
            paragraph(self.layout, context, text)
        if export.problem:
            paragraph(self.layout, context, export.problem, "ERROR")
        elif export.world and options.show_far_field and not any(z.far for z in export.world.zones):
            paragraph(self.layout, context, pgettext_iface("This export has no far field."))


CLASSES = (
    CURVED_WORLD_PT_view,
    CURVED_WORLD_PT_warp_grid,
    CURVED_WORLD_PT_path,
    CURVED_WORLD_PT_export_preview,
)
