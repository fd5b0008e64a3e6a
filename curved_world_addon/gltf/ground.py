"""A chunk's terrain as nodes.

Vertices count from a whole metre in the middle of their chunk, so they are as exact far from the
origin as near it. And they lie on one lattice for the whole zone, on which float32 is exact that
far from a middle, so a vertex that two chunks share is at the very same place in both.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..formats import png
from ..formats.manifest import Record
from ..formats.mesh import read_freeform_lod
from ..formats.surface import ALBEDO
from ..formats.world import Chunk
from ..terrain.freeform.meshes import LIGHTMAP, MeshLod
from ..terrain.meshes import Lod
from .document import Document, extras
from .materials import Look, Materials
from .meshes import TILING, add_mesh, parts_of, primitives
from .source import Source
from .transforms import flipped_rectangles, to_gltf


def chunk_name(index: tuple[int, int]) -> str:
    return "x{}_y{}".format(*index)


@dataclass(frozen=True, eq=False)
class Shape:
    """A LOD as it is drawn, with positions that count from its chunk's middle."""

    lod: Lod | MeshLod
    positions: Floats
    normals: Floats


class Ground:
    def __init__(self, source: Source) -> None:
        self._source, self._zone = source, source.zone
        self.chunks = {chunk.index: chunk for chunk in self._zone.chunks}
        sizes = (np.ptp(source.bounds(chunk), axis=0).max() for chunk in self._zone.chunks)
        self._step = 2.0 ** (np.ceil(np.log2(max(sizes, default=0) / 2 + 1)) - 24)
        grid = self._zone.layout.grid
        #: From logic (x, y) to metres along the grid.
        self._along_grid = (grid.axes / np.array(grid.spacing)[:, None]).T

    def _middle(self, chunk: Chunk) -> Floats:
        return np.rint(self._source.bounds(chunk).mean(axis=0))

    def shapes(self, chunk: Chunk) -> list[Shape]:
        """The slow half of `add`, which needs no document."""
        zone, stack, shapes = self._zone, self._source.stack, []
        for level in self._source.options.levels(len(chunk.triangle_counts)):
            lod = (
                read_freeform_lod(chunk.file.container, zone.layout, chunk.index, level)
                if zone.is_freeform
                else chunk.file.lod(level)
            )
            positions, normals = lod.positions, lod.normals
            if stack.kernels:
                positions, normals = stack.warp(positions), stack.normals(positions, normals)
            local = np.rint(positions / self._step) * self._step - self._middle(chunk)
            shapes.append(Shape(lod, local.astype(np.float32), normals.astype(np.float32)))
        return shapes

    def _painted(self, chunk: Chunk, lod: Lod, look: Look) -> dict[str, Floats]:
        """A heightfield's UV maps, and the colours that `look` shows, at a LOD's vertices."""
        if not (paint := self._zone.paint):
            return {}
        found = {f"uv:{name}": lod.uv @ m[:, :2].T + m[:, 2] for name, m in paint.uv_maps.items()}
        names = [f"colour:{name}" for name in paint.colours]
        name = names[0] if names and look.colour == "colour:" else look.colour
        if name and name in chunk.masks:
            image = png.read_png(chunk.masks[name])
            columns, rows = np.rint(lod.places * np.subtract(image.shape[1::-1], 1)).astype(int).T
            found[name] = png.linear(image[rows, columns] / 255)
        return found

    def _albedo(self, materials: Materials, chunk: Chunk) -> Look:
        """It reads TEXCOORD_0, since many importers give a base colour no other."""
        file = chunk_name(chunk.index), chunk.textures[ALBEDO], chunk.texture_checksums[ALBEDO]
        if self._zone.is_freeform:
            return materials.baked(*file, LIGHTMAP, None)
        layout = self._zone.layout
        corner = layout.grid.to_logic(np.multiply(chunk.index, layout.chunk_cells))
        low, high = layout.tile_uv(chunk.index, np.array([[0.0, 0], [1, 1]]))
        scale = (high - low) / layout.chunk_extent(chunk.index) / layout.grid.spacing
        offset = low - scale * (corner @ self._along_grid)
        return materials.baked(*file, TILING, flipped_rectangles(scale, offset))

    def add(
        self, document: Document, materials: Materials, chunk: Chunk, shapes: list[Shape]
    ) -> int:
        """The node of the finest of `shapes`."""
        source, paint = self._source, self._zone.paint

        def look(name: str) -> Look:
            has_layers = paint and paint.layers
            is_finer = self._zone.is_freeform and not has_layers and materials.has_pattern(name)
            is_baked = ALBEDO in chunk.textures and not is_finer
            return self._albedo(materials, chunk) if is_baked else materials.named(name)

        tiles = {name: path for name, path in chunk.textures.items() if name != ALBEDO}
        textures = source.all_beside(tiles, chunk.texture_checksums)
        nodes: list[Record] = []
        for shape in shapes:
            lod = shape.lod
            if isinstance(lod, MeshLod):
                parts, attributes = parts_of(lod, look), lod.attributes
            else:
                only = look(paint.material if paint else "")
                parts = [(only, np.concatenate([lod.triangles, lod.skirt_triangles]))]
                attributes = self._painted(chunk, lod, only) | {TILING: lod.uv @ self._along_grid}
            records = primitives(
                document, len(shape.positions), attributes | {LIGHTMAP: lod.tile_uv}, parts
            )
            name = f"{chunk_name(chunk.index)}_LOD{lod.level}"
            suffix = "-col" if source.options.colliders == "godot" and not nodes else ""
            facts = {
                "lod": lod.level,
                "tolerance": lod.tolerance,
                "distance": self._zone.layout.distances[lod.level],
                "skirt_triangles": len(lod.skirt_triangles),
                "textures": textures or None,
            }
            mesh = add_mesh(document, name + suffix, records, shape.positions, shape.normals)
            place = to_gltf(self._middle(chunk)).tolist()
            nodes.append({"name": name, "mesh": mesh, "translation": place} | extras(facts))
        return document.lod_chain(nodes)
