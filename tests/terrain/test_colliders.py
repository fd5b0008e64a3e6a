import numpy as np
import pytest
from support.exports import level_of
from support.meshes import first_hits, open_edges, source_mesh
from support.terrains import hills

from curved_world_addon import api

PLANET = api.Spherify(32 / np.pi, (32, 32, 3))
TORUS = api.Torus(100 / np.pi, 32 / np.pi, (9, 20, 1), heading=np.pi)


def built(folder, heights, kernel, **settings):
    level = level_of(heights, kernel)
    api.build(level, folder, only=["chunks"], chunk_size=32, **settings)
    [zone] = api.open_world(folder).zones
    positions, triangles = source_mesh(zone.terrain)
    return zone, zone.colliders["warped"], positions[triangles].mean(axis=1)


def test_a_smooth_whole_planet_is_a_sphere(tmp_path):
    zone, shape, ground = built(tmp_path, hills(65, relief=1.2) + 4, PLANET)
    assert shape["kind"] == "sphere"
    miss = np.abs(
        np.linalg.norm(zone.stack.warp(ground) - shape["points"], axis=1) - shape["radius"]
    )
    assert 0.5 < miss.max() <= shape["error"] + 0.005 < 0.61


def test_a_smooth_closed_torus_is_a_chain_of_capsules(tmp_path):
    zone, shape, ground = built(tmp_path, hills(65, 201, relief=1), TORUS)
    assert shape["kind"] == "capsules"
    starts = np.array(shape["points"])
    links = np.roll(starts, -1, axis=0) - starts
    offsets = zone.stack.warp(ground[::7])[:, None] - starts
    along = np.clip((offsets * links).sum(axis=2) / (links * links).sum(axis=1), 0, 1)
    distance = np.linalg.norm(offsets - along[..., None] * links, axis=2).min(axis=1)
    assert 0.4 < np.abs(distance - shape["radius"]).max() <= shape["error"] <= 1


@pytest.mark.parametrize(
    ("heights", "kernel", "settings"),
    [
        (hills(65, relief=3), PLANET, {}),
        (hills(65, relief=1), PLANET, {"warped_collider": "mesh"}),
        (hills(65, 50, relief=1), PLANET, {}),
        (np.where(np.eye(65), np.nan, 0), PLANET, {}),
        (hills(65, 190, relief=1), TORUS, {}),
    ],
    ids=["hilly", "asked for", "part of a planet", "holes", "open torus"],
)
def test_otherwise_it_is_a_mesh(tmp_path, heights, kernel, settings):
    assert built(tmp_path, heights, kernel, **settings)[1]["kind"] == "mesh"


def test_a_mesh_collider_is_one_sheet_within_its_stated_error(tmp_path):
    zone, shape, ground = built(
        tmp_path, hills(97, relief=9), api.Spherify(80), collider_tolerance=0.5
    )
    parts = [chunk.warped_collider() for chunk in zone.chunks]
    corners = np.concatenate([positions[triangles] for positions, triangles in parts])
    mesh = corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)
    rim = zone.stack.unwarp(open_edges(*mesh))[..., :2]
    assert (np.abs(np.abs(rim - 48).max(axis=-1) - 48) < 0.01).all()

    ground = ground[(np.abs(ground[:, :2] - 48) < 46).all(axis=1)]
    up = zone.stack.up(ground)
    hit, distance = first_hits(*mesh, zone.stack.warp(ground) + 5 * up, -up)
    assert (hit >= 0).all()
    assert 0.2 < np.abs(distance - 5).max() <= shape["error"] * 1.1 < 0.5
    assert zone.colliders["flat"] == {"kind": "heights", "error": 0.005}


def test_ground_beyond_the_reach_of_a_collider_mesh_gets_none(tmp_path):
    terrain = api.Heightfield.from_samples(hills(9), (1e5, 1e5), origin=(2e6, 0))
    level = api.Level((api.ZoneSource("Earth", api.WarpStack([api.Spherify(6.371e6)]), terrain),))
    [note] = api.build(level, tmp_path, only=["chunks"], tolerance=1000, chunk_size=8).notes
    assert "no collider mesh" in note
    assert api.open_world(tmp_path).zones[0].colliders["warped"] is None
