"""What an object means to the fog and the PVS, kept as `curved_world_sight` on it."""

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from .. import properties

NAME = "curved_world_sight"
#: An object with one of these parts only marks the ground, and is not exported.
AREAS = ("EXPLORED", "WALKABLE")
_FIXED: dict[str, Any] = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}
_LENGTH: dict[str, Any] = {"min": 0, "max": 1e8, "subtype": "DISTANCE", **_FIXED}

# fmt: off
_MEMBERS = dict(  # noqa: C408
    part=EnumProperty(
        name="Part in Visibility", description="What it means to the fog of war and the PVS",
        **_FIXED, items=[
            ("NONE", "None", "It has no part in the fog or the PVS"),
            ("VIEWER", "Viewer", "It clears the fog round it, and faces along its Y axis"),
            ("OBSTACLE", "Obstacle", "It blocks viewers' sight, and so does all that it instances"),
            ("EXPLORED", "Explored Area", "The ground there starts explored. It is not exported"),
            ("WALKABLE", "Walkable Area", "The PVS is baked only over such areas. It is not "
                "exported"),
        ]),
    radius=FloatProperty(
        name="Sight Radius", description="How far it sees", default=20, **_LENGTH),
    eye_height=FloatProperty(
        name="Viewer's Eye Height", default=1.7, **_LENGTH,
        description="Height of its eye over the ground, where hills block sight"),
    shape=EnumProperty(
        name="Sight Shape", description="The ground that it could see", **_FIXED, items=[
            ("CIRCLE", "Circle", "It sees all round"),
            ("CONE", "Cone", "It sees within an angle ahead"),
            ("RECTANGLE", "Rectangle", "It sees a strip ahead, as long as its radius"),
        ]),
    angle=FloatProperty(
        name="Cone Angle", description="The whole angle of its cone", subtype="ANGLE",
        default=math.pi / 2, min=0, max=math.tau, **_FIXED),
    width=FloatProperty(
        name="Strip Width", default=4, **_LENGTH,
        description="Width of a viewer's rectangle, or of the strip along an open curve"),
)
# fmt: on
SightProperties: Any = type(
    "CurvedWorldSight", (bpy.types.PropertyGroup,), {"__annotations__": _MEMBERS}
)


def of(obj: Any) -> Any:
    return getattr(obj, NAME)


def part_of(obj: Any) -> str:
    """Safe before `register`."""
    return str(of(obj).part) if hasattr(obj, NAME) else "NONE"


def only_marks(obj: Any) -> bool:
    """Whether it is an area. A marked terrain may be one too, and is still drawn."""
    return part_of(obj) in AREAS and not obj.curved_world.is_terrain


def register() -> None:
    properties.attach_to_objects(NAME, SightProperties, unregister)


def unregister() -> None:
    properties.detach_from_objects(NAME, SightProperties, unregister)
