"""Promise 2, and the shape of the meshes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.meshes import (
    face_normals,
    first_hits,
    joined,
    meshed,
    open_edges,
    source_mesh,
    worst_error,
)
from support.stacks import STACK_NAMES, named_stacks, random_stack
from support.terrains import hills

from curved_world_addon.errors import InputError
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.kernels import Bend, Spherify, Torus


def assert_sound(zone, chunks):
    """Every LOD is in tolerance and bounds, and is one sheet over exactly the ground."""
    grid = zone.terrain.grid
    source = source_mesh(zone.terrain)
    rim_length = np.linalg.norm(np.diff(open_edges(*source), axis=1)[..., :2], axis=-1).sum()
    for lods in zip(*(chunk.lods for chunk in chunks), strict=True):
        mesh = joined(lods)
        areas = face_normals(*mesh)[:, 2] / 2
        assert areas.min() > 0
        assert_allclose(areas.sum(), (~zone.terrain.holes).sum() * np.prod(grid.spacing))
        length = np.linalg.norm(np.diff(open_edges(*mesh), axis=1)[..., :2], axis=-1).sum()
        assert_allclose(length, rim_length, rtol=1e-5)
        for chunk, lod in zip(chunks, lods, strict=True):
            assert worst_error(zone, lod) <= lod.tolerance
            for points, (low, high) in (
                (lod.positions, chunk.logic_bounds),
                (zone.stack.warp(lod.positions), chunk.warped_bounds),
            ):
                assert ((low <= points) & (points <= high)).all()
            used = np.union1d(lod.triangles, lod.skirt_triangles)
            assert len(used) == len(lod.positions)


@pytest.mark.parametrize("name", STACK_NAMES)
def test_the_tolerance_bounds_the_error_that_embree_finds(name):
    zone, chunks = meshed(hills(129, 100), named_stacks((64, 50, 0), 130)[name], chunk_size=32)
    positions, triangles = source_mesh(zone.terrain)
    inside = (positions[:, :2] % (128, 99) > 0).all(axis=1)
    source = np.concatenate([positions[inside], positions[triangles].mean(axis=1)])
    counts = []
    for lods in zip(*(chunk.lods for chunk in chunks), strict=True):
        logic, faces = joined(lods)
        hit, _ = first_hits(logic, faces, source + (0, 0, 50), (0, 0, -1))
        assert (hit >= 0).all()
        flat = np.concatenate([logic[faces[hit], :2], np.ones((len(hit), 3, 1))], axis=2)
        wanted = np.c_[source[:, :2], np.ones(len(hit))][..., None]
        weights = np.linalg.solve(flat.swapaxes(1, 2), wanted)
        drawn = (weights * zone.stack.warp(logic)[faces[hit]]).sum(axis=1)
        error = np.linalg.norm(drawn - zone.stack.warp(source), axis=1).max()
        assert 0.7 * lods[0].tolerance < error <= lods[0].tolerance
        counts.append(len(faces))
    assert (np.diff(counts) < 0).all()


@pytest.mark.parametrize("seed", range(16))
def test_random_terrains_under_random_stacks(seed):
    rng = np.random.default_rng(seed)
    columns, rows = rng.integers(2, 40, 2)
    spacing = rng.uniform(0.5, 1, 2) * 100 / max(columns, rows)
    heights = hills(columns, rows, rng.uniform(1, 40), rng.uniform(8, 60), seed)
    holes, flipped = rng.random((2, rows - 1, columns - 1)) < [[[0.03 * (seed % 2)]], [[0.5]]]
    terrain = Heightfield.from_samples(
        heights, tuple(spacing), (-30.0, -40.0), rng.uniform(-1, 1) * (seed % 3), holes,
        flipped if seed % 4 > 1 else None,
    )  # fmt: skip
    settings = {"chunk_size": 2 ** rng.integers(2, 6), "tolerance": rng.uniform(0.04, 0.3)}
    assert_sound(*meshed(terrain, random_stack(rng), lod_count=3, **settings))


@pytest.mark.parametrize("shape", [(344, 403), (512, 512), (2, 2), (2, 300), (130, 129)])
def test_any_size_keeps_its_exact_extent(shape):
    rows, columns = shape
    zone, chunks = meshed(hills(columns, rows, wavelength=300))
    for lods in zip(*(chunk.lods for chunk in chunks), strict=True):
        positions, triangles = joined(lods)
        assert_array_equal(positions[:, :2].min(axis=0), (0, 0))
        assert_array_equal(positions[:, :2].max(axis=0), (columns - 1, rows - 1))
        assert face_normals(positions, triangles)[:, 2].sum() == 2 * (columns - 1) * (rows - 1)


def test_a_plane_needs_two_triangles_a_chunk():
    _, chunks = meshed(np.add.outer(np.arange(257) * 0.25, np.arange(129) * 0.5))
    assert [len(lod.triangles) for chunk in chunks for lod in chunk.lods] == [2] * 10


@pytest.mark.parametrize(
    ("samples", "spacing", "kernel"),
    [
        (2, 1.0, Bend(0.4, (0, 0.5, 0))),
        (2, 200.0, Bend(100, (0, 100, 0))),
        (2, 400 * np.pi, Bend(-100, (0, 0, 0))),
        (2, 500.0, Spherify(30, (310, 120, 0), range=20)),
        (9, 30.0, Bend(60, (120, 120, 0))),
        (9, 30.0, Spherify(-90, (120, 120, 0))),
        (5, 30.0, Torus(90, 25, (60, 60, 0))),
        (40, 1.0, Bend(40, (0, 0, -60), start=17.3)),
    ],
)
def test_cells_that_sag_too_much_are_subdivided(samples, spacing, kernel):
    heights = hills(samples, relief=min(spacing / 10, 4), wavelength=9)
    terrain = Heightfield.from_samples(heights, (spacing, spacing))
    tolerance = spacing / 500 if spacing > 300 else 0.1
    zone, chunks = meshed(terrain, [kernel], chunk_size=4, tolerance=tolerance)
    assert any((chunk.lods[0].cells % 1).any() for chunk in chunks)
    assert_sound(zone, chunks)


def test_the_tolerance_holds_far_from_the_origin():
    terrain = Heightfield.from_samples(hills(65) + 3000, origin=(4e5, -3e5))
    assert_sound(*meshed(terrain, [Spherify(1e5, (3.9e5, -3e5, 0))], chunk_size=32))


def test_cliffs_under_a_bend():
    heights = np.random.default_rng(0).choice([0.0, 80.0], (9, 9)).repeat(5, 0).repeat(5, 1)
    assert_sound(*meshed(heights, [Bend(100)], chunk_size=16))


def test_a_warp_too_tight_for_the_tolerance_is_refused(monkeypatch):
    monkeypatch.setattr("curved_world_addon.terrain.ranks.MAX_SUBDIVIDED_TRIANGLES", 50_000)
    terrain = Heightfield.from_samples(np.zeros((2, 2)), (1e5, 1e5))
    with pytest.raises(InputError, match="larger radius or a larger tolerance"):
        meshed(terrain, [Bend(1)], tolerance=0.001)


def test_more_than_65535_vertices():
    heights = np.random.default_rng(0).uniform(0, 20, (257, 257))
    zone, [chunk] = meshed(heights, chunk_size=256, lod_count=1)
    [lod] = chunk.lods
    assert lod.skirt_triangles.max() == len(lod.positions) - 1 > 65_535
    assert worst_error(zone, lod, 0) <= 0.1


def test_a_hole_has_the_same_rim_at_every_lod():
    holes = np.zeros((64, 64), bool)
    holes[29:32, 13:16] = True
    zone, chunks = meshed(Heightfield.from_samples(hills(65), holes=holes), chunk_size=32)
    assert_sound(zone, chunks)
    rims = []
    for lods in zip(*(chunk.lods for chunk in chunks), strict=True):
        edges = open_edges(*joined(lods))
        rims.append(sorted(edges[(edges[..., :2] % 64 > 0).all(axis=(1, 2))].tolist()))
    assert len(rims[0]) == 12
    assert all(rim == rims[0] for rim in rims)


def test_a_chunk_with_no_ground_is_left_out():
    holes = np.zeros((16, 16), bool)
    holes[:8, 8:] = True
    _, chunks = meshed(Heightfield.from_samples(hills(17), holes=holes), chunk_size=8)
    assert [chunk.index for chunk in chunks] == [(0, 0), (0, 1), (1, 1)]


def test_a_hill_over_a_corner_has_its_true_normals_in_all_four_chunks():
    y, x = np.mgrid[:65, :65] * np.array([2.0, 3.0])[:, None, None]
    terrain = Heightfield.from_samples(
        -((x - 90) ** 2 + (y - 70) ** 2) / 200, (3.0, 2.0), heading=1
    )
    _, chunks = meshed(terrain, chunk_size=32)
    lods = [lod for chunk in chunks for lod in chunk.lods]
    cells = np.concatenate([lod.cells for lod in lods])
    normals = np.concatenate([lod.normals for lod in lods])
    _, first, which = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(normals, normals[first][which.ravel()])

    from_summit = terrain.grid.to_logic(cells) - terrain.grid.to_logic((30, 35))
    expected = np.c_[from_summit / 100, np.ones(len(cells))]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    inner = (cells % 64 > 0).all(axis=1)
    assert np.linalg.norm(normals - expected, axis=1)[inner].max() < np.radians(0.25)


def test_a_void_does_not_tilt_the_normals_round_it():
    heights = np.tile(np.arange(17.0), (17, 1))
    heights[5:7, 2] = np.nan
    _, [chunk] = meshed(heights)
    assert_allclose(chunk.lods[0].normals - np.sqrt(0.5) * np.array([-1, 0, 1]), 0, atol=4e-3)


def test_uvs_follow_logic_position():
    _, chunks = meshed(Heightfield.from_samples(hills(41, 33), (2.0, 2.0)), chunk_size=32)
    lod = chunks[1].lods[1]
    assert_allclose(lod.uv, lod.positions[:, :2])
    assert_allclose(lod.places, (lod.positions[:, :2] - (64, 0)) / (16, 64))


def test_bounds_hold_a_planets_bulge_and_little_more():
    zone, [chunk] = meshed(np.zeros((129, 129)), [Spherify(90, (50, 70, 0))])
    warped = zone.stack.warp(source_mesh(zone.terrain)[0])
    spare = np.stack([warped.min(axis=0), -warped.max(axis=0)]) - chunk.warped_bounds * [[1], [-1]]
    assert spare.min() >= 0
    assert spare.max() < 8
