"""The .chunk file: one chunk's heights and LOD meshes. docs/formats.md gives the bytes."""

import struct
import zlib
from functools import cached_property
from pathlib import Path

import numpy as np

from ..arrays import Bools, Ints
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import CELL, ChunkMeshes, Layout, Lod
from .container import Container, decoding, deflate, write_container
from .streams import Cursor, differences, pack_stream

MAGIC = b"CWCH"
HEIGHTS, HOLES, FLIPPED, MESH = b"HGHT", b"HOLE", b"FLIP", b"MESH"

_HEIGHTS_HEADER = struct.Struct("<IIi")  # samples in a row, rows, the first sample's height
_MESH_HEADER = struct.Struct("<IIII")  # vertices, triangles, skirt triangles, shift


def write_chunk(terrain: Heightfield, chunk: ChunkMeshes) -> bytes:
    layout = chunk.lods[0].layout
    cells, samples = layout.chunk_slices(chunk.index)
    steps = np.rint(terrain.heights[samples] / layout.height_step).astype(np.int32)
    sections = {(HEIGHTS, 0): _pack_heights(steps)}
    for tag, mask in ((HOLES, terrain.holes), (FLIPPED, terrain.flipped)):
        if mask is not None and mask[cells].any():
            sections[tag, 0] = deflate([np.packbits(mask[cells], bitorder="little").tobytes()])
    sections |= {(MESH, lod.level): _pack_mesh(lod) for lod in chunk.lods}
    return write_container(MAGIC, sections)


def _pack_heights(steps: Ints) -> bytes:
    header = _HEIGHTS_HEADER.pack(steps.shape[1], steps.shape[0], steps[0, 0])
    residuals = differences(differences(steps - steps[0, 0]).T).T
    return deflate([header, *pack_stream(residuals)], strategy=zlib.Z_RLE)


def _pack_mesh(lod: Lod) -> bytes:
    used_bits = int(np.bitwise_or.reduce(lod.lattice[:2], axis=None)) | CELL
    shift = (used_bits & -used_bits).bit_length() - 1
    vertices = np.concatenate([lod.lattice[:2] >> shift, lod.lattice[2:], lod.packed_normals])
    a, b, c = np.concatenate([lod.triangles, lod.skirt_triangles]).T
    parts = [
        _MESH_HEADER.pack(vertices.shape[1], len(lod.triangles), len(lod.skirt_triangles), shift)
    ]
    for values in (*differences(vertices), a - c, b - c, differences(c)):
        parts += pack_stream(values)
    return deflate(parts, strategy=zlib.Z_RLE)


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

    def lod(self, level: int) -> Lod:
        cursor = Cursor(self.container.read((MESH, level)))
        with decoding(self.path):
            count, surface, skirt, shift = cursor.numbers(_MESH_HEADER)
            vertices = np.cumsum([cursor.stream(count) for _ in range(5)], axis=1, dtype=np.int32)
            a, b, c = (cursor.stream(surface + skirt) for _ in range(3))
            cursor.finish()
            c = c.cumsum(dtype=np.int32)
            triangles = np.stack([a + c, b + c, c], axis=1)
            if (
                not surface
                or triangles.min() < 0
                or triangles.max() >= count
                or 1 << (shift & 31) > CELL
            ):
                raise ValueError(f"the mesh of LOD {level} is malformed")
        vertices[:2] <<= shift & 31
        arrays = vertices[:3], vertices[3:], triangles[:surface], triangles[surface:]
        return Lod(self._layout, self._index, level, *arrays)
