import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.meshes import first_hits, source_mesh

from curved_world_addon.errors import InputError
from curved_world_addon.terrain.heightfield import Heightfield


def test_heights_match_rays_cast_on_a_turned_grid_with_holes_and_either_diagonal():
    rng = np.random.default_rng(0)
    holes, flipped = rng.random((2, 8, 11)) < [[[0.2]], [[0.5]]]
    terrain = Heightfield.from_samples(
        rng.uniform(0, 3, (9, 12)), (2.0, 3.0), (5.0, -4.0), 0.6, holes, flipped
    )
    xy = rng.uniform(-15, 35, (5000, 2))
    hit, distance = first_hits(*source_mesh(terrain), np.c_[xy, np.full(5000, 9)], (0, 0, -1))
    assert 500 < (hit >= 0).sum() < 4500
    assert_allclose(terrain.height_at(xy), np.where(hit >= 0, 9 - distance, np.nan), atol=1e-4)


def test_a_void_is_a_hole_whose_rim_is_ground():
    heights = np.ones((5, 5))
    heights[2, 2] = np.nan
    found = Heightfield.from_samples(heights).height_at(
        [(2, 2), (1.1, 1.1), (1, 2), (3, 3), (4, 4), (4.01, 4), (np.nan, 0)]
    )
    assert_allclose(found, [np.nan, np.nan, 1, 1, 1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("heights", "cause"),
    [
        (np.zeros((1, 9)), "9 × 1 samples"),
        (np.full((3, 3), np.nan), "no ground"),
        (np.full((3, 3), 3e38), "past the limit"),
    ],
)
def test_what_is_no_terrain_is_refused(heights, cause):
    with pytest.raises(InputError, match=cause):
        Heightfield.from_samples(heights)
