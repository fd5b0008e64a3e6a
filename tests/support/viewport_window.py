"""Uses the gizmos and the overlay by mouse in a real Blender window, and looks at the screen.

viewport_pictures.py starts it and takes its photographs. After `--` come a scratch folder and
perhaps the word `pictures`.
"""

# ruff: noqa: E402

import os
import sys
import time
import traceback
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from curved_world_addon import api
from curved_world_addon.blender import addon, kernel_objects, sync, zones
from curved_world_addon.blender.demo import write_demo_blend
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.sight import panel as sight_panel
from curved_world_addon.blender.ui import far_overlay
from curved_world_addon.blender.ui.base import select_only
from curved_world_addon.blender.viewport import drawing, handles, overlay, panel, watch
from curved_world_addon.formats.png import linear, read_png, srgb
from curved_world_addon.guides.exported import lod_colour
from support import scenes, sight_window
from support.clicking import in_view, open_tab, press, region, until, window
from support.lit_exports import give_lightmaps
from support.terrains import hills
from support.textures import sample
from support.viewing import (
    PICTURES,
    SCRATCH,
    colours_round,
    drag,
    drawn_frames,
    look,
    options,
    photograph,
    picture,
    pixel_of,
    screen,
    settled,
    stack,
)


def is_red(colours):
    red, green, blue = colours.T
    return (red > 150) & (red > 1.5 * green) & (abs(green - blue) < 12)


def handle_at(name, kernel="Bend"):
    with in_view("WINDOW"):
        shown = handles.shown_handles(bpy.context)
    return next(
        pixel_of(h.position) for h in shown if h.key == (bpy.data.objects[kernel].session_uid, name)
    )


def new_level():
    y, x = np.mgrid[-120:121:2, -60:61:2]
    mountain = 44 * np.exp(-((x + 15) ** 2 + (y - 30) ** 2) / 500)
    zone, _, _ = scenes.zone_with(api.Bend(130), terrain=False)
    heights = hills(61, 121, relief=12, wavelength=40) + mountain
    scenes.add_terrain(zone, heights, spacing=(2, 2), origin=(-60, -120))
    zones.activate(bpy.context, zone)
    sync.sync_scene(bpy.context.scene)
    select_only(bpy.context, bpy.data.objects["Bend"])
    look((0, 32, -18), 340)
    bpy.ops.ed.undo_push()


def gizmos():
    yield from settled()
    x, y = start = handle_at("radius")
    assert np.abs(screen()[y, x] - (255, 199, 26)).max() < 8, "no yellow handle is drawn there"
    yield from drag(start, (-5, -40))
    assert 30 < bpy.data.objects["Bend"]["radius"] < 110
    scenes.assert_drawn_under(stack(), bpy.data.objects["Ground"])
    yield from press("Z", ctrl=True)
    assert bpy.data.objects["Bend"]["radius"] == 130
    yield from drawn_frames()
    yield from drag(handle_at("heading"), (0, 30), ending="ESC")
    assert bpy.data.objects["Bend"].rotation_euler.z == 0
    x, y = handle_at("centre")
    yield from drag((x, y), (30, -20))
    assert np.hypot(*np.subtract(handle_at("centre"), (x + 30, y - 20))) < 2
    yield from press("Z", ctrl=True)
    assert bpy.data.objects["Bend"].location.length == 0


def folds():
    peak, plain = (-15, 30, 44), (30, -10, 0)
    scenes.set_value(bpy.data.objects["Bend"], "radius", -36.0)
    options().show_gizmos = False
    look((0, 20, 36), 260, turn=80)
    yield from settled()
    pixels = screen()
    assert is_red(colours_round(pixels, stack().warp(peak))).any(), "no fold with the grid off"
    assert not is_red(colours_round(pixels, stack().warp(plain))).any()
    options().show_grid = options().show_gizmos = True
    yield from picture("fold")

    scenes.set_value(bpy.data.objects["Bend"], "radius", 130.0)
    look((0, 32, -18), 340)
    yield from settled()
    view = region("WINDOW")
    pixels = screen()[view.y + 150 : view.y + 600, view.x + 100 : view.x + 900].reshape(-1, 3)
    assert not is_red(pixels).any()
    assert ((pixels[:, 1] > 170) & (pixels[:, 0] < 90)).sum() > 2000, "no green lines"


def redraws_compute_nothing():
    def fail(*_, **__):
        raise AssertionError("a redraw computed something")

    kept = api.WarpStack.warp, overlay.Overlay.refresh, drawing.draw_shapes
    batches = []
    api.WarpStack.warp = overlay.Overlay.refresh = fail
    drawing.draw_shapes = lambda context, layers: (
        kept[2](context, layers),
        batches.append([layer.batches for layer in layers]),
    )
    for turn in (60, 70, 65):
        look((0, 32, -18), 340, turn=turn)
        yield from drawn_frames(1)
    api.WarpStack.warp, overlay.Overlay.refresh, drawing.draw_shapes = kept
    assert len(batches) >= 2
    assert batches[0][0] is batches[-1][0]


def props():
    options().show_grid = options().show_gizmos = False
    with in_view():
        bpy.ops.mesh.primitive_cone_add(radius1=5, depth=18, location=(30, 90, 0))
    for vertex in bpy.data.objects["Cone"].data.vertices:
        vertex.co.z += 9
    select_only(bpy.context, bpy.data.objects["Bend"])
    yield from settled()
    yield from press("LEFTMOUSE", *pixel_of(stack().warp((30, 90, 10))))
    assert bpy.data.objects["Cone"].select_get()
    yield from settled()
    dot = colours_round(screen(), stack().warp((30, 90, 0)), reach=1)
    assert np.abs(dot - (255, 161, 41)).max() < 8, "no dot at the warped origin"

    goal = (45, -30, read_level().zones[0].terrain.height_at([45, -30]))
    at = pixel_of(stack().warp(goal))
    yield from press("D", *at, shift=True, alt=True)
    yield from press("LEFTMOUSE", *at)
    assert (bpy.data.objects["Cone"].location - Vector(goal)).length < 1
    assert not window().modal_operators


def everything_else():
    """Each other layer is drawn once, and a failure would print its traceback."""
    zone, scene = bpy.data.collections["Zone"], bpy.context.scene
    dome = kernel_objects.add_kernel(zone, api.Spherify(45, (0, -78, 0), range=36))
    scenes.set_value(bpy.data.objects["Bend"], "start", 25.0)
    select_only(bpy.context, bpy.data.objects["Bend"])
    dome.select_set(True)
    options().show_grid = options().show_gizmos = True
    yield from picture("grid")

    options().show_up = options().show_borders = options().show_bounds = True
    options().show_gizmos = False
    scene.curved_world.settings.chunk_size = "32"
    yield from picture("chunks")
    options().show_grid = False
    beyond = zones.new_zone(scene, "Beyond")
    scenes.add_terrain(beyond, hills(31, 16, 4), "Far", spacing=(4, 4), origin=(-60, 120))
    with in_view():
        bpy.ops.curve.primitive_bezier_circle_add()
    options().path = bpy.context.view_layer.objects.active
    options().path.scale = (40, 100, 1)
    yield from settled()
    assert {name.split()[0] for name in watch.overlay_of(scene).layers} >= {"gap", "path"}
    yield from picture("path")
    options().path = None
    bpy.data.batch_remove(
        [
            bpy.data.objects["Far"],
            beyond,
            bpy.data.objects["Cone"],
            bpy.data.objects["BézierCircle"],
        ]
    )


def export():
    scene = bpy.context.scene
    scene.curved_world.output = str(SCRATCH / "world")
    options().show_export = True
    yield from drawn_frames(3)
    assert "no export" in watch.overlay_of(scene).export.problem
    scenes.set_value(bpy.data.objects["Bend"], "radius", -220.0)
    api.build(read_level(), SCRATCH / "world", only=["chunks"], chunk_size=16, lod_distance=72)
    look((12, -20, 12), 150, tilt=72, turn=12)
    yield from settled()
    yield from until(lambda: not bpy.app.timers.is_registered(watch.redraw))
    shown = screen().reshape(-1, 3)[::7] + 1e-9
    hues = shown / np.linalg.norm(shown, axis=1, keepdims=True)
    levels = {mesh.level for mesh in watch.overlay_of(scene).export.meshes}
    assert len(levels) > 2
    for level in levels:
        colour = np.array(lod_colour(level)[:3])
        assert (hues @ colour > 0.997 * np.linalg.norm(colour)).sum() > 200, f"no LOD {level}"
    yield from picture("export")


def bakes():
    def light(x, y):
        return np.where(((x < 0) & (y < 0))[..., None], (6, 0.5, 0.1), (0.1, 0.4, 1))

    scene = bpy.context.scene
    options().show_grid, options().export_shading = False, "LIGHT"
    yield from drawn_frames()
    assert "Tick Lightmaps" in watch.overlay_of(scene).export.advice[0]
    zone = give_lightmaps(SCRATCH / "world", light)
    look(zone.stack.warp([0, 0, 0]), 250, tilt=0)
    yield from settled()
    yield from until(lambda: not bpy.app.timers.is_registered(watch.redraw))
    shown = screen()
    for xy in np.array([(-20, -30), (20, -30), (-15, 30)]):
        point = zone.stack.warp([*xy, zone.height_at([xy])[0]])
        expected = 255 * srgb(1 - np.exp(-0.5 * light(*xy)))
        seen = np.median(colours_round(shown, point), axis=0)
        assert abs(seen - expected).max() < 3, (xy, seen, expected)


def overlay_paint():
    options().show_export = False
    api.build(read_level(), SCRATCH / "world", only=["surface"], surface_density=1)
    far_map = read_png(api.open_world(SCRATCH / "world").zones[0].surface.far_map)
    with in_view():
        bpy.ops.curved_world.paint_far_overlay()
    editor = bpy.context.window_manager.windows[1]
    yield from until(lambda: not bpy.app.timers.is_registered(far_overlay._fit_to_view))
    yield from drawn_frames()
    [canvas] = [part for part in editor.screen.areas[0].regions if part.type == "WINDOW"]
    x, y = canvas.view2d.view_to_region(0.8, 0.8)
    yield from press("LEFTMOUSE", canvas.x + x, canvas.y + y, into=editor)
    image = editor.screen.areas[0].spaces[0].image
    assert image.size[:] == far_map.shape[1::-1]
    alpha = np.reshape(image.pixels[:], (*far_map.shape[:2], 4))[..., 3]
    assert (sample(alpha[..., None], [(0.8, 0.8), (0.1, 0.1)]).ravel() > 0.3).tolist() == [1, 0]
    image.pixels = (1, 0, 0, 0.5) * alpha.size
    image.update()
    canvas.tag_redraw()
    yield from drawn_frames()
    x, y = canvas.view2d.view_to_region(0.1, 0.1)
    shown = screen()[editor.y + canvas.y + y, editor.x + canvas.x + x]
    expected = 255 * srgb((linear(sample(far_map, [(0.1, 0.1)])[0] / 255) + (1, 0, 0)) / 2)
    assert abs(shown - expected).max() < 6, (shown, expected)
    with bpy.context.temp_override(window=editor):
        bpy.ops.wm.window_close()


def baked_demo():
    write_demo_blend(SCRATCH / "demo.blend")
    bpy.ops.wm.open_mainfile(filepath=str(SCRATCH / "demo.blend"), load_ui=False)
    yield
    api.build(read_level(), SCRATCH / "world", only=["lightmaps", "surface"])
    options().show_export, options().export_shading, options().show_gizmos = True, "LIT", False
    look((0, 40, 15), 150, tilt=68, turn=-12)
    yield from settled()
    yield from until(lambda: not bpy.app.timers.is_registered(watch.redraw))
    yield from picture("bakes")


def session():
    bpy.context.preferences.view.show_tooltips = False
    yield from press("ESC")  # the splash screen
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from open_tab("Curved World")
    with in_view():
        new_level()
    parts = gizmos, folds, redraws_compute_nothing, props, everything_else, export
    parts += bakes, overlay_paint, sight_window.fog, sight_window.pvs
    for part in (*parts, *[baked_demo] * PICTURES):
        began = time.monotonic()
        yield from part()
        print(
            f"{part.__name__}: {time.monotonic() - began:.1f} s, CPU {time.process_time():.1f} s",
            flush=True,
        )
    addon.unregister()
    yield from drawn_frames()


def advance(steps=session()):  # noqa: B008
    status = 0
    try:
        next(steps)
        return 0.03
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
        photograph("screen")  # to look at afterwards
        status = 1
    sys.stdout.flush()
    os._exit(status)


panel.CURVED_WORLD_PT_view.bl_order = -1  # at the top and open, so that all of it is drawn
sight_panel.CURVED_WORLD_PT_sight.bl_order = 0  # over it, once there is something to show
sight_panel.CURVED_WORLD_PT_sight.poll = classmethod(
    lambda _cls, _context: "Viewer" in bpy.data.objects
)
for part in (*panel.CLASSES, *sight_panel.CLASSES[2:]):
    part.bl_options = set()
bpy.context.preferences.system.viewport_aa = "FXAA" if PICTURES else "OFF"
addon.register()
bpy.app.timers.register(advance, first_interval=1, persistent=True)
