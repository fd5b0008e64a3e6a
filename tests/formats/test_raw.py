"""RAW files are read rightly, or refused with the setting to give. They are never noise."""

import numpy as np
import pytest
from support.heightmaps import letter_f, write_png, write_raw
from support.terrains import hills, shared_file

from curved_world_addon.errors import InputError
from curved_world_addon.formats.heightmap import read_heightmap
from curved_world_addon.formats.raw import read_raw_set
from curved_world_addon.settings import Settings

ORDERS = {"<": "little", ">": "big"}


def read(path, **settings):
    """The samples, with the top row first."""
    return read_raw_set([path], Settings(**settings))[0][0].samples[::-1]


def ground(kind, columns, rows=None, seed=0, share=0.8):
    """Hills that fill `share` of the type's range."""
    heights = hills(columns, rows, relief=share, seed=seed)
    top = 900 if kind == "float32" else np.iinfo(kind).max
    return ((heights - heights.min() + (1 - share) / 2) * top).astype(kind)


@pytest.mark.parametrize("side", [9, 33, 64, 100, 257])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("kind", "top"), [("uint16", 65535), ("uint16", 3001), ("float32", 50)])
def test_a_ramp_needs_no_settings(tmp_path, side, order, kind, top):
    ramp = np.tile(np.linspace(0, top, side), (side, 1)).astype(kind)
    for samples in (ramp, ramp.T):
        np.testing.assert_array_equal(read(write_raw(tmp_path / "a.raw", samples, order)), samples)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["uint8", "uint16", "float32"])
def test_hills_need_no_settings(tmp_path, kind, seed):
    rng = np.random.default_rng(seed)
    share = rng.choice([0.2, 0.9] if kind == "uint8" else [0.01, 0.2, 0.9])
    samples = ground(kind, rng.choice([16, 64, 65, 120, 400]), seed=seed, share=share)
    if seed % 3 == 0:
        samples[0, 5] = 250 if kind == "uint8" else 65000
    for order in ORDERS:
        np.testing.assert_array_equal(read(write_raw(tmp_path / "a.raw", samples, order)), samples)


@pytest.mark.parametrize("seed", range(25))
def test_terraces_are_read_in_the_usual_order(tmp_path, seed):
    low, middle, high = np.random.default_rng(seed).integers(65536, size=3)
    samples = np.where(letter_f(32, 32), high, low).astype(np.uint16)
    samples[20:, 20:] = middle
    samples[:, 16] = high
    np.testing.assert_array_equal(read(write_raw(tmp_path / "a.r16", samples)), samples)


def test_an_order_that_cannot_be_told_gets_a_note(tmp_path):
    samples = ground("uint8", 32).astype(np.uint16) << 8
    path = write_raw(tmp_path / "a.r16", samples)
    np.testing.assert_array_equal(read(path), samples)
    assert "raw_byte_order" in read_heightmap(path, Settings())[1][0]
    np.testing.assert_array_equal(read(path, raw_byte_order="big"), samples >> 8)


@pytest.mark.parametrize("kind", ["uint8", "uint16", "int16", "uint32", "float32"])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("size", [(403, 344), (2, 2)])
def test_every_stated_layout(tmp_path, kind, order, size):
    samples = ground(kind, *size)
    path = write_raw(tmp_path / "map.bin", samples, order)
    settings = Settings(raw_size=size, raw_type=kind, raw_byte_order=ORDERS[order])
    scale = 100 / np.iinfo(kind).max if kind.startswith("uint") else 1
    heights = read_heightmap(path, settings)[0].heights
    np.testing.assert_allclose(heights[::-1], samples * scale, rtol=1e-12)


@pytest.mark.parametrize("kind", ["uint8", "uint16", "float32"])
def test_a_stated_size_gives_the_type(tmp_path, kind):
    samples = ground(kind, 60, 41)
    path = write_raw(tmp_path / "a.raw", samples, ">")
    np.testing.assert_array_equal(read(path, raw_size=(60, 41)), samples)


def test_srtm_tiles_are_signed_and_big_endian(tmp_path):
    samples = hills(31, relief=900).astype(np.int16)
    np.testing.assert_array_equal(read(write_raw(tmp_path / "N46E007.hgt", samples, ">")), samples)


@pytest.mark.parametrize(
    ("samples", "name", "settings", "setting"),
    [
        (ground("uint16", 403, 344), "a.r16", {}, "raw_size"),
        (ground("uint16", 256, 64), "a.r16", {}, "256 × 64. Set raw_size"),
        (ground("uint16", 64, 256), "a.r16", {}, "64 × 256. Set raw_size"),
        (ground("uint16", 180, 80), "a.r16", {}, "180 × 80. Set raw_size"),
        (ground("uint16", 90, 71), "a.r16", {"raw_size": (71, 90)}, "90 × 71. Set raw_size"),
        (ground("uint16", 71, 90), "a.r16", {"raw_size": (90, 71)}, "71 × 90. Set raw_size"),
        (ground("uint16", 64, 32), "a.raw", {}, "raw_size|raw_type"),
        (ground("uint16", 64), "a.r16", {"raw_byte_order": "big"}, "raw_byte_order"),
        (ground("uint16", 64).ravel()[:-7], "a.r16", {}, "cut short"),
        (ground("uint8", 64).astype(np.uint16), "a.r16", {}, "raw_byte_order"),
        (ground("float32", 64), "a.r16", {}, "raw_type"),
        (ground("uint32", 64), "a.r32", {}, "raw_type"),
        (ground("uint32", 64), "a.raw", {}, "raw_type"),
        (hills(64, relief=900).astype(np.int16), "a.raw", {}, "raw_type"),
        (
            np.where(letter_f(64, 64), -32768, hills(64) * 9 + 500).astype("i2"),
            "a.r16",
            {},
            "int16",
        ),
        (np.random.default_rng(0).integers(65536, size=4096, dtype="u2"), "a.r16", {}, "noise"),
    ],
)
def test_a_misreading_is_refused_with_the_setting_to_give(
    tmp_path, samples, name, settings, setting
):
    with pytest.raises(InputError, match=setting):
        read(write_raw(tmp_path / name, samples), **settings)


def test_a_renamed_image_is_refused(tmp_path):
    with pytest.raises(InputError, match="PNG"):
        read(write_png(tmp_path / "a.raw", ground("uint16", 16)))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.r8").open("wb") as file:
        file.truncate(33_000**2)
    with pytest.raises(InputError, match="33,000 × 33,000"):
        read(tmp_path / "a.r8")


@pytest.mark.parametrize("name", ["city_grey16.png", "fuji_grey16.png"])
@pytest.mark.parametrize("order", ORDERS)
def test_real_ground_needs_no_settings(tmp_path, name, order):
    terrain, _ = read_heightmap(
        shared_file(f"heightmaps/{name}"), Settings(height_range=(0, 65535))
    )
    for kind in ("uint16", "float32"):
        samples = np.rint(terrain.heights).astype(kind)
        np.testing.assert_array_equal(read(write_raw(tmp_path / "a.raw", samples, order)), samples)
