"""What the overlay and the view's tools make of a scene, with no window."""

import math
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from support import scenes
from support.exports import edit_zone, level_of, small_export
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.api import Bend, Spherify
from curved_world_addon.blender import addon, follow, sync, zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.ui.base import select_only
from curved_world_addon.blender.viewport import handles, reading, watch
from curved_world_addon.blender.viewport.placing import Placing
from curved_world_addon.guides.exported import FAR


def refreshed(is_settled=True):
    bpy.context.view_layer.update()
    overlay = watch.overlay_of(bpy.context.scene)
    overlay.refresh(bpy.context, is_settled)
    return {name.split()[0]: layer for name, layer in overlay.layers.items()}


@pytest.fixture
def reads(monkeypatch):
    """Grows by one each time that the overlay reads a terrain in full."""
    calls, read = [], reading.read_grid
    monkeypatch.setattr(reading, "read_grid", lambda *given: calls.append(1) or read(*given))
    return calls


def test_with_the_grid_off_a_sound_terrain_is_never_read(scene, reads):
    _, [bend], _ = scenes.zone_with(Bend(200))
    assert refreshed() == {}
    scenes.set_value(bend, "radius", 150.0)
    assert refreshed() == {}
    assert not reads


@pytest.mark.parametrize("has_modifier", [False, True])
def test_the_grid_follows_a_radius_without_reading_and_an_edit_by_reading(
    scene, reads, has_modifier
):
    _, [bend], ground = scenes.zone_with(Bend(200))
    if has_modifier:
        ground.modifiers.new("Lift", "DISPLACE").direction = "Z"
    scene.curved_world_view.show_grid = True
    first = refreshed()["grid"]
    assert refreshed()["grid"] is first

    def assert_grid_is_on_the_ground(is_settled):
        drawn = refreshed(is_settled)["grid"].shapes[0].corners.reshape(-1, 3)
        zone = read_level().zones[0]
        logic = zone.stack.unwarp(drawn)
        assert np.allclose(logic[:, 2], zone.terrain.height_at(logic[:, :2]), atol=1e-4)

    scenes.set_value(bend, "radius", -90.0)
    assert_grid_is_on_the_ground(is_settled=False)
    assert len(reads) == 1
    ground.data.vertices[0].co.z += 5
    ground.data.update()
    assert_grid_is_on_the_ground(is_settled=True)
    ground.location.x = 7
    scenes.set_value(bend, "radius", -80.0)
    assert_grid_is_on_the_ground(is_settled=True)
    assert len(reads) == 3


@pytest.mark.parametrize("is_curved", [True, False])
def test_a_fold_shows_with_the_grid_off_in_the_words_of_a_build(scene, tmp_path, is_curved):
    _, [bend], _ = scenes.zone_with(Bend(-5, (8, 6, 0)))
    scene.curved_world.show_warp = is_curved
    assert list(refreshed()) == ["fold"]
    with pytest.raises(api.InputError) as refusal:
        api.build(read_level(), tmp_path)
    assert str(refusal.value) in watch.overlay_of(scene).problems()[0]
    scenes.set_value(bend, "radius", -50.0)
    assert refreshed(is_settled=False) == {}


@pytest.mark.parametrize("mode", ["FIXED", "FOLLOWING"])
def test_a_prop_that_reaches_past_a_ring_s_axis_shows_as_a_fold(scene, tmp_path, mode):
    zone, _, _ = scenes.zone_with(Bend(-40))
    zone.curved_world.mode = mode
    mast = scenes.mesh_object(zone, [(5, 5, 0), (6, 5, 0), (5, 5, 30)], [(0, 1, 2)])
    assert refreshed() == {}
    mast.scale.z = 1.5
    assert refreshed()["fold"].labels
    with pytest.raises(api.InputError, match="folds"):
        api.build(read_level(), tmp_path)
    mast.curved_world.follow = "NONE"
    assert refreshed() == {}


def test_a_fold_in_a_cave_shows(scene):
    zone, _, _ = scenes.zone_with(Bend(10), terrain=False)
    zones.activate(bpy.context, zone)
    bpy.ops.mesh.primitive_cube_add(size=14, location=(0, 0, -6))
    scene.curved_world_view.show_grid = scene.curved_world_view.show_bounds = True
    assert set(refreshed()) >= {"fold", "grid", "bounds"}


def test_a_gap_is_given_in_a_centimetre_scene(scene):
    scene.unit_settings.scale_length = 0.01
    for kernels, south in (([Bend(100)], 0), ([], 5000)):
        zone, _, _ = scenes.zone_with(*kernels, terrain=False)
        scenes.add_terrain(zone, np.zeros((6, 6)), spacing=(1000, 1000), origin=(0, south))
    sync.sync_scene(scene)
    [label] = refreshed()["gap"].labels
    end = np.array([100 * math.sin(0.5), 100 * math.cos(0.5) - 100])
    assert label.text == f"Gap {np.linalg.norm(end - (50, 0)):.4g} m"
    assert label.position[1:] == pytest.approx((end + (50, 0)) / 2)


@pytest.mark.parametrize(("scale", "blend"), [(1, 1), (0.01, 0.4), (1, 0)])
def test_every_handle_follows_the_cursor_on_a_parented_kernel(scene, scale, blend):
    scene.unit_settings.scale_length, scene.curved_world.blend = scale, blend
    zone, [bend], _ = scenes.zone_with(Bend(50, (3, 2, 1), start=5, end=30, heading=0.2))
    bend.parent = scenes.mesh_object(scene.collection, [(0, 0, 0)])
    bend.parent.rotation_euler.z, bend.parent.scale = 0.7, (2, 2, 2)
    zones.activate(bpy.context, zone)
    # A parallel view from above and one side, with a pixel of 0.1 m.
    window = Matrix.Scale(scale / 50, 4)
    matrix = window @ Euler((1, 0, 1.2)).to_matrix().to_4x4().inverted()
    view = SimpleNamespace(perspective_matrix=matrix, window_matrix=window, is_perspective=False)
    region = SimpleNamespace(width=1000, height=1000)
    context = bpy.context.copy() | {"region": region, "region_data": view}
    context = SimpleNamespace(**context)

    def pixels():
        bpy.context.view_layer.update()
        return {
            h.key[1]: (h, (matrix @ h.position).xy * 500) for h in handles.shown_handles(context)
        }

    assert set(pixels()) == {"centre", "heading", "radius", "start", "end"}
    for name, (shown, start) in pixels().items():
        goal = shown.handle.position(shown.handle.moved(np.array([0.8, -0.5])))
        step = (matrix @ Vector(goal / scale)).xy * 500 - start
        pull = handles.Pull(context, bend, shown)
        pull.by(step)
        assert (pixels()[name][1] - start - step).length < 0.3 < step.length / 5, name
        pull.restore()
        assert (pixels()[name][1] - start).length < 0.01


def circle_path(scene, zone, radius=5):
    zones.activate(bpy.context, zone)
    bpy.ops.curve.primitive_bezier_circle_add(radius=radius, location=(8, 6, 30))
    scene.curved_world_view.path = bpy.context.object
    return bpy.context.object


@pytest.mark.parametrize("bevel", [0, 1])
def test_a_path_is_shown_in_both_spaces(scene, bevel):
    zone, _, _ = scenes.zone_with(Bend(40))
    curve = circle_path(scene, zone)
    curve.data.bevel_depth = bevel
    source = read_level().zones[0]
    for radius in (5, 2.5):
        curve.scale = [radius / 5] * 3
        flat, warped = (s.corners[:400, 0] for s in refreshed()["path"].shapes[2::2])
        assert np.hypot(*(flat[:, :2] - (8, 6)).T) == pytest.approx(radius, abs=0.02)
        assert flat[:, 2] == pytest.approx(source.terrain.height_at(flat[:, :2]))
        assert warped == pytest.approx(source.stack.warp(flat))
    assert len(bpy.data.curves) == 1


def rendered_camera(scene):
    """The camera's matrix as a render engine is given it."""
    seen = []

    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "WITNESS"

        def render(self, depsgraph):
            seen.append(np.array(depsgraph.scene_eval.camera.matrix_world))

    bpy.utils.register_class(Engine)
    try:
        scene.render.engine, scene.render.resolution_percentage = "WITNESS", 1
        bpy.ops.render.render()
    finally:
        bpy.utils.unregister_class(Engine)
    return seen[0]


def test_the_camera_walks_upright_at_eye_height_without_the_add_on(scene, tmp_path):
    zone, [planet], _ = scenes.zone_with(Spherify(60))
    circle_path(scene, zone)
    for eye_height in (3, 1.5):
        bpy.ops.curved_world.walk_path(eye_height=eye_height, speed=12)
    assert len(bpy.data.cameras) == 1
    scenes.set_value(planet, "radius", 30.0)
    source = read_level().zones[0]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    scene, places = bpy.context.scene, []
    for frame in range(1, 60, 6):
        scene.frame_set(frame)
        matrix = np.array(scenes.evaluated(scene.camera).matrix_world)[:3]
        logic = source.stack.unwarp(matrix[:, 3])
        places.append(logic)
        assert np.hypot(*logic[:2] - (8, 6)) == pytest.approx(5, abs=0.02)
        assert logic[2] - source.terrain.height_at(logic[:2]) == pytest.approx(1.5, abs=1e-3)
        outward = matrix[:, 3] - (0, 0, -30)
        assert matrix[:, 1] == pytest.approx(outward / np.linalg.norm(outward), abs=1e-3)
        ahead = source.stack.unwarp(matrix[:, 3] - 0.01 * matrix[:, 2]) - logic
        assert np.cross(logic - (8, 6, 0), ahead)[2] < -0.02  # Blender's circle runs clockwise
    assert np.ptp(places, axis=0)[:2].max() > 5
    assert rendered_camera(scene)[:3] == pytest.approx(matrix, abs=1e-4)


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("kind", ["mesh", "light"])
def test_a_prop_is_dropped_on_the_second_lap_and_its_origin_is_shown(scene, scale, kind):
    scene.unit_settings.scale_length = scale
    zone, _, _ = scenes.zone_with(Bend(12), terrain=False)
    rising = np.linspace(0, 6, 241)[:, None] + hills(21, 241, relief=1)
    scenes.add_terrain(zone, rising / scale, spacing=(0.5 / scale, 0.5 / scale))
    zones.activate(bpy.context, zone)
    bpy.ops.object.empty_add(location=(3, 4, 5), rotation=(0.3, 0.2, 1))
    parent = bpy.context.object
    parent.scale = (2, 2, 2)
    bpy.ops.mesh.primitive_cube_add() if kind == "mesh" else bpy.ops.object.light_add()
    prop = bpy.context.object
    prop.parent = parent
    sync.sync_scene(scene)
    select_only(bpy.context, prop)
    source = read_level().zones[0]
    goal = np.array([4, 100, source.terrain.height_at([4, 100])])
    warped, up = source.stack.warp(goal), source.stack.up(goal)

    placing = Placing(bpy.context, [prop])
    assert not placing.along(bpy.context, Vector((warped + up) / scale), Vector(up))
    assert placing.along(bpy.context, Vector((warped + up) / scale), Vector(-up))
    found = follow.logic_matrix(prop, bpy.context.evaluated_depsgraph_get()).translation
    assert np.array(found) * scale == pytest.approx(goal, abs=0.01)
    assert refreshed(is_settled=False)["origins"].labels[0].position == pytest.approx(
        warped, abs=0.01
    )
    placing.restore()
    assert prop.location.length == 0


def test_dropping_says_what_is_missing(scene):
    zone, [bend], ground = scenes.zone_with(Bend(50))
    outside = scenes.mesh_object(scene.collection, [(0, 0, 0)])
    for selected, problem in (([ground], "Select a prop"), ([outside], "in no zone")):
        with pytest.raises(api.InputError, match=problem):
            Placing(bpy.context, selected)
    bpy.data.objects.remove(ground)
    with pytest.raises(api.InputError, match="no terrain"):
        Placing(bpy.context, [bend])


def preview(scene, eye):
    export = watch.overlay_of(scene).export
    assert not export.update(scene, np.array(eye, float), seconds=60)
    return export


def test_the_preview_uses_the_export_s_distances_and_reloads(scene, tmp_path):
    scene.curved_world.output = str(tmp_path)
    assert "Press Build" in preview(scene, (0, 0, 0)).problem
    for samples in (129, 65):
        zone = api.open_world(small_export(tmp_path, samples, lod_distance=20)).zones[0]
        eye = zone.stack.warp([5, 5, 15])
        export, expected = preview(scene, eye), []
        for chunk in zone.chunks:
            low, high = chunk.warped_bounds
            distance = np.linalg.norm(np.maximum(np.maximum(low - eye, eye - high), 0))
            level = sum(distance >= start for start in (20, 40, 80, 160))
            expected.append((level, chunk.triangle_counts[level]))
        assert sorted((m.level, m.triangle_count) for m in export.meshes) == sorted(expected)
        assert f"{sum(count for _, count in expected):,} triangles" in export.layers[0].rows[0].text
        nearest = zone.stack.warp(zone.chunks[0].lods[0].positions)
        assert export.meshes[0].arrays[0] == pytest.approx(nearest, abs=1e-4)


def test_the_far_field_and_the_near_chunks_cover_the_map_once(scene, tmp_path):
    scene.curved_world.output = str(tmp_path)
    scene.curved_world.show_warp, scene.curved_world_view.show_far_field = False, True
    api.build(level_of(hills(129)), tmp_path, only=["chunks"], chunk_size=16, near_window=32)
    meshes = preview(scene, (30, 40, 20)).meshes
    assert sum(mesh.level != FAR for mesh in meshes) == 4
    corners = np.concatenate([mesh.arrays[0][mesh.arrays[1]] for mesh in meshes])
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2
    assert areas.sum() == pytest.approx(128 * 128, rel=0.01)


def test_a_chunk_with_too_many_layers_is_outlined_and_named(scene, tmp_path):
    scene.curved_world.output = str(small_export(tmp_path))
    edit_zone(tmp_path, lambda zone: zone["chunks"][1].update(dropped_layers=["Snow", "{Mud}"]))
    outlines = preview(scene, (0, 0, 0)).layers[1]
    assert [label.text for label in outlines.labels] == ["Chunk 1, 0 has no room for Snow, {Mud}"]
    corners = outlines.shapes[0].corners.reshape(-1, 3)
    bounds = api.open_world(tmp_path).zones[0].chunks[1].warped_bounds
    assert np.array_equal([corners.min(axis=0), corners.max(axis=0)], bounds)


@pytest.mark.parametrize("pattern", ["world.json", "*.chunk"])
def test_a_damaged_export_is_explained_until_it_is_built_again(scene, tmp_path, pattern):
    scene.curved_world.output = str(small_export(tmp_path))
    victim = next(tmp_path.rglob(pattern))
    victim.write_bytes(victim.read_bytes()[:40])
    export = preview(scene, (0, 0, 0))
    assert victim.name in export.problem
    assert not export.meshes
    small_export(tmp_path)
    assert len(preview(scene, (0, 0, 0)).meshes) == 4
