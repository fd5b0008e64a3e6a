"""Where the parts of the add-on meet each other, and other add-ons."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from support import scenes
from support.scenes import set_value, zone_with

from curved_world_addon.blender import zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.terrain_options import REST
from curved_world_addon.blender.viewport import reading
from curved_world_addon.warp.kernels import Bend, Spherify

pytestmark = pytest.mark.usefixtures("scene")
operators = bpy.ops.curved_world


def layered_zone():
    """With its layers shown, and a road that reads the terrain."""
    zone, [kernel], ground = zone_with(Bend(50))
    road = scenes.add_terrain(zone, np.zeros((2, 2)), "Road")
    road.curved_world.is_terrain = False
    road.modifiers.new("Rest", "SHRINKWRAP").target = ground
    operators.add_layer()
    zone.curved_world_terrain.show_layers = True
    bpy.context.view_layer.update()
    assert len(ground.modifiers) == 2
    return zone, kernel, ground


@pytest.mark.parametrize("way_out", ["leave", "remove_zone", "remove_data"])
def test_the_layer_view_goes_with_the_zone(scene, way_out):
    zone, _, ground = layered_zone()
    if way_out == "leave":
        scene.collection.objects.link(ground)
        zone.objects.unlink(ground)
    else:
        getattr(operators, way_out)()
    bpy.context.view_layer.update()
    assert not ground.modifiers
    assert not bpy.data.materials
    assert way_out == "leave" or not bpy.data.node_groups


def test_remove_data_leaves_nothing_on_cameras_markers_or_meshes(scene):
    zone, _, ground = zone_with(Bend(50))
    ground.data.attributes.new(REST, "FLOAT_VECTOR", "POINT")
    bpy.ops.curve.primitive_bezier_circle_add(radius=3, location=(6, 6, 0))
    scene.curved_world_view.path = bpy.context.object
    operators.walk_path()
    bpy.context.view_layer.update()
    assert scene.camera.curved_world_export.marker_id
    operators.remove_data()
    assert REST not in ground.data.attributes
    assert not [key for obj in bpy.data.objects for key in obj.keys()]  # noqa: SIM118
    assert not scene.camera.is_property_set("curved_world_export")


def test_a_later_handler_finds_no_deleted_data_in_the_graph():
    """Reading the original of such a block crashes Blender."""
    _, kernel, ground = layered_zone()
    seen = []

    def other_add_on(_scene, depsgraph):
        alive = {block.name for block in (*bpy.data.objects, *bpy.data.node_groups)}
        kinds = bpy.types.Object, bpy.types.GeometryNodeTree
        seen.append({b.name for b in depsgraph.ids if isinstance(b, kinds)} - alive)

    bpy.app.handlers.depsgraph_update_post.append(other_add_on)
    try:
        set_value(kernel, "start", 2.0)  # replaces node groups
        ground.modifiers.new("Smooth", "SMOOTH")  # replaces the flat twin
        bpy.context.view_layer.update()
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(other_add_on)
    assert seen
    assert not any(seen)


def test_the_view_takes_the_ground_that_a_build_takes(scene):
    zone = zones.new_zone(scene)
    tiles = [scenes.add_terrain(zone, np.zeros((9, 9)), origin=(x, 0)) for x in (0, 8)]
    for tile in tiles:
        tile.curved_world.is_terrain = False
    zones.activate(bpy.context, zone)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=4, location=(8, 4, 4))  # most area times faces
    assert reading.terrain_objects(zone) == tiles
    shown = reading.read_ground(tiles, 1.0, in_full=True)
    assert shown.chunk_grid() == read_level().zones[0].terrain.grid
    for tile in tiles:
        tile.hide_render = True
    assert not set(reading.terrain_objects(zone)) & set(tiles)


def test_a_baked_copy_has_the_terrains_own_material():
    layered_zone()
    operators.bake_copy()
    baked = bpy.data.objects["Ground Baked"].data
    assert not any(baked.materials)
    assert not [name for name in baked.attributes.keys() if "curved" in name]  # noqa: SIM118


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_handler_can_read_the_ground_just_after_the_scene_has_changed(scene, is_marked):
    """It must, to carry a dome over the seam."""
    zone, _, ground = zone_with(Bend(6 / np.pi), Spherify(9, (8, 11, 0), range=3))
    ground.data.transform(Matrix.Scale(0.01, 4, (0, 0, 1)))
    ground.curved_world.is_terrain = is_marked
    bpy.context.view_layer.update()
    assert zone.curved_world.node_group["dome_images"]
    scene.render.fps = 30
    ground.data.transform(Matrix.Scale(1.2, 4))
    bpy.context.view_layer.update()
    assert not zone.curved_world.node_group["dome_images"]
