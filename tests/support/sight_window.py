"""The steps of viewport_window.py for the fog and the PVS. They start from its level."""

import bpy
import numpy as np

from curved_world_addon import api
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.viewport import watch

from . import scenes
from .clicking import in_view, press, until, window
from .viewing import (
    SCRATCH,
    colours_round,
    drawn_frames,
    look,
    options,
    picture,
    pixel_of,
    screen,
    settled,
    stack,
)


def _drawn(x, y):
    [site] = watch.overlay_of(bpy.context.scene).sight.sites.values()
    return stack().warp([x, y, site.ground.terrain.height_at([x, y])])


def _colours(*places):
    pixels = screen()
    return [np.median(colours_round(pixels, _drawn(*xy), reach=3), axis=0) for xy in places]


def _mark(part, add, location, scale):
    with in_view():
        add(location=location)
        bpy.context.active_object.scale = scale
        bpy.ops.curved_world.mark_sight(part=part)


def _add_viewer(x, y, **values):
    with in_view():
        bpy.ops.curved_world.add_viewer()
        viewer = bpy.context.active_object
    viewer.location = x, y, 6
    for name, value in values.items():
        setattr(viewer.curved_world_sight, name, value)


def fog():
    bpy.data.objects.remove(bpy.data.objects["Spherify"])
    scenes.set_value(bpy.data.objects["Bend"], "start", 0.0)
    scenes.set_value(bpy.data.objects["Bend"], "radius", 170.0)
    _mark("OBSTACLE", bpy.ops.mesh.primitive_cube_add, (5, -35, 0), (1, 9, 12))
    _mark("EXPLORED", bpy.ops.mesh.primitive_plane_add, (35, 30, -20), (12, 50, 1))
    _add_viewer(35, 10, shape="CONE", radius=55, angle=0.8)
    _add_viewer(-12, -35, radius=34)
    options().show_fog = True
    look((0, 22, -18), 250, tilt=38, turn=90)
    yield from settled()
    yield from picture("fog")
    start, goal, trail = (-25, -35), (38, -60), (35, -10)
    lit, dark, explored = _colours(start, goal, trail)
    assert lit.min() > dark.max() + 30, (lit, dark)
    assert explored[2] > explored[0] + 20, explored

    x, y = pixel_of(_drawn(-12, -35))
    yield from press("G", x, y)
    assert window().modal_operators
    x, y = pixel_of(_drawn(32, -55))
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield from drawn_frames()
    left, reached = _colours(start, goal)
    assert reached.min() > left.max() + 30, ("the fog did not follow the drag", left, reached)
    yield from press("ESC", x, y)


def pvs():
    scene = bpy.context.scene
    options().show_fog = options().show_viewers = False
    options().show_pvs = True
    _mark("WALKABLE", bpy.ops.mesh.primitive_plane_add, (0, -40, -20), (40, 55, 1))
    for name in ("Plane", "Plane.001"):
        bpy.data.objects[name].hide_set(True)
    api.build(read_level(), SCRATCH / "world", only=["chunks", "pvs"], chunk_size=16)
    yield from settled()
    overlay = watch.overlay_of(scene).sight.pvs
    x, y = pixel_of(_drawn(-20, -16))
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield from until(lambda: overlay.pointed and abs(overlay.pointed[1][:2] + (20, 16)).max() < 1)
    yield from drawn_frames()
    yield from picture("pvs")
    own, kept, culled = _colours((-20, -16), (-40, -34), (8, 88))
    assert own[:2].min() > own[2] + 80, own
    assert kept[1] > kept[[0, 2]].max() + 25, kept
    assert culled[2] > culled[1] + 25, culled
    options().show_pvs = False
    yield from drawn_frames()
    assert not watch._mouse_handlers
