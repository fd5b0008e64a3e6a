"""Tile sets: a known map is cut up in each of the ways that tools do it."""

from itertools import product

import numpy as np
import pytest
from support.heightmaps import letter_f, write_png, write_raw, write_tiff
from support.terrains import hills

from curved_world_addon.errors import InputError
from curved_world_addon.formats.heightmap import read_heightmap
from curved_world_addon.settings import Settings

SIDE = 16


def land(shared):
    shape = 2 * SIDE + shared, 3 * SIDE + shared
    return (hills(*shape, relief=9000, wavelength=40) + 20000 + 300 * letter_f(*shape)).astype("u2")


def cut(folder, samples, shared, name="land_x{x}_y{y}.r16", write=write_raw, north=False, base=0):
    for x, y in product(range(2), range(3)):
        tile = samples[y * SIDE :, x * SIDE :][: SIDE + shared, : SIDE + shared]
        path = write(folder / name.format(x=x + base, y=(2 - y if north else y) + base), tile)
    return path


def read(path, **settings):
    terrain, notes = read_heightmap(path, Settings(height_range=(0, 65535), **settings))
    return terrain.heights[::-1].round(3), " ".join(notes)


@pytest.mark.parametrize(("shared", "north", "base"), list(product((0, 1), repeat=3)))
@pytest.mark.parametrize(
    ("name", "write"), [("a b_x{x:02}_y{y:02}.r16", write_raw), ("地形_Y{y}_X{x}_h.PNG", write_png)]
)
def test_any_tile_or_the_folder_gives_the_map(tmp_path, shared, north, base, name, write):
    tile = cut(tmp_path, land(shared), shared, name, write, north, base)
    for path in (tile, tmp_path):
        heights, notes = read(path)
        assert np.array_equal(heights, land(shared))
        assert ("northward" in notes, "shared" in notes) == (north, shared)
    assert read(tile, tiles=False)[0].shape == (SIDE + shared, SIDE + shared)


def test_a_flat_tile_is_read_in_its_sets_byte_order(tmp_path):
    samples = land(1).clip(21000)
    samples[: SIDE + 1, : SIDE + 1] = 21000
    cut(tmp_path, samples, 1, write=lambda path, tile: write_raw(path, tile, ">"))
    assert np.array_equal(read(tmp_path)[0], samples)


def test_voids_on_an_edge_are_holes(tmp_path):
    samples = land(1).astype(np.float32)
    samples[SIDE, 3:6] = -9999
    cut(tmp_path, samples, 1, "x{x}y{y}.tif", write_tiff)
    terrain, notes = read_heightmap(tmp_path, Settings())
    assert (terrain.holes.sum(), terrain.grid.cells) == (8, (32, 48))
    assert "3 voids" in notes[-1]


def test_rows_that_join_either_way_get_a_note_and_obey_the_setting(tmp_path):
    samples = np.full((3 * SIDE + 1, 2 * SIDE + 1), 500, np.uint16)
    samples[4, 4] = 900
    cut(tmp_path, samples, 1, "a_x{x}_y{y}.png", write_png)
    heights, notes = read(tmp_path)
    assert np.array_equal(heights, samples)
    assert "tile_rows" in notes
    assert read(tmp_path, tile_rows="northward")[0][2 * SIDE + 4, 4] == 900


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize(("suffix", "write"), [(".r16", write_raw), (".png", write_png)])
@pytest.mark.parametrize("fault", ["missing", "size", "range"])
def test_a_missing_or_mismatched_tile_is_named(tmp_path, shared, suffix, write, fault):
    cut(tmp_path, land(shared), shared, "land_x{x:02}_y{y:02}" + suffix, write)
    path, own = tmp_path / f"land_x01_y01{suffix}", land(shared)[SIDE : 2 * SIDE + shared, SIDE:]
    path.unlink()
    if fault != "missing":
        write(path, own[1:, 1:] if fault == "size" else own + 20000)
    with pytest.raises(InputError, match=f'(tile|lacks) "{path.name}"'):
        read(tmp_path)
    if fault == "range":
        assert "do not match" in read(tmp_path, tile_edges=("separate", "shared")[shared])[1]


def test_a_missing_first_column_is_noticed(tmp_path):
    cut(tmp_path, land(1), 1)
    for path in tmp_path.glob("*_x0_*"):
        path.unlink()
    with pytest.raises(InputError, match="land_x0_y0.r16"):
        read(tmp_path)


def test_a_folder_needs_exactly_one_set(tmp_path):
    with pytest.raises(InputError, match="no tiles"):
        read(tmp_path)
    tile = cut(tmp_path, land(1), 1)
    cut(tmp_path, land(0), 0, "flow_x{x}_y{y}.r16")
    with pytest.raises(InputError, match="several sets"):
        read(tmp_path)
    assert np.array_equal(read(tile)[0], land(1))
