"""Boxes round chunks, skirts, props and far nodes, and the bits that follow from them.

Each part of a level is cut into pieces, and neighbouring pieces are gathered into as many boxes as
the bake can afford. A part is hidden when every box that has a piece of it is. The bake tests a
convex hull round each warped box, which so holds any straight triangle with its corners in the box.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..parallel import map_threads
from ..props.listing import chunk_numbers
from ..props.model import FOLLOW_MODES, Props
from ..props.placing import logic_boxes, warped_boxes
from ..terrain.far.meshing import FarField, FarNode
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.meshes import ChunkMeshes, Layout
from ..warp.stack import WarpStack
from .records import pack_parts
from .relief import ROUNDING, Boxes
from .windows import PartWindows, Window

#: Each kind of part gets this many pairs of a view cell and a box, but boxes within these limits.
_PAIRS, _BOX_LIMITS = 1 << 22, (512, 4096)
_BATCH_BITS = 1 << 23

Chunks = Sequence[ChunkMeshes | FreeformChunk]


@dataclass(frozen=True, eq=False)
class Pieces:
    """Boxes, each of which belongs to a square of one window's grid."""

    boxes: Boxes
    #: (n,): the square's row × columns + column.
    owners: Ints
    #: (n, 2): the logic position by which it is gathered with others.
    places: Floats

    @classmethod
    def logic(cls, bounds: Sequence[Floats] | Floats, owners: Sequence[int] | Ints) -> Pieces:
        ends = np.reshape(bounds, (-1, 2, 3))
        boxes = Boxes(ends, np.zeros(len(ends), bool), np.zeros(len(ends)))
        return cls(boxes, np.asarray(owners, np.intp), ends[..., :2].mean(axis=1))


def _number(window: Window, index: tuple[int, int]) -> int:
    return index[1] * window.counts[0] + index[0]


def _bounds(points: Floats) -> Floats:
    """(..., 2, 3) of points (..., n, 3)."""
    return np.stack([points.min(axis=-2), points.max(axis=-2)], axis=-2)


def _skirt_pieces(chunks: Chunks, window: Window, has_holes: bool) -> Pieces:
    """A box for each side of a chunk whose skirt could be seen without its ground.

    Between two chunks a skirt shows only through the gap between their LODs, which is as hidden
    as their nodes, or through a hole.
    """
    bounds, owners = [], []
    for chunk in chunks:
        (column, row), (columns, rows) = chunk.index, window.counts
        is_open = np.array([column == 0, row == 0, column == columns - 1, row == rows - 1])
        if isinstance(chunk, FreeformChunk) or not (has_holes or is_open.any()):
            continue
        corners, sides = [], []
        for lod in chunk.lods:
            places = lod.places[lod.skirt_triangles].mean(axis=1)
            sides.append(np.hstack([places, 1 - places]).argmin(axis=1))
            corners.append(lod.positions[lod.skirt_triangles])
        all_corners, all_sides = np.concatenate(corners), np.concatenate(sides)
        for side in np.intersect1d(all_sides, np.flatnonzero(is_open | has_holes)):
            bounds.append(_bounds(all_corners[all_sides == side].reshape(-1, 3)))
            owners.append(_number(window, chunk.index))
    return Pieces.logic(bounds, owners)


def _far_pieces(nodes: Sequence[FarNode], window: Window) -> Pieces:
    """A box for each quarter of each node of the window's depth."""
    bounds, owners = [], []
    for mesh in (node.mesh for node in nodes if node.depth == window.level):
        triangles = np.concatenate([mesh.triangles, mesh.skirt_triangles])
        quarters = (mesh.places[triangles].mean(axis=1) > 0.5) @ np.array([1, 2])
        for quarter in np.unique(quarters):
            bounds.append(_bounds(mesh.positions[triangles[quarters == quarter].ravel()]))
            owners.append(_number(window, mesh.chunk_index))
    return Pieces.logic(bounds, owners)


def _prop_pieces(props: Props, stack: WarpStack, layout: Layout, threads: int) -> Pieces:
    """A box for each instance that is drawn."""
    middles, halves = logic_boxes(props, threads)
    bounds = np.stack([(middles - halves).T, (middles + halves).T], axis=1)
    is_warped, margins = np.zeros(len(bounds), bool), np.zeros(len(bounds))
    stiff = np.flatnonzero(props.modes() != FOLLOW_MODES.index("deform"))
    if stack.kernels and len(stiff):
        low, high = (end.T[stiff] for end in warped_boxes(props, (middles, halves), stack, threads))
        logic = middles.T[stiff]
        warped = stack.warp(logic)
        radii = np.linalg.norm(np.maximum(high - warped, warped - low), axis=1)
        # A warped box round many props on tilted ground is mostly air, so small ones are balls.
        is_small = radii < layout.chunk_cells * min(layout.grid.spacing) / 16
        is_warped[stiff], margins[stiff] = ~is_small, radii * is_small
        bounds[stiff] = np.where(is_small[:, None, None], logic[:, None], np.stack([low, high], 1))
    drawn = np.array([bool(prop.lods) for prop in props.props], bool)[props.instances.props]
    # Unlike the ground, a prop may be rounded past the map's edge.
    boxes = Boxes(bounds[drawn], is_warped[drawn], margins[drawn] + 2 * ROUNDING)
    return Pieces(boxes, chunk_numbers(layout, middles)[drawn], middles[:2].T[drawn])


@dataclass(frozen=True, eq=False)
class _Gathered:
    """The boxes of one window's grid."""

    window: Window
    boxes: Boxes
    #: Each pair of a square and a box that has a piece of it, sorted by square.
    squares: Ints
    members: Ints

    @classmethod
    def of(cls, pieces: Pieces, window: Window, layout: Layout, most: int) -> _Gathered:
        """On the finest grid, from eighths of a square, that gives at most `most` boxes."""
        cells = layout.grid.to_cells(pieces.places).clip(0, np.subtract(layout.grid.cells, 1e-6))
        column, row = (cells * (8 / window.node_cells)).astype(np.int64).T
        keys = (row << 20 | column) << 1 | pieces.boxes.is_warped
        keys, members = np.unique(keys, return_inverse=True)
        while len(keys) > most:
            halved = keys >> 22 << 21 | (keys & 0x1FFFFF) >> 2 << 1 | keys & 1
            keys, merged = np.unique(halved, return_inverse=True)
            members = merged[members]

        def greatest(values: Floats) -> Floats:
            found = np.full(len(keys), -np.inf)
            np.maximum.at(found, members, values)
            return found

        signs = np.repeat([-1, 1], 3)
        ends = [greatest(end) for end in (pieces.boxes.bounds.reshape(-1, 6) * signs).T]
        bounds = (np.transpose(ends) * signs).reshape(-1, 2, 3)
        boxes = Boxes(bounds, keys % 2 == 1, greatest(pieces.boxes.margins) + ROUNDING)
        return cls(window, boxes, *np.divmod(np.unique(pieces.owners * most + members), most))

    def hidden(self, boxes: Bools, empty: bool) -> Bools:
        """(cells, rows, columns) from the hidden `boxes` (cells, n). Bare squares are `empty`."""
        found = np.full((len(boxes), math.prod(self.window.counts)), empty)
        squares, starts = np.unique(self.squares, return_index=True)
        if len(squares):
            found[:, squares] = np.logical_and.reduceat(boxes[:, self.members], starts, axis=1)
        return found.reshape(-1, *self.window.counts[::-1])


@dataclass(frozen=True, eq=False)
class Parts:
    """What an engine draws whole."""

    stack: WarpStack
    layout: Layout
    chunks: Chunks
    has_holes: bool
    #: As they are stored.
    props: Props | None
    far: FarField | None

    @property
    def is_mesh(self) -> bool:
        return isinstance(self.chunks[0], FreeformChunk)

    def pieces(self, windows: PartWindows, threads: int) -> Iterator[tuple[Pieces, Window]]:
        """Those of each of the `windows`, then those of the chunks' skirts."""
        own = windows.chunks
        numbers = [_number(own, chunk.index) for chunk in self.chunks]
        yield Pieces.logic([chunk.logic_bounds for chunk in self.chunks], numbers), own
        if self.props:
            yield _prop_pieces(self.props, self.stack, self.layout, threads), own
        for window in windows.far:
            yield _far_pieces(self.far.nodes if self.far else (), window), window
        yield _skirt_pieces(self.chunks, own, self.has_holes), own


class PartBoxes:
    """The boxes to ask the bake about, and the way from its answers to records."""

    def __init__(self, parts: Parts, windows: PartWindows, threads: int = 0) -> None:
        self._windows, self._threads = windows, threads
        most = int(np.clip(_PAIRS // math.prod(windows.view.counts), *_BOX_LIMITS))
        self._kinds = [
            _Gathered.of(pieces, window, parts.layout, most)
            for pieces, window in parts.pieces(windows, threads)
        ]
        columns = zip(*(vars(kind.boxes).values() for kind in self._kinds), strict=True)
        self.boxes = Boxes(*map(np.concatenate, columns))

    def records(self, nodes: Ints, hidden_boxes: Ints) -> Ints:
        """(rows, columns, bytes), from the bake's records of nodes and of `boxes`."""
        stops = np.cumsum([len(kind.boxes.bounds) for kind in self._kinds])
        *kinds, skirts = self._kinds

        def pack(cells: Ints) -> Ints:
            at = cells[:, 1], cells[:, 0]
            bits = np.unpackbits(hidden_boxes[at], axis=1, bitorder="little").view(bool)
            *own, of_skirts, _ = np.split(bits, stops, axis=1)
            hidden = [kind.hidden(boxes, False) for kind, boxes in zip(kinds, own, strict=True)]
            walls = skirts.hidden(of_skirts, True)
            return pack_parts(self._windows, cells, nodes[at], hidden, walls)

        cells = np.indices(nodes.shape[:2])[::-1].reshape(2, -1).T
        size = max(1, _BATCH_BITS // (8 * nodes.shape[2] + 4 * math.prod(skirts.window.counts)))
        batches = np.split(cells, range(size, len(cells), size))
        packed = np.concatenate(map_threads(pack, batches, self._threads))
        return packed.reshape(*nodes.shape[:2], -1)
