"""Hole masks and splat layers of command-line builds, and the heightmap cases from end to end."""

import math

import numpy as np
import pytest
from support.exports import contents, edit_zone
from support.grounds import weights_by_place
from support.heightmaps import letter_f, write_png, write_raw, write_tiff
from support.terrains import hills, shared_file

from curved_world_addon import api
from curved_world_addon.cli import main
from curved_world_addon.formats import png
from curved_world_addon.terrain.paint import Layer, Paint, Picture
from curved_world_addon.terrain.splat import limit_layers, to_bytes

QUICK = {"only": ["chunks"], "far_triangles": 0, "lod_count": 1}


def build(source, folder, **settings):
    result = api.build(source, folder / "world", **QUICK | settings)
    return api.open_world(result.folder).zones[0], " ".join(result.notes)


def patchy_level(seed, *kernels, count=7):
    """Layers in patches, so that some chunks have too many and neighbours differ."""
    terrain, rng = (
        api.Heightfield.from_samples(hills(30, 41, relief=1)),
        np.random.default_rng(seed),
    )
    patches = (rng.random((count, 9, 7, 1)) * (rng.random((count, 9, 7, 1)) < 0.2)).astype("f4")
    layers = [
        Layer(f"L{n}", 3, weights=Picture.over(terrain.grid, p)) for n, p in enumerate(patches)
    ]
    zone = api.ZoneSource("Land", api.WarpStack(kernels), terrain, paint=Paint(tuple(layers)))
    return api.Level((zone,))


@pytest.mark.parametrize("seed", range(4))
def test_every_lost_layer_is_recorded_and_all_borders_agree(tmp_path, seed):
    level = patchy_level(seed, *[api.Torus(40 / math.tau, 29 / math.tau)] * (seed % 2))
    zone, notes = build(level, tmp_path, chunk_size=8, tolerance=0.5)
    places, weights = weights_by_place(zone)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    wrapped = places % (29, 40) if seed % 2 else places
    _, first, same = np.unique(wrapped, axis=0, return_index=True, return_inverse=True)
    assert (weights == weights[first][same.ravel()]).all()
    painted = np.concatenate(
        [lay.weights.at(places) for lay in level.zones[0].paint.layers], axis=1
    )
    start = 0
    for chunk in zone.chunks:
        own = slice(start, start := start + math.prod(zone.paint.weights(chunk).shape[:2]))
        assert chunk.layers == np.flatnonzero(weights[own].any(axis=0)).tolist()
        assert len(chunk.layers) <= 4
        lost = set(np.flatnonzero(painted[own].max(axis=0) > 0.02)) - set(chunk.layers)
        assert {f"L{n}" for n in lost} <= set(chunk.dropped_layers)
    assert (
        "chunk {}, {} loses".format(*next(c for c in zone.chunks if c.dropped_layers).index)
        in notes
    )
    assert api.verify(tmp_path / "world") == []
    if seed % 2:
        assert zone.paint.layers[0].tiling == pytest.approx((29 / 10, 40 / 13))
        assert zone.paint.layers[0].uv @ (29, 40, 1) == pytest.approx((10, 13))


def test_neighbours_with_no_layer_in_common_are_given_one():
    weights = np.zeros((9, 9), np.uint8)
    weights[np.arange(9), np.arange(9)] = 255
    weights = weights[[0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8]]
    chunks = np.arange(9), np.arange(8, 17)
    (ours, _), (theirs, lost) = limit_layers(weights, 2, chunks.__getitem__)
    assert (weights.sum(axis=1) == 255).all()
    assert weights[8].argmax() in set(ours) & set(theirs)
    assert (len(ours), len(theirs), len(lost)) == (4, 4, 2)


def test_bytes_sum_to_255_and_stay_within_a_step():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet([0.3] * 6, 2000)
    stored = to_bytes(weights)
    assert (stored.sum(axis=1) == 255).all()
    assert np.abs(stored - 255 * weights).max() < 2
    assert not stored[weights < 0.001].any()


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for threads in (1, 3):
        build(patchy_level(0), tmp_path / str(threads), chunk_size=8, threads=threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_verify_finds_bad_paint(tmp_path):
    zone, _ = build(patchy_level(2), tmp_path, chunk_size=16)
    path = zone.chunks[0].masks["splat"]
    image = png.read_png(path).copy()
    image[:, -1] = (0, 255, 0, 0)
    path.write_bytes(png.write_png(image))
    assert "east side of chunk 0, 0" in api.verify(tmp_path / "world")[0]
    edit_zone(tmp_path / "world", lambda record: record["chunks"][0]["layers"].pop())
    assert "do not sum" in api.verify(tmp_path / "world")[0]
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(api.FormatError, match="damaged"):
        api.verify(tmp_path / "world")


def test_pillow_reads_our_png(tmp_path):
    image = pytest.importorskip("PIL.Image")
    pixels = np.random.default_rng(0).integers(256, size=(5, 7, 4)).astype(np.uint8)
    (tmp_path / "a.png").write_bytes(png.write_png(pixels))
    assert (np.array(image.open(tmp_path / "a.png"))[::-1] == pixels).all()


CONFIG = """
holes = "maps/holes.png"
invert_holes = true
[[layers]]
name = "Grass"
albedo = "maps/splat.png"
[[layers]]
name = "Rock"
weights = "maps/splat.png"
channel = "alpha"
normal = "maps/n.tif"
colour = [0.5, 0.25, 1]
tiling = 6
"""


def test_a_toml_file_gives_holes_and_layers_from_its_own_folder(tmp_path):
    (maps := tmp_path / "maps").mkdir()
    write_raw(tmp_path / "a.r16", np.zeros((33, 33), np.uint16))
    solid = np.full((32, 32), 255, np.uint8)
    solid[3:6, 5:8] = 0
    write_png(maps / "holes.png", solid)
    splat = np.full((128, 128, 4), 200, np.uint8)
    splat[..., 3] = 255 * letter_f(128, 128)
    write_png(maps / "splat.png", splat)
    write_tiff(maps / "n.tif", splat[..., :3])
    (tmp_path / "a.toml").write_text(CONFIG)
    arguments = tmp_path / "a.r16", "--config", tmp_path / "a.toml", "--out", tmp_path / "world"
    assert main(["build", *map(str, arguments), "--only", "chunks"]) == 0
    [zone] = api.open_world(tmp_path / "world").zones
    assert (zone.terrain.holes[::-1] == (solid == 0)).all()
    rock = zone.paint.weights(zone.chunks[0])[..., 1]
    assert rock.shape == (129, 129)
    assert [rock[y, x] for x, y in [(38, 20), (100, 105), (100, 20), (100, 64)]] == [1, 1, 0, 0]
    grass, rock = zone.paint.layers
    assert grass.textures["albedo"].read_bytes() == (maps / "splat.png").read_bytes()
    assert (png.read_png(rock.textures["normal"])[..., :3] == 200).all()
    assert (rock.colour, rock.tiling) == ((0.5, 0.25, 1), (6, 6))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holes": "absent.png"}, "absent.png"),
        ({"layers": "rock"}, r"\[\[layers\]\]"),
        ({"layers": [{"wieghts": "a.png"}]}, 'nearest is "weights"'),
        ({"layers": [{"tiling": 0}]}, 'tiling of "Layer 1"'),
        ({"layers": [{"colour": [1, 1]}]}, "three numbers"),
        ({"layers": [{}, {}]}, "only one"),
    ],
)
def test_bad_paint_settings_are_named(tmp_path, settings, message):
    with pytest.raises(api.InputError, match=message):
        build(write_raw(tmp_path / "a.r16", np.zeros((9, 9), np.uint16)), tmp_path, **settings)


@pytest.mark.parametrize("size", [(403, 344), (512, 512), (2, 2)])
def test_a_letter_f_keeps_its_extent_and_its_way_round(tmp_path, size):
    levels = (letter_f(*size) * 100 + 128).astype(np.uint8)
    path = write_png(tmp_path / "地形 f.PNG", levels, [(b"sRGB", b"\0")])
    zone, _ = build(path, tmp_path, height_range=(0, 2.55))
    assert zone.layout.grid.size == (size[0] - 1, size[1] - 1)
    np.testing.assert_allclose(zone.terrain.heights[::-1], levels / 100)


@pytest.mark.parametrize(("name", "order"), [("a.R16", "<"), ("a.raw", ">"), ("a.r32", "<")])
def test_a_raw_ramp_builds_as_the_ramp(tmp_path, name, order):
    ramp = np.add.outer(np.arange(33) * 700, np.arange(33) * 1111)
    samples = (ramp / 65535).astype("f4") if "32" in name else ramp.astype("u2")
    zone, _ = build(write_raw(tmp_path / name, samples, order), tmp_path, height_range=(0, 655.35))
    np.testing.assert_allclose(zone.terrain.heights[::-1], ramp / 100)


def test_real_levels_depths_voids_and_colour_codes_reach_the_export(tmp_path):
    def real(name, **settings):
        coarse = {"spacing": 30, "tolerance": 200, "height_step": 0.01, "meshes": False}
        return build(shared_file(f"heightmaps/{name}"), tmp_path, **coarse | settings)

    assert (
        len(np.unique(real("fuji_grey16.png", height_range=(0, 6553.5))[0].terrain.heights)) == 4428
    )
    assert real("moon_float.tif")[0].terrain.heights.min() < 0
    zone, notes = real("voids_float.tif")
    assert zone.terrain.holes.any()
    assert "voids, which become holes" in notes
    with pytest.raises(api.InputError, match="encoding"):
        real("canyon_terrarium.png")
