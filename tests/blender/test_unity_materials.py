"""Materials and lamps that Blender exported, as the Unity package reads them."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.dotnet import harness
from support.prop_scenes import add, box, built, material
from support.scenes import zone_with


def textured():
    """A cut-out whose image is turned, scaled and moved, on a UV map that is not the render map."""
    made, surface = material("叶 / Leaves")
    new, link = made.node_tree.nodes.new, made.node_tree.links.new
    source, mapping, image = (new(f"ShaderNode{kind}") for kind in ("UVMap", "Mapping", "TexImage"))
    source.uv_map, image.interpolation, image.extension = "Other", "Closest", "EXTEND"
    image.image = bpy.data.images.new("叶 #1", 4, 4, alpha=True)
    image.image.pixels = [0.2, 0.6, 0.2, 0.4] * 16
    moves = {"Location": (0.1, 0.3, 0), "Rotation": (0, 0, 0.5), "Scale": (2, 3, 1)}
    for name, value in moves.items():
        mapping.inputs[name].default_value = value
    link(source.outputs[0], mapping.inputs[0])
    link(mapping.outputs[0], image.inputs[0])
    link(image.outputs["Color"], surface.inputs["Base Color"])
    link(image.outputs["Alpha"], surface.inputs["Alpha"])
    return made


@pytest.mark.once
def test_materials_and_lamps_mean_what_they_do_in_blender(dotnet, scene, tmp_path):
    zone = zone_with()[0]
    glass, surface = material("Glass", (0.3, 0.2, 0.1))
    values = {"Alpha": 0.25, "Metallic": 0.75, "Roughness": 0.125, "Emission Strength": 4}
    for name, value in (values | {"Emission Color": (1, 0.5, 0, 1)}).items():
        surface.inputs[name].default_value = value
    mesh = box(zone).data
    for made, (name, uv) in zip(
        (glass, textured()), [("First", 0.25), ("Other", 0.75)], strict=True
    ):
        mesh.materials.append(made)
        mesh.uv_layers.new(name=name).data.foreach_set("uv", [uv] * 48)
    mesh.polygons[0].material_index = 1
    spot = add(zone, "Spot", bpy.data.lights.new("Spot", "SPOT")).data
    spot.energy, spot.spot_size, spot.spot_blend = 400 * np.pi**2, np.pi / 3, 0.25
    built(tmp_path)

    looks, (lamp,), (step,) = harness(dotnet).batch(
        [
            ("Scenery.Looks", {"folder": tmp_path}),
            ("Scenery.Lamps", {"folder": tmp_path}),
            ("Scenery.Draw", {"folder": tmp_path, "path": [[(0, 2, 0)] * 2]}),
        ]
    )
    clear, leaves = looks["Glass"], looks["叶 / Leaves"]
    assert (clear["Alpha"], leaves["Alpha"], clear["ColourMap"]) == ("Blend", "Mask", None)
    numbers = [*clear["BaseColour"], *clear["Glow"], clear["Metallic"], clear["Roughness"]]
    assert_allclose(numbers, [0.3, 0.2, 0.1, 0.25, 4, 2, 0, 0.75, 0.125], atol=1e-6)

    use = leaves["ColourMap"]
    assert (tmp_path / use["File"]["Path"]).read_bytes().startswith(b"\x89PNG")
    assert (use["IsNearest"], use["WrapU"], use["WrapV"]) == (True, "Clamp", "Clamp")
    cos, sin = np.cos(0.5), np.sin(0.5)
    expected = [[2 * cos, -3 * sin, 0.1], [2 * sin, 3 * cos, 0.3]]
    assert_allclose([use["U"], use["V"]], expected, atol=1e-5)
    (part,) = [s for s in step["draws"][0]["surfaces"] if s["material"] == "叶 / Leaves"]
    read = slice(14, 16) if use["IsSecond"] else slice(10, 12)
    assert_allclose(part["vertices"][part["triangles"], read], 0.75, atol=1e-3)

    found = [lamp[key] for key in ("Intensity", "Range", "Cone", "InnerCone")]
    assert_allclose(found, [100, 100, 60, 45], rtol=1e-5)
