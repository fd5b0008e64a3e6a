from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.atlases import SHAPES, coverage, on_faces, ring, seam_values, tumbled
from support.props import at, cube, export
from support.sculpts import built, sheet
from support.textures import halved, sample

from curved_world_addon.bakes.atlas import terrain as tiling
from curved_world_addon.bakes.atlas.packing import pack_pages
from curved_world_addon.bakes.atlas.texels import padded, rasterise
from curved_world_addon.bakes.atlas.unwrapping import transferred, unwrap
from curved_world_addon.errors import InputError
from curved_world_addon.props.lighting import PLAIN, UNLIT, LitProps, share_texels, unwrap_props
from curved_world_addon.props.model import Instances, Prop, Props
from curved_world_addon.terrain.freeform.audit import audit_chunks
from curved_world_addon.warp.stack import WarpStack

FLAT = WarpStack()


def shape(name):
    """One of `SHAPES`, or for a number, one of them turned at random."""
    return SHAPES[name]() if name in SHAPES else tumbled(list(SHAPES.values())[name](), name)


def areas(corners):
    sides = np.pad(corners[:, 1:] - corners[:, :1], ((0, 0), (0, 0), (0, 3 - corners.shape[2])))
    return np.cross(sides[:, 0], sides[:, 1]) / 2


def painted_with(field):
    """A painter that gives each covered texel the field's value at its triangle's place."""

    def paint(chunks, progress):
        for receiver in map(tiling.terrain_receiver, chunks):
            corners = (receiver.uv * receiver.size)[receiver.triangles]
            faces, texels = rasterise(corners, receiver.size)
            rows, columns = np.divmod(texels, receiver.size[0])
            centres = np.c_[columns + 0.5, rows + 0.5, np.ones(len(rows))]
            frames = np.dstack([corners[faces], np.ones((len(faces), 3))])
            places = centres[:, None] @ np.linalg.inv(frames)
            places = (places @ receiver.positions[receiver.triangles[faces]])[:, 0]
            image = np.full((*receiver.size[::-1], 3), np.nan, np.float32)
            image[rows, columns] = field(places)
            yield np.nan_to_num(image), np.isfinite(image[..., 0])

    return lambda *given: list(paint(*given))


def tiles_of(chunks, field, wraps=(False, False)):
    regions = tiling.stitch_tiles(chunks, wraps, painted_with(field))
    tiles = dict(tile for region in regions for tile in region)
    return [tiles[chunk.index] for chunk in chunks]


@pytest.mark.parametrize("name", [*SHAPES, 0, 2, 4])
def test_a_terrain_has_one_even_map_without_overlap_for_all_its_lods(name):
    chunks = built(shape(name), FLAT, chunk_size=32, lod_count=3)
    assert audit_chunks(chunks, FLAT, (False, False)) == []
    for finest, *coarser in (chunk.lods for chunk in chunks):
        corners = (finest.tile_uv * finest.atlas.size)[finest.triangles]
        assert coverage(corners, finest.atlas.size).max() == 1
        metres = np.linalg.norm(areas(finest.positions[finest.triangles]), axis=1)
        density = areas(corners)[metres > 0.05, 2] / metres[metres > 0.05]
        assert density.min() > 0.09
        assert density.max() < 1.05
        assert areas(corners)[:, 2].sum() > 0.55 * metres.sum()
        pairs = set(map(tuple, np.c_[finest.positions, finest.tile_uv].tolist()))
        for lod in coarser:
            assert set(map(tuple, np.c_[lod.positions, lod.tile_uv].tolist())) <= pairs


@pytest.mark.parametrize("name", ["spiral", "hollow", "blockout", "ring"])
def test_every_lod_shows_the_value_of_its_own_place(name):
    chunks = built(shape(name), FLAT, chunk_size=16, lod_count=3)
    for chunk, tile in zip(chunks, tiles_of(chunks, lambda places: places + 50), strict=True):
        for lod in chunk.lods:
            places, uv = on_faces(lod.triangles, lod.positions, lod.tile_uv)
            errors = np.abs(sample(tile, uv) - 50 - places).max(axis=1)
            assert np.median(errors) < 0.6
            assert errors.max() < 3


def test_two_mipmaps_of_a_tile_keep_its_charts_apart():
    (chunk,) = built(shape("blockout"), FLAT, lod_count=1)
    lod, labels = chunk.lods[0], tiling.tile_labels(chunk)
    ((_, covered),) = painted_with(np.ones_like)([chunk], None)
    image = padded((labels * covered)[..., None], covered, labels)
    own = sample(labels[..., None], lod.tile_uv)
    for _ in range(3):
        assert_allclose(sample(image, lod.tile_uv), own, atol=1e-3)
        image = halved(image)


def test_tiles_agree_across_borders_and_round_a_loop_whatever_the_regions(monkeypatch):
    def place(u, v):
        return 37 * u, 45 * v, 9 * np.sin(2 * np.pi * v) * np.sin(5 * u) + 6 * np.tanh(20 * u - 9)

    chunks = built(replace(sheet(24, 30, place), wraps=(False, True)), FLAT, chunk_size=16)
    lods, noise = [chunk.lods[0] for chunk in chunks], np.random.default_rng(0)
    monkeypatch.setattr(tiling, "REGION_SIDE", 1)
    tiles = tiles_of(
        chunks, lambda p: 1 + noise.random(p.shape) * 0.2 + p[:, 2:] / 20, (False, True)
    )
    alike, values = map(np.array, zip(*seam_values(lods, tiles, (0, 45)), strict=True))
    gaps = np.abs(values[:, 0] - values[:, 1])
    assert min(alike.sum(), (~alike).sum()) > 30
    assert gaps[alike].max() < 1e-3
    assert gaps[~alike].mean() < 0.02  # two texels of the noise differ by 0.07


def test_a_tile_past_the_limit_is_refused_before_any_painting():
    chunks = built(sheet(1, 1, lambda u, v: (9 * u, 9 * v, 0)), FLAT)
    with pytest.raises(InputError, match="limit is 4,096"):
        next(tiling.stitch_tiles(chunks, (False, False), None, scale=512))


@pytest.mark.parametrize("seed", range(3))
def test_pages_hold_every_rectangle_once_within_their_limit(seed):
    sizes = 2 * np.random.default_rng(seed).geometric(0.2, (400, 2)).clip(1, 64)
    pages, places, page_sizes = pack_pages(sizes, 128)
    counts = [np.zeros(size, int) for size in page_sizes]
    for page, (x, y), (columns, rows) in zip(pages, places, sizes, strict=True):
        counts[page][x : x + columns, y : y + rows] += 1
    assert max(count.max() for count in counts) == 1
    assert sum(count.sum() for count in counts) == sizes.prod(axis=1).sum()
    assert sizes.prod(axis=1).sum() > 0.6 * sum(count.size for count in counts)
    assert np.max(page_sizes) <= 128
    assert not (places % 2).any()


@pytest.mark.parametrize("name", [*SHAPES, 1, 3, 5])
def test_a_prop_has_no_overlap_and_its_first_mipmap_does_not_bleed(name):
    surface = shape(name)
    made = unwrap(surface, np.full(3, 0.7))
    kept = np.unique(surface.positions[surface.triangles], axis=0, return_index=True)[1]
    assert coverage(made.uv[kept] * made.size, made.size).max() == 1
    for image in (made.labels[..., None], halved(made.labels[..., None])):
        assert_allclose(
            sample(image, made.uv.reshape(-1, 2))[:, 0], made.charts.repeat(3), atol=1e-6
        )
    assert (unwrap(shape(name), np.full(3, 0.7)).uv == made.uv).all()


def test_a_coarser_lod_takes_the_map_of_the_place_nearest_it():
    fine, coarse = ring(), replace(ring(), positions=ring().positions * 0.98)
    made = unwrap(fine, np.ones(3))
    gaps = np.abs(transferred(made, coarse) - made.uv).max(axis=(1, 2)) * max(made.size)
    assert np.quantile(gaps, 0.8) < 1
    halves = np.divide(np.divmod(np.arange(12), 4), 4).T[:, None] + np.eye(3)[:, :2] / 5
    made = unwrap(replace(cube(), attributes={"uv:Lightmap": halves}), np.ones(3))
    assert_allclose(transferred(made, cube()).mean(axis=1), made.uv.mean(axis=1), atol=0.2)


@pytest.mark.parametrize(
    ("name", "shift", "is_used"),
    [("uv:LightMap.001", 1, True), ("uv:Detail", 1, False), ("uv:Lightmap", 0, False)],
)
def test_an_authors_map_is_used_if_it_is_so_named_and_valid(name, shift, is_used):
    uv = shift * np.divide(np.divmod(np.arange(12), 4), 4).T[:, None] + np.eye(3)[:, :2] / 5
    made = unwrap(replace(cube(), attributes={name: uv}), np.ones(3))
    assert np.allclose(made.uv * made.size - 1, uv * np.subtract(made.size, 2)) == is_used
    assert coverage(made.uv * made.size, made.size).max() == 1


def test_only_static_props_get_a_map_and_uv0_is_untouched(tmp_path):
    uv = np.random.default_rng(0).integers(-9, 9, (12, 3, 2)) / 4
    crate = Prop("Crate", (replace(cube(), attributes={"uv:": uv}), cube((0.9, 0.9, 0.9))))
    door = Prop("Door", (cube((1, 2, 3)),), static=False)
    zone, _ = export(tmp_path, [(crate, at((5, 5, 0))), (door, at((9, 5, 0)))])
    stored = {prop.name: prop.lods for prop in zone.props.props}
    assert not stored["Door"][0].attributes
    fine, coarse = stored["Crate"]
    assert (fine.attributes["uv:"][fine.triangles] == uv).all()
    maps = [lod.attributes["lightmap"][lod.triangles] for lod in (fine, coarse)]
    assert_allclose(*maps, atol=0.04)


def test_texels_go_by_area_and_a_crowd_cannot_take_them():
    names, counts = ("Block", "Bush", "Grass"), (2, 9000, 200_000)
    matrices = [np.tile(np.eye(3, 4), (count, 1, 1)) for count in counts]
    matrices[0][1] *= 3
    kinds = tuple(Prop(n, (cube((s, s, s)),)) for n, s in zip(names, (8, 1, 0.2), strict=True))
    instances = Instances.joined([Instances.of(*pair) for pair in enumerate(matrices)])
    props, unwrappings, density = unwrap_props(Props(kinds, instances), 1.0, 2**19)
    multiples = share_texels(LitProps(props, [], unwrappings, density, 2**19))
    assert unwrappings[0].texels == pytest.approx(6 * 64)
    assert multiples[:2].tolist() == [1, 3]
    assert set(multiples[2:9002]) == {PLAIN}
    assert set(multiples[9002:]) == {UNLIT}
