"""The .chunk file: heights, nodes, LOD meshes and a collider. docs/formats.md gives the bytes."""

import struct
import zlib
from functools import cached_property
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.freeform.indexing import distinct
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import CELL, SUBDIVISION_BITS, Layout, Lod
from ..terrain.node_table import NodeTable, stored_sizes
from .container import Container, Key, decoding, deflate
from .streams import Cursor, differences, pack_stream

MAGIC = b"CWCH"
HEIGHTS, HOLES, FLIPPED, NODES = b"HGHT", b"HOLE", b"FLIP", b"NODE"
MESH, COLLIDER = b"MESH", b"COLL"
COLLIDER_UNIT = 1e-3  # metres
COLLIDER_REACH = 2e6  # metres from the origin along any axis, which fits 32 bits

_HEIGHTS_HEADER = struct.Struct("<IIi")  # samples in a row, rows, the first sample's height
_NODES_HEADER = struct.Struct("<III")  # nodes, a leaf's error, the error added at 8 cells
_MESH_HEADER = struct.Struct("<IIII")  # vertices, triangles, skirt triangles, shift
_COLLIDER_HEADER = struct.Struct("<II")  # vertices, triangles


def heightfield_sections(
    terrain: Heightfield, layout: Layout, index: tuple[int, int], nodes: NodeTable
) -> dict[Key, bytes]:
    cells, samples = layout.chunk_slices(index)
    steps = np.rint(terrain.heights[samples] / layout.height_step).astype(np.int32)
    header = _HEIGHTS_HEADER.pack(steps.shape[1], steps.shape[0], steps[0, 0])
    sections = {(HEIGHTS, 0): _packed(header, differences(differences(steps - steps[0, 0]).T).T)}
    for tag, mask in ((HOLES, terrain.holes), (FLIPPED, terrain.flipped)):
        if mask is not None and mask[cells].any():
            sections[tag, 0] = deflate([np.packbits(mask[cells], bitorder="little").tobytes()])
    low, high, errors = nodes.stored
    header = _NODES_HEADER.pack(len(low), nodes.leaf_error, nodes.added_error)
    return sections | {(NODES, 0): _packed(header, differences(low), high - low, errors)}


def _packed(header: bytes, *streams: Ints) -> bytes:
    parts = [part for values in streams for part in pack_stream(values)]
    return deflate([header, *parts], strategy=zlib.Z_RLE)


def _packed_indexed(header: bytes, vertices: Ints, triangles: Ints) -> bytes:
    a, b, c = triangles.T
    return _packed(header, *differences(vertices), a - c, b - c, differences(c))


def _read_indexed(cursor: Cursor, channels: int, count: int, triangles: int) -> tuple[Ints, Ints]:
    """The rest of a section: (channels, count) vertices and (triangles, 3) indices."""
    vertices = np.cumsum([cursor.stream(count) for _ in range(channels)], axis=1, dtype=np.int32)
    a, b, c = (cursor.stream(triangles) for _ in range(3))
    cursor.finish()
    c = c.cumsum(dtype=np.int32)
    corners = np.stack([a + c, b + c, c], axis=1)
    if not triangles or corners.min() < 0 or corners.max() >= count:
        raise ValueError("a mesh has no triangles, or one with a corner that is no vertex")
    return vertices, corners


def pack_lod(lod: Lod) -> bytes:
    used_bits = int(np.bitwise_or.reduce(lod.lattice[:2], axis=None)) | CELL
    shift = (used_bits & -used_bits).bit_length() - 1
    vertices = np.concatenate([lod.lattice[:2] >> shift, lod.lattice[2:], lod.packed_normals])
    counts = vertices.shape[1], len(lod.triangles), len(lod.skirt_triangles)
    triangles = np.concatenate([lod.triangles, lod.skirt_triangles])
    return _packed_indexed(_MESH_HEADER.pack(*counts, shift), vertices, triangles)


def read_lod(
    container: Container, key: Key, layout: Layout, index: tuple[int, int], level: int
) -> Lod:
    cursor = Cursor(container.read(key))
    with decoding(container.path):
        count, surface, skirt, shift = cursor.numbers(_MESH_HEADER)
        vertices, triangles = _read_indexed(cursor, 5, count, surface + skirt)
        if not surface or shift > SUBDIVISION_BITS:
            raise ValueError("a mesh's header is malformed")
    vertices[:2] = vertices[:2] << shift
    arrays = vertices[:3], vertices[3:], triangles[:surface], triangles[surface:]
    return Lod(layout, index, level, *arrays)


def pack_collider(warped_positions: Floats, triangles: Ints) -> bytes:
    """Keeps only the vertices that `triangles` use, each once."""
    rounded = np.rint(warped_positions[triangles.ravel()] / COLLIDER_UNIT).astype(np.int32)
    first, numbers = distinct(*rounded.T)
    header = _COLLIDER_HEADER.pack(len(first), len(triangles))
    return _packed_indexed(header, rounded[first].T, numbers.reshape(-1, 3))


class ChunkFile:
    """Reads sections on demand. Anything amiss is a `FormatError`."""

    def __init__(self, path: Path, checksum: int, layout: Layout, index: tuple[int, int]) -> None:
        self.path, self._checksum, self._layout, self._index = path, checksum, layout, index

    @cached_property
    def container(self) -> Container:
        return Container(self.path, MAGIC, self._checksum)

    def steps(self) -> Ints:
        """(rows + 1, columns + 1) heights in steps."""
        expected = tuple(cells + 1 for cells in self._layout.chunk_extent(self._index))
        cursor = Cursor(self.container.read((HEIGHTS, 0)))
        with decoding(self.path):
            columns, rows, first = cursor.numbers(_HEIGHTS_HEADER)
            if (columns, rows) != expected:
                raise ValueError(f"it has {(columns, rows)} samples where {expected} belong")
            residuals = cursor.stream(rows * columns).reshape(rows, columns)
            cursor.finish()
        return residuals.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32) + first

    def mask(self, tag: bytes) -> Bools:
        """(rows, columns) of the section `HOLES` or `FLIPPED`."""
        columns, rows = self._layout.chunk_extent(self._index)
        if (tag, 0) not in self.container:
            return np.zeros((rows, columns), bool)
        packed = np.frombuffer(self.container.read((tag, 0)), np.uint8)
        with decoding(self.path):
            bits = np.unpackbits(packed, bitorder="little")[: rows * columns]
            return bits.reshape(rows, columns).astype(bool)

    def node_table(self) -> NodeTable:
        cells, cursor = self._layout.chunk_cells, Cursor(self.container.read((NODES, 0)))
        with decoding(self.path):
            count, leaf_error, added_error = cursor.numbers(_NODES_HEADER)
            if count != sum((cells // size) ** 2 for size in stored_sizes(cells)):
                raise ValueError(f"it has {count} nodes, which does not fit its size")
            low, span, errors = (cursor.stream(count) for _ in range(3))
            cursor.finish()
        low = low.cumsum(dtype=np.int32)
        return NodeTable(np.stack([low, low + span, errors]), leaf_error, added_error)

    def lod(self, level: int) -> Lod:
        return read_lod(self.container, (MESH, level), self._layout, self._index, level)

    def collider(self) -> tuple[Floats, Ints]:
        """Warped positions (n, 3) and triangles (m, 3)."""
        cursor = Cursor(self.container.read((COLLIDER, 0)))
        with decoding(self.path):
            vertices, triangles = _read_indexed(cursor, 3, *cursor.numbers(_COLLIDER_HEADER))
        return vertices.T * COLLIDER_UNIT, triangles
