"""Bend, Spherify and Torus. Each `formula` is the one definition that every back end runs.

A kernel works in its own frame: +Y along its heading, +Z up, the origin at its centre. The
formulas use half angles, since (R + z)·cos a − R cancels in float32 when R is large.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .expression import Scalar, Vector, cos, maximum, minimum, sin, sqrt

Values = Mapping[str, Scalar]
Point = tuple[float, float, float]

SIDES = ("both", "forward", "backward")
EASE_ARCS = 4
_RADIUS_LIMITS = (1e-3, 1e9)


@dataclass(frozen=True)
class Kernel:
    """What all kernels share. Lengths are in metres and angles in radians.

    `heading` turns the frame anticlockwise about Z. `roll` then turns it about its own +Y: at a
    quarter turn, a positive Bend curves to the left.
    """

    radius_names: ClassVar[tuple[str, ...]] = ("radius",)

    _: KW_ONLY
    heading: float = 0.0
    roll: float = 0.0
    name: str = field(default="", compare=False)
    #: Added to the centre. It places a dome's second image across the seam of a closed level.
    shift: Point = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name not in ("name", "side") and value is not None:
                object.__setattr__(self, name, self._checked_number(name, value))
        least, most = _RADIUS_LIMITS
        for name in self.radius_names:
            radius = getattr(self, name)
            self._require(
                radius is not None and least <= abs(radius) <= most,
                f"a {name.replace('_', ' ')} of {radius} m cannot be used. Give one from {least} m "
                f"to {most:,.0f} m, positive to fall away or negative to rise",
            )

    def _checked_number(self, name: str, value: Any) -> float | tuple[float, ...]:
        is_point = name in ("centre", "shift")
        try:
            numbers = tuple(map(float, value if is_point else [value]))
        except (TypeError, ValueError):
            numbers = ()
        self._require(
            len(numbers) == (3 if is_point else 1) and all(map(math.isfinite, numbers)),
            f"{name} must be {'three finite numbers' if is_point else 'a finite number'}, "
            f"not {value!r}",
        )
        return numbers if is_point else numbers[0]

    def _require(self, condition: bool, problem: str) -> None:
        if not condition:
            raise InputError(f"{self.label}: {problem}.")

    @property
    def label(self) -> str:
        """How messages refer to this kernel."""
        kind = type(self).__name__
        return f'{kind} "{self.name}"' if self.name not in ("", kind) else kind

    @property
    def is_local(self) -> bool:
        """Whether it shapes one part of the flat level, before the whole level is wrapped."""
        return False

    @property
    def radii(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in self.radius_names)

    @property
    def detail_length(self) -> float:
        """A logic distance over which the kernel's curvature changes little."""
        return min(map(abs, self.radii)) / 4

    def distance_to_curve(self, x: Floats, y: Floats) -> Floats | float:
        """How far places in its own frame are from where the kernel is more than a rigid move."""
        return 0.0

    def with_radii_scaled(self, factor: float) -> Self:
        scaled: dict[str, Any] = {n: getattr(self, n) * factor for n in self.radius_names}
        return replace(self, **scaled)

    def parameters(self) -> dict[str, float]:
        """Each number that `trace` reads, with the centre as centre_x, centre_y and centre_z.

        Which terms exist (a start, an ease, an end, a range, the side) is fixed by the kernel
        itself; these numbers can be swapped for expressions and changed afterwards.
        """
        numbers = {name: value for name, value in vars(self).items() if isinstance(value, float)}
        centre = zip(("centre_x", "centre_y", "centre_z"), vars(self)["centre"], strict=True)
        return numbers | dict(centre)

    def formula(self, x: Scalar, y: Scalar, z: Scalar, values: Values) -> Vector:
        """The warp in the kernel's own frame."""
        raise NotImplementedError

    def trace(self, point: Vector, values: Values | None = None) -> Vector:
        """The warp in the zone's axes. `values` replaces any of `parameters()`."""
        values = {**self.parameters(), **(values or {})}
        return self.from_frame(self.formula(*self.to_frame(point, values), values), values)

    def to_frame(self, point: Vector, values: Values | None = None) -> Vector:
        values = values or self.parameters()
        x, y, z = (p - c for p, c in zip(point, self._origin(values), strict=True))
        x, y = _turn(x, y, -values["heading"])
        z, x = _turn(z, x, -values["roll"])
        return x, y, z

    def from_frame(self, point: Vector, values: Values | None = None) -> Vector:
        values = values or self.parameters()
        x, y, z = point
        z, x = _turn(z, x, values["roll"])
        x, y = _turn(x, y, values["heading"])
        origin = self._origin(values)
        return x + origin[0], y + origin[1], z + origin[2]

    def _origin(self, values: Values) -> list[Scalar]:
        return [values[f"centre_{a}"] + shift for a, shift in zip("xyz", self.shift, strict=True)]

    def to_json(self) -> dict[str, Any]:
        return {"kind": type(self).__name__.lower(), **asdict(self)}


def _turn(a: Scalar, b: Scalar, angle: Scalar) -> tuple[Scalar, Scalar]:
    # Rounding makes quarter turns exact, so that their zero terms fold away.
    c, s = (round(v, 15) if isinstance(v, float) else v for v in (cos(angle), sin(angle)))
    return a * c - b * s, a * s + b * c


def _arc(length: Scalar, z: Scalar, radius: Scalar, raised: Scalar = 0.0) -> tuple[Scalar, Scalar]:
    """(along, up) after `length` round a circle of `radius`, with z = 0 `raised` above it."""
    half_angle = length * (0.5 / radius)
    chord = (z * 2 + (radius + raised) * 2) * sin(half_angle)
    return chord * cos(half_angle), z - chord * sin(half_angle)


@dataclass(frozen=True)
class Bend(Kernel):
    """Rolls the level round a cylinder, along its heading. The ground keeps its length.

    It stays flat up to `start` metres from the centre, reaches its radius over the next `ease`
    metres, and runs on straight from `end` metres. `side` is "both", "forward" or "backward".
    """

    radius: float
    centre: Point = (0.0, 0.0, 0.0)
    _: KW_ONLY
    start: float = 0.0
    ease: float = 0.0
    end: float | None = None
    side: str = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(self.side in SIDES, f"side must be one of {SIDES}, not {self.side!r}")
        self._require(min(self.start, self.ease) >= 0, "start and ease must be 0 or more")
        self._require(
            self.end is None or self.end > self.start,
            f"it ends at {self.end} m but starts at {self.start} m. Put the end past the start",
        )

    @property
    def is_local(self) -> bool:
        return self.end is not None

    @property
    def is_plain(self) -> bool:
        """Whether it is one circle throughout."""
        return self.side == "both" and not (self.start or self.ease or self.end)

    def distance_to_curve(self, x: Floats, y: Floats) -> Floats | float:
        out = {"both": np.abs(y), "forward": y, "backward": -y}[self.side]
        return np.abs(out - np.clip(out, self.start, self.end))

    def arcs(self, values: Values) -> list[tuple[Scalar, Scalar | None, Scalar]]:
        """(from, to, radius) of each circular piece, outwards. An endless one has `to` None."""
        start, radius = values["start"], values["radius"]
        count = EASE_ARCS if self.ease else 0
        stops = [start + values["ease"] * (i / EASE_ARCS) for i in range(count + 1)]
        if self.end is not None:
            stops = [minimum(stop, values["end"]) for stop in stops]
        easing = [
            (near, far, radius * (EASE_ARCS / (i + 0.5)))
            for i, (near, far) in enumerate(pairwise(stops))
        ]
        return [*easing, (stops[-1], None if self.end is None else values["end"], radius)]

    def formula(self, x: Scalar, y: Scalar, z: Scalar, values: Values) -> Vector:
        if self.is_plain:
            return x, *_arc(y, z, values["radius"])

        def walked(distance: Scalar | None) -> Scalar:
            """How much of y lies before `distance` from the centre, with y's sign."""
            if distance is None:
                return y
            ahead = y if self.side == "backward" else minimum(y, distance)
            return ahead if self.side == "forward" else maximum(ahead, -distance)

        # Follow the ground chord by chord, then run on straight, then rise along its normal.
        arcs = self.arcs(values)
        along = walked(arcs[0][0])
        up: Scalar = 0.0
        angle: Scalar = 0.0
        for near, far, radius in arcs:
            half_angle = (walked(far) - walked(near)) * (0.5 / radius)
            chord = sin(half_angle) * (radius * 2)
            along += chord * cos(angle + half_angle)
            up -= chord * sin(angle + half_angle)
            angle += half_angle * 2
        straight = 0.0 if self.end is None else y - walked(values["end"])
        rise, run = _turn(z, straight, angle)
        return x, along + run, up + rise


@dataclass(frozen=True)
class Spherify(Kernel):
    """Wraps the level round a planet or, with a `range`, makes a dome or a bowl of that radius."""

    radius: float
    centre: Point = (0.0, 0.0, 0.0)
    _: KW_ONLY
    range: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(
            self.range is None or self.range > 0,
            f"a range of {self.range} m covers nothing. Give a positive range, or none",
        )

    @property
    def is_local(self) -> bool:
        return self.range is not None

    @property
    def detail_length(self) -> float:
        return min(super().detail_length, (self.range or math.inf) / 8)

    def distance_to_curve(self, x: Floats, y: Floats) -> Floats | float:
        return 0.0 if self.range is None else np.maximum(np.hypot(x, y) - self.range, 0)

    def formula(self, x: Scalar, y: Scalar, z: Scalar, values: Values) -> Vector:
        radius = values["radius"]
        # The micrometre keeps the division, and its derivatives, finite at the centre.
        squared = x * x + y * y + 1e-12
        if self.range is not None:
            squared = minimum(squared, values["range"] * values["range"])
        half_angle = sqrt(squared) * (0.5 / radius)
        sine = sin(half_angle)
        spread = (z / radius + 1) * (sine / half_angle) * cos(half_angle)
        drop = (z * 2 + radius * 2) * (sine * sine)
        if self.range is None:
            return x * spread, y * spread, z - drop

        # Lift the cap until its rim is at ground level, and fade it out towards that rim.
        rim_sine = sin(values["range"] * (0.5 / radius))
        lift = rim_sine * rim_sine * (radius * 2)
        inside = 1 - squared / (values["range"] * values["range"])
        fade = inside * inside
        spread = (spread - 1) * fade + 1
        return x * spread, y * spread, z + (lift - drop) * fade


@dataclass(frozen=True)
class Torus(Kernel):
    """Rolls the level into a tube of `minor_radius`, and the tube round `major_radius`."""

    radius_names: ClassVar[tuple[str, ...]] = ("major_radius", "minor_radius")

    major_radius: float
    minor_radius: float
    centre: Point = (0.0, 0.0, 0.0)

    def formula(self, x: Scalar, y: Scalar, z: Scalar, values: Values) -> Vector:
        minor = values["minor_radius"]
        x, z = _arc(x, z, minor)
        return x, *_arc(y, z, values["major_radius"], raised=minor)


KINDS: dict[str, Callable[..., Kernel]] = {"bend": Bend, "spherify": Spherify, "torus": Torus}


def kernel_from_json(record: Mapping[str, Any]) -> Kernel:
    """The inverse of `Kernel.to_json`."""
    fields = dict(record)
    return KINDS[fields.pop("kind")](**fields)
