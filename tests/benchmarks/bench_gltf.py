"""Writing a heightmap's chunks as .glb files, against Blender's own glTF exporter.

    python tests/benchmarks/bench_gltf.py HEIGHTMAP

Both write every LOD of every chunk, with normals and two UV maps. Ours also reads and decodes the
export, and flushes a file for each chunk to disk. Blender is given the meshes ready in its scene,
and writes one file.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import bpy  # noqa: E402
import numpy as np  # noqa: E402

from curved_world_addon import api  # noqa: E402


def add_object(lod):
    triangles = np.concatenate([lod.triangles, lod.skirt_triangles])
    mesh = bpy.data.meshes.new("LOD")
    mesh.from_pydata(lod.positions.tolist(), [], triangles.tolist(), shade_flat=False)
    for uv in (lod.uv, lod.tile_uv):
        mesh.uv_layers.new().uv.foreach_set("vector", uv[triangles].astype(np.float32).ravel())
    mesh.normals_split_custom_set_from_vertices(lod.normals.tolist())
    bpy.context.collection.objects.link(bpy.data.objects.new("LOD", mesh))


def best_of(count, work, out):
    """Seconds on the clock and on the processor, and megabytes."""
    runs = []
    for _ in range(count):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        start = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return *np.min(runs, axis=0), sum(path.stat().st_size for path in out.rglob("*.glb")) / 1e6


def main(heightmap, scratch):
    world, out = scratch / "world", scratch / "out"
    api.build(heightmap, world, only=["chunks"], height_range=(0, 655.35), bend=2000)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    lods = [lod for chunk in api.open_world(world).zones[0].chunks for lod in chunk.lods]
    for lod in lods:
        add_object(lod)
    print(f"{len(lods):,} meshes, {sum(len(lod.triangles) for lod in lods):,} triangles")
    file = str(out / "all.glb")
    peer = best_of(2, lambda: bpy.ops.export_scene.gltf(filepath=file), out)
    rows = {"Blender": peer}
    rows["flat"] = best_of(3, lambda: api.export_gltf(world, out), out)
    rows["warped"] = best_of(3, lambda: api.export_gltf(world, out, warped=True), out)
    for name, (seconds, processor, size) in rows.items():
        print(
            f"{name:8}{seconds:6.2f} s ({peer[0] / seconds:4.1f} times as fast), "
            f"{processor:6.2f} s of CPU ({peer[1] / processor:4.1f}), {size:.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
