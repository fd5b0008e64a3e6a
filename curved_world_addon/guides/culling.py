"""What an export's PVS keeps and culls from one view cell, and how much that saves."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..formats.chunk import HOLES
from ..formats.props import PropChunk
from ..formats.world import Zone
from ..terrain.heightfield import Heightfield
from ..visibility.pvs import Pvs
from ..warp.stack import WarpStack
from .exported import FAR, ExportView
from .shapes import box_edges, segments

_MOST_BOX_STEPS = 2048  # in all, along one edge of each box


@dataclass(frozen=True, eq=False)
class Culled:
    #: (rows, columns) of `Culling.grid`.
    ground: Bools
    #: The share of the zone's ground that is culled.
    ground_share: float
    #: For each of the zone's chunks, and of its props' chunks.
    chunks: Bools
    props: Bools
    #: Of all the triangles that would be drawn with no PVS, and of those that it spares.
    triangles: int
    saved_triangles: int


def _distance(point: Floats, bounds: Floats) -> float:
    return float(np.linalg.norm(point.clip(*bounds) - point))


def _batch_costs(chunk: PropChunk) -> list[tuple[Floats, float, Floats, Ints]]:
    """Each batch's bounds and draw distance, where its LODs start, and their triangles."""
    return [
        (
            batch.warped_bounds,
            batch.distance,
            batch.lod_distance * 2.0 ** np.arange(len(lods) - 1),
            len(batch.matrices) * np.array([len(mesh.triangles) for mesh in lods]),
        )
        for batch in chunk.read_batches()
        if (lods := batch.prop.lods)
    ]


class Culling:
    """Its methods raise `FormatError` if a file is damaged."""

    def __init__(self, zone: Zone, pvs: Pvs) -> None:
        self.zone, self.pvs = zone, pvs
        self._side = min(pvs.view.size, pvs.view.windows[-1].node_cells)
        whole = zone.layout.grid
        columns, rows = (-(-cells // self._side) for cells in whole.cells)
        dx, dy = (self._side * spacing for spacing in whole.spacing)
        #: Squares that lie within one node and one view cell.
        self.grid = replace(whole, cells=(columns, rows), spacing=(dx, dy))
        self._export = ExportView(zone)
        self._props = zone.props.chunks if zone.props else []
        self._costs = cache(_batch_costs)
        self._far_triangles = cache(self._count_far)

    def _spread(self, nodes: Bools, side: int) -> Bools:
        """A grid of squares of `side` terrain cells, as squares of `grid`."""
        columns, rows = (np.arange(count) * self._side // side for count in self.grid.cells)
        return nodes.take(rows, axis=0).take(columns, axis=1)

    def squares_of(self, view_cell: Ints) -> Bools:
        """(rows, columns) of `grid`."""
        marked = np.zeros(self.pvs.view.counts[::-1], bool)
        marked[view_cell[1], view_cell[0]] = True
        return self._spread(marked, self.pvs.view.size)

    @cached_property
    def _rim(self) -> Floats:
        """(n, 2, 2) logic segments round the view cells that were baked, unless all were."""
        view, store = self.pvs.view, self.pvs.store
        if store.baked_cells == store.storeys * math.prod(view.counts):
            return np.zeros((0, 2, 2))
        baked, sides = self._spread(self.pvs.baked, view.size), [np.zeros((0, 2, 2))]
        for axis, step in () if baked.all() else enumerate(((0, 1), (1, 0))):
            margins = [(n, n) for n in step]
            padded = np.pad(baked, margins, "wrap" if view.wraps[axis] else "constant")
            starts = np.argwhere(np.diff(padded, axis=1 - axis))[:, ::-1]
            sides.append(np.stack([starts, starts + step], axis=1))
        cells = np.minimum(np.concatenate(sides) * self._side, view.cells)
        return self.zone.layout.grid.to_logic(cells)

    def walkable_rim(self, terrain: Heightfield, shown: WarpStack) -> Floats:
        """(n, 2, 3) warped segments on `terrain`, round the view cells that were baked."""
        cells = terrain.grid.to_cells(self._rim).clip(0, terrain.grid.cells)
        return shown.warp(terrain.grid.points(cells, terrain.surface(cells)))

    @cached_property
    def _areas(self) -> Ints:
        """The terrain cells with ground in each square. A mesh is taken to fill its chunks."""
        layout = self.zone.layout
        ground = np.zeros(layout.grid.cells[::-1], bool)
        for chunk in self.zone.chunks:
            cells = layout.chunk_slices(chunk.index)[0]
            ground[cells] = True if self.zone.is_freeform else ~chunk.file.mask(HOLES)
        starts = [np.arange(0, count, self._side) for count in ground.shape]
        strips = np.array([ground[y : y + self._side].sum(axis=0) for y in starts[0]])
        return np.add.reduceat(strips, starts[1], axis=1)

    def _hidden_ground(self, view_cell: Ints) -> Bools:
        hidden = np.zeros((1, 1), bool)
        for window, bits in self.pvs.hidden_nodes(view_cell):
            columns, rows = window.counts
            hidden = hidden.repeat(2, axis=0).repeat(2, axis=1)[:rows, :columns]
            hidden |= window.read(bits, view_cell, *np.ix_(range(rows), range(columns))[::-1])
        return self._spread(hidden, self.pvs.view.windows[-1].node_cells)

    def _count_far(self, key: tuple[int, int, int]) -> int:
        assert self.zone.far
        mesh = self.zone.far.node(key).mesh
        return len(mesh.triangles) + len(mesh.skirt_triangles)

    def _prop_triangles(self, chunk: PropChunk, eye: Floats) -> int:
        if _distance(eye, chunk.warped_bounds) > chunk.distance:
            return 0
        return sum(
            int(counts[np.searchsorted(starts, away, side="right")])
            for bounds, reach, starts, counts in self._costs(chunk)
            if (away := _distance(eye, bounds)) <= reach
        )

    def seen_from(self, view_cell: Ints, eye: Floats) -> Culled:
        """Triangles are those of the LODs, far field and props drawn for the logic `eye`."""
        pvs, warped = self.pvs, self.zone.stack.warp(eye)
        chunks, props = pvs.hidden_chunks(view_cell), pvs.hidden_props(view_cell)
        far = pvs.hidden_far_nodes(view_cell)
        counts = {chunk.index: chunk.triangle_counts for chunk in self.zone.chunks}
        drawn = [(self._prop_triangles(c, warped), props[c.index[::-1]]) for c in self._props]
        for piece in self._export.pieces(warped, with_far_field=True):
            _, column, row = piece.node
            if piece.level == FAR:
                drawn.append((self._far_triangles(piece.node), piece.node in far))
            else:
                drawn.append((counts[column, row][piece.level], chunks[row, column]))
        ground = self._hidden_ground(view_cell)
        return Culled(
            ground,
            float(self._areas[ground].sum() / max(self._areas.sum(), 1)),
            np.array([chunks[chunk.index[::-1]] for chunk in self.zone.chunks], bool),
            np.array([props[chunk.index[::-1]] for chunk in self._props], bool),
            sum(count for count, _ in drawn),
            sum(count for count, is_hidden in drawn if is_hidden),
        )

    def box_lines(self, shown: WarpStack) -> list[Floats]:
        """(boxes, n, 2, 3) edges of the chunks' logic boxes, and of the props', bent by `shown`."""
        found = []
        for chunks in (self.zone.chunks, self._props):
            edges = box_edges(np.array([c.logic_bounds for c in chunks]).reshape(-1, 2, 3))
            steps = min(max(_MOST_BOX_STEPS // max(len(chunks), 1), 1), 12)
            lines = shown.warp(np.linspace(edges[:, 0], edges[:, 1], steps + 1, axis=1))
            found.append(segments(lines).reshape(len(chunks), 12 * steps, 2, 3))
        return found
