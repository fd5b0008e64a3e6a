"""Viewers, obstacles and areas, read from real scenes under a warp."""

import bpy
import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.blender import sync
from curved_world_addon.blender.scene import read_level
from curved_world_addon.visibility.fog.masks import fog_masks
from curved_world_addon.visibility.fog.raster import rasterise_areas
from tests.support.prop_scenes import add, box, instance_of, scatter
from tests.support.scenes import add_terrain, mesh_object, zone_with


def marked(obj, part, **options):
    for name, value in {"part": part, **options}.items():
        setattr(obj.curved_world_sight, name, value)
    return obj


def curve(collection, *lines, closed=False):
    data = bpy.data.curves.new("Curve", "CURVE")
    data.dimensions = "3D"
    for line in lines:
        spline = data.splines.new("POLY")
        spline.points.add(len(line) - 1)
        spline.use_cyclic_u = closed
        for point, (x, y) in zip(spline.points, line, strict=True):
            point.co = x, y, 0, 1
    return add(collection, "Curve", data)


def square(low, high):
    return [(low, low), (high, low), (high, high), (low, high)]


def flat_zone(unit=1.0):
    """32 m square, bent. There are `unit` scene units to the metre."""
    bpy.context.scene.unit_settings.scale_length = 1 / unit
    zone = zone_with(api.Bend(20, centre=(16, 16, 0)), terrain=False)[0]
    return zone, add_terrain(zone, np.zeros((5, 5)), spacing=(8 * unit, 8 * unit))


def read():
    sync.sync_scene(bpy.context.scene)
    zone = read_level().zones[0]
    return zone, fog_masks(zone, api.Settings(fog_cell=1.0))


def cells(*rectangles):
    found = np.zeros((32, 32), bool)
    for west, south, east, north in rectangles:
        found[south:north, west:east] = True
    return found


def prop_names(zone):
    return {prop.name for prop in zone.props.props} if zone.props else set()


@pytest.mark.parametrize("unit", [1.0, 100.0])
def test_marks_are_read_flat_and_in_metres(scene, tmp_path, unit):
    zone, _ = flat_zone(unit)
    guard = box(zone, "Guard", np.multiply((1, 1, 2), unit), np.multiply((6.5, 28.5, 0), unit))
    guard.rotation_euler.z, guard.curved_world.follow = -np.pi / 2, "RIGID"
    marked(guard, "VIEWER", radius=9 * unit, eye_height=2 * unit, shape="CONE", angle=1.0)
    turned = (np.pi / 2, 0, np.pi / 2)
    lens = add(zone, "Lens", bpy.data.cameras.new("Lens"), (3 * unit, 2 * unit, unit))
    marked(lens, "VIEWER", radius=unit).rotation_euler = turned
    wall = box(zone, "Wall", np.multiply((1, 2, 3), unit), np.multiply((10.5, 26, 0), unit))
    marked(wall, "OBSTACLE").modifiers.new("Array", "ARRAY").relative_offset_displace = 0, 1, 0
    marked(curve(zone, np.multiply([(20, 5), (28, 5)], unit)), "EXPLORED", width=2 * unit)
    pad = add(zone, "Pad", at=(4 * unit, 12 * unit, 0), empty_display_size=2 * unit)
    marked(pad, "EXPLORED").empty_display_type = "CUBE"

    source, masks = read()
    first, second = source.sight.viewers
    assert (*first.position, first.radius, first.eye_height, first.heading) == pytest.approx(
        (6.5, 28.5, 9, 2, 0), abs=1e-3
    )
    assert (*second.position, np.cos(second.heading)) == pytest.approx((3, 2, -1), abs=1e-3)
    assert np.array_equal(masks.blocked, cells((10, 25, 11, 29)))
    assert np.array_equal(masks.explored, cells((19, 4, 29, 6), (2, 10, 6, 14)))
    assert prop_names(source) == {"Guard", "Wall"}
    assert [marker.name for marker in source.props.markers] == ["Lens"]
    assert source.sight.walkable is None

    api.build(
        api.Level((source,)), tmp_path, only=["fog"], fog_cell=1, lod_count=1, far_triangles=0
    )
    fog = api.open_world(tmp_path).zones[0].fog
    assert fog.state_at([(9.5, 28.5), (12.5, 27.5), (3.5, 28.5), (24, 5)]).tolist() == [2, 0, 0, 1]


def test_hidden_areas_are_read_but_are_neither_props_nor_ground(scene):
    zone, ground = flat_zone()
    ground.curved_world.is_terrain = False
    sheet = add_terrain(zone, np.zeros((17, 17)), "Sheet", spacing=(2.0, 1.0))
    sheet.curved_world.is_terrain = False
    marked(sheet, "WALKABLE")
    helpers = bpy.data.collections.new("Helpers")
    zone.children.link(helpers)
    yard = marked(curve(helpers, square(2, 12), square(5, 8), closed=True), "EXPLORED")
    pond = marked(add(zone, "Pond", at=(24, 24, 9), empty_display_size=5), "EXPLORED")
    unseen = marked(box(zone, "Unseen", (2, 2, 2), (20, 4, 0)), "OBSTACLE")
    yard.hide_viewport = pond.hide_render = unseen.hide_render = unseen.hide_viewport = True
    layer = bpy.context.view_layer.layer_collection.children[zone.name].children["Helpers"]
    layer.exclude = True

    source, masks = read()
    assert source.origin.ground == ("Ground",)
    assert not prop_names(source)
    assert np.array_equal(rasterise_areas(source.sight.walkable, masks.grid), cells((0, 0, 32, 16)))
    assert np.array_equal(masks.explored[:16], (cells((2, 2, 12, 12)) ^ cells((5, 5, 8, 8)))[:16])
    assert 25 * np.pi < masks.explored[16:].sum() < 100
    assert np.array_equal(masks.blocked, cells((19, 3, 21, 5)))
    assert (yard.hide_viewport, layer.exclude, len(scene.collection.objects)) == (True, True, 0)


@pytest.mark.parametrize("owner", ["scatter", "model", "ground"])
def test_scattered_instances_block(scene, owner):
    zone, ground = flat_zone()
    post = box(zone, "Post", (0.2, 0.2, 1), (30.5, 1.5, 0))
    post.hide_render = True
    points = mesh_object(zone, [(3.5, 4.5, 0), (20.5, 27.5, 0)], name="Points")
    holder = (
        scatter(ground, post, points, keep=True) if owner == "ground" else scatter(points, post)
    )
    marked(post if owner == "model" else holder, "OBSTACLE")
    assert np.array_equal(read()[1].blocked, cells((3, 4, 4, 5), (20, 27, 21, 28)))


def test_collections_bring_their_marks_and_take_their_instancers(scene):
    zone, _ = flat_zone()
    camp = bpy.data.collections.new("Camp")
    box(camp, "Tent", (2, 2, 2), (3, 0, 0))
    marked(box(camp, "Rock", (2, 2, 2)), "OBSTACLE")
    marked(add(camp, "Scout", at=(0, 3, 0)), "VIEWER")
    marked(box(camp, "Known", (4, 4, 1)), "EXPLORED")
    instance_of(zone, camp, "First", (5, 5, 0))
    marked(instance_of(zone, camp, "Second", (20, 20, 0), rotation_euler=(0, 0, np.pi)), "OBSTACLE")

    source, masks = read()
    assert np.array_equal(masks.blocked, cells((4, 4, 6, 6), (19, 19, 21, 21), (16, 19, 18, 21)))
    assert np.array_equal(masks.explored, cells((3, 3, 7, 7), (18, 18, 22, 22)))
    places = [viewer.position for viewer in source.sight.viewers]
    assert np.array(places) == pytest.approx(np.array([(5, 8), (20, 17)]), abs=1e-3)
    assert prop_names(source) == {"Tent", "Rock"}


def test_curves_empties_and_children_are_obstacles(scene):
    zone, _ = flat_zone()
    marked(curve(zone, [(2.5, 20.5), (2.5, 28.5), (9.5, 28.5)]), "OBSTACLE")
    crate = add(zone, "Crate", at=(20, 20, 0), empty_display_type="CUBE", scale=(3, 2, 9))
    house = marked(add(zone, "House", at=(10, 10, 0)), "OBSTACLE")
    box(zone, "Wing", (2, 2, 2), (5, 0, 0)).parent = house
    marked(crate, "OBSTACLE")
    expected = cells((2, 20, 3, 29), (2, 28, 10, 29), (17, 18, 23, 22), (14, 9, 16, 11))
    assert np.array_equal(read()[1].blocked, expected)
    marked(add(zone, "Lamp", bpy.data.lights.new("Lamp", "POINT")), "EXPLORED")
    assert any('"Lamp" is marked as explored' in note for note in read_level().notes)


def test_a_blockouts_marked_blocks_stay_props(scene):
    box(scene.collection, "Floor", (32, 32, 1), (16, 16, -1))
    marked(box(scene.collection, "Crate", (2, 2, 2), (5, 5, 0)), "OBSTACLE")
    source, masks = read()
    assert (source.origin.ground, prop_names(source)) == (("Floor",), {"Crate"})
    assert np.array_equal(masks.blocked[1:-1, 1:-1], cells((4, 4, 6, 6))[1:-1, 1:-1])
