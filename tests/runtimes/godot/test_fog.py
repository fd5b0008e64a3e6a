"""The fog of war in the real Godot: its cells against Python's, and a level in play."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.godot import run_checks, unpacked
from support.sight import MAP_KINDS, obstacle_map, rolling_hills

from curved_world_addon import api
from curved_world_addon.formats.fog import viewer_records
from curved_world_addon.visibility.fog.viewers import SHAPES, Viewer, seen

HERE = Path(__file__).parent


def case(blocked, viewers, heights=None, wraps=(False, False), cell=(1.0, 1.0)):
    return {
        "blocked": blocked,
        "viewers": viewers,
        "heights": heights,
        "wraps": wraps,
        "cell": cell,
    }


def seeded_case(seed):
    rng = np.random.default_rng(seed)
    columns, rows = (70, 67) if seed % 12 == 5 else rng.integers(1, 30, 2)
    cell = (1.0, 1.0) if seed % 3 else (2.0, rng.choice([1.25, 3.0]))
    heights = rolling_hills(70, rng)[:rows, :columns]
    heights[rng.random(heights.shape) < 0.03] = np.nan
    viewers = [
        Viewer(
            tuple((np.floor(rng.uniform(-0.2, 1.2, 2) * (columns, rows)) + 0.25) * cell),
            rng.choice([0, 5, np.inf, *rng.uniform(3, 40, 5)]),
            rng.uniform(0, 4),
            SHAPES[number % 3],
            rng.choice([0, np.pi / 2, rng.integers(64) / 8]),
            rng.choice([0, np.pi / 2, 7, *rng.uniform(0, 6, 3)]),
            rng.uniform(0, 20),
        )
        for number in range(seed, seed + 7)
    ]
    blocked = obstacle_map(rng.choice(MAP_KINDS), 70, rng)[:rows, :columns]
    wraps = tuple((rng.random(2) < 0.4).tolist())
    return case(blocked, viewers, heights if seed % 2 else None, wraps, cell)


OPEN = np.zeros((21, 21), bool)
PEAK = np.pad(np.float32([[30]]), 10)
MIDDLE = Viewer((10.5, 10.5), 9)
#: On each, the viewer sees its whole disc.
DISCS = {
    "radius 200": case(np.zeros((403, 403), bool), [Viewer((201.5, 201.5), 200)]),
    "on a peak": case(OPEN, [MIDDLE], PEAK),
    "inside a wall": case(PEAK > 0, [MIDDLE]),
    "on the edge": case(OPEN, [Viewer((0.5, 20.5), 9)], PEAK * 0),
    "off the map": case(OPEN, [Viewer((-3.5, 7.5), 9)], PEAK * 0),
    "far off the map": case(OPEN, [Viewer((-3e6, 7.5), 9)]),
}
CASES = DISCS | {seed: seeded_case(seed) for seed in range(17)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("fog")
    sight = api.Sight(
        viewers=(api.Viewer((20, 20), 30, shape="cone", heading=0.8), api.Viewer((9, 40), 5)),
        obstacles=(api.Obstacle.wall([(30.5, 24), (30.5, 63)]),),
        explored=api.trail([(5, 5, 0), (60, 12, 0)], width=4),
    )
    terrain = api.Heightfield.from_samples(np.zeros((65, 65)))
    level = api.Level((api.ZoneSource("Camp", api.WarpStack([]), terrain, sight=sight),))
    api.build(level, project / "world", only=["chunks", "fog"], fog_cell=1)
    return project


@pytest.fixture(scope="module")
def looked(godot, project):
    maps = [
        {
            "grid": {
                "cells": each["blocked"].shape[::-1],
                "spacing": each["cell"],
                "origin": (0, 0),
                "heading": 0,
            },
            "wraps": each["wraps"],
            "blurs": number % 5,
            "walls": each["blocked"].tobytes().hex(),
            "heights": "" if each["heights"] is None else each["heights"].tobytes().hex(),
            "viewers": viewer_records(each["viewers"]),
        }
        for number, each in enumerate(CASES.values())
    ]
    found = run_checks([godot, "--headless"], project, HERE / "fog_cells.gd", maps=maps)
    return dict(zip(CASES, found, strict=True))


def test_states_are_those_of_pythons_cells_as_viewers_come_and_go(looked):
    for name, each in CASES.items():
        expected = np.full(each["blocked"].shape, 255)
        for number, alphas in enumerate(looked[name]["alphas"]):
            expected[expected == 0] = 120
            present = each["viewers"][max(number - 1, 0) : number + 1]
            expected[seen(**each | {"viewers": present})] = 0
            assert (unpacked(alphas, np.uint8, *expected.shape) == expected).all(), (name, number)


@pytest.mark.parametrize("name", DISCS)
def test_nothing_in_the_way_gives_a_whole_disc(looked, name):
    (viewer,), shape = DISCS[name]["viewers"], DISCS[name]["blocked"].shape
    y, x = np.indices(shape) - np.floor(viewer.position)[::-1, None, None]
    visible = unpacked(looked[name]["alphas"][0], np.uint8, *shape) == 0
    assert (visible == (x * x + y * y <= viewer.radius**2)).all()


def test_one_viewers_sight_and_lines_of_sight_agree_with_python(looked):
    for seed in range(17):
        each, last = CASES[seed], CASES[seed]["viewers"][-1]
        assert looked[seed]["sees"] == seen(**each | {"viewers": [last]}).ravel().tolist(), seed
        endless = replace(last, radius=np.inf, shape="circle")
        expected = seen(**each | {"viewers": [endless]}).ravel()
        lines = np.array(looked[seed]["lines"])
        # Round a loop, a line goes only the short way.
        assert (lines <= expected if any(each["wraps"]) else lines == expected).all(), seed


def damaged_copies(project):
    for name in ("flipped", "missing", "resized", "huge"):
        folder = shutil.copytree(project / "world", project / name)
        manifest = json.loads((folder / "world.json").read_bytes())
        record = manifest["zones"][0]["fog"]
        masks = folder / record["file"]
        if name == "flipped":
            masks.write_bytes(masks.read_bytes()[:-6] + b"broken")
        elif name == "missing":
            masks.unlink()
        else:
            record["grid"]["cells"] = [64, 65 if name == "resized" else 10**9]
        (folder / "world.json").write_text(json.dumps(manifest))
        yield f"res://{name}"


@pytest.fixture(scope="module")
def played(godot, project):
    damaged = list(damaged_copies(project))
    return run_checks([godot, "--headless"], project, HERE / "fog_play.gd", damaged=damaged)


def test_it_starts_as_built_and_what_was_seen_stays_explored(played, project):
    fog = api.open_world(project / "world").zones[0].fog
    assert played["start"] == fog.states.ravel().tolist()
    assert played["left"] == fog.states_for([]).ravel().tolist()
    assert (played["off_map"], played["by_itself"], played["early_wall"]) == (0, 2, True)


def test_a_viewer_is_cast_again_only_for_a_change_that_it_could_see(played):
    assert played["steps"] == {  # casts, whether it sees the target, and the line of sight
        "start": [1, False, False],
        "still": [0, False, False],
        "within its cell": [0, False, False],
        "a circle turns": [0, False, False],
        "a far box": [0, False, False],
        "door opens": [1, True, True],
        "door closes": [1, False, False],
        "door opens again": [1, True, True],
        "a segment": [1, False, False],
        "cleared": [1, True, True],
        "door goes": [1, False, False],
    }
    assert played["events"] == [True, False] * 3


def test_a_box_takes_the_cells_under_it(played):
    rows, columns = np.nonzero(np.reshape(played["box"], (10, 64))[:, :25])
    assert sorted(zip(columns, rows + 15, strict=True)) == [
        (column, row) for column in (4, 5) for row in range(18, 22)
    ]


def test_what_was_explored_is_restored_and_a_bad_save_changes_nothing(played):
    assert played["bad_saves"] == [False] * 3
    assert played["after_bad_saves"] == played["walked"] != played["left"]
    assert played["good_save"]
    assert played["restored"] == played["left"]


def test_damaged_fog_is_refused(played):
    causes = "fails its checksum", "masks.fog is missing", "does not fit", "cannot be used"
    for error, cause in zip(played["errors"], causes, strict=True):
        assert cause in error
