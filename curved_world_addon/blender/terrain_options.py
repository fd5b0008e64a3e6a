"""What a .blend keeps about terrain.

That is `curved_world_terrain` on a zone, and `curved_world_heightmap` on a heightmap's preview.
"""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from .properties import undo_at_exit

#: The custom property that marks the node group and the material that show a zone's layers.
LAYER_VIEW = "curved_world_layers"
#: The attribute in which each vertex of a preview remembers where it was put.
REST = ".curved_world_rest"


def shows_layers(modifier: Any) -> bool:
    return modifier.type == "NODES" and LAYER_VIEW in (modifier.node_group or ())


def hide_layers(obj: Any) -> None:
    for modifier in list(filter(shows_layers, obj.modifiers)):
        obj.modifiers.remove(modifier)


@contextmanager
def without_layer_view() -> Iterator[None]:
    """Terrains have their own materials inside this block."""
    with ExitStack() as undo:
        if any(LAYER_VIEW in group for group in bpy.data.node_groups):
            for modifier in [m for obj in bpy.data.objects for m in obj.modifiers]:
                if shows_layers(modifier) and modifier.show_viewport:
                    undo.callback(setattr, modifier, "show_viewport", True)
                    modifier.show_viewport = False
        yield


def remove_unused_layer_views() -> None:
    for blocks in (bpy.data.node_groups, bpy.data.materials):
        for block in [block for block in blocks if LAYER_VIEW in block and not block.users]:
            blocks.remove(block)


def is_preview(obj: Any) -> bool:
    return obj.type == "MESH" and bool(obj.original.data.curved_world_heightmap.files)


def _refresh(self: Any, context: Any) -> None:
    from .terrain.layer_view import refresh

    refresh(self.id_data)


def _toggled(self: Any, context: Any) -> None:
    _refresh(self, context)
    space = context.space_data
    if space and space.type == "VIEW_3D":
        # These overlays would darken the layers by the mask that is being painted.
        opacity = float(not self.show_layers)
        space.overlay.vertex_paint_mode_opacity = space.overlay.texture_paint_mode_opacity = opacity
        if self.show_layers and space.shading.type == "SOLID":
            space.shading.type = "MATERIAL"


def forget(block: Any) -> None:
    """Takes these properties, and the layer view with them, off a collection or a mesh."""
    if block.id_type == "MESH":
        block.property_unset("curved_world_heightmap")
        if rest := block.attributes.get(REST):
            block.attributes.remove(rest)
    elif block.is_property_set("curved_world_terrain"):
        if block.curved_world_terrain.show_layers:
            block.curved_world_terrain.show_layers = False
        block.property_unset("curved_world_terrain")


def _attribute_names(self: Any, _context: Any, _typed: str) -> list[str]:
    meshes = [obj for obj in self.id_data.all_objects if obj.type == "MESH"]
    meshes = [obj for obj in meshes if obj.curved_world.is_terrain] or meshes
    items = (item for obj in meshes for item in (*obj.data.color_attributes, *obj.vertex_groups))
    return sorted({item.name for item in items})


def _group(name: str, /, **members: Any) -> Any:
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": members})


def _image(name: str, description: str) -> Any:
    return PointerProperty(
        type=bpy.types.Image, name=name, description=description, update=_refresh
    )


_LIVE: dict[str, Any] = {"options": set(), "update": _refresh}

# fmt: off
_Mask = _group(
    "CurvedWorldMask",
    source=EnumProperty(
        name="Source", description="What says where this is", **_LIVE, items=[
            ("NONE", "None", "No mask. A layer without one takes what the other layers leave"),
            ("ATTRIBUTE", "Attribute", "A colour attribute, another attribute or a vertex group"),
            ("IMAGE", "Image", "An image in the render UV map, or from above if there is none"),
        ]),
    attribute=StringProperty(
        name="Attribute", description="A colour attribute, another attribute or a vertex group",
        search=_attribute_names, **_LIVE),
    image=_image("Image", "An image in the render UV map, or from above if there is none"),
    channel=EnumProperty(
        name="Channel", description="Which part of a colour is the mask", **_LIVE, items=[
            ("grey", "Grey", "The mean of red, green and blue"),
            ("red", "Red", ""), ("green", "Green", ""), ("blue", "Blue", ""),
            ("alpha", "Alpha", ""),
        ]),
    invert=BoolProperty(name="Invert", description="Swap black and white", **_LIVE),
)

_Layer = _group(
    "CurvedWorldLayer",
    name=StringProperty(name="Name", description="What the game calls this layer", options=set()),
    mask=PointerProperty(type=_Mask),
    colour=FloatVectorProperty(
        name="Colour", description="The layer's colour, which multiplies its albedo texture",
        subtype="COLOR", default=(1, 1, 1), min=0, max=1, **_LIVE),
    tiling=FloatProperty(
        name="Tiling", subtype="DISTANCE", default=4, min=1e-3, **_LIVE,
        description="The distance after which the textures repeat. A build fits it to a loop"),
    albedo=_image("Albedo", "The layer's colour texture"),
    normal=_image("Normal", "The layer's normal map, with green pointing up"),
    roughness=_image("Roughness", "The layer's roughness texture"),
    height=_image("Height", "The layer's height texture, for a game that blends layers by height"),
)

_Terrain = _group(
    "CurvedWorldTerrain",
    kind=EnumProperty(
        name="Export As", description="The form in which the terrain is exported", options=set(),
        items=[
            ("AUTO", "Automatic", "A heightfield if that loses nothing, and free-form otherwise"),
            ("HEIGHTFIELD", "Heightfield", "The ground as seen from above, with smooth normals"),
            ("FREEFORM", "Free-Form", "The mesh's own triangles, normals, materials and UV maps"),
        ]),
    holes=PointerProperty(type=_Mask),
    layers=CollectionProperty(type=_Layer),
    layer_index=IntProperty(name="Layer", description="The layer to edit", options=set()),
    show_layers=BoolProperty(
        name="Show Layers and Holes", options=set(), update=_toggled,
        description="Draw them on the terrain in Material Preview. A build is the same either way"),
    far_overlay=PointerProperty(
        type=bpy.types.Image, name="Far Map Overlay",
        description="An image over the whole zone, which each build lays over the fresh far map "
        "by its alpha"),
)

# An image holds each file, even a RAW one, so that Blender packs, finds and remaps it.
_File = _group("CurvedWorldFile", image=PointerProperty(type=bpy.types.Image))

_Heightmap = _group(
    "CurvedWorldHeightmap",
    files=CollectionProperty(type=_File, options={"HIDDEN"}),
    #: JSON, for `Settings.updated`.
    settings=StringProperty(options={"HIDDEN"}),
    samples=IntVectorProperty(size=2, options={"HIDDEN"}),
    faces=IntProperty(options={"HIDDEN"}),
    checksum=StringProperty(options={"HIDDEN"}),
    metres_per_unit=StringProperty(options={"HIDDEN"}),
)
# fmt: on

_CLASSES = (_Mask, _Layer, _Terrain, _File, _Heightmap)


def register() -> None:
    """Safe to repeat: the command line needs these whether or not the add-on is enabled."""
    if hasattr(bpy.types.Collection, "curved_world_terrain"):
        return
    for group in _CLASSES:
        bpy.utils.register_class(group)
    bpy.types.Collection.curved_world_terrain = PointerProperty(type=_Terrain)
    bpy.types.Mesh.curved_world_heightmap = PointerProperty(type=_Heightmap)
    undo_at_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    if not _Terrain.is_registered:
        return
    del bpy.types.Collection.curved_world_terrain
    del bpy.types.Mesh.curved_world_heightmap
    for group in reversed(_CLASSES):
        bpy.utils.unregister_class(group)
