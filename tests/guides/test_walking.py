import math

import numpy as np
import pytest
from support.terrains import hills

from curved_world_addon.api import Bend, Heightfield, InputError, Spherify, Torus, WarpStack
from curved_world_addon.guides.walking import ground_point, on_ground, walk


def test_a_walk_up_a_slope_keeps_its_stride():
    slope = Heightfield.from_samples(np.tile(np.arange(41) * 0.75, (9, 1)))
    feet, headings = walk(np.array([(0, 4, 99), (40, 4, -7.0)]), slope, 0.5, 1000)
    assert feet == pytest.approx(np.linspace((0, 4, 0), (40, 4, 30), 101))
    assert np.allclose(headings, -math.pi / 2)


def test_a_loop_turns_once_without_a_jump():
    turns = np.linspace(0, math.tau, 400)
    circle = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) * 20
    _, headings = walk(circle, None, 1, 1000)
    assert headings == pytest.approx(np.linspace(0, math.tau, len(headings)), abs=1e-3)


@pytest.mark.parametrize(("end", "problem"), [((0, 0, 9), "no length"), ((5e3, 0, 0), "limit")])
def test_a_path_that_cannot_be_walked_says_why(end, problem):
    with pytest.raises(InputError, match=problem):
        walk(np.array([(0, 0, 0.0), end]), None, 1, 1000)


@pytest.mark.parametrize(
    "kernels", [[Bend(-20)], [Torus(20, 6)], [Bend(25), Spherify(30, (15, 200, 0), range=12)]]
)
def test_a_point_on_a_track_of_many_laps_is_found_on_its_own_lap(kernels):
    terrain, stack = Heightfield.from_samples(hills(31, 501, relief=6)), WarpStack(kernels)
    places = np.random.default_rng(0).uniform((1, 1, 0), (29, 499, 0), (8, 3))
    for place in on_ground(places, terrain):
        found = ground_point(terrain, stack, stack.warp(place), np.zeros(3))
        assert found == pytest.approx(place, abs=1e-6)


def test_of_laps_that_coincide_the_nearest_is_taken():
    terrain, stack = Heightfield.from_samples(np.zeros((301, 11))), WarpStack([Bend(50 / math.pi)])
    found = ground_point(terrain, stack, stack.warp([5, 30, 0]), np.array([5, 210, 0]))
    assert found == pytest.approx((5, 230, 0))
