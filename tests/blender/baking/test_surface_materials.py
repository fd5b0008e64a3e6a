"""The surface stage on real materials, roads and decals."""

import bpy
import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.blender import sync, zones
from curved_world_addon.blender.ground import paint
from curved_world_addon.blender.kernel_objects import add_kernel
from curved_world_addon.blender.nodes.graph import Graph
from curved_world_addon.blender.props import options
from curved_world_addon.blender.scene import read_level
from tests.support.prop_scenes import box, material
from tests.support.scenes import add_terrain, mesh_object
from tests.support.surfaces import albedo_at, far_at

GRASS, TAR, WHITE, RED = (0.1, 0.4, 0.05), (0.03, 0.03, 0.04), (0.9, 0.9, 0.9), (0.8, 0.0, 0.0)


def level(scene, heights=None, metres=1):
    scene.unit_settings.scale_length = metres
    zone = zones.new_zone(scene)
    heights = np.zeros((33, 33)) if heights is None else heights
    ground = add_terrain(zone, heights / metres, spacing=(1 / metres, 1 / metres))
    ground.curved_world.is_terrain = True
    return zone, ground


def plane(zone, name, size, at, colour, alpha=1.0, cuts=1):
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, cuts + 1), (-0.5, 0.5))
    corners = np.stack([x * size[0], y * size[1], x * 0], axis=-1).reshape(-1, 3)
    faces = [(n, n + 1, n + cuts + 2, n + cuts + 1) for n in range(cuts)]
    obj = mesh_object(zone, corners, faces, name)
    made, surface = material(name, colour)
    obj.location, surface.inputs["Alpha"].default_value = at, alpha
    obj.data.materials.append(made)
    return obj, surface


def state():
    kinds = ("objects", "meshes", "materials", "images", "scenes", "node_groups", "worlds")
    nodes = [[node.name for node in m.node_tree.nodes] for m in bpy.data.materials]
    return [getattr(bpy.data, kind).keys() for kind in kinds], nodes, bpy.context.scene.name


def build(folder, only="surface", **settings):
    sync.sync_scene(bpy.context.scene)
    source = read_level()
    before = state()
    settings = {
        "chunk_size": 16,
        "far_triangles": 0,
        "lod_count": 1,
        "surface_density": 2,
    } | settings
    api.build(source, folder, only=[only], **settings)
    assert state() == before
    zone = api.open_world(folder).zones[0]
    assert not zone.surface or zone.surface.problems() == []
    return zone


def mix(under, over, share):
    return np.add(under, np.subtract(over, under) * share)


@pytest.mark.parametrize("kind", ["AUTO", "FREEFORM"])
def test_roads_and_decals_are_painted_on_and_a_tree_is_not(scene, tmp_path, kind):
    zone, ground = level(scene, np.tile(np.arange(33) * 0.01, (33, 1)))
    zone.curved_world_terrain.kind = kind
    ground.data.materials.append(material("Grass", GRASS)[0])
    road, tar = plane(zone, "Road", (30, 4.25), (16, 16.125, 3), TAR, cuts=8)
    tar.inputs["Metallic"].default_value = 1
    wrap = road.modifiers.new("Wrap", "SHRINKWRAP")
    wrap.target, wrap.offset, wrap.wrap_method = ground, 0.02, "PROJECT"
    wrap.use_project_z = wrap.use_negative_direction = True
    plane(zone, "A Stain", (4, 12), (8, 16, 0.2), RED, 0.5)
    plane(zone, "Z Line", (2, 2), (8, 16, 0.15), WHITE)
    plane(zone, "Roof", (4, 4), (24, 6, 3), RED)
    box(zone, "Tree", (3, 3, 6), (24, 26, 0))
    options.of(plane(zone, "Rug", (4, 4), (4, 4, 0.1), RED)[0]).decal = "NO"
    options.of(plane(zone, "Logo", (4, 4), (14, 4, 9), WHITE)[0]).decal = "YES"
    expected = {
        (16, 16): TAR,
        (8, 12): mix(GRASS, RED, 0.5),
        (9.5 - 0.25, 17.5): mix(TAR, RED, 0.5),
        (8, 16): mix(WHITE, RED, 0.5),
        (14, 4): WHITE,
        **dict.fromkeys([(24, 6), (24, 26), (4, 4), (20, 13), (20, 19.5)], GRASS),
    }
    built = build(tmp_path)
    for look in (albedo_at, far_at):
        seen = look(built, list(expected))
        assert seen == pytest.approx(np.array(list(expected.values())), abs=0.012)
        # The road's edge runs through the middle of this texel.
        assert look(built, [(20, 18.25)])[0] == pytest.approx(mix(GRASS, TAR, 0.5), abs=0.04)
    decals = {batch.prop.name for batch in built.props.read_batches() if batch.prop.decal}
    assert decals == {"Road", "A Stain", "Z Line", "Logo"}


@pytest.mark.parametrize("kind", ["Metallic", "Transmission Weight", "Coat Weight"])
def test_the_ground_shows_its_base_colour_through_a_group(scene, tmp_path, kind):
    made, colour = material("Ground")[0], (0.7, 0.4, 0.1)
    group = Graph(bpy.data.node_groups.new("Look", "ShaderNodeTree"))
    group.tree.interface.new_socket("Colour", in_out="INPUT", socket_type="NodeSocketColor")
    group.tree.interface.new_socket("Look", in_out="OUTPUT", socket_type="NodeSocketShader")
    shader = group.node("ShaderNodeBsdfPrincipled", group.value("NodeGroupInput"))
    shader.inputs[kind].default_value = 1
    group.node("NodeGroupOutput", shader.outputs[0])
    node = made.node_tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group.tree
    node.inputs[0].default_value = *colour, 1
    made.node_tree.links.new(node.outputs[0], made.node_tree.nodes["Material Output"].inputs[0])
    level(scene)[1].data.materials.append(made)
    assert albedo_at(build(tmp_path), [(9, 20)])[0] == pytest.approx(colour, abs=0.005)
    assert shader.outputs[0].is_linked


def test_a_decal_keeps_its_nodes_and_comes_round_a_loop(scene, tmp_path):
    zone, ground = level(scene, metres=0.5)
    ground.data.materials.append(material("Grass", GRASS)[0])
    add_kernel(zone, api.Bend(32 / (2 * np.pi), (16, 16, 0)), 0.5)
    decal, surface = plane(zone, "Fade", (32, 16), (32, 0, 0.1), RED)
    graph = Graph(decal.data.materials[0].node_tree)
    own = graph.node("ShaderNodeTexCoord").outputs["Generated"]
    graph.tree.links.new(graph.value("ShaderNodeSeparateXYZ", own), surface.inputs["Alpha"])
    plane(zone, "Tie", (4, 4), (40, 4, 0.1), WHITE)
    built = build(tmp_path)
    expected = [mix(GRASS, RED, 0.25), mix(GRASS, RED, 0.75), GRASS, WHITE]
    seen = albedo_at(built, [(12, 2), (20, 30), (20, 26), (20, 2)])
    assert seen == pytest.approx(np.array(expected), abs=0.015)

    assert build(tmp_path, "chunks").surface
    box(zone, "Tree", at=(9, 30, 0))
    assert build(tmp_path, "chunks").surface
    graph.tree.links.new(own.node.outputs["Object"], own.links[0].to_socket)
    assert not build(tmp_path, "chunks").surface


@pytest.mark.parametrize("kind", ["AUTO", "FREEFORM"])
def test_the_terrain_s_material_reads_its_uvs_colours_and_place(scene, tmp_path, kind):
    zone, ground = level(scene, np.zeros((22, 33)))
    zone.curved_world_terrain.kind = kind
    mesh = ground.data
    places = np.array([vertex.co[:] for vertex in mesh.vertices])
    paint(mesh, places[:, [1, 1, 1]] / 21)
    corners = places[[loop.vertex_index for loop in mesh.loops], :2]
    mesh.uv_layers.new().uv.foreach_set("vector", (1 - corners / 32).astype(np.float32).ravel())
    xy = np.random.default_rng(0).uniform(1, (31, 20), (50, 2))
    assert albedo_at(build(tmp_path), xy)[:, 0] == pytest.approx(xy[:, 1] / 21, abs=0.012)

    graph = Graph(mesh.materials[0].node_tree)
    coordinates = graph.node("ShaderNodeTexCoord").outputs
    sources = coordinates["UV"], graph.value("ShaderNodeVertexColor"), coordinates["Generated"]
    colour = graph.value(
        "ShaderNodeCombineXYZ", *(graph.value("ShaderNodeSeparateXYZ", s) for s in sources)
    )
    output = graph.tree.get_output_node("CYCLES")
    graph.tree.links.new(graph.value("ShaderNodeBsdfDiffuse", colour), output.inputs[0])
    built, expected = build(tmp_path), np.c_[1 - xy[:, 0] / 32, xy[:, 1] / 21, xy[:, 0] / 32]
    assert albedo_at(built, xy) == pytest.approx(expected, abs=0.015)
    assert far_at(built, xy) == pytest.approx(expected, abs=0.015)


def test_a_cut_out_texture_lands_unmirrored_on_a_turned_terrain(scene, tmp_path):
    zone, ground = level(scene)
    ground.data.materials.append(material("Grass", GRASS)[0])
    ground.rotation_euler.z = np.pi / 4
    decal, surface = plane(zone, "Corner", (8, 8), (-5, 22, 0.05), RED)
    decal.data.uv_layers.new()
    image = bpy.data.images.new("Corner", 2, 2, alpha=True)
    image.pixels = [0, 0, 1, 0] * 2 + [1, 1, 1, 1] + [0, 0, 1, 0]  # only its north-west is solid
    graph = Graph(decal.data.materials[0].node_tree)
    texture = graph.node("ShaderNodeTexImage", image=image, interpolation="Closest")
    graph.tree.links.new(texture.outputs["Color"], surface.inputs["Base Color"])
    graph.tree.links.new(texture.outputs["Alpha"], surface.inputs["Alpha"])
    twin = decal.copy()
    twin.location.x, twin.scale.x = 5, -1
    zone.objects.link(twin)
    seen = albedo_at(build(tmp_path), [(-7, 24), (7, 24), (-3, 24), (-7, 20), (3, 24)])
    assert seen == pytest.approx(np.array([(1, 1, 1)] * 2 + [GRASS] * 3), abs=0.012)


def test_a_material_s_sharp_edge_is_smoothed(scene, tmp_path):
    made, surface = material("Step")
    surface.inputs["Specular IOR Level"].default_value = 0
    level(scene, np.zeros((17, 17)))[1].data.materials.append(made)
    graph = Graph(made.node_tree)
    x = graph.value("ShaderNodeSeparateXYZ", graph.value("ShaderNodeNewGeometry"))
    graph.tree.links.new(graph.math("GREATER_THAN", x, 8.5), surface.inputs["Base Color"])
    seen = albedo_at(build(tmp_path, surface_density=1), [(7.5, 4), (8.5, 4), (9.5, 4)])
    assert seen[:, 0] == pytest.approx([0, 0.5, 1], abs=0.01)


@pytest.mark.parametrize("is_float", [False, True])
def test_the_zone_s_unsaved_overlay_counts(scene, tmp_path, is_float):
    zone, ground = level(scene)
    ground.data.materials.append(material("Grass", GRASS)[0])
    image = bpy.data.images.new("Overlay", 4, 4, alpha=True, float_buffer=is_float)
    pixels = np.zeros((4, 4, 4), np.float32)
    pixels[2:] = 0.6 if is_float else 1, 0, 0, 0.6  # Blender keeps floats premultiplied
    image.pixels.foreach_set(pixels.ravel())
    zone.curved_world_terrain.far_overlay = image
    seen = far_at(build(tmp_path), [(16, 28), (16, 4)])
    assert seen == pytest.approx(np.array([mix(GRASS, (1, 0, 0), 0.6), GRASS]), abs=0.006)
    assert image.is_dirty
