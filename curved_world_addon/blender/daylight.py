"""Blender's startup lamp and grey world would bake a landscape black, so a level gets daylight."""

from typing import Any

import bpy
from bpy.app.translations import pgettext_data
from mathutils import Vector

from ..bakes.light import DEFAULT_SKY, DEFAULT_SUN, Sun

_STARTUP_PLACE, _STARTUP_WATTS, _STARTUP_GREY = Vector((4.076, 1.005, 5.904)), 1000, 0.0509


def _is_startup_lamp(obj: Any) -> bool:
    is_in_place = (obj.location - _STARTUP_PLACE).length < 0.01
    return is_in_place and (obj.data.type, obj.data.energy) == ("POINT", _STARTUP_WATTS)


def _startup_colour(world: Any) -> Any:
    """The socket of a world's colour, if that is as Blender starts."""
    nodes = world.node_tree.nodes if world and world.is_editable and world.node_tree else ()
    for node in nodes if len(nodes) == 2 else ():
        if node.type == "BACKGROUND" and node.inputs["Strength"].default_value == 1:
            colour = node.inputs["Color"]
            if all(abs(value - _STARTUP_GREY) < 1e-3 for value in colour.default_value[:3]):
                return colour
    return None


def shine_as(lamp: Any, sun: Sun) -> None:
    """Turns a sun lamp's object, and sets its light."""
    lamp.data.energy, lamp.data.angle = sun.irradiance.max(), sun.angle
    lamp.data.color = sun.colour / sun.colour.max()
    lamp.rotation_euler = Vector(sun.direction).to_track_quat("Z", "Y").to_euler()


def replace_startup_light(scene: Any) -> bool:
    """Makes a sun and a sky of the lamp and the world, unless the author has lit the scene."""
    lamps, sky = [obj for obj in scene.objects if obj.type == "LIGHT"], _startup_colour(scene.world)
    if not sky or len(lamps) > 1 or not all(map(_is_startup_lamp, lamps)):
        return False
    sky.default_value = *DEFAULT_SKY, 1
    name = pgettext_data("Sun")
    light = bpy.data.lights.new(name, "SUN")
    if not lamps:
        lamps.append(bpy.data.objects.new(name, light))
        scene.collection.objects.link(lamps[0])
    lamps[0].name, lamps[0].data = name, light
    shine_as(lamps[0], DEFAULT_SUN)
    return True
