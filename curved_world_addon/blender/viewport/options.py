"""What the view shows, kept in the .blend as `scene.curved_world_view`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from . import watch
from .shadings import SHADINGS


def _changed(_self: Any, _context: Any) -> None:
    watch.changes.revision += 1
    watch.redraw()


def _is_curve(_self: Any, obj: Any) -> bool:
    return obj.type == "CURVE"


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(
        name=name, description=description, default=default, options=set(), update=_changed
    )


# fmt: off
ViewOptions = type("CurvedWorldView", (bpy.types.PropertyGroup,), {"__annotations__": {
    "show_gizmos": _switch("Gizmos", "Show handles that move and shape the kernels", True),
    "show_origins": _switch(
        "Origins", "Show where the origins of the selected objects are in the curved level", True),
    "show_gaps": _switch("Gaps", "Show where neighbouring zones do not meet", True),
    "show_grid": _switch(
        "Warp Grid", "Show the flat level's grid as warped, coloured by how much it stretches"),
    "grid_spacing": FloatProperty(
        name="Spacing", description="The distance between grid lines. Zero chooses one",
        min=0, subtype="DISTANCE", options=set(), update=_changed),
    "show_up": _switch("Up Arrows", "Show which way is up on the warped ground"),
    "show_borders": _switch("Chunk Borders", "Show where a build cuts the terrain into chunks"),
    "show_bounds": _switch("Warped Bounds", "Show a box round each chunk's warped ground"),
    "path": PointerProperty(
        name="Path", description="A curve to show as a player's path, both flat and curved",
        type=bpy.types.Object, poll=_is_curve, update=_changed),
    "path_on_ground": _switch(
        "On Ground", "Put the path on the terrain. Turn this off for a bridge or a cave", True),
    "show_export": _switch(
        "Export Preview", "Show the last build, with its bakes or coloured by LOD from this view"),
    "export_shading": EnumProperty(
        name="Show", description="What is drawn on the exported terrain", options=set(),
        items=[(name, *shading[:2]) for name, shading in SHADINGS.items()], update=_changed),
    "export_exposure": FloatProperty(
        name="Exposure", description="Brighten the preview of the light, in stops",
        min=-20, max=20, soft_min=-6, soft_max=6, step=10, options=set(), update=_changed),
    "show_far_field": _switch(
        "Far Field", "Draw the far field in place of the chunks outside the near window"),
    "show_viewers": _switch(
        "Viewers' Shapes", "Outline the ground that each viewer could see", True),
    "show_fog": _switch(
        "Fog Overlay", "Show the fog of war on the ground, as a build would make it now"),
    "show_pvs": _switch(
        "PVS Overlay", "Show what the last build's PVS keeps and culls from one view cell"),
    "pvs_eye": EnumProperty(
        name="From", description="What picks the view cell", options=set(), update=_changed, items=[
            ("MOUSE", "Mouse", "The ground that the mouse pointer was last over"),
            ("CURSOR", "3D Cursor", "The ground at the 3D cursor"),
            ("CAMERA", "Camera", "The scene's camera, at its own height"),
        ]),
    "show_pvs_boxes": _switch("Boxes", "Show the boxes of chunks and of their props", True),
}})
# fmt: on


def register() -> None:
    bpy.utils.register_class(ViewOptions)
    bpy.types.Scene.curved_world_view = PointerProperty(type=ViewOptions)


def unregister() -> None:
    del bpy.types.Scene.curved_world_view
    bpy.utils.unregister_class(ViewOptions)
