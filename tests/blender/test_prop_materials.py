import json
import subprocess
import sys
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
from support.exports import contents
from support.prop_scenes import box, built, material
from support.scenes import zone_with

from curved_world_addon import api
from curved_world_addon.blender.props.identity import custom_keys

ROOT = Path(__file__).parents[2]


def image_node(made, name, colour, path=None):
    image = bpy.data.images.new(name, 4, 4, alpha=True)
    image.pixels = list(colour) * 16
    if path:
        image.filepath_raw, image.file_format = str(path), "PNG"
        image.save()
        bpy.data.images.remove(image)
        image = bpy.data.images.load(str(path))
    node = made.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    return node


def dressed(zone, *materials):
    for made in materials:
        obj = box(zone, made.name)
        obj.data.uv_layers.new()
        obj.data.materials.append(made)
    return obj


def pixel(exported, texture):
    gltf = json.loads(exported.props.materials_path.read_bytes())
    uri = gltf["images"][gltf["textures"][texture["index"]]["source"]]["uri"]
    image = bpy.data.images.load(str(exported.props.materials_path.parent / uri))
    image.colorspace_settings.name = "Non-Color"
    return image.pixels[:4]


def leaves(folder):
    made, surface = material("叶 / Leaves")
    link = made.node_tree.links.new
    colour = image_node(made, "Leaf", (0.2, 0.6, 0.2, 0.4), folder / "叶 #1.png")
    link(colour.outputs["Color"], surface.inputs["Base Color"])
    link(colour.outputs["Alpha"], surface.inputs["Alpha"])
    rough = image_node(made, "Painted and not saved", (0.6, 0.6, 0.6, 1))
    link(rough.outputs["Color"], surface.inputs["Roughness"])
    bumps, normal = (
        image_node(made, "Bumps", (0.5, 0.5, 1, 1)),
        made.node_tree.nodes.new("ShaderNodeNormalMap"),
    )
    link(bumps.outputs["Color"], normal.inputs["Color"])
    link(normal.outputs[0], surface.inputs["Normal"])
    return made


def test_textures_cut_outs_and_the_terrains_material(scene, tmp_path):
    zone, _, ground = zone_with()
    ground.data.materials.append(material("Soil", (0.3, 0.2, 0.1))[0])
    glass, surface = material("Glass")
    surface.inputs["Alpha"].default_value = 0.25
    material("Unused")
    dressed(zone, leaves(tmp_path), glass)
    exported, notes = built(tmp_path / "out")
    found = exported.props.materials
    assert {name: m.get("alphaMode") for name, m in found.items()} == {
        "Soil": None,
        "Glass": "BLEND",
        "叶 / Leaves": "MASK",
    }
    assert found["Soil"]["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(
        [0.3, 0.2, 0.1, 1]
    )
    leaf = found["叶 / Leaves"]
    pbr = leaf["pbrMetallicRoughness"]
    assert pixel(exported, pbr["baseColorTexture"]) == pytest.approx([0.2, 0.6, 0.2, 0.4], abs=0.01)
    assert pixel(exported, pbr["metallicRoughnessTexture"])[1] == pytest.approx(0.6, abs=0.01)
    assert pixel(exported, leaf["normalTexture"])[:3] == pytest.approx([0.5, 0.5, 1], abs=0.01)
    assert not any("glTF" in note for note in notes)

    built(tmp_path / "again")
    assert contents(tmp_path / "out") == contents(tmp_path / "again")
    next((tmp_path / "out").rglob("*.png")).write_bytes(b"damaged")
    with pytest.raises(api.FormatError, match="png is damaged"):
        api.verify(tmp_path / "out")


def test_uv_maps_colours_and_object_slots_reach_the_mesh(scene, tmp_path):
    zone, *_ = zone_with()
    decal, surface = material("Decal")
    nodes, link = decal.node_tree.nodes, decal.node_tree.links.new
    image, second = image_node(decal, "Decal", (1, 1, 1, 1)), nodes.new("ShaderNodeUVMap")
    second.uv_map = "Second"
    link(second.outputs[0], image.inputs[0])
    link(image.outputs[0], surface.inputs["Base Color"])
    tinted, surface = material("Tinted")
    tint = tinted.node_tree.nodes.new("ShaderNodeVertexColor")
    tint.layer_name = "Tint"
    tinted.node_tree.links.new(tint.outputs[0], surface.inputs["Base Color"])
    obj = dressed(zone, decal)
    obj.data.uv_layers.new(name="Second").uv.foreach_set("vector", [0.25, 0.75] * 24)
    obj.data.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", [0.2, 0.4, 0.6, 1] * 8
    )
    zone.objects.link(other := obj.copy())
    other.name, other.material_slots[0].link = "Other", "OBJECT"
    other.material_slots[0].material = tinted

    props = built(tmp_path)[0].props
    meshes = {prop.lods[0].materials: prop.lods[0].attributes for prop in props.props}
    record = props.materials["Decal"]
    uv_map = record["extras"]["uv_maps"][
        record["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"]
    ]
    assert np.allclose(meshes["Decal",][f"uv:{uv_map}"], (0.25, 0.75))
    assert record["extras"]["colour"] is None
    colour = props.materials["Tinted"]["extras"]["colour"]
    assert np.allclose(meshes["Tinted",][f"colour:{colour}"], (0.2, 0.4, 0.6, 1), atol=1e-3)


def test_what_gltf_cannot_carry_keeps_a_colour_and_is_named(scene, tmp_path):
    zone, *_ = zone_with()
    moss, surface = material("Moss")
    nodes, link = moss.node_tree.nodes, moss.node_tree.links.new
    noise, ramp, knot = (
        nodes.new(kind) for kind in ("ShaderNodeTexNoise", "ShaderNodeValToRGB", "NodeReroute")
    )
    ramp.color_ramp.elements[0].color, ramp.color_ramp.elements[1].color = (
        (0, 0.2, 0, 1),
        (0.2, 0.4, 0, 1),
    )
    link(noise.outputs[0], ramp.inputs[0])
    link(ramp.outputs[0], knot.inputs[0])
    link(knot.outputs[0], surface.inputs["Base Color"])
    clay, surface = material("Clay")
    diffuse = clay.node_tree.nodes.new("ShaderNodeBsdfDiffuse")
    diffuse.inputs["Color"].default_value = 0.5, 0.1, 0, 1
    clay.node_tree.links.new(diffuse.outputs[0], surface.outputs[0].links[0].to_socket)
    dressed(zone, moss, clay)
    exported, notes = built(tmp_path)
    for name, colour in (("Moss", [0.1, 0.3, 0, 1]), ("Clay", [0.5, 0.1, 0, 1])):
        pbr = exported.props.materials[name]["pbrMetallicRoughness"]
        assert pbr["baseColorFactor"] == pytest.approx(colour, abs=0.01)
        assert pbr["metallicFactor"] == 0
    [note] = [note for note in notes if "glTF" in note]
    assert '"Moss"' in note
    assert "Clay" not in note


def test_a_missing_texture_says_what_to_do(scene, tmp_path):
    made = leaves(tmp_path)
    dressed(zone_with()[0], made)
    (tmp_path / "叶 #1.png").unlink()
    with pytest.raises(api.InputError, match=r'"叶 / Leaves".*叶 #1.png.*Find Missing Files'):
        built(tmp_path / "out")
    lost = next(
        node for node in made.node_tree.nodes if "叶" in getattr(node, "image", made.node_tree).name
    )
    for link in [link for output in lost.outputs for link in output.links]:
        made.node_tree.links.remove(link)
    built(tmp_path / "out")


def test_the_scene_is_left_as_it_was(scene, tmp_path):
    obj = dressed(zone_with(api.Bend(50))[0], leaves(tmp_path))
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    scene.frame_set(7)
    bpy.ops.object.mode_set(mode="EDIT")
    addon_utils.disable("io_scene_gltf2", default_set=True)

    def state():
        kinds = ("scenes", "objects", "meshes", "materials", "images")
        blocks = [
            (b.name, b.users, custom_keys(b)) for kind in kinds for b in getattr(bpy.data, kind)
        ]
        images = [(i.is_dirty, i.filepath) for i in bpy.data.images]
        context = bpy.context
        session = (
            context.scene,
            context.mode,
            context.selected_objects,
            context.preferences.addons.keys(),
        )
        return blocks, images, session, scene.frame_current

    try:
        bpy.context.view_layer.update()
        before = state()
        assert len(built(tmp_path / "out")[0].props.materials) == 1
        assert state() == before
    finally:
        addon_utils.enable("io_scene_gltf2", default_set=True)


def test_the_command_line_exports_materials_from_factory_settings(scene, blender, tmp_path):
    dressed(zone_with()[0], leaves(tmp_path))
    bpy.ops.file.pack_all()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    arguments = ["build", "level.blend", "--out", "out", "--only", "chunks"]
    script = tmp_path / "run.py"
    script.write_text(
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); from curved_world_addon import cli\n"
        f"sys.exit(cli.main({arguments!r}))"
    )
    command = [
        blender,
        "--background",
        "--factory-startup",
        "--python-exit-code",
        "1",
        "--python",
        script,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120, stdout=sys.stderr)
    assert api.verify(tmp_path / "out") == []
    assert "baseColorTexture" in json.dumps(
        api.open_world(tmp_path / "out").zones[0].props.materials
    )
