"""The time to redraw after a change of radius, against Blender's own modifiers.

python tests/benchmarks/bench_modifier.py
"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support import scenes  # noqa: E402

from curved_world_addon.blender import addon  # noqa: E402
from curved_world_addon.warp.kernels import Bend, Spherify  # noqa: E402


def best_time(change):
    times = []
    for number in range(12):
        started = time.perf_counter()
        change(900.0 + number)
        bpy.context.view_layer.update()
        times.append(time.perf_counter() - started)
    return min(times)


def populate(collection, count, side):
    first = scenes.add_terrain(collection, np.zeros((side, side)))
    copies = [first.copy() for _ in range(count - 1)]
    for copy in copies:
        collection.objects.link(copy)
    return [first, *copies]


def ours(kernels, count, side):
    zone, empties, _ = scenes.zone_with(*kernels, terrain=False)
    populate(zone, count, side)
    return lambda radius: scenes.set_value(empties[0], "radius", radius)


def simple_deform(kernels, count, side):
    [obj] = populate(bpy.context.scene.collection, count, side)
    bend = obj.modifiers.new("Bend", "SIMPLE_DEFORM")
    bend.deform_method = "BEND"
    if len(kernels) > 1:
        obj.modifiers.new("Cast", "CAST")
    return lambda radius: setattr(bend, "angle", 1000 / radius)


def set_position(_kernels, count, side):
    tree = bpy.data.node_groups.new("Bare", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeSetPosition", "NodeGroupOutput"
    source, move, result = map(tree.nodes.new, kinds)
    tree.links.new(source.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], result.inputs[0])
    for obj in populate(bpy.context.scene.collection, count, side):
        obj.modifiers.new("Bare", "NODES").node_group = tree
    return lambda radius: setattr(move.inputs["Offset"], "default_value", (0, 0, radius))


def main():
    addon.register()
    for label, peer, *case in (
        ("1M vertices, Bend", simple_deform, [Bend(900)], 1, 1000),
        ("1M vertices, Bend and Spherify", simple_deform, [Bend(900), Spherify(2000)], 1, 1000),
        ("2,000 props, Bend", set_position, [Bend(900)], 2000, 10),
    ):
        times = []
        for set_up in (ours, peer):
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            times.append(best_time(set_up(*case)) * 1000)
        ratio = times[0] / times[1]
        print(f"{label}: {times[0]:.1f} ms, {peer.__name__} {times[1]:.1f} ms, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
