"""The modifier against NumPy."""

import math
from dataclasses import replace
from itertools import combinations

import bpy
import numpy as np
import pytest
from support import scenes
from support.scenes import (
    assert_drawn_under,
    mesh_object,
    scatter,
    set_value,
    world_normals,
    zone_with,
)
from support.stacks import named_stacks, random_stack

from curved_world_addon.arrays import unit
from curved_world_addon.blender import addon
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")


def clouds(zone, reach=80, seed=0):
    """A small mesh and a dense one, which take different nodes."""
    rng = np.random.default_rng(seed)
    return [mesh_object(zone, rng.uniform(-1, 1, (count, 3)) * reach) for count in (300, 2100)]


@pytest.mark.parametrize("seed", range(10))
def test_random_stacks_and_transforms(seed):
    rng = np.random.default_rng(seed)
    stack = random_stack(rng)
    zone, _, _ = zone_with(*stack.kernels, terrain=False)
    for obj in clouds(zone, 50, seed):
        scatter(obj, rng)
        assert_drawn_under(stack, obj)


def test_strong_warps():
    for stack in named_stacks((5, -8, 2), 60).values():
        zone, _, _ = zone_with(*stack.kernels, terrain=False)
        for obj in clouds(zone):
            assert_drawn_under(stack, obj)


@pytest.mark.parametrize("kernel", [Bend(1e5), Spherify(-1e5), Torus(1e5, 1e5)], ids=repr)
@pytest.mark.parametrize("reach", [100, 10_000])
def test_a_radius_of_100_km(kernel, reach):
    zone, _, _ = zone_with(kernel, terrain=False)
    for obj in clouds(zone, (reach, reach, 50)):
        assert_drawn_under(WarpStack([kernel]), obj)


@pytest.mark.parametrize("seed", range(2))
def test_authored_normals_turn_with_the_ground(seed):
    rng = np.random.default_rng(seed)
    stack = WarpStack([Bend(90, heading=1), *random_stack(rng).kernels[:2]])
    _, _, ground = zone_with(*stack.kernels)
    scatter(ground, rng)
    authored = unit(rng.uniform(-0.4, 0.4, (len(ground.data.loops), 3)) + (0, 0, 1))
    ground.data.normals_split_custom_set(authored.tolist())
    corners = scenes.logic_positions(ground)[[loop.vertex_index for loop in ground.data.loops]]
    expected = stack.normals(corners, world_normals(ground))
    assert np.abs(world_normals(scenes.evaluated(ground)) - expected).max() < 1e-3


def test_a_mesh_without_authored_normals_gets_none():
    _, _, ground = zone_with(Bend(30))
    assert not scenes.evaluated(ground).data.has_custom_normals


def test_numbers_and_transform_reach_the_nodes_without_a_rebuild():
    zone, [empty], ground = zone_with(Bend(100, start=2))
    bpy.context.view_layer.update()
    zone.curved_world.node_group.nodes[0].label = "untouched"
    empty.location = (3, 4, 5)
    empty.rotation_euler = (0, math.pi / 2, 2.9)
    empty.scale = (2, 3, 4)
    set_value(empty, "radius", -40.0)
    set_value(empty, "start", 1.0)
    moved = Bend(-40, (3, 4, 5), start=1, heading=2.9, roll=math.pi / 2)
    assert_drawn_under(WarpStack([moved]), ground)
    assert zone.curved_world.node_group.nodes[0].label == "untouched"


def test_a_new_term_rebuilds_the_group():
    kernel = Bend(20)
    _, [empty], ground = zone_with(kernel)
    for name, value, change in (
        ("ease", 5.0, {"ease": 5}),
        ("use_end", True, {"end": 10}),
        ("side", 2, {"side": "backward"}),
    ):
        set_value(empty, name, value)
        kernel = replace(kernel, **change)
        assert_drawn_under(WarpStack([kernel]), ground)
    assert all(group.users for group in bpy.data.node_groups)


def test_a_new_order_rebuilds_the_group():
    first, second = Spherify(12, (6, 6, 0), range=8), Spherify(-15, (9, 5, 0), range=9)
    _, [empty, _], ground = zone_with(first, second)
    set_value(empty, "range", 11.0)
    assert_drawn_under(WarpStack([replace(first, range=11), second]), ground)


def test_an_animated_order_is_followed(scene):
    first, second = Spherify(12, (6, 6, 0), range=8), Spherify(-15, (9, 5, 0), range=9)
    _, [empty, _], ground = zone_with(first, second)
    for frame in (8, 11):
        empty["range"] = float(frame)
        empty.keyframe_insert('["range"]', frame=frame)
    for frame in (8, 11, 8):
        scene.frame_set(frame)
        assert_drawn_under(WarpStack([replace(first, range=frame), second]), ground)


def test_a_radius_dragged_through_zero_recovers():
    _, [empty], ground = zone_with(Bend(20))
    set_value(empty, "radius", 0.0)
    set_value(empty, "radius", -20.0)
    assert_drawn_under(WarpStack([Bend(-20)]), ground)


def test_the_switch_and_the_blend(scene):
    kernels = Bend(20), Torus(90, 40)
    _, _, ground = zone_with(*kernels)
    for blend in (0.5, 0.01):
        scene.curved_world.blend = blend
        assert_drawn_under(WarpStack(k.with_radii_scaled(1 / blend) for k in kernels), ground)
    scene.curved_world.show_warp = False
    assert (scenes.drawn_positions(ground) == scenes.logic_positions(ground)).all()


def test_a_saved_file_animates_without_the_add_on_or_auto_run(tmp_path):
    _, [empty], _ = zone_with(Bend(50))
    for frame, radius, start, x in ((1, 50.0, 0.0, 0), (10, 20.0, 4.0, 3)):
        empty["radius"], empty["start"], empty.location.y = radius, start, x
        for path in ('["radius"]', '["start"]', "location"):
            empty.keyframe_insert(path, frame=frame)
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"), use_scripts=False)
    for frame, kernel in ((1, Bend(50)), (10, Bend(20, (0, 3, 0), start=4))):
        bpy.context.scene.frame_set(frame)
        assert_drawn_under(WarpStack([kernel]), bpy.data.objects["Ground"])


def test_the_group_is_small_tidy_and_needs_no_python():
    zone, _, _ = zone_with(Bend(50))
    assert len(zone.curved_world.node_group.nodes) <= 10
    for name in ("Few Nodes", "Position"):
        nodes = bpy.data.node_groups[f".Zone Warp: {name}"].nodes
        assert sum(node.type == "MATH" for node in nodes) <= 8
    zone_with(Bend(50, start=1, ease=2, end=9), Spherify(30, range=5), Torus(90, 30))
    for tree in bpy.data.node_groups:
        drivers = tree.animation_data.drivers if tree.animation_data else ()
        assert all(curve.driver.is_simple_expression for curve in drivers)
        assert all(link.from_node.location.x < link.to_node.location.x for link in tree.links)
        places = [node.location.copy() for node in tree.nodes if node.type != "FRAME"]
        assert min((a - b).length for a, b in combinations(places, 2)) > 30
