"""A terrain as heights on a regular grid.

Grid space counts cells: (column, row), with row 0 in the south. Between its samples the surface is
two flat triangles a cell. The diagonals alternate like a chessboard, as a right-triangle hierarchy
has them: that of cell (0, 0) rises from south-west to north-east.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints, as_points
from ..errors import InputError

MAX_SAMPLES_A_SIDE = 32_769
MAX_HEIGHT = 1e6  # metres either side of zero


@dataclass(frozen=True)
class Grid:
    """Where the samples lie in logic space."""

    #: (columns, rows) of cells; there is one more sample each way.
    cells: tuple[int, int]
    spacing: tuple[float, float] = (1.0, 1.0)
    origin: tuple[float, float] = (0.0, 0.0)
    #: Radians anticlockwise from +X to the direction in which columns count up.
    heading: float = 0.0

    def __post_init__(self) -> None:
        columns, rows = (count + 1 for count in self.cells)
        if not 2 <= min(columns, rows) <= max(columns, rows) <= MAX_SAMPLES_A_SIDE:
            raise InputError(
                f"The terrain has {columns:,} × {rows:,} samples, but each side must have from 2 "
                f"to {MAX_SAMPLES_A_SIDE:,}. Resize it, or split it into zones."
            )

    @cached_property
    def axes(self) -> Floats:
        """(2, 2): the logic step of one column, and of one row."""
        cosine, sine = np.round([np.cos(self.heading), np.sin(self.heading)], 15)
        return np.array([[cosine, sine], [-sine, cosine]]) * np.array(self.spacing)[:, None]

    @property
    def size(self) -> tuple[float, float]:
        """Metres along the columns' and the rows' directions."""
        return self.cells[0] * self.spacing[0], self.cells[1] * self.spacing[1]

    @property
    def uv_matrix(self) -> Floats:
        """(2, 3) from logic (x, y, 1) to (u, v), which run from 0 to 1 over the grid."""
        steps = self.axes / np.multiply(self.spacing, self.size)[:, None]
        return np.column_stack([steps, -steps @ self.origin]) + 0.0

    def to_logic(self, cells: ArrayLike) -> Floats:
        """Logic (..., 2) of grid positions (..., 2)."""
        at = as_points(cells, 2)
        return at[..., :1] * self.axes[0] + at[..., 1:] * self.axes[1] + self.origin

    def to_cells(self, logic_xy: ArrayLike) -> Floats:
        """Grid positions (..., 2) of logic (..., 2)."""
        offset = as_points(logic_xy, 2) - self.origin
        inverse = self.axes / np.square(self.spacing)[:, None]
        return offset[..., :1] * inverse[:, 0] + offset[..., 1:] * inverse[:, 1]

    def points(self, cells: ArrayLike, heights: ArrayLike) -> Floats:
        """Logic (..., 3) of grid positions (..., 2) at `heights` (...), which broadcast."""
        xy = self.to_logic(cells)
        return np.stack(np.broadcast_arrays(xy[..., 0], xy[..., 1], heights), axis=-1)


@dataclass(frozen=True, eq=False)
class Heightfield:
    """The source surface."""

    grid: Grid
    #: (rows + 1, columns + 1) logic heights in metres, all finite, also under holes.
    heights: Floats
    #: (rows, columns): cells with no ground.
    holes: Bools
    #: (rows, columns): cells whose diagonal runs against the chessboard, if there are any.
    flipped: Bools | None = None
    #: Whether the last column, and the last row, of samples is drawn where the first is.
    wraps: tuple[bool, bool] = (False, False)

    @classmethod
    def from_samples(
        cls,
        heights: Floats,
        spacing: tuple[float, float] = (1.0, 1.0),
        origin: tuple[float, float] = (0.0, 0.0),
        heading: float = 0.0,
        holes: Bools | None = None,
        flipped: Bools | None = None,
    ) -> Heightfield:
        """From heights with row 0 in the south. A NaN makes holes of the cells that touch it."""
        grid = Grid((heights.shape[1] - 1, heights.shape[0] - 1), spacing, origin, heading)
        heights = np.ascontiguousarray(heights, np.float64)
        voids = ~np.isfinite(heights)
        holes = cells_touching(voids) if holes is None else holes | cells_touching(voids)
        if holes.all():
            raise InputError("The terrain has no ground: every cell is a hole or touches a void.")
        if voids.any():
            heights = np.where(voids, np.mean(heights, where=~voids), heights)
        extreme = max(heights.max(), -heights.min())
        if extreme > MAX_HEIGHT:
            raise InputError(
                f"The terrain reaches {extreme:.3g} m, past the limit of {MAX_HEIGHT:,.0f} m. "
                "Check its scale and the height_range setting."
            )
        return cls(grid, heights, holes, flipped)

    @cached_property
    def has_ground_at_samples(self) -> Bools:
        """(rows + 1, columns + 1): the samples that are a corner of a cell with ground."""
        return samples_touching(~self.holes)

    def seam_steps(self, axis: int) -> Floats:
        """The last column's (axis 0) or row's heights less the first's; 0 beside a hole."""
        ground = self.has_ground_at_samples.take([0, -1], axis=1 - axis).all(axis=1 - axis)
        first, last = (self.heights.take(end, axis=1 - axis) for end in (0, -1))
        return np.where(ground, last - first, 0)

    def rising(self, column: Ints, row: Ints) -> Bools:
        """Whether each cell's diagonal runs from south-west to north-east."""
        even: Bools = (column + row) % 2 == 0
        return even if self.flipped is None else even ^ self.flipped[row, column]

    def cell_of(self, cells: Floats) -> tuple[Ints, Ints]:
        """The (column, row) of the cell at each grid position, or of the nearest one."""
        columns, rows = self.grid.cells
        column = np.clip(cells[..., 0], 0, columns - 1).astype(np.intp)
        return column, np.clip(cells[..., 1], 0, rows - 1).astype(np.intp)

    def surface(self, cells: Floats) -> Floats:
        """Heights (...) at grid positions (..., 2) on the map, holes ignored."""
        column, row = self.cell_of(cells)
        # Mirror the cells whose diagonal falls, so that one formula serves both kinds.
        rising = self.rising(column, row)
        near, far = column + ~rising, column + rising
        u, v = np.abs(cells[..., 0] - near), cells[..., 1] - row
        start, stop = self.heights[row, near], self.heights[row + 1, far]
        corner = self.heights[row + (v > u), np.where(v > u, near, far)]
        return start + (corner - start) * np.maximum(u, v) + (stop - corner) * np.minimum(u, v)

    def height_at(self, logic_xy: ArrayLike) -> Floats:
        """Heights (...) at logic (..., 2): NaN in a hole or off the map. A rim is ground."""
        slack = 1e-6  # of a cell, for positions that were rounded on their way here
        cells = self.grid.to_cells(logic_xy)
        on_map = ((cells >= -slack) & (cells <= np.add(self.grid.cells, slack))).all(axis=-1)
        cells = np.clip(np.where(on_map[..., None], cells, 0), 0, self.grid.cells)
        column, row = self.cell_of(cells)
        in_hole = np.array(self.holes[row, column])
        if in_hole.any():
            doubtful = cells[in_hole]
            enclosed = np.ones(len(doubtful), bool)
            for nudge in ((-slack, -slack), (-slack, slack), (slack, -slack), (slack, slack)):
                column, row = self.cell_of(doubtful + nudge)
                enclosed &= self.holes[row, column]
            in_hole[in_hole.copy()] = enclosed
        return np.where(on_map & ~in_hole, self.surface(cells), np.nan)

    def halved(self) -> Heightfield:
        """The same surface, with each cell cut in four. Either diagonal lies on the chessboard."""
        (columns, rows), (across, along) = self.grid.cells, self.grid.spacing
        grid = replace(self.grid, cells=(2 * columns, 2 * rows), spacing=(across / 2, along / 2))
        lines = (np.arange(count + 1) / 2 for count in grid.cells)
        heights = self.surface(np.stack(np.meshgrid(*lines), axis=-1))
        return Heightfield(grid, heights, self.holes.repeat(2, 0).repeat(2, 1), None, self.wraps)


def cells_touching(samples: Bools) -> Bools:
    """(rows, columns): the cells with a corner among the marked samples."""
    across = samples[:, :-1] | samples[:, 1:]
    return across[:-1] | across[1:]


def samples_touching(cells: Bools) -> Bools:
    """(rows + 1, columns + 1): the samples at a corner of a marked cell."""
    return cells_touching(np.pad(cells, 1))
