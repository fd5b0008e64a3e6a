"""A zone's props in an export. Each part is read when it is first asked for."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Ints
from ..props import audit
from ..props.model import FOLLOW_MODES, Marker, transformed
from ..props.placing import drawn
from ..terrain.freeform.meshes import Mesh
from ..warp.stack import WarpStack
from . import prop_sections as tags
from .container import Container, damaged, decoding
from .manifest import Record, path_in
from .mesh import read_mesh

if TYPE_CHECKING:
    from .world import Zone


class StoredProp:
    """What a batch's instances have in common. `props.model.Prop` describes the fields."""

    def __init__(self, owner: ZoneProps, record: Record) -> None:
        self.name, self.properties = str(record["name"]), dict(record["properties"])
        self.follow = FOLLOW_MODES[FOLLOW_MODES.index(record["follow"])]
        self.static, self.merged = bool(record["static"]), bool(record["merged"])
        self.decal, self.shadows = bool(record["decal"]), bool(record["shadows"])
        self.lod_numbers = [int(number) for number in record["lods"]]
        self.collider_numbers = [(str(c["shape"]), int(c["mesh"])) for c in record["colliders"]]
        self._owner = owner

    @property
    def lods(self) -> list[Mesh]:
        return [self._owner.mesh(number) for number in self.lod_numbers]

    @property
    def colliders(self) -> list[tuple[str, Mesh]]:
        """Each one's shape, "mesh" or "convex", and its mesh."""
        return [(shape, self._owner.mesh(number)) for shape, number in self.collider_numbers]


@dataclass(frozen=True, eq=False)
class StoredBatch:
    """The k instances of one prop in one chunk that all mirror, or all do not."""

    prop: StoredProp
    mirrored: bool
    #: How far away it is drawn, and from how far its LOD 1 is. That doubles with each LOD.
    distance: float
    lod_distance: float
    #: (2, 3) minimum and maximum.
    logic_bounds: Floats
    warped_bounds: Floats
    #: (k, 3, 4) from the prop's space to logic space.
    matrices: Floats
    #: (k, 3) in logic space.
    anchors: Floats
    #: (k,) indices of `ZoneProps.markers`, or -1.
    markers: Ints
    #: (k, 2, 3) warped bounds.
    instance_bounds: Floats

    def triangles(self, mesh: Mesh) -> Ints:
        """Those of one of its prop's meshes, anticlockwise from outside once they are placed."""
        return mesh.triangles[:, ::-1] if self.mirrored else mesh.triangles

    def logic_positions(self, mesh: Mesh, rows: Ints | slice = slice(None)) -> Floats:
        """(k, n, 3): the mesh's vertices in each instance, or in those numbered `rows`."""
        return transformed(self.matrices[rows], mesh.positions)

    def drawn_positions(
        self, stack: WarpStack, mesh: Mesh, rows: Ints | slice = slice(None)
    ) -> Floats:
        """As `logic_positions`, where the warp and the follow mode draw them."""
        logic, anchors = self.logic_positions(mesh, rows), self.anchors[rows].astype(np.float64)
        if "anchor" not in mesh.attributes:
            return drawn(stack, self.prop.follow, logic, anchors)
        anchors = transformed(self.matrices[rows], mesh.attributes["anchor"]).reshape(-1, 3)
        return drawn(stack, self.prop.follow, logic.reshape(-1, 1, 3), anchors).reshape(logic.shape)


class PropChunk:
    """The instances that stand over one square of the chunk grid, or nearest to it."""

    def __init__(self, owner: ZoneProps, record: Record) -> None:
        column, row = map(int, record["index"])
        self.index = column, row
        self.count, self.distance = int(record["instances"]), float(record["distance"])
        #: (2, 3) minimum and maximum.
        self.logic_bounds = np.array(record["logic_bounds"], float).reshape(2, 3)
        self.warped_bounds = np.array(record["warped_bounds"], float).reshape(2, 3)
        self._owner, self.section = owner, int(record["section"])

    def read_batches(self) -> list[StoredBatch]:
        file, count = self._owner.container, self.count

        def read(tag: bytes, kind: Any, *shape: int) -> Any:
            return np.frombuffer(file.read((tag, self.section)), kind).reshape(shape)

        with decoding(file.path):
            table, matrices = (
                read(tags.BATCHES, tags.BATCH, -1),
                read(tags.MATRICES, "<f4", count, 3, 4),
            )
            shares = read(tags.BOXES, np.uint8, count, 2, 3) / tags.BOX_STEPS
            anchors, markers = matrices[:, :, 3], np.full(count, -1)
            if (tags.ANCHORS, self.section) in file:
                anchors = read(tags.ANCHORS, "<f4", count, 3)
            if (tags.LINKS, self.section) in file:
                markers = read(tags.LINKS, "<i4", count)
            if table["count"].sum() != count or not table["count"].all():
                raise ValueError("a chunk's batches do not add up to its instances")
            batches, stop = [], 0
            for entry in table:
                rows = slice(stop, stop := stop + int(entry["count"]))
                low, high = warped = entry["warped_bounds"].astype(float)
                batches.append(
                    StoredBatch(
                        self._owner.props[entry["prop"]],
                        bool(entry["mirrored"]),
                        float(entry["distance"]),
                        float(entry["lod_distance"]),
                        entry["logic_bounds"].astype(float),
                        warped,
                        matrices[rows],
                        anchors[rows],
                        markers[rows],
                        low + shares[rows] * (high - low),
                    )
                )
            return batches


class ZoneProps:
    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._path, self._checksum = path_in(folder, record["file"]), record["checksum"]
        self._zone, self._meshes = zone, dict[int, Mesh]()
        materials = record["materials"]
        #: The glTF file, or None where nothing has a material.
        self.materials_path = path_in(folder, materials["file"]) if materials else None
        files = [materials, *materials["textures"]] if materials else []
        self._plain_files = {path_in(folder, file["file"]): file["checksum"] for file in files}

    @cached_property
    def container(self) -> Container:
        return Container(self._path, tags.MAGIC, self._checksum)

    @cached_property
    def _catalogue(self) -> Any:
        with decoding(self._path):
            return json.loads(self.container.read((tags.CATALOGUE, 0)))

    @cached_property
    def props(self) -> list[StoredProp]:
        with decoding(self._path):
            return [StoredProp(self, record) for record in self._catalogue["props"]]

    @cached_property
    def chunks(self) -> list[PropChunk]:
        """Those with instances, row by row from the south-west."""
        with decoding(self._path):
            return [PropChunk(self, record) for record in self._catalogue["chunks"]]

    def read_batches(self) -> list[StoredBatch]:
        """Those of every chunk."""
        return [batch for chunk in self.chunks for batch in chunk.read_batches()]

    def mesh(self, number: int) -> Mesh:
        if number not in self._meshes:
            self._meshes[number] = read_mesh(self.container, (tags.MESH, number))
        return self._meshes[number]

    @cached_property
    def markers(self) -> list[Marker]:
        """In the order of their ids."""

        def marker(record: Record) -> Marker:
            fields = {name: record[name] for name in Marker.__dataclass_fields__}
            places: Record = {name: np.array(record[name], float) for name in ("matrix", "anchor")}
            return Marker(**fields | places)

        with decoding(self._path):
            return list(map(marker, json.loads(self.container.read((tags.MARKERS, 0)))))

    def _read_plain(self, path: Path) -> bytes:
        with decoding(path):
            data = path.read_bytes()
        if zlib.crc32(data) != self._plain_files[path]:
            raise damaged(path, "it fails its checksum")
        return data

    @cached_property
    def materials(self) -> dict[str, Record]:
        """Each glTF material, by name."""
        if not self.materials_path:
            return {}
        with decoding(self.materials_path):
            listed = json.loads(self._read_plain(self.materials_path))["materials"]
            return {material["name"]: material for material in listed}

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        return {
            "instances": sum(chunk.count for chunk in self.chunks),
            "props": len(self.props),
            "meshes": sum(tag == tags.MESH for tag, _ in self.container.stored_sizes),
            "materials": len(self.materials),
            "markers": len(self.markers),
        }

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        for path in self._plain_files:
            self._read_plain(path)
        return list(dict.fromkeys(audit.find_problems(self, self._zone)))
