"""Close the Loop and Blend Edges, judged by the export."""

import math

import bpy
import numpy as np
import pytest
from support.scenes import add_terrain, drawn_positions, logic_positions, set_value, zone_with
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.blender import kernel_objects, zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.ui import seam_report
from curved_world_addon.blender.ui.loop_operators import describe
from curved_world_addon.terrain.closing import close
from curved_world_addon.warp.kernels import Bend, Spherify, Torus

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.curved_world
COLUMNS, ROWS = 25, 71


def level(*kernels, domain="POINT"):
    zone, empties, _ = zone_with(*kernels, terrain=False)
    ground = add_terrain(zone, hills(COLUMNS, ROWS, relief=1.0, wavelength=20))
    layer = ground.data.color_attributes.new("Paint", "FLOAT_COLOR", domain)
    colours = np.random.default_rng(0).random(len(layer.data) * 4, np.float32)
    layer.data.foreach_set("color", colours)
    return zone, empties, ground


def wraps():
    [zone] = read_level().zones
    return close(zone.stack, zone.terrain.grid).wraps


def differences():
    return [seam.differs.any() for seam in seam_report.joined_seams(bpy.context).values()]


def assert_seamless(folder, count):
    zone = api.open_world(api.build(read_level(), folder, only=["chunks"], chunk_size=32).folder)
    [zone] = zone.zones
    assert api.verify(folder) == []
    assert sum(zone.wraps) == count
    for axis in np.flatnonzero(zone.wraps):
        heights = np.moveaxis(zone.terrain.heights, 1 - axis, 0)
        assert np.abs(heights[0] - heights[-1]).max() == 0
        assert np.abs(heights[1] - 2 * heights[0] + heights[-2]).max() < 0.08


@pytest.mark.parametrize(
    ("kernels", "unit", "turn", "scale", "count"),
    [
        ((), 1, 0, (1, 1, 1), 1),
        ((Bend(-90, start=5, ease=4, side="forward"),), 1, 0.7, (3, 5, 2), 1),
        ((Bend(70, heading=1.5), Spherify(9, (0, 5, 0), range=4)), 0.01, 0, (200, 100, 100), 1),
        ((Torus(50, 20),), 0.01, -2.2, (-150, 170, 100), 2),
        ((Torus(50, 20, heading=1.4),), 1, 0, (1, 1, 1), 2),
    ],
)
def test_a_closed_and_blended_level_has_no_seam(scene, tmp_path, kernels, unit, turn, scale, count):
    scene.unit_settings.scale_length = unit
    _, _, ground = level(*kernels)
    ground.rotation_euler.z, ground.scale = turn, scale
    ops.close_loop()
    assert sum(wraps()) == count
    assert differences() == [True] * count
    before = logic_positions(ground)
    ops.blend_edges(width=8 / unit)
    assert differences() == [False] * count
    after = logic_positions(ground)
    assert (after[:, :2] == before[:, :2]).all()
    assert 0 < (after[:, 2] != before[:, 2]).mean() < 0.8
    assert_seamless(tmp_path, count)


@pytest.mark.parametrize("domain", ["POINT", "CORNER"])
def test_the_edges_meet_on_screen_with_the_same_colours(domain):
    _, [bend], ground = level(Bend(-50), domain=domain)
    ground.shape_key_add()
    ops.close_loop()
    assert bend["radius"] == pytest.approx(-(ROWS - 1) / math.tau)
    [seam] = seam_report.joined_seams(bpy.context).values()
    heights = logic_positions(ground)[:, 2].reshape(ROWS, COLUMNS)
    assert f"{np.abs(heights[0] - heights[-1]).max():.2f} m" in describe(1, seam)
    ops.blend_edges()
    drawn = drawn_positions(ground).reshape(ROWS, COLUMNS, 3)
    assert np.abs(drawn[0] - drawn[-1]).max() < 1e-3
    mesh = ground.data
    owners = [c.vertex_index for c in mesh.loops] if domain == "CORNER" else range(ROWS * COLUMNS)
    seen = {}
    for vertex, item in zip(owners, mesh.color_attributes["Paint"].data, strict=True):
        row, column = divmod(vertex, COLUMNS)
        if row in (0, ROWS - 1):
            assert item.color[:] == pytest.approx(seen.setdefault(column, item.color[:]))


@pytest.mark.parametrize(("kernel", "count"), [(Spherify(200), 2), (Bend(200), 1)])
def test_a_following_zone_repeats_and_keeps_its_radius(tmp_path, kernel, count):
    zone, [empty], _ = level(kernel)
    zone.curved_world.mode = "FOLLOWING"
    ops.close_loop()
    ops.blend_edges()
    assert empty["radius"] == 200
    assert_seamless(tmp_path, count)


def test_the_report_follows_the_radius_and_expires_with_the_terrain():
    _, [bend], ground = level(Bend(50))
    ops.close_loop()
    set_value(bend, "radius", 50.0)
    assert seam_report.joined_seams(bpy.context) == {}
    ground.data.vertices[0].co.z += 1
    bpy.context.view_layer.update()
    assert seam_report.joined_seams(bpy.context) is None


def test_a_parented_kernel_is_turned_in_the_world():
    zone, [bend], _ = level(Bend(50))
    bend.parent = bpy.data.objects.new("Rig", None)
    bpy.context.scene.collection.objects.link(bend.parent)
    bend.parent.rotation_euler.z = 0.3
    ops.close_loop()
    assert wraps() == (False, True)


@pytest.mark.parametrize(
    ("kernels", "reason"),
    [
        ((Spherify(50),), "Following"),
        ((Bend(50), Bend(30, (0, 30, 0), end=10)), "pulls the edges apart"),
        ((Bend(50, (0, 0, 30)),), "folds"),
    ],
)
def test_what_cannot_close_says_why_and_changes_nothing(kernels, reason):
    level(*kernels)
    before = read_level().zones[0].stack
    with pytest.raises(RuntimeError, match=reason):
        ops.close_loop()
    assert read_level().zones[0].stack == before


def test_other_refusals():
    _, _, ground = level()
    with pytest.raises(RuntimeError, match="Close the loop first"):
        ops.blend_edges()
    ops.close_loop()
    ground.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    with pytest.raises(RuntimeError, match="Apply it first"):
        ops.blend_edges()
    kernel_objects.kernel_objects(zones.active_zone(bpy.context))[0].keyframe_insert('["radius"]')
    with pytest.raises(RuntimeError, match="animated"):
        ops.close_loop()


def test_tiles_close_and_blend_as_one_terrain(tmp_path):
    zone, _, _ = zone_with(terrain=False)
    heights = hills(COLUMNS, ROWS, relief=1.0, wavelength=20)
    add_terrain(zone, heights[:41])
    add_terrain(zone, heights[40:], origin=(0, 40))
    ops.close_loop()
    ops.blend_edges()
    assert read_level().zones[0].stack.kernels[0].radius == pytest.approx((ROWS - 1) / math.tau)
    assert_seamless(tmp_path, 1)


def test_a_free_form_terrain_closes_but_is_not_blended():
    _, _, ground = level()
    ground.data.vertices[COLUMNS * 5 + 3].co.x += 0.4
    ops.close_loop()
    assert wraps() == (False, True)
    with pytest.raises(RuntimeError, match="even grid"):
        ops.blend_edges()
    ops.preset(preset="tunnel")
    assert wraps() == (True, False)
