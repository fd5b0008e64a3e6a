"""The Curved World tab of the 3D view's sidebar, in the order of the work."""

# mypy: allow-subclassing-any

from typing import Any

import bpy

from ...errors import InputError
from .. import setting_properties, zones
from . import build_operators
from .base import Panel, as_form, paragraph
from .zone_operators import KERNEL_ICONS, CURVED_WORLD_OT_add_kernel

_OUTCOME_ICONS = {"done": "CHECKMARK", "error": "ERROR", "cancelled": "CANCEL"}


class CURVED_WORLD_UL_zones(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _data: Any, zone: Any, _icon: int, _owner: Any, _name: str
    ) -> None:
        layout.prop(zone, "name", text="", emboss=False, icon="OUTLINER_COLLECTION")

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        pass

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        shown = zones.scene_zones(context.scene)
        return [self.bitflag_filter_item * (item in shown) for item in getattr(data, name)], []


class CURVED_WORLD_PT_zones(Panel):
    bl_label = "Zones"
    bl_order = 10

    def draw(self, context: Any) -> None:
        layout = self.layout
        zone = zones.active_zone(context)
        if not zone:
            paragraph(layout, context, "Start from a heightmap, or select a grid and add a zone.")
            layout.operator("curved_world.import_heightmap", icon="IMPORT")
            layout.operator("curved_world.add_zone", icon="ADD")
            return
        row = layout.row()
        source = bpy.data, "collections", context.scene.curved_world, "zone_index"
        row.template_list("CURVED_WORLD_UL_zones", "", *source, rows=2)
        buttons = row.column(align=True)
        buttons.operator("curved_world.add_zone", icon="ADD", text="")
        buttons.operator("curved_world.remove_zone", icon="REMOVE", text="")

        options = zone.curved_world
        layout.row().prop(options, "mode", expand=True)
        if options.mode == "FOLLOWING":
            form = as_form(layout.column())
            form.prop(options, "draw_distance")
            form.prop(options, "tightest_radius")
            repeat = form.row(align=True, heading="Repeat")
            for index, axis in enumerate("XY"):
                repeat.prop(options, "wraps", index=index, text=axis, toggle=True)


class CURVED_WORLD_PT_terrain(Panel):
    bl_label = "Terrain"
    bl_order = 20

    @classmethod
    def poll(cls, context: Any) -> bool:
        return zones.active_zone(context) is not None

    def draw(self, context: Any) -> None:
        layout, zone = self.layout, zones.active_zone(context)
        names = ", ".join(obj.name for obj in zones.marked_terrains(zone))
        layout.label(text=f"Terrain: {names or 'not chosen'}", icon="MESH_GRID", translate=False)
        row = layout.row(align=True)
        row.operator("curved_world.import_heightmap", text="Import", icon="IMPORT")
        row.operator("curved_world.use_as_terrain")


def _draw_kernel(layout: Any, context: Any, empty: Any) -> None:
    from ..kernel_objects import KIND, LENGTHS, SWITCHES, read_kernel

    kind = str(empty[KIND])
    header, body = layout.panel(f"curved_world_kernel_{empty.session_uid}")
    row = header.row(align=True)
    icon = KERNEL_ICONS.get(kind, "QUESTION")
    select = row.operator("curved_world.select_kernel", text="", icon=icon)
    row.prop(empty, "name", text="")
    remove = row.operator("curved_world.remove_kernel", text="", icon="X")
    select.session_uid = remove.session_uid = empty.session_uid
    try:
        read_kernel(empty, zones.metres_per_unit(context.scene))
    except InputError as error:
        paragraph(body or layout, context, str(error), "ERROR")
    if not body:
        return
    form = as_form(body).column()
    for name, (label, _) in LENGTHS.get(kind, {}).items():
        switch = SWITCHES.get(name)
        if switch and switch in empty and name in empty:
            paths = f'["{switch}"]', f'["{name}"]'
            setting_properties.draw_switched(form, empty, *paths, label, bool(empty[switch]))
        elif name in empty:
            form.prop(empty, f'["{name}"]', text=label)
    if "side" in empty:
        form.prop(empty, '["side"]', text="Side")
    form.column(align=True).prop(empty, "location", text="Centre")
    angles = form.column(align=True)
    angles.prop(empty, "rotation_euler", index=2, text="Heading")
    angles.prop(empty, "rotation_euler", index=1, text="Roll")


class CURVED_WORLD_PT_kernels(Panel):
    bl_label = "Kernels"
    bl_order = 30

    @classmethod
    def poll(cls, context: Any) -> bool:
        return zones.active_zone(context) is not None

    def draw(self, context: Any) -> None:
        from ..kernel_objects import kernel_objects

        layout = self.layout
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for shape, label, _, icon, _ in CURVED_WORLD_OT_add_kernel.SHAPES:
            buttons.operator("curved_world.add_kernel", text=label, icon=icon).shape = shape
        empties = kernel_objects(zones.active_zone(context))
        if not empties:
            paragraph(layout, context, "Add a kernel to curve this zone.")
            return
        options = context.scene.curved_world
        layout.separator(factor=0.3)
        row = layout.row()
        row.prop(options, "show_warp")
        amount = row.row()
        amount.active = options.show_warp
        amount.prop(options, "blend")
        # As they were added: in the fixed order, a kernel could move while it is being dragged.
        for empty in empties:
            layout.separator(factor=0.3)
            _draw_kernel(layout, context, empty)


class CURVED_WORLD_PT_settings(Panel):
    bl_label = "Settings"
    bl_order = 80
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        specs = setting_properties.BUILD_SPECS
        for group in dict.fromkeys(spec.group for spec in specs.values()):
            header, body = self.layout.panel(f"curved_world_settings_{group}")
            header.label(text=group)
            if body:
                chosen = {name: spec for name, spec in specs.items() if spec.group == group}
                owner = context.scene.curved_world.settings
                setting_properties.draw(as_form(body).column(), owner, chosen)


class CURVED_WORLD_PT_build(Panel):
    bl_label = "Build"
    bl_order = 90

    def draw(self, context: Any) -> None:
        layout = self.layout
        state = build_operators.state
        layout.prop(context.scene.curved_world, "output", text="", placeholder="Output folder")
        row = layout.row(align=True)
        row.scale_y = 1.4
        if state.job:
            row.progress(factor=state.share, text=f"{state.stage.capitalize()} {state.share:.0%}")
            row.operator("curved_world.cancel_build", text="", icon="X")
        else:
            row.operator("curved_world.build", icon="EXPORT")
        if state.outcome:
            paragraph(layout, context, state.message, _OUTCOME_ICONS[state.outcome])
        for note in state.notes:
            paragraph(layout, context, note)


CLASSES = (
    CURVED_WORLD_UL_zones,
    CURVED_WORLD_PT_zones,
    CURVED_WORLD_PT_terrain,
    CURVED_WORLD_PT_kernels,
    CURVED_WORLD_PT_settings,
    CURVED_WORLD_PT_build,
)
