"""Viewers in logic space, each with its own shape, and the cells that they see together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bools
from ...errors import InputError
from .footprints import FARTHEST, ONE
from .sight import as_grid, look
from .sight_sweep import height_steps

SHAPES = ("circle", "cone", "rectangle")
_HIGHEST_EYE = 1e6
_UNBOUNDED = 2**62


@dataclass(frozen=True)
class Viewer:
    """Someone who sees. Lengths are logic metres, and angles are radians."""

    position: tuple[float, float]  # logic x and y
    radius: float  # how far it sees; a rectangle's length, from the viewer forwards
    eye_height: float = 1.7  # over the ground of its cell
    shape: str = "circle"  # one of SHAPES
    heading: float = 0.0  # anticlockwise from +x
    angle: float = math.pi / 2  # a cone's whole opening
    width: float = 0.0  # a rectangle's whole width

    def __post_init__(self) -> None:
        if self.shape not in SHAPES:
            raise InputError(f"A viewer's shape is one of {', '.join(SHAPES)}, not {self.shape!r}.")
        if len(self.position) != 2:
            raise InputError(f"A viewer's position is (x, y), but got {self.position}.")
        for name in "radius", "eye_height", "angle", "width":
            if not (value := getattr(self, name)) >= 0:
                raise InputError(f"A viewer's {name} must be 0 or more, but it is {value}.")
        if not math.isfinite(self.heading):
            raise InputError(f"A viewer's heading must be finite, but it is {self.heading}.")


def seen(
    blocked: ArrayLike,
    viewers: Iterable[Viewer],
    heights: ArrayLike | None = None,
    wraps: tuple[bool, bool] = (False, False),
    *,
    cell: tuple[float, float] = (1.0, 1.0),
    origin: tuple[float, float] = (0.0, 0.0),
) -> Bools:
    """The cells that any viewer sees, as a grid like `blocked` (rows along y, columns along x).

    With `heights`, the ground of each cell in metres or NaN in a hole, hills block sight too.
    `wraps` says whether x and y are closed loops, `cell` is a cell's size along them, and `origin`
    is the logic position of the first cell's low corner.
    """
    walls, viewers = as_grid(blocked, "obstacles").astype(bool, copy=False), list(viewers)
    if not (0 < cell[0] < math.inf and 1 / 256 <= cell[1] / cell[0] <= 256):
        raise InputError(f"A cell's sides must be positive and roughly equal, but they are {cell}.")
    hills = None
    if heights is not None:
        ground = as_grid(heights, "heights")
        if ground.shape != walls.shape:
            raise InputError(
                f"The heights have shape {ground.shape}, but the obstacles have {walls.shape}."
            )
        eyes = np.array([min(viewer.eye_height, _HIGHEST_EYE) for viewer in viewers])
        hills = ground, height_steps(eyes).astype(np.int64)

    places = (np.array([viewer.position for viewer in viewers]).reshape(-1, 2) - origin) / cell
    outlines = [_outline(viewer, cell[0]) for viewer in viewers]
    reaches = np.array([reach for reach, _ in outlines])
    numbers = np.array([numbers for _, numbers in outlines], np.int64).reshape(-1, 7)
    return look(
        walls, places, reaches, numbers[:, 0], numbers[:, 1:],
        row_step=_fixed(cell[1] / cell[0]), wraps=wraps, hills=hills,
    )  # fmt: skip


def _fixed(value: float) -> int:
    """`value` in ONEths, to the nearest. Lengths past any cell in sight are cut short."""
    return math.floor(min(value, 2 * FARTHEST) * ONE + 0.5)


def _outline(viewer: Viewer, cell_width: float) -> tuple[float, tuple[int, ...]]:
    """A bound on its reach in cell widths; and its limit and beam, as `Footprints` has them."""
    reach = viewer.radius / cell_width
    radius = _fixed(reach)
    ahead = _fixed(math.cos(viewer.heading)), _fixed(math.sin(viewer.heading))
    if viewer.shape == "rectangle":
        half = viewer.width / 2 / cell_width
        beam = (*ahead, 0, ONE, radius * ONE, _fixed(half) * ONE)
        # A rounded heading may be a little short, which makes the rectangle as much larger.
        return (math.hypot(reach, half) + 1 / ONE) * (1 + 1 / ONE), (_UNBOUNDED, *beam)
    beam = (0, 0, 0, 0, 0, 0)
    if viewer.shape == "cone" and viewer.angle < math.tau:
        # With a sine of 0, the thinnest cone would look backwards too.
        opening = _fixed(math.cos(viewer.angle / 2)), max(_fixed(math.sin(viewer.angle / 2)), 1)
        beam = (*ahead, *opening, _UNBOUNDED, _UNBOUNDED)
    return reach + 1 / ONE, (radius**2, *beam)
