"""A zone's node group.

A small, plain mesh with short faces takes one Set Position, and all else goes through Follow.
Blender 4.5 goes over this group's inputs and drivers for every object at every change, so it has
few of either. The groups inside that a kernel's change leaves valid are kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ..zones import BLEND, EDITING, GROUP_MARK, TOLERANCE
from .drivers import Uniform, Variable
from .graph import Graph, new_tree
from .stages import (
    Stage,
    few_nodes_group,
    limits_group,
    move_group,
    near_domes_group,
    position_group,
    safe_length,
    stage_group,
    warp_group,
)
from .ways import OBJECT_INPUTS, follow_group

#: Raise this when the same kernels should give different nodes, and saved groups are replaced.
_VERSION = 5
_ROLE = "role"
UNKNOWN_SPAN = 2.0**100


def new_group(name: str) -> Any:
    """A zone's group, which `update` fills."""
    tree = new_tree(name, OBJECT_INPUTS, {"Geometry": "Geometry"})
    for socket in tree.interface.items_tree:
        socket.hide_in_modifier = socket.name != "Geometry"
    for span in ("Span", "Upright Span"):
        tree.interface.items_tree[span].default_value = UNKNOWN_SPAN
    tree[_ROLE] = _VERSION
    tree[BLEND], tree[EDITING], tree[TOLERANCE] = 1.0, 0.0, 0.1
    tree.is_modifier = True
    tree.description = "Made from a zone's kernels, and made again whenever they change"
    _fill(tree, ())
    return tree


def is_current(tree: Any) -> bool:
    return tree.get(_ROLE) == _VERSION


def parts(tree: Any) -> list[Any]:
    """A zone's group, and our groups inside it."""
    found = [tree]
    for part in found:
        inner = {node.node_tree for node in part.nodes if node.type == "GROUP"}
        found += [group for group in inner if group and GROUP_MARK in group and group not in found]
    return found


def remove_unused(groups: Iterable[Any]) -> None:
    left = set(groups)
    while unused := {group for group in left if not group.users and group.is_editable}:
        left -= unused
        for group in unused:
            bpy.data.node_groups.remove(group)


def _is_built_from(tree: Any, stages: Sequence[Stage]) -> bool:
    """Names could match while the objects differ, so this also looks at what the drivers read."""
    inner = (node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree)
    driven = next((group for group in inner if group.get(_ROLE) == "few"), tree)
    curves = driven.animation_data.drivers if driven.animation_data else ()
    owners = {v.targets[0].id for curve in curves for v in curve.driver.variables}
    objects = {owner for owner in owners if not isinstance(owner, bpy.types.NodeTree)}
    wanted = {obj for stage in stages for obj in (stage.empty, stage.over)}
    return tree[GROUP_MARK] == _signature(stages) and objects == wanted


def _signature(stages: Sequence[Stage]) -> str:
    return "".join(stage.signature for stage in stages)


def _inner_groups(tree: Any, stages: Sequence[Stage], old: Sequence[Any]) -> dict[str, Any]:
    """By role. Each is built before anything uses it, as every edit updates all of its users."""
    prefix = f".{tree.name}: "
    links = []
    for stage in stages:
        kept = (part for part in old if part.get(_ROLE) == "stage")
        link = next((part for part in kept if _is_built_from(part, [stage])), None)
        if not link:
            link = stage_group(prefix + stage.empty.name, tree, stage)
            link[GROUP_MARK], link[_ROLE] = _signature([stage]), "stage"
        links.append(link)
    groups = {
        "few": few_nodes_group(f"{prefix}Few Nodes", tree, stages),
        "limits": limits_group(f"{prefix}Limits", tree, stages),
        "position": position_group(f"{prefix}Position", tree, stages),
        "warp": warp_group(f"{prefix}Warp", links),
        "near": near_domes_group(f"{prefix}Near Domes", tree, stages),
    }
    groups["move"] = move_group(f"{prefix}Move", tree, stages, groups["position"], groups["near"])
    for part in old:
        role = part.get(_ROLE)
        if role == "follow":
            groups[role] = part
        elif role in groups:
            name = part.name
            part.user_remap(groups[role])
            part.name, groups[role].name = "Old", name
    if "follow" not in groups:
        groups["follow"] = follow_group(prefix, groups)
    for role, group in groups.items():
        group[_ROLE] = role
    return groups


def _fill(tree: Any, stages: Sequence[Stage]) -> None:
    old = parts(tree)[1:]
    tree.animation_data_clear()
    tree.nodes.clear()
    graph = Graph(tree)
    if stages:
        groups = _inner_groups(tree, stages, old)
        given = graph.begin("Object")
        plain = graph.placed(given["Geometry"], graph.call(groups["few"])[0])
        shown = Uniform(f"({BLEND} > {EDITING})", (Variable(BLEND, tree), Variable(EDITING, tree)))
        span = graph.math("MULTIPLY_ADD", given["Way"], UNKNOWN_SPAN, given["Span"])
        is_plain = graph.math("LESS_THAN", span, safe_length(graph, tree, stages, shown))
        other = graph.call(groups["follow"], *given[: len(OBJECT_INPUTS)])[0]
        graph.finish(graph.switch(is_plain, other, plain, "Small and Plain"))
    else:
        graph.finish(graph.begin("No Kernels")["Geometry"])
    tree[GROUP_MARK] = _signature(stages)
    remove_unused(old)


def update(tree: Any, stages: Sequence[Stage]) -> None:
    """Makes `tree` apply the stages, unless it already does."""
    if not _is_built_from(tree, stages):
        _fill(tree, stages)
