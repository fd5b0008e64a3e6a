"""The .far file: the far field's nodes. docs/formats.md gives the bytes."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..terrain.far.meshing import FarField, FarNode
from ..terrain.far.selection import FarTree
from ..terrain.meshes import outward
from .chunk import MESH, pack_lod, read_lod
from .container import Container, decoding, deflate, write_container

MAGIC = b"CWFF"
_LIST = b"LIST", 0
_ENTRY = np.dtype([("node", "<u4", 3), ("triangles", "<u4"), ("bounds", "<f4", (2, 3))])


def write_far_field(field: FarField) -> bytes:
    entries = np.zeros(len(field.nodes), _ENTRY)
    sections = {}
    for number, node in enumerate(field.nodes):
        triangles = len(node.mesh.triangles) + len(node.mesh.skirt_triangles)
        bounds = outward(node.warped_bounds, node.mesh.positions)
        entries[number] = (node.depth, *node.mesh.chunk_index), triangles, bounds
        sections[MESH, number] = pack_lod(node.mesh)
    return write_container(MAGIC, {_LIST: deflate([entries.tobytes()])} | sections)


class FarFile:
    """A zone's far field. Nodes are read when asked for."""

    def __init__(self, path: Path, checksum: int, tree: FarTree, most_triangles: int) -> None:
        self.path, self._checksum, self.tree = path, checksum, tree
        #: The most that are drawn round any window of `tree.window` chunks.
        self.most_triangles = most_triangles

    @cached_property
    def _container(self) -> Container:
        return Container(self.path, MAGIC, self._checksum)

    @cached_property
    def _entries(self) -> NDArray[Any]:
        data = self._container.read(_LIST)
        with decoding(self.path):
            entries: NDArray[Any] = np.frombuffer(data, _ENTRY)
            if (entries["node"][:, 0] > self.tree.depths[-1]).any():
                raise ValueError("it lists a node larger than the map")
        return entries

    @cached_property
    def keys(self) -> dict[tuple[int, int, int], int]:
        """The (depth, column, row) of each node that has ground, with its place in the file."""
        listed = enumerate(self._entries["node"].tolist())
        return {(depth, column, row): number for number, (depth, column, row) in listed}

    def node(self, key: tuple[int, int, int]) -> FarNode:
        (depth, column, row), number = key, self.keys[key]
        layout = replace(self.tree.layout, chunk_cells=self.tree.layout.chunk_cells << depth)
        mesh = read_lod(self._container, (MESH, number), layout, (column, row), 0)
        return FarNode(depth, mesh, self._entries["bounds"][number].astype(float))

    def nodes_round(self, logic_xy: ArrayLike) -> list[FarNode]:
        """The nodes to draw outside the near window of a player at a logic position."""
        drawn = self.tree.drawn(self.tree.window_at(logic_xy))
        return [self.node(key) for key in drawn if key in self.keys]
