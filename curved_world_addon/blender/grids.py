"""Between heightfields and plain meshes, as arrays.

A mesh is a heightfield when, seen from above, each of its triangles is half a cell of one
rectangular lattice. One triangle gives a first lattice, and least squares over ever wider rings
of vertices refines it, since float32 noise in one edge would add up across a large grid.
"""

import math

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..terrain.heightfield import Grid, Heightfield

_FIT_POINTS = 4096
_OFF_LATTICE = "seen from above, its vertices are not evenly spaced in rows and columns"


class NotAGridError(InputError):
    """Its text completes the sentence "It is not a grid, because ..."."""


def _first_axes(corners: Floats, noise: float) -> Floats:
    """(2, 2) steps of a column and a row, from the legs of one triangle's (3, 2) corners."""
    edges = corners - np.roll(corners, 1, axis=0)
    a, b = edges[np.argsort(np.hypot(*edges.T))[:2]]
    lengths = np.hypot(*a), np.hypot(*b)
    if min(lengths) <= noise or abs(a @ b) > 0.1 * lengths[0] * lengths[1]:
        raise NotAGridError("seen from above, its faces are not rectangles")
    # Columns run along the leg that is nearer to X, so that an unturned grid has no heading.
    if abs(a[0]) / lengths[0] < abs(b[0]) / lengths[1]:
        a, b = b, a
    a = a * np.sign(a[0])
    return np.array([a, b * np.sign(a[0] * b[1] - a[1] * b[0])])


def _fit_lattice(xy: Floats, corners: Floats, noise: float) -> tuple[Floats, Floats]:
    """The (2, 2) axes of the lattice, and the place of its lowest column and row."""
    axes, origin = _first_axes(corners, noise), corners[0]
    distances = np.abs((xy - origin) @ np.linalg.inv(axes)).max(axis=1)
    for reach in (4, 32, 512, math.inf):
        near = xy[distances <= reach]
        spread = np.random.default_rng(0).integers(len(near), size=_FIT_POINTS)
        near = np.concatenate([corners, near[spread]])
        cells = np.rint((near - origin) @ np.linalg.inv(axes))
        design = np.column_stack([cells, np.ones(len(cells))])
        fit = np.linalg.lstsq(design, near - origin, rcond=None)[0]
        axes, origin = fit[:2], origin + fit[2]
    return axes, origin


def _tidy(value: float, slack: float) -> float:
    """The shortest decimal within `slack`: what the author typed, before float32 rounded it."""
    candidates = (round(float(value), digits) + 0.0 for digits in range(12))
    return next((c for c in candidates if abs(c - value) <= slack), float(value))


def _find_grid(xy: Floats, corners: Floats, noise: float) -> tuple[Grid, Ints]:
    """The grid, and the (n, 2) column and row of each point on it."""
    axes, origin = _fit_lattice(xy, corners, noise)
    samples = np.rint((xy - origin) @ np.linalg.inv(axes))
    spacing = np.hypot(*axes.T)
    allowed = 4 * noise + 1e-3 * min(1.0, *spacing)
    if np.abs(samples @ axes + origin - xy).max() > allowed:
        raise NotAGridError(_OFF_LATTICE)
    lowest = samples.min(axis=0)
    samples -= lowest
    origin = origin + lowest @ axes
    cells = samples.max(axis=0)
    reach = np.hypot(*(cells * spacing))
    # The longer side gives the surer heading.
    along = axes[0] if cells[0] * spacing[0] >= cells[1] * spacing[1] else axes[1, ::-1] * (1, -1)
    degrees = _tidy(math.degrees(math.atan2(along[1], along[0])), math.degrees(noise / reach))
    grid = Grid(
        (int(cells[0]), int(cells[1])),
        (_tidy(spacing[0], noise / cells[0]), _tidy(spacing[1], noise / cells[1])),
        (_tidy(origin[0], noise), _tidy(origin[1], noise)),
        math.radians(degrees),
    )
    if np.abs(cells[:, None] * (grid.axes - axes)).max() > allowed:
        raise NotAGridError("it is sheared, so that its rows and columns are not at right angles")
    return grid, samples.astype(np.int32)


def _halves(grid: Grid, samples: Ints, triangles: Ints) -> Bools:
    """(rows, columns, 2, 2): which triangles a cell has, by the corner with the right angle."""
    index = np.zeros(len(triangles), np.int64)
    corner = np.zeros(len(triangles), np.int8)
    for axis in (1, 0):
        a, b, c = (samples[triangles[:, k], axis] for k in range(3))
        low = np.minimum(np.minimum(a, b), c)
        if (np.maximum(np.maximum(a, b), c) - low != 1).any():
            raise NotAGridError("it has walls, or faces of different sizes")
        index = index * grid.cells[axis] + low
        corner = corner * 2 + (a + b + c - 3 * low - 1).astype(np.int8)
    halves = np.zeros((grid.cells[1], grid.cells[0], 2, 2), bool)
    halves.reshape(-1, 4)[index, corner] = True
    if halves.sum() != len(triangles):
        raise NotAGridError("some of its faces lie over others")
    return halves


def heightfield_of(positions: Floats, triangles: Ints, noise: float) -> tuple[Heightfield, int]:
    """The terrain, and how many of its holes are cells that had lost only one triangle.

    `positions` (n, 3) are logic metres, each within `noise` of where it is meant to be.
    """
    if not len(triangles):
        raise NotAGridError("it has no faces")
    used = np.zeros(len(positions), bool)
    used[triangles] = True
    if not used.all():
        positions, triangles = positions[used], (np.cumsum(used) - 1)[triangles]
    if not np.isfinite(positions).all():
        raise NotAGridError("some of its vertices have no finite position")
    try:
        grid, samples = _find_grid(positions[:, :2], positions[triangles[0], :2], noise)
    except np.linalg.LinAlgError as error:
        raise NotAGridError(_OFF_LATTICE) from error
    if math.prod(grid.cells) > 64 * len(triangles) + 1_000_000:
        raise NotAGridError("its faces are scattered far apart")
    halves = _halves(grid, samples, triangles)
    rising = halves[..., 0, 1] | halves[..., 1, 0]
    heights = np.full((grid.cells[1] + 1, grid.cells[0] + 1), np.nan)
    heights[samples[:, 1], samples[:, 0]] = positions[:, 2]
    stacked = np.abs(heights[samples[:, 1], samples[:, 0]] - positions[:, 2]).max() > 1e-3 + noise
    if stacked or (rising & (halves[..., 0, 0] | halves[..., 1, 1])).any():
        raise NotAGridError("some of its faces lie over others, or are torn apart")
    counts = halves.sum(axis=(2, 3), dtype=np.int8)
    holes = counts < 2
    flipped = (rising != _chessboard(grid)) & ~holes
    terrain = Heightfield.from_samples(
        heights, grid.spacing, grid.origin, grid.heading, holes, flipped if flipped.any() else None
    )
    return terrain, int((counts == 1).sum())


def _chessboard(grid: Grid) -> Bools:
    return (np.arange(grid.cells[1]) % 2)[:, None] == np.arange(grid.cells[0]) % 2


def quads_of(terrain: Heightfield) -> tuple[Floats, Ints]:
    """Logic positions (n, 3) and anticlockwise quads (m, 4), with none in the holes.

    Blender splits a quad from its first corner to its third, so each starts on its diagonal.
    """
    rows, columns = terrain.heights.shape
    row, column = np.nonzero(~terrain.holes)
    corners = np.array([0, 1, columns + 1, columns], np.int32)
    quads = np.where(terrain.rising(column, row)[:, None], corners, np.roll(corners, -1))
    quads += (row * columns + column).astype(np.int32)[:, None]
    samples = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
    positions = terrain.grid.points(samples, terrain.heights).reshape(-1, 3)
    if terrain.holes.any():
        used = np.zeros(len(positions), bool)
        used[quads] = True
        return positions[used], (np.cumsum(used, dtype=np.int32) - 1)[quads]
    return positions, quads
