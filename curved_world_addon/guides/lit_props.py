"""An export's lightmapped props as pieces to draw, the nearest first and only so many."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from ..arrays import Floats, Ints
from ..formats.atlas import LitBatch
from ..formats.manifest import Record
from .exported import PROPS, Arrays, ExportView, Piece

MOST_VERTICES = 1_000_000


def _tint(material: Record) -> Floats:
    """Its base colour, with grey in place of a texture or of vertex colours."""
    surface = material.get("pbrMetallicRoughness", {})
    varies = (
        not surface or "baseColorTexture" in surface or material.get("extras", {}).get("colour")
    )
    return np.array(surface.get("baseColorFactor", (1, 1, 1))[:3]) * (0.5 if varies else 1)


class LitProps:
    def __init__(self, view: ExportView, most_vertices: int = MOST_VERTICES) -> None:
        self._view, self._most_vertices = view, most_vertices
        self._props, light = view.zone.props, view.zone.light
        self._atlas = light.props if light else None
        self._pieces_in = cache(lambda number: list(self._read_chunk(number)))

    def _read_chunk(self, number: int) -> Iterator[tuple[Piece, int]]:
        """A piece for each batch on each page, with its number of vertices."""
        assert self._atlas
        assert self._props
        chunk = self._props.chunks[number]
        for place, lit in enumerate(self._atlas.read_batches(chunk)):
            for page_number, page in enumerate(self._atlas.pages[chunk.index]):
                rows = np.flatnonzero([own is page for own in lit.pages])
                if len(rows):
                    read = partial(self._arrays, lit, rows)
                    piece = Piece((number, place, page_number), PROPS, read, page.textures)
                    yield piece, len(rows) * len(lit.batch.prop.lods[0].vertices)

    def _arrays(self, lit: LitBatch, rows: Ints) -> Arrays:
        assert self._props
        mesh, materials = lit.batch.prop.lods[0], self._props.materials
        positions = lit.batch.drawn_positions(self._view.stack, mesh, rows)
        triangles = mesh.triangles + len(mesh.vertices) * np.arange(len(rows))[:, None, None]
        palette = np.array([_tint(materials.get(name, {})) for name in mesh.materials or [""]])
        tints = np.zeros((len(mesh.vertices), 3))
        tints[mesh.triangles] = palette[mesh.material_indices, None]
        uv = np.tile(lit.uv(mesh)[rows].reshape(-1, 2), 2)
        return Arrays(
            positions.reshape(-1, 3), triangles.reshape(-1, 3), uv, np.tile(tints, (len(rows), 1))
        )

    def pieces(self, eye: Floats) -> list[Piece]:
        """For a warped eye. Raises `FormatError` if a file is damaged."""
        if not (self._props and self._atlas):
            return []
        chunks = self._props.chunks
        middles = self._view.stack.warp([chunk.logic_bounds.mean(axis=0) for chunk in chunks])
        found, room = [], self._most_vertices
        for number in np.argsort(np.linalg.norm(middles - eye, axis=1)).tolist():
            listed = self._pieces_in(number) if chunks[number].index in self._atlas.pages else []
            is_full = sum(count for _, count in listed) > room
            for piece, count in listed:
                if count <= room:
                    found.append(piece)
                    room -= count
            if is_full:
                break
        return found
