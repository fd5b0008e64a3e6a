"""The time to redraw after a change of radius, against Blender's own modifiers.

Also what the handlers cost, and the time to rebuild a group.

python tests/benchmarks/bench_modifier.py
"""

import sys
import time
from functools import partial
from pathlib import Path

import bpy
import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support import scenes  # noqa: E402
from support.terrains import hills  # noqa: E402

from curved_world_addon.blender import addon, sync  # noqa: E402
from curved_world_addon.warp.kernels import Bend, Spherify, Torus  # noqa: E402


def best_time(change, repeats=12):
    """Milliseconds on the clock, and of CPU."""
    times = []
    for number in range(repeats):
        started = np.array([time.perf_counter(), time.process_time()])
        change(500.0 + number)
        bpy.context.view_layer.update()
        times.append((time.perf_counter(), time.process_time()) - started)
    return np.min(times, axis=0) * 1000


def compare(label, *cases):
    """Each case is a name and a function that sets it up. The first is ours."""
    times = []
    for _, set_up in cases:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        times.append(best_time(set_up()))
    print(f"{label}: {times[0][0]:.1f} ms ({times[0][1]:.1f} of CPU)")
    for (name, _), peer in zip(cases[1:], times[1:], strict=True):
        clock, cpu = times[0] / peer
        print(f"    {name}: {peer[0]:.1f} ms ({peer[1]:.1f}), ratio {clock:.2f} ({cpu:.2f})")


def populate(collection, count, side):
    heights = hills(side, relief=83) if count == 1 else np.zeros((side, side))
    first = scenes.add_terrain(collection, heights)
    copies = [first.copy() for _ in range(count - 1)]
    for copy in copies:
        copy.curved_world.is_terrain = False
        collection.objects.link(copy)
    return [first, *copies]


def ours(kernels, count, side):
    zone, empties, _ = scenes.zone_with(*kernels, terrain=False)
    populate(zone, count, side)
    return partial(scenes.set_value, empties[0], kernels[0].radius_names[0])


def simple_deform(kernels, count, side):
    [obj] = populate(bpy.context.scene.collection, count, side)
    bend = obj.modifiers.new("Bend", "SIMPLE_DEFORM")
    bend.deform_method = "BEND"
    if len(kernels) > 1:
        obj.modifiers.new("Cast", "CAST")
    return lambda radius: setattr(bend, "angle", 1000 / radius)


def set_position(count, side, with_field=False):
    tree = bpy.data.node_groups.new("Bare", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeSetPosition", "NodeGroupOutput"
    source, move, result = map(tree.nodes.new, kinds)
    tree.links.new(source.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], result.inputs[0])
    if with_field:
        position, add = map(tree.nodes.new, ("GeometryNodeInputPosition", "ShaderNodeVectorMath"))
        tree.links.new(position.outputs[0], add.inputs[0])
        tree.links.new(add.outputs[0], move.inputs["Position"])
    for obj in populate(bpy.context.scene.collection, count, side):
        obj.modifiers.new("Bare", "NODES").node_group = tree
    return lambda radius: setattr(move.inputs["Offset"], "default_value", (0, 0, radius))


def handlers_and_rebuilds():
    def show(label, change, repeats=12):
        print("{}: {:.2f} ms ({:.2f} of CPU)".format(label, *best_time(change, repeats)))

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kernels = Bend(5000, start=1, ease=2, end=9), Spherify(3000, range=5), Torus(9000, 3000)
    zone, empties, _ = scenes.zone_with(*kernels, terrain=False)
    show(
        "Rebuilding three kernels",
        lambda n: scenes.set_value(empties[0], "side", 1 + int(n) % 2),
        4,
    )
    moved = populate(zone, 2000, 10)[-1]  # the first is the terrain
    show(
        "The same with 2,000 props",
        lambda n: scenes.set_value(empties[0], "side", 1 + int(n) % 2),
        4,
    )
    show("A pass over 2,000 props", lambda _: sync.sync_scene(bpy.context.scene), 4)
    spent = []
    handlers = bpy.app.handlers.depsgraph_update_post
    place = handlers.index(sync._after_update)

    def timed(scene, depsgraph):
        started = time.perf_counter()
        sync._after_update(scene, depsgraph)
        spent.append(time.perf_counter() - started)

    handlers[place] = timed
    show("Moving one of them", lambda x: setattr(moved, "location", (x, 0, 0)), 50)
    handlers[place] = sync._after_update
    print(f"    of which in the handler: {np.median(spent) * 1000:.2f} ms")


def main():
    addon.register()
    middle = (500, 500, 0)
    stacks = {
        "Bend": [Bend(500, middle)],
        "Spherify": [Spherify(500, middle)],
        "Torus": [Torus(500, 160, middle)],
        "Bend and Spherify": [Bend(500, middle), Spherify(2000, middle)],
        "Bend and a dome": [Bend(500, middle), Spherify(100, middle, range=60)],
    }
    for name, kernels in stacks.items():
        compare(
            f"1M vertices of steep hills, {name}",
            ("ours", partial(ours, kernels, 1, 1000)),
            ("Blender's modifiers", partial(simple_deform, kernels, 1, 1000)),
        )
    compare(
        "2,000 props, Bend",
        ("ours", partial(ours, [Bend(900)], 2000, 10)),
        ("bare Set Position", partial(set_position, 2000, 10)),
        ("Set Position with one Vector Math node", partial(set_position, 2000, 10, True)),
    )
    handlers_and_rebuilds()


if __name__ == "__main__":
    main()
