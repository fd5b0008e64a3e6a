"""Copies of materials that emit their base colour, which metal and glass have too."""

from typing import Any

from ..nodes.graph import Graph
from ..props import shading
from .lamps import remove_volume
from .workshop import Workshop

_COLOURS = ("Base Color", "Color")


def _feed(tree: Any, given: Any, socket: Any) -> None:
    """Gives `socket` what the input `given` has."""
    if given.is_linked and not given.links[0].is_muted:
        tree.links.new(given.links[0].from_socket, socket)
    else:
        socket.default_value = given.default_value


def _convert(shop: Workshop, tree: Any, keeps_alpha: bool, groups: dict[Any, Any]) -> None:
    """Each shader gives way to one that emits its colour. `groups` has the copies made so far."""
    graph = Graph(tree)
    remove_volume(tree)
    for node in list(tree.nodes):
        if node.type == "GROUP" and (group := node.node_tree):
            if group not in groups:
                groups[group] = shop.adopt(group.copy())
                _convert(shop, groups[group], keeps_alpha, groups)
            node.node_tree = groups[group]
            continue
        colour = next((node.inputs[name] for name in _COLOURS if name in node.inputs), None)
        is_shader = node.outputs and node.outputs[0].type == "SHADER"
        if not (is_shader and colour) or node.mute or node.type == "BSDF_TRANSPARENT":
            continue
        glow, clear = graph.node("ShaderNodeEmission"), graph.value("ShaderNodeBsdfTransparent")
        mix = graph.node("ShaderNodeMixShader", 1.0, clear, glow.outputs[0])
        _feed(tree, colour, glow.inputs["Color"])
        if keeps_alpha and "Alpha" in node.inputs:
            _feed(tree, node.inputs["Alpha"], mix.inputs[0])
        for socket in [link.to_socket for link in node.outputs[0].links]:
            tree.links.new(mix.outputs[0], socket)


def unlit(shop: Workshop, material: Any, keeps_alpha: bool) -> Any:
    """A temporary material, which lights nothing else. None stands for Blender's default."""
    if material and shading.has_nodes(material) and any(shading.used_nodes(material)):
        made = shop.adopt(material.copy())
        _convert(shop, made.node_tree, keeps_alpha, {})
    else:
        made, graph = shop.material()
        colour = material.diffuse_color[:] if material else (0.8, 0.8, 0.8, 1)
        graph.node("ShaderNodeOutputMaterial", graph.value("ShaderNodeEmission", colour))
    made.cycles.emission_sampling = "NONE"
    return made
