"""Looking at the 3D view of the window that viewport_pictures.py starts, and dragging in it."""

import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

from curved_world_addon.blender import zones
from curved_world_addon.blender.viewport import watch

from .clicking import area, in_view, region, until, window

SCRATCH = Path(sys.argv[sys.argv.index("--") + 1])
PICTURES = sys.argv[-1] == "pictures"


def options():
    return bpy.context.scene.curved_world_view


def drawn_frames(count=2):
    for _ in range(count):
        area().tag_redraw()
        yield


def settled():
    yield from drawn_frames(1)
    yield from until(lambda: not bpy.app.timers.is_registered(watch._settle))
    yield from drawn_frames(1)


def photograph(*request):
    print("\nphotograph", *request, flush=True)
    sys.stdin.readline()


def screen():
    """The window's pixels as [y, x], from the bottom as Blender counts."""
    photograph("screen")
    pixels = np.fromfile(SCRATCH / "screen.rgb", np.uint8)
    return pixels.reshape(window().height, window().width, 3)[::-1].astype(int)


def picture(name):
    yield from settled()
    if PICTURES:
        view = area()
        top = window().height - view.y - view.height
        photograph(name, f"{view.width}x{view.height}+{view.x}+{top}")


def pixel_of(point):
    view = region("WINDOW")
    at = location_3d_to_region_2d(view, view.data, Vector(point))
    return round(view.x + at.x), round(view.y + at.y)


def colours_round(pixels, point, reach=4):
    x, y = pixel_of(point)
    return pixels[y - reach : y + reach + 1, x - reach : x + reach + 1].reshape(-1, 3)


def drag(start, offset, ending="LEFTMOUSE"):
    send, (x, y) = window().event_simulate, start
    for nudge in (2, 0):
        send("MOUSEMOVE", "NOTHING", x=x + nudge, y=y)
        yield
    send("LEFTMOUSE", "PRESS", x=x, y=y)
    yield
    for share in (0.3, 1):
        at = {"x": x + round(share * offset[0]), "y": y + round(share * offset[1])}
        send("MOUSEMOVE", "NOTHING", **at)
        yield
    if ending == "ESC":
        send("ESC", "PRESS", **at)
    send("LEFTMOUSE", "RELEASE", **at)
    yield from drawn_frames()


def look(target, distance, tilt=62, turn=65):
    space = area().spaces.active
    space.clip_start, space.clip_end = 0.5, 10_000
    space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False
    space.overlay.show_cursor = space.overlay.show_text = False
    view = space.region_3d
    view.view_location, view.view_distance = target, distance
    view.view_rotation = Euler(np.radians([tilt, 0, turn])).to_quaternion()


def stack():
    with in_view():
        return zones.preview_stack(bpy.data.collections["Zone"], bpy.context.view_layer.depsgraph)
