"""Heightmap images, and what all heightmap files share."""

import struct
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.heightmaps import letter_f, write_exr, write_png, write_raw, write_tiff
from support.terrains import hills, shared_file

from curved_world_addon.errors import InputError
from curved_world_addon.formats.heightmap import read_heightmap
from curved_world_addon.settings import Settings

WRITERS = {".png": write_png, ".tif": write_tiff, ".exr": write_exr}
KINDS = [
    *[(".png", kind) for kind in ("uint8", "uint16")],
    *[(".tif", kind) for kind in ("uint8", "uint16", "uint32", "int16", "int32")],
    *[(".tif", kind) for kind in ("float16", "float32", "float64")],
    *[(".exr", kind) for kind in ("float16", "float32")],
]


def read(path, **settings):
    return read_heightmap(path, Settings(**settings))


def picture(path, **settings):
    """The heights with the top row first, as the file has them."""
    return read(path, **settings)[0].heights[::-1]


def full_scale(kind):
    return 1.0 if "float" in kind else np.iinfo(kind).max


@pytest.fixture(autouse=True)
def _no_datablock_is_left():
    before = set(bpy.data.images)
    yield
    assert set(bpy.data.images) == before


@pytest.mark.parametrize(("suffix", "kind"), [*KINDS, (".r16", "uint16"), (".r32", "float32")])
def test_the_letter_f_is_neither_mirrored_nor_turned(tmp_path, suffix, kind):
    samples = (letter_f(40, 40) * full_scale(kind)).astype(kind)
    path = WRITERS.get(suffix, write_raw)(tmp_path / f"f{suffix}", samples)
    terrain, _ = read(path, height_range=(-2, 8))
    foot, long_arm, south_east, north_east_gap = (12, 6), (31, 32), (31, 6), (31, 20)
    assert terrain.height_at([foot, long_arm, south_east, north_east_gap]).tolist() == [
        8,
        8,
        -2,
        -2,
    ]


@pytest.mark.parametrize("size", [(403, 344), (512, 512), (2, 2), (2, 301)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_any_size_keeps_its_extent_and_every_level(tmp_path, size, suffix):
    levels = np.random.default_rng(1).integers(65536, size=size[::-1], dtype=np.uint16)
    path = WRITERS[suffix](tmp_path / f"map{suffix}", levels)
    terrain, notes = read(path, spacing=2.5, height_range=(0, 65535))
    assert terrain.grid.size == (2.5 * (size[0] - 1), 2.5 * (size[1] - 1))
    assert terrain.grid.origin == (0, 0)
    np.testing.assert_allclose(terrain.heights[::-1], levels, rtol=0, atol=1e-9)
    assert notes == ()


@pytest.mark.parametrize("kind", ["uint8", "uint16"])
@pytest.mark.parametrize("chunk", [(b"sRGB", b"\0"), (b"gAMA", struct.pack(">I", 45455))])
def test_mid_grey_is_half_the_range_whatever_its_colour_tag(tmp_path, kind, chunk):
    grey = np.full((4, 4), (full_scale(kind) + 1) // 2, kind)
    terrain, notes = read(write_png(tmp_path / "grey.png", grey, [chunk]))
    np.testing.assert_allclose(terrain.heights, 100.0 * grey / full_scale(kind), rtol=1e-12)
    assert "0 to 100 m" in notes[0]


@pytest.mark.parametrize(("suffix", "kind"), [k for k in KINDS if "uint" not in k[1]])
def test_float_and_signed_files_are_in_metres(tmp_path, suffix, kind):
    metres = hills(21, 17, relief=900).astype(kind)
    terrain, notes = read(WRITERS[suffix](tmp_path / f"map{suffix}", metres))
    assert metres.min() < -100
    expected = metres.astype(np.float32) if kind == "float64" else metres
    np.testing.assert_array_equal(terrain.heights[::-1], expected)
    assert notes == ()


@pytest.mark.parametrize(
    "layout", [{"order": ">"}, {"deflate": True}, {"tile": 16, "deflate": True}, {"big": True}]
)
def test_tiff_layouts(tmp_path, layout):
    metres = hills(37, 21, relief=900).astype(np.int16)
    np.testing.assert_array_equal(picture(write_tiff(tmp_path / "a.tif", metres, **layout)), metres)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate"])
def test_tiffs_from_another_writer(tmp_path, compression):
    metres = hills(50, 40).astype(np.float32)
    image = pytest.importorskip("PIL.Image").fromarray(metres)
    image.save(tmp_path / "a.tiff", compression=compression)
    np.testing.assert_array_equal(picture(tmp_path / "a.tiff"), metres)


@pytest.mark.parametrize("names", ["R", "Y", "RGB", "RGBA"])
def test_exr_channels(tmp_path, names):
    metres = hills(9, 7).astype(np.float32)
    channels = [np.full_like(metres, 0.5) if name == "A" else metres for name in names]
    path = write_exr(tmp_path / "a.exr", np.dstack(channels), names)
    np.testing.assert_array_equal(picture(path), metres)


def test_an_exr_channel_that_blender_may_not_find_is_refused(tmp_path):
    with pytest.raises(InputError, match="named Y or R"):
        read(write_exr(tmp_path / "a.exr", np.ones((4, 4), np.float32), "Z"))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("kind", ["uint8", "uint16"])
@pytest.mark.parametrize("layout", ["ga", "ggg", "ggga", "g00"])
def test_grey_with_alpha_or_saved_as_colour(tmp_path, suffix, kind, layout):
    grey, alpha = np.random.default_rng(2).integers(full_scale(kind), size=(2, 9, 8), dtype=kind)
    alpha[2:5] = 0
    channels = {"g": grey, "a": alpha, "0": grey * 0}
    path = WRITERS[suffix](tmp_path / f"a{suffix}", np.dstack([channels[c] for c in layout]))
    terrain, _ = read(path, height_range=(0, full_scale(kind)))
    np.testing.assert_allclose(terrain.heights[::-1], grey, atol=1e-9)
    assert not terrain.holes.any()


def test_blank_transparent_pixels_are_holes(tmp_path):
    pixels = np.full((8, 8, 2), (90, 255), np.uint8)
    pixels[0, :2] = 0
    terrain, notes = read(write_png(tmp_path / "a.png", pixels))
    assert np.argwhere(terrain.holes).tolist() == [[6, 0], [6, 1]]
    assert "2 voids" in notes[-1]


def colour_coded(path, numbers):
    return write_png(path, np.dstack([numbers >> 16, numbers >> 8, numbers]).astype(np.uint8))


@pytest.mark.parametrize(
    ("encoding", "black", "step", "other"),
    [("terrarium", -32768, 1 / 256, "terrain-rgb"), ("terrain-rgb", -10000, 0.1, "terrarium")],
)
def test_colour_codes(tmp_path, encoding, black, step, other):
    metres = hills(20, 16, relief=3000)
    numbers = np.rint((metres - black) / step).astype(int)
    path = colour_coded(tmp_path / "a.png", numbers)
    np.testing.assert_allclose(picture(path, encoding=encoding), metres, rtol=0, atol=step / 2)
    for wrong in (None, other):
        with pytest.raises(InputError, match="encoding"):
            read(path, encoding=wrong)
    numbers[3, 3] = 0
    terrain, notes = read(colour_coded(path, numbers), encoding=encoding, height_range=(0, 1))
    assert terrain.holes.sum() == 4
    assert terrain.heights.max() == pytest.approx(metres.max(), abs=step)
    assert "1 void" in notes[0]
    assert "height_range is not used" in notes[1]


def test_grey_encoding_takes_the_brightness_of_colours(tmp_path):
    path = write_png(tmp_path / "a.png", np.full((2, 2, 3), (30, 60, 210), np.uint8))
    assert picture(path, encoding="grey", height_range=(0, 255)) == pytest.approx(100)


@pytest.mark.parametrize(
    ("suffix", "kind", "void"),
    [
        *[(".tif", "float32", void) for void in (np.nan, -32768, -9999, -3.4e38, np.inf)],
        *[(".tif", "int16", void) for void in (-32768, -32767, -9999)],
        (".exr", "float32", np.nan),
        (".exr", "float16", -9999),
        (".r32", "float32", np.nan),
        (".r32", "float32", -3.4e38),
    ],
)
def test_voids_become_holes_and_are_counted(tmp_path, suffix, kind, void):
    metres = hills(16, relief=400).astype(kind)
    samples = metres.copy()
    samples[3, 5:8] = void
    terrain, notes = read(WRITERS.get(suffix, write_raw)(tmp_path / f"a{suffix}", samples))
    holes = np.zeros((15, 15), bool)
    holes[2:4, 4:8] = True
    np.testing.assert_array_equal(terrain.holes[::-1], holes)
    np.testing.assert_array_equal(terrain.heights[::-1][4:], metres[4:])
    assert "3 voids" in notes[-1]


def test_a_declared_void_counts_and_a_real_depth_does_not(tmp_path):
    trench = np.arange(-10_010, -9_990, dtype=np.int16).reshape(4, 5)
    assert not read(write_tiff(tmp_path / "a.tif", trench))[0].holes.any()
    terrain, notes = read(write_tiff(tmp_path / "b.tif", trench, tags={42113: b"-10010\0"}))
    assert terrain.holes.sum() == 1
    assert "1 void" in notes[0]


def test_a_file_of_voids_is_refused(tmp_path):
    with pytest.raises(InputError, match="every sample is a void"):
        read(write_tiff(tmp_path / "a.tif", np.full((4, 4), -9999, np.float32)))


def test_floats_on_an_unlikely_scale_get_a_note(tmp_path):
    ramp = np.linspace(0, 1, 16, dtype=np.float32).reshape(4, 4)
    assert "Set height_range" in read(write_exr(tmp_path / "a.exr", ramp))[1][0]
    in_metres = write_exr(tmp_path / "b.exr", ramp * 900)
    assert "leave height_range unset" in read(in_metres, height_range=(0, 900))[1][0]


@pytest.mark.parametrize(
    "name", ["MAP.PNG", "MAP.R16", "my map #1.Tif", "山 地形.png", "a.1001.png"]
)
def test_the_name_makes_no_difference(tmp_path, name, monkeypatch):
    levels = (hills(16, relief=9000) + 20000).astype(np.uint16)
    WRITERS.get(Path(name).suffix.lower(), write_raw)(tmp_path / name, levels)
    monkeypatch.chdir(tmp_path)
    np.testing.assert_allclose(picture(Path(name), height_range=(0, 65535)), levels)


@pytest.mark.parametrize(
    ("suffix", "kind", "layout"),
    [
        (".png", "uint16", {}),
        (".tif", "float32", {}),
        (".tif", "uint16", {"tile": 16, "deflate": True}),
        (".exr", "float32", {}),
    ],
)
def test_a_file_cut_short_is_refused(tmp_path, suffix, kind, layout):
    path = WRITERS[suffix](tmp_path / f"a{suffix}", (hills(40) * 99 + 5000).astype(kind), **layout)
    data = path.read_bytes()
    for size in (5, 20, 60, len(data) // 2, len(data) - 40):
        path.write_bytes(data[:size])
        with pytest.raises(InputError, match="cut short"):
            read(path)


def write_compressed(path, levels):
    if path.name == "lzw.tif":
        pytest.importorskip("PIL.Image").fromarray(levels).save(path, compression="tiff_lzw")
    elif path.name == "zip.exr":
        image = bpy.data.images.new("", *levels.shape[::-1], float_buffer=True, is_data=True)
        image.pixels = np.repeat(levels[::-1], 4).tolist()
        scene = bpy.data.scenes.new("")
        output = scene.render.image_settings
        output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR", "32", "ZIP"
        image.save_render(str(path), scene=scene)
        bpy.data.batch_remove([image, scene])
    else:
        write_png(path, levels) if path.suffix == ".png" else write_tiff(path, levels, deflate=True)
    return path


@pytest.mark.parametrize("name", ["a.png", "deflate.tif", "lzw.tif", "zip.exr"])
@pytest.mark.parametrize("place", [0.5, 0.9])
def test_damaged_compressed_pixels_are_refused(tmp_path, name, place):
    levels = (hills(64) * 20 + 1000).astype(np.uint16)
    path = write_compressed(tmp_path / name, levels)
    full_range = None if path.suffix == ".exr" else (0, 65535)
    np.testing.assert_allclose(picture(path, height_range=full_range), levels)
    data = bytearray(path.read_bytes())
    start = int(len(data) * place)
    data[start : start + 30] = b"\xff" * 30
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", b"", "is empty"),
        ("a.r16", b"", "is empty"),
        ("a.png", b"<html>Not found</html>", "not a PNG, TIFF or EXR"),
        ("a.jpg", b"\xff\xd8\xff\xe0" + bytes(99), "not a PNG, TIFF or EXR"),
        ("a.png", None, "no heightmap file"),
    ],
)
def test_other_files_are_refused(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("kind", "tags", "message"),
    [
        ("int8", {}, "sample type"),
        ("uint8", {274: [4]}, "mirrored"),
        ("uint8", {262: [0]}, "black"),
    ],
)
def test_tiffs_that_blender_would_misread_are_refused(tmp_path, kind, tags, message):
    with pytest.raises(InputError, match=message):
        read(write_tiff(tmp_path / "a.tif", np.ones((4, 4), kind), tags=tags))


@pytest.mark.parametrize("size", [(40_000, 2), (20_000, 20_000), (1, 50)])
def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path, size):
    pixels = np.ones((2, 2), np.uint16)
    for path in (
        write_png(tmp_path / "a.png", pixels, size=size),
        write_tiff(tmp_path / "a.tif", pixels, tags={256: size[:1], 257: size[1:]}),
        write_exr(tmp_path / "a.exr", pixels.astype(np.float32), size=size),
    ):
        with pytest.raises(InputError, match=f"{size[0]:,} × {size[1]:,} samples"):
            read(path)


def test_without_bpy_raw_works_and_an_image_names_the_extra(tmp_path):
    levels = np.ones((4, 4), np.uint16)
    program = """
import sys; from pathlib import Path
sys.modules["bpy"] = None
from curved_world_addon.formats.heightmap import Settings, read_heightmap
for name in sys.argv[1:]: print(read_heightmap(Path(name), Settings())[0].grid.cells)
"""
    files = write_raw(tmp_path / "a.r16", levels), write_png(tmp_path / "a.png", levels)
    command = [sys.executable, "-c", program, *files]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout.strip() == "(3, 3)"
    assert "InputError" in done.stderr
    assert "`blender` extra" in done.stderr


@pytest.mark.parametrize(
    ("name", "settings", "side", "extremes"),
    [
        ("canyon_terrarium.png", {"encoding": "terrarium"}, 256, (715.2, 2489.0)),
        ("city_grey16.png", {"height_range": (0, 65535)}, 1280, (0, 65528)),
        ("fuji_grey16.png", {"height_range": (0, 65535)}, 512, (56379, 65499)),
        ("moon_float.tif", {}, 33, (-212.30, -205.44)),
        ("voids_float.tif", {}, 33, (-10, 1909)),
        ("bowl_rgb8.png", {"height_range": (0, 255)}, 129, (0, 254)),
        ("mountain_y.exr", {"height_range": (0, 100)}, 256, (0, 100.5)),
    ],
)
def test_real_files(name, settings, side, extremes):
    heights = picture(shared_file(f"heightmaps/{name}"), **settings)
    assert heights.shape == (side, side)
    assert (heights.min(), heights.max()) == pytest.approx(extremes, abs=0.05)


def test_real_levels_voids_and_colours():
    assert len(np.unique(picture(shared_file("heightmaps/fuji_grey16.png")))) == 4428
    assert "282 voids" in read(shared_file("heightmaps/voids_float.tif"))[1][0]
    with pytest.raises(InputError, match="encoding"):
        read(shared_file("heightmaps/canyon_terrarium.png"))
