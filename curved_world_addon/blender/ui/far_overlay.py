"""The image that an author paints over a zone's far map: making it, opening it and keeping it."""

# mypy: allow-subclassing-any

from collections.abc import Iterator
from itertools import islice
from typing import Any

import bpy
from bpy.app.translations import pgettext_data

from ...errors import InputError
from .. import sync, zones
from ..viewport import watch
from .base import GroundEdit

_draw_handlers: list[Any] = []


def _new_overlay(scene: Any, zone: Any, grounds: list[Any]) -> Any:
    """As large as the last far map, or as the settings let the first one be."""
    from ..ground import read_ground

    baked = watch.overlay_of(scene).underlay.surface_of(scene, zone.name)
    longest = max(baked.far_map_size) if baked else scene.curved_world.settings.far_map_size
    sides = read_ground(zone, grounds).grid.size
    size = [max(round(side / max(sides) * longest), 1) for side in sides]
    image = bpy.data.images.new(
        f"{zone.name} {pgettext_data('Far Map Overlay')}", *size, alpha=True
    )
    image.generated_color = 0, 0, 0, 0
    image.pixels[3] = 0  # Blender packs only an image that has been changed
    image.pack()
    return image


def _image_editors() -> Iterator[tuple[Any, Any]]:
    for window in bpy.context.window_manager.windows:
        yield from (
            (window, area) for area in window.screen.areas if area.ui_type == "IMAGE_EDITOR"
        )


def _fit_to_view() -> None:
    for window, area in islice(_image_editors(), 1):
        region = next(region for region in area.regions if region.type == "WINDOW")
        with bpy.context.temp_override(window=window, area=area, region=region):
            bpy.ops.image.view_all(fit_view=True)


def _image_editor(context: Any) -> Any:
    """An area that shows images: one that is open already, or a new window's."""
    for _, area in _image_editors():
        return area
    bpy.ops.wm.window_new()
    [area] = context.window_manager.windows[-1].screen.areas
    area.ui_type = "IMAGE_EDITOR"
    return area


class CURVED_WORLD_OT_paint_far_overlay(GroundEdit):
    """Paint over this zone's far map, in an image of its own that outlasts every bake"""

    bl_idname = "curved_world.paint_far_overlay"
    bl_label = "Paint Overlay"
    bl_options = {"UNDO"}

    def edit_ground(self, context: Any, zone: Any, grounds: list[Any]) -> None:
        options = zone.curved_world_terrain
        if not options.far_overlay:
            options.far_overlay = _new_overlay(context.scene, zone, grounds)
        if not options.far_overlay.size[0]:
            raise InputError("The overlay's file cannot be read. Restore it, or unlink the image.")
        if bpy.app.background:
            return
        space = _image_editor(context).spaces.active
        space.show_region_tool_header = True  # it has the brush's colour
        # Unless it is pinned, the editor goes over to the active object's texture.
        space.image, space.use_image_pin, space.ui_mode = options.far_overlay, True, "PAINT"
        bpy.app.timers.register(_fit_to_view, first_interval=0.1)  # once the editor has a size


def draw(layout: Any, context: Any) -> None:
    if zone := zones.active_zone(context):
        column = layout.column()
        column.label(text="Far Map Overlay")
        column.template_ID(zone.curved_world_terrain, "far_overlay", open="image.open")
        column.operator("curved_world.paint_far_overlay", icon="BRUSH_DATA")


def _draw_far_map() -> None:
    context = bpy.context
    image = context.space_data.image
    for zone in zones.scene_zones(context.scene) if image else ():
        if zone.curved_world_terrain.far_overlay == image:
            from ..viewport import underlay

            export = watch.overlay_of(context.scene).underlay
            return underlay.draw(context, export, zone.name, image)


def _keep_strokes(*_: Any) -> None:
    """Saving a .blend file does not by itself save the paint on an image that is packed in it."""
    for zone in () if sync.is_paused() else bpy.data.collections:
        image = zone.curved_world_terrain.far_overlay
        if image and image.is_dirty and image.packed_file and image.is_editable:
            image.pack()


def register() -> None:
    bpy.utils.register_class(CURVED_WORLD_OT_paint_far_overlay)
    bpy.app.handlers.save_pre.append(bpy.app.handlers.persistent(_keep_strokes))
    editor = bpy.types.SpaceImageEditor
    _draw_handlers.append(editor.draw_handler_add(_draw_far_map, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceImageEditor.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
    bpy.app.handlers.save_pre.remove(_keep_strokes)
    bpy.utils.unregister_class(CURVED_WORLD_OT_paint_far_overlay)
