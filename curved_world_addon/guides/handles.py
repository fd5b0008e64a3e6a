"""Where a kernel's handles are, and what dragging one does.

A handle is a point in its kernel's frame, carried through that kernel and the later ones, so it
sits where the kernel is seen to act. A drag solves for the numbers that keep that point under the
cursor. A radius is dragged as a curvature, by a point on its arc: its centre may be 100 km away,
and this way it passes smoothly through flat to the other sign.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..warp.evaluation import evaluate
from ..warp.expression import POSITION, Program
from ..warp.kernels import Bend, Kernel, Spherify
from ..warp.stack import WarpStack

_LOOSEST, _TIGHTEST = 1e7, 0.01  # the radii, in metres, that a drag can reach
_SHORTEST = 0.01  # metres: of a range, and from a start to its end


def handle_names(kernel: Kernel, is_carried: bool = False) -> list[str]:
    """The fields that have a handle. The centre has none if the player carries it."""
    names = [*["centre"] * (not is_carried), *kernel.radius_names]
    if not isinstance(kernel, Spherify) or kernel.roll:  # an upright sphere has no heading
        names.append("heading")
    return names + [n for n in ("start", "end", "range") if vars(kernel).get(n) is not None]


@dataclass(frozen=True)
class Handle:
    #: As it is shown, and so with its radii loosened if the view is only partly curved.
    kernel: Kernel
    name: str
    #: The kernels that are applied after this one.
    later: tuple[Kernel, ...]
    #: A length that looks a convenient size on screen.
    reach: float
    #: Whether the level is shown flat. A radius then still shows its arc.
    is_flat: bool = False

    @property
    def _sign(self) -> int:
        return -1 if vars(self.kernel).get("side") == "backward" else 1

    @property
    def _arc_length(self) -> float:
        """From where the curve begins to the handle of a radius."""
        if isinstance(self.kernel, Spherify) and self.kernel.range:
            return self.kernel.range / 3
        return min(self.reach, 1.5 * abs(getattr(self.kernel, self.name)))

    def _local_line(self, kernel: Kernel, share: Floats) -> tuple[Any, Any]:
        """x and y, in the kernel's frame, along the line that ends at the handle."""
        fields = vars(kernel)
        if self.name in kernel.radius_names:
            lead = fields.get("start", 0) + fields.get("ease", 0) / 2
            along = share * (lead + self._arc_length) * self._sign
            return (along, 0) if self.name == "minor_radius" else (0, along)
        if self.name == "range":
            turn = math.tau * share
            return fields["range"] * np.cos(turn), fields["range"] * np.sin(turn)
        if self.name in ("start", "end"):
            across = (2 * share - 1) * self.reach * (0.5 if self.name == "start" else -0.5)
            return across, fields[self.name] * self._sign
        if self.name == "heading":
            # Opposite the radius's line, and well inside it, so that the two do not meet.
            turn = math.tau * share
            return np.sin(turn) * self.reach * 0.35, -np.cos(turn) * self.reach * 0.35 * self._sign
        return 0, 0

    def _placed(self, kernel: Kernel, x: Any, y: Any) -> Floats:
        is_straight = (
            self.name == "heading" or self.is_flat and self.name not in kernel.radius_names
        )
        point = kernel.from_frame(
            POSITION if is_straight else kernel.formula(*POSITION, kernel.parameters())
        )
        for after in self.later:
            point = after.trace(point)
        local = np.stack(np.broadcast_arrays(np.atleast_1d(x), y, 0.0), axis=-1)
        return evaluate(Program(point), local)

    def position(self, kernel: Kernel | None = None) -> Floats:
        """Where it is drawn, or would be if its kernel were changed to `kernel`."""
        kernel = kernel or self.kernel
        return self._placed(kernel, *self._local_line(kernel, np.ones(1)))[0]

    def guide(self) -> Floats:
        """(lines, n, 3) points that show what it sets: an arc, a rim, a line across or a dial."""
        x, y = self._local_line(self.kernel, np.linspace(0, 1, 41))
        is_mirrored = self.name in ("start", "end") and vars(self.kernel)["side"] == "both"
        signs = (1, -1) if is_mirrored else (1,)
        return np.array([self._placed(self.kernel, x, y * sign) for sign in signs])

    def moved(self, offsets: Floats) -> Kernel:
        """The kernel once the handle has moved by about `offsets`, each a length."""
        kernel, offset = self.kernel, float(offsets[0])
        value = getattr(kernel, self.name)
        if self.name == "centre":
            value = value[0] + offset, value[1] + float(offsets[1]), value[2]
        elif self.name == "heading":
            value += offset / (0.35 * self.reach)
        elif self.name in kernel.radius_names:
            # Half a turn is as far as the handle can go and still be pulled back.
            most = min(math.pi / self._arc_length, 1 / _TIGHTEST)
            curvature = 1 / value + 2 * offset / self._arc_length**2
            size = min(max(abs(curvature), 1 / _LOOSEST), max(most, abs(1 / value)))
            value = math.copysign(1 / size, curvature) if offset else value
        elif isinstance(kernel, Bend) and self.name == "start":
            value = max(min(value + offset, (kernel.end or math.inf) - _SHORTEST), 0)
        else:
            value = max(value + offset, vars(kernel).get("start", 0) + _SHORTEST)
        changed: dict[str, Any] = {self.name: value}
        return replace(kernel, **changed)


def handle_of(kernel: Kernel, shown: WarpStack, name: str, reach: float) -> Handle:
    """A handle of `kernel`, as it is under the warp `shown`, where kernels go by their names."""
    own = [twin for twin in shown.kernels if not any(twin.shift)]
    for number, twin in enumerate(own):
        if twin.name == kernel.name:
            return Handle(twin, name, tuple(own[number + 1 :]), reach)
    return Handle(kernel, name, (), reach, is_flat=True)


class Drag:
    """One pull on a handle. `project` gives the pixel of a point, or NaN behind the eye."""

    def __init__(self, handle: Handle, project: Callable[[Floats], Floats], pixel: float) -> None:
        self._handle, self._project = handle, project
        #: The length of one pixel at the handle.
        self._pixel = pixel
        self._offsets = np.zeros(2 if handle.name == "centre" else 1)
        self._start = self._on_screen(self._offsets)

    def _on_screen(self, offsets: Floats) -> Floats:
        return self._project(self._handle.position(self._handle.moved(offsets * self._pixel)))

    def to(self, moved: Floats) -> Kernel:
        """The kernel whose handle is nearest the cursor, now `moved` pixels from where it began."""
        target = self._start + moved
        for _ in range(24):
            here = self._on_screen(self._offsets)
            nudges = np.eye(len(self._offsets)) * 0.5
            rates = np.array(
                [
                    self._on_screen(self._offsets + n) - self._on_screen(self._offsets - n)
                    for n in nudges
                ]
            )
            # Damped, so that a handle that moves along the line of sight does not fly off.
            step = np.linalg.solve(
                rates @ rates.T + 0.02 * np.eye(len(rates)), rates @ (target - here)
            )
            step *= 40 / max(float(np.linalg.norm(step)), 40)
            miss = np.linalg.norm(target - here)
            trials = (self._offsets + step * share for share in (1, 0.25))
            closer = (
                t for t in trials if np.linalg.norm(target - self._on_screen(t)) < miss - 1e-3
            )
            better = next(closer, None)
            if better is None:
                break
            self._offsets = better
        return self._handle.moved(self._offsets * self._pixel)
