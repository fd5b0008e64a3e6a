"""Surface tiles and the far map from plain data, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.arrays import unit
from curved_world_addon.bakes.surface.decals import mark_decals
from curved_world_addon.errors import FormatError, InputError
from curved_world_addon.formats import png
from curved_world_addon.formats.surface import read_albedo, read_normals
from curved_world_addon.pipeline import surface_stage
from curved_world_addon.props.model import Instances, Prop, Props
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.paint import Layer, Paint, Picture, Texture
from tests.support.exports import contents
from tests.support.props import at, cube
from tests.support.surfaces import albedo_at, far_at, mesh_of, sheet, tile_at
from tests.support.terrains import hills
from tests.support.textures import sample

RED, BLUE = (0.8, 0.1, 0.02), (0.05, 0.2, 0.6)
#: North row first, as it is read.
F = np.array([[c == "#" for c in row] for row in ("####.", "#....", "###..", "#....", "#....")])


def build(folder, terrain, *layers, only=("surface",), **settings):
    zone = api.ZoneSource("Zone", api.WarpStack(), terrain, paint=Paint(layers))
    plain = {"chunk_size": 16, "far_triangles": 0, "lod_count": 1, "surface_density": 1}
    api.build(api.Level((zone,)), folder, only=only, **plain | settings)
    zone = api.open_world(folder).zones[0]
    assert not zone.surface or zone.surface.problems() == []
    return zone


def flat(columns=32, rows=32, **placing):
    return api.Heightfield.from_samples(np.zeros((rows + 1, columns + 1)), **placing)


def mask(terrain, values):
    return Picture.over(terrain.grid, np.asarray(values, np.float32)[..., None])


def grey_texture(linear):
    pytest.importorskip("bpy")
    return {"albedo": Texture(".png", png.write_png(png.as_bytes(png.srgb(linear[..., None]))))}


def places(terrain, count=300, margin=1):
    cells = np.random.default_rng(1).uniform(
        margin, np.subtract(terrain.grid.cells, margin), (count, 2)
    )
    return cells, terrain.grid.to_logic(cells)


@pytest.mark.parametrize("as_mesh", [False, True])
def test_layers_blend_in_linear_light(tmp_path, as_mesh):
    terrain = flat(40, 21)
    ramp = mask(terrain, np.tile(np.linspace(0, 1, 41), (22, 1)))
    layers = Layer("Red", colour=RED), Layer("Blue", colour=BLUE, weights=ramp)
    zone = build(tmp_path, mesh_of(terrain) if as_mesh else terrain, *layers)
    _, xy = places(terrain)
    expected = RED + np.subtract(BLUE, RED) * xy[:, :1] / 40
    assert albedo_at(zone, xy) == pytest.approx(expected, abs=0.006)
    assert far_at(zone, xy) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("heading", [0, 2.0])
def test_the_letter_f_is_not_mirrored(tmp_path, heading):
    terrain = flat(50, 35, spacing=(1, 2), origin=(-70, 9), heading=heading)
    letter = mask(terrain, F[::-1].repeat(8, 0).repeat(8, 1))
    layers = Layer("Paper", colour=(0, 0, 0)), Layer("Ink", weights=letter)
    zone = build(tmp_path, terrain, *layers, far_map_size=35)
    cells = (np.stack(np.meshgrid(range(5), range(4, -1, -1)), -1) + 0.5) * (10, 7)
    xy = terrain.grid.to_logic(cells).reshape(-1, 2)
    for seen in (albedo_at(zone, xy), far_at(zone, xy)):
        assert seen[:, 0] == pytest.approx(F.ravel() * 1.0, abs=0.01)
    assert zone.surface.far_map_size == (25, 35)
    image = pytest.importorskip("PIL.Image").open(zone.surface.far_map)
    assert (np.array(image)[3::7, 2::5, 0] == F * 255).all()


def test_a_turned_mask_lands_where_it_says(tmp_path):
    ramp = np.tile(np.linspace(0, 1, 64, dtype=np.float32), (64, 1))[..., None]
    to_uv = np.array([[0.01, 0.01, 0.1], [-0.01, 0.01, 0.5]])
    layers = Layer("Black", colour=(0, 0, 0)), Layer("White", weights=Picture(ramp, to_uv))
    _, xy = places(flat())
    expected = ((xy.sum(axis=1) / 100 + 0.1) * 64 - 0.5) / 63
    seen = albedo_at(build(tmp_path, flat(), *layers), xy)[:, 0]
    assert seen == pytest.approx(expected, abs=0.006)


def test_the_far_map_keeps_the_mean_of_what_it_cannot_resolve(tmp_path, monkeypatch):
    monkeypatch.setattr(surface_stage, "_REGION", 32)
    terrain, values = flat(48, 48), np.random.default_rng(0).random((48, 48))
    layers = Layer("Black", colour=(0, 0, 0)), Layer("White", weights=mask(terrain, values))
    zone = build(tmp_path, terrain, *layers, far_map_size=16)
    expected = values.reshape(16, 3, 16, 3).mean(axis=(1, 3))
    assert read_albedo(zone.surface.far_map)[..., 0] == pytest.approx(expected, abs=0.005)


def test_enlarged_textures_fit_a_loop(tmp_path):
    wave = np.tile(0.5 + 0.4 * np.cos((np.arange(64) + 0.5) / 64 * 2 * np.pi), (64, 1))
    layer = Layer("Wave", 4, textures=grey_texture((wave + wave.T) / 2))
    terrain = flat(32, 70)
    settings = {"surface_tiling": 5, "surface_density": 2, "bend": 70 / (2 * np.pi)}
    zone = build(tmp_path, terrain, layer, **settings)
    assert zone.wraps == (False, True)
    _, xy = places(terrain)
    xy = np.vstack([xy, [(9, 0), (9, 70)]])
    expected = 0.5 + 0.2 * np.cos(2 * np.pi * xy / (20, 70 / 4)).sum(axis=1)
    seen = albedo_at(zone, xy)[:, 0]
    assert seen == pytest.approx(expected, abs=0.012)
    assert seen[-1] == pytest.approx(seen[-2], abs=1e-6)
    far = read_albedo(zone.surface.far_map)
    assert far[0] == pytest.approx(far[-1], abs=0.01)  # the wave is even about the seam


def test_a_fine_texture_does_not_alias(tmp_path):
    checks = np.indices((128, 128)).sum(axis=0) % 2.0
    stripes = np.tile(np.arange(128) // 4 % 2.0, (128, 1))
    layer = Layer("Fine", 3.9, textures=grey_texture((checks + stripes) / 2))
    assert albedo_at(build(tmp_path, flat(), layer), places(flat())[1]) == pytest.approx(
        0.5, abs=0.012
    )


@pytest.mark.parametrize("kind", ["plain", "turned", "mesh"])
def test_normals_are_those_of_the_hill(tmp_path, kind):
    def hill(xy):
        offset = xy - middle
        heights = 8 * np.exp(-(offset**2).sum(axis=-1) / 300)
        return heights, unit(np.insert(heights[..., None] * offset / 150, 2, 1, axis=-1))

    placing = {"spacing": (1, 0.75), "heading": 0.6, "origin": (5, -3)} if kind == "turned" else {}
    grid = flat(44, 50, **placing).grid
    middle = grid.to_logic((20, 27))
    xy = grid.to_logic(np.stack(np.meshgrid(range(45), range(51)), -1))
    terrain = api.Heightfield.from_samples(hill(xy)[0], **placing)
    source = mesh_of(terrain, hill(xy)[1]) if kind == "mesh" else terrain
    zone, (_, xy) = build(tmp_path, source, lod_count=3, tolerance=0.02), places(terrain)
    for level in (0, 2):
        seen = unit(tile_at(zone, "normal", read_normals, xy, level))
        degrees = np.degrees(np.linalg.norm(seen - hill(xy)[1], axis=1).max())
        assert degrees < (1.5 if kind == "mesh" else 1)  # a mesh's LOD 0 has fewer vertices


@pytest.mark.parametrize("density", [1, 4])
def test_a_rim_has_nothing_of_its_hole(tmp_path, monkeypatch, density):
    monkeypatch.setattr(surface_stage, "_REGION", 16)
    heights = np.tile(np.arange(49) * 0.5, (49, 1))
    heights[17:32, 17:32] = heights[5:8, 5:8] = np.nan  # a whole chunk, and part of one
    terrain = api.Heightfield.from_samples(heights)
    layers = Layer("Red", colour=RED), Layer("Blue", weights=mask(terrain, np.isnan(heights)))
    zone = build(tmp_path, terrain, *layers, surface_density=density)
    assert len(zone.chunks) == 8
    for chunk in zone.chunks:
        uv = chunk.lods[0].tile_uv
        normals = sample(read_normals(chunk.textures["normal"]), uv)
        assert np.abs(normals - unit(np.array([-0.5, 0, 1]))).max() < 0.006
        assert np.abs(sample(read_albedo(chunk.textures["albedo"]), uv) - RED).max() < 0.005
    assert np.abs(read_albedo(zone.surface.far_map) - RED).max() < 0.005


def test_a_bare_heightmap_has_grass_and_rock(tmp_path):
    heights = np.tile(np.maximum(np.arange(33.0) - 16, 0) * 2, (33, 1))
    level, steep = albedo_at(
        build(tmp_path, api.Heightfield.from_samples(heights)), [(5, 9), (25, 9)]
    )
    assert level[1] > 1.4 * level[0] > 1.4 * level[2]
    assert np.ptp(steep) < 0.06


def test_neither_threads_nor_regions_change_a_tile(tmp_path, monkeypatch):
    terrain, settings = api.Heightfield.from_samples(hills(65)), {"surface_density": 8}
    build(tmp_path / "one", terrain, threads=1, **settings)
    build(tmp_path / "four", terrain, threads=4, **settings)
    assert contents(tmp_path / "one") == contents(tmp_path / "four")
    monkeypatch.setattr(surface_stage, "_REGION", 128)
    build(tmp_path / "cut", terrain, **settings)
    whole, cut = contents(tmp_path / "one"), contents(tmp_path / "cut")
    assert {name for name in whole if whole[name] != cut[name]} <= {
        "world.json",
        "zone/surface/far_map.png",
    }


def test_it_is_kept_until_the_paint_changes(tmp_path):
    def layers(share):
        return Layer("Red", colour=RED), Layer("Blue", weights=mask(flat(), np.full((4, 4), share)))

    build(tmp_path, flat(), *layers(0.5))
    before = contents(tmp_path)
    assert build(tmp_path, flat(), *layers(0.5), only=["chunks"]).surface
    assert contents(tmp_path) == before
    zone = build(tmp_path, flat(), *layers(0.6), only=["chunks"])
    assert (zone.surface, zone.chunks[0].textures) == (None, {})


def test_the_overlay_is_laid_over_each_fresh_bake(tmp_path):
    pytest.importorskip("bpy")
    pixels = np.zeros((70, 90, 4), np.uint8)
    pixels[..., 1] = 255  # where it is clear, its colour must not show
    pixels[35:, :45] = 255, 255, 255, 128
    (overlay := tmp_path / "over.png").write_bytes(data := png.write_png(pixels))
    for colour in (RED, BLUE, BLUE):
        zone = build(tmp_path / "out", flat(), Layer("L", colour=colour), far_overlay=overlay)
        mixed = np.add(colour, np.subtract(1, colour) * 128 / 255)
        seen = far_at(zone, [(8, 24), (24, 24), (8, 8), (16.5, 24)])
        assert seen == pytest.approx(np.array([mixed, colour, colour, colour]), abs=0.006)
        assert albedo_at(zone, [(8, 24)])[0] == pytest.approx(colour, abs=0.005)
    assert overlay.read_bytes() == data
    (tmp_path / "text.png").write_text("no picture")
    for path, cause in (
        (zone.surface.far_map, "own far map"),
        (tmp_path / "lost.png", "no overlay"),
        (tmp_path / "text.png", "cannot be read"),
    ):
        with pytest.raises(InputError, match=cause):
            build(tmp_path / "out", flat(), far_overlay=path)


def test_verify_notices_a_changed_far_map(tmp_path):
    zone = build(tmp_path, flat(16, 16))
    zone.surface.far_map.write_bytes(png.write_png(np.zeros((16, 16, 3), np.uint8)))
    with pytest.raises(FormatError, match="checksum"):
        zone.surface.problems()


@pytest.mark.parametrize("as_mesh", [False, True])
def test_only_flat_things_on_the_ground_are_decals(as_mesh):
    heights = np.zeros((65, 65))
    heights[:, 44:53] = -4  # a river
    terrain = api.Heightfield.from_samples(heights)
    plane, upright = sheet(2, 2), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    cases = [
        (Prop("Mark", (plane,)), at((9, 9, 0.02), (9, 9, 3), (9, 9, -3), (99, 9, 0)), [1, 0, 0, 0]),
        (Prop("Sign", (plane,)), at((9, 9, 0), linear=upright), [0]),
        (Prop("Bridge", (sheet(24, 4),)), at((48, 9, 0.05), (20, 9, 0.05)), [0, 1]),
        (Prop("Slab", (cube(),)), at((20, 20, 0), linear=np.diag([20, 6, 0.05])), [1]),
        (Prop("House", (cube((12, 12, 3)),)), at((20, 20, 0)), [0]),
        (Prop("Pebble", (cube((0.3, 0.3, 0.1)),)), at((20, 20, 0)), [0]),
        (Prop("Raft", (plane,), static=False), at((9, 9, 0)), [0]),
        (Prop("Rug", (plane,), decal=False), at((9, 9, 0)), [0]),
        (Prop("Roof", (plane,), decal=True), at((9, 9, 7)), [1]),
    ]
    placed = Instances.joined([Instances.of(n, case[1]) for n, case in enumerate(cases)])
    props = Props(tuple(case[0] for case in cases), placed)
    marked = mark_decals(props, mesh_of(terrain) if as_mesh else terrain)
    found = [marked.props[number] for number in marked.instances.props]
    assert [(prop.name, bool(prop.decal)) for prop in found] == [
        (prop.name, bool(is_decal)) for prop, _, wanted in cases for is_decal in wanted
    ]


def test_a_mesh_s_far_map_and_decals_are_on_its_top(tmp_path):
    pytest.importorskip("bpy")
    floor, roof = mesh_of(flat(16, 16)), mesh_of(flat(8, 16))
    roof = replace(roof, positions=roof.positions + (0, 0, 5))
    parts = [
        replace(
            part, attributes={"colour:Paint": np.tile((*colour, 1), (*part.triangles.shape, 1))}
        )
        for part, colour in ((roof, RED), (floor, BLUE))
    ]
    decal = Props((Prop("Mark", (sheet(4, 4),)),), Instances.of(0, at((4, 4, 5.02))))
    level = api.Level((api.ZoneSource("Zone", api.WarpStack(), join(parts), props=decal),))
    api.build(level, tmp_path, only=["surface"], chunk_size=16, lod_count=1, surface_density=2)
    zone = api.open_world(tmp_path).zones[0]
    xy, expected = [(4, 12), (12, 12), (4, 4)], np.array([RED, BLUE, (0.8, 0.8, 0.8)])
    assert far_at(zone, xy) == pytest.approx(expected, abs=0.006)
    assert albedo_at(zone, xy) == pytest.approx(expected, abs=0.006)
    under = tile_at(zone, "albedo", read_albedo, [(4, 4)], from_below=True)
    assert under[0] == pytest.approx(BLUE, abs=0.006)
