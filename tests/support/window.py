"""Drives the sidebar as an author would, inside a real Blender window.

After `--` come a scratch folder and, from sidebar_pictures.py, the word `pictures`.
"""

import os
import signal
import sys
import time
import traceback
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from curved_world_addon.blender import addon, scene  # noqa: E402
from curved_world_addon.blender.demo import write_demo_blend  # noqa: E402
from curved_world_addon.blender.ui import build_operators, panels  # noqa: E402
from support import scenes, terrains  # noqa: E402

SCRATCH = Path(sys.argv[sys.argv.index("--") + 1])
PICTURES = sys.argv[-1] == "pictures"


def view():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    return window, area, next(region for region in area.regions if region.type == "UI")


def run(operator, *arguments, **properties):
    window, area, region = view()
    with bpy.context.temp_override(window=window, area=area, region=region):
        return operator(*arguments, **properties)


def press(key, x=400, y=400):
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        view()[0].event_simulate(kind, value, x=x, y=y)
        yield


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        yield


def open_tab():
    yield
    run(setattr, view()[1].spaces.active, "show_region_ui", True)
    yield from until(lambda: view()[2].active_panel_category not in ("", "UNSUPPORTED"))
    view()[2].active_panel_category = "Curved World"
    view()[2].tag_redraw()
    yield


def picture(name):
    """Says what to photograph, and holds still until that is done."""
    if PICTURES:
        area = view()[1]
        for _ in range(4):
            area.tag_redraw()
            yield
        top = view()[0].height - area.y - area.height
        print(f"\npicture {name} {area.width}x{area.height}+{area.x}+{top}", flush=True)
        sys.stdin.readline()


def session():
    yield from press("ESC")  # the splash screen
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from open_tab()
    heights = terrains.hills(257, relief=18000, wavelength=110) + 12000
    heights.astype("<u2").tofile(SCRATCH / "hills.r16")
    run(bpy.ops.curved_world.import_heightmap, filepath=str(SCRATCH / "hills.r16"))
    run(bpy.ops.curved_world.add_kernel, shape="bend")
    yield
    scenes.assert_drawn_under(scene.read_level().zones[0].stack, bpy.data.objects["hills"])
    yield from picture("sidebar")

    bpy.context.scene.curved_world.output = str(SCRATCH / "world")
    for cancel in (lambda: press("ESC"), lambda: run(bpy.ops.curved_world.cancel_build)):
        assert run(bpy.ops.curved_world.build, "INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        build_operators.state.job._process.send_signal(signal.SIGSTOP)  # so that it cannot finish
        yield
        yield from cancel()
        yield from until(lambda: not view()[0].modal_operators)
        assert build_operators.state.outcome == "cancelled"
    run(bpy.ops.curved_world.build, "INVOKE_DEFAULT")
    yield from until(lambda: not view()[0].modal_operators)
    assert build_operators.state.outcome == "done", build_operators.state.message

    # What has not been drawn yet: another kind of kernel, in error, in a following zone.
    run(bpy.ops.curved_world.add_kernel, shape="torus")
    scenes.set_value(bpy.data.objects["Torus"], "minor_radius", 0.0)
    bpy.data.collections["Zone"].curved_world.mode = "FOLLOWING"
    view()[2].tag_redraw()
    yield

    if PICTURES:
        write_demo_blend(SCRATCH / "demo.blend")
        bpy.ops.wm.open_mainfile(filepath=str(SCRATCH / "demo.blend"))
        yield from open_tab()
        run(bpy.ops.curved_world.build, "INVOKE_DEFAULT")
        yield from until(lambda: build_operators.state.share > 0.2)
        build_operators.state.job._process.send_signal(signal.SIGSTOP)
        yield from picture("sidebar-demo")
        build_operators.stop_build()
        yield from until(lambda: not view()[0].modal_operators)
    addon.unregister()
    yield


def advance(steps=session()):  # noqa: B008
    status = 0
    try:
        next(steps)
        return 0.2
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
        status = 1
    build_operators.stop_build()
    sys.stdout.flush()
    os._exit(status)


if not PICTURES:
    panels.CURVED_WORLD_PT_settings.bl_options = set()  # open, so that it is drawn
addon.register()
bpy.app.timers.register(advance, first_interval=1, persistent=True)
