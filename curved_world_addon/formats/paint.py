"""A zone's paint in an export. docs/paint.md specifies the records and files."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats
from ..terrain.paint import Texture
from ..terrain.splat import FULL, LAYERS_A_CHUNK, Bytes
from . import png
from .container import Container, damaged, decoding, deflate, write_container
from .manifest import Record, path_in

if TYPE_CHECKING:
    from .world import Chunk, Zone

SPLAT = "splat"
_MAGIC, _WEIGHTS = b"CWSP", b"WGHT"


def plain_texture(data: bytes) -> Texture | None:
    """A file as it is, if every engine reads its format."""
    formats = {png.MAGIC: ".png", b"\xff\xd8\xff": ".jpg"}
    return next(
        (Texture(end, data) for start, end in formats.items() if data.startswith(start)), None
    )


def write_vertex_weights(lods: Sequence[Bytes]) -> bytes:
    """A .splat file, from each LOD's weights (vertices, 4)."""
    sections = {(_WEIGHTS, n): deflate([weights.tobytes()]) for n, weights in enumerate(lods)}
    return write_container(_MAGIC, sections)


@dataclass(frozen=True, eq=False)
class StoredLayer:
    name: str
    #: Linear.
    colour: tuple[float, ...]
    #: Metres after which its textures repeat, along the grid's columns and along its rows.
    tiling: tuple[float, ...]
    #: (2, 3) from logic (x, y, 1) to its textures' (u, v).
    uv: Floats
    textures: dict[str, Path]


class ZonePaint:
    """What all chunks share, and the reader of each chunk's weights."""

    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone = zone
        #: A heightfield's material by name, its UV maps as (2, 3), and its colours' names.
        self.material = str(record["material"])
        self.uv_maps = {name: _matrix(rows) for name, rows in dict(record["uv_maps"]).items()}
        self.colours = [str(name) for name in record["colours"]]
        self.layers = [
            StoredLayer(
                str(layer["name"]),
                tuple(map(float, layer["colour"])),
                tuple(map(float, layer["tiling"])),
                _matrix(layer["uv"]),
                {kind: path_in(folder, t["file"]) for kind, t in dict(layer["textures"]).items()},
            )
            for layer in record["layers"]
        ]
        self._texture_checksums = {
            path_in(folder, texture["file"]): texture["checksum"]
            for layer in record["layers"]
            for texture in layer["textures"].values()
        }
        self._vertex_files = {
            tuple(entry["index"]): (path_in(folder, entry["file"]), entry["checksum"])
            for entry in record["vertex_weights"]
        }

    def weights(self, chunk: Chunk, lod: int = 0) -> Floats:
        """Each of `layers`' share: (rows, columns, layers) in the chunk's splat image, south first.

        Where the chunk has no such image, they are (vertices, layers) for the LOD.
        """
        stored = self._stored(chunk, lod)
        shares = np.zeros((*stored.shape[:-1], len(self.layers)))
        shares[..., chunk.layers] = stored[..., : len(chunk.layers)] / FULL
        return shares

    def _stored(self, chunk: Chunk, lod: int) -> Bytes:
        if SPLAT in chunk.masks:
            return png.read_png(chunk.masks[SPLAT])
        path, checksum = self._vertex_files[chunk.index]
        data = Container(path, _MAGIC, checksum).read((_WEIGHTS, lod))
        with decoding(path):
            return np.frombuffer(data, np.uint8).reshape(len(chunk.lods[lod].positions), 4)

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        facts = {
            "material": self.material,
            "uv_maps": len(self.uv_maps),
            "colours": len(self.colours),
            "layers": len(self.layers),
            "chunks_with_dropped_layers": sum(bool(c.dropped_layers) for c in self._zone.chunks),
        }
        return {name: value for name, value in facts.items() if value}

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        for path, checksum in self._texture_checksums.items():
            with decoding(path):
                data = path.read_bytes()
            if zlib.crc32(data) != checksum:
                raise damaged(path, "it fails its checksum")
        problems = [
            "Chunk {}, {} {}.".format(*chunk.index, problem)
            for chunk in (self._zone.chunks if self.layers else ())
            for problem in self._check_weights(chunk)
        ]
        if not problems:
            for name in [SPLAT] * bool(self.layers) + [f"colour:{name}" for name in self.colours]:
                problems += self._check_borders(name)
        return problems

    def _check_weights(self, chunk: Chunk) -> Iterator[str]:
        known = set(chunk.layers) & set(range(len(self.layers)))
        is_image = SPLAT in chunk.masks
        if not 0 < len(known) == len(chunk.layers) <= LAYERS_A_CHUNK:
            yield "does not list from one to four of the zone's layers"
        elif not (is_image or chunk.index in self._vertex_files):
            yield "has no splat weights"
        else:
            lods = range(1 if is_image else len(chunk.lods))
            stored = np.concatenate([self._stored(chunk, lod).reshape(-1, 4) for lod in lods])
            if (stored[:, : len(known)].sum(axis=1) != FULL).any():
                yield "has splat weights that do not sum to 1"
            if not stored[:, : len(known)].any(axis=0).all():
                yield "lists a layer that it does not use"

    def _check_borders(self, name: str) -> Iterator[str]:
        zone, sides = self._zone, {}
        for chunk in zone.chunks:
            if name in chunk.masks:
                image = self.weights(chunk) if name == SPLAT else png.read_png(chunk.masks[name])
                sides[chunk.index] = image[:, [0, -1]].swapaxes(0, 1), image[[0, -1]]
        for index, ours in sides.items():
            for axis, count in enumerate(zone.layout.chunk_counts):
                other = list(index)
                other[axis] = (index[axis] + 1) % count if zone.wraps[axis] else index[axis] + 1
                theirs = sides.get((other[0], other[1]))
                if theirs and not np.array_equal(ours[axis][1], theirs[axis][0]):
                    yield (
                        f"The {('east', 'north')[axis]} side of chunk {index[0]}, {index[1]} has "
                        f"other {name} texels than its neighbour."
                    )


def _matrix(rows: Any) -> Floats:
    return np.array(rows, float).reshape(2, 3)
