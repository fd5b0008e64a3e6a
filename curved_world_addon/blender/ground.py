"""New terrains that are ready to sculpt and paint, and a zone's terrain as it stands."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.app.translations import pgettext_data
from mathutils import Vector

from ..arrays import Floats
from ..authoring.landscapes import GRASS, landscape
from ..errors import InputError
from ..level import Terrain
from ..settings import Settings
from ..terrain.heightfield import Heightfield
from . import zones
from .terrain.parts import read
from .terrain.reading import read_terrain
from .terrain_objects import logic_space, new_terrain_object

MAX_CELLS = 2048 * 2048


def node_tree(owner: Any) -> Any:
    if not owner.node_tree:  # before Blender 5.0, nodes start switched off
        owner.use_nodes = True
    return owner.node_tree


def matt_material(name: str) -> tuple[Any, Any]:
    """A new material, and its Principled node."""
    material = bpy.data.materials.new(name)
    material.roughness, material.specular_intensity = 1, 0  # in the solid view
    surface = next(node for node in node_tree(material).nodes if node.type == "BSDF_PRINCIPLED")
    surface.inputs["Roughness"].default_value = 0.95
    surface.inputs["Specular IOR Level"].default_value = 0.1
    return material, surface


def paint(mesh: Any, colours: Floats) -> None:
    """Gives the vertices linear colours (..., 3), and a material that shows them."""
    layer = mesh.color_attributes.new("Ground", "BYTE_COLOR", "POINT")
    opaque = np.pad(colours.reshape(-1, 3), ((0, 0), (0, 1)), constant_values=1)
    layer.data.foreach_set("color", opaque.astype(np.float32).ravel())
    mesh.color_attributes.active_color = layer
    mesh.color_attributes.render_color_index = 0
    material, surface = matt_material("Ground")
    material.diffuse_color = (*colours.reshape(-1, 3).mean(axis=0), 1)
    tree = material.node_tree
    source = tree.nodes.new("ShaderNodeVertexColor")
    source.layer_name = "Ground"
    source.location = surface.location - Vector((220, 0))
    tree.links.new(source.outputs["Color"], surface.inputs["Base Color"])
    mesh.materials.append(material)


def _unwrap(mesh: Any, cells: tuple[int, int]) -> None:
    row, column = np.divmod(read(mesh.loops, "vertex_index", 1, np.int32).ravel(), cells[0] + 1)
    uv = np.column_stack([column, row]) / cells
    mesh.uv_layers.new().uv.foreach_set("vector", uv.astype(np.float32).ravel())


def new_ground(
    scene: Any, size: tuple[float, float], spacing: float, relief: float, road: bool = False
) -> Any:
    """A coloured and unwrapped terrain, centred on its origin. Lengths are in metres."""
    columns, rows = (max(round(length / spacing), 1) for length in size)
    if columns * rows > MAX_CELLS:
        raise InputError(
            "A new terrain can have at most 2,048 × 2,048 cells. Make it smaller, or widen its "
            "spacing."
        )
    heights = np.zeros((rows + 1, columns + 1))
    colours = np.broadcast_to(GRASS, (*heights.shape, 3))
    if relief:
        heights, colours = landscape((columns, rows), road)
    steps, corner = (size[0] / columns, size[1] / rows), (-size[0] / 2, -size[1] / 2)
    terrain = Heightfield.from_samples(heights * relief, steps, corner)
    obj = new_terrain_object(pgettext_data("Terrain"), terrain, zones.metres_per_unit(scene))
    paint(obj.data, colours)
    _unwrap(obj.data, (columns, rows))
    return obj


def read_ground(zone: Any, grounds: Sequence[Any]) -> Terrain:
    """The zone's terrain objects as a build reads them, in metres."""
    with logic_space(grounds) as depsgraph:
        options = zone.curved_world_terrain
        return read_terrain(grounds, options, depsgraph, Settings.tolerance, [])[0]
