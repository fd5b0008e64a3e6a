"""The fixed order of a stack.

Local kernels shape the flat level first, so that each is placed in logic space: domes from the
narrowest, then bends that end, from the farthest. Whole-level kernels wrap the result: Bend, then
Spherify, then Torus. The order in which the kernels were given never matters.
"""

from collections.abc import Iterable, Sequence

from .kernels import Bend, Kernel, Spherify


def _carries(bend: Bend, other: Bend) -> bool:
    """Whether `bend` moves the place where `other` begins."""
    begins = other.from_frame((0.0, -other.start if other.side == "backward" else other.start, 0.0))
    y = bend.to_frame(begins)[1]
    assert isinstance(y, float)
    distance = {"both": abs(y), "forward": y, "backward": -y}[bend.side]
    return distance > bend.start + 1e-6


def _rank(kernel: Kernel, kernels: Sequence[Kernel]) -> tuple[float, ...]:
    stage = 0 if kernel.is_local else 1
    if isinstance(kernel, Bend):
        peers = [k for k in kernels if isinstance(k, Bend) and k.is_local == kernel.is_local]
        carriers = sum(_carries(peer, kernel) for peer in peers)
        return stage, 1, kernel.is_plain, -carriers, -kernel.start
    if isinstance(kernel, Spherify):
        return (stage, 2) if kernel.range is None else (stage, 0, kernel.range)
    return stage, 3


def in_fixed_order(kernels: Iterable[Kernel]) -> tuple[Kernel, ...]:
    given = list(kernels)

    def key(kernel: Kernel) -> tuple[object, ...]:
        # Ties go by what is least often animated, so that the order holds from frame to frame.
        ties = kernel.heading, kernel.roll, kernel.from_frame((0.0, 0.0, 0.0)), kernel.radii
        return _rank(kernel, given), ties, repr(kernel)

    return tuple(sorted(given, key=key))
