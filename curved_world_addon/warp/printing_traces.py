"""What is printed for every engine, as expressions in Blender's axes.

None of it holds a kernel's numbers, only its structure. A shader gets the whole stack in one piece.
A script gets each kernel in its own frame, since engines turn vectors faster than scripts multiply.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from .derivatives import derivative, warped_normal
from .expression import POSITION, Expr, Program, Scalar, Step, Vector, less, maximum, minimum
from .intervals import traced_ranges
from .inverse import closed_form, pieces
from .kernels import Bend, Kernel, Spherify, Values
from .stack import WarpStack

_PLACING = ("heading", "roll", "centre_x", "centre_y", "centre_z")
_Range = tuple[Scalar, Scalar]


def kernel_prefixes(stack: WarpStack) -> list[str]:
    """What code calls each kernel, such as bend_1. Authors' names never reach code."""
    kinds = [type(kernel).__name__.lower() for kernel in stack.kernels]
    return [f"{kind}_{kinds[: number + 1].count(kind)}" for number, kind in enumerate(kinds)]


def is_dome(kernel: Kernel) -> bool:
    return isinstance(kernel, Spherify) and kernel.is_local


class KernelTrace:
    """A kernel whose numbers are inputs. The game adds `shift` to the centre that it passes."""

    def __init__(self, kernel: Kernel, prefix: str = "") -> None:
        self._kernel = replace(kernel, shift=(0.0, 0.0, 0.0))
        self._values: Values = {name: Expr(prefix + name) for name in kernel.parameters()}
        self._local = kernel.formula(*POSITION, self._values)
        read = {step.name for step in Program(self._local).steps}
        #: The numbers that shape it, which a game may change.
        self.fields = [name for name in self._values if prefix + name in read]
        free = {*self.fields, *_PLACING, "centre", "shift", "name"}
        #: The rest of its JSON, which must be just so for the printed code to be right.
        self.structure = {key: value for key, value in kernel.to_json().items() if key not in free}

    def turned(self, vector: Vector) -> Vector:
        """A direction in the kernel's frame, in the zone's axes."""
        no_centre = dict.fromkeys(_PLACING[2:], 0.0)
        return self._kernel.from_frame(vector, {**self._values, **no_centre})

    def displacement(self, local: Vector) -> Vector:
        """How far it moves a point, all in its own frame."""
        return _sum(self._kernel.formula(*local, self._values), local, -1.0)

    def slope(self, local: Vector, direction: Vector) -> Vector:
        """The image of a direction, all in its own frame."""
        x, y, z = derivative(self._local, direction)
        return _at((x, y, z), local)

    def preimage(self, local: Vector, near: Vector) -> Vector | None:
        """In its own frame. None where there is no closed form, and Newton's method must do."""
        inverse = closed_form(self._kernel)
        return inverse(self._kernel, local, near, self._values) if inverse else None

    def bounds(self, corner: Vector, opposite: Vector) -> tuple[Vector, Vector]:
        """Opposite corners of a box that holds the image of another, all in its own frame."""
        x, y, z = ((minimum(a, b), maximum(a, b)) for a, b in zip(corner, opposite, strict=True))
        if isinstance(self._kernel, Bend) and not self._kernel.is_plain:
            y, z = _ranges_along_arcs(self._kernel, y, z, self._values)
        else:
            x, y, z = traced_ranges(Program(self._local), (x[0], y[0], z[0]), (x[1], y[1], z[1]))
        return (x[0], y[0], z[0]), (x[1], y[1], z[1])

    def displacement_in_zone(self, point: Vector) -> Vector:
        """Only the displacement is turned back out of the kernel's frame, so the rounding of the
        turn into it mostly cancels. Under a turned kernel, that about halves the error in float32.
        """
        return self.turned(self.displacement(self._kernel.to_frame(point, self._values)))


class StackTrace:
    """A stack whose numbers are inputs, each named by its kernel's prefix: bend_1_radius.

    Domes repeat round a loop. They see a point less `lap`, the offset of its copy of the map.
    """

    def __init__(self, stack: WarpStack, point: Vector, lap: Vector) -> None:
        self._point = point
        self._traced: Vector = POSITION
        for kernel, prefix in zip(stack.kernels, kernel_prefixes(stack), strict=True):
            seen = _sum(self._traced, lap, -1.0) if is_dome(kernel) else self._traced
            moved = KernelTrace(kernel, f"{prefix}_").displacement_in_zone(seen)
            self._traced = _sum(self._traced, moved)

    def position(self) -> Vector:
        return _at(self._traced, self._point)

    def normal(self, normal: Vector) -> Vector:
        return _at(warped_normal(self._traced, normal), self._point)

    def tangent(self, tangent: Vector) -> Vector:
        x, y, z = derivative(self._traced, tangent)
        return _at((x, y, z), self._point)


def lap_offset(point: Vector) -> Vector:
    """The offset of the copy of the map that holds a point.

    Its inputs are the map's corner (origin_x, origin_y) and each axis's lap (lap_0_x, lap_0_y,
    lap_1_x, lap_1_y), which is zero where the map does not wrap.
    """
    x, y = point[0] - Expr("origin_x"), point[1] - Expr("origin_y")
    offset: Vector = (0.0, 0.0, 0.0)
    for axis in range(2):
        east, north = Expr(f"lap_{axis}_x"), Expr(f"lap_{axis}_y")
        squared = maximum(east * east + north * north, 1e-12)
        along: Any = x * (east / squared) + y * (north / squared)
        offset = _sum(offset, (east, north, 0.0), np.floor(along))
    return offset


def _ranges_along_arcs(bend: Bend, y: _Range, z: _Range, values: Values) -> list[_Range]:
    """The ranges of y and z under a Bend of several pieces, where intervals are far too loose.

    A Bend is linear in z, and takes a line along y to a curve that turns one way. A curve of length
    L that turns by a < pi / 2 stays within L sin(a / 2) / 2 of its chord, and any within L / 2.
    """
    angle: Any = 0.0
    for low, high, radius in pieces(bend, values):
        if radius is not None:
            first, last = (minimum(maximum(end, low), high) for end in y)
            angle += (last - first) / np.abs(radius)
    height = maximum(z[1], -z[0])
    bulge = (y[1] - y[0] + height * angle) * minimum(angle / 3, 0.5)
    # Past the axis the curve runs backwards, by no more than height * angle.
    bulge += less(np.abs(values["radius"]), height) * height * angle * 2
    _, *corners = zip(*(bend.formula(0.0, a, b, values) for a in y for b in z), strict=True)
    return [(reduce(minimum, c) - bulge, reduce(maximum, c) + bulge) for c in corners]


def _sum(a: Vector, b: Vector, times: Scalar = 1.0) -> Vector:
    x, y, z = (p - q if times == -1 else p + q * times for p, q in zip(a, b, strict=True))
    return x, y, z


def _at(vector: Vector, point: Vector) -> Vector:
    """`vector`, with `point` in place of POSITION."""

    def rebuild(step: Step, arguments: list[Any]) -> Scalar:
        return Expr(str(step.name), tuple(arguments))

    program = Program(vector)
    inputs: Mapping[str, Scalar] = {
        **{step.name: Expr(step.name) for step in program.steps if isinstance(step.name, str)},
        **dict(zip("xyz", point, strict=True)),
    }
    x, y, z = program.run(inputs, rebuild)
    return x, y, z
