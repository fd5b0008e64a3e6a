"""Meshing and the chunks stage against pymartini, Decimate and Blender's .glb.

python tests/benchmarks/bench_chunks.py TERRAIN.r16 [--decimate] [--glb]

TERRAIN.r16 is square, 2^n + 1 samples a side, in centimetres. --decimate takes some minutes.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pymartini import Martini

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.meshes import source_mesh  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.pipeline.inspection import summarise  # noqa: E402
from curved_world_addon.terrain.chunking import mesh_terrain, plan_layout  # noqa: E402


def best_times(jobs, rounds=7):
    """Each job's least wall time and its result. They take turns, so that noise hits all alike."""
    times, results = dict.fromkeys(jobs, np.inf), {}
    for _ in range(rounds):
        for name, job in jobs.items():
            results[name] = None
            started = time.perf_counter()
            results[name] = job()
            times[name] = min(times[name], time.perf_counter() - started)
    return times, results


def meshing(terrain):
    layout = plan_layout(terrain.grid, api.Settings())
    martini, single = Martini(len(terrain.heights)), terrain.heights.astype(np.float32)
    size = terrain.grid.size[0]
    centre = size / 2, size / 2, terrain.heights.mean()

    def peer():
        tile = martini.create_tile(single)
        return [tile.get_mesh(tolerance)[1].size // 3 for tolerance in layout.tolerances]

    def ours(*kernels):
        return lambda: mesh_terrain(terrain, api.WarpStack(kernels), layout)

    warped = {
        "bend": ours(api.Bend(600, centre)),
        "spherify": ours(api.Spherify(900, centre)),
        "torus": ours(api.Torus(1500, 600, centre)),
    }
    times, results = best_times({"pymartini": peer, "flat": ours(), **warped})
    counts = [sum(len(c.lods[n].triangles) for c in results["flat"]) for n in range(5)]
    speed = times["pymartini"] / times["flat"]
    print(f"meshing {times['flat']:.3f} s, pymartini {times['pymartini']:.3f} s: {speed:.2f}x")
    print("triangles over pymartini's, by LOD:", np.divide(counts, results["pymartini"]).round(2))
    for name in warped:
        print(f"under {name}: {times[name]:.3f} s, {times[name] / times['flat']:.2f}x flat")
    return counts


def blender_object(positions, triangles):
    import bpy

    mesh = bpy.data.meshes.new("mesh")
    mesh.from_pydata(positions.tolist(), [], triangles.tolist(), shade_flat=False)
    made = bpy.data.objects.new("mesh", mesh)
    bpy.context.scene.collection.objects.link(made)
    return made


def decimate_seconds(terrain, counts):
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    modifier = blender_object(*source_mesh(terrain)).modifiers.new("Decimate", "DECIMATE")
    started = time.perf_counter()
    for count in counts:
        modifier.ratio = count / (2 * terrain.holes.size)
        bpy.context.evaluated_depsgraph_get()
    return time.perf_counter() - started


def glb_bytes(zone, path):
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    for lod in (lod for chunk in zone.chunks for lod in chunk.lods):
        triangles = np.concatenate([lod.triangles, lod.skirt_triangles])
        layer = blender_object(lod.positions, triangles).data.uv_layers.new()
        layer.uv.foreach_set("vector", lod.tile_uv[triangles].ravel())
    bpy.ops.export_scene.gltf(filepath=str(path))
    return path.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terrain", type=Path)
    parser.add_argument("--decimate", action="store_true")
    parser.add_argument("--glb", action="store_true")
    arguments = parser.parse_args()
    samples = np.fromfile(arguments.terrain, "<u2")
    terrain = api.Heightfield.from_samples(
        samples.reshape(round(samples.size**0.5), -1)[::-1] / 100
    )
    counts = meshing(terrain)

    with tempfile.TemporaryDirectory() as scratch:

        def stage():
            out = tempfile.mkdtemp(dir=scratch)
            return api.build(arguments.terrain, out, only=["chunks"], height_range=(0, 655.35))

        times, results = best_times({"stage": stage}, rounds=3)
        print(f"chunks stage, read to files written: {times['stage']:.2f} s")
        world = api.open_world(results["stage"].folder)
        [summary] = summarise(world)["zones"]
        print(f"heights: {summary['height_bytes'] / samples.size:.3f} bytes a sample")
        if arguments.glb:
            ours = sum(lod["bytes"] for lod in summary["lods"])
            peer = glb_bytes(world.zones[0], Path(scratch) / "all.glb")
            print(f"meshes {ours:,} bytes, .glb {peer:,} bytes: {ours / peer:.3f}")
    if arguments.decimate:
        seconds = decimate_seconds(terrain, counts)
        print(f"five Decimate passes {seconds:.0f} s: {seconds / times['stage']:.0f}x")


if __name__ == "__main__":
    main()
