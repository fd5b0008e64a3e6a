"""Shows a zone's layers and holes on its terrain, blended as a build blends them.

A modifier sets the material, so the author's own stays as it is. `logic_space` switches it off.
"""

from functools import reduce
from typing import Any

import bpy

from .. import zones
from ..ground import node_tree
from ..images import is_srgb
from ..nodes.graph import Graph
from ..terrain_objects import chosen_terrain
from ..terrain_options import LAYER_VIEW, hide_layers, remove_unused_layer_views, shows_layers

_NAME = "Curved World Layers"
_LOGIC, _EXTENT, _MASK = "curved_world_logic", "curved_world_extent", "curved_world_mask:"
_CHANNELS = {"grey": (1 / 3,) * 3, "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}


def refresh(zone: Any) -> None:
    """Makes the view match the zone's options."""
    members = [obj for obj in zones.members(zone) if obj.is_editable]
    options = zone.curved_world_terrain
    shown = []
    if options.show_layers:
        shown = [obj for obj in chosen_terrain(zone) if obj.is_editable]
    group = _group(options, _material(options, shown)) if shown else None
    for obj in members:
        modifier = next(filter(shows_layers, obj.modifiers), None)
        if obj in shown:
            modifier = modifier or obj.modifiers.new(_NAME, "NODES")
            modifier.node_group, modifier.show_render = group, False
            modifier.show_in_editmode = modifier.show_group_selector = False
        else:
            hide_layers(obj)
    remove_unused_layer_views()


def _group(options: Any, material: Any) -> Any:
    tree = bpy.data.node_groups.new(f".{_NAME}", "GeometryNodeTree")
    tree[LAYER_VIEW] = tree.is_modifier = True
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    graph = Graph(tree)
    geometry = graph.value("NodeGroupInput")
    position = graph.value("GeometryNodeInputPosition")
    box = graph.node(
        "GeometryNodeBoundBox", graph.value("GeometryNodeSeparateComponents", geometry)
    )
    low, high = box.outputs["Min"], box.outputs["Max"]
    owner = graph.node("GeometryNodeObjectInfo", graph.value("GeometryNodeSelfObject"))
    offsets = (_vector(graph, "SUBTRACT", point, low) for point in (position, high))
    stored = {
        _LOGIC: graph.value("FunctionNodeTransformPoint", position, owner.outputs["Transform"]),
        _EXTENT: _vector(graph, "DIVIDE", *offsets),
    }
    # A material cannot read a vertex group.
    for mask in (options.holes, *(layer.mask for layer in options.layers)):
        if mask.source == "ATTRIBUTE" and mask.attribute:
            stored[_MASK + mask.attribute] = graph.value(
                "GeometryNodeInputNamedAttribute", mask.attribute, data_type="FLOAT_COLOR"
            )
    separate = graph.node("GeometryNodeSeparateComponents", geometry)
    geometry = separate.outputs["Mesh"]
    for name, value in stored.items():
        is_mask = name.startswith(_MASK)
        geometry = graph.value(
            "GeometryNodeStoreNamedAttribute",
            named={"Geometry": geometry, "Name": name, "Value": value},
            data_type="FLOAT_COLOR" if is_mask else "FLOAT_VECTOR",
            domain="CORNER" if is_mask else "POINT",
        )
    geometry = graph.value("GeometryNodeSetMaterial", geometry, named={"Material": material})
    joined = graph.node("GeometryNodeJoinGeometry", geometry)
    for socket in separate.outputs:
        if socket != separate.outputs["Mesh"]:  # scattered props keep their own materials
            tree.links.new(socket, joined.inputs[0])
    graph.node("NodeGroupOutput", joined.outputs[0])
    return tree


def _vector(graph: Graph, operation: str, *values: Any) -> Any:
    node = graph.node("ShaderNodeVectorMath", *values, operation=operation)
    return node.outputs[int(operation == "DOT_PRODUCT")]


def _math(graph: Graph, operation: str, *values: Any, clamp: bool = False) -> Any:
    return graph.value("ShaderNodeMath", *values, operation=operation, use_clamp=clamp)


def _attribute(graph: Graph, name: str) -> Any:
    return graph.node("ShaderNodeAttribute", attribute_name=name)


def _weight(graph: Graph, mask: Any, uv: Any) -> Any:
    if mask.source == "IMAGE" and mask.image:
        node = graph.node("ShaderNodeTexImage", uv, image=mask.image, extension="EXTEND")
    elif mask.source == "ATTRIBUTE" and mask.attribute:
        node = _attribute(graph, _MASK + mask.attribute)
    else:
        return 0.0
    colour = node.outputs["Color"]
    if mask.source == "IMAGE" and is_srgb(mask.image):  # a build reads the stored numbers
        colour = graph.value("ShaderNodeGamma", colour, 1 / 2.2)
    value = node.outputs["Alpha"]
    if mask.channel != "alpha":
        value = _vector(graph, "DOT_PRODUCT", colour, _CHANNELS[mask.channel])
    return _math(graph, "MULTIPLY_ADD", value, -1 if mask.invert else 1, mask.invert, clamp=True)


def _blend(graph: Graph, layers: Any, uv: Any) -> Any:
    """The colour of the layers together."""

    def total(values: list[Any]) -> Any:
        return reduce(lambda a, b: _math(graph, "ADD", a, b), values)

    weights = [_weight(graph, layer.mask, uv) for layer in layers]
    bases = [number for number, layer in enumerate(layers) if layer.mask.source == "NONE"]
    if bases:
        weights[bases[0]] = _math(graph, "SUBTRACT", 1, total(weights), clamp=True)
    weights[0] = total([weights[0], _math(graph, "LESS_THAN", total(weights), 0.002)])
    logic, whole = _attribute(graph, _LOGIC).outputs["Vector"], total(weights)
    mixed: Any = (0, 0, 0)
    for layer, weight in zip(layers, weights, strict=True):
        colour: Any = tuple(layer.colour)
        if layer.albedo:
            place = _vector(graph, "DIVIDE", logic, (layer.tiling,) * 3)
            albedo = graph.value("ShaderNodeTexImage", place, image=layer.albedo)
            colour = _vector(graph, "MULTIPLY", albedo, colour)
        mixed = _vector(graph, "MULTIPLY_ADD", colour, _math(graph, "DIVIDE", weight, whole), mixed)
    return mixed


def _material(options: Any, terrains: list[Any]) -> Any:
    material = bpy.data.materials.new(f".{_NAME}")
    material[LAYER_VIEW] = True
    tree = node_tree(material)
    graph = Graph(tree)
    surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    surface.inputs["Roughness"].default_value = 0.95
    surface.inputs["Specular IOR Level"].default_value = 0.1
    if all(obj.data.uv_layers for obj in terrains):
        uv = graph.value("ShaderNodeUVMap")
    else:
        uv = _attribute(graph, _EXTENT).outputs["Vector"]
    if options.layers:
        tree.links.new(_blend(graph, options.layers, uv), surface.inputs["Base Color"])
    if options.holes.source != "NONE":
        solid = _math(graph, "LESS_THAN", _weight(graph, options.holes, uv), 0.5)
        tree.links.new(solid, surface.inputs["Alpha"])
    return material
