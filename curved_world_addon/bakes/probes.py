"""Where light probes stand.

Floors are found along a vertical line through each node of the lattice. Where that line is in a
solid, or may have missed a tunnel, eight more are tried round it, and the best floor at each
height wins. So a probe steps out of a tree trunk, and a narrow cave still gets its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..formats.probes import OPEN, Stacks
from ..terrain.freeform.indexing import distinct, run_starts
from ..terrain.meshes import Layout
from .tiles import Index

LOWEST = 0.5  # metres from a floor to its first probe
MOST_STOREYS = 16
_HEADROOM = 1.0
_BLACK = 1e-6
#: In steps of the lattice, nearest first.
_TRIES = np.array(sorted(product((0, -1 / 3, 1 / 3), repeat=2), key=lambda at: math.hypot(*at)))
#: From best to worst. A floor is perched if it is the open top of a prop.
_CLEAR, _PERCHED, _ENCLOSED = range(3)


@dataclass(frozen=True)
class Lattice:
    """The nodes at which a zone's stacks of probes stand. Chunks share those on their borders."""

    layout: Layout
    wraps: tuple[bool, bool]
    #: Steps along a whole chunk, by axis.
    steps: tuple[int, int]

    @classmethod
    def at_spacing(cls, layout: Layout, wraps: tuple[bool, bool], spacing: float) -> Lattice:
        columns, rows = (
            max(round(layout.chunk_cells * s / spacing), 1) for s in layout.grid.spacing
        )
        return cls(layout, wraps, (columns, rows))

    @property
    def step_cells(self) -> Floats:
        return np.minimum(self.layout.chunk_cells / np.array(self.steps), self.layout.grid.cells)

    @property
    def spacing(self) -> float:
        """The longer step, in metres."""
        return float((self.step_cells * self.layout.grid.spacing).max())

    @property
    def heights(self) -> list[float]:
        """Metres from a floor to each of its probes."""
        middle = max(self.spacing, 3.0)
        return [LOWEST, middle, 3 * middle]

    def nodes(self, index: Index) -> Floats:
        """(rows, columns, 2) grid positions. A node on a loop's seam is at the map's start."""
        whole, lines = self.layout.chunk_cells, []
        for axis, extent in enumerate(self.layout.chunk_extent(index)):
            count = -(-self.steps[axis] * extent // whole) + 1
            line = index[axis] * whole + np.linspace(0, extent, count)
            lines.append(line % self.layout.grid.cells[axis] if self.wraps[axis] else line)
        return np.stack(np.meshgrid(*lines), axis=-1)

    def on_map(self, cells: Floats) -> Floats:
        size = np.array(self.layout.grid.cells)
        # Just off the grid lines, where a ray could slip between two triangles.
        nudged = cells + np.array([1.3e-3, 0.7e-3])
        return np.where(self.wraps, nudged % size, nudged.clip(1e-3, size - 1e-3))


@dataclass(frozen=True, eq=False)
class Crossings:
    """Where vertical lines pass through surfaces. Each array is (n,), in any order."""

    lines: Ints
    heights: Floats
    faces_up: Bools
    on_prop: Bools

    @classmethod
    def joined(cls, *parts: Crossings) -> Crossings:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


#: Given logic (n, 2), where the vertical lines there cross the terrain and the static props.
Sounder = Callable[[Floats], Crossings]
#: Given logic (n, 3), which are behind the nearest face of a prop.
InsideTest = Callable[[Floats], Bools]

_FLOOR = np.dtype([("node", int), ("rank", int), ("at", float, 3), ("ceiling", float)])


@dataclass(frozen=True, eq=False)
class Sites:
    """The storeys of some stacks, before they are lit."""

    #: Of type `_FLOOR`, by node and then from the lowest. Every node has one.
    floors: NDArray[Any]
    heights: list[float]

    @property
    def points(self) -> Floats:
        """(storeys, levels, 3) in logic space. Those that a ceiling is in the way of stay below."""
        points = self.floors["at"][:, None] + np.outer(self.heights, (0, 0, 1))
        points[..., 2] = np.minimum(points[..., 2], self.floors["ceiling"][:, None] - LOWEST / 2)
        return points

    @property
    def stand_ins(self) -> Ints:
        """(storeys × levels,): for each of `points`, the one whose soft light it takes.

        High under the open sky, soft light changes slowly. There one probe serves a cube that is
        twice as wide as the probe is high.
        """
        points = self.points
        chosen = np.arange(points.size // 3).reshape(points.shape[:2])
        aloft = np.flatnonzero((self.floors["ceiling"] == OPEN) & (self.floors["rank"] < _ENCLOSED))
        for level, height in enumerate(self.heights[1:], 1) if len(aloft) else ():
            cubes = np.floor(points[aloft, level] / (2 * height) + 0.25).astype(np.int64)
            first, numbers = distinct(*cubes.T)
            chosen[aloft, level] = chosen[aloft[first[numbers]], level]
        return chosen.ravel()

    def lit(self, light: Floats) -> Stacks:
        """With `light` (storeys, levels, 6, 3), and without the storeys that prove to be buried.

        Geometry cannot tell a solid from the space under a one-sided roof, but only one is black.
        """
        nodes = self.floors["node"]
        kept = (self.floors["rank"] < _ENCLOSED) | (light[:, 0].max(axis=(1, 2)) > _BLACK)
        kept |= np.bincount(nodes, kept)[nodes] == 0
        floors = self.floors[kept]
        counts = np.bincount(floors["node"])
        return Stacks.of(counts, floors["at"][:, 2], floors["ceiling"], light[kept])


def _floors(nodes: Ints, xy: Floats, sound: Sounder, is_inside: InsideTest) -> NDArray[Any]:
    """Every floor with headroom on the lines at `xy` (n, 2), which serve `nodes` (n,)."""
    found = sound(xy)
    order = np.lexsort((found.heights, found.lines))
    lines, heights, faces_up, on_prop = (column[order] for column in vars(found).values())
    is_top = np.roll(run_starts(lines), -1)
    floors = np.empty(len(lines), _FLOOR)
    floors["node"], floors["at"] = nodes[lines], np.column_stack([xy[lines], heights])
    floors["ceiling"] = np.where(is_top, OPEN, np.roll(heights, -1))
    floors["rank"] = np.where(is_top, on_prop * _PERCHED, np.roll(faces_up, -1) * _ENCLOSED)
    floors = floors[faces_up & (floors["ceiling"] - heights >= _HEADROOM)]
    floors["rank"][is_inside(floors["at"] + (0, 0, LOWEST))] = _ENCLOSED
    return floors


def _best(floors: NDArray[Any]) -> NDArray[Any]:
    """Of each node's floors that share some of their air, the first of the best rank."""
    rest, chosen = floors[np.lexsort((floors["rank"], floors["node"]))], []
    for _ in range(MOST_STOREYS):
        leads = run_starts(rest["node"])
        chosen.append(rest[leads])
        lead = chosen[-1][np.cumsum(leads) - 1]
        rest = rest[(rest["at"][:, 2] >= lead["ceiling"]) | (rest["ceiling"] <= lead["at"][:, 2])]
    return np.concatenate(chosen)


def find_sites(
    lattice: Lattice,
    cells: Floats,
    sound: Sounder,
    is_inside: InsideTest,
    void_heights: Floats,
    has_caves: bool,
) -> Sites:
    """The storeys at nodes `cells` (n, 2). One over no ground stands at its `void_heights` (n,)."""
    grid, nodes = lattice.layout.grid, np.arange(len(cells))

    def floors_at(some: Ints, offsets: Floats) -> NDArray[Any]:
        tried = lattice.on_map(cells[some, None] + offsets * lattice.step_cells).reshape(-1, 2)
        return _floors(some.repeat(len(offsets)), grid.to_logic(tried), sound, is_inside)

    own = floors_at(nodes, _TRIES[:1])
    doubtful = nodes if has_caves else np.setdiff1d(nodes, own["node"][own["rank"] == _CLEAR])
    floors = _best(np.concatenate([own, floors_at(doubtful, _TRIES[1:])]))
    bare = np.setdiff1d(nodes, floors["node"])
    afloat = np.zeros(len(bare), _FLOOR)
    afloat["node"], afloat["ceiling"] = bare, OPEN
    afloat["at"] = grid.points(cells[bare], void_heights[bare])
    floors = np.concatenate([floors, afloat])
    return Sites(floors[np.lexsort((floors["at"][:, 2], floors["node"]))], lattice.heights)
