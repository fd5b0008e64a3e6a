"""The ground as both of Godot's physics engines meet it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.godot import run_checks, to_godot
from support.godot_worlds import add_export, zone_of
from support.sculpts import sheet
from support.terrains import hills

from curved_world_addon import api

ENGINES = {"GodotPhysics3D": "Godot", "Jolt Physics": "Jolt"}
LAP, LEVEL = 250, 2.0  # the ring's last chunk, and its last tile, are cut short
DROP = 5.0


def fold(u, v):
    """A sheet that turns back over itself twice, so that its middle has two floors."""
    return 40 * u, 40 * v + 14 * np.sin(2 * np.pi * v), 12 * v


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    project = tmp_path_factory.mktemp("colliders")
    rng = np.random.default_rng(1)
    rough = rng.uniform(0, 2, (38, 45))
    rough[9:16, 12:23] = np.nan
    placed = api.Heightfield.from_samples(rough, spacing=(2, 3), origin=(-90.25, 80.5), heading=0.6)
    placed = replace(placed, flipped=rng.random(placed.holes.shape) < 0.3)
    torus = api.Torus(64 / np.pi, 24 / np.pi)
    sources = {
        "placed": zone_of(placed),
        "fold": zone_of(sheet(20, 40, fold)),
        "ring": zone_of(np.full((LAP + 1, 17), LEVEL), api.Bend(-LAP / 2 / np.pi, (0, LAP / 2, 0))),
        "sphere": zone_of(np.zeros((65, 65)), api.Spherify(32 / np.pi), origin=(-32, -32)),
        "capsules": zone_of(np.zeros((129, 49)), torus, origin=(-24, -64)),
        "mesh": zone_of(hills(33, relief=4), api.Bend(30), origin=(-16, -16)),
    }
    settings = {"chunk_size": 32, "lod_count": 1, "warped_collider": "simplest"}
    built = {name: add_export(project, name, zone, **settings) for name, zone in sources.items()}
    add_export(project, "world", zone_of(hills(5)))
    zones = {name: zone for name, (zone, _) in built.items()}
    cells = rng.uniform((-2, -2), (46, 39), (400, 2))
    on_fold = np.stack(fold(rng.uniform(0.02, 0.98, 60), rng.choice([0.1, 0.2, 0.8, 0.9], 60)), 1)
    rays = {"placed": placed.grid.points(cells, np.full(400, 50)), "fold": on_fold + (0, 0, 0.4)}
    proxies = {}
    for name in ("sphere", "capsules", "mesh"):
        xy = rng.uniform(-14, 14, (20, 2))
        ground = np.c_[xy, zones[name].height_at(xy)]
        ends = [zones[name].stack.warp(ground + (0, 0, rise)) for rise in (DROP, -DROP)]
        proxies[name] = to_godot(np.stack(ends, axis=1))
    given = {
        "worlds": {name: properties for name, (_, properties) in built.items()},
        "rays": {name: to_godot(starts) for name, starts in rays.items()},
        "proxies": proxies,
        "lap": LAP,
    }
    return project, given, zones, rays


@pytest.fixture(scope="module", params=ENGINES)
def found(request, godot, stage):
    project, given, _, _ = stage
    (project / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{request.param}"\n')
    script = Path(__file__).with_name("colliders.gd")
    results = run_checks([godot, "--headless", "--fixed-fps", "60"], project, script, **given)
    assert results["engine"].startswith(ENGINES[request.param])
    return results


@pytest.mark.parametrize("answer", ["hits", "heights"])
def test_rays_meet_pythons_heights_and_fall_through_holes(stage, found, answer):
    _, _, zones, rays = stage
    expected = zones["placed"].height_at(rays["placed"][:, :2])
    assert 50 < np.isnan(expected).sum() < 200
    np.testing.assert_allclose(np.array(found["placed"][answer], float), expected, atol=2e-4)


@pytest.mark.parametrize("answer", ["hits", "heights"])
def test_a_mesh_terrain_has_a_floor_under_its_overhang(stage, found, answer):
    floors = stage[3]["fold"][:, 2] - 0.4
    np.testing.assert_allclose(np.array(found["fold"][answer], float), floors, atol=0.15)


def test_the_ground_is_on_the_chosen_layer_alone(found):
    assert found["fold"]["other_layer"] is None


@pytest.mark.parametrize("kind", ["sphere", "capsules", "mesh"])
def test_warped_colliders_are_where_the_ground_is_drawn(stage, found, kind):
    record = stage[2][kind].colliders["warped"]
    assert record["kind"] == kind
    distances = np.array(found[kind]["baked"], float)
    np.testing.assert_allclose(distances, DROP, atol=1.5 * record["error"] + 0.01)
    assert set(found[kind]["off"]) == {None}


def test_ground_is_under_a_body_before_its_step(found):
    level = pytest.approx(LEVEL)
    assert found["teleports"] == {
        "first": level,
        "unregistered": None,
        "registered": level,
        "teleported": level,
        "left": None,
    }


def test_a_body_crosses_the_seam_with_no_gap_or_bump(found):
    assert found["seam"]["ghosts"] == pytest.approx([LEVEL] * 4)
    height, along, on_floor = np.array(found["seam"]["path"][3:]).T
    assert on_floor.all()
    assert np.ptp(height) < 2e-3
    assert np.diff(along).min() < -LAP / 2
    np.testing.assert_allclose(np.diff(along) % LAP, 12 / 60, atol=2e-3)
