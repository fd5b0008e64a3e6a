"""A new author's first level, by mouse and keyboard in a real Blender window.

After `--` come a scratch folder and, from sidebar_pictures.py, the word `pictures`.
"""

# ruff: noqa: E402

import os
import signal
import sys
import traceback
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from curved_world_addon.blender import addon
from curved_world_addon.blender.demo import write_demo_blend
from curved_world_addon.blender.ui import build_operators, seam_report
from support import scenes
from support.clicking import area, click, in_view, open_tab, press, until, window

SCRATCH = Path(sys.argv[sys.argv.index("--") + 1])
PICTURES = sys.argv[-1] == "pictures"


def picture(name):
    """Says what to photograph, and holds still until that is done."""
    if PICTURES:
        view = area()
        window().event_simulate("MOUSEMOVE", "NOTHING", x=view.x + 200, y=view.y + 300)
        for _ in range(3):
            view.tag_redraw()
            yield
        top = window().height - view.y - view.height
        print(f"\npicture {name} {view.width}x{view.height}+{view.x}+{top}", flush=True)
        sys.stdin.readline()


def seams():
    return [seam.differs.any() for seam in seam_report.joined_seams(bpy.context).values()]


def sculpt_a_hill_on_the_edge():
    mesh = bpy.data.objects["Terrain"].data
    for vertex in mesh.vertices:
        x, y, _ = vertex.co
        vertex.co.z += 14 * 2 ** -((x * x + (y - 314) ** 2) / 300)


def first_level():
    yield from click("preset(preset='ring')")
    assert seams() == [False]
    yield from picture("sidebar")
    options = bpy.context.scene.curved_world
    for shown in (False, True):
        yield from press("C", shift=True, alt=True)
        assert options.show_warp == shown

    yield from click("work_on_terrain(mode='SCULPT')")
    assert bpy.context.view_layer.objects.active.mode == "SCULPT"
    yield from click("work_on_terrain(mode='OBJECT')")
    sculpt_a_hill_on_the_edge()
    scenes.set_value(bpy.data.objects["Bend"], "radius", -140.0)
    yield from click("close_loop()")
    yield from picture("sidebar-seam")
    assert seams() == [True]
    yield from click("blend_edges()")
    assert seams() == [False]
    for redo, rough in ((False, True), (True, False)):
        yield from press("Z", ctrl=True, shift=redo)
        heights = scenes.logic_positions(bpy.data.objects["Terrain"])[:, 2].reshape(641, 97)
        assert (abs(heights[0] - heights[-1]).max() > 1) == rough


def hold_build():
    """Stops the build's process, so that it cannot finish before it is cancelled."""
    yield from until(lambda: build_operators.state.job)
    build_operators.state.job._process.send_signal(signal.SIGSTOP)
    yield


def building():
    bpy.context.scene.curved_world.stages.lightmaps = False  # slow, and tested elsewhere
    # The file is unsaved, so Build asks for a folder.
    yield from click("build()")
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2 and windows[1].screen.areas[0].spaces[0].params)
    chooser = windows[1].screen.areas[0].spaces[0].params
    assert (Path(chooser.directory.decode()), chooser.filename) == (SCRATCH, "world")  # its HOME
    yield
    yield from press("RET", 500, 300, into=windows[1])
    yield from hold_build()
    yield from click("cancel_build()", across=(0.83,))
    yield from until(lambda: not window().modal_operators)
    assert build_operators.state.outcome == "cancelled"

    yield from click("build()")
    yield from hold_build()
    yield from press("ESC")
    yield from until(lambda: not window().modal_operators)
    assert build_operators.state.outcome == "cancelled"
    assert not (SCRATCH / "world" / "world.json").exists()

    yield from click("build()")
    yield from until(lambda: not window().modal_operators)
    assert build_operators.state.outcome == "done", build_operators.state.message


def the_rest():
    """What has not been drawn yet: a kernel in error, a following zone, menus and Chinese."""
    with in_view():
        bpy.ops.curved_world.add_kernel(shape="torus")
    scenes.set_value(bpy.data.objects["Torus"], "minor_radius", 0.0)
    bpy.data.collections["Ring World"].curved_world.mode = "FOLLOWING"
    bpy.context.preferences.view.language = "zh_HANS"
    with in_view():
        bpy.ops.wm.call_panel(name="CURVED_WORLD_PT_settings")
    yield from press("ESC")
    for menu in ("CURVED_WORLD_MT_add", "CURVED_WORLD_MT_zone", "TOPBAR_MT_file_export"):
        with in_view("WINDOW"):
            bpy.ops.wm.call_menu(name=menu)
        yield from press("ESC")
    bpy.context.preferences.view.language = "en_US"


def gallery():
    bpy.context.scene.curved_world.property_unset("output")
    build_operators.state = build_operators.BuildState()
    for name in ("planet", "runner", "tunnel", "dome"):
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.collections])
        yield
        yield
        yield from click(f"preset(preset='{name}')")
        yield from picture(f"preset-{name}")
    write_demo_blend(SCRATCH / "demo.blend")
    bpy.ops.wm.open_mainfile(filepath=str(SCRATCH / "demo.blend"))
    yield
    yield from open_tab("Curved World")
    yield from click("build()")
    yield from until(lambda: build_operators.state.share > 0.2)
    yield from hold_build()
    yield from picture("sidebar-demo")
    yield from press("ESC")


def session():
    bpy.context.preferences.view.show_tooltips = False
    bpy.context.preferences.system.viewport_aa = "8" if PICTURES else "OFF"
    yield from press("ESC")  # the splash screen
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from open_tab("Curved World")
    for part in (first_level, building, the_rest, *[gallery] * PICTURES):
        yield from part()
    addon.unregister()
    yield


def advance(steps=session()):  # noqa: B008
    status = 0
    try:
        next(steps)
        return 0.03
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
        status = 1
    build_operators.stop_build()
    sys.stdout.flush()
    os._exit(status)


addon.register()
bpy.app.timers.register(advance, first_interval=1, persistent=True)
