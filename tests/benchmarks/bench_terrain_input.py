"""Times making and reading terrain meshes, beside Blender's own ways of doing the same.

python tests/benchmarks/bench_terrain_input.py [SAMPLES_A_SIDE]
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import bpy
import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.terrains import hills  # noqa: E402

from curved_world_addon.blender import addon  # noqa: E402
from curved_world_addon.blender.scene import read_level  # noqa: E402


def timed(label, work, memory=False):
    start = time.process_time()
    result = work()
    line = f"{label:44}{time.process_time() - start:6.2f} s of CPU"
    if memory:
        tracemalloc.start()
        work()
        line += f", {tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB of arrays"
        tracemalloc.stop()
    print(line, flush=True)
    return result


def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def main(side, folder):
    addon.register()
    path = folder / "hills.r16"
    (hills(side, relief=20000, wavelength=700) + 30000).astype("<u2").tofile(path)
    for form in ("PREVIEW", "MESH"):
        empty_file()
        options = {"filepath": str(path), "form": form}
        timed(
            f"import {side}² as {form}",
            lambda o=options: bpy.ops.curved_world.import_heightmap(**o),
        )
        timed("  read it", read_level, memory=True)
    empty_file()
    cells = {"x_subdivisions": side - 1, "y_subdivisions": side - 1}
    timed("Blender's Add Grid, at that size", lambda: bpy.ops.mesh.primitive_grid_add(**cells))

    empty_file()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=707, y_subdivisions=707, size=700)
    mesh = bpy.context.object.data
    moved = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", moved)
    mesh.vertices.foreach_set("co", moved + np.sin(moved[::-1]) / 4)
    mesh.color_attributes.new("Colour", "BYTE_COLOR", "POINT")
    mesh.shade_smooth()
    timed("read 1M triangles with UVs and colours", read_level, memory=True)
    glb = str(folder / "peer.glb")
    timed("Blender's glTF exporter on them", lambda: bpy.ops.export_scene.gltf(filepath=glb))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 2049, Path(scratch))
