"""Where each prop instance's light is. docs/format-props.md gives the bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from ..bakes.atlas.packing import label_rectangles
from ..bakes.atlas.pages import NO_PAGE
from ..bakes.atlas.seams import equal_pairs
from ..bakes.atlas.terrain import terrain_rim, tile_labels
from ..bakes.atlas.texels import values_at
from ..bakes.tiles import Image, Index
from ..terrain.freeform.meshes import LIGHTMAP, Mesh
from .container import Container, decoding, deflate, write_container
from .manifest import Record, path_in
from .tile_checks import read_checked

if TYPE_CHECKING:
    from .props import PropChunk, StoredBatch
    from .world import Zone

MAGIC, RECTANGLES = b"CWLA", b"RECT"
_ROUNDING = 0.01  # of the light, that two tiles may differ by on their border

_Read = Callable[[Path], Image]


def write_rectangles(tables: Mapping[int, Ints]) -> bytes:
    """The file, from the (n, 5) table of each chunk that has pages, by its section."""
    sections = {(RECTANGLES, n): deflate([t.astype("<u2").tobytes()]) for n, t in tables.items()}
    return write_container(MAGIC, sections)


@dataclass(frozen=True)
class StoredPage:
    size: tuple[int, ...]
    #: Paths by name, as in a chunk's `textures`, and their checksums.
    textures: dict[str, Path]
    checksums: dict[str, int]


@dataclass(frozen=True, eq=False)
class LitBatch:
    """The k instances of a batch, and where their light is."""

    batch: StoredBatch
    #: (k,) None for an instance that takes its light from the probes.
    pages: list[StoredPage | None]
    #: (k, 2) each. The scale is 0 for an instance that has one value.
    scales: Floats
    offsets: Floats

    def uv(self, mesh: Mesh) -> Floats:
        """(k, n, 2): where the vertices of one of its prop's LODs are on each instance's page."""
        own = mesh.attributes.get(LIGHTMAP, np.zeros((len(mesh.vertices), 2)))
        return self.offsets[:, None] + self.scales[:, None] * own


class PropLight:
    """The record "atlas" of a zone's lightmaps."""

    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone, self._checksum = zone, record["checksum"]
        self._path = path_in(folder, record["file"])
        #: Texels a metre that the props were laid out for.
        self.density = float(record["density"])
        #: Those of each chunk that has any.
        self.pages: dict[Index, list[StoredPage]] = {
            (int(chunk["index"][0]), int(chunk["index"][1])): [
                StoredPage(
                    tuple(map(int, page["size"])),
                    {name: path_in(folder, t["file"]) for name, t in page["textures"].items()},
                    {name: int(t["checksum"]) for name, t in page["textures"].items()},
                )
                for page in chunk["pages"]
            ]
            for chunk in record["chunks"]
        }

    @cached_property
    def _container(self) -> Container:
        return Container(self._path, MAGIC, self._checksum)

    def rectangles(self, chunk: PropChunk) -> Ints:
        """(n, 5): the page, column, row, columns and rows of each of the chunk's instances."""
        if chunk.index not in self.pages:
            return np.tile([NO_PAGE, 0, 0, 0, 0], (chunk.count, 1))
        with decoding(self._path):
            data = self._container.read((RECTANGLES, chunk.section))
            table = np.frombuffer(data, "<u2").reshape(chunk.count, 5).astype(int)
            if table[:, 0][table[:, 0] != NO_PAGE].max() >= len(self.pages[chunk.index]):
                raise ValueError("an instance is on a page that is not there")
            return table

    def read_batches(self, chunk: PropChunk | None = None) -> list[LitBatch]:
        """Those of one of `zone.props.chunks`, or of all."""
        if not chunk:
            chunks = self._zone.props.chunks if self._zone.props else []
            return [batch for chunk in chunks for batch in self.read_batches(chunk)]
        table, pages = self.rectangles(chunk), [*self.pages.get(chunk.index, ()), None]
        sizes = np.array([page.size if page else (1, 1) for page in pages])
        batches = []
        for batch in chunk.read_batches():
            own, table = np.split(table, [len(batch.matrices)])
            numbers = np.minimum(own[:, 0], len(pages) - 1)
            scales, offsets = own[:, 3:] / sizes[numbers], own[:, 1:3] / sizes[numbers]
            batches.append(LitBatch(batch, [pages[n] for n in numbers.tolist()], scales, offsets))
        return batches

    def problems(self, reader: Callable[[str], _Read]) -> Iterator[str]:
        """`reader` gives what reads a texture of some name."""
        for chunk in self._zone.props.chunks if self._zone.props else ():
            subject = f"The prop atlas of chunk {chunk.index[0]}, {chunk.index[1]}"
            table = self.rectangles(chunk)
            for number, page in enumerate(self.pages.get(chunk.index, ())):
                for problem in _check_page(page, table[table[:, 0] == number, 1:], reader):
                    yield f"{subject} {problem}."
            for lit in self.read_batches(chunk):
                prop = lit.batch.prop
                if any(lit.pages) and not prop.static:
                    yield f'{subject} lights "{prop.name}", which is not static.'
                maps = (lod.attributes.get(LIGHTMAP) for lod in prop.lods)
                if lit.scales.any() and any(m is None or np.abs(m - 0.5).max() > 0.5 for m in maps):
                    yield f'{subject} has charts for "{prop.name}", whose lightmap UV misses them.'


def _check_page(
    page: StoredPage, rectangles: Ints, reader: Callable[[str], _Read]
) -> Iterator[str]:
    for name, path in page.textures.items():
        read_checked(path, page.checksums[name])
        image = reader(name)(path)
        if image.shape[1::-1] != page.size or not np.isfinite(image).all():
            yield f"has a {name} of the wrong size, or with NaN or infinity"
            return
    boxes = rectangles + (rectangles[:, 2:3] == 0) * np.array([-1, -1, 2, 2])
    if boxes.min(initial=0) < 0 or (boxes[:, :2] + boxes[:, 2:] > page.size).any():
        yield "has an instance that is off its page"
        return
    covered = label_rectangles(boxes, (page.size[0], page.size[1])) >= 0
    if covered.sum() != boxes[:, 2:].prod(axis=1).sum():
        yield "has instances that share texels"


def terrain_tile_problems(zone: Zone, name: str, read: _Read) -> Iterator[str]:
    """Checks that a mesh terrain's tiles fit their atlases, and agree where a chart goes on."""
    keys, values, owners = [], [], []
    for chunk in (chunk for chunk in zone.chunks if name in chunk.textures):
        meshes, image = chunk.read_freeform(), read(chunk.textures[name])
        scale = 2.0 ** round(np.log2(image.shape[1] / meshes.lods[0].atlas.size[0]))
        if (labels := tile_labels(meshes, scale)).shape != image.shape[:2]:
            yield f"The {name} of chunk {chunk.index[0]}, {chunk.index[1]} does not fit its atlas."
            continue
        rim = terrain_rim(meshes, zone.wraps, labels)
        keys.append(rim.lattices)
        values.append(values_at(np.atleast_3d(image), rim.ends.mean(axis=1)).astype(np.float32))
        owners.append(np.tile(chunk.index, (len(rim.ends), 1)))
    if keys:
        pairs = equal_pairs(np.concatenate(keys))
        a, b = np.concatenate(values)[pairs]
        apart = (np.abs(a - b) > _ROUNDING * (a + b) + 1e-4).any(axis=1)
        for c, r, column, row in np.unique(
            np.hstack(np.concatenate(owners)[pairs[:, apart]]), axis=0
        ):
            yield f"The {name} tiles of chunks {c}, {r} and {column}, {row} differ on their border."
