"""Following zones, whose whole-level kernels move with the player.

No one warp can be measured there. Local kernels stay put and are measured as usual. What the others
add is bounded by their greatest derivatives anywhere within the draw distance, at the tightest
radius.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats
from ..level import Following
from ..warp.kernels import Bend, Kernel
from ..warp.stack import WarpStack
from .heightfield import Grid
from .survey import Survey

_SAFETY = 1.1  # since derivatives are sampled


def local_part(stack: WarpStack) -> WarpStack:
    return WarpStack(kernel for kernel in stack.kernels if kernel.is_local)


def centred_on(stack: WarpStack, x: float, y: float, tightest: float | None = None) -> WarpStack:
    """The stack with its whole-level kernels moved over (x, y), each at its own height.

    With `tightest`, any looser one is tightened to that radius.
    """

    def moved(kernel: Kernel) -> Kernel:
        centre: dict[str, Any] = {"centre": (x, y, vars(kernel)["centre"][2])}
        factor = 1.0 if tightest is None else min(tightest / min(map(abs, kernel.radii)), 1.0)
        return replace(kernel, **centre).with_radii_scaled(factor)

    return WarpStack(kernel if kernel.is_local else moved(kernel) for kernel in stack.kernels)


def tightest_part(stack: WarpStack, following: Following) -> WarpStack:
    """The whole-level kernels at their tightest, for a player at the origin."""
    whole = WarpStack(kernel for kernel in stack.kernels if not kernel.is_local)
    return centred_on(whole, 0, 0, following.tightest_radius)


def places_in_view(grid: Grid, following: Following, heights: Floats) -> Floats:
    """(n, 3) offsets from the player at which ground between these heights may be drawn."""
    distance = following.draw_distance
    reach = np.where(following.wraps, distance, np.minimum(grid.size, distance))
    offsets = np.stack(np.meshgrid(*(np.linspace(-r, r, 65) for r in reach)), -1).reshape(-1, 2)
    offsets *= distance / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), distance)
    xy = offsets / grid.spacing @ grid.axes
    return np.concatenate([np.c_[xy, np.full(len(xy), z)] for z in (heights.min(), heights.max())])


@dataclass(frozen=True, eq=False)
class Roaming:
    """How much the moving kernels can add to a triangle's error."""

    #: The most that they lengthen an offset.
    stretch: float
    #: (3, 3) greatest lengths of the second derivatives, along logic axes.
    curvature: Floats
    #: How far a first derivative can jump, where a bend starts.
    crease: float

    def worst(self, errors: Floats, corners: Floats) -> Floats:
        """`errors` once the moving kernels are added, for (corner, axis, ...) triangles."""
        spans = np.ptp(corners, axis=0)
        pairs = product(range(3), repeat=2)
        smooth = sum(self.curvature[i, j] / 8 * spans[i] * spans[j] for i, j in pairs)
        return errors * self.stretch + smooth + self.crease / 4 * np.linalg.norm(spans, axis=0)


def bound_roaming(moving: WarpStack, places: Floats) -> Roaming:
    """For the `tightest_part` of a stack, over its `places_in_view`."""
    stretch = max(np.linalg.norm(moving.jacobian(places), 2, axis=(1, 2)).max(), 1)
    crease = sum(
        np.abs(local[:, 2]).max() / abs(kernel.radius)
        for kernel, local in zip(moving.kernels, moving.in_kernel_frames(places), strict=True)
        if isinstance(kernel, Bend) and not kernel.is_plain
    )
    return Roaming(stretch * _SAFETY, moving.curvature(places) * _SAFETY, crease * stretch**2)


def fixed_and_roaming(
    survey: Survey, stack: WarpStack, following: Following | None
) -> tuple[WarpStack, Roaming | None]:
    """The kernels that can be measured where they are, and a bound for those that move."""
    if not following:
        return stack, None
    fixed, grid = local_part(stack), survey.layout.grid
    boxes = survey.tile_boxes[:, survey.tile_has_ground]
    heights = fixed.warp(grid.points(boxes[..., :2], boxes[..., 2]))[..., 2]
    places = places_in_view(grid, following, heights)
    return fixed, bound_roaming(tightest_part(stack, following), places)
