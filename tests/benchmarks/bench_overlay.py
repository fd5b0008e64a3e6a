"""One step of a viewer's drag under the fog overlay, against working the whole fog out again.

python tests/benchmarks/bench_overlay.py [SAMPLES_A_SIDE]      (needs bpy)
"""

# ruff: noqa: E402

import sys
import time
from pathlib import Path

import bpy
import numpy as np

sys.path[:0] = [str(Path(__file__).parents[n]) for n in (1, 2)]

from support import scenes
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.blender import addon, sync, zones
from curved_world_addon.blender.ui.base import select_only
from curved_world_addon.blender.viewport import watch
from curved_world_addon.visibility.fog.masks import fog_states


def milliseconds(work, *given):
    began = time.process_time()
    work(*given)
    return 1000 * (time.process_time() - began)


def main(side):
    context, rng = bpy.context, np.random.default_rng(0)
    zone, *_ = scenes.zone_with(api.Bend(side), terrain=False)
    zones.set_terrain(zone, scenes.add_terrain(zone, hills(side, relief=30, wavelength=120)))
    sync.sync_scene(context.scene)
    context.scene.curved_world_view.show_fog = True
    overlay, count = watch.overlay_of(context.scene), 0
    for total, has_hills in ((1, False), (1000, False), (1000, True)):
        context.scene.curved_world.settings.fog_hills = has_hills
        for _ in range(total - count):
            viewer = bpy.data.objects.new("Viewer", None)
            viewer.location.xy = rng.uniform(0.1, 0.8, 2) * side
            viewer.curved_world_sight.part, viewer.curved_world_sight.radius = "VIEWER", 64
            zone.objects.link(viewer)
        count = total
        select_only(context, viewer)
        first, steps = milliseconds(overlay.refresh, context, True), []
        for _ in range(15):
            viewer.location.x += 2
            context.view_layer.update()
            steps.append(milliseconds(overlay.refresh, context, False))
        [site] = overlay.sight.sites.values()
        whole = milliseconds(fog_states, site.source.fog.masks, sum(site.viewers.groups, ()))
        print(
            f"{total} viewers, hills {has_hills}: a step {np.median(steps):.1f} ms, all viewers "
            f"{whole:.1f} ms, settling {milliseconds(overlay.refresh, context, True):.0f} ms, "
            f"first {first:.0f} ms"
        )


if __name__ == "__main__":
    bpy.ops.wm.read_homefile(use_empty=True)
    addon.register()
    main(int(sys.argv[1]) if sys.argv[1:] else 1025)
    addon.unregister()
