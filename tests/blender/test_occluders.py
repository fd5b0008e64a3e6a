"""Which of Blender's own materials and options let a prop occlude."""

import bpy
from support.prop_scenes import box, material
from support.scenes import zone_with
from support.solids import relief_for

from curved_world_addon.blender import sync
from curved_world_addon.blender.scene import read_level
from curved_world_addon.visibility.solids.bodies import opaque_faces


def shaded(name, shader=None, mixed=False, **inputs):
    """A material with a Principled BSDF, another `shader`, or both. An input may name a node."""
    made, surface = material(name)
    nodes, link = made.node_tree.nodes, made.node_tree.links.new
    output = surface.outputs[0].links[0].to_socket
    for key, value in inputs.items():
        socket = surface.inputs[key.replace("_", " ")]
        if isinstance(value, str):
            link(nodes.new(value).outputs[0], socket)
        else:
            socket.default_value = value
    if shader:
        last = nodes.new(shader).outputs[0]
        if mixed:
            mix = nodes.new("ShaderNodeMixShader")
            link(surface.outputs[0], mix.inputs[1])
            link(last, mix.inputs[2])
            last = mix.outputs[0]
        link(last, output)
    return made


def read_zone():
    sync.sync_scene(bpy.context.scene)
    return read_level().zones[0]


def test_only_materials_that_are_surely_opaque_occlude(scene):
    opaque = [
        shaded("Plain"),
        shaded("Noisy colour", Base_Color="ShaderNodeTexNoise"),
        shaded("Diffuse", "ShaderNodeBsdfDiffuse"),
        shaded("Glossy coat", "ShaderNodeBsdfAnisotropic", mixed=True),
        shaded("Lamp", "ShaderNodeEmission"),
    ]
    clear = [
        shaded("Faint", Alpha=0.99),
        shaded("Noisy alpha", Alpha="ShaderNodeTexNoise"),
        shaded("Tinted", Transmission_Weight=0.1),
        shaded("Noisy glass", Transmission_Weight="ShaderNodeTexNoise"),
        shaded("Glass", "ShaderNodeBsdfGlass"),
        shaded("Veil", "ShaderNodeBsdfTransparent", mixed=True),
        shaded("Lens", "ShaderNodeBsdfRefraction", mixed=True),
        shaded("Holdout", "ShaderNodeHoldout"),
        shaded("No surface"),
    ]
    clear[-1].node_tree.links.clear()
    zone = zone_with()[0]
    for made in opaque + clear:
        box(zone, made.name).data.materials.append(made)
    props = read_zone().props
    found = {p.name: opaque_faces(p.lods[0], props.materials).all() for p in props.props}
    assert found == {made.name: made in opaque for made in opaque + clear}


def test_the_option_keeps_one_of_two_alike_from_occluding(scene):
    zone = zone_with()[0]
    source = read_zone()
    grid = source.terrain.grid
    spots = grid.to_logic([[grid.cells[0] // 2, grid.cells[1] * n // 4] for n in (1, 3)])
    towers = [box(zone, "Tower", (5, 5, 60), (x, y, -30)) for x, y in spots]
    towers[1].curved_world_export.occluder = "NEVER"
    solid = relief_for(read_zone()).solid
    assert (solid.height_at(spots) > 25).tolist() == [True, False]
