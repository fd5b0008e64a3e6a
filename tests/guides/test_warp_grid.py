"""The warp grid and its faults, against closed forms and against what a build refuses."""

import math

import numpy as np
import pytest
from support.terrains import hills

from curved_world_addon.api import Bend, Heightfield, InputError, Spherify, Torus, WarpStack
from curved_world_addon.guides import faults, warp_grid
from curved_world_addon.guides.faults import GridZone
from curved_world_addon.guides.shapes import GREY, RED
from curved_world_addon.level import Following
from curved_world_addon.terrain.fitting import fit_zone

FLAT = WarpStack()


def zone(heights, *kernels, following=None, **placing):
    terrain = Heightfield.from_samples(np.asarray(heights, float), **placing)
    return GridZone("Zone", WarpStack(kernels), terrain, following)


def points_and_colours(source, spacing=10, shown=FLAT, **options):
    lines = warp_grid.warp_grid(source, shown, spacing, **options).lines
    return lines.corners.reshape(-1, 3), lines.colours.reshape(-1, 4)


def test_the_lines_lie_on_the_cylinder_and_take_the_colour_of_their_stretch():
    source = zone(np.full((101, 41), 25), Bend(100))
    logic, colours = points_and_colours(source)
    assert np.isclose((logic[:, :2] + 5) % 10, 5).any(axis=1).all()
    assert np.ptp(logic, axis=0) == pytest.approx((40, 100, 0))
    angle = logic[:, 1] / 100
    expected = np.column_stack([logic[:, 0], 125 * np.sin(angle), 125 * np.cos(angle) - 100])
    assert points_and_colours(source, shown=source.stack)[0] == pytest.approx(expected)
    assert np.allclose(colours, warp_grid.STRETCH_COLOURS[1.25])


def test_a_planet_squeezes_its_parallels():
    points = np.random.default_rng(0).uniform(-150, 150, (200, 3)) * (1, 1, 0)
    angle = np.linalg.norm(points, axis=1) / 80
    found = warp_grid.stretch(WarpStack([Spherify(80)]), points)
    assert found == pytest.approx(np.sin(angle) / angle)


def test_ground_above_a_ring_s_axis_is_red():
    ramp = np.tile(np.arange(41.0), (31, 1))
    logic, colours = points_and_colours(zone(ramp, Bend(-24.9)))
    assert ((colours == RED).all(axis=1) == (logic[:, 2] > 24.9)).all()


def test_the_two_ends_of_too_long_a_ring_are_red_and_a_closed_one_is_not():
    level = np.zeros((201, 21))
    logic, colours = points_and_colours(zone(level, Bend(150 / math.tau, (10, 100, 0))))
    inside = (np.abs(logic[:, 0] - 10) < 9.9) & (np.abs(np.abs(logic[:, 1] - 100) - 50) > 0.1)
    is_red = (colours == RED).all(axis=1)
    assert (is_red == (np.abs(logic[:, 1] - 100) > 50))[inside].all()
    for closed in (Bend(200 / math.tau), Torus(200 / math.tau, 20 / math.tau)):
        assert not warp_grid.warp_grid(zone(level, closed), FLAT, 10).has_overlap


def test_ground_past_the_far_pole_is_grey_and_no_overlap():
    source = zone(np.zeros((101, 101)), Spherify(18, (50, 50, 0)))
    logic, colours = points_and_colours(source)
    beyond = np.hypot(*(logic[:, :2] - 50).T) > 18 * math.pi
    assert ((colours == GREY).all(axis=1) == beyond).all()
    assert not (colours == RED).all(axis=1).any()


def test_holes_and_what_is_out_of_a_following_zone_s_sight_have_no_lines():
    heights = np.zeros((101, 101))
    heights[40:61, 40:61] = np.nan
    source = zone(heights, Bend(500), following=Following(30, 500))
    logic, _ = points_and_colours(source, player=(50, 50))
    assert np.abs(logic[:, :2] - 50).max(axis=1).min() >= 11 - 1e-6
    assert 29 < np.hypot(*(logic[:, :2] - 50).T).max() <= 30


@pytest.mark.parametrize("size", [0.02, 3, 777, 30_000])
def test_the_spacing_suits_any_size(size):
    grid = zone(np.zeros((2, 2)), spacing=(size, size)).terrain.grid
    assert 16 <= size / warp_grid.line_spacing(grid) <= 40
    assert size / warp_grid.line_spacing(grid, size * 1e-9) <= 200
    assert warp_grid.line_spacing(grid, size / 7) == size / 7


def test_up_arrows_point_away_from_a_planet_s_core():
    source = zone(np.zeros((41, 41)), Spherify(30))
    feet, tips = warp_grid.up_arrows(source, source.stack, 5).corners[:25].swapaxes(0, 1)
    assert tips - feet == pytest.approx((feet - (0, 0, -30)) / 30 * 5, abs=1e-5)


def test_chunk_borders_and_bounds_follow_the_chunks():
    source = zone(hills(71, 41), Spherify(60, (30, 20, 0)))
    ends = warp_grid.chunk_borders(source, FLAT, (32, 32)).corners
    assert set(ends[ends[:, 0, 0] == ends[:, 1, 0]][:, 0, 0]) == {0, 32, 64, 70}
    boxes = warp_grid.warped_bounds(source.terrain, source.stack, (32, 32)).corners.reshape(
        6, 24, 3
    )
    row, column = np.mgrid[:41, :71]
    drawn = source.stack.warp(np.stack([column, row, source.terrain.heights], axis=-1))
    for box, (x, y) in zip(boxes, np.ndindex(3, 2), strict=True):
        own = drawn[32 * y : 32 * y + 33, 32 * x : 32 * x + 33].reshape(-1, 3)
        assert (box.min(axis=0) <= own.min(axis=0)).all()
        assert (box.max(axis=0) >= own.max(axis=0)).all()
        assert np.ptp(box, axis=0).max() < 60


def test_one_spike_between_the_lines_is_marked():
    heights = np.zeros((301, 301))
    heights[123, 57] = 120
    source = zone(heights, Bend(-100, (150, 150, 0)))
    marked = faults.patches(source.terrain, faults.fold_points(source)).reshape(-1, 3)[:, :2]
    assert np.abs(marked - (57, 123)).max() < 3


@pytest.mark.parametrize("following", [None, Following(50, 9)])
def test_a_fold_shows_exactly_when_a_build_is_refused(following):
    rng, verdicts = np.random.default_rng(1), []
    for seed in range(9):
        radius, centre = rng.choice([-1, 1]) * rng.uniform(10, 30), (20, 20, 0)
        kernels = [Bend(radius, centre), Spherify(radius, centre, range=25), Torus(40, radius)]
        source = zone(hills(41, relief=40, seed=seed), kernels[seed % 3], following=following)
        verdicts.append(bool(len(faults.fold_points(source))))
        if verdicts[-1]:
            with pytest.raises(InputError, match="folds"):
                fit_zone(source)
        else:
            fit_zone(source)
    assert set(verdicts) == {False, True}


def test_the_gap_between_a_bent_zone_and_a_flat_one():
    level = np.zeros((51, 41))
    bent, flat = zone(level, Bend(100)), zone(level, origin=(10, 50))
    [gap] = faults.gaps(bent, flat)
    adjoining = gap.pairs[np.isfinite(gap.widths), 0]
    assert (adjoining.min(axis=0), adjoining.max(axis=0)) == (
        pytest.approx((10, 50, 0)),
        pytest.approx((40, 50, 0)),
    )
    expected = math.hypot(50 - 100 * math.sin(0.5), 100 - 100 * math.cos(0.5))
    assert np.nanmax(gap.widths) == pytest.approx(expected)
    assert faults.gaps(bent, zone(level, Bend(100), origin=(10, 50))) == []
    assert faults.gaps(bent, zone(level, origin=(10, 90))) == []
