import numpy as np
import pytest

from curved_world_addon.bakes.filtering import denoised, despeckled, enlarged, filled
from curved_world_addon.bakes.ground import Ground
from curved_world_addon.bakes.light import DEFAULT_SUN
from curved_world_addon.terrain.heightfield import Heightfield

KNOWN = np.ones((48, 48), bool)
UP = np.broadcast_to(np.float32([0, 0, 1]), (48, 48, 3))


@pytest.mark.parametrize("seed", range(3))
def test_denoising_halves_noise_and_keeps_an_edge(seed):
    clean = np.zeros((48, 48, 3), np.float32)
    clean[:, 21:] = 1
    noisy = clean * np.random.default_rng(seed).normal(1, 0.05, (48, 48, 1)).astype(np.float32)
    result = denoised(noisy, KNOWN, UP)
    assert result[:, :21].max() < 1e-6
    assert (result - clean).std() < (noisy - clean).std() / 2


def test_a_firefly_is_spread_out_and_a_lamps_pool_or_a_thin_line_is_not():
    y, x = np.mgrid[-24:24, -24:24]
    kept = [height**3 / (x**2 + y**2 + height**2) ** 1.5 for height in (0.3, 0.7, 1, 1.5, 3, 9)]
    for level in [*kept, 1.0 + (x == 0) * (1 + 0.01 * (y % 2))]:
        image = np.dstack([level] * 3).astype(np.float32)
        assert np.array_equal(despeckled(image, KNOWN), image)
    image = np.dstack([1 + ((x == 0) & (y == 0))] * 3).astype(np.float32)
    assert despeckled(image, KNOWN).max() < 1.05
    assert despeckled(image, KNOWN).sum() == pytest.approx(image.sum())


def test_texels_that_lie_apart_are_not_mixed():
    rng = np.random.default_rng(0)
    image, places = rng.uniform(0.9, 1, (2, 48, 48, 3)).astype(np.float32)
    assert np.array_equal(denoised(image, KNOWN, UP, places=places * 1e5), image)


def test_gaps_take_what_is_beside_them():
    image, known = np.zeros((37, 50, 1), np.float32), np.zeros((37, 50), bool)
    image[:, :3], known[:, :3], image[:, -3:], known[:, -3:] = 1, True, 3, True
    result = filled(image, known)
    assert np.allclose(result[:, :4], 1)
    assert np.allclose(result[:, -4:], 3)
    assert result.min() > 0.999


def test_enlarging_keeps_a_slope():
    y, x = np.mgrid[:9, :13].astype(np.float32)
    assert np.allclose(enlarged((x + 3 * y)[::4, ::4], 4, x.shape), x + 3 * y)


def test_the_ground_round_a_region_hardly_grows_with_the_world():
    def lines(cells):
        heights = np.zeros((2, cells + 1))
        heights[:, 0] = 100
        ground = Ground(Heightfield.from_samples(heights), 1, True, np.inf, [DEFAULT_SUN])
        box = np.array([[cells / 2, 0], [cells / 2 + 512, 1]])
        around = ground.around(box).lines[0]
        assert np.isin([0, *ground.inside(box).lines[0], cells], around).all()
        return len(around)

    assert lines(32_768) < 1.15 * lines(2048)
