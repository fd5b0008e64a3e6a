"""What a zone's author marked for the fog and the PVS, as plain data in metres and logic space."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, as_points
from ...errors import InputError
from ...props.model import require_at_most
from .viewers import Viewer

MAX_VIEWERS = 100_000
MAX_OBSTACLE_TRIANGLES = 1_000_000_000  # counting every copy
MAX_AREA_TRIANGLES = 5_000_000
_FARTHEST = 1e9  # metres
_DISC_SIDES = 48


def _require_finite(values: Floats, name: str) -> None:
    if not np.abs(values).max(initial=0) < _FARTHEST:
        raise InputError(f"{name} has NaN, infinity or a huge number in it. Repair or unmark it.")


@dataclass(frozen=True, eq=False)
class Obstacle:
    """Copies of a mesh that blocks sight. It may be open, and its triangles may have no area."""

    #: (n, 3) in its own space.
    positions: Floats
    #: (m, 3) indices of `positions`, anticlockwise seen from outside.
    triangles: Ints
    #: (k, 3, 4) from its own space to logic space.
    matrices: Floats = field(default_factory=lambda: np.eye(4)[None, :3])

    def __post_init__(self) -> None:
        for name, tail in (("positions", (3,)), ("triangles", (3,)), ("matrices", (3, 4))):
            array = np.asarray(getattr(self, name))
            if array.shape[1:] != tail:
                raise InputError(
                    f"An obstacle's {name} must be a list of shape {tail}, not {array.shape}."
                )
            _require_finite(array, "An obstacle")
            object.__setattr__(self, name, array)
        indices, count = self.triangles, len(self.positions)
        if indices.dtype.kind not in "iu" or ((indices < 0) | (indices >= count)).any():
            raise InputError(
                f"An obstacle's triangles must be whole numbers from 0 to {count - 1}."
            )

    @classmethod
    def wall(cls, points: ArrayLike) -> Obstacle:
        """A wall of no thickness and any height, along the logic line through `points` (n, 2)."""
        xy = as_points(points, 2).reshape(-1, 2)
        return cls.walls(np.stack([xy[:-1], xy[1:]], axis=1))

    @classmethod
    def walls(cls, segments: Floats) -> Obstacle:
        """As `wall`, for (n, 2, 2) separate segments."""
        corners = np.empty((len(segments), 4, 3))
        corners[..., :2], corners[..., 2] = segments[:, [0, 1, 1, 0]], (-1e6, -1e6, 1e6, 1e6)
        triangles = 4 * np.arange(len(segments))[:, None, None] + np.array([[0, 1, 2], [0, 2, 3]])
        return cls(corners.reshape(-1, 3), triangles.reshape(-1, 3))


@dataclass(frozen=True, eq=False)
class Sight:
    #: In metres and logic space.
    viewers: tuple[Viewer, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    #: (n, 3, 3) logic triangles over the ground that starts explored.
    explored: Floats | None = None
    #: (n, 3, 3) logic triangles over the ground that the player can reach. None means anywhere.
    walkable: Floats | None = None

    def __post_init__(self) -> None:
        require_at_most(MAX_VIEWERS, len(self.viewers), "viewers")
        count = sum(len(part.triangles) * len(part.matrices) for part in self.obstacles)
        require_at_most(MAX_OBSTACLE_TRIANGLES, count, "triangles in obstacles")
        for name in ("explored", "walkable"):
            if getattr(self, name) is None:
                continue
            area = np.asarray(getattr(self, name), np.float64)
            if area.shape[1:] != (3, 3):
                raise InputError(f"The {name} area must have shape (n, 3, 3), not {area.shape}.")
            require_at_most(MAX_AREA_TRIANGLES, len(area), f"triangles in {name} areas")
            _require_finite(area, f"The {name} area")
            object.__setattr__(self, name, area)


def disc(radius: float, sides: int = _DISC_SIDES) -> Floats:
    """(sides, 3, 3) level triangles round the origin."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    rim = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1)


def strips(segments: Floats, width: float) -> Floats:
    """(m, 3, 3) triangles of a strip with round ends along each of `segments` (n, 2, 3)."""
    require_at_most(MAX_AREA_TRIANGLES, 34 * len(segments), "triangles in a curve's strip")
    start, stop = segments[:, 0], segments[:, 1]
    heading = np.arctan2(*(stop - start).T[1::-1])
    side = width / 2 * np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading])
    quads = np.stack([start - side, stop - side, stop + side, start + side], axis=1)
    joints = np.unique(segments.reshape(-1, 3), axis=0)[:, None, None] + disc(width / 2, 16)
    return np.concatenate([quads[:, :3], quads[:, [0, 2, 3]], joints.reshape(-1, 3, 3)])


def trail(points: ArrayLike, width: float) -> Floats:
    """(m, 3, 3) triangles of an area `width` wide along the line through logic `points` (n, 3)."""
    line = as_points(points).reshape(-1, 3)
    return strips(np.stack([line, np.concatenate([line[1:], line[-1:]])], axis=1), width)
