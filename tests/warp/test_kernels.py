import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.stacks import random_kernel

from curved_world_addon.errors import InputError
from curved_world_addon.warp.evaluation import evaluate
from curved_world_addon.warp.kernels import Bend, Spherify, Torus, kernel_from_json
from curved_world_addon.warp.stack import WarpStack

POINTS = np.random.default_rng(0).uniform((-400, -400, -20), (400, 400, 20), (500, 3))
X, Y, Z = POINTS.T


def warp(kernel, points=POINTS):
    return WarpStack([kernel]).warp(points)


def along_y(low, high, count=4001):
    return np.linspace((0, low, 0), (0, high, 0), count)


def turning(kernel, low, high):
    """Logic y, and the angle by which the warped ground has pitched down there."""
    line = along_y(low, high)
    steps = np.diff(warp(kernel, line), axis=0)
    return (line[1:, 1] + line[:-1, 1]) / 2, np.unwrap(np.arctan2(-steps[:, 2], steps[:, 1]))


@pytest.mark.parametrize("r", [150, -150])
def test_bend_matches_its_closed_form(r):
    expected = np.stack([X, (r + Z) * np.sin(Y / r), (r + Z) * np.cos(Y / r) - r], axis=1)
    assert_allclose(warp(Bend(r)), expected, atol=1e-9)


@pytest.mark.parametrize("r", [250, -250])
def test_spherify_matches_its_closed_form(r):
    d = np.hypot(X, Y)
    out = (r + Z) * np.sin(d / r) / d
    expected = np.stack([X * out, Y * out, (r + Z) * np.cos(d / r) - r], axis=1)
    assert_allclose(warp(Spherify(r)), expected, atol=1e-9)


@pytest.mark.parametrize(("big", "small"), [(300, 80), (-300, -80), (300, -80), (-300, 80)])
def test_torus_matches_its_closed_form(big, small):
    a, b = Y / big, X / small
    m = big + (small + Z) * np.cos(b)
    expected = np.stack([(small + Z) * np.sin(b), m * np.sin(a), m * np.cos(a) - big - small], 1)
    assert_allclose(warp(Torus(big, small)), expected, atol=1e-9)


def test_centre_and_heading_move_the_frame():
    centre, angle = np.array([30, -20, 5]), 0.7
    c, s = np.cos(angle), np.sin(angle)
    turn = np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
    expected = warp(Bend(200), (POINTS - centre) @ turn) @ turn.T + centre
    assert_allclose(warp(Bend(200, centre, heading=angle)), expected, atol=1e-9)


def test_a_quarter_roll_turns_the_bend_left():
    warped = warp(Bend(100, roll=np.pi / 2), [[0, 50 * np.pi, 7]])
    assert_allclose(warped, [[-100, 100, 7]], atol=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_kernels_keep_their_centre_and_up_and_never_mirror(seed):
    kernel = random_kernel(np.random.default_rng(seed))
    stack = WarpStack([kernel])
    if getattr(kernel, "range", None) is None:
        assert_allclose(stack.warp([kernel.centre]), [kernel.centre], atol=1e-9)
    assert_allclose(stack.up([kernel.centre]), [[0, 0, 1]], atol=1e-9)
    assert (np.linalg.det(stack.jacobian(POINTS / 4)) > 0).all()


@pytest.mark.parametrize("side", ["both", "forward", "backward"])
def test_a_shaped_bend_keeps_length_and_has_no_kink(side):
    bend = Bend(60, start=20, ease=40, end=150, side=side)
    steps = np.diff(warp(bend, along_y(-200, 200)), axis=0)
    assert_allclose(np.linalg.norm(steps, axis=1), 0.1, rtol=1e-6)
    y, angle = turning(bend, -200, 200)
    assert np.abs(np.diff(angle)).max() < 0.1 / 60 * 1.001

    total = (40 / 2 + 90) / 60  # the ease turns half as fast, on average
    assert_allclose(angle[np.abs(y) < 20], 0, atol=1e-12)
    assert_allclose(angle[y > 150], 0 if side == "backward" else total, atol=1e-9)
    assert_allclose(angle[y < -150], 0 if side == "forward" else -total, atol=1e-9)


def test_an_ease_tightens_step_by_step():
    y, angle = turning(Bend(100, ease=80), 0, 100)
    curvature = np.interp([10, 30, 50, 70, 90], y[1:], np.diff(angle) / np.diff(y))
    assert_allclose(curvature * 100, [1 / 8, 3 / 8, 5 / 8, 7 / 8, 1], rtol=1e-4)


@pytest.mark.parametrize("r", [100, -100])
def test_a_dome_lifts_its_centre_and_meets_the_ground_smoothly(r):
    stack = WarpStack([Spherify(r, range=90)])
    outside = POINTS[np.hypot(X, Y) >= 90]
    assert_allclose(stack.warp(outside), outside, atol=1e-12)
    assert_allclose(stack.warp([[0, 0, 0]]), [[0, 0, r * (1 - np.cos(0.9))]], atol=1e-9)
    assert_allclose(stack.jacobian([[89.999, 0, 10]]), [np.eye(3)], atol=1e-3)
    assert (np.linalg.det(stack.jacobian(POINTS / (4, 4, 1))) > 0).all()


@pytest.mark.parametrize(
    "kernel",
    [Bend(1e5), Bend(-1e5, start=50, ease=100), Spherify(1e5), Spherify(1e5, range=300),
     Torus(1e5, 500), Torus(3e5, 1e5)],
)  # fmt: skip
def test_float32_survives_a_radius_of_100_km(kernel):
    stack, points = WarpStack([kernel]), POINTS.astype(np.float32)
    single = evaluate(stack.program, points)
    assert single.dtype == np.float32
    assert np.abs(single - stack.warp(points)).max() < 1e-3


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Bend(0), "radius of 0.0 m"),
        (lambda: Torus(10, 0), "minor radius of 0.0 m"),
        (lambda: Spherify(float("nan")), "radius must be a finite number"),
        (lambda: Spherify(5, range=0), "range"),
        (lambda: Bend(5, (1, 2)), "centre must be three"),
        (lambda: Bend(5, start=9, end=3), "end past the start"),
        (lambda: Bend(5, ease=-1), "0 or more"),
        (lambda: Bend(5, side="left"), "side"),
    ],
)
def test_bad_parameters_are_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_kernels_survive_json():
    rng = np.random.default_rng(1)
    for kernel in (random_kernel(rng) for _ in range(20)):
        assert kernel_from_json(json.loads(json.dumps(kernel.to_json()))) == kernel
