"""Feels out a zone's floors and solids in logic space, for its light probes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...arrays import Bools, Floats, Ints
from ...bakes.probes import Crossings
from ...props.model import Surface
from ...terrain.freeform.indexing import runs
from ...terrain.freeform.meshes import Mesh

_MOST_CROSSINGS = 64  # of one line through one mesh
_PAST = 2e-3  # metres that a ray goes on after a hit
_BLOCK = 1 << 12  # boxes at a time


def _tree(mesh: Surface | Mesh) -> tuple[Any, Floats]:
    """The mesh's tree, and the point that its float32 coordinates are measured from."""
    origin = mesh.positions[mesh.triangles[0, 0]].astype(np.float64)
    corners, faces = (mesh.positions - origin).tolist(), mesh.triangles.tolist()
    return BVHTree.FromPolygons(corners, faces, all_triangles=True), origin


class Solids:
    """Placed meshes. `numbers` (n,) pick from `meshes`, and `matrices` (n, 3, 4) place them.

    `boxes` (n, 2, 3) hold them. They repeat after each of `periods` (k, 2), round the loops.
    """

    def __init__(
        self,
        meshes: Sequence[Surface | Mesh],
        numbers: Ints,
        matrices: Floats,
        boxes: Floats,
        periods: Floats,
        are_props: bool,
    ) -> None:
        self._numbers, self._matrices, self._boxes = numbers, matrices, boxes
        self._shifts = [np.dot(laps, periods) for laps in product((0, -1, 1), repeat=len(periods))]
        self._are_props = are_props
        self._tree = cache(lambda number: _tree(meshes[number]))

    def _pairs(self, xy: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Some places, the solids whose boxes they are over, and the places as those see them."""
        order = np.argsort(xy[:, 0])
        for shift in self._shifts if len(xy) else ():
            shifted = xy[order] + shift
            low, high = self._boxes[:, 0, :2], self._boxes[:, 1, :2]
            near = np.flatnonzero(((high >= shifted.min(0)) & (low <= shifted.max(0))).all(axis=1))
            for start in range(0, len(near), _BLOCK):
                some = near[start : start + _BLOCK]
                first = np.searchsorted(shifted[:, 0], low[some, 0])
                run, step = runs(np.searchsorted(shifted[:, 0], high[some, 0], "right") - first)
                solids, at = some[run], first[run] + step
                over = (low[solids, 1] <= shifted[at, 1]) & (shifted[at, 1] <= high[solids, 1])
                yield order[at[over]], solids[over], shifted[at[over]]

    def _own(self, solids: Ints, points: Floats) -> Iterator[tuple[int, Any, Floats, Floats]]:
        """Each pair's number and tree, then its point and a metre upward in the tree's space."""
        matrices = self._matrices[solids].astype(np.float64)
        inverses = np.linalg.pinv(matrices[:, :, :3])
        own = np.einsum("nij,nj->ni", inverses, points - matrices[:, :, 3])
        for pair, number in enumerate(self._numbers[solids].tolist()):
            tree, origin = self._tree(number)
            yield pair, tree, own[pair] - origin, inverses[pair, :, 2]

    def crossings(self, xy: Floats) -> Crossings:
        """Of the vertical lines at logic (n, 2)."""
        found = []
        for lines, solids, places in self._pairs(xy):
            starts = np.column_stack([places, self._boxes[solids, 0, 2] - 1])
            for pair, tree, start, up in self._own(solids, starts):
                rise, scale, direction = 0.0, float(up @ up) ** 0.5, up.tolist()
                for _ in range(_MOST_CROSSINGS if scale else 0):
                    _, normal, _, distance = tree.ray_cast((start + rise * up).tolist(), direction)
                    if normal is None:
                        break
                    rise += distance / scale
                    found.append((lines[pair], starts[pair, 2] + rise, normal.dot(direction)))
                    rise += _PAST
        lines, heights, facing = np.array(found, float).reshape(-1, 3).T
        return Crossings(
            lines.astype(int), heights, facing > 0, np.full(len(lines), self._are_props)
        )

    def hold(self, points: Floats) -> Bools:
        """Which of logic (n, 3) are in a solid's box, and behind its nearest face."""
        inside = np.zeros(len(points), bool)
        for rows, solids, places in self._pairs(points[:, :2]):
            z = points[rows, 2]
            level = (self._boxes[solids, 0, 2] < z) & (z < self._boxes[solids, 1, 2])
            asked = rows[level]
            for pair, tree, own, _ in self._own(solids[level], np.column_stack([places, z])[level]):
                nearest, normal, _, distance = tree.find_nearest(own.tolist())
                # Where an edge is nearest, either of its faces may be given.
                if normal is not None and np.dot(own - nearest, normal) < -0.9 * distance:
                    inside[asked[pair]] = True
        return inside
