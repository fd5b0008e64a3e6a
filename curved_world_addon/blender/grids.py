"""Between heightfields and plain meshes, as arrays.

A mesh is a heightfield when, seen from above, each of its triangles is half a cell of one
rectangular lattice. One triangle gives a first lattice, and least squares over ever wider rings
of vertices refines it, since float32 noise in one edge would add up across a large grid.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..terrain.heightfield import MAX_SAMPLES_A_SIDE, Grid, Heightfield

_FIT_POINTS = 4096
_BLOCK = 1 << 14
#: See `_face_table`. Places count south-west, south-east, north-west, north-east.
_RISING, _FALLING, _DOWN = 0b0110, 0b1001, 0b10000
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
    """The (2, 2) axes of the lattice, and the place of one of its samples."""
    axes, origin = _first_axes(corners, noise), corners[0]
    distances = _in_blocks(lambda at: np.maximum(*np.abs(_to_cells(at, axes, origin))), xy)
    for reach in (4, 32, 512, math.inf):
        near = np.flatnonzero(distances <= reach) if reach < math.inf else None
        spread = np.random.default_rng(0).integers(
            len(xy if near is None else near), size=_FIT_POINTS
        )
        points = np.concatenate([corners, xy[spread if near is None else near[spread]]])
        cells = np.rint(_to_cells(points, axes, origin).T)
        design = np.column_stack([cells, np.ones(len(cells))])
        fit = np.linalg.lstsq(design, points - origin, rcond=None)[0]
        axes, origin = fit[:2], origin + fit[2]
    return axes, origin


def _in_blocks(work: Callable[[Any], Any], rows: Any) -> Any:
    """`work` on as many rows at a time as stay in the processor's cache."""
    return np.concatenate([work(rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK)])


def _to_cells(xy: Floats, axes: Floats, origin: Floats) -> Floats:
    """(2, n) of (n, 2)."""
    inverse = np.linalg.inv(axes)
    return inverse[0, :, None] * (xy[:, 0] - origin[0]) + inverse[1, :, None] * (
        xy[:, 1] - origin[1]
    )


def _tidy(value: float, slack: float) -> float:
    """The shortest decimal within `slack`: what the author typed, before float32 rounded it."""
    candidates = (round(float(value), digits) + 0.0 for digits in range(12))
    return next((c for c in candidates if abs(c - value) <= slack), float(value))


def _find_grid(xy: Floats, corners: Floats, noise: float) -> tuple[Grid, Ints]:
    """The grid, and each point's index (n,) among its samples, row by row."""
    axes, origin = _fit_lattice(xy, corners, noise)
    spacing = np.hypot(*axes.T)
    allowed = 4 * noise + 1e-3 * min(1.0, *spacing)

    def snap(points: Floats) -> Ints:
        exact = _to_cells(points, axes, origin)
        nearest = np.rint(exact)
        if (np.abs(exact - nearest).max(axis=1) * spacing).max() > allowed:
            raise NotAGridError(_OFF_LATTICE)
        return nearest.clip(-1e9, 1e9).T.astype(np.int32)

    column, row = _in_blocks(snap, xy).T
    lowest = np.array([column.min(), row.min()])
    origin = origin + lowest @ axes
    cells = np.array([column.max(), row.max()]) - lowest
    if cells.max() >= MAX_SAMPLES_A_SIDE or cells.prod() > 64 * len(xy) + 1_000_000:
        raise NotAGridError("its faces are scattered far apart")
    if not cells.all():
        raise NotAGridError(_OFF_LATTICE)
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
    return grid, (row - int(lowest[1])) * (grid.cells[0] + 1) + (column - int(lowest[0]))


@cache
def _face_table(corners: int) -> Ints:
    """What a face covers, by two bits for each corner's place in its cell, or 0 if it is no part.

    Bit k stands for the half cell with its right angle at place k, and `_DOWN` for facing down.
    """
    table = np.zeros(4**corners, np.uint8)
    for places in permutations(range(4), corners):
        halves = [places[:3], (places[0], *places[2:])][: corners - 2]
        if corners == 3 or places[0] ^ places[2] == 3:
            a, b, c = (complex(place & 1, place >> 1) for place in halves[0])
            down = ((b - a).conjugate() * (c - a)).imag < 0
            bits = sum(1 << (half[0] ^ half[1] ^ half[2] ^ 3) for half in halves)
            table[sum(place << 2 * k for k, place in enumerate(places))] = bits | _DOWN * down
    return table


def _place_faces(grid: Grid, samples: Ints, faces: Ints) -> Ints:
    """(m, 2): each face's cell, row by row, and its entry in `_face_table`."""
    stride = grid.cells[0] + 1
    rows, columns = np.divmod(samples.take(faces.T), stride)
    south, west = rows.min(axis=0), columns.min(axis=0)
    rows -= south
    columns -= west
    places = (2 * rows + columns) << np.arange(0, 2 * len(rows), 2, dtype=np.int32)[:, None]
    covered = _face_table(len(rows)).take(places.sum(axis=0, dtype=np.int32), mode="clip")
    if max(rows.max(), columns.max()) > 1 or not covered.all():
        raise NotAGridError("it has walls, or faces of different sizes")
    return np.stack([south * (stride - 1) + west, covered], axis=1)


@dataclass(frozen=True, eq=False)
class Match:
    """A mesh that is a heightfield, and where its parts lie on the grid."""

    terrain: Heightfield
    #: (n,) each vertex's index among the samples, row by row, or -1 for one that is in no face.
    samples: Ints
    #: (m,) each face's index among the cells.
    cells: Ints
    #: How many holes are cells that had lost only one triangle.
    half_holes: int
    facing_down: int


def match_grid(positions: Floats, faces: Ints, noise: float) -> Match:
    """`positions` (n, 3) are logic metres, each within `noise` of where it is meant to be.

    `faces` are triangles (m, 3), or quads (m, 4) that split from their first corner to their third.
    """
    if not len(faces):
        raise NotAGridError("it has no faces")
    first = positions[faces[0, :3], :2]
    used = np.zeros(len(positions), bool)
    for at in range(0, len(faces), _BLOCK):
        used[faces[at : at + _BLOCK].ravel().astype(np.intp)] = True
    kept = slice(None) if used.all() else used
    positions, samples = positions[kept], np.full(len(used), -1, np.int32)
    if not np.isfinite(positions.sum()):
        raise NotAGridError("some of its vertices have no finite position")
    try:
        grid, samples[kept] = _find_grid(positions[:, :2], first, noise)
    except np.linalg.LinAlgError as error:
        raise NotAGridError(_OFF_LATTICE) from error
    cells, covered = _in_blocks(partial(_place_faces, grid, samples), faces).T
    halves = np.zeros(grid.cells[::-1], np.uint8)
    np.add.at(halves.reshape(-1), cells, (covered & 15).astype(np.uint8))
    heights = np.full((grid.cells[1] + 1, grid.cells[0] + 1), np.nan)
    heights.reshape(-1)[samples[kept]] = positions[:, 2]
    gaps = heights.take(samples[kept])
    gaps -= positions[:, 2]
    counts = np.zeros(256, np.int8)
    counts[[1, 2, 4, 8]], counts[[_RISING, _FALLING]] = 1, 2
    counts = counts[halves]
    if counts.sum() != len(faces) * (faces.shape[1] - 2) or np.ptp(gaps) > 1e-3 + noise:
        raise NotAGridError("some of its faces lie over others, or are torn apart")
    holes = counts < 2
    flipped = ((halves == _RISING) != _chessboard(grid)) & ~holes
    terrain = Heightfield.from_samples(
        heights, grid.spacing, grid.origin, grid.heading, holes, flipped if flipped.any() else None
    )
    half_holes, down = np.count_nonzero(counts == 1), np.count_nonzero(covered & _DOWN)
    return Match(terrain, samples, cells, int(half_holes), int(down))


def _chessboard(grid: Grid) -> Bools:
    return (np.arange(grid.cells[1]) % 2)[:, None] == np.arange(grid.cells[0]) % 2


class Quads(NamedTuple):
    """A mesh as Blender stores it."""

    #: (n, 3) float32.
    positions: Floats
    #: (e, 2) vertices.
    edges: Ints
    #: (m, 4) vertices, anticlockwise, and the edge from each to the next.
    corners: Ints
    corner_edges: Ints


def quads_of(terrain: Heightfield, metres_per_unit: float = 1.0) -> Quads:
    """With no faces in the holes.

    Blender splits a quad from its first corner to its third, so each starts on its diagonal.
    """
    grid, (rows, columns) = terrain.grid, terrain.heights.shape
    positions = np.empty((rows, columns, 3), np.float32)
    for axis in (0, 1):
        across = np.arange(columns) * grid.axes[0, axis] + grid.origin[axis]
        up = np.arange(rows)[:, None] * grid.axes[1, axis]
        positions[..., axis] = across / metres_per_unit + up / metres_per_unit
    positions[..., 2] = terrain.heights / metres_per_unit

    vertices = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    edges = np.empty((2 * rows * columns - rows - columns, 2), np.int32)
    eastward, northward = np.split(np.arange(len(edges), dtype=np.int32), [rows * (columns - 1)])
    for part, starts, step in (
        (edges[: len(eastward)], vertices[:, :-1], 1),
        (edges[len(eastward) :], vertices[:-1], columns),
    ):
        part[:, 0] = starts.ravel()
        part[:, 1] = part[:, 0] + step
    eastward, northward = eastward.reshape(rows, -1), northward.reshape(-1, columns)
    rising = _chessboard(grid) if terrain.flipped is None else _chessboard(grid) ^ terrain.flipped

    def ring(*sides: Ints) -> Ints:
        quads = np.empty((rows - 1, columns - 1, 4), np.int32)
        for k, side in enumerate(sides):
            quads[..., k] = np.where(rising, side, sides[(k + 1) % 4])
        return quads[~terrain.holes] if terrain.holes.any() else quads.reshape(-1, 4)

    corners = ring(vertices[:-1, :-1], vertices[:-1, 1:], vertices[1:, 1:], vertices[1:, :-1])
    corner_edges = ring(eastward[:-1], northward[:, 1:], eastward[1:], northward[:, :-1])
    if not terrain.holes.any():
        return Quads(positions.reshape(-1, 3), edges, corners, corner_edges)
    used, used_edges = terrain.has_ground_at_samples.ravel(), np.zeros(len(edges), bool)
    used_edges[corner_edges] = True
    numbers, edge_numbers = (np.cumsum(kept, dtype=np.int32) - 1 for kept in (used, used_edges))
    return Quads(
        positions.reshape(-1, 3)[used],
        numbers[edges[used_edges]],
        numbers[corners],
        edge_numbers[corner_edges],
    )
