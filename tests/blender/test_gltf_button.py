import bpy
import numpy as np
import pytest
from support.glb import Glb
from support.lighting import add_sun
from support.prop_scenes import box, built, material
from support.scenes import add_terrain, zone_with
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.blender import sync
from curved_world_addon.blender.scene import read_level


def test_the_button_says_why_it_is_disabled_and_then_exports(scene, tmp_path):
    zone_with()
    scene.curved_world.output = str(tmp_path / "-world")
    with pytest.raises(RuntimeError, match="Build the level first"):
        bpy.ops.curved_world.export_gltf()
    api.build(read_level(), tmp_path / "-world", only=["chunks"])
    with pytest.raises(RuntimeError, match="Save the file first"):
        bpy.ops.curved_world.export_gltf(folder="//gltf")
    assert bpy.ops.curved_world.export_gltf(single=True, warped=True, lod=1) == {"FINISHED"}
    (path,) = (tmp_path / "-world_gltf").rglob("*.glb")
    nodes = Glb(path).json["nodes"]
    assert (nodes[0]["name"], nodes[-1]["extras"]["curvedWorld"]["space"]) == (
        "x0_y0_LOD1",
        "warped",
    )


def test_a_heightfield_with_no_tiles_keeps_its_material_and_colours(scene, tmp_path):
    mesh = add_terrain(zone_with(terrain=False)[0], hills(9)).data
    made, surface = material("Moss")
    tint = made.node_tree.nodes.new("ShaderNodeVertexColor")
    tint.layer_name = "Tint"
    made.node_tree.links.new(tint.outputs["Color"], surface.inputs["Base Color"])
    mesh.materials.append(made)
    colours = mesh.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data
    for vertex, colour in zip(mesh.vertices, colours, strict=True):
        colour.color = vertex.co.x / 8, vertex.co.y / 8, 0.5, 1
    built(tmp_path / "world")
    glb = Glb(api.export_gltf(tmp_path / "world", tmp_path / "gltf").files[0])
    (primitive,) = glb.primitives("x0_y0_LOD0")
    assert glb.json["materials"][primitive["material"]]["name"] == "Moss"
    found = glb.values(primitive["attributes"]["COLOR_0"])[glb.values(primitive["indices"])[:, 0]]
    places = glb.corners()["x0_y0_LOD0"][..., :2].reshape(-1, 2)
    assert np.allclose(found[:, :2], places / 8, atol=0.01)


@pytest.mark.once
def test_each_instance_finds_its_baked_light(scene, tmp_path):
    collection = zone_with(terrain=False)[0]
    add_terrain(collection, np.zeros((9, 9)))
    add_sun(collection)
    first = box(collection, at=(2, 2, 0))
    box(collection, at=(6, 5, 0)).data = first.data
    first["loot"] = 3
    sync.sync_scene(scene)
    settings = {"light_quality": "draft", "light_density": 2, "probe_spacing": 0, "lod_count": 1}
    api.build(read_level(), tmp_path / "world", only=["lightmaps"], **settings)
    zone = api.open_world(tmp_path / "world").zones[0]
    path = api.export_gltf(tmp_path / "world", tmp_path / "gltf").files[0]
    glb, number = Glb(path), 0
    copied = glb.nodes["x0_y0_LOD0"]["extras"]["curvedWorld"]["textures"]["lightmap"]
    assert (path.parent / copied).read_bytes() == zone.chunks[0].textures["lightmap"].read_bytes()
    for lit in zone.light.props.read_batches():
        stem = f"{lit.batch.prop.name}_x0_y0"
        pages = glb.nodes[f"{stem}_{number}_group_LOD0"]["extras"]["curvedWorld"]["pages"]
        for page, uv in zip(lit.pages, lit.uv(lit.batch.prop.lods[0]), strict=True):
            name, number = f"{stem}_{number}_LOD0", number + 1
            facts = glb.nodes[name]["extras"]["curvedWorld"]
            own = glb.values(glb.primitives(name)[0]["attributes"]["TEXCOORD_1"])
            found = own * facts["rectangle"][:2] + facts["rectangle"][2:]
            assert np.allclose(found, uv * (1, -1) + (0, 1), atol=1e-5)
            copied = path.parent / pages[facts["page"]]["lightmap"]
            assert copied.read_bytes() == page.textures["lightmap"].read_bytes()
    assert number == 2
    assert [
        node["extras"]["loot"] for node in glb.nodes.values() if "loot" in node.get("extras", ())
    ] == [3]
