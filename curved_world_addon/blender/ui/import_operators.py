"""Makes a terrain from a heightmap file."""

# mypy: allow-subclassing-any

from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from ...settings import Settings
from .. import setting_properties, zones
from ..setting_properties import IMPORT_SPECS
from . import view
from .base import Edit, select_only

_HEIGHTMAP_FILES = "*.png;*.tif;*.tiff;*.exr;*.raw;*.r8;*.r16;*.r32;*.f32;*.hgt"


class CURVED_WORLD_OT_import_heightmap(Edit, ImportHelper):
    """Make a terrain from a heightmap or a set of tiles, in a new zone if this one has a terrain"""

    bl_idname = "curved_world.import_heightmap"
    bl_label = "Import Heightmap"
    needs_zone = False
    __annotations__ = {
        "filter_glob": StringProperty(default=_HEIGHTMAP_FILES, options={"HIDDEN"}),
        "form": EnumProperty(
            name="Import As",
            description="What stands for the heightmap in the scene",
            items=[
                ("AUTO", "Automatic", "A preview if it has more than 1,025 × 1,025 samples"),
                ("PREVIEW", "Preview", "A light mesh. A build reads the file at full resolution"),
                ("MESH", "Editable Mesh", "A vertex for each sample, with no link to the file"),
            ],
        ),
        **setting_properties.definitions(IMPORT_SPECS),
    }

    def draw(self, _context: Any) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        self.layout.prop(self, "form")
        setting_properties.draw(self.layout, self, IMPORT_SPECS)

    def edit(self, context: Any, zone: Any) -> None:
        from ...formats.heightmap import SUFFIXES, read_heightmap
        from ...formats.tiles import find_tiles, set_name
        from ..terrain import previews
        from ..terrain_objects import new_terrain_mesh, terrain_object_of

        path = Path(bpy.path.abspath(self.filepath))
        values = setting_properties.chosen_values(self, IMPORT_SPECS)
        settings = Settings().updated(values)
        terrain, notes = read_heightmap(path, settings)
        scale = zones.metres_per_unit(context.scene)
        tiles = list(find_tiles(path, settings, SUFFIXES).values())
        name = set_name(tiles[0]) if tiles else path.stem
        if self.form == "PREVIEW" or self.form == "AUTO" and terrain.heights.size > previews.LARGE:
            files = previews.hold_files(tiles or [path])
            obj = terrain_object_of(previews.new_preview(name, terrain, files, values, scale))
        else:
            obj = terrain_object_of(new_terrain_mesh(name, terrain, scale))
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
