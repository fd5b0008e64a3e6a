"""Meshes on an integer lattice, as they are built and as they are read back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, unit
from ...bakes.atlas.packing import Atlas
from ..meshes import Layout
from .indexing import distinct
from .source import MeshTerrain

#: A vertex is a row of numbers: its position, its normal, then its attributes.
POSITION, NORMAL, ATTRIBUTES = slice(0, 3), slice(3, 6), slice(6, None)
NORMAL_SCALE = 511
LARGEST_INTEGER = 2**30


@dataclass(frozen=True)
class Channel:
    """One attribute: `width` numbers a vertex, each a whole multiple of `step`."""

    name: str
    width: int
    step: float


#: The last attribute of a terrain's LOD: the place in its atlas, in texels.
TEXEL = Channel("texel", 2, 2.0**-8)
#: A static prop's place in each instance's rectangle, from 0 to 1.
LIGHTMAP = "lightmap"


@dataclass(frozen=True)
class Coding:
    """What a mesh's integers stand for. A position is `origin` + integers × `step`."""

    origin: tuple[float, ...]
    step: tuple[float, ...]
    channels: tuple[Channel, ...]
    materials: tuple[str, ...]

    @classmethod
    def of(cls, source: MeshTerrain, origin: Floats, step: Floats) -> Coding:
        channels = []
        for name, values in source.attributes.items():
            unit_step = 2.0**-16 if name.startswith("uv:") or name == LIGHTMAP else 1 / (255 * 16)
            excess = max(float(values.max()), -float(values.min())) / unit_step / LARGEST_INTEGER
            unit_step *= 2 ** int(np.ceil(np.log2(max(excess, 1))))
            channels.append(Channel(name, values.shape[2], unit_step))
        return cls(tuple(origin.tolist()), tuple(step.tolist()), tuple(channels), source.materials)

    def columns(self) -> Iterator[tuple[Channel, slice]]:
        """Each attribute, and where it is in a vertex."""
        start = ATTRIBUTES.start
        for channel in self.channels:
            yield channel, slice(start, start + channel.width)
            start += channel.width

    def to_lattice(self, positions: Floats) -> Floats:
        return (positions - self.origin) / self.step

    def to_metres(self, lattice: Ints | Floats) -> Floats:
        return lattice * np.array(self.step) + self.origin

    def rounded(self, corners: Floats) -> Ints:
        """The integers for vertices (..., width) whose positions are in steps already."""
        result = np.empty(corners.shape, np.int32)
        result[..., POSITION] = np.rint(corners[..., POSITION])
        result[..., NORMAL] = pack_normals(corners[..., NORMAL])
        for channel, columns in self.columns():
            result[..., columns] = np.rint(corners[..., columns] / channel.step)
        return result


def pack_normals(vectors: Floats) -> Ints:
    """(..., 3) directions as integers. One of no length points up."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    packed = np.rint(vectors * (NORMAL_SCALE / np.maximum(lengths, 1e-30))[..., None])
    packed[lengths < 1e-30] = 0, 0, NORMAL_SCALE
    return packed.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Indexed triangles, anticlockwise seen from outside, in the order of their materials."""

    coding: Coding
    #: (n, 6 + the channels' widths)
    vertices: Ints
    #: (m, 3) indices of `vertices`.
    triangles: Ints
    #: (m,) indices of `materials`, rising.
    material_indices: Ints

    @property
    def materials(self) -> tuple[str, ...]:
        return self.coding.materials

    @cached_property
    def positions(self) -> Floats:
        """(n, 3) in metres."""
        return self.coding.to_metres(self.vertices[:, POSITION])

    @cached_property
    def normals(self) -> Floats:
        """(n, 3) unit vectors."""
        return unit(self.vertices[:, NORMAL].astype(np.float64))

    @cached_property
    def attributes(self) -> dict[str, Floats]:
        """(n, k) for each of the source's attributes."""
        return {c.name: self.vertices[:, columns] * c.step for c, columns in self.coding.columns()}


def indexed(corners: Ints, material_indices: Ints) -> tuple[Ints, Ints, Ints]:
    """A `Mesh`'s arrays from (m, 3, width) corners. Vertices come in the order of first use."""
    order = np.argsort(material_indices, kind="stable")
    rows = corners[order].reshape(-1, corners.shape[2])
    first, numbers = distinct(*np.ascontiguousarray(rows.T))
    return rows[first], numbers.reshape(-1, 3).astype(np.int32), material_indices[order]


@dataclass(frozen=True, eq=False)
class MeshLod(Mesh):
    """One chunk at one level of detail, in logic space."""

    layout: Layout
    chunk_index: tuple[int, int]
    level: int
    #: Warped metres within which all of it is of the source, and all of the source is of it.
    error: float
    #: The same for all LODs of a chunk.
    atlas: Atlas

    @property
    def tolerance(self) -> float:
        return self.layout.tolerances[self.level]

    @property
    def skirt_triangles(self) -> Ints:
        """None are needed, since every LOD has the same border."""
        return np.zeros((0, 3), np.int32)

    @property
    def tile_uv(self) -> Floats:
        """(n, 2) in the chunk's textures, whose origin is at the bottom left."""
        return self.attributes[TEXEL.name] / self.atlas.size


def steps_per_cell(coding: Coding, layout: Layout) -> int:
    """Of a terrain's lattice, along both X and Y."""
    return round(layout.grid.spacing[0] / coding.step[0])


@dataclass(frozen=True, eq=False)
class FreeformChunk:
    """All LODs of one chunk, finest first."""

    index: tuple[int, int]
    lods: tuple[MeshLod, ...]
    #: (2, 3) minimum and maximum, which hold the source surface and every LOD.
    logic_bounds: Floats
    warped_bounds: Floats
