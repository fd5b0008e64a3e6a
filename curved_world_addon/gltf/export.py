"""Writes a whole export as .glb files."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.container import decoding
from ..formats.manifest import MANIFEST, Record, folder_names, read_manifest
from ..formats.surface import ALBEDO
from ..formats.tile_checks import read_checked
from ..formats.world import World, Zone
from ..parallel import Progress, map_threads, part_of
from ..pipeline.reporting import Reporter
from .document import Document, extras
from .folder import GltfFolder, replacing_gltf
from .ground import Ground, Shape, chunk_name
from .markers import add_markers
from .materials import Materials
from .options import GltfOptions
from .props import add_props
from .source import Source
from .transforms import to_gltf

Index = tuple[int, int]
#: Three short indices, and half a vertex with a normal and two UVs.
_LEAST_BYTES_A_TRIANGLE = 26
_LIGHT_FACTS = "space", "mode", "rgbm"


@dataclass(frozen=True)
class GltfResult:
    folder: Path
    #: The .glb files.
    files: tuple[Path, ...]
    size: int
    seconds: float
    notes: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"Wrote {len(self.files):,} .glb file{'s' * (len(self.files) != 1)} "
            f"({self.size / 1e6:,.1f} MB in all) in {self.seconds:.1f} s: {self.folder}"
        )


class _ZoneWriter:
    def __init__(self, source: Source, record: Record, slug: str, out: GltfFolder, threads: int):
        self._source, self._slug, self._out, self._threads = source, slug, out, threads
        self._ground, props = Ground(source), source.zone.props
        self._props = {chunk.index: chunk for chunk in props.chunks} if props else {}
        # Read before threads race to, or one mesh could come as two and be written twice.
        self._meshes = [(prop.lods, prop.colliders) for prop in props.props] if props else []
        self._markers = props.markers if props else []
        self._indices = sorted({*self._ground.chunks, *self._props}, key=lambda at: at[::-1])
        light = record["lightmaps"]
        self._facts = {
            "zone": source.zone.name,
            "space": "warped" if source.options.warped else "logic",
            "light": light and {key: light[key] for key in _LIGHT_FACTS},
        }

    def _shapes(self, index: Index) -> list[Shape]:
        chunk = self._ground.chunks.get(index)
        return self._ground.shapes(chunk) if chunk else []

    def _chunk(
        self, document: Document, materials: Materials, index: Index, shapes: list[Shape]
    ) -> list[int]:
        ground, nodes = self._ground, []
        if shapes:
            nodes.append(ground.add(document, materials, ground.chunks[index], shapes))
        if index in self._props:
            nodes += add_props(document, materials, self._source, self._props[index])
        return nodes

    def _write(self, stem: str, name: str, fill: Callable[[Document], list[int]]) -> Record:
        """One file, whose root `name` holds the nodes that `fill` adds."""
        document = Document(f"{self._slug}/{stem}.glb")
        children = fill(document)
        root = {"name": name} | ({"children": children} if children else {})
        self._out.add(document.name, document.glb(root | extras(self._facts)))
        return {"file": document.name}

    def _marker_nodes(self, document: Document) -> list[int]:
        return add_markers(document, self._source, self._markers)

    def _chunk_file(self, index: Index) -> Record:
        def fill(document: Document) -> list[int]:
            materials = Materials(document, self._source)
            return self._chunk(document, materials, index, self._shapes(index))

        parts = (part for part in (self._ground.chunks.get(index), self._props.get(index)) if part)
        corners = to_gltf(np.concatenate([self._source.bounds(part) for part in parts]))
        bounds = [corners.min(axis=0).tolist(), corners.max(axis=0).tolist()]
        name = chunk_name(index)
        return self._write(name, name, fill) | {"index": list(index), "bounds": bounds}

    def _whole_zone(self, document: Document, progress: Progress) -> list[int]:
        zone, materials = self._source.zone, Materials(document, self._source)
        level = self._source.options.levels(len(zone.layout.tolerances))[0]
        triangles = sum(chunk.triangle_counts[level] for chunk in zone.chunks)
        document.require_room(triangles * _LEAST_BYTES_A_TRIANGLE)
        shapes = map_threads(self._shapes, self._indices, self._threads, part_of(progress, 0, 0.5))
        groups = {}
        for done, index in enumerate(self._indices, 1):
            groups[chunk_name(index)] = self._chunk(document, materials, index, shapes.pop(0))
            progress(0.5 + done / len(self._indices) / 2)
        groups["markers"] = self._marker_nodes(document) if self._markers else []
        nodes = ({"name": name, "children": nodes} for name, nodes in groups.items() if nodes)
        return [document.add("nodes", node) for node in nodes]

    def write(self, progress: Progress) -> Record:
        """Gives the zone's part of the index."""
        source, meshes = self._source, part_of(progress, 0, 0.9)
        name = source.zone.name
        if source.options.single:
            files = [self._write(self._slug, name, lambda doc: self._whole_zone(doc, meshes))]
        else:
            files = map_threads(self._chunk_file, self._indices, self._threads, meshes)
            if self._markers:
                files.append(self._write("markers", "markers", self._marker_nodes))

        def copy(name: str) -> Record:
            self._out.add(f"{self._slug}/{name}", read_checked(*source.copies[name]))
            return {"file": f"{self._slug}/{name}"}

        images = map_threads(copy, sorted(source.copies), self._threads, part_of(progress, 0.9, 1))
        return {"name": name, "files": files, "images": images}


def _check(zone: Zone, options: GltfOptions) -> list[str]:
    """Refuses what cannot be written, and gives notes on what can."""
    subject, count, notes = f'The zone "{zone.name}"', len(zone.layout.tolerances), []
    if not all(chunk.triangle_counts for chunk in zone.chunks):
        raise InputError(f"{subject} was built without meshes. Build it with meshes=true.")
    if options.lod >= count:
        raise InputError(f"{subject} has no LOD {options.lod}. Its coarsest is {count - 1}.")
    if options.warped and zone.following:
        notes.append(
            f"{subject} follows the player, which a baked warp cannot. It is bent round where its "
            "kernels stood in the build."
        )
    if zone.paint and zone.paint.layers and not any(ALBEDO in c.textures for c in zone.chunks):
        notes.append(f"{subject} has layers, which glTF shows only baked. Build its surface stage.")
    return notes


def write_gltf(
    world: World, out: Path, options: GltfOptions, reporter: Reporter | None, threads: int
) -> GltfResult:
    start, listener = time.perf_counter(), reporter or Reporter()
    if threads < 0:
        raise InputError(f"threads must be 0, for all cores, or more, not {threads}.")
    notes = tuple(note for zone in world.zones for note in _check(zone, options))
    for note in notes:
        listener.message("note", note)

    def progress(share: float) -> None:
        listener.progress("Writing glTF", share)

    progress(0)
    records, zones = read_manifest(world.folder), list[Record]()
    slugs = folder_names([zone.name for zone in world.zones])
    with replacing_gltf(out) as folder:
        for zone, record, slug in zip(world.zones, records, slugs, strict=True):
            with decoding(world.folder / MANIFEST):
                source = Source(world.folder, zone, record, options)
                writer = _ZoneWriter(source, record, slug, folder, threads)
            share = part_of(progress, len(zones) / len(slugs), (len(zones) + 1) / len(slugs))
            zones.append(writer.write(share))
        progress(1)
        folder.commit({"options": asdict(options), "zones": zones})
    files = tuple(out / entry["file"] for zone in zones for entry in zone["files"])
    return GltfResult(out, files, sum(folder.sizes.values()), time.perf_counter() - start, notes)
