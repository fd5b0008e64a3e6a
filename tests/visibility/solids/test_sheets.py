"""The PVS of a mesh terrain."""

from dataclasses import replace

import numpy as np
import pytest
from support.sculpts import box, painted, sculpt, sheet
from support.solids import (
    WINDING,
    Judged,
    blockout,
    random_caves,
    relief_for,
    ridge_with_cave,
    voxel_surface,
    zone_of,
)
from support.stacks import named_stacks

from curved_world_addon import api
from curved_world_addon.terrain.freeform.source import join

BLOCK = (10, 20, 0), (50, 28, 20)


def inside_out(mesh):
    return replace(mesh, triangles=mesh.triangles[:, ::-1])


def floor_at(z, west=0, east=64):
    flat = sheet(2, 2, lambda u, v: (west + u * (east - west), v * 64, z + 0 * u))
    return replace(flat, attributes={})


def sheet_of(terrain, stack=None):
    return relief_for(zone_of(terrain, (), stack), lod_count=2).solid


def test_the_sheet_is_under_a_slope_and_the_range_holds_it():
    relief = relief_for(zone_of(sheet(7, 5, lambda u, v: (u * 64, v * 64, u * 32))))
    x = np.arange(64)
    assert not relief.solid.holes.any()
    assert np.allclose(relief.solid.heights[:, 2:], (x[1:] - 0.5) / 2, atol=0.26)
    assert np.allclose(relief.drawn[0], x / 2, atol=1e-3)
    assert np.allclose(relief.drawn[1], (x + 1) / 2, atol=1e-3)


@pytest.mark.parametrize("floor", [floor_at(0), box((0, 0, -1), (64, 64, 0))], ids=["open", "slab"])
def test_a_block_raises_the_sheet_and_a_bridge_does_not(floor):
    solid = sheet_of(join([floor, box(*BLOCK), box((10, 40, 0.05), (50, 48, 20))]))
    assert not solid.holes.any()
    assert np.allclose(solid.heights[[10, 24, 44], 30], [0, 20, 0], atol=1e-3)


def test_open_edges_and_missing_faces_are_holes():
    solid = sheet_of(join([floor_at(0, 0, 30), floor_at(10, 30, 64)]))
    assert np.flatnonzero(solid.holes.any(axis=0)).tolist() == [29, 30]
    ground = sheet(64, 64, lambda u, v: (u * 64, v * 64, 0 * u))
    pricked = sheet_of(ground.only(np.arange(8192) != 2 * (64 * 20 + 30)))
    assert pricked.holes[20, 30]
    assert pricked.holes.sum() <= 9


def test_see_through_ground_is_a_hole():
    ground = blockout(64)
    for marked in (np.arange(32) < 8, np.ones(32, bool)):
        glazed = replace(painted(ground, marked), materials=("", "glass"))
        assert sheet_of(glazed).holes[:16].all()
        assert sheet_of(glazed).holes[18:].any() == marked.all()


def test_the_way_under_a_slab_is_a_hole():
    solid = sheet_of(join([box((0, 0, -2), (40, 64, 0)), box((30, 0, 10), (64, 64, 12))]))
    assert solid.holes[:, 39:42].any(axis=1).all()
    assert not solid.holes[:, :38].any()


def test_a_floor_under_the_ground_is_over_the_sheet():
    sealed = sheet_of(join([floor_at(0), inside_out(box((20, 20, -20), (40, 40, -10)))]))
    assert sealed.heights[30, 30] <= -20
    assert not sealed.holes.any()
    cellar = sheet_of(join([floor_at(0), box((20, 20, -21), (40, 40, -20))]))
    assert cellar.heights[30, 30] <= -20
    assert cellar.holes[20:40, 20:40].all()


def test_a_seam_is_a_hole_only_if_its_sides_miss():
    stack = api.WarpStack([api.Bend(-128 / (2 * np.pi), (8, 64, 0))])
    for step, is_open in ((0, False), (0.5, True)):
        solid = sheet_of(sheet(2, 16, lambda u, v, z=step: (u * 16, v * 128, v * z)), stack)
        assert solid.holes.any() == is_open
        assert solid.wraps[1]


def test_eyes_stand_on_every_floor():
    decks = [((8, 8, z - 1), (24, 24, z)) for z in (10, 20, 30, 40, 50)]
    storeys = np.array(relief_for(zone_of(blockout(64, *decks)), view_cell=8).storeys)
    assert np.allclose(storeys[:, :, 1, 1], [(50, 54), (40, 44), (30, 34), (0, 24)], atol=0.2)
    assert np.allclose(storeys[0, :, 1, 4], (0, 4), atol=0.2)
    assert np.isnan(storeys[1:, :, 1, 4]).all()
    reaching = relief_for(zone_of(blockout(64, *decks)), view_cell=8, camera_reach=10)
    assert reaching.eyes[1][1, 4:6].round().tolist() == [54, 4]


def test_a_blockout_hides_what_is_behind_a_block(tmp_path):
    level = Judged(tmp_path, zone_of(blockout(64, BLOCK)))
    assert not level.pvs.is_visible((30, 4, 2), [(30, 50, 0)]).any()
    assert level.pvs.is_visible((30, 24, 22), [(30, 50, 0)]).all()


def test_a_tunnel_shows_its_far_end_and_leaves_the_rest_hidden(tmp_path):
    level = Judged(tmp_path, zone_of(ridge_with_cave(96, [(0.25, 0), (0.25, 1)])))
    assert level.pvs.is_visible((24, 3, 6), [(24, 94, 4)]).all()
    assert not level.pvs.is_visible((70, 3, 6), [(70, 94, 4)]).any()


@pytest.mark.once
def test_a_winding_cave_hides_the_plain_and_costs_the_hill_little(tmp_path):
    rng = np.random.default_rng(0)
    plain, cave = (
        Judged(tmp_path / name, zone_of(ridge_with_cave(128, path)))
        for name, path in (("plain", None), ("cave", WINDING))
    )
    eyes = plain.eyes(rng, 4, lambda feet: feet[:, 1] < 20)
    before, after = (level.judge(rng, eyes) for level in (plain, cave))
    assert after["culled"] > 2 / 3 * before["culled"] > 0
    deep = cave.judge(rng, cave.eyes(rng, 5, lambda p: (abs(p[:, 1] - 64) < 14) & (p[:, 2] < 6)))
    assert deep["culled"] > 0.4 * deep["hidden"]
    assert before["wrong"] == after["wrong"] == deep["wrong"] == 0


def test_a_level_that_is_all_cave_lies_in_rock(tmp_path):
    rock = np.ones((14, 14, 3), bool)
    rock[1:-1, [1, -2], 1] = rock[1, 1:-1, 1] = False
    tube = voxel_surface(rock, (6, 6, 6))
    tube = tube.only(tube.positions[tube.triangles][..., 2].max(axis=1) < 18)
    level = Judged(tmp_path, zone_of(replace(tube, fixed_grid=None)))
    assert not level.pvs.is_visible((44, 9, 8), [(44, 75, 6)]).any()
    rng = np.random.default_rng(0)
    assert level.judge(rng, level.eyes(rng, 8))["wrong"] == 0


@pytest.mark.once
@pytest.mark.parametrize(("seed", "name"), [(1, "planet"), (2, "bend-concave")])
def test_no_wrong_cull_in_random_caves_and_sculpts(tmp_path, seed, name):
    rng = np.random.default_rng(seed)
    terrain = sculpt(24, 96, seed) if seed == 1 else random_caves(rng, 96)
    level = Judged(tmp_path, zone_of(terrain, (), named_stacks((48, 48, 0), 300)[name]))
    eyes = level.eyes(rng, 6)
    assert level.judge(rng, eyes)["wrong"] == 0
    clear, under = level.breaches(rng, eyes, 300)
    assert clear == 0 < under
