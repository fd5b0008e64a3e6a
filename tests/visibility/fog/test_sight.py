import math
import tracemalloc

import numpy as np
import pytest
from support.sight import MAP_KINDS, libtcod_view, obstacle_map, ray_view

from curved_world_addon.api import InputError, field_of_view


def disc(shape, origin, radius):
    y, x = np.ogrid[: shape[0], : shape[1]]
    return (x - origin[0]) ** 2 + (y - origin[1]) ** 2 <= radius**2


def one_by_one(blocked, origins, radius):
    return np.array([field_of_view(blocked, [origin], radius) for origin in origins])


@pytest.mark.parametrize("seed", range(12))
def test_a_viewer_and_a_crowd_see_what_exact_rays_do(seed):
    rng = np.random.default_rng(seed)
    blocked = rng.random(rng.integers(8, 20, 2)) < rng.choice([0.05, 0.15, 0.35])
    origin, radius = rng.integers(-3, 17, 2).tolist(), rng.uniform(6, 25)
    expected = ray_view(blocked, origin, radius)
    for count in 1, 200:
        assert np.array_equal(field_of_view(blocked, [origin] * count, radius), expected)


@pytest.mark.parametrize(("count", "radius"), [(70, 3), (37, 9.5), (1100, 1), (66, 64)])
def test_a_crowd_sees_the_union_of_its_viewers(count, radius):
    rng = np.random.default_rng(count)
    blocked = rng.random((230, 310)) < 0.12
    origins = rng.integers(-10, (320, 240), (count, 2))
    parts = [field_of_view(blocked, origins[n : n + 8], radius) for n in range(0, count, 8)]
    assert np.array_equal(field_of_view(blocked, origins, radius), np.any(parts, axis=0))


@pytest.mark.parametrize("kind", MAP_KINDS)
def test_agrees_with_libtcod(kind):
    pytest.importorskip("tcod")
    rng = np.random.default_rng(1)
    blocked = obstacle_map(kind, 49, rng)
    for origin in rng.integers(49, size=(10, 2)):
        ours, theirs = field_of_view(blocked, [origin], 99), libtcod_view(blocked, [origin], 99)
        # libtcod's slopes are float32, so it decides a few exact ties the other way.
        assert (ours != theirs).sum() <= ours.sum() // 400


def test_sight_between_open_cells_is_symmetric():
    blocked = np.random.default_rng(2).random((11, 13)) < 0.2
    sees = one_by_one(blocked, np.argwhere(~blocked)[:, ::-1], 10)[:, ~blocked]
    assert np.array_equal(sees, sees.T)
    assert 0.2 < sees.mean() < 0.8


@pytest.mark.parametrize("radius", [0, 0.9, 1, 1.5, math.sqrt(5), 12.999, 13, 200, 1e30, math.inf])
def test_open_ground_is_a_full_disc(radius):
    shape = (403, 405) if radius == 200 else (31, 40)
    origin = shape[1] // 2, shape[0] // 2
    view = field_of_view(np.zeros(shape, bool), [origin], radius)
    assert np.array_equal(view, disc(shape, origin, radius))


@pytest.mark.parametrize("count", [1, 99])
def test_a_closed_room_shows_all_its_walls_and_nothing_beyond(count):
    room = np.zeros((40, 50), bool)
    room[5:31, 8:45] = True
    blocked = room.copy()
    blocked[6:30, 9:44] = False
    for origin in (9, 6), (20, 17), (43, 12):
        assert np.array_equal(field_of_view(blocked, [origin] * count, 60), room)


@pytest.mark.parametrize("origin", [(0, 0), (8, 3), (-4, 2), (12, 11), (4, -6), (-500, 3)])
def test_a_viewer_on_the_edge_or_off_the_map_sees_its_part_of_the_disc(origin):
    for radius in 7, 505:
        view = field_of_view(np.zeros((7, 9)), [origin], radius)
        assert np.array_equal(view, disc((7, 9), origin, radius))


def test_a_viewer_inside_a_wall_sees_the_cells_next_to_it():
    view = field_of_view(np.ones((7, 7), bool), [(3, 3)], 5)
    assert np.array_equal(view, disc((7, 7), (3, 3), 1.5))


def test_nothing_is_seen_without_viewers_or_cells():
    for origins in [], np.zeros((0, 2), int), [(1e18, 0)]:
        assert field_of_view([[0, 0]], origins, 3).tolist() == [[False, False]]
    assert field_of_view(np.zeros((0, 4)), [(0, 0)], 3).shape == (0, 4)
    assert field_of_view([], [(0, 0)], 3).shape == (0, 0)


def test_takes_lists_integers_and_any_layout():
    assert field_of_view([[0, 0, 256, 0]], (0.9, 0.2), 9).tolist() == [[True, True, True, False]]
    blocked = np.random.default_rng(3).random((20, 30)) < 0.2
    origins = np.array([(3, 4), (25, 1)] * 40, np.uint8)
    expected = field_of_view(blocked, origins.tolist(), 12)
    for grid in np.asfortranarray(blocked), blocked * np.uint8(2), blocked.repeat(2, 1)[:, ::2]:
        assert np.array_equal(field_of_view(grid, origins, np.uint8(12)), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [(0, 0)], 1), "rows, columns"),
        (([[0, 1], [0]], [(0, 0)], 1), "one length"),
        (([["#"]], [(0, 0)], 1), "numbers for the obstacles"),
        (([[0]], [(0, 0, 0)], 1), r"\(n, 2\)"),
        (([[0]], [(math.nan, 0)], 1), "finite"),
        (([[0]], [(0, 0)], -1), "radius"),
        (([[0]], [(0, 0)], math.nan), "radius"),
        (([[0]], [(0, 0)], None), "radius"),
        (([[0]], [(0, 0)], [1, 2]), "radius"),
        (([[0]], [(1e9, 0)], math.inf), "further than"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        field_of_view(*arguments)


@pytest.mark.parametrize(("side", "count", "radius"), [(4096, 1, 20), (200, 10_000, 12)])
def test_memory_follows_the_result(side, count, radius):
    blocked = np.zeros((side, side), bool)
    origins = np.random.default_rng(4).integers(side, size=(count, 2))
    tracemalloc.start()
    field_of_view(blocked, origins, radius)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < blocked.size + 8e6
