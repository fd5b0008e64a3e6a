"""What Godot holds as the player moves: the window, its LODs and the far field."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import run_checks, to_godot
from support.godot_worlds import add_export, zone_of
from support.meshes import first_hits
from support.terrains import hills

from curved_world_addon import api

EYES = np.array([[20.3, 10.7, 5.1], [100, 90, -20], [104, 88, -19], [-60, 0, 30]])
FEET = np.c_[np.random.default_rng(0).uniform(36, 76, (30, 2)), np.zeros(30)]


@pytest.fixture(scope="module")
def streamed(godot, tmp_path_factory):
    project = tmp_path_factory.mktemp("streaming")
    heights = hills(161, 113, relief=6, wavelength=30)
    strip, ring = np.zeros((97, 17)), api.Bend(-48 / np.pi, (0, 48, 0))
    following = api.Following(20, 50, (False, True))
    zone, planet = add_export(
        project, "world", zone_of(heights, api.Spherify(170, (80, 56, 0))), lod_distance=11.0
    )
    two = [zone_of(heights[:49, :49], name=f"At {x}", origin=(x, 0)) for x in (0, 5000)]
    others = {
        "bare": add_export(project, "bare", zone_of(heights[:81, :81]), far_triangles=0),
        "ring": add_export(project, "ring", zone_of(strip, ring)),
        "following": add_export(project, "on", zone_of(strip, api.Bend(60), following=following)),
        "two": add_export(project, "two", *two),
    }
    worlds = {"hills": planet} | {name: properties for name, (_, properties) in others.items()}
    command = [godot, "--headless", "--fixed-fps", "60"]
    script = Path(__file__).with_name("streaming.gd")
    points = {"eyes": to_godot(EYES), "feet": to_godot(FEET)}
    return zone, run_checks(command, project, script, worlds=worlds, **points)


def test_every_square_is_drawn_exactly_once_in_every_frame(streamed):
    for flight in streamed[1]["flights"]:
        assert flight["behind"] > 60
        assert set(flight["covers"]) == {1}


def test_what_is_left_behind_is_freed(streamed):
    for flight in streamed[1]["flights"]:
        assert len(set(flight["objects"])) == 1
        assert max(flight["chunks"]) <= 16
        assert flight["kept"] == 0


def test_lods_are_never_coarser_than_the_distances_allow(streamed):
    zone, results = streamed
    levels = set()
    for eye, drawn in zip(EYES, results["lods"], strict=True):
        for chunk in zone.chunks:
            level, triangles = drawn["{} {}".format(*chunk.index)]
            distance = np.linalg.norm(eye - eye.clip(*chunk.warped_bounds))
            allowed = sum(distance >= start for start in zone.layout.distances[1:])
            assert allowed - 1 <= level <= allowed
            lod = chunk.lods[level]
            assert triangles == len(lod.triangles) + len(lod.skirt_triangles)
            levels.add(level)
    assert levels == {0, 1, 2, 3, 4}


def test_a_player_who_paces_over_a_border_reloads_nothing(streamed):
    assert streamed[1]["lingering"] == [[2, 4], [2, 5], [2, 5], [2, 5], [3, 5], [2, 5], [2, 4]]


def test_the_nearest_chunks_come_first(streamed):
    frames, distances = map(list, zip(*sorted(streamed[1]["order"]), strict=True))
    assert len(set(frames)) > 10
    assert distances == sorted(distances)


def test_chunks_repeat_round_a_loop_only_where_the_warp_does_not_close_it(streamed):
    assert streamed[1]["laps"] == {
        "ring": [[0, 16, 80], True],
        "ring-off": [[-16, 0, 16], True],
        "following": [[-16, 0, 16], True],
    }


def test_a_far_zone_is_one_mesh_with_no_colliders(streamed):
    near, far = [9, 9, True], [0, 1, False]
    assert streamed[1]["zones"] == [near, far, far, near]


def test_the_drawn_height_is_on_the_warped_triangles_of_the_present_lod(streamed):
    pytest.importorskip("embreex")
    zone, results = streamed
    feet = np.c_[FEET[:, :2], results["drawn"]]
    assert np.abs(feet[:, 2] - zone.height_at(FEET[:, :2])).max() > 0.3
    up = zone.stack.up(feet)
    gaps = [
        first_hits(zone.stack.warp(lod.positions), lod.triangles, zone.stack.warp(feet) + up, -up)
        for lod in (chunk.lods[-1] for chunk in zone.chunks)
    ]
    nearest = np.min([np.where(hit >= 0, distance, np.inf) for hit, distance in gaps], axis=0)
    np.testing.assert_allclose(nearest, 1, atol=0.02)
