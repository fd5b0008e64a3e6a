"""Any mesh as terrain, against what Blender draws, through real builds."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from support import scenes
from support.grounds import built, corners, options_of, set_colours, set_uv, vertices
from support.scenes import add_terrain, mesh_object, zone_with
from support.terrains import hills

from curved_world_addon.blender import zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.errors import InputError
from curved_world_addon.formats.png import read_png
from curved_world_addon.terrain.freeform.source import MeshTerrain
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.kernels import Bend

pytestmark = pytest.mark.usefixtures("scene")


def ground_in_zone():
    return zone_with()[2]


def assert_heights_as_drawn(zone, objects, scale=1.0, tolerance=0.011):
    trees, points = [], []
    for obj in objects:
        points.append(scenes.drawn_positions(obj) * scale)
        faces = [t.vertices[:] for t in scenes.evaluated(obj).data.loop_triangles]
        trees.append(BVHTree.FromPolygons(points[-1].tolist(), faces))
    points = np.concatenate(points)
    xy = np.random.default_rng(0).uniform(points.min(0), points.max(0), (300, 3))[:, :2]
    hits = [[t.ray_cast((*at, points.max() + 1), (0, 0, -1))[0] for t in trees] for at in xy]
    expected = [max((hit.z for hit in row if hit), default=np.nan) for row in hits]
    np.testing.assert_allclose(zone.height_at(xy), expected, atol=tolerance)


def add(primitive, **options):
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**options)
    return bpy.context.object


def new_zone():
    zone = zones.new_zone(bpy.context.scene)
    zones.activate(bpy.context, zone)
    return zone


def two_materials(ground):
    for name in ("Grass", "Rock"):
        ground.data.materials.append(bpy.data.materials.new(name))
    ground.data.polygons[3].material_index = 1


def half_a_cell(ground):
    mesh = bmesh.new()
    mesh.from_mesh(ground.data)
    halves = bmesh.ops.triangulate(mesh, faces=mesh.faces[:])["faces"]
    mesh.faces.remove(halves[40])
    mesh.to_mesh(ground.data)


LOSSES = {
    "evenly spaced": lambda g: setattr(g.data.vertices[40].co, "x", 6.2),
    "lie over others": lambda g: g.modifiers.new("", "ARRAY").relative_offset_displace.zero(),
    "one of their two triangles": half_a_cell,
    "sharp or": lambda g: g.data.shade_flat(),
    "custom normals": lambda g: g.data.normals_split_custom_set_from_vertices([(0, 0, 1)] * 221),
    "several materials": two_materials,
    "not a projection": lambda g: set_uv(g, np.sqrt(corners(g)[:, :2])),
    "changes sharply": lambda g: set_colours(g, "C", np.arange(768) // 4 % 2, "CORNER"),
    "from 0 to 1": lambda g: set_colours(g, "C", np.full(221, 3)),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_heightfield_is_taken_only_where_nothing_is_lost_unless_forced(loss):
    ground = ground_in_zone()
    assert "as a heightfield" in read_level().notes[0]
    LOSSES[loss](ground)
    for kind, expected in (("AUTO", MeshTerrain), ("HEIGHTFIELD", Heightfield)):
        options_of(ground).kind = kind
        level = read_level()
        assert isinstance(level.zones[0].terrain, expected)
        assert loss in level.notes[0]


def test_sharp_or_custom_normals_that_change_nothing_lose_nothing():
    ground = ground_in_zone()
    ground.data.normals_split_custom_set_from_vertices([v.normal[:] for v in ground.data.vertices])
    assert isinstance(read_level().zones[0].terrain, Heightfield)
    assert ground.data.has_custom_normals
    bpy.data.objects.remove(ground)
    zones.activate(bpy.context, bpy.data.collections["Zone"])
    add("grid", size=20)
    assert isinstance(read_level().zones[0].terrain, Heightfield)


def test_a_heightfield_keeps_its_material_uv_map_and_colours(tmp_path):
    ground = ground_in_zone()
    ground.location, ground.rotation_euler.z = (30, -8, 0), 0.4
    ground.data.materials.append(None)
    ground.data.materials.append(bpy.data.materials.new("草 Grass"))
    ground.data.polygons.foreach_set("material_index", [1] * 192)
    set_uv(ground, corners(ground)[:, :2] @ [[0.1, 0.02], [0, 0.3]] + 5)
    set_colours(ground, "a/b", vertices(ground)[:, 0] / 16 * 0.2158605)
    zone, notes = built(tmp_path, chunk_size=8)
    assert "as a heightfield" in notes
    assert zone.paint.material == "草 Grass"
    logic = np.column_stack([scenes.logic_positions(ground)[:, :2], np.ones(221)])
    expected = vertices(ground)[:, :2] @ [[0.1, 0.02], [0, 0.3]] + 5
    np.testing.assert_allclose(logic @ zone.paint.uv_maps["UV"].T, expected, atol=1e-5)
    west, east = (read_png(chunk.masks["colour:a/b"]) for chunk in zone.chunks[:2])
    assert west[0, 0].tolist() == [0, 0, 0, 255]
    assert east[0, -1].tolist() == [128, 128, 128, 255]  # sRGB's middle grey


@pytest.mark.parametrize("seed", range(3))
def test_a_spike_splits_its_quads_as_blender_does(seed):
    heights = np.random.default_rng(seed).uniform(0, 6, (9, 9))
    ground = add_terrain(new_zone(), heights)
    assert_heights_as_drawn(read_level().zones[0].terrain, [ground], tolerance=1e-3)


def test_a_new_grid_is_a_valid_mesh():
    heights = hills(9, 6)
    heights[2:4, 3:6] = np.nan
    for samples in (heights, hills(2, 5)):
        mesh = add_terrain(new_zone(), samples).data
        assert not mesh.validate()
        assert {edge.key for edge in mesh.edges} == set(mesh.edge_keys)
        assert all(face.normal.z > 0 for face in mesh.polygons)


@pytest.mark.parametrize("kind", ["AUTO", "FREEFORM"])
def test_scaled_turned_parented_modified_in_edit_mode_in_centimetres(scene, tmp_path, kind):
    scene.unit_settings.scale_length = 0.01
    _, _, ground = zone_with(Bend(60))
    options_of(ground).kind = kind
    ground.scale, ground.rotation_euler.z = (100, 50, 2), 0.7
    ground.parent = bpy.data.objects.new("Parent", None)
    ground.parent.location = (300, -200, 50)
    ground.modifiers.new("Up", "DISPLACE").direction = "Z"
    bpy.context.view_layer.objects.active = ground
    bpy.ops.object.mode_set(mode="EDIT")
    bmesh.from_edit_mesh(ground.data).verts[:][60].co.z = 30
    bmesh.update_edit_mesh(ground.data)
    zone, notes = built(tmp_path, tolerance=0.01)
    assert ("free-form" in notes) == (kind == "FREEFORM")
    assert ground.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    scene.curved_world.show_warp = False
    assert_heights_as_drawn(zone, [ground], 0.01, 0.03)


def test_corners_are_as_blender_draws_them(tmp_path):
    new_zone()
    objects = [add("monkey", size=8), add("cylinder", location=(9, 0, 0), vertices=7)]
    two_materials(objects[0])
    objects[0].data.set_sharp_from_angle(angle=0.6)
    set_colours(objects[1], "Tint", np.linspace(0, 1, 42), "CORNER")
    objects[0].scale, objects[1].rotation_euler = (-1, 2, 0.5), (1, 2, 3)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.curved_world.add_to_terrain()
    bpy.context.scene.curved_world.show_warp = False
    terrain, start = read_level().zones[0].terrain, 0
    for obj in sorted(objects, key=lambda obj: obj.name):
        mesh, turn = obj.data, obj.matrix_world.to_3x3().inverted().transposed()
        for at, face in enumerate(mesh.loop_triangles, start):
            order = (0, 2, 1) if obj.matrix_world.is_negative else (0, 1, 2)
            loops = [face.loops[k] for k in order]
            points = [obj.matrix_world @ mesh.vertices[face.vertices[k]].co for k in order]
            normals = [(turn @ mesh.corner_normals[k].vector).normalized() for k in loops]
            tints = mesh.color_attributes.get("Tint")
            assert np.allclose(terrain.positions[terrain.triangles[at]], points, atol=1e-5)
            assert np.allclose(terrain.normals[at], normals, atol=1e-5)
            uv = [mesh.uv_layers[0].uv[k].vector for k in loops]
            assert np.allclose(terrain.attributes["uv:UVMap"][at], uv)
            tint = [tints.data[k].color for k in loops] if tints else 1
            assert np.allclose(terrain.attributes["colour:Tint"][at], tint)
            name = mesh.materials[face.material_index].name if mesh.materials else ""
            assert terrain.materials[terrain.material_indices[at]] == name
        start += len(mesh.loop_triangles)
    assert start == len(terrain.triangles)


def test_a_mirrored_duplicate_faces_outward(tmp_path):
    zone = new_zone()
    rock = add("ico_sphere", radius=3, location=(5, 0, 0))
    twin = rock.copy()
    zone.objects.link(twin)
    twin.location, twin.scale = (-5, 0, 0), (-1, -1, -1)
    rock.curved_world.is_terrain = twin.curved_world.is_terrain = True
    [lod] = [chunk.lods[0] for chunk in built(tmp_path)[0].chunks]
    a, b, c = lod.positions[lod.triangles.T]
    outward = a - np.sign(a[:, :1]) * (5, 0, 0)
    assert {-1, 1} == set(np.sign(a[:, 0]))
    assert (np.einsum("ij,ij->i", np.cross(b - a, c - a), outward) > 0).all()
    assert (np.einsum("ij,ij->i", lod.normals[lod.triangles[:, 0]], outward) > 0).all()


def test_ngons_loose_parts_and_faces_that_are_not_manifold_or_have_no_area(tmp_path):
    outline = [(0, 0, 0), (8, 0, 0), (8, 3, 0), (3, 3, 0), (3, 8, 0), (0, 8, 0)]
    others = [(4, 0, 3), (4, 0, -3), (4, 0, 0), (12, 0, 1), (14, 0, 1), (12, 2, 1), (99, 99, 99)]
    obj = mesh_object(new_zone(), outline + others)
    faces = [range(6), (0, 1, 6), (0, 1, 7), (0, 8, 1), (9, 10, 11)]
    obj.data.clear_geometry()
    obj.data.from_pydata(outline + others, [(11, 12)], [list(face) for face in faces])
    obj.curved_world.is_terrain = True
    zone, _ = built(tmp_path)
    lods = [chunk.lods[0] for chunk in zone.chunks]
    a, b, c = np.concatenate([lod.positions[lod.triangles] for lod in lods]).swapaxes(0, 1)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(65, abs=0.1)
    assert zone.layout.grid.size == pytest.approx((14, 8))
    np.testing.assert_allclose(
        zone.height_at([(1, 7), (6, 6), (12.5, 0.5)]), [0, np.nan, 1], atol=0.01
    )


def test_geometry_nodes_output_with_its_material():
    ground = ground_in_zone()
    tree = bpy.data.node_groups.new("Cone", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeMeshCone", "GeometryNodeSetMaterial", "NodeGroupOutput")
    cone, paint, output = map(tree.nodes.new, kinds)
    paint.inputs["Material"].default_value = bpy.data.materials.new("Lava")
    tree.links.new(cone.outputs[0], paint.inputs[0])
    tree.links.new(paint.outputs[0], output.inputs[0])
    ground.modifiers.new("Cone", "NODES").node_group = tree
    terrain = read_level().zones[0].terrain
    assert (len(terrain.triangles), terrain.materials) == (62, ("Lava",))


def test_grids_side_by_side_are_one_heightfield(tmp_path):
    zone, heights = new_zone(), hills(17, 9)
    halves = [add_terrain(zone, heights[:, x : x + 9], origin=(x, 0)) for x in (0, 8)]
    exported, notes = built(tmp_path)
    assert "as a heightfield" in notes
    assert_heights_as_drawn(exported, halves)
    halves[1].select_set(True)
    bpy.ops.curved_world.remove_from_terrain()
    assert read_level().zones[0].terrain.grid.cells == (8, 8)


def test_a_forced_heightfield_is_the_top_of_any_mesh(tmp_path):
    new_zone()
    ball = add("uv_sphere", radius=10)
    set_colours(ball, "Height", vertices(ball)[:, 2].clip(0) / 10)
    options_of(ball).kind, ball.curved_world.is_terrain = "HEIGHTFIELD", True
    source = read_level().zones[0]
    xy = np.array([(0, 0), (6, 0), (-3, 4), (9.5, 9.5)], float)
    np.testing.assert_allclose(source.terrain.height_at(xy), [10, 8, 8.66, np.nan], atol=0.1)
    np.testing.assert_allclose(
        source.paint.colours["Height"].at(xy[:3])[:, 0], [1, 0.8, 0.866], atol=0.01
    )
    assert "though" in built(tmp_path)[1]


def add_tree(**placing):
    tree = add("uv_sphere", radius=3, **placing)
    tree.scale.z, tree.name = 2, "Tree"
    return tree


@pytest.mark.parametrize("in_zone", [True, False])
@pytest.mark.once
def test_a_blockout_of_cubes_builds_and_its_tree_is_a_prop(tmp_path, in_zone):
    if in_zone:
        new_zone()
    cubes = [add("cube", size=6, location=(5 * k, k, k / 2)) for k in range(4)]
    add_tree(location=(0, 0, 9))
    zone, notes = built(tmp_path, only=None)
    assert "plain blocks" in notes
    assert_heights_as_drawn(zone, cubes, tolerance=0.02)
    assert [prop.name for prop in read_level().zones[0].props.props] == ["Tree"]


def test_unmarked_ground_is_found_among_denser_and_wider_things():
    zone, _, ground = zone_with()
    ground.curved_world.is_terrain = False
    zones.activate(bpy.context, zone)
    add_tree(segments=128, ring_count=64)
    add("plane", size=60)
    add("grid", size=1, x_subdivisions=30, y_subdivisions=30)
    level = read_level()
    assert 'the ground is "Ground", and all else is a prop' in level.notes[0]
    assert len(level.zones[0].props.instances) == 3


def test_a_lone_tree_is_not_ground():
    new_zone()
    add_tree()
    with pytest.raises(InputError, match="Use as Terrain"):
        read_level()
