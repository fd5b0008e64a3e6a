"""Exporting scattered instances, against the time that Blender takes to iterate them.

    python tests/benchmarks/bench_props.py [INSTANCES]...

The export is all that props add to a build: reading the scene, materials, and writing the files.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

import bpy  # noqa: E402
import numpy as np  # noqa: E402
from support.prop_scenes import box, material, scatter  # noqa: E402
from support.scenes import mesh_object, zone_with  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.blender import addon, sync  # noqa: E402
from curved_world_addon.blender.props.reading import read_props  # noqa: E402
from curved_world_addon.blender.terrain_objects import logic_space  # noqa: E402
from curved_world_addon.pipeline.job import ZoneJob  # noqa: E402
from curved_world_addon.pipeline.output import replacing  # noqa: E402
from curved_world_addon.pipeline.prop_stage import write_props  # noqa: E402
from curved_world_addon.terrain.chunking import plan_layout  # noqa: E402

SIDE = 1024
PLANET = api.Spherify(600, (SIDE / 2, SIDE / 2, 0))


def forest(count, follow):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    zone = zone_with(PLANET, terrain=False)[0]
    kinds = bpy.data.collections.new("Trees")
    for number in range(4):
        tree = box(kinds, f"Tree {'ABCD'[number]}", (2, 2, 4 + number))
        tree.data.materials.append(material(tree.name)[0])
    places = np.random.default_rng(0).uniform(0, (SIDE, SIDE, 40), (count, 3))
    scatter(mesh_object(zone, places), kinds, pick=True).curved_world.follow = follow
    sync.sync_scene(bpy.context.scene)
    return zone


def export(zone, depsgraph):
    ground = api.Heightfield.from_samples(np.zeros((2, 2)))
    layout = plan_layout(type(ground.grid)((SIDE, SIDE)), api.Settings())
    props = read_props(zone, [], depsgraph, [])
    source = api.ZoneSource("Forest", api.WarpStack([PLANET]), ground, props=props)
    with tempfile.TemporaryDirectory() as folder, replacing(Path(folder)) as output:
        job = ZoneJob(source, layout, api.Settings(), output, "forest", print)
        write_props(job, lambda share: None)
        output.commit([job.record])


def iterate(_zone, depsgraph):
    return [instance.matrix_world.copy() for instance in depsgraph.object_instances]


def timed(work, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def main(counts):
    addon.register()
    for count in counts:
        for follow in ("AUTO", "DEFORM"):
            zone = forest(count, follow)
            with logic_space([]) as depsgraph:
                runs = [[timed(w, zone, depsgraph) for w in (export, iterate)] for _ in range(5)]
                tracemalloc.start()
                export(zone, depsgraph)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
            ours, peer = np.min(runs, axis=0)
            print(
                f"{count:,} {follow}: export {ours[0]:.3f} s (CPU {ours[1]:.3f}, first run "
                f"{runs[0][0][0]:.3f}), iterating {peer[0]:.3f} s (CPU {peer[1]:.3f}), ratio "
                f"{ours[0] / peer[0]:.2f} (CPU {ours[1] / peer[1]:.2f}), peak {peak / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [200_000, 2_000_000])
