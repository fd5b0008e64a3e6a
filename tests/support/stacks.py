"""Warps to test under."""

import numpy as np

from curved_world_addon.warp.kernels import SIDES, Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack


def named_stacks(centre, size):
    """Flat, each kernel convex and concave, and mixtures, for a level `size` metres across."""
    x, y, z = centre
    kernels = {
        "flat": [],
        "bend": [Bend(size, centre)],
        "bend-concave": [Bend(-size, centre)],
        "planet": [Spherify(size, centre)],
        "planet-concave": [Spherify(-size, centre)],
        "torus": [Torus(2 * size, 0.7 * size, centre)],
        "torus-concave": [Torus(-2 * size, -0.7 * size, centre)],
        "sideways": [Bend(1.5 * size, centre, heading=0.4, roll=np.pi / 2)],
        "ramp": [
            Bend(-size, centre, heading=0.3, start=size / 9, ease=size / 8, end=size / 3),
        ],
        "dome-on-arc": [
            Bend(size, centre),
            Spherify(size / 2, (x + size / 7, y - size / 9, z), range=size / 4),
        ],
        "bend-and-planet": [Bend(-2 * size, centre, heading=1.0), Spherify(1.5 * size, centre)],
    }
    return {name: WarpStack(listed) for name, listed in kernels.items()}


STACK_NAMES = list(named_stacks((0, 0, 0), 100))


def random_kernel(rng):
    """Any kernel, gentle enough not to fold within 100 m of the origin."""

    def maybe(low, high):
        return rng.uniform(low, high) if rng.random() < 0.6 else None

    radius = rng.choice([-1, 1]) * rng.uniform(500, 2000)
    centre = rng.uniform(-30, 30, 3)
    frame = {"heading": maybe(-3, 3) or 0, "roll": maybe(-3, 3) or 0}
    kind = rng.integers(3)
    if kind == 0:
        shape = {"start": maybe(0, 30) or 0, "ease": maybe(1, 50) or 0, "end": maybe(31, 90)}
        return Bend(radius, centre, side=SIDES[rng.integers(3)], **shape, **frame)
    if kind == 1:
        return Spherify(radius, centre, range=maybe(20, 120), **frame)
    return Torus(radius * 4, rng.choice([-1, 1]) * abs(radius), centre, **frame)


def random_stack(rng):
    return WarpStack(random_kernel(rng) for _ in range(rng.integers(1, 4)))
