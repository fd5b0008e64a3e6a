"""The Sight panel's buttons, and what the fog and PVS overlays make of a scene, with no window."""

import math

import bpy
import numpy as np
import pytest
from support import scenes
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.blender import sync, zones
from curved_world_addon.blender.scene import read_level, scene_settings
from curved_world_addon.blender.sight import fog_source
from curved_world_addon.blender.viewport import watch
from curved_world_addon.guides import live_fog
from curved_world_addon.settings import Settings
from curved_world_addon.visibility.fog.masks import fog_masks, fog_states

ops = bpy.ops.curved_world


def refreshed(is_settled=True):
    bpy.context.view_layer.update()
    overlay = watch.overlay_of(bpy.context.scene)
    overlay.refresh(bpy.context, is_settled)
    if bpy.context.scene.curved_world_view.show_pvs:
        overlay.sight.pvs.update(bpy.context, overlay.sight.sites)
    return overlay.sight


def legend():
    return " ".join(row.text for layer in refreshed().layers for row in layer.rows)


def cells_of(coat):
    columns = coat.grid.cells[0]
    return [np.unpackbits(m.bits, 1, columns, "little").astype(bool) for m in coat.masks]


def assert_fog_is_a_builds(is_settled=True):
    [site] = refreshed(is_settled).sites.values()
    blocked, visible, explored = cells_of(site.fog)
    [zone] = read_level().zones
    masks = fog_masks(zone, Settings().updated(scene_settings()))
    assert site.fog.grid == masks.grid
    assert np.array_equal(blocked, masks.blocked)
    assert np.array_equal(np.where(visible, 2, explored), fog_states(masks, zone.sight.viewers))
    return blocked, visible, explored


def marked(part, add, **placing):
    add(**placing)
    ops.mark_sight(part=part)
    return bpy.context.active_object


def viewer_at(scene, *place):
    scene.cursor.location = place
    ops.add_viewer()
    return bpy.context.active_object


def level(scene, kernel, heights, unit=1.0):
    scene.unit_settings.scale_length = unit
    zone, [empty], _ = scenes.zone_with(kernel, terrain=False)
    ground = scenes.add_terrain(zone, heights / unit, spacing=(2 / unit, 2 / unit))
    zones.activate(bpy.context, zone)
    sync.sync_scene(scene)
    return zone, empty, ground


@pytest.mark.parametrize(("unit", "is_mesh"), [(1, False), (0.01, False), (1, True)])
def test_the_fog_is_what_a_build_makes_and_goes_round_a_loop(scene, unit, is_mesh):
    _, _, ground = level(scene, api.Bend(96 / math.tau), hills(25, 49, relief=1), unit)
    if is_mesh:
        ground.data.vertices[60].co.x += 0.7
    mesh = bpy.ops.mesh
    marked("OBSTACLE", mesh.primitive_cube_add, size=5 / unit, location=(30 / unit, 9 / unit, 0))
    marked("EXPLORED", mesh.primitive_plane_add, size=9 / unit, location=(9 / unit, 50 / unit, 0))
    viewer_at(scene, 0, 0, 0).location = np.divide((22, 4, 0), unit)
    scene.curved_world_view.show_fog = True
    before = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.images)
    blocked, visible, explored = assert_fog_is_a_builds()
    assert (blocked[4, 15], explored[25, 4], visible[-3, 11], visible[6, 19]) == (1, 1, 1, 0)
    assert before == (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.images))


def test_only_what_changed_is_worked_out_again(scene, monkeypatch):
    calls = []

    def watch_calls(module, name, note):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: calls.append(note(given)) or real(*given))

    watch_calls(fog_source, "read_terrain", lambda _: "ground")
    watch_calls(fog_source, "read_sight", lambda _: "marks")
    watch_calls(live_fog, "fog_states", lambda given: len(given[1]))

    def work(is_settled=True):
        calls.clear()
        refreshed(is_settled)
        return calls.copy()

    _, bend, ground = level(scene, api.Bend(200), hills(25, 25, relief=2))
    wall = marked("OBSTACLE", bpy.ops.mesh.primitive_cube_add, size=6, location=(20, 20, 0))
    *_, viewer = (viewer_at(scene, x, 9, 0) for x in (5, 15, 41))
    assert work() == []
    scene.curved_world_view.show_fog = True
    assert work() == ["ground", "marks", 2, 1]
    viewer.location.y = 33
    assert work(is_settled=False) == [1]
    assert work() == []
    scenes.set_value(bend, "radius", 150.0)
    assert work(is_settled=False) + work() == []
    wall.location.x = 33
    assert work(is_settled=False) == []
    assert work() == ["marks", 2, 1]
    ground.data.vertices[300].co.z += 20
    ground.data.update()
    assert work() == ["ground", 2, 1]
    scene.curved_world.settings.fog_hills = True
    assert work() == [2, 1]
    for frame, x in ((1, 41), (9, 11)):
        viewer.location.x = x
        viewer.keyframe_insert("location", frame=frame)
    refreshed()
    scene.frame_set(5)
    assert_fog_is_a_builds(is_settled=False)
    scene.curved_world_view.show_fog = scene.curved_world_view.show_viewers = False
    assert not refreshed().sites


def test_a_viewer_in_an_instance_is_followed_and_a_refusal_is_shown(scene):
    zone, *_ = level(scene, api.Bend(200), hills(25, 25, relief=1))
    viewer, unit = viewer_at(scene, 3, 1, 0), bpy.data.collections.new("Unit")
    viewer.curved_world_sight.shape = "CONE"
    zone.objects.unlink(viewer)
    unit.objects.link(viewer)
    bpy.ops.object.collection_instance_add(collection="Unit", location=(20, 20, 0))
    scene.curved_world_view.show_fog = True
    first = assert_fog_is_a_builds()[1]
    bpy.context.active_object.rotation_euler.z = 2
    assert (assert_fog_is_a_builds(is_settled=False)[1] != first).any()
    settings = scene.curved_world.settings
    settings.use_fog_cell, settings.fog_cell = True, 0.05
    bpy.data.objects["Ground"].scale.x = 20
    assert "too small for this terrain" in legend()


def test_a_viewer_is_added_where_the_cursor_is_drawn_and_can_be_undone(scene):
    level(scene, api.Bend(30), np.full((33, 9), 2.0))
    bpy.ops.ed.undo_push()
    viewer = viewer_at(scene, *api.WarpStack([api.Bend(30)]).warp([7, 50, 2]))
    assert np.allclose(viewer.location, (7, 50, 2), atol=1e-3)
    assert np.allclose(
        scenes.evaluated(viewer).matrix_world.translation, scene.cursor.location, 0, 1e-3
    )
    bpy.ops.ed.undo_push()
    refreshed()
    assert any(name.startswith("viewers") for name in watch.overlay_of(scene).layers)
    ops.mark_sight(part="NONE")
    bpy.ops.ed.undo_push()
    assert not refreshed().sites
    bpy.ops.ed.undo()
    assert refreshed().sites
    bpy.ops.ed.undo()
    assert "Viewer" not in bpy.data.objects


def test_the_pvs_overlay_shows_the_export_and_says_when_it_cannot(scene, tmp_path):
    ridge = 25 * np.exp(-(((np.mgrid[:65, :49][0] - 20) / 4) ** 2))
    _, bend, _ = level(scene, api.Bend(400), ridge)
    bpy.ops.mesh.primitive_cube_add(location=(48, 110, 1))
    marked("WALKABLE", bpy.ops.mesh.primitive_plane_add, size=60, location=(48, 0, 0))
    options, scene.curved_world.output = scene.curved_world_view, str(tmp_path)
    options.show_pvs = True
    assert "There is no export" in legend()
    api.build(read_level(), tmp_path, only=["chunks"], chunk_size=16)
    assert "has no PVS yet" in legend()
    api.build(read_level(), tmp_path, only=["chunks", "pvs"], chunk_size=16, lod_count=1)
    assert "Move the mouse" in legend()

    zone, options.pvs_eye = api.open_world(tmp_path).zones[0], "CURSOR"
    scene.cursor.location = zone.stack.warp([50, 9, 0])
    overlay = refreshed().pvs
    [coat] = overlay.coats.values()
    own, culled = cells_of(coat)
    middles = coat.grid.to_logic(np.stack(np.indices(own.shape)[::-1], -1) + 0.5)
    assert np.array_equal(own, (middles // 16 == (3, 0)).all(axis=-1))
    assert np.array_equal(culled, ~zone.pvs.is_visible([50, 9, 1], middles))
    assert culled.mean() > 0.4
    assert f"Culled: {culled.mean():.0%} of the ground" in legend()
    assert "Rim of" in legend()
    assert overlay.culled.chunks.tolist() == [c.index[1] > 1 for c in zone.chunks]
    assert overlay.culled.props.tolist() == [True]
    counts = np.array([chunk.triangle_counts[0] for chunk in zone.chunks])
    assert overlay.culled.triangles == counts.sum() + 12
    assert overlay.culled.saved_triangles == counts[overlay.culled.chunks].sum() + 12
    scene.cursor.location = zone.stack.warp([9, 100, 0])
    assert "in no view cell" in legend()

    options.pvs_eye = "CAMERA"
    assert "has no camera" in legend()
    bpy.ops.object.camera_add(location=(20, 20, 2))
    scene.camera = bpy.context.active_object
    assert "from cell 1, 1" in legend()
    scene.camera.location.z = 40
    assert "in no view cell" in legend()
    assert "warp" not in legend()
    scene.curved_world.show_warp = False
    assert "flatter" in legend()
    scenes.set_value(bend, "radius", 300.0)
    assert "another warp" in legend()
    options.show_pvs = False
    assert legend() == ""
    zone.pvs_path.write_bytes(b"damaged")
    options.show_pvs = True
    assert zone.pvs_path.name in legend()
