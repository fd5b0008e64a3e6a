"""Operators for what a terrain is made of, and for painting its layers and holes."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_data
from bpy.props import BoolProperty

from ...errors import InputError
from .. import zones
from ..terrain_options import is_preview
from ..ui.base import Edit, select_only, to_object_mode

#: For new layers, so that they can be told apart before they have textures.
_COLOURS = (
    (0.13, 0.3, 0.05),
    (0.22, 0.19, 0.16),
    (0.55, 0.42, 0.22),
    (0.85, 0.88, 0.92),
    (0.16, 0.07, 0.03),
    (0.03, 0.13, 0.04),
)
_IMAGE_SIDE = 1024


def _refresh(zone: Any) -> None:
    from .layer_view import refresh

    refresh(zone)


def active_layer(zone: Any) -> Any:
    options = zone.curved_world_terrain
    return (
        options.layers[options.layer_index]
        if 0 <= options.layer_index < len(options.layers)
        else None
    )


def selected_meshes(context: Any) -> list[Any]:
    return [obj for obj in context.selected_objects if obj.type == "MESH" and obj.is_editable]


def preview_in(zone: Any) -> Any:
    return next(filter(is_preview, zones.marked_terrains(zone)), None)


class CURVED_WORLD_OT_add_to_terrain(Edit):
    """Make the selected meshes part of this zone's terrain, beside those that it has"""

    bl_idname = "curved_world.add_to_terrain"
    bl_label = "Add to Terrain"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or (
            "" if selected_meshes(context) else "Select a mesh first"
        )

    def edit(self, context: Any, zone: Any) -> None:
        from ..terrain_objects import chosen_terrain

        # Marking one mesh ends the guessing, so the ground that was guessed is marked too.
        for obj in (*chosen_terrain(zone, blockouts=False), *selected_meshes(context)):
            zones.move_into(zone, obj, context.scene)
            obj.curved_world.is_terrain = True
        _refresh(zone)


class CURVED_WORLD_OT_remove_from_terrain(Edit):
    """Export the selected meshes as props, not as terrain"""

    bl_idname = "curved_world.remove_from_terrain"
    bl_label = "Remove from Terrain"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        is_marked = any(obj.curved_world.is_terrain for obj in selected_meshes(context))
        return super().obstacle(context) or ("" if is_marked else "Select a terrain mesh first")

    def edit(self, context: Any, zone: Any) -> None:
        for obj in selected_meshes(context):
            obj.curved_world.is_terrain = False
        _refresh(zone)


class _PreviewEdit(Edit):
    editable = False

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        preview = preview_in(zones.active_zone(context))
        return "" if preview and preview.data.is_editable else "This zone has no heightmap preview"

    def edit(self, context: Any, zone: Any) -> None:
        from .previews import replace_mesh

        to_object_mode(context)
        for note in replace_mesh(preview_in(zone), self.editable):
            self.report({"INFO"}, note)


class CURVED_WORLD_OT_make_editable(_PreviewEdit):
    """Replace the preview with a mesh of every sample, which keeps its sculpting and paint"""

    bl_idname = "curved_world.make_editable"
    bl_label = "Make Editable"
    editable = True


class CURVED_WORLD_OT_reload_heightmap(_PreviewEdit):
    """Make the preview again from its file. It keeps its paint, and loses any sculpting"""

    bl_idname = "curved_world.reload_heightmap"
    bl_label = "Reload"


def _free_name(wanted: str, taken: set[str]) -> str:
    names = (f"{wanted} {number}" if number > 1 else wanted for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _ground(zone: Any) -> list[Any]:
    from ..terrain_objects import chosen_terrain

    found = [obj for obj in chosen_terrain(zone) if obj.data.is_editable]
    if not found:
        raise InputError("This zone has no terrain that can be painted. Add one first.")
    return found


def _give_attribute(mask: Any, name: str, terrains: list[Any]) -> None:
    """Makes the mask a black colour attribute, on each terrain that does not have it yet."""
    import numpy as np

    if not (mask.source == "ATTRIBUTE" and mask.attribute):
        items = (item for obj in terrains for item in (*obj.data.attributes, *obj.vertex_groups))
        mask.attribute = _free_name(name[:16], {item.name for item in items})
        mask.source = "ATTRIBUTE"
    for obj in terrains:
        if mask.attribute not in obj.data.attributes and mask.attribute not in obj.vertex_groups:
            colours = obj.data.color_attributes.new(mask.attribute, "BYTE_COLOR", "POINT").data
            blank = np.array([mask.invert] * 3 + [mask.invert or mask.channel != "alpha"], "f4")
            colours.foreach_set("color", np.tile(blank, len(colours)))


def _give_image(mask: Any, name: str, terrains: list[Any]) -> None:
    """Texture painting needs a UV map, so one is made that leaves the image where it lies."""
    from .parts import opened

    for obj in terrains:
        with opened([] if obj.data.uv_layers else [obj], 1.0) as parts:
            for part in parts:
                uv = part.at_corners(part.image_uv)
                obj.data.uv_layers.new(do_init=False).uv.foreach_set("vector", uv.ravel())
    if not mask.image:
        mask.image = bpy.data.images.new(name, _IMAGE_SIDE, _IMAGE_SIDE, is_data=True)
        mask.image.generated_color = (mask.invert,) * 3 + (1,)


def _load_brush(tools: Any, mode: str, grey: float) -> None:
    """Blender's brushes start black, which would paint nothing on a new mask."""
    paint = tools.image_paint if mode == "TEXTURE_PAINT" else tools.vertex_paint
    shared = (paint if bpy.app.version >= (5, 0) else tools).unified_paint_settings
    for owner in filter(None, (shared, paint.brush)):
        owner.color, owner.secondary_color = (grey,) * 3, (1 - grey,) * 3


class CURVED_WORLD_OT_add_layer(Edit):
    """Add a kind of ground. The first covers all that the others leave"""

    bl_idname = "curved_world.add_layer"
    bl_label = "Add Layer"

    def edit(self, context: Any, zone: Any) -> None:
        from ...terrain.paint import MAX_LAYERS

        options = zone.curved_world_terrain
        if len(options.layers) >= MAX_LAYERS:
            raise InputError("A terrain can have at most 32 layers.")
        name = _free_name(pgettext_data("Layer"), {layer.name for layer in options.layers})
        terrains = _ground(zone)
        layer = options.layers.add()
        options.layer_index = len(options.layers) - 1
        layer.name, layer.colour = name, _COLOURS[options.layer_index % len(_COLOURS)]
        layer.tiling /= zones.metres_per_unit(context.scene)
        if options.layer_index:
            if context.mode == "EDIT_MESH":
                to_object_mode(context)
            _give_attribute(layer.mask, name, terrains)
        _refresh(zone)


class CURVED_WORLD_OT_remove_layer(Edit):
    """Remove this layer. Its attribute or image stays"""

    bl_idname = "curved_world.remove_layer"
    bl_label = "Remove Layer"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or (
            "" if active_layer(zones.active_zone(context)) else "Add a layer first"
        )

    def edit(self, _context: Any, zone: Any) -> None:
        options = zone.curved_world_terrain
        options.layers.remove(options.layer_index)
        options.layer_index = max(options.layer_index - 1, 0)
        _refresh(zone)


class CURVED_WORLD_OT_paint_mask(Edit):
    """Paint this on the terrain: white adds and black takes away"""

    bl_idname = "curved_world.paint_mask"
    bl_label = "Paint"
    bl_options = {"UNDO"}
    __annotations__ = {
        "holes": BoolProperty(name="Holes", description="Paint the holes, not the active layer")
    }

    def edit(self, context: Any, zone: Any) -> None:
        options, layer = zone.curved_world_terrain, active_layer(zone)
        if not (self.holes or layer and layer.mask.source != "NONE"):
            raise InputError("Choose a layer that has a mask. One without takes what they leave.")
        mask, name = (
            (options.holes, pgettext_data("Holes")) if self.holes else (layer.mask, layer.name)
        )
        to_object_mode(context)
        terrains = _ground(zone)
        ground = context.active_object if context.active_object in terrains else terrains[0]
        if not ground.visible_get():
            raise InputError("The terrain is hidden. Show it first.")
        if mask.source == "IMAGE":
            _give_image(mask, name, terrains)
            painting, mode = context.scene.tool_settings.image_paint, "TEXTURE_PAINT"
            painting.mode, painting.canvas = "IMAGE", mask.image
            uv_maps = ground.data.uv_layers
            uv_maps.active = next(uv for uv in uv_maps if uv.active_render)
        else:
            _give_attribute(mask, name, terrains)
            if colours := ground.data.color_attributes.get(mask.attribute):
                ground.data.color_attributes.active_color, mode = colours, "VERTEX_PAINT"
            elif group := ground.vertex_groups.get(mask.attribute):
                ground.vertex_groups.active, mode = group, "WEIGHT_PAINT"
            else:
                raise InputError("Only a colour attribute or a vertex group can be painted.")
        select_only(context, ground)
        options.show_layers = True
        bpy.ops.object.mode_set(mode=mode)
        if mode != "WEIGHT_PAINT":
            _load_brush(context.scene.tool_settings, mode, float(not mask.invert))


CLASSES = (
    CURVED_WORLD_OT_add_to_terrain,
    CURVED_WORLD_OT_remove_from_terrain,
    CURVED_WORLD_OT_make_editable,
    CURVED_WORLD_OT_reload_heightmap,
    CURVED_WORLD_OT_add_layer,
    CURVED_WORLD_OT_remove_layer,
    CURVED_WORLD_OT_paint_mask,
)
