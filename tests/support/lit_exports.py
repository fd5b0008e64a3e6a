"""Gives a heightfield's export lightmaps of known light, with no bake."""

import numpy as np

from curved_world_addon import api
from curved_world_addon.bakes.tiles import TileGrid, cut_tiles
from curved_world_addon.formats.exr import write_exr

from .exports import edit_zone


def give_lightmaps(folder, light, density=1):
    """`light(x, y)` gives (..., 3) at logic positions. Returns the zone."""
    zone = api.open_world(folder).zones[0]
    grid = TileGrid.at_density(zone.layout, zone.wraps, density)

    def paint(region):
        spans = enumerate((region.columns, region.rows))
        cells = np.meshgrid(*(grid.to_cells(axis, np.add(span, 0.5)) for axis, span in spans))
        return light(*np.moveaxis(zone.layout.grid.to_logic(np.stack(cells, axis=-1)), -1, 0))

    def change(record):
        chunks = {tuple(chunk["index"]): chunk for chunk in record["chunks"]}
        for finished in cut_tiles(grid, chunks, paint):
            for (column, row), tile in finished:
                name = f"light_{column}_{row}.exr"
                (folder / name).write_bytes(write_exr(tile.astype(np.float32)))
                chunks[column, row]["textures"]["lightmap"] = {"file": name, "checksum": 0}

    edit_zone(folder, change)
    return api.open_world(folder).zones[0]
