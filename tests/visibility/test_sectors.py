import numpy as np

from curved_world_addon.visibility import sectors
from curved_world_addon.visibility.sectors import BINS, WIDEST, Sectors


def random_sectors(rng, shape):
    """Sectors, and for each the bins (..., BINS) that it touches."""
    start = rng.integers(-600, 600, shape) / 1024 + 1 / 4096
    width = rng.integers(0, 16, shape) ** 2 / 1024 + rng.integers(0, 2, shape) / 64
    first = np.floor(start * BINS)
    ahead = (np.arange(BINS) - first[..., None]) % BINS
    touched = ahead <= (np.floor((start + width) * BINS) - first)[..., None]
    return Sectors(start.astype("f4"), width.astype("f4")), touched | (width >= WIDEST)[..., None]


def test_sectors_hold_their_discs():
    turns = np.linspace(-0.5, 0.5, 20_001)
    x, y = np.array([np.sin(turns * 2 * np.pi), np.cos(turns * 2 * np.pi)], "f4") * 50
    distance = np.hypot(x, y)
    for radius in (0, 1, 20, 32):
        found = Sectors.of(sectors.azimuths(x, y, distance), distance, np.float32(radius))
        half = np.arcsin(radius / 50) / (2 * np.pi)
        before = (turns - half - found.start + 0.5) % 1 - 0.5
        assert (before >= 0).all()
        assert (before + 2 * half <= found.width).all()
        assert (found.width < 2.1 * half + 1e-3).all()


def test_lowest_cover_matches_a_plain_minimum():
    rng = np.random.default_rng(0)
    spans, touched = random_sectors(rng, (40, 9))
    values = rng.normal(size=(40, 9)).astype("f4")
    found = sectors.lowest_cover(40, np.arange(40)[:, None], spans, values)
    assert np.array_equal(found, np.where(touched, values[..., None], np.inf).min(axis=1))


def test_run_minima_never_exceed_a_plain_minimum():
    rng = np.random.default_rng(1)
    circles = rng.normal(size=(3, 5, BINS)).astype("f4")
    spans, touched = random_sectors(rng, (5, 400))
    layers = rng.integers(3, size=(5, 400), dtype=np.int32)
    table = sectors.run_minima(circles, 3)
    found = sectors.lowest_in(table, layers, np.arange(5)[:, None], spans)
    exact = np.where(touched, circles[layers, np.arange(5)[:, None]], np.inf).min(axis=-1)
    is_short = touched.sum(axis=-1) < 32
    assert (found <= exact).all()
    assert np.array_equal(found[is_short], exact[is_short])
