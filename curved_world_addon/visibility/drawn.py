"""An export's triangles as an engine draws them, for the audit: points on them, and what blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.meshes import ChunkMeshes
from .casting import Segments

if TYPE_CHECKING:
    from ..formats.props import PropChunk
    from ..formats.world import Zone

CHUNK, PROPS, FAR = range(3)

_POOL = 1024  # points on each part
_MOST_INSTANCES = 64  # of a batch, that get points
_BLOCK = 1 << 18  # triangles of props, or pairs of a segment and an instance, at a time


class Drawing:
    """A table of parts: chunks at LOD 0, which may always be drawn, their props, and far nodes."""

    def __init__(
        self, zone: Zone, chunks: Sequence[ChunkMeshes | FreeformChunk], rng: np.random.Generator
    ) -> None:
        self.zone, self._rng = zone, rng
        self.chunk_size = zone.layout.chunk_cells * min(zone.layout.grid.spacing)
        props = zone.props.chunks if zone.props else []
        far = [zone.far.node(key) for key in zone.far.keys] if zone.far else []
        self._parts: list[Any] = [*chunks, *props, *far]
        self.kinds = np.repeat([CHUNK, PROPS, FAR], [len(chunks), len(props), len(far)])
        keys = [(0, *part.index) for part in self._parts[: len(chunks) + len(props)]]
        #: (n, 3) depth, column and row, and (n, 2, 3) warped bounds.
        self.keys = np.array(keys + [(node.depth, *node.mesh.chunk_index) for node in far])
        self.bounds = np.array([part.warped_bounds for part in self._parts])
        self._pool, self._round_window = cache(self._scatter), cache(self._shown_round)

    def shown(self, player: Floats, with_far_field: bool) -> Bools:
        """The parts that are drawn: all chunks, or those of the near window and far nodes."""
        if not (with_far_field and self.zone.far):
            return self.kinds != FAR
        return self._round_window(self.zone.far.tree.window_at(player[:2]))

    def points(self, part: int, count: int, with_skirts: bool) -> Floats:
        """(count, 3, 3): the logic place, warped place and warped normal of points of a part."""
        pool, surface = self._pool(part)
        return pool[self._rng.integers(len(pool) if with_skirts else surface, size=count)]

    def floor_points(self, part: int) -> Floats:
        """(n, 3) logic points of a chunk's ground that faces up."""
        pool, surface = self._pool(part)
        logic, _, normals = pool[:surface].swapaxes(0, 1)
        return logic[(normals * self.zone.stack.up(logic)).sum(axis=1) > 0]

    def is_buried(self, logic: Floats) -> bool:
        """Whether a point is inside the ground: more of it faces up than down overhead."""
        layout, winding = self.zone.layout, 0
        cells = layout.grid.to_cells(logic[:2])
        cells = np.where(self.zone.wraps, cells % layout.grid.cells, cells)
        is_over = (self.keys[:, 1:] == cells // layout.chunk_cells).all(axis=1)
        for part in np.flatnonzero(is_over & (self.kinds == CHUNK)):
            mesh = self._parts[part].lods[0]
            offsets = mesh.positions - (*layout.grid.to_logic(cells), logic[2])
            x, y, z = offsets.T[:, mesh.triangles.T]
            weights = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
            for sign in (1, -1):
                is_met = (sign * weights > 0).all(axis=0) & (sign * (weights * z).sum(axis=0) > 0)
                winding += sign * int(is_met.sum())
        return winding > 0

    def clear(self, segments: Segments, shown: Bools, owners: Ints) -> Ints:
        """The segments that nothing blocks, where segment n has the parts `shown[owners[n]]`."""
        alive = np.ones(len(owners), bool)
        starts = np.unique(segments.starts, axis=1).T
        # Most end near their start, which spares the parts farther off. Props are the dearest.
        nearest = np.full(len(self.bounds), np.inf)
        for start in starts:
            np.minimum(
                nearest, np.linalg.norm(self.bounds.mean(axis=1) - start, axis=1), out=nearest
            )
        for part in np.lexsort([nearest, self.kinds == PROPS]):
            rows = np.flatnonzero(alive & shown[owners, part])
            rows = rows[segments.meet(rows, *self.bounds[part, :, :, None, None])[:, 0]]
            if not len(rows):
                continue
            if self.kinds[part] == PROPS:
                meshes = self._props_met(self._parts[part], segments, rows)
            else:
                _, warped, *faces = self._ground(part)
                meshes = iter([(warped, np.concatenate(faces))])
            for positions, triangles in meshes:
                alive[segments.blocked(rows[alive[rows]], positions, triangles)] = False
        return np.flatnonzero(alive)

    def _shown_round(self, start: tuple[int, int]) -> Bools:
        assert self.zone.far
        tree = self.zone.far.tree
        offsets = self.keys[:, 1:] - start
        offsets = np.where(tree.wraps, offsets % tree.layout.chunk_counts, offsets)
        is_near = ((offsets >= 0) & (offsets < tree.window)).all(axis=1)
        shown: Bools = (self.kinds == PROPS) | (self.kinds == CHUNK) & is_near
        places = self.zone.far.keys
        drawn = [places[key] for key in tree.drawn(start) if key in places]
        shown[len(shown) - len(places) :][drawn] = True
        return shown

    def _ground(self, part: int) -> tuple[Floats, Floats, Ints, Ints]:
        """Logic and warped positions, triangles and skirt triangles."""
        own = self._parts[part]
        mesh = own.mesh if self.kinds[part] == FAR else own.lods[0]
        warped = self.zone.stack.warp(mesh.positions)
        return mesh.positions, warped, mesh.triangles, mesh.skirt_triangles

    def _scatter(self, part: int) -> tuple[Floats, int]:
        """A part's `points`, and how many of the first are on no skirt."""
        if self.kinds[part] != PROPS:
            logic, warped, triangles, skirts = self._ground(part)
            surface = self._spread(logic, warped, triangles, _POOL)
            return np.concatenate(
                [surface, self._spread(logic, warped, skirts, _POOL // 16)]
            ), _POOL
        pools = [np.zeros((1, 3, 3))]  # with no normal, this faces nobody
        batches = [batch for batch in self._parts[part].read_batches() if batch.prop.lods]
        for batch in batches:
            mesh = batch.prop.lods[0]
            most = np.clip(_BLOCK // 16 // len(mesh.triangles), 1, _MOST_INSTANCES)
            rows = self._rng.permutation(len(batch.matrices))[:most]
            logic = batch.logic_positions(mesh, rows)
            warped = batch.drawn_positions(self.zone.stack, mesh, rows).reshape(-1, 3)
            triangles = _copies(batch.triangles(mesh), logic)
            count = -(-_POOL // len(batches))
            pools.append(self._spread(logic.reshape(-1, 3), warped, triangles, count))
        pool = np.concatenate(pools)
        return pool, len(pool)

    def _spread(self, logic: Floats, warped: Floats, triangles: Ints, count: int) -> Floats:
        """Points spread evenly over triangles, as in `points`."""
        if not len(triangles):
            return np.zeros((0, 3, 3))
        triangles = triangles[self._rng.permutation(len(triangles))[: 2 * count]]
        a, b, c = warped[triangles.T]
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1) + 1e-30
        chosen = self._rng.choice(len(areas), count, p=areas / areas.sum())
        weights = self._rng.dirichlet([1, 1, 1], count)[:, None]
        places = [(weights @ space[triangles[chosen]])[:, 0] for space in (logic, warped)]
        return np.stack([*places, normals[chosen]], axis=1)

    def _props_met(
        self, chunk: PropChunk, segments: Segments, rows: Ints
    ) -> Iterator[tuple[Floats, Ints]]:
        """Meshes of the instances that could occlude, and whose boxes the segments meet."""
        assert self.zone.props
        materials = self.zone.props.materials
        for batch in chunk.read_batches():
            if not (batch.prop.static and batch.prop.lods):
                continue
            mesh = batch.prop.lods[0]
            is_opaque = np.array([_is_opaque(materials.get(name, {})) for name in mesh.materials])
            triangles = mesh.triangles[is_opaque[mesh.material_indices]]
            near = rows[segments.meet(rows, *batch.warped_bounds[:, :, None, None])[:, 0]]
            if not (len(triangles) and len(near)):
                continue
            step = max(1, _BLOCK // max(len(triangles), len(near)))
            for start in range(0, len(batch.matrices), step):
                low, high = batch.instance_bounds[start : start + step].transpose(1, 2, 0)
                met = np.flatnonzero(segments.meet(near, low[:, None], high[:, None]).any(axis=0))
                if len(met):
                    warped = batch.drawn_positions(self.zone.stack, mesh, met + start)
                    yield warped.reshape(-1, 3), _copies(triangles, warped)


def _is_opaque(material: dict[str, Any]) -> bool:
    is_glass = material.get("extensions", {}).get("KHR_materials_transmission", {})
    return material.get("alphaMode", "OPAQUE") == "OPAQUE" and not is_glass.get(
        "transmissionFactor"
    )


def _copies(triangles: Ints, positions: Floats) -> Ints:
    """The triangles of each copy of a mesh in `positions` (k, n, 3), as one list."""
    count, vertices, _ = positions.shape
    return (triangles + np.arange(count)[:, None, None] * vertices).reshape(-1, 3)
