from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.stacks import random_stack

from curved_world_addon.arrays import unit
from curved_world_addon.errors import InputError
from curved_world_addon.warp.derivatives import warped_normal
from curved_world_addon.warp.evaluation import evaluate
from curved_world_addon.warp.expression import Program
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack


@pytest.fixture(params=range(25))
def case(request):
    rng = np.random.default_rng(request.param)
    return random_stack(rng), rng.uniform(-100, 100, (300, 3))


def test_the_order_is_fixed():
    expected = [
        Spherify(90, range=10),
        Spherify(90, range=30),
        Bend(-50, (0, 300, 0), side="forward", end=20),
        Bend(-50, (0, 100, 0), side="forward", end=20),
        Bend(900),
        Spherify(800),
        Torus(700, 200),
    ]
    for given in list(permutations(expected))[::97]:
        assert list(WarpStack(given).kernels) == expected


def test_a_stack_applies_bend_then_spherify():
    points = np.random.default_rng(0).uniform(-99, 99, (50, 3))
    expected = WarpStack([Spherify(400)]).warp(WarpStack([Bend(300)]).warp(points))
    assert_allclose(WarpStack([Spherify(400), Bend(300)]).warp(points), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("whole", "local"),
    [
        (Bend(100), Spherify(60, (0, 50, 0), range=40)),
        (Spherify(200), Bend(-40, (0, 80, 0), side="forward", end=10)),
    ],
)
def test_a_local_kernel_leaves_the_rest_of_the_world_alone(whole, local):
    points = np.random.default_rng(0).uniform((-99, -314, 0), (99, 10, 9), (500, 3))
    both, alone = WarpStack([whole, local]), WarpStack([whole])
    assert_allclose(both.warp(points), alone.warp(points), atol=1e-10)
    assert np.linalg.norm(both.warp([[0, 87, 0]]) - alone.warp([[0, 87, 0]])) > 0.01


def test_jacobian_and_up_match_finite_differences(case):
    stack, points = case
    columns = [(stack.warp(points + d) - stack.warp(points - d)) / 2e-5 for d in np.eye(3) * 1e-5]
    assert_allclose(stack.jacobian(points), np.stack(columns, axis=-1), atol=1e-6)
    assert_allclose(stack.up(points), unit(columns[2]), atol=1e-6)


def test_normals_go_through_the_inverse_transpose(case):
    stack, points = case
    normal = (0.48, -0.6, 0.64)
    expected = unit(np.linalg.inv(stack.jacobian(points)).swapaxes(1, 2) @ normal)
    assert_allclose(stack.normals(points, normal), expected, atol=1e-9)
    traced = evaluate(Program(warped_normal(stack.trace(), normal)), points)
    assert_allclose(unit(traced), expected, atol=1e-9)


def test_unwarp_undoes_warp(case):
    stack, points = case
    assert_allclose(stack.unwarp(stack.warp(points)), points, atol=1e-6)


@pytest.mark.parametrize(
    "kernels",
    [
        [Bend(100)],
        [Bend(-100, start=40, ease=90)],
        [Bend(100, side="forward", end=900)],
        [Torus(100, 30)],
        [Spherify(50, range=70), Bend(-100)],
    ],
)
def test_unwarp_finds_the_turn_nearest_the_hint(kernels):
    rng = np.random.default_rng(0)
    stack, points = WarpStack(kernels), rng.uniform((-200, -999, -5), (200, 999, 5), (2000, 3))
    near = points + rng.uniform(-0.01, 0.01, points.shape)
    found = stack.unwarp(stack.warp(points), near)
    assert_allclose(stack.warp(found), stack.warp(points), atol=1e-6)
    distance = np.linalg.norm(found - near, axis=1)
    assert (distance <= np.linalg.norm(points - near, axis=1) + 1e-6).all()


def test_without_a_hint_unwarp_takes_the_turn_nearest_the_centre():
    stack = WarpStack([Bend(100, (0, 1000, 0))])
    assert_allclose(stack.unwarp(stack.warp([[3, 1010 + 400 * np.pi, 2]])), [[3, 1010, 2]])


def test_a_planet_is_smooth_at_both_poles():
    stack = WarpStack([Spherify(100)])
    assert_allclose(stack.jacobian([[0, 0, 0]]), [np.eye(3)], atol=1e-9)
    assert_allclose(stack.unwarp([[0, 0, 5]]), [[0, 0, 5]], atol=1e-9)
    assert_allclose(stack.unwarp([[0, 0, -200]], (0, 300, 0)), [[0, 100 * np.pi, 0]], atol=1e-9)


def test_bounds_hold_every_point(case):
    stack, points = case
    low, high = stack.bounds(points.min(axis=0), points.max(axis=0))
    warped = stack.warp(points)
    assert ((low <= warped) & (warped <= high)).all()


def test_bounds_hold_the_bulge_of_a_planet_closely():
    low, high = WarpStack([Spherify(100)]).bounds((-70, -60, 0), (50, 80, 10))
    assert 10 <= high[2] < 10.5
    lowest = 110 * np.cos(np.hypot(70, 80) / 100) - 100
    assert lowest - 12 < low[2] <= lowest


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"shape \(4, 2\)"):
        WarpStack([Bend(5)]).warp(np.zeros((4, 2)))
    assert WarpStack([Bend(5)]).unwarp([]).shape == (0, 3)
