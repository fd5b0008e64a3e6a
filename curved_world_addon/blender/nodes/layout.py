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
    frames: dict[Any, dict[Any, list[Any]]] = defaultdict(dict)
    for node in tree.nodes:
        if node.parent:
            frames[node.parent][node] = []
    for link in tree.links:
        if link.from_node.parent == link.to_node.parent:
            frames[link.from_node.parent][link.from_node].append(link.to_node)
    left = 0.0
    places: dict[Any, tuple[float, float]] = {}
    for readers in frames.values():
        depth: dict[Any, int] = {}
        columns = defaultdict(list)
        for node in TopologicalSorter(readers).static_order():
            depth[node] = max((depth[reader] + 1 for reader in readers[node]), default=0)
            columns[depth[node]].append(node)
        for number in range(len(columns)):
            # Level with its readers, which keeps links from crossing.
            column = sorted(columns[number], key=lambda n: -sum(places[r][1] for r in readers[n]))
            heights = list(map(_height, column))
            top = sum(heights) / 2
            for node, height in zip(column, heights, strict=True):
                places[node] = (left + (len(columns) - 1 - number) * _COLUMN, top)
                top -= height
        left += len(columns) * _COLUMN + _FRAME_GAP
    # All at once, since Blender goes over the whole tree after each single write.
    tree.nodes.foreach_set("location", [v for n in tree.nodes for v in places.get(n, (0.0, 0.0))])
