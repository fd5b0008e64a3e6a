"""Plain shapes as temporary Blender meshes and instances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Floats, unit
from ...bakes.scenery import Shape
from ..nodes.graph import Graph
from .workshop import Workshop

_MOST_UV_MAPS = 8
_FIELDS = {"FLOAT2": "vector", "FLOAT_VECTOR": "vector", "FLOAT_COLOR": "color"}


def _store(mesh: Any, name: str, kind: str, domain: str, values: Any) -> Any:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    flat = np.ascontiguousarray(values, np.int32 if kind.startswith("INT") else np.float32)
    attribute.data.foreach_set(_FIELDS.get(kind, "value"), flat.ravel())
    return attribute


def _store_paint(mesh: Any, shape: Shape) -> None:
    """The first UV map and the first colours are those that a material reads by default."""
    for key, values in shape.attributes.items():
        kind, _, name = key.partition(":")
        if kind == "uv" and len(mesh.uv_layers) < _MOST_UV_MAPS:
            corners = values[shape.triangles] if values.ndim == 2 else values
            _store(mesh, name or "Default UV", "FLOAT2", "CORNER", corners)
        elif kind == "colour":
            opaque = np.ones((*values.shape[:-1], 4), np.float32)
            opaque[..., : values.shape[-1]] = values
            domain = "POINT" if values.ndim == 2 else "CORNER"
            _store(mesh, name or "Default Colour", "FLOAT_COLOR", domain, opaque)
    if mesh.uv_layers:
        mesh.uv_layers.active_index, mesh.uv_layers[0].active_render = 0, True
    if mesh.color_attributes:
        mesh.color_attributes.render_color_index = 0


def new_mesh(shop: Workshop, shape: Shape, materials: Sequence[Any], to_metres: Floats) -> Any:
    """`to_metres` (4, 4) takes the mesh's own space to the shape's."""
    mesh, inverse = shop.new("meshes"), np.linalg.inv(to_metres)
    count = shape.triangles.size
    mesh.vertices.add(len(shape.positions))
    mesh.loops.add(count)
    mesh.polygons.add(count // 3)
    positions = shape.positions @ inverse[:3, :3].T + inverse[:3, 3]
    _store(mesh, "position", "FLOAT_VECTOR", "POINT", positions)
    _store(mesh, ".corner_vert", "INT", "CORNER", shape.triangles)
    mesh.polygons.foreach_set("loop_start", np.arange(0, count, 3, dtype=np.uint32))
    # Finding which edges are shared takes longer than a bake's first samples, and none needs it.
    mesh.edges.add(count)
    ends = shape.triangles[:, [0, 1, 1, 2, 2, 0]]
    _store(mesh, ".edge_verts", "INT32_2D", "EDGE", ends)
    _store(mesh, ".corner_edge", "INT", "CORNER", np.arange(count, dtype=np.int32))
    mesh.shade_smooth()
    normals = unit(shape.normals @ to_metres[:3, :3])
    _store(mesh, "custom_normal", "FLOAT_VECTOR", "POINT", normals)
    for material in materials:
        mesh.materials.append(material)
    if len(materials) > 1:
        _store(mesh, "material_index", "INT", "FACE", shape.material_indices)
    _store_paint(mesh, shape)
    mesh.update_tag()
    return mesh


def scatter(shop: Workshop, original: Any, matrices: Floats) -> list[Any]:
    """Instances of an object at (k, 3, 4). Gives the object that holds them, then its data."""
    points = shop.new("meshes")
    points.vertices.add(len(matrices))
    square = np.tile(np.eye(4), (len(matrices), 1, 1))
    square[:, :3] = matrices
    _store(points, "placing", "FLOAT4X4", "POINT", square.swapaxes(1, 2))
    tree = shop.new("node_groups", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    graph = Graph(tree)
    source = graph.node("GeometryNodeObjectInfo", original, True).outputs["Geometry"]
    instances = graph.value(
        "GeometryNodeInstanceOnPoints", graph.value("NodeGroupInput"), named={"Instance": source}
    )
    placing = {"Transform": graph.attribute("placing", "FLOAT4X4")[0]}
    placed = graph.value("GeometryNodeSetInstanceTransform", instances, named=placing)
    graph.node("NodeGroupOutput", placed)
    holder = shop.place(points)
    holder.modifiers.new("Instances", "NODES").node_group = tree
    return [holder, points, tree]
