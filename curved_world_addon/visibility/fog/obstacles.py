"""Which cells obstacles block.

Each cell is a box, from a little under its ground to over head height. It is blocked if a triangle
meets that box (by separating axes, after Akenine-Möller), or if it is walled in under a solid.
A mesh is tried in layers from the bottom up, so most of a tree is never placed at all.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...terrain.heightfield import Grid
from .marks import Obstacle
from .raster import SLACK, Wraps, touched

#: Metres over and under a cell's ground between which an obstacle blocks it.
HEADROOM, FOOTING = 2.5, 0.5
MAX_TOUCHES = 500_000_000
_BLOCK = 1 << 15  # triangles placed at a time
_FIRST_LAYER = 16


def _meets(corners: Floats, half_height: Floats) -> Bools:
    """Whether triangles meet boxes round the origin, which they do seen from above."""
    half = [0.5 + SLACK, 0.5 + SLACK, half_height]
    edges = corners[:, [1, 2, 0]] - corners
    normal = np.cross(edges[:, 0], edges[:, 1], axis=0)
    reach = sum(np.abs(part) * size for part, size in zip(normal, half, strict=True))
    meets: Bools = np.abs((normal * corners[:, 0]).sum(axis=0)) <= reach
    for axis, edge in product((0, 1), range(3)):
        run, rise = edges[axis, edge], edges[2, edge]
        along = corners[axis] * rise - corners[2] * run
        reach = half[axis] * np.abs(rise) + half_height * np.abs(run)
        meets &= (along.min(axis=0) <= reach) & (along.max(axis=0) >= -reach)
    return meets


def _facing_over(corners: Floats, height: Floats) -> Ints:
    """1 or -1 where a triangle passes over (0, 0, `height`) facing up or down, and else 0."""
    x, y, z = corners
    weights = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
    facing = (weights > 0).all(axis=0).astype(np.int32) - (weights < 0).all(axis=0)
    return np.where(facing * (weights * (z - height)).sum(axis=0) > 0, facing, 0)


def _spread(marked: Bools, within: Bools) -> Bools:
    """`marked`, grown along each row's runs of `within`."""
    starts = within.copy()
    starts[:, 1:] &= ~within[:, :-1]
    runs = starts.cumsum(dtype=np.int32).reshape(within.shape) * within
    reached = np.zeros(runs.max() + 1, bool)
    reached[runs[marked]] = True
    return within & reached[runs]


class Blocker:
    """Gathers obstacles over ground whose cells are (rows, columns) from `low` to `high`."""

    def __init__(self, grid: Grid, wraps: Wraps, low: Floats, high: Floats) -> None:
        self._grid, self._wraps, self._shape = grid, wraps, low.shape
        self._floor, self._ceiling = (low - FOOTING).ravel(), (high + HEADROOM).ravel()
        self._blocked = np.zeros(low.size, bool)
        #: The winding number of each cell's middle, counted upward.
        self._winding = np.zeros(low.size, np.int32)
        #: By the cell to its north-east: the crossings of grid lines that a vertex lies on.
        self._crossings = np.zeros(low.size, bool)
        self._touches = 0

    def _cell(self, column: Ints, row: Ints) -> Ints:
        rows, columns = self._shape
        return row % rows * columns + column % columns

    @cached_property
    def _ceilings(self) -> list[Floats]:
        """The highest ceiling in blocks of 1, 2, 4 and more cells a side."""
        levels = [self._ceiling.reshape(self._shape)]
        while levels[-1].size > 1:
            even = np.pad(levels[-1], [(0, count % 2) for count in levels[-1].shape], "edge")
            halved = np.maximum(even[::2], even[1::2])
            levels.append(np.maximum(halved[:, ::2], halved[:, 1::2]))
        return levels

    def _survey(self, matrices: Floats, points: Floats) -> tuple[Bools, Bools, Floats]:
        """For copies of the box round `points`: whether each is low enough to block, whether all
        its cells are blocked already, and its (2, k, 2) least and greatest column and row."""
        least, most = points.min(axis=0), points.max(axis=0)
        middle = matrices[:, :, :3] @ ((least + most) / 2) + matrices[:, :, 3]
        half = np.abs(matrices[:, :, :3]) @ ((most - least) / 2)
        bounds = np.floor([middle - half - SLACK, middle + half + SLACK])[..., :2]
        counts = np.array(self._grid.cells)
        on_map = (((bounds[1] >= 0) & (bounds[0] < counts)) | self._wraps).all(axis=1)
        laps = bounds // counts * self._wraps
        inside = (bounds - laps * counts).clip(0, counts - 1)
        whole = np.array([0 * counts, counts - 1])[:, None]
        inside = np.where(laps[0] == laps[1], inside, whole).astype(np.intp)
        extent = (inside[1] - inside[0]).max(axis=1)
        levels = np.ceil(np.log2(np.maximum(extent, 1))).astype(np.intp)
        ceiling = np.empty(len(matrices))
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            x, y = (inside[:, levels == level] >> level).transpose(2, 0, 1)
            ceiling[levels == level] = self._ceilings[level][y[:, None], x].max(axis=(0, 1))
        x, y = inside.transpose(2, 0, 1)
        done = (extent <= 1) & self._blocked.reshape(self._shape)[y[:, None], x].all(axis=(0, 1))
        return on_map & (middle[:, 2] - half[:, 2] <= ceiling), done, bounds

    def _placed(self, matrices: Floats, triangles: Floats) -> Iterator[Floats]:
        """Blocks of corners. Mirrored copies still face outward."""
        mirrors = np.linalg.det(matrices[:, :, :3]) < 0
        for copies, order in ((matrices[~mirrors], 1), (matrices[mirrors], -1)):
            for start in range(0, len(triangles) if len(copies) else 0, _BLOCK):
                some = triangles[start : start + _BLOCK, ::order]
                points = np.dstack([some, np.ones((len(some), 3))]).transpose(1, 0, 2)
                for part in np.array_split(copies, -(-len(copies) * len(some) // _BLOCK)):
                    yield (points.reshape(-1, 4) @ part.transpose(1, 2, 0)).reshape(3, 3, -1)

    def _touched(self, corners: Floats) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        for face, column, row in touched(corners, self._grid, self._wraps):
            self._touches += len(face)
            if self._touches > MAX_TOUCHES:
                raise InputError(
                    f"The obstacles' triangles cover more than {MAX_TOUCHES:,} fog cells between "
                    "them. Mark fewer or simpler objects, or raise fog_cell."
                )
            yield face, column, row, self._cell(column, row)

    def add_faces(self, corners: Floats) -> None:
        """Blocks the cells that triangles meet. `corners` are as in `raster`."""
        on_line = np.abs(corners[:2] - np.rint(corners[:2])) <= SLACK
        column, row = np.rint(corners[:2, on_line[0] & on_line[1]]).astype(np.intp)
        self._crossings[self._cell(column, row)] = True
        bottom, top = corners[2].min(axis=0), corners[2].max(axis=0)
        for face, column, row, cell in self._touched(corners):
            floor, ceiling, low, high = (
                self._floor[cell],
                self._ceiling[cell],
                bottom[face],
                top[face],
            )
            self._blocked[cell[(low >= floor) & (high <= ceiling)]] = True
            doubt = np.flatnonzero((low <= ceiling) & (high >= floor) & ~self._blocked[cell])
            floor, ceiling = floor[doubt].astype(float), ceiling[doubt]
            middles = np.array([column[doubt] + 0.5, row[doubt] + 0.5, (floor + ceiling) / 2])
            about = corners.take(face[doubt], axis=2) - middles[:, None]
            self._blocked[cell[doubt[_meets(about, (ceiling - floor) / 2)]]] = True

    def _add_roofs(self, corners: Floats) -> None:
        over = np.ones(corners.shape[2], bool)
        for axis in (0, 1):  # most small triangles pass over no cell's middle
            low, high = corners[axis].min(axis=0) - 0.5, corners[axis].max(axis=0) - 0.5
            over &= np.floor(high + SLACK) >= low - SLACK
        corners = corners.compress(over, axis=2)
        for face, column, row, cell in self._touched(corners):
            free = np.flatnonzero(~self._blocked[cell])
            about, cell = corners.take(face[free], axis=2), cell[free]
            # Slightly off the middle, so as to be on no edge that an author would draw.
            about[0] -= column[free] + 0.5 + SLACK / np.pi
            about[1] -= row[free] + 0.5 + SLACK / np.e
            np.add.at(self._winding, cell, _facing_over(about, self._ceiling[cell]))

    def add(self, obstacle: Obstacle, fills: bool = True) -> None:
        """Unless it `fills`, only its faces block, and not what is inside them."""
        grid, matrices = self._grid, obstacle.matrices.astype(np.float64)
        matrices[:, :2, 3] -= grid.origin
        matrices[:, :2] = grid.axes / np.square(grid.spacing)[:, None] @ matrices[:, :2]
        triangles = obstacle.positions.astype(np.float64)[obstacle.triangles]
        triangles = triangles[np.argsort(triangles[..., 2].min(axis=1), kind="stable")]
        least, most = np.full((2, len(matrices), 2), np.inf) * np.array([1, -1])[:, None, None]
        start = 0
        while start < len(triangles) and len(matrices):
            stop = start + max(start // 2, _FIRST_LAYER, _BLOCK // len(matrices))
            is_low, is_done, bounds = self._survey(matrices, triangles[start:stop].reshape(-1, 3))
            for corners in self._placed(matrices[is_low & ~is_done], triangles[start:stop]):
                self.add_faces(corners)
            least[is_low] = np.minimum(least, bounds[0])[is_low]
            most[is_low] = np.maximum(most, bounds[1])[is_low]
            start = stop
        may_enclose = fills & (most - least >= 2).all(axis=1)
        for corners in self._placed(matrices[may_enclose], triangles):
            self._add_roofs(corners)

    def _beside(self, cells: Bools, axis: int, step: int) -> Bools:
        """The value of the cell `step` back along an axis of the grid: False off the map."""
        moved = np.roll(cells, step, axis=1 - axis)
        if not self._wraps[axis]:
            (moved if axis else moved.T)[min(step, 0)] = False
        return moved

    def _walled_in(self, blocked: Bools) -> Bools:
        """The cells under a solid's top that no path joins to open ground."""
        roofed = (self._winding.reshape(self._shape) != 0) & ~blocked
        reached, count = ~(roofed | blocked), -1
        while roofed.any() and count != (count := np.count_nonzero(reached)):
            near = reached.copy()  # diagonal steps count, as they do for sight
            for axis in (0, 1):
                near |= self._beside(near, axis, 1) | self._beside(near, axis, -1)
            reached |= near & roofed
            reached |= _spread(reached, roofed)
            reached |= _spread(reached.T, np.ascontiguousarray(roofed.T)).T
        return roofed & ~reached

    def result(self) -> Bools:
        blocked = self._blocked.reshape(self._shape)
        # Two faces that meet exactly on a crossing may have taken only opposite cells there.
        west, south = (self._beside(blocked, axis, 1) for axis in (0, 1))
        opposite = (blocked == self._beside(west, 1, 1)) & (west == south) & (blocked != west)
        gaps = opposite & self._crossings.reshape(self._shape)
        for axis in (0, 1):
            gaps |= self._beside(gaps, axis, -1)
        blocked = blocked | gaps
        return blocked | self._walled_in(blocked)
