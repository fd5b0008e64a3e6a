import math
from dataclasses import replace

import numpy as np
import pytest
from support.terrains import hills

from curved_world_addon.authoring import seams
from curved_world_addon.authoring.landscapes import landscape
from curved_world_addon.authoring.presets import PRESETS
from curved_world_addon.level import ZoneSource
from curved_world_addon.terrain.fitting import fit_zone
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.stack import WarpStack


def random_terrain(rng, least=2):
    heights = hills(*rng.integers(least, 60, 2), seed=int(rng.integers(99)))
    return Heightfield.from_samples(
        heights * 10 ** rng.uniform(-2, 1.3),
        tuple(rng.uniform(0.5, 3, 2)),
        tuple(rng.uniform(-500, 500, 2)),
        rng.uniform(-3, 3),
    )


def test_a_ramp_has_a_step_and_a_valley_a_crease():
    y = np.arange(21.0)[:, None] + np.zeros(5)
    ramp = seams.compare_edges(Heightfield.from_samples(y / 4), [], 1)
    assert (ramp.steps.tolist(), ramp.creases.max()) == ([5] * 5, 0)
    valley = Heightfield.from_samples(np.abs(y - 10))
    assert seams.compare_edges(valley, [], 1).creases == pytest.approx(math.pi / 2)
    assert not seams.compare_edges(valley, [], 0).differs.any()


def test_marks_stand_only_where_edges_differ_and_have_ground():
    heights = np.zeros((9, 9))
    heights[-1, 2], heights[-1, 6], heights[0, 6] = 3, 5, np.nan
    ends = seams.marks([seams.compare_edges(Heightfield.from_samples(heights), [], 1)])
    assert (set(ends[:, 0]), set(ends[:, 1]), set(ends[:, 2])) == ({1, 2, 3}, {0, 8}, {0, 3})


@pytest.mark.parametrize("seed", range(24))
def test_blending_joins_heights_and_slopes_and_keeps_the_rest(seed):
    rng, axis = np.random.default_rng(seed), seed % 2
    terrain, width = random_terrain(rng), rng.uniform(6, 30)
    blended = seams.blended_heights(terrain, axis, width)
    old, new = (np.moveaxis(heights, 1 - axis, 0) for heights in (terrain.heights, blended))
    np.testing.assert_allclose(new[0], new[-1], atol=1e-9)
    if len(new) > 3:
        np.testing.assert_allclose(new[1] - new[0], new[-1] - new[-2], atol=1e-9)
    reach = math.ceil(width / terrain.grid.spacing[axis])
    assert (new[reach:-reach] == old[reach:-reach]).all()
    assert np.ptp(new) <= 1.5 * np.ptp(old)
    assert not seams.compare_edges(replace(terrain, heights=blended), [], axis).differs.any()


def test_blended_colours_match_and_stay_in_gamut():
    terrain = Heightfield.from_samples(np.zeros((31, 8)))
    layer = np.random.default_rng(0).integers(2, size=(31, 8, 4)).astype(float)
    blended = seams.blended_colours(terrain, layer, 1, 6)
    np.testing.assert_allclose(blended[[0, -1]], [(layer[0] + layer[-1]) / 2] * 2)
    assert (blended[6:-6] == layer[6:-6]).all()
    assert 0 <= blended.min() < blended.max() <= 1


@pytest.mark.parametrize("road", [False, True])
@pytest.mark.parametrize("cells", [(1, 1), (12, 40), (96, 200)])
def test_generated_ground_repeats_both_ways(cells, road):
    heights, colours = landscape(cells, road)
    assert np.isfinite(colours).all()
    terrain = Heightfield.from_samples(heights * min(cells) / 8)
    assert not any(seams.compare_edges(terrain, [colours], axis).differs.any() for axis in (0, 1))


@pytest.mark.parametrize("name", PRESETS)
def test_presets_fit_any_terrain_with_no_fold(name):
    rng = np.random.default_rng(0)
    for _ in range(6):
        terrain = random_terrain(rng)
        kernels, following = PRESETS[name].warp(terrain)
        zone, _ = fit_zone(ZoneSource(name, WarpStack(kernels), terrain, following))
        assert sum(zone.terrain.wraps) == {"planet": 2, "dome": 0}.get(name, 1)
