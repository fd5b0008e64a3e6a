"""Makes a terrain from a heightmap file."""

# mypy: allow-subclassing-any

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ImportHelper

from ...settings import Settings
from .. import setting_properties, zones
from ..setting_properties import IMPORT_SPECS
from . import view
from .base import Edit, select_only

_HEIGHTMAP_FILES = "*.png;*.tif;*.tiff;*.exr;*.raw;*.r8;*.r16;*.r32"


class CURVED_WORLD_OT_import_heightmap(Edit, ImportHelper):
    """Make a terrain from a greyscale image or RAW file, in a new zone if this one has a terrain"""

    bl_idname = "curved_world.import_heightmap"
    bl_label = "Import Heightmap"
    needs_zone = False
    __annotations__ = {
        "filter_glob": StringProperty(default=_HEIGHTMAP_FILES, options={"HIDDEN"}),
        **setting_properties.definitions(IMPORT_SPECS),
    }

    def draw(self, _context: Any) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        setting_properties.draw(self.layout, self, IMPORT_SPECS)

    def edit(self, context: Any, zone: Any) -> None:
        from ...formats.heightmap import read_heightmap
        from ..terrain_objects import new_terrain_object

        path = Path(bpy.path.abspath(self.filepath))
        settings = Settings().updated(setting_properties.chosen_values(self, IMPORT_SPECS))
        terrain, notes = read_heightmap(path, settings)
        scale = zones.metres_per_unit(context.scene)
        obj = new_terrain_object(path.stem, terrain, scale)
        if not zone or not zone.is_editable or zones.marked_terrains(zone):
            zone = zones.new_zone(context.scene)
        zone.objects.link(obj)
        select_only(context, obj)
        zones.activate(context, zone)
        width, length = terrain.grid.size
        centre = [value / scale for value in (width / 2, length / 2, terrain.heights.mean())]
        size = max(width, length, terrain.heights.max() - terrain.heights.min()) / scale
        screens = [window.screen for window in context.window_manager.windows]
        view.frame(view.view_spaces(screens), centre, size)
        for note in notes:
            self.report({"INFO"}, note)


def draw_import_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator(CURVED_WORLD_OT_import_heightmap.bl_idname, text="Curved World Heightmap")


CLASSES = (CURVED_WORLD_OT_import_heightmap,)
