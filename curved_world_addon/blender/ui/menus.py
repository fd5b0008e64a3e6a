"""The ways in from outside the sidebar: menus, the 3D view's header and the shortcut."""

# mypy: allow-subclassing-any

from typing import Any

import bpy

from .. import zones
from ..translations import OWN_CONTEXT
from .import_operators import draw_import_entry

_shortcuts: list[tuple[Any, Any]] = []


class CURVED_WORLD_MT_presets(bpy.types.Menu):
    """Replace this zone's kernels with a ready-made world, with a terrain if it has none"""

    bl_label = "Presets"

    def draw(self, _context: Any) -> None:
        self.layout.operator_enum("curved_world.preset", "preset")


class CURVED_WORLD_MT_add(bpy.types.Menu):
    bl_label = "Curved World"

    def draw(self, _context: Any) -> None:
        layout = self.layout
        layout.operator("curved_world.new_terrain", icon="MESH_GRID")
        layout.operator("curved_world.add_zone", icon="OUTLINER_COLLECTION")
        layout.separator()
        layout.operator_enum("curved_world.add_kernel", "shape")
        layout.separator()
        layout.menu_contents("CURVED_WORLD_MT_presets")


class CURVED_WORLD_MT_zone(bpy.types.Menu):
    """More for zones"""

    bl_label = "Zone"

    def draw(self, _context: Any) -> None:
        self.layout.operator("curved_world.bake_copy", icon="DUPLICATE")
        self.layout.operator("curved_world.remove_data", icon="TRASH")


def draw_switch(layout: Any, context: Any, labelled: bool = True) -> None:
    """The switch between flat and curved, and the slider between them."""
    options = context.scene.curved_world
    row = layout.row(align=True)
    row.prop(
        options,
        "show_warp",
        text="Curved" * labelled,
        text_ctxt=OWN_CONTEXT,
        icon="SPHERECURVE",
        toggle=True,
    )
    amount = row.row(align=True)
    amount.active = options.show_warp
    amount.prop(options, "blend", text="Amount" * labelled, text_ctxt=OWN_CONTEXT)


def _draw_header(header: Any, context: Any) -> None:
    if zones.scene_zones(context.scene):
        row = header.layout.row()
        row.ui_units_x = 4.5
        draw_switch(row, context, labelled=False)


def _draw_add_entry(menu: Any, _context: Any) -> None:
    menu.layout.menu("CURVED_WORLD_MT_add", icon="WORLD")


def _draw_export_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator("curved_world.export", text="Curved World Level")


_ENTRIES = {
    "TOPBAR_MT_file_import": draw_import_entry,
    "TOPBAR_MT_file_export": _draw_export_entry,
    "VIEW3D_MT_add": _draw_add_entry,
    "VIEW3D_HT_header": _draw_header,
}
CLASSES = (CURVED_WORLD_MT_presets, CURVED_WORLD_MT_add, CURVED_WORLD_MT_zone)


def register() -> None:
    for owner, draw in _ENTRIES.items():
        getattr(bpy.types, owner).append(draw)
    if keys := bpy.context.window_manager.keyconfigs.addon:
        keymap = keys.keymaps.new(name="3D View", space_type="VIEW_3D")
        item = keymap.keymap_items.new("wm.context_toggle", "C", "PRESS", shift=True, alt=True)
        item.properties.data_path = "scene.curved_world.show_warp"
        _shortcuts.append((keymap, item))


def unregister() -> None:
    while _shortcuts:
        keymap, item = _shortcuts.pop()
        keymap.keymap_items.remove(item)
    for owner, draw in _ENTRIES.items():
        getattr(bpy.types, owner).remove(draw)
