"""Joining and leaving a zone, reading other objects, and all that authors do to files."""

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
from support.scenes import add_terrain, assert_drawn_under, evaluated, mesh_object, zone_with

from curved_world_addon.blender import follow, sync, zones
from curved_world_addon.blender.follow import members
from curved_world_addon.blender.scene import read_level
from curved_world_addon.warp.kernels import Bend
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.usefixtures("scene")
BENT, FLAT = WarpStack([Bend(20)]), WarpStack()
ROAD = np.array([(3, y, 0.0) for y in range(1, 12)])


def update():
    bpy.context.view_layer.update()


def level_ground(collection, height=1.0):
    ground = add_terrain(collection, np.zeros((13, 13)))
    ground.location.z = height
    return ground


def road_on(collection, ground):
    road = mesh_object(collection, ROAD, name="Road")
    road.modifiers.new("Rest", "SHRINKWRAP").target = ground
    return road


def assert_road_at(road, height, stack=BENT):
    assert_same_points(drawn_points(road), stack.warp(ROAD + (0, 0, height)))


def test_a_road_rests_on_the_ground_as_the_ground_changes():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    ground = level_ground(zone)
    update()
    road = road_on(zone, ground)
    assert_road_at(road, 1)
    ground.location.z = 2
    assert_road_at(road, 2)
    lift = ground.modifiers.new("Lift", "DISPLACE")
    assert_road_at(road, 2.5)
    lift.strength = 3
    assert_road_at(road, 3.5)
    for vertex in ground.data.vertices:
        vertex.co.z = 1
    ground.data.update()
    assert_road_at(road, 4.5)
    bpy.data.objects.remove(ground)
    assert_road_at(road, 0)


@pytest.mark.parametrize("by_collection", [False, True])
def test_trees_scattered_by_another_object_bend_once(by_collection):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    models = bpy.data.collections.new("Models")
    zone.children.link(models)
    tree, forest = prop(models, (0, 7, 0)), prop(zone, (1, 1, 0))
    scatter_on(forest, mesh_object(zone, ROAD), models if by_collection else tree)
    shape = CORNERS + (0, 7 * by_collection, 0)
    expected = [apply(rigid_move(BENT, spot), shape + spot) for spot in ROAD]
    assert_same_points(drawn_points(forest), np.concatenate(expected))
    assert_drawn_under(BENT, tree)


def test_a_boolean_cuts_in_logic_space(scene):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 15, 0))
    wall = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0.4, 15.3, 0.2))
    wall.modifiers.new("Door", "BOOLEAN").object = cutter = bpy.context.object
    flat = drawn_points(wall)
    zone, _, _ = zone_with(Bend(20), terrain=False)
    for obj in (wall, cutter):
        zone.objects.link(obj)
    assert len(flat) == 14
    assert_same_points(drawn_points(wall), BENT.warp(flat))
    bpy.ops.object.delete()
    assert len(drawn_points(wall)) == 8
    assert not cutter.users


def test_a_constraint_and_a_vertex_parent_read_the_flat_ground():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    ground = level_ground(zone)
    resting, pinned = prop(zone, (4, 9, 5)), prop(zone, (0, 0, 2))
    resting.constraints.new("SHRINKWRAP").target = ground
    pinned.parent, pinned.parent_type, pinned.parent_vertices[0] = ground, "VERTEX", 168
    assert_same_points(drawn_points(resting), BENT.warp(CORNERS + (4, 9, 1)))
    assert_same_points(drawn_points(pinned), BENT.warp(CORNERS + (12, 12, 3)))


def test_a_build_reads_a_terrain_that_reads_another_object():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    ground, mould = level_ground(zone), level_ground(zone, 4)
    mould.curved_world.is_terrain = False
    ground.modifiers.new("Fit", "SHRINKWRAP").target = mould
    update()
    with sync.paused():  # as if the add-on were not there
        mould.location.z = 6
        update()
    np.testing.assert_allclose(read_level().zones[0].terrain.heights, 6, atol=1e-4)


def furnish(collection):
    ground = level_ground(collection)
    road_on(collection, ground)
    asset = bpy.data.collections.new("Asset")
    collection.children.link(asset)
    tree = prop(asset)
    scatter_on(prop(collection, name="Forest"), ground, tree)
    instance_of(collection, asset).curved_world.follow = "DEFORM"
    instance_of(collection, asset)
    prop(collection).parent = add(collection, bpy.data.cameras.new("Camera"), name="Camera")


@pytest.mark.parametrize("way_out", ["leave", "remove_zone", "remove_data"])
def test_leaving_puts_everything_back(scene, way_out):
    props = bpy.data.collections.new("Props")
    scene.collection.children.link(props)
    furnish(props)
    before = inventory()
    zone, [kernel], _ = zone_with(Bend(20), terrain=False)
    zone.children.link(props)
    assert_road_at(bpy.data.objects["Road"], 1)
    if way_out == "leave":
        zone.children.unlink(props)
        update()
        assert all(inventory()[obj.name] == before[obj.name] for obj in props.all_objects)
        assert len(bpy.data.objects) == len(before["objects"]) + 1
        return
    getattr(bpy.ops.curved_world, way_out)()
    bpy.data.collections.remove(zone)
    if way_out == "remove_data":
        assert not any(obj.is_property_set("curved_world") for obj in bpy.data.objects)
    assert inventory() == before


def test_saving_renaming_duplicating_appending_and_undoing(scene, tmp_path):
    def check(zone, height=1):
        named = {obj.name.partition(".")[0]: obj for obj in zone.objects}
        assert_road_at(named["Road"], height)
        camera = named["Camera"]
        expected = rigid_move(BENT, camera.location, turn=False) @ np.array(camera.matrix_basis)
        assert np.abs(np.array(evaluated(camera).matrix_world) - expected).max() < 1e-3
        assert len(zone.objects) == 4
        assert not [obj for obj in bpy.context.scene.objects if obj.name.startswith(".")]

    zone, _, _ = zone_with(Bend(20), terrain=False)
    road_on(zone, level_ground(zone))
    add(zone, bpy.data.cameras.new("Camera"), name="Camera").curved_world.follow = "POSITION"
    bpy.data.objects["Ground"].name = '地面 "1"'
    path = str(tmp_path / "level.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    check(bpy.data.collections["Zone"])

    bpy.ops.ed.undo_push()
    bpy.data.objects["Camera"].curved_world.follow = "NONE"
    bpy.data.objects["Road"].modifiers["Rest"].target = None
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    check(bpy.data.collections["Zone"])

    bpy.ops.scene.new(type="FULL_COPY")
    with bpy.context.temp_override(
        scene=bpy.data.scenes[1], view_layer=bpy.data.scenes[1].view_layers[0]
    ):
        [copy] = zones.scene_zones(bpy.context.scene)
        zones.marked_terrains(copy)[0].location.z = 3
        next(obj for obj in copy.objects if obj.type == "CAMERA").location.y = -5
        check(copy, 3)

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.append(directory=f"{path}/Collection", filename="Zone")
    check(bpy.data.collections["Zone"])


@pytest.mark.parametrize("kind", ["objects", "collections"])
def test_linked_assets_bend_after_a_reload_and_are_links_again_on_leaving(tmp_path, kind):
    asset = bpy.data.collections.new("Asset")
    prop(asset, name="Asset")
    bpy.data.libraries.write(str(tmp_path / "assets.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    zone, _, _ = zone_with(Bend(20), terrain=False)
    with bpy.data.libraries.load(str(tmp_path / "assets.blend"), link=True) as (_, wanted):
        setattr(wanted, kind, ["Asset"])
    (zone.objects if kind == "objects" else zone.children).link(getattr(wanted, kind)[0])

    def the_prop():
        update()
        [obj] = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
        return obj

    assert_drawn_under(BENT, the_prop())
    the_prop().curved_world.follow = "POSITION"
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert_same_points(drawn_points(the_prop()), CORNERS + BENT.warp((4, 9, 1)))
    bpy.ops.curved_world.remove_zone()
    assert the_prop().library
    assert not [b for b in (*bpy.data.objects, *bpy.data.collections) if b.override_library]


def test_a_moved_linked_asset_stays_where_it_was_put(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "a.blend"), {prop(bpy.context.scene.collection)})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    zone, _, _ = zone_with(Bend(20), terrain=False)
    with bpy.data.libraries.load(str(tmp_path / "a.blend"), link=True) as (_, wanted):
        wanted.objects = ["Prop"]
    zone.objects.link(wanted.objects[0])
    update()
    next(obj for obj in zone.objects if obj.type == "MESH").location = (1, 2, 3)
    bpy.ops.curved_world.remove_zone()
    assert_same_points(drawn_points(zone.objects[0]), CORNERS + (1, 2, 3))


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT"])
def test_editing_happens_in_logic_space(mode):
    zone, _, ground = zone_with(Bend(20))
    tree = prop(zone, follow="RIGID")
    bpy.context.view_layer.objects.active = ground
    bpy.ops.object.mode_set(mode=mode)
    assert_drawn_under(FLAT, tree)
    assert zones.preview_stack(zone, bpy.context.evaluated_depsgraph_get()) == FLAT
    if mode != "EDIT":
        assert_drawn_under(FLAT, ground)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_drawn_under(BENT, ground)


def test_the_switch_and_the_blend_cover_what_takes_no_modifier(scene):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    lamp = add(zone, bpy.data.lights.new("Lamp", "POINT"))
    update()
    for on, stack in ((True, WarpStack([Bend(80)])), (False, FLAT)):
        scene.curved_world.blend, scene.curved_world.show_warp = 0.25, on
        found = evaluated(lamp).matrix_world.translation
        assert np.abs(np.array(found) - stack.warp(lamp.location)).max() < 1e-3
        assert zones.preview_stack(zone, bpy.context.evaluated_depsgraph_get()) == stack


def test_a_kernel_may_ride_on_a_camera_in_its_zone():
    zone, [kernel], ground = zone_with(Bend(20))
    kernel.parent = add(zone, bpy.data.cameras.new("Camera"), (0, 5, 0))
    assert_drawn_under(WarpStack([Bend(20, (0, 5, 0))]), ground)
    assert not kernel.parent.constraints


def test_small_changes_take_no_pass_over_the_file(scene, monkeypatch):
    zone, [kernel], _ = zone_with(Bend(20), terrain=False)
    furnish(zone)
    loose = prop(zone)
    update()
    update()
    passes = []
    whole = members.sync_members
    monkeypatch.setattr(members, "sync_members", lambda *a: passes.append(a) or whole(*a))
    for obj in (loose, bpy.data.objects["Camera"], bpy.data.objects["Ground"]):
        obj.location.x += 1
        update()
    scenes.set_value(kernel, "radius", 30.0)
    scene.curved_world.blend = 0.5
    scene.frame_set(3)
    assert not passes


def test_a_baked_copy_is_plain_and_warped(scene):
    zone, _, _ = zone_with(Bend(20), terrain=False)
    furnish(zone)
    scenes.scatter(prop(zone, follow="RIGID"), np.random.default_rng(1))
    ground = bpy.data.objects["Ground"]
    ground.data.materials.append(bpy.data.materials.new("Grass"))
    update()
    authored = [obj for obj in zone.all_objects if not obj.name.startswith(".")]
    expected = np.concatenate([drawn_points(obj) for obj in authored])
    scene.curved_world.show_warp = False
    bpy.ops.curved_world.bake_copy()
    assert_drawn_under(FLAT, ground)
    follow.release_zone(zone)
    baked = bpy.data.collections["Zone Baked"].objects
    found = [
        apply(o.matrix_world, [v.co for v in o.data.vertices]) for o in baked if o.type == "MESH"
    ]
    assert_same_points(np.concatenate(found), expected)
    assert not any(obj.modifiers or obj.constraints for obj in baked)
    assert baked["Ground Baked"].data.materials[:] == [bpy.data.materials["Grass"]]
    assert len({obj.data for obj in baked}) < 12 < len(baked)


def test_a_baked_copy_of_a_bare_curve():
    zone, _, _ = zone_with(Bend(20), terrain=False)
    path = add(zone, bpy.data.curves.new("Path", "CURVE"))
    path.data.dimensions = "3D"
    path.data.splines.new("POLY").points.add(1)
    path.data.splines[0].points[1].co.y = 9
    bpy.ops.curved_world.bake_copy()
    [baked] = bpy.data.collections["Zone Baked"].objects
    points = apply(baked.matrix_world, [point.position for point in baked.data.points])
    assert_same_points(points[[0, -1]], BENT.warp([(4, 9, 1), (4, 18, 1)]))


def test_a_render_is_warped_even_while_sculpting(scene, tmp_path):
    """Seen from the side, a long thin wall under a Bend is an arc."""
    zone, _, _ = zone_with(Bend(20), terrain=False)
    corners = [(0, -30, -2), (0, 30, -2), (0, 30, 2), (0, -30, 2)]
    wall = mesh_object(zone, corners, [range(4)])
    scene.camera = add(scene.collection, bpy.data.cameras.new("Camera"), (50, 0, -10))
    scene.camera.rotation_euler = (np.pi / 2, 0, np.pi / 2)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 48
    render = scene.render
    render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    render.resolution_x = render.resolution_y = 48
    render.film_transparent, render.filepath = True, str(tmp_path / "wall.png")
    update()
    bpy.context.view_layer.objects.active = wall
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.ops.render.render(write_still=True)
    alpha = np.reshape(bpy.data.images.load(render.filepath).pixels[:][3::4], (48, 48))
    rows, columns = np.nonzero(alpha > 0.5)
    assert np.abs(np.hypot(columns - 23.5, rows - 13.5) - 20).max() < 3
    assert len(rows) == pytest.approx(240, rel=0.15)
