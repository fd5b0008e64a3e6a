"""How an object is exported, kept as `curved_world_export` on it."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from .. import properties

NAME = "curved_world_export"
#: Those that the author sets.
CHOICES = ("collision", "distance", "static", "decal", "occluder")
_FIXED: dict[str, Any] = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}

# fmt: off
_MEMBERS = dict(  # noqa: C408
    collision=EnumProperty(
        name="Collision", description="What the game collides with", **_FIXED, items=[
            ("AUTO", "Automatic", "Its collision meshes, or else its faces. Scattered objects "
                "leave out see-through faces, such as leaves and grass"),
            ("MESH", "Mesh", "All of its faces"),
            ("CONVEX", "Convex Hull", "The smallest convex shape round it"),
            ("NONE", "None", "Nothing collides with it"),
        ]),
    distance=FloatProperty(
        name="Draw Distance", min=0, max=1e7, subtype="DISTANCE", **_FIXED,
        description="How far away it is drawn. Zero leaves that to the build's settings"),
    static=BoolProperty(
        name="Static", default=True, **_FIXED,
        description="It stays put in the game, so it may be merged with its neighbours. "
        "An animated object is never static"),
    decal=EnumProperty(
        name="Decal", description="Whether it is painted onto the ground's surface tiles",
        **_FIXED, items=[
            ("AUTO", "Automatic", "If it is static, flat and lies on the ground, as a road does"),
            ("YES", "Yes", "Paint it on from above, whatever its shape and height"),
            ("NO", "No", "Leave it out of the surface tiles"),
        ]),
    occluder=EnumProperty(
        name="Occluder", description="Whether the PVS may cull what is behind it", **_FIXED, items=[
            ("AUTO", "Automatic", "If it is large, static, closed and fully opaque"),
            ("NEVER", "Never", "For what the game will move, open, fade or destroy"),
        ]),
    marker_id=StringProperty(
        name="Marker ID", description="What the game knows this marker by, whatever its name",
        **_FIXED),
)
# fmt: on
ExportProperties: Any = type(
    "CurvedWorldExport", (bpy.types.PropertyGroup,), {"__annotations__": _MEMBERS}
)


def of(obj: Any) -> Any:
    return getattr(obj, NAME)


def register() -> None:
    properties.attach_to_objects(NAME, ExportProperties, unregister)


def unregister() -> None:
    properties.detach_from_objects(NAME, ExportProperties, unregister)
