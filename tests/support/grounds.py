"""Painting terrain objects for tests, and building the open scene."""

import bpy
import numpy as np

from curved_world_addon import api
from curved_world_addon.blender.scene import read_level


def built(folder, **settings):
    """The first zone of a verified export of the open scene, and the build's notes as one text."""
    settings = {"only": ["chunks"], "far_triangles": 0, "lod_count": 2} | settings
    result = api.build(read_level(), folder / "world", **settings)
    assert api.verify(result.folder) == []
    return api.open_world(result.folder).zones[0], " ".join(result.notes)


def options_of(obj):
    return obj.users_collection[0].curved_world_terrain


def vertices(obj):
    return np.array([vertex.co for vertex in obj.data.vertices], float)


def corners(obj):
    return vertices(obj)[[loop.vertex_index for loop in obj.data.loops]]


def set_colours(obj, name, values, domain="POINT"):
    """`values` are RGBA (n, 4), or greys (n,)."""
    values = np.asarray(values, np.float32)
    rgba = values if values.ndim == 2 else np.column_stack([values] * 3 + [np.ones_like(values)])
    layer = obj.data.color_attributes.new(name, "FLOAT_COLOR", domain)
    layer.data.foreach_set("color", rgba.ravel())


def set_uv(obj, uv, name="UV"):
    obj.data.uv_layers.new(name=name).uv.foreach_set("vector", np.float32(uv).ravel())


def grey_image(values, name="Mask"):
    """Painted and not saved. `values` have their bottom row first."""
    image = bpy.data.images.new(name, *values.shape[::-1], is_data=True)
    image.pixels = np.dstack([values] * 3 + [np.ones_like(values)]).astype(float).ravel().tolist()
    return image


def use_mask(mask, source):
    """An image, or the name of an attribute."""
    if isinstance(source, str):
        mask.source, mask.attribute = "ATTRIBUTE", source
    elif source:
        mask.source, mask.image = "IMAGE", source


def add_layer(obj, name, source=None):
    layer = options_of(obj).layers.add()
    layer.name = name
    use_mask(layer.mask, source)
    return layer


def weights_by_place(zone):
    """Logic places (n, 2) and their weights (n, layers), of every splat texel or LOD 0 vertex."""
    places, weights = [], []
    for chunk in zone.chunks:
        found = zone.paint.weights(chunk)
        if found.ndim == 2:
            places.append(chunk.lods[0].positions[:, :2])
        else:
            extent = zone.layout.chunk_extent(chunk.index)
            lines = (np.linspace(0, extent[axis], found.shape[1 - axis]) for axis in (0, 1))
            cells = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
            corner = np.multiply(chunk.index, zone.layout.chunk_cells)
            places.append(zone.layout.grid.to_logic(cells + corner))
        weights.append(found.reshape(-1, found.shape[-1]))
    return np.concatenate(places), np.concatenate(weights)
