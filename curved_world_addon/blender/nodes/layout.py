"""Lays a node tree out: its frames from left to right, and each frame's nodes in columns."""

from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

_COLUMN = 190
_FRAME_GAP = 80


def _height(node: Any) -> float:
    """An estimate, since Blender measures a node only when it draws it."""
    sockets = sum(socket.enabled for socket in (*node.inputs, *node.outputs))
    return 36 + 9 * sockets if node.hide else 90 + 24 * sockets


def arrange(tree: Any) -> None:
    """Every node must be in a frame. Each goes just left of the first node that reads it."""
    readers = defaultdict(list)
    for link in tree.links:
        if link.from_node.parent == link.to_node.parent:
            readers[link.from_node].append(link.to_node)
    left = 0.0
    for frame in (node for node in tree.nodes if node.type == "FRAME"):
        nodes = {node: readers[node] for node in tree.nodes if node.parent == frame}
        depth: dict[Any, int] = {}
        columns = defaultdict(list)
        for node in TopologicalSorter(nodes).static_order():
            depth[node] = max((depth[reader] + 1 for reader in nodes[node]), default=0)
            columns[depth[node]].append(node)
        for number in range(len(columns)):
            # Level with its readers, which keeps links from crossing.
            column = sorted(columns[number], key=lambda n: -sum(r.location.y for r in nodes[n]))
            top = sum(map(_height, column)) / 2
            for node in column:
                node.location = (left + (len(columns) - 1 - number) * _COLUMN, top)
                top -= _height(node)
        left += len(columns) * _COLUMN + _FRAME_GAP
