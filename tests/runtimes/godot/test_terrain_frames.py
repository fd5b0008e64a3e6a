"""The terrain in frames that the real Godot draws."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import picture, run_checks, view_of
from support.godot_worlds import add_export, zone_of
from support.heightmaps import letter_f
from support.terrains import hills, looped

from curved_world_addon import api

PIXELS, LAP = 320 * 240, 256


@pytest.fixture(scope="module")
def shots(godot, xvfb, tmp_path_factory):
    project = tmp_path_factory.mktemp("terrain")
    rough = hills(129, LAP + 1, relief=9, wavelength=30)
    # The far end hangs straight down, a long way from the flat level.
    bend = api.Bend(LAP / np.pi, name="Bend")
    _, letter = add_export(project, "world", zone_of(letter_f(65, 65)[::-1] * 10.0, bend))
    letter["warp_enabled"] = False
    zone, arc = add_export(project, "arc", zone_of(rough[:129] / 9, bend), far_triangles=0)
    outside, inside = ([view_of(zone.stack, (64, 100, z), (64, 100, 0))] for z in (20, -20))
    other_way = api.WarpStack([api.Bend(-bend.radius)])
    above = [view_of(api.WarpStack(), (32, 32, 20), (32, 32, 0))]
    shots = {
        # Too short a sight for the floor.
        "letter": {"world": letter, "views": above, "projection": 1, "far": 15},
        "outside": {"world": arc, "views": outside},
        "inside": {"world": arc, "views": inside},
        "two-sided": {"world": arc | {"two_sided": True}, "views": inside},
        "flat-bounds": {"world": arc, "views": outside, "flat_bounds": True},
        "changed": {
            "world": arc,
            "views": [view_of(other_way, (64, 100, 20), (64, 100, 0))] * 2,
            "radius": -bend.radius,
        },
    }
    flights = {
        "ring": (looped(rough, (False, True)), api.Bend(-LAP / 2 / np.pi, (0, LAP / 2, 0)), 190),
        "planet": (rough, api.Spherify(200, (64, LAP / 2, 0)), 60),
    }
    for name, (heights, kernel, start) in flights.items():
        zone, world = add_export(project, name, zone_of(heights, kernel), lod_distance=8.0)
        places = [(64 + 9 * np.sin(step), start + 5 * step) for step in range(24)]
        views = [view_of(zone.stack, (x, y, 30), (x, y + 9, 0)) for x, y in places]
        shots[name] = {"world": world | {"window": 2}, "views": views, "fov": 65}
    script = Path(__file__).with_name("terrain_frames.gd")
    return run_checks([*xvfb, godot], project, script, shots=shots)


def test_the_letter_f_is_neither_mirrored_nor_turned(shots):
    seen = (picture(shots["letter"]["frame"])[:, 40:280] != (255, 0, 255)).any(axis=2)
    nearest = np.rint((np.arange(240) + 0.5) * 64 / 240).astype(int)
    assert (seen != letter_f(65, 65)[np.ix_(nearest, nearest)]).mean() < 0.01


def test_faces_point_outward(shots):
    assert shots["outside"]["gaps"] == [0]
    assert shots["inside"]["gaps"][0] > 0.9 * PIXELS  # only skirts
    assert shots["two-sided"]["gaps"] == [0]


def test_a_quarter_turn_is_drawn_though_its_flat_bounds_are_off_screen(shots):
    assert shots["flat-bounds"]["gaps"] == [PIXELS]
    assert shots["outside"]["gaps"] == [0]


def test_bounds_follow_a_warp_that_changes(shots):
    assert shots["changed"]["gaps"] == [0, 0]


@pytest.mark.parametrize("name", ["ring", "planet"])
def test_no_background_shows_through_the_ground_in_flight(shots, name):
    assert shots[name]["behind"] > 5
    assert set(shots[name]["gaps"]) == {0}
