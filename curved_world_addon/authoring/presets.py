"""Ready-made worlds: kernels that suit any terrain, and a terrain that suits them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..level import Following, Terrain
from ..warp.kernels import Bend, Kernel, Spherify
from .loops import closing_bend, heading_along, long_axis, safe_centre, sample_heights

Warp = tuple[list[Kernel], Following | None]


def _relief(terrain: Terrain) -> float:
    return float(np.ptp(sample_heights(terrain)))


def _planet(terrain: Terrain) -> Warp:
    # The terrain's corners stop just short of the far pole.
    radius = math.hypot(*terrain.grid.size) / 6
    planet = Spherify(radius, safe_centre(terrain, radius), name="Planet")
    return [planet], Following(2.5 * radius, radius, (True, True))


def _ring(terrain: Terrain) -> Warp:
    return [closing_bend(terrain, long_axis(terrain.grid), -1)], None


def _tunnel(terrain: Terrain) -> Warp:
    return [closing_bend(terrain, 1 - long_axis(terrain.grid), -1)], None


def _arc(terrain: Terrain) -> Bend:
    radius = max(max(terrain.grid.size) / 2, 2 * _relief(terrain))
    heading = heading_along(terrain.grid, long_axis(terrain.grid))
    return Bend(radius, safe_centre(terrain, radius), heading=heading)


def _runner(terrain: Terrain) -> Warp:
    bend, axis = _arc(terrain), long_axis(terrain.grid)
    return [bend], Following(terrain.grid.size[axis] / 2, bend.radius, (axis == 0, axis == 1))


def _dome(terrain: Terrain) -> Warp:
    bend, reach = _arc(terrain), 0.4 * min(terrain.grid.size)
    radius = max(reach, 4 * _relief(terrain))
    return [bend, Spherify(radius, bend.centre, range=reach, name="Dome")], None


@dataclass(frozen=True)
class Preset:
    #: The kernels for a terrain, and how the zone follows the player, if it does.
    warp: Callable[[Terrain], Warp]
    #: Of the terrain to generate where there is none, in metres.
    size: tuple[float, float]
    relief: float
    road: bool
    #: The way that the view looks at it, with +Y along the terrain.
    gaze: tuple[float, float, float]


PRESETS = {
    "planet": Preset(_planet, (256, 256), 8, False, (-0.2, 0.45, -1)),
    "ring": Preset(_ring, (96, 640), 14, True, (-1, 0.7, -0.4)),
    "runner": Preset(_runner, (96, 512), 12, True, (-0.3, 1, -0.3)),
    "tunnel": Preset(_tunnel, (192, 256), 8, True, (-0.13, 1, -0.07)),
    "dome": Preset(_dome, (192, 320), 7, False, (-1, 0.55, -0.42)),
}
