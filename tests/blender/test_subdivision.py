"""Long faces bend within the tolerance. Each vertex carries its logic position."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from support import scenes
from support.scenes import evaluated, mesh_object, set_value, zone_with
from support.stacks import STACK_NAMES, named_stacks

from curved_world_addon.blender.nodes.group import parts
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")
SQUARE = [(-30, -30, 0), (30, -30, 0), (30, 30, 0), (-30, 30, 0)]


def slab(zone, corners=SQUARE, faces=((0, 1, 2, 3),)):
    obj = mesh_object(zone, corners, faces)
    logic = obj.data.attributes.new("logic", "FLOAT_VECTOR", "POINT")
    logic.data.foreach_set("vector", np.ravel(corners).astype(np.float32))
    return obj


def logic_and_drawn(obj):
    mesh = evaluated(obj).data
    logic = np.array([item.vector for item in mesh.attributes["logic"].data], np.float64)
    triangles = np.array([triangle.vertices for triangle in mesh.loop_triangles])
    return (logic * obj.scale)[triangles], scenes.drawn_positions(obj)[triangles]


def worst_error(stack, obj):
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), 24)
    logic, drawn = (weights @ corners for corners in logic_and_drawn(obj))
    return np.linalg.norm(stack.warp(logic) - drawn, axis=-1).max()


@pytest.mark.parametrize("name", STACK_NAMES[1::2] + ["ramp"])
def test_one_long_face_keeps_the_tolerance(name):
    stack = named_stacks((3, -2, 0), 60)[name]
    obj = slab(zone_with(*stack.kernels, terrain=False)[0])
    assert worst_error(stack, obj) <= 0.1
    assert 1 < len(evaluated(obj).data.polygons) < 20_000
    assert not [a.name for a in evaluated(obj).data.attributes if "curved" in a.name]


def test_a_small_dome_is_found_and_opens_no_crack():
    stack = WarpStack([Spherify(4, (11, 7, 0), range=3)])
    obj = slab(zone_with(*stack.kernels, terrain=False)[0])
    assert worst_error(stack, obj) <= 0.1
    logic, drawn = logic_and_drawn(obj)
    assert len(logic) < 3000
    # Wherever a vertex lies on another triangle's edge in logic space, it does so as drawn.
    points, first = np.unique(logic.reshape(-1, 3), axis=0, return_index=True)
    places, junctions = drawn.reshape(-1, 3)[first], 0
    for a, b in ((0, 1), (1, 2), (2, 0)):
        edge, offset = logic[:, b] - logic[:, a], points[:, None] - logic[:, a]
        share = (offset * edge).sum(-1) / (edge * edge).sum(-1)
        apart = np.linalg.norm(offset - share[..., None] * edge, axis=-1)
        point, triangle = np.nonzero((apart < 1e-4) & (abs(share - 0.5) < 0.499))
        along = share[point, triangle, None]
        expected = drawn[triangle, a] * (1 - along) + drawn[triangle, b] * along
        assert np.abs(places[point] - expected).max(initial=0) < 1e-4
        junctions += len(point)
    assert junctions > 20


def test_subdivision_follows_the_radius_the_scale_the_mesh_and_the_tolerance(scene):
    zone, [empty], _ = zone_with(Bend(1e6), terrain=False)
    obj = slab(zone)
    assert len(evaluated(obj).data.polygons) == 1
    set_value(empty, "radius", 40.0)
    stack = WarpStack([Bend(40)])
    assert worst_error(stack, obj) <= 0.1
    scene.curved_world.settings.tolerance = 0.01
    assert worst_error(stack, obj) <= 0.01
    for scale, faces in ((1e-3, 1), (1, None), (1e-3, 1)):
        obj.scale = (scale,) * 3
        assert worst_error(stack, obj) <= 0.01
        assert faces in (None, len(evaluated(obj).data.polygons))
    obj.data.vertices[2].co.y = obj.data.attributes["logic"].data[2].vector.y = 30_000
    obj.data.update()
    assert worst_error(stack, obj) <= 0.01


def test_a_concave_face_keeps_its_outline_its_normals_and_its_loose_parts():
    stack = WarpStack([Bend(30)])
    outline = [(0, 0, 0), (30, 0, 0), (30, 5, 0), (5, 5, 0), (5, 30, 0), (0, 30, 0), (9, 9, 9)]
    obj = slab(zone_with(*stack.kernels, terrain=False)[0], outline, [range(6)])
    logic, _ = logic_and_drawn(obj)
    areas = np.cross(logic[:, 1] - logic[:, 0], logic[:, 2] - logic[:, 0])[:, 2] / 2
    assert np.abs(areas).sum() == pytest.approx(275, rel=1e-4)
    drawn = scenes.drawn_positions(obj)
    assert np.linalg.norm(drawn - stack.warp((9, 9, 9)), axis=1).min() < 1e-3
    mesh = evaluated(obj).data
    corners = [mesh.attributes["logic"].data[loop.vertex_index].vector for loop in mesh.loops]
    assert np.abs(scenes.world_normals(evaluated(obj)) - stack.up(corners)).max() < 1e-3
    assert len(bpy.data.meshes[0].polygons) == 1


def test_a_folded_quad_keeps_the_two_triangles_that_a_build_exports():
    corners = [(-30, -30, 0), (30, -30, 9), (30, 30, 0), (-30, 30, 9)]
    obj = slab(zone_with(Bend(100), terrain=False)[0], corners)
    x, y, z = logic_and_drawn(obj)[0].reshape(-1, 3).T
    assert len(x) > 6
    assert np.abs(z - 0.15 * np.abs(x - y)).max() < 1e-3


def spoil_the_slow_way(zone):
    """A mesh whose faces the nodes measure then vanishes."""
    group = next(g for g in parts(zone.curved_world.node_group) if g.name.endswith("Deform"))
    output = next(node for node in group.nodes if node.type == "GROUP_OUTPUT")
    group.links.remove(output.inputs[0].links[0])


@pytest.mark.parametrize("tilted", ["object", "kernel", "parent"])
def test_narrow_cliffs_are_measured_only_where_they_are_not_upright(scene, tilted):
    zone, [empty], _ = zone_with(Bend(100), terrain=False)
    cliffs = scenes.add_terrain(zone, 12.0 * (np.indices((50, 50))[0] % 2))
    cliffs.parent = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(cliffs.parent)
    drawn = scenes.drawn_positions(cliffs)
    logic, stack = scenes.logic_positions(cliffs), WarpStack([Bend(100)])
    sags = stack.warp((logic[51:] + logic[:-51]) / 2) - (drawn[51:] + drawn[:-51]) / 2
    assert np.linalg.norm(sags, axis=1).max() < 0.1
    spoil_the_slow_way(zone)
    assert len(evaluated(cliffs).data.polygons) == 49 * 49
    {"object": cliffs, "kernel": empty, "parent": cliffs.parent}[tilted].rotation_euler.y = 1.5
    bpy.context.view_layer.update()
    assert len(evaluated(cliffs).data.polygons) == 0


@pytest.mark.parametrize("tightened", [0, 1, 2], ids=["bend", "first dome", "second dome"])
def test_only_the_faces_round_domes_are_measured_until_one_sags(tightened):
    kernels = [
        Bend(900),
        Spherify(300, (20, 70, 0), range=14),
        Spherify(-250, (75, 30, 0), range=9),
    ]
    zone, empties, _ = zone_with(*kernels, terrain=False)
    ground = scenes.add_terrain(zone, np.zeros((50, 50)))
    logic = ground.data.attributes.new("logic", "FLOAT_VECTOR", "POINT")
    logic.data.foreach_set("vector", scenes.logic_positions(ground).astype(np.float32).ravel())
    ground.scale = (2, 2, 2)
    scenes.assert_drawn_under(WarpStack(kernels), ground)
    gentle = kernels[tightened].radius
    kernels[tightened] = replace(kernels[tightened], radius=3)
    set_value(empties[tightened], "radius", 3.0)
    assert len(evaluated(ground).data.polygons) > 49 * 49
    assert worst_error(WarpStack(kernels), ground) <= 0.1
    set_value(empties[tightened], "radius", gentle)
    spoil_the_slow_way(zone)
    assert len(evaluated(ground).data.polygons) == 49 * 49
