"""Stand-ins for the warped ground, for games whose physics runs on the real curve."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..warp.kernels import Spherify, Torus
from ..warp.stack import WarpStack
from .heightfield import Heightfield

_MOST_CAPSULES = 256


@dataclass(frozen=True, eq=False)
class RoundCollider:
    """All that is within `radius` of a point (a sphere) or of a closed line (capsules)."""

    #: (n, 3) in warped space.
    points: Floats
    radius: float
    #: The greatest distance between its surface and the warped ground, in metres.
    error: float


def round_collider(
    terrain: Heightfield, stack: WarpStack, tolerance: float
) -> RoundCollider | None:
    """A sphere or capsules, if the ground covers them whole and keeps within `tolerance`."""
    if len(stack.kernels) != 1 or stack.kernels[0].roll:
        return None
    [kernel], ground = stack.kernels, terrain.heights[terrain.has_ground_at_samples]
    middle, error = float(ground.max() + ground.min()) / 2, float(np.ptp(ground)) / 2
    if error >= tolerance:
        return None

    if isinstance(kernel, Spherify) and not kernel.is_local and _covers_planet(terrain, kernel):
        core = kernel.centre[2] - kernel.radius
        return RoundCollider(np.array([[*kernel.centre[:2], core]]), middle - core, error)

    if isinstance(kernel, Torus) and kernel.minor_radius > 0 and all(terrain.wraps):
        major = abs(kernel.major_radius)
        count = max(math.ceil(math.pi * math.sqrt(major / 2 / (tolerance - error))), 8)
        if count <= _MOST_CAPSULES and not terrain.holes.any():
            lengths = np.arange(count) * math.tau * major / count
            core_line = [
                kernel.from_frame((0.0, y, -kernel.minor_radius)) for y in lengths.tolist()
            ]
            radius = middle - kernel.centre[2] + kernel.minor_radius
            sag = major * (1 - math.cos(math.pi / count))
            return RoundCollider(stack.warp(np.array(core_line)), radius, error + sag)
    return None


def _covers_planet(terrain: Heightfield, planet: Spherify) -> bool:
    """Whether it is convex, with ground everywhere but in the cells trimmed at its far pole."""
    grid = terrain.grid
    reach = math.pi * planet.radius - 2 * math.hypot(*grid.spacing)
    centre = grid.to_cells(planet.centre[:2]) * grid.spacing
    if reach <= 0 or min(*centre, *(grid.size - centre)) < reach:
        return False
    holes = np.argwhere(terrain.holes)[:, ::-1] + 0.5
    return bool((np.linalg.norm(holes * grid.spacing - centre, axis=1) > reach).all())
