"""Tiles against the whole image that they are cut from, sampled as an engine samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.textures import halved, sample

from curved_world_addon.bakes.tiles import TileGrid, cut_tiles
from curved_world_addon.errors import InputError
from curved_world_addon.terrain.heightfield import Grid
from curved_world_addon.terrain.meshes import Layout


def tile_grid(cells, wraps=(False, False), density=1, chunk=32, spacing=(1, 1)):
    layout = Layout(Grid(cells, spacing), chunk, 0.01, (0.1,), (0,))
    return TileGrid.at_density(layout, wraps, density)


def tiles_of(grid, image, side):
    def paint(region):
        return image[np.ix_(region.rows, region.columns)]

    chunks = list(np.ndindex(grid.layout.chunk_counts))
    return {i: tile for some in cut_tiles(grid, chunks, paint, side) for i, tile in some}


@pytest.mark.parametrize("seed", range(8))
def test_neighbours_agree_on_their_border_at_five_mipmap_levels(seed):
    rng = np.random.default_rng(seed)
    wraps = bool(seed & 1), bool(seed & 2)
    grid = tile_grid(tuple(map(int, rng.integers(33, 110, 2))), wraps, density=4)
    tiles = tiles_of(grid, rng.random((*grid.size[::-1], 2)), int(rng.choice([1, 256, 4096])))
    layout, along = grid.layout, rng.random(20)
    assert len(tiles) == np.prod(layout.chunk_counts)
    for _ in range(5):
        for index, tile in tiles.items():
            for axis in (0, 1):
                other, _ = layout.next_chunk(index, axis, wraps)
                if other in tiles:
                    ours, theirs = (
                        layout.tile_uv(at, np.insert(along[:, None], axis, side, axis=1))
                        for at, side in ((index, 1), (other, 0))
                    )
                    assert_allclose(sample(tile, ours), sample(tiles[other], theirs), atol=1e-9)
        tiles = {index: halved(tile) for index, tile in tiles.items()}


def test_tile_uv_finds_the_texel_of_each_place():
    grid = tile_grid((70, 41), density=1.5, spacing=(1, 2))
    middles = [grid.to_cells(axis, np.arange(grid.size[axis]) + 0.5) for axis in (0, 1)]
    places = np.random.default_rng(0).uniform(0.1, 0.9, (50, 2))
    for index, tile in tiles_of(grid, np.stack(np.meshgrid(*middles), axis=-1), 64).items():
        cells = np.multiply(index, 32) + places * grid.layout.chunk_extent(index)
        assert_allclose(sample(tile, grid.layout.tile_uv(index, places)), cells)


@pytest.mark.parametrize("wraps", [False, True])
def test_places_past_the_edge_map_both_ways(wraps):
    grid = tile_grid((70, 41), (wraps, wraps))
    cells = np.linspace(-30, 100, 131)
    assert_allclose(grid.to_cells(0, grid.to_texels(0, cells)), cells, atol=1e-9)
    assert grid.to_cells(0, -8) == (-6 if wraps else -8)  # the last chunk has 8 texels for 6 cells


def test_only_regions_that_a_tile_needs_are_painted():
    grid, painted = tile_grid((320, 320)), []

    def paint(region):
        painted.extend(region.chunks)
        return np.ones((len(region.rows), len(region.columns), 1))

    ((index, tile),) = (pair for some in cut_tiles(grid, [(0, 4)], paint, 1) for pair in some)
    assert (index, tile.shape, tile.min()) == ((0, 4), (36, 36, 1), 1)
    assert sorted(painted) == [(x, y) for x in (0, 1) for y in (3, 4, 5)]


@pytest.mark.parametrize("cells", [1, 3, 20, 127])
def test_a_map_shorter_than_a_chunk_gets_the_density_asked_for(cells):
    grid = tile_grid((cells, cells), density=4, chunk=128, spacing=(100 / cells,) * 2)
    assert 360 <= grid.size[0] < 500
    assert grid.texel == pytest.approx(100 / grid.size[0])


def test_density_is_met_and_limited():
    sides = [tile_grid((256, 256), density=d, chunk=128).sides[0] for d in (0.01, 0.4, 1, 3, 32)]
    assert sides == [16, 64, 128, 384, 3712]
    with pytest.raises(InputError, match="Lower the density"):
        tile_grid((256, 256), density=64, chunk=128)
