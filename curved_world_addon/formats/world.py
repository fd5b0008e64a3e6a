"""An export as objects, and the records in world.json that they are made from."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, as_points
from ..errors import InputError
from ..level import Following, ZoneSource
from ..terrain.far.selection import FarTree
from ..terrain.freeform.meshes import FreeformChunk, MeshLod
from ..terrain.freeform.surfaces import highest
from ..terrain.heightfield import Grid, Heightfield
from ..terrain.meshes import ChunkMeshes, Layout, Lod, outward
from ..terrain.node_table import NodeLevel, node_levels
from ..visibility.pvs import Pvs
from ..warp.kernels import kernel_from_json
from ..warp.stack import WarpStack
from .chunk import FLIPPED, HOLES, ChunkFile
from .container import decoding
from .far import FarFile
from .fog import ZoneFog
from .light import ZoneLight
from .manifest import MANIFEST, Record, path_in, read_manifest
from .mesh import read_freeform_lod
from .paint import ZonePaint
from .props import ZoneProps
from .pvs import read_pvs
from .surface import ZoneSurface


def chunk_record(chunk: ChunkMeshes | FreeformChunk, has_meshes: bool) -> Record:
    lods = chunk.lods if has_meshes else ()
    return {
        "index": list(chunk.index),
        "logic_bounds": outward(chunk.logic_bounds).tolist(),
        "warped_bounds": outward(chunk.warped_bounds, chunk.logic_bounds).tolist(),
        "triangles": [len(lod.triangles) + len(lod.skirt_triangles) for lod in lods],
        "textures": {},
        "masks": {},
    }


def zone_record(zone: ZoneSource, layout: Layout) -> Record:
    """What is known before any stage has run."""
    lods = zip(layout.tolerances, layout.distances, strict=True)
    return {
        "name": zone.name,
        "kernels": [kernel.to_json() for kernel in zone.stack.kernels],
        "following": asdict(zone.following) if zone.following else None,
        "terrain": "heightfield" if isinstance(zone.terrain, Heightfield) else "mesh",
        "grid": asdict(layout.grid),
        "wraps": list(zone.terrain.wraps),
        "chunk_cells": layout.chunk_cells,
        "height_step": layout.height_step,
        "borders": "stitched" if layout.stitched else "skirts",
        "lods": [{"tolerance": tolerance, "distance": distance} for tolerance, distance in lods],
    }


def _frozen(record: Record) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in record.items()}


class Chunk:
    """One square of terrain. Its meshes are read when first asked for."""

    def __init__(self, folder: Path, layout: Layout, record: Record, is_freeform: bool) -> None:
        self._is_freeform = is_freeform
        column, row = map(int, record["index"])
        if not (0 <= column < layout.chunk_counts[0] and 0 <= row < layout.chunk_counts[1]):
            raise ValueError(f"the chunk {column}, {row} is off the map")
        #: (column, row) from the south-west.
        self.index = column, row
        #: (2, 3) minimum and maximum.
        self.logic_bounds = np.array(record["logic_bounds"], float).reshape(2, 3)
        self.warped_bounds = np.array(record["warped_bounds"], float).reshape(2, 3)
        #: For each LOD, skirts included.
        self.triangle_counts = [int(count) for count in record["triangles"]]
        #: Paths by name: the baked tiles, which a LOD's `tile_uv` addresses, and painted images.
        self.textures, self.masks = (
            {name: path_in(folder, image["file"]) for name, image in dict(record[kind]).items()}
            for kind in ("textures", "masks")
        )
        self.texture_checksums = {
            name: int(t["checksum"]) for name, t in record["textures"].items()
        }
        #: The numbers of the splat layers in its channels, and the names of any that did not fit.
        self.layers = [int(layer) for layer in record.get("layers", ())]
        self.dropped_layers = [str(name) for name in record.get("dropped_layers", ())]
        self.file = ChunkFile(
            path_in(folder, record["file"]), record["checksum"], layout, self.index
        )
        self._layout = layout

    @cached_property
    def lods(self) -> tuple[Lod, ...] | tuple[MeshLod, ...]:
        """Finest first. There are none where the build left meshes out."""
        return (self.read_freeform() if self._is_freeform else self.read_meshes()).lods

    @cached_property
    def nodes(self) -> dict[int, NodeLevel]:
        """A heightfield's quadtree nodes, by the cells along their side."""
        if self._is_freeform:
            return {}
        return node_levels(self.file.node_table(), self.file.steps(), self._layout)

    def warped_collider(self) -> tuple[Floats, Ints]:
        """Warped positions and triangles, where the zone's warped collider is a mesh."""
        return self.file.collider()

    def read_heightfield(self) -> Heightfield:
        """A heightfield's own part of the ground, read afresh and not kept."""
        layout, file = self._layout, self.file
        x, y = layout.grid.to_logic(np.multiply(self.index, layout.chunk_cells)).tolist()
        grid = replace(layout.grid, cells=layout.chunk_extent(self.index), origin=(x, y))
        heights = file.steps() * layout.height_step
        return Heightfield(grid, heights, file.mask(HOLES), file.mask(FLIPPED))

    def read_meshes(self) -> ChunkMeshes:
        """A heightfield's LODs, read afresh and not kept."""
        lods = tuple(self.file.lod(level) for level in range(len(self.triangle_counts)))
        return ChunkMeshes(self.index, lods, self.logic_bounds, self.warped_bounds)

    def read_freeform(self) -> FreeformChunk:
        """A mesh terrain's LODs, read afresh and not kept."""
        levels = range(len(self._layout.tolerances))
        lods = (read_freeform_lod(self.file.container, self._layout, self.index, n) for n in levels)
        return FreeformChunk(self.index, tuple(lods), self.logic_bounds, self.warped_bounds)


class _ChunkedGround:
    """A zone's ground, read a chunk at a time."""

    def __init__(self, zone: Zone) -> None:
        self.grid, self.wraps, self._layout = zone.layout.grid, zone.wraps, zone.layout
        self._chunks = {chunk.index: chunk for chunk in zone.chunks}
        self._read = lru_cache(maxsize=16)(Chunk.read_heightfield)

    def height_at(self, logic_xy: ArrayLike) -> Floats:
        """At one position on the map."""
        cell = self.grid.to_cells(logic_xy).clip(0, np.subtract(self.grid.cells, 1))
        column, row = (cell // self._layout.chunk_cells).astype(int).tolist()
        chunk = self._chunks.get((column, row))
        return self._read(chunk).height_at(logic_xy) if chunk else np.array(np.nan)


class Zone:
    """A terrain and the warp that it was built for."""

    def __init__(self, folder: Path, record: Record) -> None:
        self.name = str(record["name"])
        self.stack = WarpStack(map(kernel_from_json, record["kernels"]))
        self.following = Following(**_frozen(record["following"])) if record["following"] else None
        self.layout = Layout(
            Grid(**_frozen(record["grid"])),
            int(record["chunk_cells"]),
            float(record["height_step"]),
            tuple(float(lod["tolerance"]) for lod in record["lods"]),
            tuple(float(lod["distance"]) for lod in record["lods"]),
            record["borders"] == "stitched",
        )
        wraps_x, wraps_y = map(bool, record["wraps"])
        #: Whether opposite edges meet, along the grid's columns and along its rows.
        self.wraps = wraps_x, wraps_y
        #: Whether the terrain is any mesh, and not a heightfield.
        self.is_freeform = {"heightfield": False, "mesh": True}[record["terrain"]]
        self.chunks = [
            Chunk(folder, self.layout, chunk, self.is_freeform) for chunk in record["chunks"]
        ]
        #: The records "flat" and "warped" of docs/formats.md.
        self.colliders: Record = {kind: record["colliders"][kind] for kind in ("flat", "warped")}
        #: None for a following zone, or where the build left it out.
        self.far: FarFile | None = None
        if far := record["far"]:
            columns, rows = map(int, far["window"])
            tree = FarTree(self.layout, self.wraps, (columns, rows))
            path = path_in(folder, far["file"])
            self.far = FarFile(path, far["checksum"], tree, int(far["most_triangles"]))
        #: Each is None where the zone has none.
        self.paint = ZonePaint(folder, record["paint"], self) if record["paint"] else None
        self.props = ZoneProps(folder, record["props"], self) if record["props"] else None
        light, surface = record["lightmaps"], record["surface"]
        self.light = ZoneLight(folder, light, self) if light else None
        self.surface = ZoneSurface(folder, surface, self) if surface else None
        self.fog = ZoneFog(folder, record["fog"], self) if record["fog"] else None
        pvs = record["pvs"]
        self.pvs_path = path_in(folder, pvs["file"]) if pvs else None
        self._pvs_checksum = pvs["checksum"] if pvs else None

    @cached_property
    def terrain(self) -> Heightfield:
        """The whole heightfield as stored, with heights rounded to the step."""
        if self.is_freeform:
            raise InputError(
                f'The zone "{self.name}" is a mesh. Use its chunks\' LODs, or height_at.'
            )
        columns, rows = self.layout.grid.cells
        heights = np.zeros((rows + 1, columns + 1))
        holes, flipped = np.ones((rows, columns), bool), np.zeros((rows, columns), bool)
        for chunk in self.chunks:
            cells, samples = self.layout.chunk_slices(chunk.index)
            part = chunk.read_heightfield()
            heights[samples], holes[cells], flipped[cells] = part.heights, part.holes, part.flipped
        diagonals = flipped if flipped.any() else None
        return Heightfield(self.layout.grid, heights, holes, diagonals, self.wraps)

    def height_at(self, xy: ArrayLike) -> Floats:
        """The highest ground at logic (n, 2) positions: NaN in a hole or off the map."""
        if not self.is_freeform:
            return self.terrain.height_at(xy)
        places = as_points(xy, 2)
        heights = np.full(places.shape[:-1], np.nan)
        for chunk in self.chunks:
            low, high = chunk.logic_bounds[:, :2]
            over = ((low <= places) & (places <= high)).all(axis=-1)
            if over.any():
                lod = chunk.lods[0]
                heights[over] = np.fmax(
                    heights[over], highest(lod.positions, lod.triangles, places[over])
                )
        return heights

    @cached_property
    def pvs(self) -> Pvs | None:
        """None for a following zone, or where the build left it out."""
        if self.pvs_path is None:
            return None
        return read_pvs(self.pvs_path, _ChunkedGround(self), self.stack, self._pvs_checksum)


@dataclass(frozen=True)
class World:
    folder: Path
    zones: list[Zone]


def read_world(folder: Path) -> World:
    records = read_manifest(folder)
    with decoding(folder / MANIFEST):
        return World(folder, [Zone(folder, record) for record in records])
