"""The light bake against stock Cycles bakes of the same scene, at the same error.

python tests/benchmarks/bench_light.py TERRAIN.r16 [--size 2048] [--density 1]

Errors are root mean squares over a random sample of patches, as shares of the mean light. Texels
inside props do not count: they are never seen, and we fill them from outside. The stock bake is
timed on those patches, and its time is scaled to the whole map. Both sides bake the ground only:
the props shade it, but get no lightmaps of their own. Where our error is less than the stock bake
reaches, the ratios are lower bounds.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import bpy
import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.lighting import add_sun, diffuse, light_at, set_sky  # noqa: E402
from support.prop_scenes import add, box  # noqa: E402
from support.scenes import add_terrain  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.bakes.ground import crossed, ground_normals  # noqa: E402
from curved_world_addon.blender import addon  # noqa: E402
from curved_world_addon.blender.scene import read_level  # noqa: E402
from curved_world_addon.pipeline import atlas_stage  # noqa: E402
from curved_world_addon.pipeline.reporting import Reporter  # noqa: E402
from curved_world_addon.terrain.heightfield import Heightfield  # noqa: E402

PATCH = 32  # texels a side
CONVERGED = 1024  # samples
PEER_SAMPLES = (32, 256)
SQUARE_METRES_A_PROP = 1500


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


class LightTimer(Reporter):
    start = stop = None

    def progress(self, stage, share):
        if stage == "Baking light":
            self.stop = clocks()
            self.start = self.stop if self.start is None else self.start


def make_scene(heights, rng):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon.register()
    scene = bpy.context.scene
    ground = add_terrain(scene.collection, heights)
    ground.data.materials.append(diffuse((0.25, 0.3, 0.15)))
    house = box(scene.collection, at=(0, 0, heights.min() - 10))
    house.data.materials.append(diffuse((0.6, 0.5, 0.4)))
    for x, y in rng.integers(0, len(heights), (heights.size // SQUARE_METRES_A_PROP, 2)):
        turn, size = (0, 0, rng.uniform(0, 6.3)), rng.uniform((1, 1, 4), (6, 6, 12))
        at = x, y, heights[y, x] - 2
        add(scene.collection, "House", house.data, at, rotation_euler=turn, scale=size)
    add_sun(scene.collection, elevation=12, bearing=230, strength=4)
    set_sky((0.15, 0.2, 0.3))
    return ground


def stock_baker(ground, corners, side):
    """Gives `bake`, over a row of patches with south-west `corners` and `side` cells each way."""
    mesh, scene = ground.data, bpy.context.scene
    vertices, positions = (
        np.empty(len(mesh.loops), np.int32),
        np.empty((len(mesh.vertices), 3), "f"),
    )
    mesh.loops.foreach_get("vertex_index", vertices)
    mesh.vertices.foreach_get("co", positions.ravel())
    xy = positions[vertices, :2].reshape(-1, 4, 2)
    uv, patches = np.full(xy.shape, -1, np.float32), xy.mean(axis=1) // side
    for number, corner in enumerate(corners):
        own = (patches == corner // side).all(axis=1)
        uv[own] = ((xy[own] - corner) / side + (number, 0)) / (len(corners), 1)
    mesh.uv_layers.new().uv.foreach_set("vector", uv.ravel())
    nodes = mesh.materials[0].node_tree.nodes
    nodes.active = target = nodes.new("ShaderNodeTexImage")
    scene.render.engine, bpy.context.view_layer.objects.active = "CYCLES", ground
    ground.select_set(True)

    def bake(samples, is_reference=False):
        size = PATCH * len(corners), PATCH
        target.image = bpy.data.images.new("Stock", *size, float_buffer=True)
        scene.cycles.samples, scene.cycles.seed = samples, int(is_reference)
        scene.cycles.use_adaptive_sampling = not is_reference
        start = clocks()
        bpy.ops.object.bake(type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"})
        spent = clocks() - start
        return np.reshape(target.image.pixels, (PATCH, -1, 4))[..., :3], spent

    return bake


def in_the_open(points):
    """Which of (..., 3) are inside no house."""
    is_open = np.ones(points.shape[:-1], bool)
    for house in (obj for obj in bpy.context.scene.objects if obj.name.startswith("House")):
        inverse = np.array(house.matrix_world.inverted())
        own = points @ inverse[:3, :3].T + inverse[:3, 3]
        is_open &= (np.abs(own - (0, 0, 0.5)) > 0.5).any(axis=-1)
    return is_open


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terrain", type=Path)
    parser.add_argument("--size", type=int, default=2048, help="texels along the lightmap")
    parser.add_argument("--density", type=int, default=1, choices=(1, 2, 4))
    parser.add_argument("--patches", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    samples, rng = np.fromfile(given.terrain, "<u2"), np.random.default_rng(given.seed)
    cells, side, count = given.size // given.density, PATCH // given.density, given.size // PATCH
    heights = samples.reshape(math.isqrt(len(samples)), -1)[: cells + 1, : cells + 1] / 100
    ground = make_scene(heights, rng)
    chosen = rng.choice(count**2, given.patches, replace=False)
    corners = np.stack(np.divmod(chosen, count), axis=1) * side
    middles = (np.stack(np.mgrid[:PATCH, :PATCH][::-1], axis=-1) + 0.5) / given.density

    no_atlases = mock.patch.object(atlas_stage, "bake_atlases", return_value={})
    with tempfile.TemporaryDirectory() as folder, no_atlases:
        timer, chosen = LightTimer(), {"light_density": given.density, "probe_spacing": 0}
        api.build(read_level(), folder, only=["lightmaps"], reporter=timer, **chosen)
        zone = api.open_world(folder).zones[0]
        ours = np.hstack([light_at(zone, middles + corner) for corner in corners])
    our_time, chunks = timer.stop - timer.start, len(zone.chunks)

    # The normals that the export has, in place of Blender's smoother ones.
    normals = ground_normals(Heightfield.from_samples(heights), crossed([np.arange(cells + 1)] * 2))
    custom = ground.data.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT")
    custom.data.foreach_set("vector", normals.ravel())
    bake = stock_baker(ground, corners, side)
    truth, reference_time = bake(CONVERGED, True)
    loading = bake(1)[1]
    stock = [bake(n) for n in PEER_SAMPLES]
    xy = np.hstack([middles + corner for corner in corners])
    seen = in_the_open(np.dstack([xy, Heightfield.from_samples(heights).surface(xy)]))

    def error(image, reference):
        return np.sqrt(np.mean((image - reference)[seen] ** 2)) / reference[seen].mean()

    print(f"{np.count_nonzero(~seen)} of {seen.size} texels are inside props, and do not count")
    few, many = (error(image, truth) for image, _ in stock)
    # Samples and time go as powers of the error. Adaptive sampling saves time only with many.
    along = min(math.log(few / error(ours, truth)) / math.log(few / many), 1)
    needed = PEER_SAMPLES[0] * (PEER_SAMPLES[1] / PEER_SAMPLES[0]) ** along
    shortest = (reference_time - loading) / CONVERGED * PEER_SAMPLES[0]
    longest = np.maximum(stock[1][1] - loading, shortest)
    tracing = shortest * (longest / shortest) ** along * count**2 / given.patches

    print(f"{given.size}² texels in {chunks} chunks; {given.patches} patches of {PATCH}² compared")
    print(f"ours: {our_time[0]:.1f} s ({our_time[1]:.1f} CPU s), error {error(ours, truth):.2%}")
    print(f"stock: error {few:.2%} and {many:.2%} at {PEER_SAMPLES} samples, timed at {needed:.0f}")
    for label, spent in (("a chunk at a time", chunks * loading), ("all at once", loading)):
        total = tracing + spent
        wall, cpu = total / our_time
        print(f"stock, {label}: {total[0]:.0f} s. We are {wall:.1f}× as fast ({cpu:.1f}× by CPU)")
    addon.unregister()


if __name__ == "__main__":
    main()
