"""Kernels composed in their fixed order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, as_points, unit
from .derivatives import derivative, jacobian_columns
from .evaluation import evaluate
from .expression import POSITION, Program, Vector
from .intervals import box_bounds
from .inverse import preimage
from .kernels import Kernel, Values
from .order import in_fixed_order


class WarpStack:
    """The map from logic space to warped space. Points are (..., 3), in metres and Blender axes."""

    def __init__(self, kernels: Iterable[Kernel] = ()) -> None:
        #: In the order of application, whatever the order given.
        self.kernels = in_fixed_order(kernels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WarpStack) and self.kernels == other.kernels

    def __hash__(self) -> int:
        return hash(self.kernels)

    def __repr__(self) -> str:
        return f"WarpStack({list(self.kernels)})"

    def trace(
        self, point: Vector = POSITION, bind: Callable[[Kernel], Values] | None = None
    ) -> Vector:
        """The warp as expressions. `bind` swaps a kernel's numbers for a back end's inputs."""
        for kernel in self.kernels:
            point = kernel.trace(point, bind(kernel) if bind else None)
        return point

    @cached_property
    def program(self) -> Program:
        """The warp, from the inputs x, y and z, for any back end to run."""
        return Program(self.trace())

    @cached_property
    def _columns(self) -> Program:
        return Program([entry for column in jacobian_columns(self.trace()) for entry in column])

    @cached_property
    def _squared_curvatures(self) -> Program:
        rates = [rate for axis in jacobian_columns(self.trace()) for rate in jacobian_columns(axis)]
        return Program([sum(entry * entry for entry in rate) for rate in rates])

    @cached_property
    def _up(self) -> Program:
        return Program(derivative(self.trace(), (0.0, 0.0, 1.0)))

    @cached_property
    def _stages(self) -> list[Program]:
        return [Program(kernel.trace(POSITION)) for kernel in self.kernels]

    @property
    def detail_length(self) -> float:
        """A logic distance over which no kernel's curvature changes much."""
        return min((kernel.detail_length for kernel in self.kernels), default=math.inf)

    def detail_near(self, points: Floats, reach: Floats | float) -> Floats:
        """The `detail_length` of only those kernels that curve within `reach` of each point."""
        detail = np.full(points.shape[:-1], np.inf)
        for kernel, local in zip(self.kernels, self.in_kernel_frames(points), strict=True):
            near = kernel.distance_to_curve(local[..., 0], local[..., 1]) <= reach
            detail = np.where(near, np.minimum(detail, kernel.detail_length), detail)
        return detail

    def warp(self, points: ArrayLike) -> Floats:
        """Where each logic point is drawn."""
        return evaluate(self.program, as_points(points))

    def kernel_inputs(self, points: ArrayLike) -> list[Floats]:
        """The logic points as each kernel receives them, after the kernels before it."""
        inputs = [as_points(points)]
        for stage in self._stages[:-1]:
            inputs.append(evaluate(stage, inputs[-1]))
        return inputs[: len(self.kernels)]

    def in_kernel_frames(self, points: ArrayLike) -> list[Floats]:
        """`kernel_inputs`, each in its kernel's own frame."""
        pairs = zip(self.kernels, self.kernel_inputs(points), strict=True)
        return [evaluate(Program(kernel.to_frame(POSITION)), at) for kernel, at in pairs]

    def unwarp(self, points: ArrayLike, near: ArrayLike | None = None) -> Floats:
        """The logic points that are drawn at `points`.

        Where the level wraps there are several. Each kernel takes the one nearest `near` (one
        logic point, or one for each), or else the one nearest its own centre.
        """
        warped = as_points(points)
        found = warped.reshape(-1, 3).copy()
        hints: list[Floats] | list[None] = [None] * len(self.kernels)
        if near is not None:
            hints = self.kernel_inputs(
                np.broadcast_to(as_points(near), warped.shape).reshape(-1, 3)
            )
        for number in reversed(range(len(self.kernels))):
            found = preimage(self.kernels[number], found, hints[number])
        return found.reshape(warped.shape)

    def jacobian(self, points: ArrayLike) -> Floats:
        """(..., 3, 3) matrices that take small logic offsets at `points` to warped offsets."""
        columns = evaluate(self._columns, as_points(points))
        return columns.reshape(*columns.shape[:-1], 3, 3).swapaxes(-1, -2)

    def curvature(self, points: Floats) -> Floats:
        """(3, 3): the greatest length of each second derivative over logic points (n, 3)."""
        return np.sqrt(evaluate(self._squared_curvatures, points).max(axis=0)).reshape(3, 3)

    def up(self, points: ArrayLike) -> Floats:
        """The unit image of +Z at each logic point."""
        return unit(evaluate(self._up, as_points(points)))

    def normals(self, points: ArrayLike, normals: ArrayLike) -> Floats:
        """The unit warped normals of a surface with logic `normals` at logic `points`."""
        dx, dy, dz = np.moveaxis(self.jacobian(points), -1, 0)
        nx, ny, nz = np.moveaxis(as_points(normals)[..., None], -2, 0)
        return unit(np.cross(dy, dz) * nx + np.cross(dz, dx) * ny + np.cross(dx, dy) * nz)

    def bounds(self, low: ArrayLike, high: ArrayLike, cuts: int = 16) -> Floats:
        """Warped (..., 2, 3) minima and maxima that hold all of the logic boxes `low` to `high`.

        Each box is cut into `cuts` × `cuts` columns first; more cuts give tighter bounds.
        """
        start, stop = np.broadcast_arrays(as_points(low), as_points(high))
        return box_bounds(self.program, start, stop, cuts)
