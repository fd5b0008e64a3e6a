"""Patches drawn from a chunk's heights keep within the errors that its nodes state."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.exports import level_of
from support.stacks import named_stacks
from support.terrains import hills

from curved_world_addon import api


def patch_errors(zone, source, size):
    """(rows, columns): each node's error as a 4 × 4 patch, at every half sample."""
    heights, stride = zone.terrain.heights, size // 4
    count = len(heights) - 1
    y, x = np.mgrid[: count + 1 : stride, : count + 1 : stride]
    corners = zone.stack.warp(np.stack([x, y, heights[::stride, ::stride]], axis=-1))
    places = np.stack(np.meshgrid(*[np.arange(0, count, 0.5)] * 2), axis=-1)
    axes = [api.Heightfield.from_samples(corners[..., n], (stride, stride)) for n in range(3)]
    drawn = np.stack([axis.height_at(places) for axis in axes], axis=-1)
    exact = zone.stack.warp(np.dstack([places, source.height_at(places)]))
    errors = np.linalg.norm(drawn - exact, axis=-1)
    return errors.reshape(count // size, 2 * size, -1, 2 * size).max(axis=(1, 3))


@pytest.mark.parametrize("name", ["flat", "bend", "planet-concave", "ramp", "dome-on-arc"])
def test_ranges_are_exact_and_errors_are_close_bounds(tmp_path, name):
    level = level_of(hills(129), *named_stacks((64, 64, 0), 200)[name].kernels)
    api.build(level, tmp_path, only=["chunks"], chunk_size=64, meshes=False)
    [zone] = api.open_world(tmp_path).zones
    assert list(zone.chunks[0].nodes) == [64, 32, 16, 8, 4]
    finer = 0
    for size in (4, 8, 16, 32, 64):
        levels = [chunk.nodes[size] for chunk in zone.chunks]
        low, high, stated = (
            np.block([[getattr(n, field) for n in row] for row in (levels[:2], levels[2:])])
            for field in ("lowest", "highest", "errors")
        )
        windows = np.lib.stride_tricks.sliding_window_view(zone.terrain.heights, (size + 1,) * 2)
        assert_allclose(low, windows[::size, ::size].min(axis=(2, 3)))
        assert_allclose(high, windows[::size, ::size].max(axis=(2, 3)))
        true = np.maximum(patch_errors(zone, level.zones[0].terrain, size), finer)
        assert (true <= stated).all()
        assert np.median(stated - true) < 0.02 + 0.06 * (name != "flat")
        finer = true.reshape(len(true) // 2, 2, -1, 2).max(axis=(1, 3))


@pytest.mark.parametrize("chunk_size", [4, 8, 16])
def test_an_export_without_meshes_is_smaller_and_sound(tmp_path, chunk_size):
    heights = hills(30, 23)
    heights[9, 9] = np.nan
    sizes = [
        api.build(
            level_of(heights), tmp_path, only=["chunks"], chunk_size=chunk_size, meshes=meshes
        ).size
        for meshes in ("true", "false")
    ]
    assert sizes[1] < sizes[0]
    [zone] = api.open_world(tmp_path).zones
    assert zone.chunks[0].lods == ()
    assert_allclose(zone.height_at([(20, 11), (9, 9)]), [heights[11, 20], np.nan], atol=0.0051)
    assert api.verify(tmp_path) == []
