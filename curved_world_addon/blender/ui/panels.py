"""The Curved World tab of the 3D view's sidebar, in the order of the work."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_iface

from ...errors import InputError
from ...pipeline.stages import STAGES
from .. import setting_properties, zones
from ..translations import OWN_CONTEXT
from . import build_operators, far_overlay
from .base import Panel, ZonePanel, as_form, paragraph
from .level_operators import CURVED_WORLD_OT_preset, CURVED_WORLD_OT_work_on_terrain
from .menus import draw_switch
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


def _draw_build(layout: Any, context: Any) -> None:
    state = build_operators.state
    row = layout.row(align=True)
    row.scale_y = 1.3
    if state.job:
        row.progress(factor=state.share, text=f"{pgettext_iface(state.stage)} {state.share:.0%}")
        row.operator("curved_world.cancel_build", text="", icon="X")
        if left := state.time_left():
            layout.label(text=left, icon="TIME", translate=False)
    else:
        options = context.scene.curved_world
        row = row.split(factor=0.66, align=True)
        row.operator("curved_world.build", icon="EXPORT")
        quality = row.row(align=True)
        quality.active = options.stages.lightmaps
        quality.prop(options.settings, "light_quality", text="")
    if state.outcome:
        paragraph(layout, context, state.message, _OUTCOME_ICONS[state.outcome])


class CURVED_WORLD_PT_top(ZonePanel):
    # What is wanted at every step stays in view, however many panels are open.
    bl_label = "Curved World"
    bl_order = 5  # with a header, since a panel with none moves the whole tab to the front

    def draw(self, context: Any) -> None:
        draw_switch(self.layout, context)
        _draw_build(self.layout, context)


def _draw_start(layout: Any) -> None:
    layout.label(text="Start from a preset")
    column = layout.column(align=True)
    column.scale_y = 1.2
    for name, label, _, icon, _ in CURVED_WORLD_OT_preset.PRESETS:
        column.operator("curved_world.preset", text=label, icon=icon).preset = name
    layout.label(text="Or from your own ground")
    column = layout.column(align=True)
    column.operator("curved_world.new_terrain", icon="MESH_GRID")
    column.operator("curved_world.import_heightmap", icon="IMPORT")
    column.operator("curved_world.add_zone", text="Zone from Selection", icon="ADD")


class CURVED_WORLD_PT_zones(Panel):
    bl_label = "Zones"
    bl_order = 10

    def draw(self, context: Any) -> None:
        layout = self.layout
        zone = zones.active_zone(context)
        if not zone:
            _draw_start(layout)
            return
        row = layout.row()
        source = bpy.data, "collections", context.scene.curved_world, "zone_index"
        row.template_list("CURVED_WORLD_UL_zones", "", *source, rows=2)
        buttons = row.column(align=True)
        buttons.operator("curved_world.add_zone", icon="ADD", text="")
        buttons.operator("curved_world.remove_zone", icon="REMOVE", text="")
        buttons.menu("CURVED_WORLD_MT_zone", icon="DOWNARROW_HLT", text="")

        options = zone.curved_world
        layout.row().prop(options, "mode", expand=True)
        if options.mode == "FOLLOWING":
            form = as_form(layout.column())
            form.prop(options, "draw_distance")
            form.prop(options, "tightest_radius")
            repeat = form.row(align=True, heading="Repeat")
            for index, axis in enumerate("XY"):
                repeat.prop(options, "wraps", index=index, text=axis, toggle=True)


class CURVED_WORLD_PT_terrain(ZonePanel):
    bl_label = "Terrain"
    bl_order = 20

    def draw(self, context: Any) -> None:
        layout, zone = self.layout, zones.active_zone(context)
        terrains = zones.marked_terrains(zone)
        column = layout.column(align=True)
        if terrains:
            column.prop(terrains[0], "name", text="", icon="MESH_GRID")
            row = column.row(align=True)
            for mode, label, _, icon, _ in CURVED_WORLD_OT_work_on_terrain.MODES:
                if mode != getattr(context.object, "mode", "OBJECT"):
                    row.operator("curved_world.work_on_terrain", text=label, icon=icon).mode = mode
        row = column.row(align=True)
        row.operator("curved_world.new_terrain", text="New", icon="ADD")
        row.operator("curved_world.import_heightmap", text="Import", icon="IMPORT")
        if not terrains or any(
            o.type == "MESH" and o not in terrains for o in context.selected_objects
        ):
            column.operator("curved_world.use_as_terrain")


def _draw_lengths(form: Any, empty: Any, radii: bool) -> None:
    """Either the kernel's radii, or its other lengths."""
    from ..kernel_objects import KIND, LENGTHS, SWITCHES

    for name, (label, _) in LENGTHS.get(str(empty[KIND]), {}).items():
        if name.endswith("radius") != radii or name not in empty:
            continue
        switch = SWITCHES.get(name)
        if switch and switch in empty:
            paths = f'["{switch}"]', f'["{name}"]'
            setting_properties.draw_switched(form, empty, *paths, label, bool(empty[switch]))
        else:
            form.prop(empty, f'["{name}"]', text=label, text_ctxt=OWN_CONTEXT)


def _draw_kernel(layout: Any, context: Any, empty: Any) -> None:
    """Its name and radii, which open to show the rest."""
    from ..kernel_objects import KIND, read_kernel

    header, body = layout.panel(f"curved_world_kernel_{empty.session_uid}", default_closed=True)
    row = header.row(align=True)
    icon = KERNEL_ICONS.get(str(empty[KIND]), "QUESTION")
    select = row.operator("curved_world.select_kernel", text="", icon=icon)
    row.prop(empty, "name", text="")
    remove = row.operator("curved_world.remove_kernel", text="", icon="X")
    select.session_uid = remove.session_uid = empty.session_uid
    try:
        read_kernel(empty, zones.metres_per_unit(context.scene))
    except InputError as error:
        paragraph(body or layout, context, str(error), "ERROR")
    form = as_form((body or layout).column())
    _draw_lengths(form, empty, radii=True)
    if not body:
        return
    _draw_lengths(form, empty, radii=False)
    if "side" in empty:
        form.prop(empty, '["side"]', text="Side", text_ctxt=OWN_CONTEXT)
    form.column(align=True).prop(empty, "location", text="Centre")
    angles = form.column(align=True)
    angles.prop(empty, "rotation_euler", index=2, text="Heading", text_ctxt=OWN_CONTEXT)
    angles.prop(empty, "rotation_euler", index=1, text="Roll", text_ctxt=OWN_CONTEXT)


class CURVED_WORLD_PT_kernels(ZonePanel):
    bl_label = "Kernels"
    bl_order = 30

    def draw_header_preset(self, _context: Any) -> None:
        row = self.layout.row()
        row.ui_units_x = 4.6
        row.menu("CURVED_WORLD_MT_presets", icon="PRESET")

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
        # As they were added: in the fixed order, a kernel could move while it is being dragged.
        for empty in empties:
            _draw_kernel(layout, context, empty)


class CURVED_WORLD_PT_settings(Panel):
    bl_label = "Settings"
    bl_order = 80
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        specs = setting_properties.BUILD_SPECS
        for group in dict.fromkeys(spec.group for spec in specs.values()):
            header, body = self.layout.panel(
                f"curved_world_settings_{group}", default_closed=group != "Chunks"
            )
            header.label(text=group, text_ctxt=OWN_CONTEXT)
            if body:
                chosen = {name: spec for name, spec in specs.items() if spec.group == group}
                owner = context.scene.curved_world.settings
                setting_properties.draw(as_form(body).column(), owner, chosen)
                if group == "Surface":
                    far_overlay.draw(body, context)


class CURVED_WORLD_PT_build(Panel):
    bl_label = "Build"
    bl_order = 90

    def draw(self, context: Any) -> None:
        layout = self.layout
        options = context.scene.curved_world
        layout.prop(options, "output", text="", placeholder="Output folder")
        switches = as_form(layout.column(heading="Bake", align=True))
        for name in list(STAGES)[1:]:
            switches.prop(options.stages, name, text_ctxt=OWN_CONTEXT)
        _draw_build(layout, context)
        layout.operator("curved_world.install_runtime", icon="PLUGIN")
        layout.operator("curved_world.export_gltf", icon="FILE_3D")
        for note in build_operators.state.notes:
            paragraph(layout, context, note)


CLASSES = (
    CURVED_WORLD_UL_zones,
    CURVED_WORLD_PT_top,
    CURVED_WORLD_PT_zones,
    CURVED_WORLD_PT_terrain,
    CURVED_WORLD_PT_kernels,
    CURVED_WORLD_PT_settings,
    CURVED_WORLD_PT_build,
)
