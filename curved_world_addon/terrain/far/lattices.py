"""The far-field nodes of one depth, each sampled on a small lattice and ranked for detail."""

from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...warp.stack import WarpStack
from ..heightfield import Heightfield
from ..hierarchy import hierarchy
from ..lod_errors import tier_errors
from .selection import FarTree

_MOST_LATTICE_SAMPLES = 1 << 21
#: Ridges are the skyline, so a summit's error is multiplied by this, and a pit's divided.
_RIDGE_WEIGHT = 3.0


class Lattices:
    """Arrays have the node as their last axis, numbered row by row."""

    def __init__(self, terrain: Heightfield, stack: WarpStack, tree: FarTree, depth: int) -> None:
        self.terrain, self.stack, self.depth = terrain, stack, depth
        size = tree.layout.chunk_cells << depth
        #: Under this layout a node is a chunk.
        self.layout = replace(tree.layout, chunk_cells=size)
        self.shape = tree.counts(depth)[::-1]
        #: (2, node) of (column, row).
        self.indices = np.indices(self.shape).reshape(2, -1)[::-1]
        count = self.indices.shape[1]
        self.side = next((n for n in (32, 16, 8) if n * n * count <= _MOST_LATTICE_SAMPLES), 4)
        self.tables = hierarchy(self.side)

        #: (node, 2) in cells. A node at the map's edge spreads its lattice over what is left.
        self.origins = self.indices.T * size
        self.extents = np.minimum(terrain.grid.cells - self.origins, size)
        fractions = np.indices((self.side + 1,) * 2).reshape(2, -1)[::-1].T / self.side
        #: (sample, node, 2) grid positions.
        self.cells: Floats = self.origins + fractions[:, None] * self.extents
        self.heights = self._ground_heights()

        #: The samples anticlockwise round the border from the south-west corner, and the side
        #: (south, east, north, west) that starts at each.
        along, width = np.arange(self.side), self.side + 1
        last = width * width - 1
        self.ring = np.concatenate(
            [along, self.side + along * width, last - along, last - self.side - along * width]
        )
        self.ring_sides = np.arange(4).repeat(self.side)
        at_edge = [self.origins == 0, self.origins + self.extents == terrain.grid.cells]
        (west, south), (east, north) = ((edge & ~np.array(tree.wraps)).T for edge in at_edge)
        #: (4, node): the sides that have a neighbour.
        self.inner_sides: Bools = ~np.stack([south, east, north, west])

    def _ground_heights(self) -> Floats:
        """(sample, node). Under a hole the ground round it is carried on."""
        heights = self.terrain.surface(self.cells)
        if self.terrain.holes.any():
            known = np.isfinite(self.terrain.height_at(self.terrain.grid.to_logic(self.cells)))
            mixed = np.flatnonzero(known.any(axis=0) & ~known.all(axis=0))
            shape = self.side + 1, self.side + 1, len(mixed)
            state = np.stack([heights * known, known])[..., mixed].reshape(2, *shape)
            while not state[1].all():
                framed = np.pad(state, [(0, 0), (1, 1), (1, 1), (0, 0)])
                near = framed[:, :-2, 1:-1] + framed[:, 2:, 1:-1]
                near += framed[:, 1:-1, :-2] + framed[:, 1:-1, 2:]
                state = np.where(state[1] > 0, state, near / np.maximum(near[1], 1))
            heights[:, mixed] = state[0].reshape(len(heights), -1)
        return heights

    @cached_property
    def hole_shares(self) -> Floats:
        """(triangle, node) for the tiers' triangles and then the half cells: 1 is all hole."""
        holes = self.terrain.holes
        if not holes.any():
            return np.zeros((self.tables.count + len(self.tables.finest_cells), 1))
        shares = holes
        for axis in (0, 1):
            starts = self.cells[:: 1 if axis == 0 else self.side + 1][: self.side + 1, :, axis]
            lines = starts[:, : self.shape[1]] if axis == 0 else starts[:, :: self.shape[1]]
            first = np.floor(lines[:-1].T.ravel()).astype(np.intp)
            # Where the lattice is finer than the cells, reduceat gives the one cell under it.
            widths = np.maximum(np.diff(first, append=holes.shape[1 - axis]), 1)
            sums = np.add.reduceat(shares, first, axis=1 - axis, dtype=np.float32)
            shares = sums / (widths if axis == 0 else widths[:, None])
        by_node = shares.reshape(self.shape[0], self.side, self.shape[1], self.side)
        finest = by_node.transpose(1, 3, 0, 2).reshape(self.side**2, -1)[self.tables.finest_cells]
        tiers = [finest]
        for tier in self.tables.tiers:
            tiers.append(tiers[-1].reshape(2, len(tier.middle), -1).mean(axis=0))
        return np.concatenate([*tiers[1:], finest])

    def _prominence(self) -> Floats:
        """(sample, node): 1 where the ground some way off is all lower, −1 where all higher."""
        width, reach = self.side + 1, max(self.side // 6, 1)
        heights = self.heights.reshape(width, width, -1)
        framed = np.pad(heights, [(reach, reach), (reach, reach), (0, 0)], "edge")
        around = product((0, reach, 2 * reach), repeat=2)
        signs = [np.sign(heights - framed[y : y + width, x : x + width]) for y, x in around]
        return np.sum(signs, axis=0).reshape(self.heights.shape) / 8

    @cached_property
    def errors(self) -> Floats:
        """(sample, node): a mesh needs each sample whose error is above its tolerance."""
        tables, count = self.tables, len(self.origins)
        warped = self.stack.warp(self.terrain.grid.points(self.cells, self.heights))
        channels = np.ascontiguousarray(np.moveaxis(warped, -1, 0))
        own = tier_errors(tables, channels, np.zeros((1, count)), np.inf, len(tables.tiers))
        a, b, _ = tables.corners
        own[:-1] *= (_RIDGE_WEIGHT ** self._prominence())[(a + b) >> 1]
        if self.terrain.holes.any():
            shares = self.hole_shares[: tables.count]
            covered = np.linalg.norm(warped[a] - warped[b], axis=-1) * shares / 4
            own[:-1] = np.where(shares < 1, own[:-1] + covered, 0)

        errors = np.full(self.heights.shape, np.inf)
        for number, tier in enumerate(tables.tiers):
            if number:
                children = errors[tables.tiers[number - 1].middle].reshape(2, -1, count)
                own[tables.span(number)] = np.maximum(
                    own[tables.span(number)], children.max(axis=0)
                )
            errors[tier.middle] = own[tables.split_at[:, tier.middle]].max(axis=0)
        return errors

    def triangle_counts(self, tolerance: float, per_segment: int) -> Ints:
        """(rows, columns), with `per_segment` skirt triangles for each edge of the border."""
        kept = self.errors > tolerance
        on_ring = kept[self.ring]
        skirts = (on_ring & self.inner_sides[self.ring_sides]).sum(axis=0) * per_segment
        surface = 2 * kept.sum(axis=0) - on_ring.sum(axis=0) - 2
        has_ground = self.hole_shares[self.tables.count :].min(axis=0) < 1
        return ((surface + skirts) * has_ground).reshape(self.shape)

    def triangles(self, kept: Bools) -> tuple[Ints, Ints]:
        """The triangles of the meshes with the `kept` samples: each one's node, and corners."""
        corners = np.concatenate([self.tables.corners, self.tables.finest], axis=1)
        drawn = kept[corners[2]] & (self.hole_shares < 1)
        drawn[: self.tables.count] &= ~kept[self.tables.corners[:2].sum(axis=0) >> 1]
        triangle, node = np.nonzero(drawn)
        return node, corners[:, triangle]
