"""Slicing a sculpted mesh into 64 chunks with four LODs, against bmesh bisect and Decimate.

python tests/benchmarks/bench_freeform.py [--triangles N] [--peer] [--quality]

--peer takes a minute or more. --quality compares triangle counts at equal measured error.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.distances import hausdorff  # noqa: E402
from support.sculpts import sculpt  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.formats.mesh import write_freeform_chunk  # noqa: E402
from curved_world_addon.terrain.chunking import plan_layout  # noqa: E402
from curved_world_addon.terrain.freeform.chunking import mesh_freeform  # noqa: E402


def timed(name, job):
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU", flush=True)
    return wall, result


def ours(terrain, *kernels):
    layout = plan_layout(terrain.grid, api.Settings(lod_count=4, chunk_size=128))
    return mesh_freeform(terrain, api.WarpStack(kernels), layout)


def as_blender_mesh(terrain):
    import bpy

    mesh = bpy.data.meshes.new("terrain")
    mesh.from_pydata(terrain.positions.tolist(), [], terrain.triangles.tolist())
    mesh.uv_layers.new().uv.foreach_set("vector", terrain.attributes["uv:map"].ravel())
    return mesh


def decimated(mesh, ratio):
    import bpy

    holder = bpy.data.objects.new("chunk", mesh)
    bpy.context.scene.collection.objects.link(holder)
    holder.modifiers.new("lod", "DECIMATE").ratio = ratio
    result = bpy.data.meshes.new_from_object(
        holder.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    bpy.data.objects.remove(holder)
    return result


def bisected(mesh, low, size):
    """Chunks of 128 m, by halving along each axis in turn."""
    import bmesh
    import bpy

    if max(size) <= 128:
        return [mesh]
    axis = int(size[1] > size[0])
    normal, parts = np.eye(3)[axis], []
    half = size - size * normal[:2] / 2
    middle = low + half * normal[:2]
    for start, side in ((low, "clear_outer"), (middle, "clear_inner")):
        editable, part = bmesh.new(), bpy.data.meshes.new("part")
        editable.from_mesh(mesh)
        everything = [*editable.verts, *editable.edges, *editable.faces]
        bmesh.ops.bisect_plane(
            editable, geom=everything, plane_co=(*middle, 0), plane_no=normal, **{side: True}
        )
        editable.to_mesh(part)
        editable.free()
        parts += bisected(part, start, half)
    return parts


def quality():
    """One chunk with no locked border. Decimate's count is found by bisection."""
    terrain = sculpt(88, 128)
    mesh, source = as_blender_mesh(terrain), terrain.positions[terrain.triangles]
    for lod in ours(terrain)[0].lods:
        error, low, high = hausdorff(source, lod.positions[lod.triangles]), 0.02, 1.0
        for _ in range(6):
            ratio = (low * high) ** 0.5
            peer = decimated(mesh, ratio)
            corners = np.array(
                [[peer.vertices[v].co[:] for v in p.vertices] for p in peer.polygons]
            )
            low, high = (low, ratio) if hausdorff(source, corners) <= error else (ratio, high)
        print(
            f"LOD {lod.level}: stated {lod.error:.3f} m, measured {error:.3f} m, "
            f"{len(lod.triangles):,} triangles; Decimate {high * len(source):,.0f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--quality", action="store_true")
    options = parser.parse_args()
    if options.quality:
        return quality()
    size = 128 * round(8 * (options.triangles / 1e6) ** 0.5)
    terrain = sculpt(round((options.triangles / 2) ** 0.5), size)
    seconds, chunks = timed("flat", lambda: ours(terrain))
    counts = [sum(len(chunk.lods[n].triangles) for chunk in chunks) for n in range(4)]
    stored = sum(len(data) for chunk in chunks for data in write_freeform_chunk(chunk).values())
    print(f"{len(chunks)} chunks, {counts} triangles, {stored / sum(counts):.1f} bytes each")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    timed("bend", lambda: ours(terrain, api.Bend(size, (size / 2, size / 2, 0))))
    if options.peer:
        mesh, ratios = as_blender_mesh(terrain), np.divide(counts, len(terrain.triangles))
        cutting, parts = timed("bisect", lambda: bisected(mesh, np.zeros(2), np.full(2, size)))
        reducing, _ = timed("Decimate", lambda: [decimated(p, r) for p in parts for r in ratios])
        print(f"{(cutting + reducing) / seconds:.2f}x as fast")


if __name__ == "__main__":
    main()
