"""The stacks that every engine's warp is tried under, and the checks against NumPy."""

from dataclasses import replace

import numpy as np

from curved_world_addon.arrays import unit
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack

from .stacks import named_stacks, random_stack

COUNT = 256
BOXES = 24
LAP = 400
RING = Bend(-LAP / 2 / np.pi, name="Ring")
DOME = Spherify(70, (10, 190, 0), range=40, name="Dome")
#: Each stack, and how far from the origin it is tried.
STACKS = {
    **{name: (stack, 150) for name, stack in named_stacks((7.3, -11.1, 4.2), 300).items()},
    **{f"random-{seed}": (random_stack(np.random.default_rng(seed)), 100) for seed in range(12)},
    **{
        f"{kernel.label}-100km-{reach}m": (WarpStack([kernel]), reach)
        for kernel in (Bend(1e5), Spherify(-1e5), Torus(1e5, 3e4))
        for reach in (10, 1500, 20_000)
    },
    "eased-100km": (WarpStack([Bend(1e5, start=123.456, ease=777.7, heading=0.7)]), 1500),
    "turned-100km": (WarpStack([Bend(1e5, (1024, 1024, 50), heading=np.pi / 2)]), 20_000),
    "turned-pair": (WarpStack([Bend(2e4, heading=2.3, roll=3), Torus(-9e4, 3e4, roll=0.7)]), 2000),
    "laps": (WarpStack([Bend(50.0)]), 1000),
    "coil": (WarpStack([Bend(-60.0, start=20, ease=30, side="forward")]), 900),
    "whole-planet": (WarpStack([Spherify(100.0)]), 210),
    "ring": (WarpStack([Bend(-5000 / np.pi, (0, 0, 20))]), 5000),
    "bowl": (WarpStack([Spherify(-45, range=60)]), 60),
    "shifted": (WarpStack([Spherify(80, (0, -1200, 0), range=60, shift=(0, 1234.5678, 0))]), 99),
}


def images_of(dome, laps):
    return [replace(dome, shift=(0, lap * LAP, 0)) for lap in laps]


def inputs(reach):
    """Points, directions, hints for unwarping, and the sizes of boxes at the first points."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (COUNT, 3)) * (reach, reach, 20)
    points[0] = 0
    near = points + rng.uniform(-40, 40, (COUNT, 3))
    sizes = rng.uniform(0, 1, (COUNT, 3)) ** 2 * (reach, reach, 10)
    return np.float32([points, unit(rng.normal(size=(COUNT, 3))), near, sizes])


def allowed(logic, warped):
    largest = np.abs(np.hstack([logic, warped])).max(axis=1)
    return np.maximum(1e-3, 4 * np.spacing(largest.astype(np.float32)))


def check_warp(stack, reach, warped, normals, tangents):
    """Of `inputs(reach)`, as are the checks below."""
    logic, directions, *_ = inputs(reach)
    expected = stack.warp(logic)
    pushed = unit(np.einsum("nij,nj->ni", stack.jacobian(logic), directions))
    assert (np.linalg.norm(warped - expected, axis=1) / allowed(logic, expected)).max() <= 1
    np.testing.assert_allclose(normals, stack.normals(logic, directions), atol=1e-4)
    np.testing.assert_allclose(tangents, pushed, atol=1e-4)


def check_unwarp(stack, reach, found, slack=0.0):
    logic = inputs(reach)[0]
    squeeze = np.linalg.svd(stack.jacobian(logic), compute_uv=False)[:, -1]
    missed = np.linalg.norm(found - logic, axis=1) * squeeze
    assert (missed - 2 * allowed(logic, stack.warp(logic))).max() <= slack


def check_bounds(stack, reach, low, high):
    corners, *_, sizes = inputs(reach)[:, :BOXES]
    shares = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in (17, 17, 3))), -1).reshape(-1, 3)
    samples = stack.warp(corners[:, None] + sizes[:, None] * shares)
    assert (low - 1e-4 <= samples.min(axis=1)).all()
    assert (samples.max(axis=1) <= high + 1e-4).all()
    excess = np.linalg.norm(high - low, axis=1) / np.linalg.norm(np.ptp(samples, axis=1), axis=1)
    turned = sum(bool(kernel.heading or kernel.roll) for kernel in stack.kernels)
    assert np.median(excess) < 1.5 * 2.5**turned
