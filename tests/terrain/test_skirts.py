"""Promise 3: no ray finds a way between two neighbours at any two LODs."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.meshes import chessboard, face_normals, joined, leaks, meshed, open_edges, worst_error
from support.stacks import STACK_NAMES, named_stacks
from support.terrains import hills

from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.kernels import Bend, Spherify, Torus


@pytest.mark.parametrize("name", STACK_NAMES)
def test_no_crack_between_lods(name):
    zone, chunks = meshed(hills(129), named_stacks((64, 64, 0), 130)[name], chunk_size=32)
    assert leaks(zone, chunks, chessboard(chunks, 0, 4), skirts=False) > 0
    for pair in ((0, 4), (4, 0), (3, 1), (2, 4), (3, 4)):
        assert leaks(zone, chunks, chessboard(chunks, *pair)) == 0


@pytest.mark.parametrize(
    "kernel",
    [
        Bend(60, (64, 64, 0)),
        Bend(-60, (64, 64, 0)),
        Bend(90, (64, 64, 0), roll=np.pi / 2),
        Spherify(60, (30, 40, 0)),
        Spherify(-60, (30, 40, 0)),
    ],
)
@pytest.mark.parametrize("spacing", [1, 16])
def test_no_crack_in_flat_ground_under_a_tight_warp(kernel, spacing):
    terrain = Heightfield.from_samples(np.zeros((128 // spacing + 1,) * 2), (spacing, spacing))
    zone, chunks = meshed(terrain, [kernel], chunk_size=64 // spacing)
    assert leaks(zone, chunks, chessboard(chunks, 0, 4), skirts=False) > 0
    for pair in ((0, 4), (4, 0), (1, 3)):
        assert leaks(zone, chunks, chessboard(chunks, *pair)) == 0


def periodic(columns, rows):
    y, x = np.meshgrid(*(np.linspace(0, 2 * np.pi, n) for n in (rows, columns)), indexing="ij")
    return 3 * np.sin(2 * x + 1) * np.cos(3 * y + 0.4) + np.sin(7 * x + 5 * y) + np.sin(y + 1)


@pytest.mark.parametrize(("columns", "rows"), [(129, 257), (120, 301), (145, 290)])
def test_a_closed_torus_has_no_seam(columns, rows):
    torus = Torus((rows - 1) / 2 / np.pi, (columns - 1) / 2 / np.pi, (20, 30, 0))
    zone, chunks = meshed(periodic(columns, rows), [torus], chunk_size=32)
    assert zone.terrain.wraps == (True, True)
    for lods in zip(*(chunk.lods for chunk in chunks), strict=True):
        positions, triangles = joined(lods)
        normals = np.concatenate([lod.normals for lod in lods])
        positions = zone.stack.warp(positions).round(4) + 0.0
        assert len(open_edges(positions, triangles)) == 0
        _, first, which = np.unique(positions, axis=0, return_index=True, return_inverse=True)
        assert_array_equal(normals, normals[first][which.ravel()])
    lods = np.random.default_rng(0).choice([0, 2, 4], len(chunks))
    assert leaks(zone, chunks, lods, seams=(0, 1)) == 0


@pytest.mark.parametrize("borders", ["skirts", "stitched"])
def test_skirts_cover_a_step_at_a_seam(borders):
    heights = hills(65, 201, relief=4) + np.linspace(0, 3, 201)[:, None]
    zone, chunks = meshed(heights, [Bend(100 / np.pi, (0, 100, 0))], chunk_size=32, borders=borders)
    assert leaks(zone, chunks, [0] * len(chunks), skirts=False, seams=(1,)) > 0
    assert leaks(zone, chunks, chessboard(chunks, 0, 4), seams=(1,)) == 0


def border(lod, x):
    """At each metre along the line x: the surface's height, and the lowest of the skirt."""

    def profile(vertices):
        _, y, z = lod.positions[vertices].T
        return np.interp(np.arange(33), np.sort(y), z[np.argsort(y)])

    on_line = lod.positions[:, 0] == x
    walls = np.unique(lod.skirt_triangles[on_line[lod.skirt_triangles].all(axis=1)])
    on_surface = np.isin(walls, lod.triangles)
    return profile(walls[on_surface]), profile(walls[~on_surface])


def with_spike():
    heights = hills(65, 33, relief=6)
    heights[13, 32] += 300
    return heights


BORDERS = {
    "flat beside rough": np.where(np.arange(65) >= 32, hills(65, 33, wavelength=20), 0),
    "cliff": hills(65, 33) + 1000 * (np.arange(33)[:, None] > 10),
    "spike": with_spike(),
    "x0.01": hills(65, 33) * 0.01,
    "x1": hills(65, 33),
    "x100": hills(65, 33, wavelength=900) * 100,
}


@pytest.mark.parametrize("name", BORDERS)
def test_skirts_are_deep_enough_and_no_deeper(name):
    _, (west, east) = meshed(BORDERS[name], chunk_size=32)
    for ours, theirs in ((west, east), (east, west)):
        lowest = np.min([border(lod, 32)[0] for lod in theirs.lods], axis=0)
        for lod in ours.lods:
            top, foot = border(lod, 32)
            assert (foot < lowest).all()
            assert (top - foot).max() <= (top - lowest).max() + 0.031


def test_a_flat_map_under_a_bend_has_skirts_as_deep_as_the_sag():
    zone, (chunk, _) = meshed(np.zeros((33, 65)), [Bend(40)], chunk_size=32)
    on_line = chunk.lods[4].positions[chunk.lods[4].positions[:, 0] == 32]
    longest = np.diff(np.unique(on_line[:, 1])).max()
    sag = 40 * (1 - np.cos(longest / 2 / 40))
    assert sag < -border(chunk.lods[0], 32)[1].min() < 1.15 * sag + 0.03


@pytest.mark.parametrize("name", ["flat", "bend", "planet", "sideways"])
def test_all_four_skirts_face_outward(name):
    _, chunks = meshed(hills(97), named_stacks((30, 30, 0), 130)[name], chunk_size=32)
    for chunk, level in product(chunks, range(5)):
        lod = chunk.lods[level]
        normals = face_normals(lod.positions, lod.skirt_triangles)
        outward = lod.places[lod.skirt_triangles].mean(axis=1) * 2 - 1
        outward = np.trunc(outward * (1 + 1e-9))
        assert ((normals[:, :2] * outward).sum(axis=1) > 0).all()
        assert len(np.unique(outward, axis=0)) == 4


@pytest.mark.parametrize("name", ["flat", "planet", "ramp"])
def test_stitched_borders_are_lod_0s_in_every_lod_and_need_no_skirts(name):
    stack = named_stacks((50, 45, 0), 100)[name]
    terrain = Heightfield.from_samples(hills(26, 23), (4.0, 4.0))
    zone, chunks = meshed(terrain, stack, chunk_size=8, borders="stitched")
    rim = len(open_edges(*joined([chunk.lods[0] for chunk in chunks])))
    for levels in np.random.default_rng(0).integers(5, size=(5, len(chunks))):
        lods = [chunk.lods[level] for chunk, level in zip(chunks, levels, strict=True)]
        assert len(open_edges(*joined(lods))) == rim
        assert not any(len(lod.skirt_triangles) for lod in lods)
        assert all(worst_error(zone, lod, 2) <= lod.tolerance for lod in lods)
    assert sum(len(c.lods[4].triangles) - len(c.lods[0].triangles) for c in chunks) < 0
