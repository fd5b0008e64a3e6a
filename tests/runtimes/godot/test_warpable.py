"""Warpables and the seam of a loop, in the real Godot with physics interpolation on."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import from_godot, run_checks
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.runtimes.godot_warp import printed_files
from curved_world_addon.terrain.roaming import centred_on

LAP = 96
SPEED = 12
FRAMES, TICKS = 100, 30
RING = api.WarpStack([api.Bend(-LAP / 2 / np.pi, (16, LAP / 2, 0))])
PLANET = api.WarpStack([api.Spherify(60, (16, LAP / 2, 0))])
HILL = api.WarpStack([api.Bend(40, (316, 16, 0))])


@pytest.fixture(scope="module", params=["GodotPhysics3D", "Jolt Physics"])
def results(request, godot, tmp_path_factory):
    project = tmp_path_factory.mktemp("warpable")
    flat = api.Heightfield.from_samples(np.zeros((LAP + 1, 33)))
    rough = api.Heightfield.from_samples(hills(33, relief=2.0), origin=(300, 0))
    following = api.Following(50, 60, (False, True))
    worlds = {
        "world": [api.ZoneSource("Ring", RING, flat), api.ZoneSource("Hill", HILL, rough)],
        "planet": [api.ZoneSource("Planet", PLANET, flat, following)],
    }
    for name, zones in worlds.items():
        level = api.Level(tuple(zones))
        api.build(level, project / name, only=["chunks"], chunk_size=32, tolerance=0.5)
    (project / "planet_warp").mkdir()
    for name, text in printed_files(project / "planet").items():
        (project / "planet_warp" / name).write_text(text)
    (project / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{request.param}"\n')
    command = [godot, "--headless", "--fixed-fps", str(FRAMES)]
    script = Path(__file__).with_name("warpable.gd")
    found = run_checks(command, project, script, lap=LAP, speed=SPEED, ticks=TICKS)
    return found | {"hill": api.open_world(project / "world").zones[1]}


def test_a_child_stands_upright_at_its_offset(results):
    origin, up, ahead = from_godot(results["placed"]["upright"])
    at = (10, 20, 1)
    np.testing.assert_allclose(up, RING.up(at), atol=1e-5)
    np.testing.assert_allclose(origin, RING.warp(at) + 2 * up, atol=1e-4)
    np.testing.assert_allclose(ahead, (-1, 0, 0), atol=1e-5)


@pytest.mark.parametrize(
    ("case", "stack", "at"),
    [
        ("moved", RING, (10, 20, 1)),
        ("next zone", HILL, (310, 30, 1)),
        ("named zone", RING, (310, 30, 1)),
        ("off", api.WarpStack(), (310, 30, 1)),
        ("re-entered", api.WarpStack(), (310, 30, 1)),
    ],
)
def test_a_child_that_only_moves_takes_the_warp_that_applies(results, case, stack, at):
    origin, up, _ = from_godot(results["placed"][case])
    np.testing.assert_allclose([origin, up], [stack.warp(at) + (0, 0, 2), (0, 0, 1)], atol=1e-4)


def test_a_third_person_camera_faces_its_target_as_drawn(results):
    origin, _, ahead = from_godot(results["aimed"])
    way = RING.warp((16, 3, 1)) - origin
    np.testing.assert_allclose(ahead, way / np.linalg.norm(way), atol=1e-4)


def test_feet_rest_on_the_drawn_triangles(results):
    lod = results["hill"].chunks[0].lods[0]
    a, b, c = HILL.warp(lod.positions)[lod.triangles].swapaxes(0, 1)

    def gaps(points):
        """Along each foot's own up, to the triangle that is there."""
        feet = from_godot(points)
        up = HILL.up(HILL.unwarp(feet))
        sides = np.stack(np.broadcast_arrays(b - a, c - a, up[:, None]), -1)
        u, v, gap = np.linalg.solve(sides, (feet[:, None] - a)[..., None])[..., 0].T
        return np.where(np.minimum(np.minimum(u, v), 1 - u - v) > -1e-4, np.abs(gap), 9).min(axis=0)

    assert gaps(results["feet"]["plain"]).max() > 0.1
    assert gaps(results["feet"]["corrected"]).max() < 0.02


@pytest.mark.parametrize("zone", ["fixed", "following"])
@pytest.mark.parametrize("body", ["player", "rigid"])
def test_bodies_cross_the_seam_unnoticed(results, zone, body):
    run = results[zone]
    logic = {name: from_godot(run["logic"][name]) for name in ("player", body)}
    assert run["wrapped"][body] == [[0, 0, LAP]]
    steps = np.diff(logic[body][:, 1])
    assert (steps < 0).sum() == 1
    np.testing.assert_allclose(steps % LAP, SPEED / FRAMES, atol=1e-3)
    assert np.ptp(logic[body][:, 2]) < 0.01
    assert all(run["on_floor"])

    # What is drawn is the warp of that same frame's pose, so nothing lags.
    stacks = [RING if zone == "fixed" else centred_on(PLANET, x, y) for x, y, _ in logic["player"]]
    expected = [stack.warp(at) for stack, at in zip(stacks, logic[body], strict=True)]
    np.testing.assert_allclose(from_godot(run["drawn"][body]), expected, atol=1e-3)
    assert np.ptp(run["on_screen"][body], axis=0).max() < 2e-3


def test_a_still_warpable_is_seen_across_the_seam_of_a_following_zone(results):
    run = results["following"]
    for (x, y, _), drawn in zip(from_godot(run["logic"]["player"]), run["post"], strict=True):
        expected = centred_on(PLANET, x, y).warp((16, 2 + LAP * (y > LAP / 2), 0))
        np.testing.assert_allclose(from_godot(drawn), expected, atol=1e-3)


def test_a_pivot_that_a_script_turns_each_frame_is_not_a_frame_late(results):
    np.testing.assert_allclose(results["looked"], [0.1, 0.2, 0.3, 0.4], atol=1e-5)


def test_the_shortest_way_goes_over_the_seam(results):
    np.testing.assert_allclose(from_godot(results["ways"]), [(1, 5, 2), (0, -5, 0), (0, 30, 0)])
