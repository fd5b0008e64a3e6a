"""The parts of the Terrain panel that say what the terrain is made of and painted with."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_iface

from .. import terrain_options, zones
from ..ui.base import Panel, as_form, paragraph
from . import operators
from .operators import active_layer, preview_in


class CURVED_WORLD_UL_layers(bpy.types.UIList):
    def draw_item(
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        layer: Any,
        _icon: int,
        _owner: Any,
        _name: str,
    ) -> None:
        row = layout.split(factor=0.2)
        row.prop(layer, "colour", text="")
        row.prop(layer, "name", text="", emboss=False)


class _TerrainPanel(Panel):
    bl_parent_id = "CURVED_WORLD_PT_terrain"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return zones.active_zone(context) is not None


class CURVED_WORLD_PT_heightmap(_TerrainPanel):
    bl_label = "Heightmap Preview"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and preview_in(zones.active_zone(context)) is not None

    def draw(self, context: Any) -> None:
        columns, rows = preview_in(zones.active_zone(context)).data.curved_world_heightmap.samples
        text = pgettext_iface("Builds from its file, at {columns:,} × {rows:,} samples.")
        paragraph(self.layout, context, text.format(columns=columns, rows=rows))
        row = self.layout.row(align=True)
        row.operator("curved_world.make_editable")
        row.operator("curved_world.reload_heightmap")


def _draw_image(form: Any, owner: Any, name: str) -> None:
    label = owner.bl_rna.properties[name].name
    form.template_ID(owner, name, open="image.open", text=label)


def _draw_mask(layout: Any, mask: Any, label: str, is_holes: bool) -> None:
    form = as_form(layout.column())
    form.prop(mask, "source", text=label)
    if mask.source == "IMAGE":
        _draw_image(form, mask, "image")
    elif mask.source == "ATTRIBUTE":
        form.prop(mask, "attribute")
    if mask.source != "NONE":
        row = form.row(align=True)
        row.prop(mask, "channel")
        row.prop(mask, "invert", text="", icon="ARROW_LEFTRIGHT")
    if is_holes or mask.source != "NONE":
        text = "Paint Holes" if is_holes else "Paint Layer"
        layout.operator("curved_world.paint_mask", text=text, icon="BRUSH_DATA").holes = is_holes


class CURVED_WORLD_PT_terrain_shape(_TerrainPanel):
    bl_label = "Meshes and Holes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, zone = self.layout, zones.active_zone(context)
        if (count := len(zones.marked_terrains(zone))) > 1:
            text = pgettext_iface("{count:,} meshes make up the terrain.")
            paragraph(layout, context, text.format(count=count))
        row = layout.row(align=True)
        row.operator("curved_world.add_to_terrain", text="Add Selected")
        row.operator("curved_world.remove_from_terrain", text="Remove")
        as_form(layout.column()).prop(zone.curved_world_terrain, "kind")
        _draw_mask(layout, zone.curved_world_terrain.holes, "Holes", True)


class CURVED_WORLD_PT_terrain_layers(_TerrainPanel):
    bl_label = "Layers"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, zone = self.layout, zones.active_zone(context)
        options, row = zone.curved_world_terrain, self.layout.row()
        row.template_list(
            "CURVED_WORLD_UL_layers", "", options, "layers", options, "layer_index", rows=3
        )
        buttons = row.column(align=True)
        buttons.operator("curved_world.add_layer", icon="ADD", text="")
        buttons.operator("curved_world.remove_layer", icon="REMOVE", text="")
        layout.prop(options, "show_layers")
        if layer := active_layer(zone):
            _draw_mask(layout, layer.mask, "Mask", False)
            form = as_form(layout.column())
            form.prop(layer, "tiling")
            for name in ("albedo", "normal", "roughness", "height"):
                _draw_image(form, layer, name)


_CLASSES = (
    *operators.CLASSES,
    CURVED_WORLD_UL_layers,
    CURVED_WORLD_PT_heightmap,
    CURVED_WORLD_PT_terrain_shape,
    CURVED_WORLD_PT_terrain_layers,
)


def register() -> None:
    """With the operators and the properties."""
    terrain_options.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)


def unregister() -> None:
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    terrain_options.unregister()
