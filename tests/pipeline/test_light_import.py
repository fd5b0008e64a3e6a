"""Cutting an existing lightmap, and what `verify` makes of the tiles."""

import math
import shutil
import zlib

import bpy
import numpy as np
import pytest
from support.exports import edit_zone, level_of
from support.heightmaps import letter_f, write_exr, write_png, write_tiff
from support.sculpts import box
from support.textures import sample

from curved_world_addon import api
from curved_world_addon.errors import FormatError, InputError
from curved_world_addon.formats import exr
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.light_image import read_light_image

LOOP = api.Bend(80 / math.tau, centre=(32, 40, 0))


def cut(folder, pixels, *kernels, cells=(64, 64), **settings):
    """The zone, with `pixels` (north first) as its lightmap."""
    image = write_exr(folder / "light.exr", pixels.astype(np.float32))
    level = level_of(np.zeros((cells[1] + 1, cells[0] + 1)), *kernels)
    settings = {"chunk_size": 32, "far_triangles": 0, "lod_count": 1} | settings
    api.build(level, folder / "out", only=["lightmaps"], lightmap_image=image, **settings)
    return api.open_world(folder / "out").zones[0]


def drawn(zone, xy, name="lightmap"):
    """The red light that an engine draws at logic (n, 2)."""
    found = np.full(len(xy), np.nan)
    for chunk in zone.chunks:
        places = (xy - np.multiply(chunk.index, 32)) / zone.layout.chunk_extent(chunk.index)
        inside = ((places >= 0) & (places <= 1)).all(axis=1)
        uv = zone.layout.tile_uv(chunk.index, places[inside])
        found[inside] = sample(read_lightmap(chunk.textures[name]), uv)[:, 0]
    return found


def middles(columns, rows, size=(64, 64)):
    """Of the pixels of an image over the map, north first."""
    down, across = np.mgrid[:rows, :columns].reshape(2, -1) + 0.5
    return np.c_[across / columns, 1 - down / rows] * size


def test_the_letter_f_keeps_its_place_and_its_resolution(tmp_path):
    pixels = letter_f(64, 128) * 40.0
    zone = cut(tmp_path, pixels)
    assert read_lightmap(zone.chunks[0].textures["lightmap"]).shape == (72, 36, 3)
    np.testing.assert_allclose(drawn(zone, middles(64, 128)), pixels.ravel(), atol=1e-6)
    np.testing.assert_allclose(
        drawn(zone, middles(64, 128), "lightmap_rgbm"), pixels.ravel(), 0.005, 1e-6
    )
    # On the stem, on the long arm, and where a mirrored or upturned letter would be.
    places = [(19.2, 20, 1), (45, 53, 1), (50, 10, 1), (56, 30, 1)]
    np.testing.assert_allclose(zone.light.probe(places, (0, 0, 1))[:, 0] > 20, [1, 1, 0, 0])
    assert zone.light.summary().items() >= {"source": "image", "images": 8, "suns": 0}.items()


def test_a_large_tile_is_an_exact_copy(tmp_path):
    pixels = np.random.default_rng(0).uniform(0, 8, (16, 2048)).astype(np.float16)
    zone = cut(tmp_path, pixels, cells=(32, 32), probe_spacing=0)
    tile = read_lightmap(zone.chunks[0].textures["lightmap"])
    np.testing.assert_array_equal(tile[1:-1, 128:-128, 1], pixels[::-1])


def test_a_reduced_image_is_averaged_by_area(tmp_path):
    pixels = np.random.default_rng(0).uniform(0, 8, (160, 96))
    zone = cut(tmp_path, pixels, light_density=0.5, probe_spacing=0)
    means = pixels.reshape(32, 5, 32, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(drawn(zone, middles(32, 32)), means.ravel(), rtol=1e-3)
    with pytest.raises(InputError, match="probe_spacing"):
        zone.light.probe([(0, 0, 0)], (0, 0, 1))


@pytest.mark.parametrize("size", [(23, 31), (201, 157)])
def test_an_image_of_any_size_is_not_shifted(tmp_path, size):
    cells = 70, 45
    ramp = (middles(*size, cells) @ (1, 2)).reshape(size[::-1])
    zone = cut(tmp_path, ramp, cells=cells, probe_spacing=4)
    xy = np.random.default_rng(0).uniform(0.15, 0.85, (200, 2)) * cells
    np.testing.assert_allclose(drawn(zone, xy), xy @ (1, 2), atol=0.08)
    probed = zone.light.probe(np.c_[xy, xy[:, 0] * 0], (0, 0, 1))
    np.testing.assert_allclose(probed[:, 0], xy @ (1, 2), atol=0.25)
    assert zone.light.problems() == []


def saved_by_blender(path, kind, value):
    image = bpy.data.images.new("Saved", 8, 8, float_buffer=kind == "HDR", is_data=True)
    image.pixels = [value, value, value, 1] * 64
    image.file_format, image.filepath_raw = kind, str(path)
    image.save()
    bpy.data.images.remove(image)
    return path


def test_integers_are_srgb_and_floats_are_linear(tmp_path):
    half = np.full((4, 4), 128 / 255)
    clear = np.dstack([half * 255] * 3 + [half * 0]).astype(np.uint8)
    for path, expected in (
        (write_png(tmp_path / "8.png", clear), 0.2159),
        (write_png(tmp_path / "16.png", (half * 65535).astype(np.uint16)), 0.2159),
        (write_tiff(tmp_path / "16.tif", (half * 65535).astype(np.uint16)), 0.2159),
        (saved_by_blender(tmp_path / "a.JPG", "JPEG", 128 / 255), 0.2159),
        (write_tiff(tmp_path / "32.tif", np.full((4, 4), 3, np.float32)), 3),
        (saved_by_blender(tmp_path / "a.hdr", "HDR", 3), 3),
        (write_exr(tmp_path / "a.exr", np.full((1, 1), np.nan, np.float32)), 0),
    ):
        np.testing.assert_allclose(read_light_image(path), expected, 0.005, err_msg=path.name)


def test_bad_images_are_refused_with_the_cause(tmp_path):
    whole = saved_by_blender(tmp_path / "short.jpg", "JPEG", 0.5).read_bytes()
    (tmp_path / "short.jpg").write_bytes(whole[:-3])
    (tmp_path / "text.hdr").write_text("light")
    write_png(tmp_path / "huge.png", np.zeros((2, 2), np.uint8), size=(40_000, 40_000))
    causes = {"absent.exr": "Cannot read", "a.gif": "must be an EXR", "huge.png": "limit"}
    for name, cause in (causes | {"short.jpg": "damaged", "text.hdr": "damaged"}).items():
        with pytest.raises(InputError, match=cause):
            read_light_image(tmp_path / name)
    level = api.Level((api.ZoneSource("Rock", api.WarpStack(), box((0, 0, 0), (4, 4, 4))),))
    with pytest.raises(InputError, match="this terrain is a mesh"):
        api.build(level, tmp_path / "out", only=["lightmaps"], lightmap_image=tmp_path / "huge.png")
    with pytest.raises(InputError, match="Set probe_spacing to"):
        cut(tmp_path, np.ones((4, 4)), probe_spacing=0.01)


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    cut(folder, np.random.default_rng(0).uniform(0, 2, (50, 40)), LOOP, cells=(64, 80))
    return folder / "out"


def test_a_loop_has_no_seam(ring):
    zone = api.open_world(ring).zones[0]
    assert zone.wraps == (False, True)
    assert zone.light.problems() == []
    ends = [np.c_[np.arange(64), np.full(64, y), np.ones(64)] for y in (1e-6, 80 - 1e-6)]
    np.testing.assert_allclose(*(drawn(zone, end[:, :2]) for end in ends), atol=1e-4)
    np.testing.assert_allclose(*(zone.light.probe(end, (0, 0, 1)) for end in ends), atol=1e-4)


def with_texel(tile, value):
    tile[0, 18] = value
    return tile


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda tile: with_texel(tile, 9), "chunks 0, 2 and 0, 0 differ on their border"),
        (lambda tile: with_texel(tile, np.nan), "holds NaN"),
        (lambda tile: tile[1:], "wrong size"),
    ],
)
def test_verify_finds_a_wrong_tile(ring, tmp_path, change, problem):
    folder = shutil.copytree(ring, tmp_path / "out")
    path = api.open_world(folder).zones[0].chunks[0].textures["lightmap"]
    path.write_bytes(exr.write_exr(change(read_lightmap(path))))
    with pytest.raises(FormatError, match="checksum"):
        api.open_world(folder).zones[0].light.problems()
    checksum = zlib.crc32(path.read_bytes())
    edit_zone(folder, lambda z: z["chunks"][0]["textures"]["lightmap"].update(checksum=checksum))
    (found,) = api.open_world(folder).zones[0].light.problems()
    assert problem in found


def test_verify_finds_wrong_probes(ring, tmp_path):
    folder = shutil.copytree(ring, tmp_path / "out")
    edit_zone(folder, lambda zone: zone["lightmaps"]["probes"]["chunks"].reverse())
    assert "differ on their border" in api.open_world(folder).zones[0].light.problems()[0]
    path = next(folder.rglob("*.probes"))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(FormatError, match="truncated"):
        api.open_world(folder).zones[0].light.problems()
