"""New Terrain and the presets."""

import bpy
import numpy as np
import pytest
from support.scenes import assert_drawn_under, drawn_positions, logic_positions, zone_with

from curved_world_addon import api
from curved_world_addon.authoring.presets import PRESETS
from curved_world_addon.blender import zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.ui import seam_report
from curved_world_addon.warp.kernels import Torus

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.curved_world
WRAPS = {"planet": 2, "ring": 1, "runner": 1, "tunnel": 1, "dome": 0}


def built(folder):
    api.build(read_level(), folder, only=["chunks"], tolerance=0.5, lod_count=2)
    assert api.verify(folder) == []
    return api.open_world(folder).zones[0]


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_new_terrain_is_ready_to_sculpt_and_paint(scene, unit):
    scene.unit_settings.scale_length = unit
    ops.new_terrain()
    ground = bpy.context.active_object
    grid = read_level().zones[0].terrain.grid
    assert (grid.cells, grid.spacing, grid.origin) == ((128, 512), (1, 1), (-64, -256))
    assert ground.data.color_attributes.active_color
    assert ground.data.uv_layers[0].uv[len(ground.data.loops) - 1].vector.length > 1.4
    for mode in ("SCULPT", "VERTEX_PAINT", "OBJECT"):
        ops.work_on_terrain(mode=mode)
        assert ground.mode == mode
    sculpt = scene.tool_settings.sculpt
    assert (sculpt.lock_x, sculpt.lock_y, sculpt.lock_z) == (True, True, False)


def test_a_second_terrain_gets_a_zone_and_a_huge_one_is_refused():
    ops.new_terrain(size=(10, 21), spacing=2)
    ops.new_terrain(size=(30, 40), relief=5)
    first, second = (zone.terrain for zone in read_level().zones)
    assert first.grid.size == pytest.approx((10, 21))
    assert second.heights.max() == pytest.approx(5)
    with pytest.raises(RuntimeError, match="2,048"):
        ops.new_terrain(size=(1e5, 1e5))
    assert len(read_level().zones) == 2


@pytest.mark.parametrize("name", PRESETS)
def test_from_an_empty_file(tmp_path, name):
    ops.preset(preset=name)
    ground = bpy.context.active_object
    assert np.abs(drawn_positions(ground) - logic_positions(ground)).max() > 20
    seams = seam_report.joined_seams(bpy.context)
    assert [seam.differs.any() for seam in seams.values()] == [False] * WRAPS[name]
    zone = built(tmp_path)
    assert sum(zone.wraps) == WRAPS[name]
    assert bool(zone.following) == (name in ("planet", "runner"))


def test_on_a_terrain_that_is_there(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    zone, _, ground = zone_with(Torus(500, 100))
    ground.scale, ground.rotation_euler.z = (700, 500, 100), 0.4
    before = logic_positions(ground)
    for name in PRESETS:
        ops.preset(preset=name)
        export = built(tmp_path)
        assert sum(export.wraps) == WRAPS[name]
        assert len(export.stack.kernels) == 1 + (name == "dome")
    assert zones.scene_zones(scene) == [zone]
    assert (logic_positions(ground) == before).all()


def test_a_zone_of_props_gets_a_terrain():
    bpy.ops.mesh.primitive_cube_add()
    ops.add_zone()
    ops.preset(preset="runner")
    [zone] = read_level().zones
    assert zone.terrain.grid.size == PRESETS["runner"].size


def test_a_planet_is_shown_from_its_middle_wherever_the_camera_was(scene):
    _, _, ground = zone_with()
    bpy.ops.object.camera_add(location=(-40, -40, 5))
    old = scene.camera = bpy.context.active_object
    for _ in range(2):
        ops.preset(preset="planet")
    assert_drawn_under(read_level().zones[0].stack, ground)
    assert (len(bpy.data.cameras), old.location[:]) == (2, (-40, -40, 5))
