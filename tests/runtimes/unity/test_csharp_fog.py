"""The C# fog against NumPy's sight, cell for cell."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.dotnet import harness
from support.unity_exports import export
from support.unity_fog import map_of, viewer_of

from curved_world_addon import api
from curved_world_addon.visibility.fog.viewers import Viewer, seen

pytestmark = pytest.mark.once
WRAPS = list(itertools.product((False, True), repeat=2))
SHAPES = ("circle", "cone", "rectangle")


def alpha_of(states, blurs, wraps):
    alpha = np.array([255, 120, 0])[states]
    for _ in range(blurs):
        for axis, loops in zip((1, 0), wraps, strict=True):
            padding = [(int(axis == n),) * 2 for n in range(2)]
            alpha = np.pad(alpha, padding, "wrap" if loops else "edge")
        alpha = (np.lib.stride_tricks.sliding_window_view(alpha, (3, 3)).sum((2, 3)) + 4) // 9
    return alpha


def random_viewer(rng, extent):
    position = tuple((rng.uniform(-0.2, 1.2, 2) * extent).astype(np.float32).tolist())
    return Viewer(
        position,
        radius=1e30 if rng.random() < 0.1 else rng.uniform(0, 30),
        eye_height=rng.uniform(0, 3),
        shape=SHAPES[rng.integers(3)],
        heading=rng.uniform(-4, 4),
        angle=rng.uniform(0.1, 6.28),
        width=rng.uniform(0.1, 20),
    )


def test_seeded_maps(dotnet):
    rng, cases, calls = np.random.default_rng(0), [], []
    for number in range(24):
        wraps, shape = WRAPS[number % 4], tuple(rng.integers(3, 70, 2))
        cell = (2.0, 2.0) if number % 3 else (1.5, 1.3)
        walls, heights = rng.random(shape) < 0.06, None
        if number % 8 >= 4:
            heights = rng.normal(0, 0.3, shape).cumsum(0).astype(np.float32)
            heights[rng.random(shape) < 0.03] = np.nan
        extent = np.multiply(shape[::-1], cell)
        steps = [[random_viewer(rng, extent) for _ in range(n)] for n in (1, 3, 1, 2)]
        cases.append((walls, heights, wraps, cell, number % 5, steps))
        played = [{"Viewers": list(map(viewer_of, step))} for step in steps]
        calls.append(("Fog.Play", {"map": map_of(*cases[-1][:-1]), "steps": played}))
    for case, frames in zip(cases, harness(dotnet).batch(calls), strict=True):
        walls, heights, wraps, cell, blurs, steps = case
        explored = np.zeros_like(walls)
        for viewers, frame in zip(steps, frames, strict=True):
            visible = seen(walls, viewers, heights, wraps, cell=cell)
            explored |= visible
            assert_array_equal(frame["states"], explored.astype(int) + visible)
            assert_array_equal(frame["asked"], visible)
            assert_array_equal(frame["alpha"], alpha_of(frame["states"], blurs, wraps))
        if not any(wraps):
            endless = replace(viewers[0], shape="circle", radius=np.inf)
            assert_array_equal(frame["lines"], seen(walls, [endless], heights, cell=cell))


@pytest.fixture(scope="module")
def door(dotnet):
    """A wall with a built door, one viewer beside it and one far off."""
    walls = np.zeros((20, 90), bool)
    walls[:, 10] = True
    viewers = [Viewer((5.5, 10.5), radius=12), Viewer((80.5, 10.5), radius=5)]
    still = {"Viewers": list(map(viewer_of, viewers))}
    nudged = {
        "Viewers": [viewer_of(replace(viewers[0], position=(5.9, 10.1))), still["Viewers"][1]]
    }
    place = np.eye(4)
    place[3, :3] = 10.5, 0, 10.5
    box = {"Place": place.ravel(), "Size": [0.5, 2, 2.5], "ReplacesFixed": True}
    steps = {
        "dim": still | {"Fade": 0.2},
        "slow": still | {"Fade": 0.5 / 255},
        "slower": still | {"Fade": 0.6 / 255},
        "nudged": nudged,
        "open": still | {"Obstacles": [box | {"IsClosed": False}]},
        "shut": still | {"Obstacles": [box]},
        "gone": still,
        "built": still | {"Wall": [[76.2, 0, 0.5], [79.7, 0, 19.5]]},
        "guard": {"Viewers": [still["Viewers"][0] | {"Reveals": False}]},
    }
    frames = harness(dotnet)("Fog.Play", map=map_of(walls), steps=list(steps.values()))
    return walls, viewers, dict(zip(steps, frames, strict=True))


def test_only_viewers_that_a_change_reaches_are_cast_again(door):
    assert [frame["casts"] for frame in door[2].values()] == [2, 2, 2, 2, 3, 4, 4, 5, 5]


def test_obstacles_change_what_is_seen(door):
    walls, viewers, frames = door
    opened = walls.copy()
    opened[9:12, 10] = False
    for name, expected in {"open": opened, "shut": walls, "gone": walls}.items():
        assert_array_equal(frames[name]["blocked"], expected)
        assert_array_equal(frames[name]["states"] == 2, seen(expected, viewers))
    built = frames["built"]["blocked"]
    assert built[:, 70:].sum() == 20 + 3  # a cell a row, and one more at each step aside
    assert_array_equal(frames["built"]["states"] == 2, seen(built, viewers))


def test_it_fades_evenly_at_any_frame_rate(door):
    assert [door[2][name]["alpha"][10, 5] for name in ("dim", "slow", "slower")] == [204, 204, 203]


def test_a_guard_sees_without_clearing_the_fog(door):
    assert door[2]["guard"]["asked"].any()
    assert door[2]["guard"]["states"].max() == 1


def test_an_export_starts_as_built_and_is_saved(dotnet):
    fog = api.open_world(export("full")).zones[0].fog
    found = harness(dotnet)("Fog.Save", folder=export("full"), place=[16, 0, 3])
    assert_array_equal(found["start"], fog.states.ravel())
    assert_array_equal(found["alpha"], fog.alpha.ravel())
    assert found["taken"] == [False] * 5 + [True]
    assert_array_equal(found["after"], found["before"] > 0)
    assert found["after"].sum() > (fog.states > 0).sum()
