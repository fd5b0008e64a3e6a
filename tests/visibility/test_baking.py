"""Promise 4 for the PVS: Embree never sees what it culls, and it culls a good share."""

import numpy as np
import pytest
from support.rays import BakedLevel
from support.stacks import STACK_NAMES, named_stacks, random_stack
from support.terrains import hills, looped

from curved_world_addon.errors import InputError
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.heightfield import Grid, Heightfield
from curved_world_addon.visibility.windows import plan_view_cells
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack

FLAT = WarpStack()


@pytest.fixture
def bake(tmp_path):
    def baked(terrain, stack=FLAT, only=4, **settings):
        settings = {"chunk_size": 64, "lod_distance": 32, "lod_count": 3} | settings
        return BakedLevel(terrain, stack, tmp_path / "level.pvs", only=only, **settings)

    return baked


def assert_sound(level, least_share, **sampling):
    wrong, culled, hidden = level.judge(np.random.default_rng(1), **sampling)
    assert wrong == 0
    assert culled > least_share * hidden


def walled(columns=161, rows=161):
    """Level ground, with a wall 30 m high from x = 70 to 90."""
    heights = np.zeros((rows, columns))
    heights[:, 70:91] = 30
    return heights


@pytest.mark.parametrize("name", STACK_NAMES)
@pytest.mark.once
def test_no_wrong_cull_under_each_kernel(bake, name):
    terrain = Heightfield.from_samples(hills(163, 137, relief=50, wavelength=130))
    assert_sound(bake(terrain, named_stacks((81, 68, 0), 200)[name]), 0.05)


@pytest.mark.parametrize("seed", range(4))
def test_no_wrong_cull_on_random_levels(bake, seed):
    rng = np.random.default_rng(seed)
    columns, rows = rng.integers(130, 200, 2)
    heights = hills(columns, rows, relief=rng.uniform(40, 70), wavelength=120, seed=seed)
    spacing, heading = rng.uniform(0.6, 1.2, 2), rng.uniform(-3, 3)
    corner = -Grid((columns, rows), tuple(spacing), (0, 0), heading).to_logic([columns, rows]) / 2
    holes, flipped = rng.random((2, rows - 1, columns - 1)) < [[[1e-4 * (seed % 3)]], [[0.5]]]
    terrain = Heightfield.from_samples(
        heights, tuple(spacing), tuple(corner), heading, holes, flipped
    )
    level = bake(
        terrain,
        random_stack(rng),
        eye_height=rng.uniform(0.5, 5),
        view_cell=rng.uniform(9, 16),
        tolerance=rng.uniform(0.03, 0.2),
    )
    assert_sound(level, 0.01)


@pytest.mark.parametrize("lod_distance", [1, 24])
def test_a_fence_that_coarse_lods_drop_hides_nothing(bake, lod_distance):
    heights = np.zeros((65, 129))
    heights[:, 60:69] = 1.4
    settings = {"eye_height": 0.25, "chunk_size": 32, "view_cell": 8, "lod_distance": lod_distance}
    settings["only"] = [(1, 4)]
    level = bake(Heightfield.from_samples(heights), tolerance=0.1, lod_count=1, **settings)
    assert not level.pvs.is_visible([10, 32, 0.25], [[120, 32]])[0]
    level = bake(Heightfield.from_samples(heights), tolerance=0.8, **settings)
    assert level.pvs.is_visible([10, 32, 0.25], [[120, 32]])[0]


@pytest.mark.parametrize("stack", [FLAT, WarpStack([Bend(150, (80, 80, 0))])])
@pytest.mark.once
def test_no_wrong_cull_among_towers(bake, stack):
    blocks = np.random.default_rng(2).uniform(-60, 60, (11, 11)).clip(0)
    heights = np.kron(blocks, np.ones((15, 15)))[:161, :161]
    assert_sound(bake(Heightfield.from_samples(heights), stack, view_cell=8), 0.02)


@pytest.mark.once
def test_no_wrong_cull_at_coarse_spacing(bake):
    terrain = Heightfield.from_samples(hills(65, relief=500, wavelength=40), (30, 30))
    stack = WarpStack([Spherify(3000, (960, 960, 0))])
    assert_sound(bake(terrain, stack, tolerance=1, lod_distance=1000, only=6), 0.1)


def test_a_one_cell_hole_shows_what_is_behind_it(bake):
    heights, holes = walled(), np.zeros((160, 160), bool)
    eye, behind, aside = [20, 80.5, 3], [140, 80.5], [120, 10]
    level = bake(Heightfield.from_samples(heights), only=[(1, 5)])
    assert not level.pvs.is_visible(eye, [behind, aside]).any()
    holes[80, [69, 90]] = True
    level = bake(Heightfield.from_samples(heights, holes=holes), only=[(1, 5), (3, 4), (8, 5)])
    assert level.draw([0] * 9).scene.sees(np.array(eye), np.array([[*behind, 0]]))[0]
    assert level.pvs.is_visible(eye, [behind, aside]).tolist() == [True, False]
    assert_sound(level, 0.1, eyes=24)


@pytest.mark.parametrize("stack", [FLAT, WarpStack([Bend(400)]), WarpStack([Bend(-400)])])
def test_a_ridge_across_a_corridor_hides_what_is_behind_it(bake, stack):
    level = bake(Heightfield.from_samples(walled(rows=33).T), stack, only=[(0, 1), (1, 0)])
    assert not level.pvs.is_visible([1, 20, 3], [[0, 130], [16, 130], [32, 130]]).any()
    assert_sound(level, 0.5, points=1000)


def test_a_hole_near_the_eyes_costs_only_its_own_direction(bake):
    holes = np.zeros((160, 160), bool)
    holes[88, 6] = True
    level = bake(Heightfield.from_samples(walled(), holes=holes), only=[(1, 5)])
    assert not level.pvs.is_visible([20, 80, 3], [[150, 80]])[0]
    assert_sound(level, 0.5)


def test_a_hidden_hole_costs_nothing(bake):
    holes = np.zeros((160, 160), bool)
    holes[80, 120] = True
    level = bake(Heightfield.from_samples(walled(), holes=holes), only=[(1, 5)])
    assert not level.pvs.is_visible([20, 80, 3], [[150, 80]])[0]


@pytest.mark.once
def test_a_planet_hides_level_ground_past_its_horizon(bake):
    radius, side = 60, 377
    y, x = np.mgrid[: side - 1, : side - 1] - 187.5
    holes = np.hypot(x, y) > np.pi * radius - 2
    terrain = Heightfield.from_samples(np.zeros((side, side)), origin=(-188, -188), holes=holes)
    only = [(23, 23), *np.random.default_rng(1).integers(47, size=(4, 2))]
    level = bake(terrain, WarpStack([Spherify(radius)]), only=only, eye_height=2, view_cell=8)
    along = np.arange(180.0)
    visible = level.pvs.is_visible([0, 0, 2], np.stack([along, along * 0], axis=1))
    assert visible[along <= radius * np.arccos(radius / (radius + 2))].all()
    assert not visible[along > 60].any()
    assert_sound(level, 0.2)


@pytest.mark.once
def test_the_far_rim_shows_through_a_hollow_planet(bake):
    terrain = Heightfield.from_samples(hills(257, relief=20, wavelength=130))
    rim = [(x, y) for x in (5, 11, 14, 21) for y in (0, 31)]
    level = bake(terrain, WarpStack([Spherify(88, (128, 128, 0))]), rim, view_cell=8)
    assert_sound(level, 0.2, eyes=5, points=2000)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_closed_ring(bake, sign):
    terrain = looped(hills(97, 451, relief=24, wavelength=90), (False, True))
    stack = WarpStack([Bend(sign * 450 / (2 * np.pi), (48, 225, 0))])
    only = [(6, 0), (6, 56), (4, 55), (0, 1), (7, 30)]
    level = bake(terrain, stack, only=only, view_cell=8, tolerance=0.2)
    assert_sound(level, 0.05)
    eye = [48, 1, terrain.heights[1, 48] + 4]
    assert level.pvs.is_visible(eye, [[48, 226]])[0] == (sign < 0)


def test_a_wall_hides_ground_across_the_seam(bake):
    heights = np.zeros((1203, 129))
    heights[-40:-24] = 30
    terrain = looped(heights, (False, True))
    level = bake(terrain, WarpStack([Bend(-1202 / (2 * np.pi), (64, 601, 0))]), only=[(4, 0)])
    points = [[64, 1190], [64, 1146], [64, -56]]
    for eye in ([64, 10, 2], [64, 1212, 2]):
        assert level.pvs.is_visible(eye, points).tolist() == [True, False, False]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.once
def test_a_closed_torus(bake, sign):
    terrain = looped(hills(203, 603, relief=14, wavelength=70), (True, True))
    stack = WarpStack([Torus(602 / (2 * np.pi), sign * 202 / (2 * np.pi), (101, 301, 0))])
    corners = [(0, 0), (25, 75), (12, 0), (0, 40), (6, 74)]
    level = bake(terrain, stack, only=corners, view_cell=8, tolerance=0.5, lod_count=2)
    assert_sound(level, 0.02 if sign > 0 else 0)


@pytest.mark.parametrize("radius", [55, -55])
@pytest.mark.once
def test_a_level_that_passes_through_itself(bake, radius):
    terrain = Heightfield.from_samples(hills(97, 450, relief=24, wavelength=90))
    stack = WarpStack([Bend(radius, (48, 225, 0))])
    assert_sound(bake(terrain, stack, only=6, view_cell=8, tolerance=0.2), 0)


@pytest.mark.parametrize("shape", [(2, 2), (2, 9), (3, 70), (18, 5)])
@pytest.mark.parametrize("stack", [FLAT, WarpStack([Bend(-40)])])
def test_tiny_level_maps_are_wholly_visible(bake, shape, stack):
    level = bake(Heightfield.from_samples(np.zeros(shape)), stack, only=None)
    assert not level.baked.records.any()
    assert level.pvs.is_visible([0, 0, 1], [[0, 0], [shape[1] - 1, shape[0] - 1]]).all()


def test_the_thread_count_does_not_change_the_sets(bake):
    terrain = Heightfield.from_samples(hills(161, 113, relief=50))
    stack = WarpStack([Spherify(-300, (80, 56, 0))])
    one, many = (
        bake(terrain, stack, only=None, threads=threads).baked.records for threads in (1, 5)
    )
    assert one.any()
    assert np.array_equal(one, many)


@pytest.mark.parametrize(
    ("cells", "spacing", "view_cell", "size"),
    [(2048, 1, None, 16), (8192, 1, None, 64), (256, 30, None, 4), (256, 30, 16, 1), (8, 1, 99, 8)],
)
def test_view_cell_sizes(cells, spacing, view_cell, size):
    terrain = Heightfield(Grid((cells, cells), (spacing, spacing)), None, None)
    assert plan_view_cells(terrain, FLAT, Settings(view_cell=view_cell), 0.01).size == size


def test_a_tight_warp_gets_smaller_view_cells():
    terrain = Heightfield(Grid((300, 300)), None, None)
    assert plan_view_cells(terrain, WarpStack([Spherify(-60)]), Settings(), 0.01).size == 8


def test_too_many_view_cells_are_refused():
    terrain = Heightfield(Grid((4096, 4096)), None, None)
    with pytest.raises(InputError, match="view_cell.*larger"):
        plan_view_cells(terrain, FLAT, Settings(view_cell=1), 0.01)
