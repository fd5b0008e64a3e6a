"""The light files: against Blender's and Godot's loaders, and the encodings' error bounds."""

import subprocess

import numpy as np
import pytest
from support.textures import halved

from curved_world_addon.bakes.light import Light
from curved_world_addon.blender.images import decode
from curved_world_addon.errors import FormatError
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.light_coding import from_rgbm, to_rgbm
from curved_world_addon.formats.png import read_png
from curved_world_addon.pipeline.light_files import encode_light
from curved_world_addon.settings import Settings


def written(folder, colour, **planes):
    light = Light(colour.astype(np.float32), np.ones(colour.shape[:2], bool), **planes)
    settings = Settings(
        ambient_occlusion=int("occlusion" in planes), shadow_mask="shadow" in planes
    )
    paths = {}
    for name, (suffix, data) in encode_light(light.stacked(), settings).items():
        paths[name] = folder / (name + suffix)
        paths[name].write_bytes(data)
    return paths


def speckled(rows, columns):
    """Noise that will not compress, above a ramp that will."""
    colour = 2 ** np.random.default_rng(rows).uniform(-14, 15, (rows, columns, 3))
    colour[: rows // 2] = np.arange(columns)[:, None] * (1, 2, 3)
    return colour.astype(np.float32)


@pytest.mark.parametrize("size", [(1, 1), (16, 3), (17, 18), (144, 54)])
def test_blender_reads_the_exr_as_the_nearest_half_floats(tmp_path, size):
    colour = speckled(*size)
    path = written(tmp_path, colour)["lightmap"]
    np.testing.assert_array_equal(decode(path)[..., :3], colour.astype(np.float16))
    np.testing.assert_array_equal(read_lightmap(path), colour.astype(np.float16))


def test_godot_reads_both_encodings(tmp_path, godot):
    colour = speckled(37, 18)
    paths = written(tmp_path, colour)
    (tmp_path / "project.godot").touch()
    (tmp_path / "read.gd").write_text(
        "extends SceneTree\nfunc _init():\n"
        '\tfor name in ["lightmap.exr", "lightmap_rgbm.png"]:\n'
        '\t\tvar image = Image.load_from_file(ProjectSettings.globalize_path("res://" + name))\n'
        '\t\tFileAccess.open("res://" + name + ".raw", FileAccess.WRITE)'
        ".store_buffer(image.get_data())\n\tquit()\n"
    )
    arguments = ["--headless", "--path", tmp_path, "--script", "read.gd", "--quit-after", "5"]
    subprocess.run([godot, *arguments], capture_output=True, timeout=60, check=True)
    halves = np.fromfile(tmp_path / "lightmap.exr.raw", "<f2").reshape(37, 18, 3)
    np.testing.assert_array_equal(halves[::-1], colour.astype(np.float16))
    texels = (
        np.fromfile(tmp_path / "lightmap_rgbm.png.raw", np.uint8).reshape(37, 18, 4)[::-1] / 255
    )
    np.testing.assert_allclose(
        256 * (texels[..., :3] * texels[..., 3:]) ** 2, read_lightmap(paths["lightmap_rgbm"]), 1e-5
    )


@pytest.mark.parametrize(
    ("low", "high", "bound"), [(0.14, 256, 0.005), (0.01, 0.14, 0.015), (0.001, 0.01, 0.048)]
)
def test_rgbm_keeps_its_stated_error(low, high, bound):
    tints = np.random.default_rng(0).uniform(0, 1, (20_000, 3))
    peaks = np.geomspace(low, high, len(tints))[:, None]
    colour = (peaks * tints / tints.max(axis=1, keepdims=True)).astype(np.float32)
    assert (np.abs(from_rgbm(to_rgbm(colour)) - colour) / peaks).max() < bound


def test_filtered_rgbm_shows_no_contours_and_no_halo():
    ramp = np.geomspace(0.01, 200, 4096, dtype=np.float32)[None, :, None] * np.ones((2, 1, 3), "f")
    np.testing.assert_allclose(from_rgbm(halved(to_rgbm(ramp))), halved(ramp), rtol=0.025)

    ends = 10 ** np.random.default_rng(1).uniform(-3, 2.4, (2, 5000, 1)) * (1, 0.8, 0.5)
    first, second = to_rgbm(ends).astype(float)
    stored = from_rgbm(to_rgbm(ends))
    for share in (0.1, 0.5, 0.9):
        blend = from_rgbm(first + (second - first) * share)
        assert (blend <= stored.max(axis=0) * 1.02).all()
        assert (blend >= stored.min(axis=0) * 0.9999).all()


def test_too_bright_light_keeps_its_hue():
    np.testing.assert_allclose(from_rgbm(to_rgbm(np.array([4e3, 2e3, 1e3]))), (256, 128, 64), 0.01)


def test_no_nan_infinity_or_negative_reaches_a_file(tmp_path):
    values = np.array([[np.nan, -np.inf, -1, -0.0, 0.2, 1e9, np.inf]])
    paths = written(tmp_path, np.dstack([values] * 3), occlusion=values, shadow=values[:, ::-1])
    for name, top in (("lightmap", 65504), ("lightmap_rgbm", 256)):
        light = read_lightmap(paths[name])[0, :, 0]
        np.testing.assert_allclose(light, [0, 0, 0, 0, 0.2, top, top], rtol=0.005)
        assert not np.signbit(light).any()
    assert read_png(paths["occlusion"]).ravel().tolist() == [0, 0, 0, 0, 51, 255, 255]
    assert read_png(paths["shadow_mask"]).ravel().tolist() == [255, 255, 51, 0, 0, 0, 0]


@pytest.mark.parametrize("name", ["lightmap", "lightmap_rgbm"])
def test_a_damaged_tile_is_a_format_error(tmp_path, name):
    path = written(tmp_path, np.linspace(0, 1, 40 * 40 * 3).reshape(40, 40, 3))[name]
    whole = path.read_bytes()
    middle = len(whole) * 3 // 4
    flipped = whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :]
    for data in (b"", whole[:30], whole[:middle], b"x" + whole[1:], flipped):
        path.write_bytes(data)
        with pytest.raises(FormatError, match="damaged"):
            read_lightmap(path)
