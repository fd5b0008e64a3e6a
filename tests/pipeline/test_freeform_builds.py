"""A mesh terrain through a whole build."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.exports import contents
from support.meshes import first_hits, leaks_between
from support.sculpts import box, sculpt, sheet

from curved_world_addon import api
from curved_world_addon.pipeline.inspection import describe, summarise
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.freeform.surfaces import top_surface


def build(folder, terrain, following=None, **settings):
    level = api.Level((api.ZoneSource("Cave", api.WarpStack(), terrain, following),))
    notes = api.build(level, folder, **({"chunk_size": 32, "only": ["pvs"]} | settings)).notes
    assert api.verify(folder) == []
    return api.open_world(folder).zones[0], notes


def test_a_sculpt_answers_to_the_public_names(tmp_path):
    terrain = sculpt(40, 100)
    zone, _ = build(tmp_path, terrain, spherify=200)
    xy = np.random.default_rng(0).uniform(-20, 120, (2000, 2))
    hit, distance = first_hits(
        terrain.positions, terrain.triangles, np.c_[xy, np.full(2000, 99)], (0, 0, -1)
    )
    misses = np.abs(zone.height_at(xy) - np.where(hit >= 0, 99 - distance, np.nan))
    assert (np.isnan(misses) == (hit < 0)).mean() > 0.995
    assert np.nanpercentile(misses, 95) < 0.15
    assert zone.pvs.is_visible((5, 5, 500), xy).all()
    assert not zone.pvs.is_visible((5, 5, 5), xy).all()
    assert zone.colliders["warped"]["kind"] == zone.colliders["flat"]["kind"] == "mesh"
    assert "uv:map" in zone.chunks[0].lods[4].attributes
    assert "Terrain  mesh" in describe(summarise(api.open_world(tmp_path)))


def test_the_far_field_meets_a_mesh_terrain(tmp_path):
    terrain = sheet(
        48, 48, lambda u, v: (128 * u, 128 * v, 6 * np.sin(9 * u + 5 * v) * np.cos(7 * v))
    )
    zone, _ = build(tmp_path, terrain, bend=-150, near_window=64, far_triangles=300)
    zone.terrain = top_surface(terrain)
    lods = [node.mesh for node in zone.far.nodes_round((64, 64))]
    lods += [chunk.lods[3] for chunk in zone.chunks if set(chunk.index) <= {1, 2}]
    assert leaks_between(zone, lods, 32, skirts=False, clearance=9) > 0
    assert leaks_between(zone, lods, 32, clearance=9) == 0


@pytest.mark.once
def test_a_blockout_closes_into_a_ring_with_the_same_bytes_on_any_threads(tmp_path):
    blockout = join([box((0, 0, -1), (20, 200, 0)), box((5, 50, 0), (9, 60, 8))])
    for threads in (1, 3):
        zone, notes = build(tmp_path / str(threads), blockout, bend=100 / np.pi, threads=threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")
    assert zone.wraps == (False, True)
    assert "closes" in notes[0]
    assert_allclose(zone.height_at([(7, 55), (7, 70), (21, 5)]), [8, 0, np.nan], atol=0.01)


@pytest.mark.once
def test_a_mesh_over_a_whole_planet_is_trimmed(tmp_path):
    _, notes = build(
        tmp_path, sheet(1, 1, lambda u, v: (90 * u, 90 * v, 0 * u)), spherify=45 / np.pi
    )
    assert "Trimmed 2" in notes[0]


def test_a_mesh_in_a_following_zone(tmp_path):
    zone, _ = build(tmp_path, sculpt(12, 60), api.Following(80, 90), spherify=300)
    assert (zone.pvs, zone.far) == (None, None)


def test_a_fold_in_a_tower_is_refused(tmp_path):
    with pytest.raises(api.InputError, match=r"folds the level inside out at \(.*, 60\)"):
        build(tmp_path, join([box((0, 0, -1), (50, 50, 0)), box((5, 5, 0), (9, 9, 60))]), bend=-30)


def test_a_step_at_a_meshs_seam_is_named(tmp_path):
    _, notes = build(tmp_path, sheet(2, 9, lambda u, v: (9 * u, 100 * v, 3 * v)), bend=50 / np.pi)
    assert "step of up to 3.00 m that stays open" in notes[0]
