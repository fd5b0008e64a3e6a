"""A player's way over the flat level, and the place on it that a warped point stands for."""

import numpy as np

from ..arrays import Floats, unit
from ..errors import InputError
from ..terrain.heightfield import Heightfield
from ..warp.stack import WarpStack

_LOOK_AHEAD = 1.5  # metres either way: a walker turns into a corner, and does not snap round it


def distances_along(line: Floats) -> Floats:
    """(n,) lengths from the start of (n, 3) points."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))


def _at(line: Floats, distances: Floats) -> Floats:
    along = distances_along(line)
    return np.stack([np.interp(distances, along, axis) for axis in line.T], axis=-1)


def on_ground(points: Floats, terrain: Heightfield | None) -> Floats:
    """(n, 3) logic points at the ground's height. Where there is no ground they keep their own."""
    heights = terrain.height_at(points[:, :2]) if terrain else points[:, 2]
    return np.column_stack([points[:, :2], np.where(np.isnan(heights), points[:, 2], heights)])


def draped(line: Floats, terrain: Heightfield | None, count: int = 512) -> Floats:
    """The line with its own corners and `count` more points, all `on_ground`."""
    along = distances_along(line)
    return on_ground(_at(line, np.union1d(along, np.linspace(0, along[-1], count))), terrain)


def walk(
    line: Floats, terrain: Heightfield | None, stride: float, most: int
) -> tuple[Floats, Floats]:
    """Logic (n, 3) places of the feet, about `stride` apart, and (n,) headings, 0 along +Y."""
    length = distances_along(line * (1, 1, 0))[-1]
    if length < 1e-3:
        raise InputError("Seen from above, the path has no length. Draw it across the level.")
    path = draped(line, terrain, 4096)
    length = distances_along(path)[-1]
    count = max(round(length / stride), 1) + 1
    if count > most:
        raise InputError(
            f"Walking this path takes {count:,} frames, and the limit is {most:,}. "
            "Raise the speed, or shorten the path."
        )
    stops = np.linspace(0, length, count)
    around = stops + np.array([[-1], [1]]) * min(_LOOK_AHEAD, length / 8)
    is_loop = np.linalg.norm(line[0] - line[-1]) < 1e-3
    behind, ahead = _at(path, around % length if is_loop else around)
    forward = unit(ahead - behind)
    headings = np.unwrap(np.arctan2(-forward[:, 0], forward[:, 1]))
    return on_ground(_at(path, stops), terrain), headings


def ground_point(terrain: Heightfield, stack: WarpStack, warped: Floats, near: Floats) -> Floats:
    """The logic point that is drawn at `warped`, a point on the warped ground.

    Where the level wraps, every lap has such a point. This is the one that has ground at that
    height, and of several, the one nearest the logic point `near`.
    """
    grid = terrain.grid
    cells = np.stack(np.meshgrid(*(np.linspace(0, n, 49) for n in grid.cells)), -1).reshape(-1, 2)
    laps = stack.unwarp(
        np.tile(warped, (len(cells), 1)), grid.points(cells, terrain.surface(cells))
    )
    at = np.clip(grid.to_cells(laps[:, :2]), 0, grid.cells)
    ground = grid.points(at, terrain.surface(at))
    misses = np.linalg.norm(stack.warp(ground) - warped, axis=1)
    has_ground = np.isfinite(terrain.height_at(ground[:, :2]))
    if has_ground.any():
        misses[~has_ground] = np.inf
    tied = laps[misses <= misses.min() + 0.01]
    return tied[np.linalg.norm(tied - near, axis=1).argmin()]
