"""The Build button's background process, and the demo file."""

import time

import bpy
import numpy as np
import pytest
from support.scenes import assert_drawn_under, zone_with
from support.terrains import hills

from curved_world_addon.api import open_world
from curved_world_addon.blender import snapshot
from curved_world_addon.blender.demo import write_demo_blend
from curved_world_addon.blender.scene import open_blend, read_level
from curved_world_addon.blender.ui.build_operators import BuildState
from curved_world_addon.warp.kernels import Bend

pytestmark = pytest.mark.usefixtures("scene")


def test_a_build_carries_over_what_is_not_saved(tmp_path):
    _, [empty], ground = zone_with(Bend(100))
    for frame, radius in ((1, 100.0), (9, 200.0)):
        empty["radius"] = radius
        empty.keyframe_insert('["radius"]', frame=frame)
    image = bpy.data.images.new("Paint", 4, 4, float_buffer=True, is_data=True)
    lift = ground.modifiers.new("Lift", "DISPLACE")
    lift.direction, lift.mid_level, lift.strength = "Z", 0, 8
    lift.texture = bpy.data.textures.new("Paint", "IMAGE")
    lift.texture.image = image
    level = tmp_path / "my 关卡.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(level))
    saved = level.read_bytes()

    bpy.ops.scene.new(type="LINK_COPY")
    scene = bpy.context.scene
    image.pixels = [0.5, 0.5, 0.5, 1] * 16
    scene.frame_set(9)
    scene.curved_world.settings.lod_count = 2
    assert bpy.ops.curved_world.build() == {"FINISHED"}

    [zone] = open_world(tmp_path / "world").zones
    assert zone.stack.kernels == (Bend(200),)
    assert zone.height_at([[3, 2]]) == pytest.approx(hills(17, 13)[2, 3] + 4, abs=0.01)
    assert len(zone.chunks[0].lods) == 2
    assert (level.read_bytes(), bpy.data.filepath, image.is_dirty) == (saved, str(level), True)


@pytest.mark.parametrize("trusted", [False, True])
def test_scripts_run_in_a_build_only_if_they_run_here(tmp_path, trusted):
    _, [empty], _ = zone_with(Bend(100))
    empty.driver_add('["radius"]').driver.expression = "__import__('math').floor(150.5)"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    open_blend(tmp_path / "level.blend", run_scripts=trusted)
    if trusted:
        bpy.ops.curved_world.build()
        assert open_world(tmp_path / "world").zones[0].stack.kernels == (Bend(150),)
    else:
        with pytest.raises(RuntimeError, match="allow scripts"):
            bpy.ops.curved_world.build()


def test_errors_reach_the_caller(scene, tmp_path):
    zone_with(terrain=False)
    with pytest.raises(RuntimeError, match="not been saved"):
        bpy.ops.curved_world.build()
    scene.curved_world.output = str(tmp_path)
    with pytest.raises(RuntimeError, match="has no terrain"):
        bpy.ops.curved_world.build()


def test_cancelling_ends_the_process_and_removes_the_copy(scene, tmp_path):
    zone_with(Bend(50))
    scene.curved_world.output = str(tmp_path)
    job = snapshot.start_build(bpy.context)
    state = BuildState(job)
    time.sleep(0.05)
    state.cancel()
    assert state.outcome == "cancelled"
    assert job.exit_status() not in (None, 0)
    assert not job.folder.exists()
    assert not list(tmp_path.iterdir())


def test_the_demo_is_a_closed_ring_and_leaves_the_open_scene_alone(tmp_path):
    zone_with()
    write_demo_blend(tmp_path / "demo.blend")
    assert [obj.name for obj in bpy.data.objects] == ["Ground"]
    open_blend(tmp_path / "demo.blend")
    [zone] = read_level().zones
    terrain = zone.terrain
    edges = [[(column, row) for column in range(257)] for row in (0, 1024)]
    first, last = zone.stack.warp(terrain.grid.points(edges, terrain.heights[[0, -1]]))
    assert np.abs(first - last).max() < 1e-3
    assert_drawn_under(zone.stack, bpy.data.objects["Valley"])
