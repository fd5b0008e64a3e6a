"""Holes and splat layers that are painted in a scene."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from support.grounds import (
    add_layer,
    built,
    corners,
    grey_image,
    options_of,
    set_colours,
    set_uv,
    use_mask,
    vertices,
    weights_by_place,
)
from support.heightmaps import write_png, write_tiff
from support.scenes import evaluated, zone_with

from curved_world_addon.api import open_world
from curved_world_addon.blender import terrain_options
from curved_world_addon.blender.scene import read_level
from curved_world_addon.errors import InputError
from curved_world_addon.formats.png import read_png
from curved_world_addon.warp.kernels import Bend

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.curved_world
#: Three by three cells at an odd offset, of the 16 by 12 that `zone_with` makes.
HOLE = np.zeros((12, 16), bool)
HOLE[7:10, 3:6] = True
KINDS = pytest.mark.parametrize("kind", ["AUTO", "FREEFORM"])


def holes_of(zone):
    return np.isnan(zone.height_at(np.stack(np.mgrid[:12, :16][::-1], axis=-1) + (0.4, 0.55)))


def inner_vertices(ground):
    return np.abs(vertices(ground)[:, :2] - (4.5, 8.5)).max(axis=1) < 1


def by_group(ground):
    group = ground.vertex_groups.new(name="Cut")
    group.add(np.flatnonzero(inner_vertices(ground)).tolist(), 0.9, "REPLACE")
    return "Cut"


def by_colour(ground):
    set_colours(ground, "Cut", inner_vertices(ground))
    return "Cut"


def by_faces(ground):
    ground.data.attributes.new("Cut", "BOOLEAN", "FACE").data.foreach_set("value", HOLE.ravel())
    return "Cut"


def by_image(_ground):
    return grey_image(HOLE.repeat(4, 0).repeat(4, 1))


def by_image_in_a_turned_uv_map(ground):
    set_uv(ground, corners(ground)[:, 1::-1] / (12, 16))
    return grey_image(HOLE.T.repeat(4, 0).repeat(4, 1))


def by_deleting(ground):
    mesh = bmesh.new()
    mesh.from_mesh(ground.data)
    bmesh.ops.delete(mesh, geom=[f for f in mesh.faces if HOLE.flat[f.index]], context="FACES")
    mesh.to_mesh(ground.data)


@KINDS
@pytest.mark.parametrize(
    "cut", [by_group, by_colour, by_faces, by_image, by_image_in_a_turned_uv_map, by_deleting]
)
def test_holes(tmp_path, cut, kind):
    ground = zone_with(Bend(40))[2]
    options_of(ground).kind = kind
    use_mask(options_of(ground).holes, cut(ground))
    zone, notes = built(tmp_path)
    assert (holes_of(zone) == HOLE).all()
    assert ("as a heightfield" in notes) == (kind == "AUTO")
    assert not (zone.paint and zone.paint.colours)


@KINDS
@pytest.mark.parametrize("source", ["attribute", "image", "both"])
def test_layers_have_their_painted_weights(tmp_path, kind, source):
    ground = zone_with()[2]
    options_of(ground).kind = kind
    y, x = np.mgrid[:13, :17]
    set_colours(ground, "East", x.ravel() / 32)
    set_colours(ground, "North", y.ravel() / 24)
    add_layer(ground, "Grass")
    add_layer(ground, "Rock", grey_image(x / 32) if source == "image" else "East")
    add_layer(ground, "Snow", "North" if source == "attribute" else grey_image(y / 24))
    zone, _ = built(tmp_path, chunk_size=8)
    places, weights = weights_by_place(zone)
    painted = places / (32, 24)
    expected = np.column_stack([1 - painted.sum(axis=1), painted])
    by_vertex = kind == "FREEFORM" and source == "both"  # which takes the image as Blender does
    np.testing.assert_allclose(weights, expected, atol=0.025 if by_vertex else 0.01)


@KINDS
def test_a_fifth_layer_is_named_and_borders_still_agree(tmp_path, kind):
    ground = zone_with()[2]
    options_of(ground).kind = kind
    x, y, _ = vertices(ground).T
    add_layer(ground, "Grass")
    for name, weights in {"A": x < 6, "B": x < 7, "C": x < 5, "Moss": (x > 6) * 0.1}.items():
        set_colours(ground, name, weights * 0.2 * (y < 7))
        add_layer(ground, name, name)
    zone, notes = built(tmp_path, chunk_size=8)
    assert 'chunk 0, 0 loses "Moss"' in notes
    assert [chunk.dropped_layers for chunk in zone.chunks] == [["Moss"], [], [], []]
    assert [chunk.layers for chunk in zone.chunks] == [[0, 1, 2, 3], [0, 4], [0], [0]]
    places, weights = weights_by_place(zone)
    _, first, same = np.unique(places.round(3), axis=0, return_index=True, return_inverse=True)
    assert (weights == weights[first][same.ravel()]).all()


@KINDS
def test_weights_meet_where_a_loop_closes(tmp_path, kind):
    ground = zone_with(Bend(12 / math.tau))[2]
    ground.scale.z, options_of(ground).kind = 0, kind
    set_colours(ground, "North", vertices(ground)[:, 1] / 12)
    add_layer(ground, "Grass")
    add_layer(ground, "Snow", "North").tiling = 5
    zone, notes = built(tmp_path, chunk_size=8)
    places, weights = weights_by_place(zone)
    south, north = (weights[np.abs(places[:, 1] - y) < 1e-3] for y in (0, 12))
    assert len(np.unique([*south, *north], axis=0)) == 1
    assert zone.paint.layers[1].tiling == pytest.approx((5, 6))
    assert "every 6 m along the loop" in notes


def test_textures_are_exported_from_any_kind_of_image(tmp_path):
    ground = zone_with()[2]
    pixels = np.random.default_rng(0).integers(256, size=(4, 6, 3)).astype(np.uint8)
    layer = add_layer(ground, "../草")
    layer.albedo = bpy.data.images.load(str(write_png(tmp_path / "a.png", pixels)))
    layer.normal = bpy.data.images.load(str(write_tiff(tmp_path / "n.tif", pixels)))
    layer.roughness, layer.tiling = grey_image(pixels[..., 0] / 255), 2.5
    original = (tmp_path / "a.png").read_bytes()
    layer.albedo.pack()
    (tmp_path / "a.png").unlink()
    [stored] = built(tmp_path)[0].paint.layers
    assert (stored.name, stored.tiling) == ("../草", (2.5, 2.5))
    assert stored.textures["albedo"].read_bytes() == original
    assert (read_png(stored.textures["normal"])[::-1, :, :3] == pixels).all()
    assert (read_png(stored.textures["roughness"])[..., 0] == pixels[..., 0]).all()


@pytest.mark.parametrize("kind", ["uint8", "uint16"])
def test_a_mid_grey_weight_tagged_srgb_is_a_half(tmp_path, kind):
    ground = zone_with()[2]
    grey = np.full((4, 4), np.iinfo(kind).max // 2, kind)
    path = write_png(tmp_path / "w.png", grey, [(b"sRGB", b"\0")])
    add_layer(ground, "Grass")
    add_layer(ground, "Rock", bpy.data.images.load(str(path)))
    np.testing.assert_allclose(weights_by_place(built(tmp_path)[0])[1], 0.5, atol=0.004)


def missing_image(ground, folder):
    image = bpy.data.images.load(str(write_png(folder / "gone.png", HOLE.astype("u1"))))
    (folder / "gone.png").unlink()
    add_layer(ground, "Grass").albedo = image


FAULTS = {
    'no attribute or vertex group "Lost"': lambda g, _: add_layer(g, "Rock", "Lost"),
    "gone.png": missing_image,
    "Choose the image": lambda g, _: setattr(options_of(g).holes, "source", "IMAGE"),
    "invert": lambda g, _: use_mask(options_of(g).holes, grey_image(np.ones((2, 2)))),
    "only one can take": lambda g, _: [add_layer(g, name) for name in "AB"],
    "Rename": lambda g, _: [add_layer(g, "A", source) for source in (None, by_group(g))],
}


@pytest.mark.parametrize("message", FAULTS)
def test_what_is_wrong_is_named(tmp_path, message):
    FAULTS[message](zone_with()[2], tmp_path)
    with pytest.raises(InputError, match=message):
        read_level()


def test_unsaved_paint_reaches_the_panels_build(scene, tmp_path):
    ground = zone_with(Bend(40))[2]
    black = write_png(tmp_path / "holes.png", np.zeros((12, 16), np.uint8))
    holes = bpy.data.images.load(str(black))
    use_mask(options_of(ground).holes, holes)
    ops.add_layer()
    ops.add_layer()
    options_of(ground).layers[1].mask.source = "IMAGE"
    ops.paint_mask()
    assert ground.mode == "TEXTURE_PAINT"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    holes.pixels = grey_image(HOLE).pixels[:]
    canvas = scene.tool_settings.image_paint.canvas
    canvas.pixels.foreach_set(np.full(len(canvas.pixels), 0.2, np.float32))
    assert ops.build() == {"FINISHED"}
    [zone] = open_world(tmp_path / "world").zones
    assert (holes_of(zone) == HOLE).all()
    np.testing.assert_allclose(zone.paint.weights(zone.chunks[0])[0, 0], (0.8, 0.2), atol=0.004)
    assert holes.is_dirty


def test_painting_makes_its_attribute_and_the_view_changes_no_build(tmp_path):
    ground = zone_with(Bend(40))[2]
    ground.data.materials.append(bpy.data.materials.new("Own"))
    blocks = len(bpy.data.materials), len(bpy.data.node_groups), len(ground.modifiers)
    ops.add_layer()
    ops.add_layer()
    ops.paint_mask(holes=True)
    assert (ground.mode, ground.data.color_attributes.active_color_name) == (
        "VERTEX_PAINT",
        "Holes",
    )
    bpy.ops.object.mode_set(mode="OBJECT")
    shown = evaluated(ground).data
    assert "Layers" in shown.materials[shown.polygons[0].material_index].name
    zone, notes = built(tmp_path)
    assert (zone.paint.material, zone.paint.colours, zone.chunks[0].layers) == ("Own", [], [0])
    assert 'No ground is painted with "Layer 2"' in notes
    terrain_options.forget(ground.users_collection[0])
    assert not options_of(ground).layers
    assert blocks == (len(bpy.data.materials), len(bpy.data.node_groups), len(ground.modifiers))


def test_the_view_renders_the_blend_that_a_build_exports(scene, tmp_path):
    ground = zone_with()[2]
    ground.scale.z = 0
    set_colours(ground, "East", vertices(ground)[:, 0] / 32)
    north = grey_image(np.linspace(0, 0.5, 64)[:, None].repeat(2, 1))
    for name, colour, source in zip("RGB", np.eye(3), (None, "East", north), strict=True):
        add_layer(ground, name, source).colour = colour
    use_mask(options_of(ground).holes, by_group(ground))
    options_of(ground).show_layers = True
    viewer = next(m for m in ground.modifiers if "Layers" in m.name)
    viewer.show_render = True
    tree = next(m for m in bpy.data.materials if "Layers" in m.name).node_tree
    surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    tree.links.new(surface["Base Color"].links[0].from_socket, surface["Emission Color"])
    surface["Emission Strength"].default_value = 1
    bpy.ops.object.camera_add(location=(8, 6, 20))
    scene.camera, render = bpy.context.object, scene.render
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 16
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 16, 12
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 1, False, 0.01
    render.image_settings.file_format, render.filepath = "OPEN_EXR", str(tmp_path / "view.exr")
    bpy.ops.render.render(write_still=True)
    seen = np.reshape(bpy.data.images.load(render.filepath).pixels[:], (12, 16, 4))[..., :3]
    zone, _ = built(tmp_path)
    exported = zone.paint.weights(zone.chunks[0])
    density = (len(exported) - 1) // 12
    middles = exported[density // 2 :: density, density // 2 :: density]
    np.testing.assert_allclose(seen[~HOLE], middles[~HOLE], atol=0.015)
    assert not seen[8, 4].any()
