"""An export as a game would draw it from one eye."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..formats.world import Chunk, Zone
from ..terrain.freeform.meshes import MeshLod
from ..terrain.meshes import Lod
from ..terrain.roaming import centred_on
from ..warp.stack import WarpStack
from .shapes import Colour

#: In place of a LOD's number, for a node of the far field and for props.
FAR, PROPS = -1, -2
_FAR_COLOUR: Colour = (0.6, 0.6, 0.66, 1.0)
_LOD_COLOURS: tuple[Colour, ...] = (
    (0.99, 0.9, 0.3, 1.0),
    (0.45, 0.82, 0.35, 1.0),
    (0.15, 0.7, 0.7, 1.0),
    (0.25, 0.48, 0.9, 1.0),
    (0.58, 0.38, 0.85, 1.0),
    (0.9, 0.5, 0.75, 1.0),
    (0.75, 0.58, 0.4, 1.0),
    (0.35, 0.45, 0.3, 1.0),
)


def lod_colour(level: int) -> Colour:
    return _FAR_COLOUR if level == FAR else _LOD_COLOURS[level % len(_LOD_COLOURS)]


class Arrays(NamedTuple):
    #: (n, 3) as drawn, and (m, 3) with any skirts.
    positions: Floats
    triangles: Ints
    #: (n, 4): in its own images, then in the far map.
    uv: Floats
    #: (n, 3) linear colours of props, which have no albedo tiles.
    tints: Floats


@dataclass(frozen=True, eq=False)
class Piece:
    """One mesh to draw: a chunk at one LOD, a node of the far field, or some props."""

    #: (depth, column, row), where a chunk has depth 0. For props, any three numbers of their own.
    node: tuple[int, int, int]
    level: int
    #: Raises `FormatError` if the file is damaged.
    read: Callable[[], Arrays]
    #: By name. The far map is among them, and is also the far field's "albedo".
    images: Mapping[str, Path]


class ExportView:
    """One zone of an export, `blend` of the way from flat to curved.

    A following zone's whole-level kernels are centred on `player`.
    """

    def __init__(
        self, zone: Zone, blend: float = 1.0, player: tuple[float, float] = (0, 0)
    ) -> None:
        self.zone = zone
        stack = centred_on(zone.stack, *player) if zone.following else zone.stack
        loosened = (kernel.with_radii_scaled(1 / max(blend, 0.001)) for kernel in stack.kernels)
        self.stack = WarpStack(loosened if blend else ())

    @cached_property
    def bounds(self) -> Floats:
        """(chunks, 2, 3) minima and maxima, as drawn."""
        if self.stack == self.zone.stack:
            return np.array([chunk.warped_bounds for chunk in self.zone.chunks]).reshape(-1, 2, 3)
        logic = np.array([chunk.logic_bounds for chunk in self.zone.chunks]).reshape(-1, 2, 3)
        return self.stack.bounds(logic[:, 0], logic[:, 1], cuts=4)

    @cached_property
    def image_names(self) -> set[str]:
        return {name for chunk in self.zone.chunks for name in self._images(chunk)}

    def _images(self, chunk: Chunk | None) -> dict[str, Path]:
        images = dict(chunk.textures) if chunk else {}
        if surface := self.zone.surface:
            images = dict.fromkeys(("albedo", "far_map"), surface.far_map) | images
        return images

    def _arrays(self, lod: Lod | MeshLod) -> Arrays:
        grid = self.zone.layout.grid
        uv = np.column_stack([lod.tile_uv, grid.to_cells(lod.positions[:, :2]) / grid.cells])
        triangles = np.concatenate([lod.triangles, lod.skirt_triangles])
        return Arrays(self.stack.warp(lod.positions), triangles, uv, np.ones_like(lod.positions))

    def _read(self, chunk: Chunk, level: int) -> Arrays:
        if self.zone.is_freeform:
            return self._arrays(chunk.read_freeform().lods[level])
        return self._arrays(chunk.file.lod(level))

    def _distances(self, eye: Floats) -> Floats:
        return np.linalg.norm(np.clip(eye, self.bounds[:, 0], self.bounds[:, 1]) - eye, axis=1)

    def pieces(self, eye: Floats, with_far_field: bool = False, detail: float = 1) -> list[Piece]:
        """What is drawn for a warped eye, nearest first: each chunk at the coarsest LOD allowed.

        LODs reach `detail` times as far as the export says.
        """
        distances, far = self._distances(eye) / detail, self.zone.far
        nodes: list[tuple[int, int, int]] = []
        pieces = []
        if far and with_far_field and len(distances):
            near = self.zone.chunks[distances.argmin()].logic_bounds.mean(axis=0)
            grid = self.zone.layout.grid
            on_map = np.clip(grid.to_cells(self.stack.unwarp(eye, near)[:2]), 0, grid.cells)
            nodes = far.tree.drawn(far.tree.window_at(grid.to_logic(on_map)))
            listed = [node for node in nodes if node in far.keys]
            images = self._images(None)
            pieces = [
                Piece(n, FAR, partial(lambda key: self._arrays(far.node(key).mesh), n), images)
                for n in listed
            ]
        replaced, depths = set(nodes), {node[0] for node in nodes}
        levels = np.searchsorted(self.zone.layout.distances, distances, side="right") - 1
        chunks = []
        for number in np.argsort(distances).tolist():
            chunk, level = self.zone.chunks[number], int(levels[number])
            column, row = chunk.index
            is_far = any((d, column >> d, row >> d) in replaced for d in depths)
            if chunk.triangle_counts and not is_far:
                read = partial(self._read, chunk, level)
                chunks.append(Piece((0, column, row), level, read, self._images(chunk)))
        return chunks + pieces


def mesh_size(vertices: int, triangles: int) -> int:
    """Bytes in an engine's memory: float positions and normals, and 16- or 32-bit indices."""
    return 24 * vertices + 3 * triangles * (2 if vertices <= 65535 else 4)
