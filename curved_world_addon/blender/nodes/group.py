"""A zone's node group, traced from its kernels.

Between kernels a point takes one matrix: from the object to the first kernel's frame, from frame
to frame, and from the last frame back to the object. Only each kernel's own formula is Math
nodes. Normals are a group of their own, which runs only for meshes that have authored ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ...warp.derivatives import jacobian_columns, warped_normal
from ...warp.expression import POSITION, Expr, Vector
from ...warp.kernels import Bend, Kernel
from ..kernel_objects import animated_paths
from ..zones import BLEND, GROUP_MARK
from .drivers import Uniform, Variable
from .graph import Graph
from .layout import arrange

#: Raise this when the same kernels should give different nodes, and saved groups are rebuilt.
_VERSION = 1
_NORMAL = (Expr("normal_x"), Expr("normal_y"), Expr("normal_z"))


@dataclass(frozen=True)
class _Stage:
    """One kernel, for its terms only, and the empty that supplies its numbers."""

    kernel: Kernel
    empty: Any

    @classmethod
    def of(cls, kernel: Kernel, empty: Any) -> _Stage:
        if isinstance(kernel, Bend):
            # An animated term must exist even while it is zero: the add-on may not be there later.
            paths = animated_paths(empty)
            waiting = [n for n in ("start", "ease") if f'["{n}"]' in paths]
            raised: dict[str, Any] = {n: getattr(kernel, n) or 1e-9 for n in waiting}
            kernel = replace(kernel, **raised)
        return cls(kernel, empty)

    @property
    def terms(self) -> list[str]:
        """The parameters that the nodes read. The others are zero, and fold away."""
        numbers = self.kernel.parameters()
        return [name for name in numbers if numbers[name] or name not in ("start", "ease")]

    @property
    def values(self) -> dict[str, Any]:
        return self.kernel.parameters() | {name: Expr(name) for name in self.terms}

    def uniforms(self, tree: Any) -> dict[str, Any]:
        found = {name: Uniform.of(name, self.empty) for name in self.terms}
        for name in self.kernel.radius_names:
            variables = Variable(name, self.empty), Variable(BLEND, tree)
            found[name] = Uniform(f"({name} / max({BLEND}, 0.001))", variables)
        for axis in "xyz":
            name = f"centre_{axis}"
            found[name] = Uniform.of(name, self.empty, f"LOC_{axis.upper()}")
        pitch = Variable("pitch", self.empty, "ROT_X")
        for name, channel in (("heading", "ROT_Z"), ("roll", "ROT_Y")):
            # The half turn is that of `read_kernel`.
            variables = Variable(name, self.empty, channel), pitch
            found[name] = Uniform(f"({name} + pi * (cos(pitch) < 0))", variables)
        return found

    def frame(self, graph: Graph) -> Any:
        """The matrix from the kernel's frame to the world."""
        axes = jacobian_columns(self.kernel.from_frame(POSITION, self.values))
        origin = self.kernel.from_frame((0.0, 0.0, 0.0), self.values)
        entries = [*(entry for axis in axes for entry in (*axis, 0.0)), *origin, 1.0]
        values = graph.run(entries, self.uniforms(graph.tree))
        return graph.value("FunctionNodeCombineMatrix", *values, label="Kernel Frame")


def _components(graph: Graph, names: Sequence[Expr], vector: Any) -> dict[str, Any]:
    outputs = graph.node("ShaderNodeSeparateXYZ", vector, hide=True).outputs
    return {axis.name: socket for axis, socket in zip(names, outputs, strict=True)}


def _change_space(graph: Graph, source: Any, target: Any, fields: list[Any]) -> list[Any]:
    """A position, and perhaps a normal, moved between two spaces given by their world matrices."""
    inverse = graph.value("FunctionNodeInvertMatrix", target)
    matrix = graph.value("FunctionNodeMatrixMultiply", inverse, source)
    moved = [graph.value("FunctionNodeTransformPoint", fields[0], matrix)]
    for normal in fields[1:]:
        inverse = graph.value("FunctionNodeInvertMatrix", matrix)
        transposed = graph.value("FunctionNodeTransposeMatrix", inverse)
        moved.append(graph.value("FunctionNodeTransformDirection", normal, transposed))
    return moved


def _warped_fields(graph: Graph, stages: Sequence[_Stage], with_normal: bool) -> list[Any]:
    """The warped position, and perhaps normal, in the object's own space."""
    graph.section("Object")
    itself = graph.value("GeometryNodeSelfObject")
    own_space = space = graph.node("GeometryNodeObjectInfo", itself, hide=True).outputs["Transform"]
    fields = [graph.value("GeometryNodeInputPosition")]
    if with_normal:
        fields.append(graph.value("GeometryNodeInputNormal"))
    for stage in stages:
        graph.section(stage.empty.name)
        frame = stage.frame(graph)
        fields = _change_space(graph, space, frame, fields)
        inputs = stage.uniforms(graph.tree) | _components(graph, POSITION, fields[0])
        results: list[Vector] = [stage.kernel.formula(*POSITION, stage.values)]
        if with_normal:
            inputs |= _components(graph, _NORMAL, fields[1])
            results.append(warped_normal(results[0], _NORMAL))
        values = graph.run([entry for result in results for entry in result], inputs)
        fields = [
            graph.value("ShaderNodeCombineXYZ", *values[first : first + 3])
            for first in range(0, len(values), 3)
        ]
        space = frame
    graph.section("Result")
    return _change_space(graph, space, own_space, fields)


def new_group(name: str) -> Any:
    """An empty geometry group of ours."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    tree[GROUP_MARK] = ""
    tree[BLEND] = 1.0
    tree.description = "Made from a zone's kernels, and made again whenever they change"
    return tree


def _normals_group(name: str, stages: Sequence[_Stage]) -> Any:
    """Stores the warped normals as free ones, which Set Position then leaves alone."""
    graph = Graph(new_group(name))
    normal = _warped_fields(graph, stages, with_normal=True)[1]
    normal = graph.value("ShaderNodeVectorMath", normal, operation="NORMALIZE")
    named = {"Mesh": graph.value("NodeGroupInput"), "Custom Normal": normal}
    stored = graph.node("GeometryNodeSetMeshNormal", named=named, mode="FREE", domain="CORNER")
    graph.node("NodeGroupOutput", stored.outputs[0])
    arrange(graph.tree)
    return graph.tree


def _has_authored_normals(graph: Graph, geometry: Any) -> Any:
    attribute = graph.node("GeometryNodeInputNamedAttribute", "custom_normal", hide=True)
    # Exists is a field. Sampling one element makes it the single value that a Switch needs.
    exists = attribute.outputs["Exists"]
    return graph.value("GeometryNodeSampleIndex", geometry, exists, data_type="BOOLEAN")


def _warped_geometry(graph: Graph, stages: Sequence[_Stage]) -> Any:
    def switch(condition: Any, off: Any, on: Any, label: str) -> Any:
        options: dict[str, Any] = {"input_type": "GEOMETRY", "label": label}
        return graph.node("GeometryNodeSwitch", condition, off, on, **options).outputs[0]

    normals = _normals_group(f".{graph.tree.name} Normals", stages)
    position = _warped_fields(graph, stages, with_normal=False)[0]
    flat = graph.value("NodeGroupInput")
    turned = graph.value("GeometryNodeGroup", flat, node_tree=normals, label="Warp Normals")
    geometry = switch(_has_authored_normals(graph, flat), flat, turned, "Authored Normals")
    moved = graph.node("GeometryNodeSetPosition", geometry, named={"Position": position})
    is_on = Uniform(f"{BLEND} > 0", (Variable(BLEND, graph.tree),))
    return switch(is_on, flat, moved.outputs[0], "Curved")


def parts(tree: Any) -> list[Any]:
    """A zone's group, and our groups inside it."""
    inner = [node.node_tree for node in tree.nodes if node.type == "GROUP"]
    return [tree, *(group for group in inner if group and GROUP_MARK in group)]


def _driven_by(tree: Any) -> set[Any]:
    curves = tree.animation_data.drivers if tree.animation_data else ()
    return {v.targets[0].id for curve in curves for v in curve.driver.variables} - {tree}


def update(tree: Any, kernels: Sequence[tuple[Kernel, Any]]) -> None:
    """Makes `tree` apply the kernels, each with its empty, unless it already does."""
    stages = [_Stage.of(*pair) for pair in kernels]
    shapes = [(s.empty.name, s.terms, getattr(s.kernel, "side", "")) for s in stages]
    signature = repr((_VERSION, shapes))
    if tree[GROUP_MARK] == signature and _driven_by(tree) == {s.empty for s in stages}:
        return
    inner = parts(tree)[1:]
    tree.animation_data_clear()
    tree.nodes.clear()
    for group in inner:
        if not group.users:
            bpy.data.node_groups.remove(group)
    graph = Graph(tree)
    if stages:
        geometry = _warped_geometry(graph, stages)
    else:
        graph.section("No Kernels")
        geometry = graph.value("NodeGroupInput")
    graph.node("NodeGroupOutput", geometry)
    arrange(tree)
    tree[GROUP_MARK] = signature
