import math

import numpy as np
import pytest
from support.sight import documented_view, ray_view, rolling_hills

from curved_world_addon.errors import InputError
from curved_world_addon.visibility.fog.viewers import SHAPES, Viewer, seen

OPEN = np.zeros((41, 41), bool)
MIDDLE = (20.5, 20.5)
DY, DX = np.mgrid[-20:21, -20:21]


@pytest.mark.parametrize("seed", range(60))
def test_follows_the_documented_loop(seed):
    rng = np.random.default_rng(seed)
    blocked = rng.random(rng.integers(3, 30, 2)) < rng.choice([0, 0.05, 0.2])
    heights = None
    if seed % 3:
        heights = 900 + rolling_hills(30, rng)[: len(blocked), : blocked.shape[1]] * 3
        heights[rng.random(blocked.shape) < 0.03] = np.nan
    wraps, cell = tuple(rng.random(2) < 0.4), tuple(rng.uniform(1.7, 2.3, 2))
    viewers = [
        Viewer(
            tuple(rng.uniform(-0.2, 1.2, 2) * blocked.shape[::-1] * cell),
            *rng.uniform(0, (40, 3)),
            str(rng.choice(SHAPES)),
            *rng.uniform(0, (7, 7, 20)),
        )
        for _ in range(2)
    ]
    expected = np.any([documented_view(blocked, v, heights, wraps, cell) for v in viewers], axis=0)
    for crowd in (viewers,) if seed % 3 else (viewers, viewers * 20):
        assert np.array_equal(seen(blocked, crowd, heights, wraps, cell=cell), expected)


@pytest.mark.parametrize("wraps", [(True, False), (False, True), (True, True)])
@pytest.mark.parametrize("shape", [(40, 9), (7, 40), (30, 30)])
def test_a_crowd_on_a_loop_of_uneven_cells_follows_the_documented_loop(wraps, shape):
    blocked, cell = np.random.default_rng(0).random(shape) < 0.15, (1.05, 0.95)
    viewers = [Viewer((-1.5, 2.5), 14), Viewer((6.5, 28.5), 14)]
    expected = np.any([documented_view(blocked, v, None, wraps, cell) for v in viewers], axis=0)
    assert np.array_equal(seen(blocked, viewers * 50, None, wraps, cell=cell), expected)


def test_a_crowd_of_every_size_and_shape_sees_the_union_of_its_viewers():
    rng = np.random.default_rng(0)
    blocked, wraps = rng.random((300, 300)) < 0.1, (True, False)
    viewers = [
        Viewer(rng.uniform(-9, 309, 2), rng.uniform(0, 24), 1, SHAPES[n % 3], *rng.uniform(0, 6, 3))
        for n in range(200)
    ]
    parts = [seen(blocked, viewers[n : n + 10], None, wraps) for n in range(0, 200, 10)]
    assert np.array_equal(seen(blocked, viewers, None, wraps), np.any(parts, axis=0))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_loop_has_no_seam(axis):
    rng = np.random.default_rng(axis)
    blocked, heights = rng.random((25, 25)) < 0.05, rng.random((25, 25)) * 2
    wraps, moved = (axis == 0, axis == 1), (12 + 11 * (axis == 0), 12 + 11 * (axis == 1))
    middle = seen(blocked, [Viewer((12, 12), 12)], heights)
    blocked, heights, middle = (np.roll(grid, 11, 1 - axis) for grid in (blocked, heights, middle))
    assert np.array_equal(seen(blocked, [Viewer(moved, 12)], heights, wraps), middle)


def test_an_endless_radius_sees_the_back_of_a_wall_round_the_loop():
    blocked = np.zeros((5, 30), bool)
    blocked[:, 4] = True
    assert seen(blocked, [Viewer((3, 2), math.inf)], wraps=(True, False)).all()
    assert not seen(blocked, [Viewer((3, 2), math.inf)])[:, 5:].any()


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({"shape": "cone"}, (abs(DY) <= DX) & (DX**2 + DY**2 <= 225)),
        ({"shape": "cone", "angle": 0}, (DY == 0) & (DX >= 0) & (DX <= 15)),
        ({"shape": "cone", "angle": math.tau}, DX**2 + DY**2 <= 225),
        (
            {"shape": "cone", "angle": 1.5 * math.pi, "heading": math.pi / 2},
            (abs(DX) >= -DY) & (DX**2 + DY**2 <= 225),
        ),
        (
            {"shape": "rectangle", "width": 6, "heading": -math.pi / 2},
            (abs(DX) <= 3) & (DY <= 0) & (DY >= -15),
        ),
        (
            {"shape": "rectangle", "width": 10, "heading": math.pi / 4},
            (abs(DX - DY) <= 7) & (DX + DY >= 0) & (DX + DY <= 21),
        ),
    ],
)
def test_shapes(shape, expected):
    assert np.array_equal(seen(OPEN, [Viewer(MIDDLE, 15, **shape)]), expected)


def test_lengths_are_metres_from_the_origin():
    view = seen(OPEN, [Viewer((-2.95, 11.1), 1.2)], cell=(0.1, 0.2), origin=(-5, 7))
    assert np.array_equal(view, DX**2 + 4 * DY**2 <= 144)


@pytest.mark.parametrize("seed", range(6))
def test_hills_hide_what_exact_rays_cannot_reach(seed):
    rng = np.random.default_rng(seed)
    blocked, heights = rng.random((17, 19)) < 0.05, rng.integers(0, 5, (17, 19))
    origin = rng.integers(17, size=2).tolist()
    view = seen(blocked, [Viewer(origin, 16, eye_height=2)], heights)
    assert np.array_equal(view, ray_view(blocked, origin, 16, heights, eye=2))


def test_hills_are_symmetric_for_equal_eyes():
    heights = np.random.default_rng(0).random((9, 10)) * 5
    viewers = [Viewer((x, y), 20) for y, x in np.ndindex(9, 10)]
    sees = np.array([seen(OPEN[:9, :10], [viewer], heights).ravel() for viewer in viewers])
    assert np.array_equal(sees, sees.T)
    assert 0.2 < sees.mean() < 0.9


@pytest.mark.parametrize(
    ("heights", "eye"),
    [(OPEN + 1234.567, 0), (50 * (DX**2 + DY**2 == 0), 0), (1.5 * DX - 0.7 * DY, 0.8)],
    ids=["flat", "peak", "slope"],
)
def test_ground_that_hides_nothing_gives_a_full_disc(heights, eye):
    assert np.array_equal(seen(OPEN, [Viewer(MIDDLE, 20, eye)], heights), DX**2 + DY**2 <= 400)


def test_a_higher_eye_sees_over_a_ridge():
    ridge = 3.0 * (DX == 5)
    assert np.array_equal(seen(OPEN, [Viewer(MIDDLE, 99, 2.9)], ridge), DX <= 5)
    assert seen(OPEN, [Viewer(MIDDLE, 99, 3)], ridge).all()


def test_no_viewers_see_nothing():
    assert not seen(OPEN, [], DX).any()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Viewer(MIDDLE, -1), "radius"),
        (lambda: Viewer(MIDDLE, 1, math.nan), "eye_height"),
        (lambda: Viewer(MIDDLE, 1, shape="star"), "circle, cone, rectangle"),
        (lambda: Viewer(MIDDLE, 1, heading=math.inf), "heading"),
        (lambda: Viewer((1, 2, 3), 1), "position"),
        (lambda: seen(OPEN, [], DX[1:]), "heights have shape"),
        (lambda: seen(OPEN, [], cell=(1, 0)), "sides"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
