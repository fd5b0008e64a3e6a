"""Light probes: their files, and the look-up that engines repeat. See docs/format-light.md.

Probes stand in stacks on a lattice over each chunk, its borders included. A stack has a storey for
each floor with room above it, and a storey has a probe at each of a few heights above its floor.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats, Ints, as_points, unit
from ..errors import InputError
from ..props.model import sorted_runs
from ..terrain.freeform.indexing import runs
from .container import Container, decoding, deflate, write_container
from .light_coding import storable
from .manifest import Record, path_in

if TYPE_CHECKING:
    from .world import Zone

MAGIC, SECTION = b"CWLP", (b"PROB", 0)
LEVELS = 3
#: The logic normals of a probe's six faces.
FACES = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
#: The ceiling of a storey under the open sky.
OPEN = 1e9
STOREY = np.dtype([("floor", "<f4"), ("ceiling", "<f4"), ("light", "<f2", (LEVELS, len(FACES), 3))])
_HEADER = struct.Struct("<II")  # columns and rows of stacks
_SLOPE = 0.75  # ground up to this steep is taken for one floor
_CACHED_CHUNKS = 64


@dataclass(frozen=True, eq=False)
class Stacks:
    #: (n,) storeys in each stack: at least one.
    counts: Ints
    #: Of type `STOREY`: each stack's in turn, lowest first.
    storeys: NDArray[Any]

    @classmethod
    def of(cls, counts: Ints, floors: Floats, ceilings: Floats, light: Floats) -> Stacks:
        storeys = np.empty(len(floors), STOREY)
        storeys["floor"], storeys["ceiling"], storeys["light"] = floors, ceilings, storable(light)
        return cls(counts, storeys)

    @classmethod
    def joined(cls, parts: Sequence[Stacks]) -> Stacks:
        counts = np.concatenate([part.counts for part in parts])
        return cls(counts, np.concatenate([part.storeys for part in parts]))

    @cached_property
    def starts(self) -> Ints:
        """(n + 1,) where each stack's storeys begin, and then their number."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    def take(self, chosen: Ints) -> Stacks:
        stack, level = runs(self.counts[chosen])
        return Stacks(self.counts[chosen], self.storeys[self.starts[chosen][stack] + level])

    def nearest(self, chosen: Ints, z: Floats) -> tuple[Ints, Floats]:
        """For each of the `chosen` stacks, the storey nearest to a height, and how far it is."""
        steps = np.minimum(np.arange(self.counts.max()), self.counts[chosen, None] - 1)
        rows = self.starts[chosen, None] + steps
        below, above = self.storeys["floor"][rows], self.storeys["ceiling"][rows]
        gaps = np.maximum(below - z[:, None], z[:, None] - above)
        return self.starts[chosen] + gaps.argmin(axis=1), gaps.min(axis=1)


def write_probes(stacks: Stacks, columns: int, rows: int) -> bytes:
    """A chunk's file. Its stacks come row by row from the south-west."""
    parts = _HEADER.pack(columns, rows), stacks.starts.astype("<u4").tobytes()
    return write_container(MAGIC, {SECTION: deflate([*parts, stacks.storeys.tobytes()])})


def read_probes(path: Path, checksum: int | None = None) -> tuple[Stacks, Ints]:
    """A chunk's stacks, and their numbers as (rows, columns)."""
    data = Container(path, MAGIC, checksum).read(SECTION)
    with decoding(path):
        columns, rows = _HEADER.unpack_from(data)
        starts = np.frombuffer(data, "<u4", columns * rows + 1, _HEADER.size).astype(np.int64)
        storeys = np.frombuffer(data, STOREY, offset=_HEADER.size + 4 * len(starts))
        counts = np.diff(starts)
        if min(columns, rows) < 2 or starts[0] or starts[-1] != len(storeys) or counts.min() < 1:
            raise ValueError("its stacks do not match its storeys")
    return Stacks(counts, storeys), np.arange(len(counts)).reshape(rows, columns)


def shade(faces: Floats, normals: Floats) -> Floats:
    """The light (n, 3) on unit `normals` (n, 3), from probes' `faces` (n, 6, 3).

    The difference between the light on opposite normals is exactly linear in the normal. So only
    their mean is blended by squares, as a plain ambient cube blends both.
    """
    along = normals @ FACES.T
    return np.maximum(np.einsum("nf,nfc->nc", along * (along + 1) / 2, faces), 0)


class ZoneProbes:
    """A zone's probes. A chunk's are read when a look-up first needs them."""

    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone = zone
        self.spacing = float(record["spacing"])
        #: Metres above its floor, for each of a storey's probes.
        self.heights = np.array(record["heights"], float).reshape(LEVELS)
        self._files = {
            chunk.index: (path_in(folder, file["file"]), int(file["checksum"]))
            for chunk, file in zip(zone.chunks, record["chunks"], strict=True)
        }
        self._read = lru_cache(_CACHED_CHUNKS)(read_probes)

    def light(self, points: ArrayLike, normals: ArrayLike) -> Floats:
        """See `ZoneLight.probe`."""
        places, directions = as_points(points), as_points(normals)
        if (
            directions.shape not in ((3,), places.shape)
            or not np.isfinite(places + directions).all()
        ):
            raise InputError("Give finite points, and one finite normal for each or for all.")
        layout, flat = self._zone.layout, places.reshape(-1, 3)
        cells, size = layout.grid.to_cells(flat[:, :2]), layout.grid.cells
        cells = np.where(self._zone.wraps, cells % size, cells.clip(0, size))
        counts = layout.chunk_counts
        column, row = np.minimum(cells // layout.chunk_cells, np.subtract(counts, 1)).astype(int).T
        faces = np.empty((len(flat), len(FACES), 3))
        for number, inside in sorted_runs(row * counts[0] + column):
            index = self._nearest_chunk(number % counts[0], number // counts[0])
            offsets = cells[inside] - np.multiply(index, layout.chunk_cells)
            faces[inside] = self._blend(index, offsets, flat[inside, 2])
        facing = unit(np.broadcast_to(directions, places.shape)).reshape(-1, 3)
        return shade(faces, facing).reshape(places.shape)

    def _nearest_chunk(self, column: int, row: int) -> tuple[int, int]:
        if (column, row) in self._files:
            return column, row
        return min(self._files, key=lambda at: (at[0] - column) ** 2 + (at[1] - row) ** 2)

    def _blend(self, index: tuple[int, int], cells: Floats, z: Floats) -> Floats:
        """Faces (n, 6, 3) at `cells` (n, 2) from a chunk's south-west corner."""
        stacks, numbers = self._read(*self._files[index])
        steps = np.subtract(numbers.shape[::-1], 1)
        step_cells = self._zone.layout.chunk_extent(index) / steps
        at = (cells / step_cells).clip(0, steps)
        first = np.minimum(at.astype(int), steps - 1)
        found, weights = [], []
        for corner in product((0, 1), repeat=2):
            column, row = (first + corner).T
            away = np.abs(at - first - corner)
            storey, gap = stacks.nearest(numbers[row, column], z)
            metres = np.linalg.norm(away * step_cells * self._zone.layout.grid.spacing, axis=1)
            weights.append(
                (1 - away).prod(axis=1) / (1 + np.maximum(gap - _SLOPE * metres, 0) ** 4)
            )
            found.append(storey)
        shares, storeys = weights / np.sum(weights, axis=0), stacks.storeys[np.array(found)]
        height = z - (shares * storeys["floor"]).sum(axis=0)
        levels = np.array([np.interp(height, self.heights, one) for one in np.eye(LEVELS)])
        light = storeys["light"].astype(np.float32)
        return np.einsum("kn,ln,knlfc->nfc", shares, levels, light)

    def problems(self) -> Iterator[str]:
        """Reads every chunk's probes, which must be finite, and the same on shared borders."""
        rims = {}
        for index, file in self._files.items():
            stacks, numbers = read_probes(*file)
            finite = all(np.isfinite(stacks.storeys[key]).all() for key in STOREY.names or ())
            if not finite or (stacks.storeys["light"] < 0).any():
                yield f"A probe of chunk {index[0]}, {index[1]} is negative, NaN or infinite."
            for axis, end in product((0, 1), (0, -1)):
                rim = stacks.take((numbers if axis else numbers.T)[end])
                rims[index, axis, end] = hash((rim.counts.tobytes(), rim.storeys.tobytes()))
        for index, axis in product(self._files, (0, 1)):
            other, _ = self._zone.layout.next_chunk(index, axis, self._zone.wraps)
            if other in self._files and rims[index, axis, -1] != rims[other, axis, 0]:
                yield (
                    f"The probes of chunks {index[0]}, {index[1]} and {other[0]}, {other[1]} "
                    "differ on their border."
                )
