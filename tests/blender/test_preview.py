"""The view shows the warp that the game will: round the camera, and with domes over seams."""

import math

import bpy
import numpy as np
import pytest
from support.following import add
from support.scenes import add_terrain, assert_drawn_under, mesh_object, set_value, zone_with

from curved_world_addon.blender import addon, zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.terrain import closing
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")


def probes(zone):
    return mesh_object(
        zone, np.random.default_rng(0).uniform(0, 1, (400, 3)) * (16, 64, 1), name="P"
    )


def assert_shows(stack, zone, obj):
    assert_drawn_under(stack, obj)
    assert_drawn_under(zones.preview_stack(zone, bpy.context.evaluated_depsgraph_get()), obj)


@pytest.mark.parametrize("camera_in_zone", [False, True])
def test_a_following_zone_is_centred_on_the_camera(scene, tmp_path, camera_in_zone):
    def under(x, y):
        return WarpStack([dome, Spherify(40, (x, y, 2))])

    dome = Spherify(15, (8, 20, 0), range=6)
    zone, _, _ = zone_with(*under(1, 1).kernels, terrain=False)
    obj = probes(zone)
    zone.curved_world.mode = "FOLLOWING"
    assert_shows(under(1, 1), zone, obj)
    camera = add(zone if camera_in_zone else scene.collection, bpy.data.cameras.new("Camera"))
    bpy.context.view_layer.update()
    scene.camera = camera
    for frame, place in enumerate([(5, 30, 9), (7, 12, 4)], 1):
        camera.location = place
        assert_shows(under(*place[:2]), zone, obj)
        camera.keyframe_insert("location", frame=frame)
        scene.frame_set(frame)
    zone.curved_world.mode = "FIXED"
    assert_shows(under(1, 1), zone, obj)
    zone.curved_world.mode = "FOLLOWING"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"), use_scripts=False)
    bpy.context.scene.frame_set(1)
    assert_drawn_under(under(5, 30), bpy.data.objects["P"])


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_dome_over_the_seam_is_shown_as_it_is_built(scene, unit):
    scene.unit_settings.scale_length = unit
    ring, dome = Bend(-64 / math.tau), Spherify(9, (8, 62, 0), range=6)
    zone, [bend, _], _ = zone_with(ring, dome, terrain=False)
    obj = probes(zone)
    for scaled in (obj, add_terrain(zone, np.zeros((65, 17)))):
        scaled.scale = (1 / unit,) * 3
    bpy.context.view_layer.update()
    [source] = read_level().zones
    built = closing.close(source.stack, source.terrain.grid).stack
    assert len(built.kernels) == 3
    assert_drawn_under(built, obj)
    assert len(zones.preview_stack(zone, bpy.context.evaluated_depsgraph_get()).kernels) == 3
    set_value(bend, "radius", -30 / unit)
    assert_drawn_under(WarpStack([Bend(-30), dome]), obj)


def test_a_wrapping_zone_repeats_its_dome():
    zone, [_, empty], _ = zone_with(Spherify(90), Spherify(9, (8, 30, 0), range=6), terrain=False)
    add_terrain(zone, np.zeros((65, 17)))
    obj = probes(zone)
    zone.curved_world.mode, zone.curved_world.wraps = "FOLLOWING", (True, False)
    empty.location.x = 2
    domes = [Spherify(9, (x, 30, 0), range=6) for x in (2, 18)]
    assert_shows(WarpStack([Spherify(90), *domes]), zone, obj)
