"""Reading a scene: the terrain against Blender's own ray casts, and what is refused."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from support import scenes
from support.scenes import add_terrain, mesh_object, zone_with
from support.stacks import random_stack
from support.terrains import hills

from curved_world_addon.blender import zones
from curved_world_addon.blender.scene import open_blend, read_level, scene_settings
from curved_world_addon.errors import InputError
from curved_world_addon.level import Following
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.heightfield import Grid
from curved_world_addon.warp.kernels import Bend

pytestmark = pytest.mark.usefixtures("scene")


def read_terrain():
    return read_level().zones[0].terrain


def assert_as_drawn(terrain, obj, scale=1.0):
    mesh = scenes.evaluated(obj).data
    positions = scenes.drawn_positions(obj) * scale
    tree = BVHTree.FromPolygons(positions.tolist(), [t.vertices[:] for t in mesh.loop_triangles])
    xy = np.random.default_rng(0).uniform(positions.min(0), positions.max(0), (400, 3))[:, :2]
    hits = [tree.ray_cast((x, y, positions.max() + 1), (0, 0, -1))[0] for x, y in xy]
    expected = [hit.z if hit else np.nan for hit in hits]
    np.testing.assert_allclose(terrain.height_at(xy), expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(8))
def test_any_grid_reads_as_it_is_drawn(scene, seed):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:9, :14]
    first = (y * 14 + x)[:-1, :-1].ravel()
    quads = [np.roll(i + np.array([0, 1, 15, 14]), rng.integers(4)) for i in first]
    faces = rng.permutation(quads)[:-5]
    if seed % 2:
        faces = rng.permutation(np.concatenate([faces[:, :3], faces[:, [0, 2, 3]]]))
    order = rng.permutation(x.size)
    positions = np.column_stack([x.ravel() / 7, y.ravel() / 7, rng.random(x.size)])
    obj = mesh_object(zones.new_zone(scene), positions[order], np.argsort(order)[faces])
    obj.data.shade_smooth()
    obj.scale = (100, 50, 2) * rng.choice([-1, 1], 3)
    obj.parent = bpy.data.objects.new("Parent", None)
    for part in (obj, obj.parent):
        part.location, part.rotation_euler.z = rng.uniform(-200, 200, 3), rng.uniform(-3, 3)
    terrain = read_terrain()
    assert terrain.holes.sum() == 5
    assert_as_drawn(terrain, obj)


def test_an_imported_grid_comes_back_exactly(scene):
    heights = hills(301, 40, relief=2).astype(np.float32)
    add_terrain(zones.new_zone(scene), heights, spacing=(0.3, 0.7), origin=(1000.1, -5))
    terrain = read_terrain()
    assert terrain.grid == Grid((300, 39), (0.3, 0.7), (1000.1, -5))
    assert terrain.flipped is None
    assert (terrain.heights == heights).all()


def test_modifiers_count_but_the_warp_does_not(scene):
    _, _, ground = zone_with(Bend(20))
    ground.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    ground.modifiers.new("Up", "DISPLACE").direction = "Z"
    before = scenes.drawn_positions(ground)
    terrain = read_terrain()
    assert (scenes.drawn_positions(ground) == before).all()
    assert terrain.grid.cells == (32, 24)
    scene.curved_world.show_warp = False
    assert_as_drawn(terrain, ground)


def test_a_centimetre_scene_reads_in_metres(scene):
    scene.unit_settings.scale_length = 0.01
    zone, [empty], ground = zone_with(Bend(3, (1, 2, 0), start=0.5))
    zone.curved_world.mode = "FOLLOWING"
    assert empty["radius"] == pytest.approx(300)
    [source] = read_level().zones
    assert source.stack.kernels == (Bend(3, (1, 2, 0), start=0.5),)
    assert source.following == Following(2, 3)
    scenes.assert_drawn_under(source.stack, ground)
    scene.curved_world.show_warp = False
    assert_as_drawn(source.terrain, ground, 0.01)


def test_edit_mode_is_read_and_left_on():
    _, _, ground = zone_with(Bend(20))
    bpy.context.view_layer.objects.active = ground
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(ground.data).verts)).co.z = 77
    bmesh.update_edit_mesh(ground.data)
    assert read_terrain().heights[0, 0] == 77
    assert ground.mode == "EDIT"


def test_hidden_objects_are_read_and_stay_hidden(tmp_path):
    zone, [empty], ground = zone_with(Bend(20))
    empty.location.x = ground.location.z = 5
    ground.hide_viewport = True
    bpy.context.view_layer.layer_collection.children[zone.name].exclude = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    open_blend(tmp_path / "a.blend")
    [source] = read_level().zones
    assert source.stack.kernels == (Bend(20, (5, 0, 0)),)
    np.testing.assert_allclose(source.terrain.heights, hills(17, 13) + 5, atol=1e-5)
    assert bpy.data.objects["Ground"].hide_viewport
    assert not bpy.context.scene.collection.objects


@pytest.mark.parametrize("seed", range(3))
def test_kernels_read_back(seed):
    rng = np.random.default_rng(seed)
    stack, points = random_stack(rng), rng.uniform(-90, 90, (50, 3))
    zone_with(*stack.kernels)
    assert np.abs(read_level().zones[0].stack.warp(points) - stack.warp(points)).max() < 1e-4


def test_a_scene_with_no_zone_builds_its_obvious_grid(scene):
    add_terrain(scene.collection).curved_world.is_terrain = False
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.mesh.primitive_plane_add(size=40)
    level = read_level()
    assert level.zones[0].terrain.grid.cells == (16, 12)
    assert "no zone" in level.notes[0]
    bpy.data.batch_remove(list(bpy.data.objects))
    with pytest.raises(InputError, match="add a zone"):
        read_level()


FAULTS = {
    "has no faces": lambda g, _: g.data.clear_geometry(),
    "Ground.*NaN": lambda g, _: setattr(g.data.vertices[40].co, "z", np.nan),
    "has no terrain": lambda g, _: bpy.data.objects.remove(g),
    "radius of 0": lambda _, k: scenes.set_value(k, "radius", 0.0),
    "damaged": lambda _, k: k.pop("ease"),
    "driver.*failed": lambda _, k: setattr(k.driver_add('["radius"]').driver, "expression", "1/0"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_what_cannot_be_built_says_why(message):
    _, [empty], ground = zone_with(Bend(20))
    FAULTS[message](ground, empty)
    with pytest.raises(InputError, match=message):
        read_level()


def test_a_props_failed_driver_is_named_too():
    zone, _, _ = zone_with(Bend(20))
    prop = mesh_object(zone, np.eye(3), [(0, 1, 2)])
    prop.driver_add("location", 0).driver.expression = "1/0"
    with pytest.raises(InputError, match=f'driver on location of "{prop.name}" failed'):
        read_level()


def test_an_unreadable_file_is_refused(tmp_path):
    (tmp_path / "bad.blend").write_bytes(b"not a blend")
    for name in ("bad.blend", "absent.blend"):
        with pytest.raises(InputError, match=name):
            open_blend(tmp_path / name)


def test_only_changed_settings_are_given(scene):
    assert scene_settings() == {}
    panel = scene.curved_world.settings
    panel.tolerance, panel.chunk_size, panel.use_view_cell = 0.001, "64", True
    chosen = {"tolerance": 0.001, "chunk_size": 64, "view_cell": 16}
    assert scene_settings() == chosen
    assert Settings().updated(scene_settings()) == Settings(**chosen)
