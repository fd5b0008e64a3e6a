"""What the overlay adds to one step of a dragged radius, against the modifier's own time.

python tests/benchmarks/bench_overlay.py [SAMPLES A SIDE]
"""

# ruff: noqa: E402

import sys
import time
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from support import scenes
from support.terrains import hills

from curved_world_addon.api import Bend, Spherify, Torus
from curved_world_addon.blender import addon, sync
from curved_world_addon.blender.viewport import watch


def milliseconds(work, *arguments):
    """Of processor time, on all threads."""
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


def measure(title, heights, *kernels):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    zone, [empty, *_], _ = scenes.zone_with(*kernels, terrain=False)
    scenes.add_terrain(zone, heights)
    sync.sync_scene(scene)
    bpy.context.view_layer.update()
    refresh, name = watch.overlay_of(scene).refresh, kernels[0].radius_names[0]
    for is_on in (False, True):
        scene.curved_world_view.show_grid = is_on
        first, steps = milliseconds(refresh, bpy.context, True), []
        for _ in range(5):
            modifier = milliseconds(scenes.set_value, empty, name, empty[name] * 1.01)
            steps.append(
                (modifier, *(milliseconds(refresh, bpy.context, s) for s in (False, True)))
            )
        modifier, dragged, settled = map(min, zip(*steps, strict=True))
        print(
            f"{title:14} grid {'on ' if is_on else 'off'}  modifier {modifier:4.0f} ms, overlay "
            f"{dragged:5.1f} ms ({dragged / modifier:.2f}×), on release {settled:3.0f} ms, "
            f"first {first:.0f} ms"
        )


if __name__ == "__main__":
    side = int(sys.argv[1]) if sys.argv[1:] else 1001
    ground, middle = hills(side, relief=side / 12), (side / 2, side / 2, 0)
    addon.register()
    measure("bend", ground, Bend(side / 2, middle))
    measure("torus", ground, Torus(side, side / 3, middle))
    measure(
        "dome on a bend", ground, Bend(side, middle), Spherify(side / 3, middle, range=side / 5)
    )
    measure("folded", ground, Bend(-side / 40, middle))
