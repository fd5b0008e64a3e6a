"""Any mesh as a section of a binary file. docs/format-mesh.md gives the bytes."""

import math
import struct
import zlib

import numpy as np

from ..bakes.atlas.packing import Atlas
from ..terrain.freeform.meshes import (
    ATTRIBUTES,
    TEXEL,
    Channel,
    Coding,
    FreeformChunk,
    Mesh,
    MeshLod,
)
from ..terrain.meshes import Layout
from .container import Container, Key, decoding, deflate
from .streams import Cursor, differences, pack_stream

FREEFORM, ATLAS = b"FREE", b"ATLS"

# Vertices, triangles, attributes, materials; then the origin, the step and the error.
_COUNTS, _FRAME = struct.Struct("<4I"), struct.Struct("<7d")
_CHANNEL = struct.Struct("<Id")  # width, step
_COUNT = struct.Struct("<I")


def _pack_text(text: str) -> bytes:
    encoded = text.encode()
    return _COUNT.pack(len(encoded)) + encoded


def _read_text(cursor: Cursor) -> str:
    (size,) = cursor.numbers(_COUNT)
    return bytes(cursor.numbers(struct.Struct(f"{size}B"))).decode()


def pack_mesh(mesh: Mesh, error: float = 0.0) -> bytes:
    """A section for `write_container`."""
    coding = mesh.coding
    counts = np.bincount(mesh.material_indices, minlength=len(coding.materials)).tolist()
    header = [
        _COUNTS.pack(len(mesh.vertices), len(mesh.triangles), len(coding.channels), len(counts)),
        _FRAME.pack(*coding.origin, *coding.step, error),
        *(_pack_text(c.name) + _CHANNEL.pack(c.width, c.step) for c in coding.channels),
        *(_pack_text(m) + _COUNT.pack(n) for m, n in zip(coding.materials, counts, strict=True)),
    ]
    # Vertices come in the order of first use, so most corners are the next one or just before it.
    corners = mesh.triangles.ravel()
    unused = np.maximum.accumulate(np.insert(corners[:-1], 0, -1)) + 1
    parts = [b"".join(header)]
    for values in (*differences(mesh.vertices.T), unused - corners):
        parts += pack_stream(values)
    return deflate(parts, strategy=zlib.Z_RLE)


def _read(container: Container, key: Key) -> tuple[Mesh, float]:
    cursor = Cursor(container.read(key))
    with decoding(container.path):
        count, triangle_count, channel_count, material_count = cursor.numbers(_COUNTS)
        frame: tuple[float, ...] = cursor.numbers(_FRAME)
        channels = [
            Channel(_read_text(cursor), *cursor.numbers(_CHANNEL)) for _ in range(channel_count)
        ]
        materials = [(_read_text(cursor), cursor.numbers(_COUNT)[0]) for _ in range(material_count)]
        steps = [*frame[3:6], *(channel.step for channel in channels)]
        if not all(map(math.isfinite, [*frame, *steps])) or min(steps) <= 0 or frame[6] < 0:
            raise ValueError("a mesh has an origin, a step or an error that cannot be")
        if not count or not triangle_count or sum(n for _, n in materials) != triangle_count:
            raise ValueError("a mesh is empty, or its materials do not add up to its triangles")
        width = ATTRIBUTES.start + sum(channel.width for channel in channels)
        vertices = np.cumsum([cursor.stream(count) for _ in range(width)], axis=1, dtype=np.int32)
        backs = cursor.stream(3 * triangle_count).astype(np.int64)
        cursor.finish()
        advances = np.maximum(1 - backs, 0)
        corners = np.cumsum(advances) - advances - backs
        if corners.min() < 0 or corners.max() >= count:
            raise ValueError("a mesh's triangles use vertices that it does not have")
    coding = Coding(frame[:3], frame[3:6], tuple(channels), tuple(name for name, _ in materials))
    indices = np.repeat(np.arange(material_count, dtype=np.int32), [n for _, n in materials])
    return Mesh(coding, vertices.T, corners.reshape(-1, 3).astype(np.int32), indices), frame[6]


def read_mesh(container: Container, key: Key) -> Mesh:
    """The section that `pack_mesh` made. Anything amiss is a `FormatError`."""
    return _read(container, key)[0]


def write_freeform_chunk(chunk: FreeformChunk) -> dict[Key, bytes]:
    """The sections of a .chunk file that hold its LODs."""
    atlas = chunk.lods[0].atlas
    numbers = np.append(atlas.size, np.c_[atlas.rectangles, atlas.directions]).astype("<u4")
    meshes = {(FREEFORM, lod.level): pack_mesh(lod, lod.error) for lod in chunk.lods}
    return meshes | {(ATLAS, 0): deflate([numbers.tobytes()])}


def _read_atlas(container: Container) -> Atlas:
    numbers = np.frombuffer(container.read((ATLAS, 0)), "<u4").astype(np.int64)
    (columns, rows), charts = numbers[:2].tolist(), numbers[2:].reshape(-1, 5)
    if not charts[:, 2:4].min() or (charts[:, :2] + charts[:, 2:4] > (columns, rows)).any():
        raise ValueError("a chart is empty, or lies outside its atlas")
    return Atlas((columns, rows), charts[:, :4], charts[:, 4])


def read_freeform_lod(
    container: Container, layout: Layout, index: tuple[int, int], level: int
) -> MeshLod:
    mesh, error = _read(container, (FREEFORM, level))
    arrays = mesh.vertices, mesh.triangles, mesh.material_indices
    with decoding(container.path):
        if mesh.coding.channels[-1:] != (TEXEL,):
            raise ValueError("a terrain's mesh has no place in its atlas")
        return MeshLod(mesh.coding, *arrays, layout, index, level, error, _read_atlas(container))
