"""Each way of following, on each kind of object, against NumPy."""

import bpy
import numpy as np
import pytest
from support import scenes
from support.following import (
    CORNERS,
    add,
    apply,
    assert_same_points,
    drawn_points,
    instance_of,
    inventory,
    prop,
    rigid_move,
    scatter_on,
)
from support.scenes import evaluated, mesh_object, zone_with
from support.stacks import named_stacks, random_stack

from curved_world_addon.arrays import unit
from curved_world_addon.blender import addon, follow, sync
from curved_world_addon.blender.terrain_objects import logic_space
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")
BENT = WarpStack([Bend(20)])


def assert_stands(stack, obj, logic, origin=None, turn=True):
    logic = np.array(logic, np.float64)
    expected = rigid_move(stack, logic[:3, 3] if origin is None else origin, turn) @ logic
    assert np.abs(np.array(evaluated(obj).matrix_world) - expected).max() < 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_random_stacks_and_transforms_in_the_rigid_modes(scene, seed):
    rng = np.random.default_rng(seed)
    stack = WarpStack([Bend(70, heading=seed), *random_stack(rng).kernels[:2]])
    outside = bpy.data.collections.new("Outside")
    scene.collection.children.link(outside)
    cases = []
    for mode in ("RIGID", "POSITION"):
        light = bpy.data.lights.new("Lamp", "SPOT")
        for root in (prop(outside), add(outside, bpy.data.cameras.new("Camera"))):
            root.curved_world.follow = mode
            family = [root, prop(outside), add(outside, light)]
            scenes.scatter(root, rng)
            for child in family[1:]:
                child.parent, child.location = root, rng.uniform(-3, 3, 3)
            cases.append((mode, family))
    bpy.context.view_layer.update()
    logic = {obj: np.array(obj.matrix_world, np.float64) for obj in outside.objects}
    zone_with(*stack.kernels, terrain=False)[0].children.link(outside)
    for mode, family in cases:
        origin = logic[family[0]][:3, 3]
        for obj in family:
            if obj.type == "MESH":
                move = rigid_move(stack, origin, mode == "RIGID")
                assert_same_points(drawn_points(obj), apply(move @ logic[obj], CORNERS))
            else:
                assert_stands(stack, obj, logic[obj], origin, mode == "RIGID")
            assert follow.mode_of(obj) == mode
            found = follow.logic_matrix(obj, bpy.context.evaluated_depsgraph_get())
            assert np.abs(np.array(found) - logic[obj]).max() < 1e-3
    with logic_space([]) as depsgraph:
        for obj, matrix in logic.items():
            assert np.abs(np.array(obj.evaluated_get(depsgraph).matrix_world) - matrix).max() < 1e-5


def test_a_lamp_stands_all_round_a_large_ring():
    stack = WarpStack([Bend(-300)])
    zone, _, _ = zone_with(*stack.kernels, terrain=False)
    lamp = add(zone, bpy.data.lights.new("Lamp", "AREA"))
    for y in (*np.linspace(-900, 900, 31), 300 * np.pi, 0.01):
        lamp.location = (500, y, 3)
        assert_stands(stack, lamp, lamp.matrix_basis)
        assert lamp.location.y == pytest.approx(y)


def test_automatic_choices():
    zone, [kernel], ground = zone_with(Bend(20))
    emitter = prop(zone)
    emitter.modifiers.new("Smoke", "PARTICLE_SYSTEM")
    road, tree = bpy.data.collections.new("Road"), bpy.data.collections.new("Tree")
    prop(road).scale = (4, 60, 1)
    prop(tree)
    expected = {
        ground: "DEFORM",
        kernel: "NONE",
        add(zone, None): "NONE",
        add(zone, bpy.data.lights.new("Sun", "SUN")): "NONE",
        instance_of(zone, road): "DEFORM",
        instance_of(zone, tree): "RIGID",
    }
    for obj in (emitter, add(zone, bpy.data.speakers.new("Speaker"))):
        assert_stands(BENT, obj, obj.matrix_basis)
    assert {obj: follow.mode_of(obj) for obj in expected} == expected


@pytest.mark.parametrize("parented", [True, False])
def test_a_posed_character_stands_about_its_rig(parented):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    rig = add(zone, bpy.data.armatures.new("Rig"), (2, 12, 0))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    body = prop(zone, (0, 1, 0) if parented else (2, 13, 0))
    body.parent = rig if parented else None
    body.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    body.modifiers.new("Rig", "ARMATURE").object = rig
    rig.pose.bones[0].location.z = 2
    expected = apply(rigid_move(BENT, (2, 12, 0)), CORNERS + (2, 13, 2))
    assert_same_points(drawn_points(body), expected)


def test_a_rigid_mesh_keeps_its_authored_normals():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    obj = prop(zone, follow="RIGID")
    obj.scale = (1, 3, 0.5)
    obj.data.normals_split_custom_set([unit(np.array([1.0, 2, 3])).tolist()] * 12)
    bpy.context.view_layer.update()
    expected = scenes.world_normals(obj) @ rigid_move(BENT, obj.location)[:3, :3].T
    assert np.abs(scenes.world_normals(evaluated(obj)) - expected).max() < 1e-3


def test_a_collection_instance_in_each_mode():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    asset = bpy.data.collections.new("Asset")
    prop(asset, (1, 5, 0))
    asset.instance_offset = (1, 0, 0)
    empty = instance_of(zone, asset)
    empty.rotation_euler.z = 0.5
    logic = apply(empty.matrix_basis, CORNERS + (0, 5, 0))
    for mode, expected in (
        ("DEFORM", BENT.warp(logic)),
        ("RIGID", apply(rigid_move(BENT, empty.location), logic)),
        ("POSITION", apply(rigid_move(BENT, empty.location, turn=False), logic)),
        ("DEFORM", BENT.warp(logic)),
        ("NONE", logic),
    ):
        empty.curved_world.follow = mode
        assert_same_points(drawn_points(empty), expected)


def test_scattered_instances_stand_upright_or_bend(scene):
    stack = named_stacks((0, 0, 0), 40)["bend-and-planet"]
    zone, _, _ = zone_with(*stack.kernels, terrain=False)
    spots = np.random.default_rng(0).uniform(-20, 20, (9, 3))
    forest = prop(zone, (3, 1, 0))
    scatter_on(forest, mesh_object(scene.collection, spots), prop(scene.collection))
    upright = [apply(rigid_move(stack, spot), CORNERS + spot) for spot in spots]
    assert_same_points(drawn_points(forest), np.concatenate(upright))
    forest.curved_world.follow = "DEFORM"
    assert_same_points(drawn_points(forest), stack.warp((spots[:, None] + CORNERS).reshape(-1, 3)))


def test_text_bends_and_a_nurbs_surface_stands(scene):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    text = add(scene.collection, bpy.data.curves.new("Sign", "FONT"))
    text.data.body = "F"
    flat = drawn_points(text)
    zone.objects.link(text)
    assert_same_points(drawn_points(text), BENT.warp(flat))
    surface = add(zone, bpy.data.curves.new("Sail", "SURFACE"))
    assert_stands(BENT, surface, surface.matrix_basis)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_a_long_curve_is_cut_until_it_bends(kind):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    path = add(zone, bpy.data.curves.new("Path", "CURVE"), (0, 0, 0))
    path.data.dimensions = "3D"
    spline = path.data.splines.new(kind)
    points = spline.bezier_points if kind == "BEZIER" else spline.points
    points.add(1)
    points[1].co.y = 60
    bpy.context.view_layer.update()
    geometry = evaluated(path).evaluated_geometry()
    drawn = np.array([point.position for point in geometry.curves.points])
    assert np.abs(np.hypot(drawn[:, 1], drawn[:, 2] + 20) - 20).max() < 1e-3
    middles = (drawn[1:] + drawn[:-1]) / 2
    assert np.hypot(middles[:, 1], middles[:, 2] + 20).min() > 19.9
    assert np.abs(drawn[-1] - BENT.warp((0, 60, 0))).max() < 1e-3


def test_hair_particles_grow_on_the_warped_ground():
    zone, _, ground = zone_with(Spherify(20))
    ground.scale.z = 1e-3
    settings = ground.modifiers.new("Grass", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 20, "OBJECT"
    settings.instance_object = prop(zone, (0, 0, 0))
    depsgraph = bpy.context.evaluated_depsgraph_get()
    roots = [i.matrix_world.translation.copy() for i in depsgraph.object_instances if i.is_instance]
    assert len(roots) == 20
    assert np.abs(np.linalg.norm(np.add(roots, (0, 0, 20)), axis=1) - 20).max() < 0.1


def test_a_camera_keeps_its_animation_and_constraints_without_the_add_on(scene, tmp_path):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    camera = add(zone, bpy.data.cameras.new("Camera"), name="Camera")
    bpy.context.view_layer.update()
    for frame, y in ((1, 2), (9, 14)):
        camera.location.y = y
        camera.keyframe_insert("location", frame=frame)
    floor = camera.constraints.new("LIMIT_LOCATION")
    bpy.context.view_layer.update()
    floor.use_min_z, floor.min_z = True, 3
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"), use_scripts=False)
    for frame, y in ((9, 14), (1, 2)):
        bpy.context.scene.frame_set(frame)
        logic = np.eye(4)
        logic[:3, 3] = (4, y, 3)
        assert_stands(BENT, bpy.data.objects["Camera"], logic)


def test_the_panel_sets_the_whole_selection(scene):
    zone, _, ground = zone_with(Bend(20))
    chosen = [prop(zone), prop(zone)]
    bpy.context.view_layer.update()
    for obj in chosen:
        obj.select_set(True)
    scene.curved_world.selection_follows = "POSITION"
    assert ground.curved_world.follow == "AUTO"
    for obj in chosen:
        assert_same_points(drawn_points(obj), CORNERS + BENT.warp(obj.location))


def test_every_type_of_object_can_join_and_leave(scene):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    types = bpy.ops.object.add.get_rna_type().properties["type"].enum_items.keys()
    for kind in set(types) - {"GPENCIL"}:
        bpy.ops.object.add(type=kind)
    before = inventory()
    objects = list(scene.collection.objects)
    for obj in objects:
        zone.objects.link(obj)
    for mode in ("DEFORM", "POSITION", "AUTO"):
        with sync.paused():
            for obj in objects:
                obj.curved_world.follow = mode
        sync.sync_scene(scene)
    unmoved = {obj.type for obj in objects if not (obj.modifiers or obj.constraints)}
    assert unmoved == {"EMPTY", "ARMATURE", "LATTICE"}
    for obj in objects:
        zone.objects.unlink(obj)
    assert inventory() == before
