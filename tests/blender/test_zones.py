"""Zones and their operators, through the things that authors do to files."""

import bpy
import numpy as np
import pytest
from support.scenes import add_terrain, assert_drawn_under, set_value, zone_with
from support.terrains import hills

from curved_world_addon.blender import addon, zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")
BENT, FLAT = WarpStack([Bend(20)]), WarpStack()


def test_objects_bend_while_they_are_in_the_zone(scene):
    zone, _, _ = zone_with(Bend(20))
    inner = bpy.data.collections.new("Props")
    zone.children.link(inner)
    late = add_terrain(inner, name="Late")
    assert_drawn_under(BENT, late)
    late.modifiers.new("Triangles", "TRIANGULATE")
    assert [modifier.type for modifier in late.modifiers] == ["TRIANGULATE", "NODES"]
    inner.objects.unlink(late)
    scene.collection.objects.link(late)
    assert_drawn_under(FLAT, late)
    assert len(late.modifiers) == 1


def test_renaming_and_deleting():
    zone, [bend, planet], ground = zone_with(Bend(20), Spherify(30))
    zone.name, bend.name, ground.name = 'a "zone"', "弯 \\ '", "地面"
    bpy.data.objects.remove(planet)
    assert_drawn_under(BENT, ground)
    assert read_level().zones[0].name == 'a "zone"'


def test_a_duplicated_zone_gets_its_own_warp(scene):
    zone, originals, ground = zone_with(Bend(20))
    twin = zone.copy()
    copies = [obj.copy() for obj in (*originals, ground)]
    for original, copy in zip((*originals, ground), copies, strict=True):
        twin.objects.unlink(original)
        twin.objects.link(copy)
    scene.collection.children.link(twin)
    set_value(copies[0], "radius", -50.0)
    assert_drawn_under(BENT, ground)
    assert_drawn_under(WarpStack([Bend(-50)]), copies[1])


def test_an_appended_zone_keeps_its_warp_beside_one_of_the_same_name(tmp_path):
    _, [empty], ground = zone_with(Bend(20))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    set_value(empty, "radius", 70.0)
    with bpy.data.libraries.load(str(tmp_path / "a.blend")) as (_, wanted):
        wanted.collections = ["Zone"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    assert_drawn_under(BENT, zones.marked_terrains(wanted.collections[0])[0])
    assert_drawn_under(WarpStack([Bend(70)]), ground)
    assert [zone.stack for zone in read_level().zones] == [WarpStack([Bend(70)]), BENT]


def test_undo_and_redo():
    zone_with(Bend(20))
    bpy.ops.ed.undo_push()
    bpy.ops.curved_world.add_kernel(shape="dome")
    bpy.ops.ed.undo_push()
    both = read_level().zones[0].stack
    assert len(both.kernels) == 2
    for step, stack in ((bpy.ops.ed.undo, BENT), (bpy.ops.ed.redo, both)):
        step()
        assert_drawn_under(stack, bpy.data.objects["Ground"])


@pytest.mark.parametrize("shape", ["bend", "spherify", "torus", "dome"])
def test_import_add_a_kernel_and_remove_everything(tmp_path, shape):
    levels = (hills(40, 30, relief=6000) + 9000).astype("<u2")
    levels.tofile(tmp_path / "山 1.r16")
    bpy.ops.curved_world.import_heightmap(
        filepath=str(tmp_path / "山 1.r16"), spacing=2, use_raw_size=True, raw_size=(40, 30)
    )
    ground = bpy.context.active_object
    bpy.ops.curved_world.add_kernel(shape=shape)
    [source] = read_level().zones
    np.testing.assert_allclose(source.terrain.heights, levels[::-1] / 655.35, atol=1e-4)
    assert source.stack.kernels[0].centre[:2] == (39, 29)
    assert_drawn_under(source.stack, ground)
    corners = np.array([vertex.co for vertex in ground.data.vertices])
    assert np.linalg.det(source.stack.jacobian(corners)).min() > 0.2

    bpy.ops.curved_world.remove_kernel(session_uid=bpy.context.active_object.session_uid)
    assert_drawn_under(FLAT, ground)
    bpy.ops.curved_world.add_kernel(shape=shape)
    bpy.ops.curved_world.remove_zone()
    assert list(bpy.data.objects) == [ground]
    assert not ground.modifiers
    assert not bpy.data.node_groups


def test_a_new_zone_takes_the_selection_and_becomes_active(scene):
    zone_with()
    bpy.ops.mesh.primitive_grid_add()
    grid = bpy.context.active_object
    bpy.ops.curved_world.add_zone()
    bpy.ops.curved_world.use_as_terrain()
    assert zones.marked_terrains(zones.active_zone(bpy.context)) == [grid]
    assert len(read_level().zones) == 2


def test_disabling_leaves_nothing_behind():
    addon.unregister()
    assert not [name for name in dir(bpy.types) if name.startswith("CURVED_WORLD")]
    assert not hasattr(bpy.types.Scene, "curved_world")
    assert not bpy.app.handlers.depsgraph_update_post
