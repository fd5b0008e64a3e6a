from dataclasses import replace

import numpy as np
import pytest
from support.sculpts import box, built, from_faces, painted, sculpt, sheet
from support.stacks import STACK_NAMES, named_stacks

from curved_world_addon.errors import InputError
from curved_world_addon.level import Following
from curved_world_addon.terrain.fitting import refuse_folds
from curved_world_addon.terrain.freeform.audit import audit_chunks
from curved_world_addon.terrain.freeform.fitting import probe_points, trim_pole
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.freeform.subdivision import split_edges, subdivide
from curved_world_addon.terrain.freeform.surfaces import height_at, top_surface
from curved_world_addon.terrain.roaming import (
    bound_roaming,
    centred_on,
    places_in_view,
    tightest_part,
)
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

FLAT = WarpStack()


def quad(size):
    return sheet(1, 1, lambda u, v: (size * u, size * v, 0))


def worst_sag(logic, stack):
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), 40)
    drawn = np.einsum("sk,tkd->std", weights, stack.warp(logic))
    return np.linalg.norm(
        stack.warp(np.einsum("sk,tkd->std", weights, logic)) - drawn, axis=2
    ).max()


@pytest.mark.parametrize(("size", "cells"), [(2, 16), (628.3, 628), (20_000, 4096)])
def test_the_grid_covers_the_mesh_exactly(size, cells):
    grid = quad(size).grid
    assert grid.cells == (cells, cells)
    assert grid.size == pytest.approx((size, size), rel=1e-12)


def test_joining_matches_materials_and_attributes_by_name():
    ground = painted(quad(4), np.array([False, True]))
    rock = replace(
        box((0, 0, 0), (1, 1, 1)),
        materials=("rock",),
        attributes={"colour:a": np.zeros((12, 3, 4))},
    )
    both = join([ground, rock])
    assert [both.materials[n] for n in both.material_indices] == ["grass"] + ["rock"] * 13
    assert both.attributes["colour:a"].mean(axis=(1, 2)).tolist() == [1] * 2 + [0] * 12
    assert (both.positions[both.triangles[2:]] == rock.positions[rock.triangles]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": np.full((4, 3), np.nan)}, "NaN"),
        ({"positions": np.full((4, 3), 1e7)}, "past the limit"),
        ({"triangles": np.array([[0, 1, 2], [0, 1, 9]])}, "vertex index"),
        ({"triangles": np.zeros((0, 3), int)}, "Give it some faces"),
        ({"attributes": {"splat": np.zeros((3, 3, 1))}}, "splat must have shape"),
    ],
)
def test_bad_meshes_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(quad(1), **change)


@pytest.mark.parametrize("name", STACK_NAMES)
def test_a_subdivided_box_bends_within_tolerance_and_stays_closed(name):
    stack = named_stacks((20, 20, 0), 40)[name]
    mesh = subdivide(box((0, 0, 0), (40, 40, 5)), stack, 0.05)
    assert worst_sag(mesh.positions[mesh.triangles], stack) <= 0.05
    edges = {(a, b) for t in mesh.triangles.tolist() for a, b in zip(t, t[1:] + t[:1], strict=True)}
    assert edges == {(b, a) for a, b in edges}
    assert len(mesh.positions) == len(mesh.triangles) // 2 + 2
    assert (np.abs(mesh.normals).max(axis=2) == 1).all()


def test_one_subdivision_serves_every_placement():
    turned = np.array([[0, -3, 0, 50], [3, 0, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1.0]])
    stack = WarpStack([Bend(30)])
    mesh = subdivide(quad(5), stack, 0.02, np.array([np.eye(4), turned]))
    assert mesh.attributes["uv:map"] == pytest.approx(mesh.positions[mesh.triangles][..., :2] / 5)
    for matrix in (np.eye(4), turned):
        placed = mesh.positions @ matrix[:3, :3].T + matrix[:3, 3]
        assert worst_sag(placed[mesh.triangles], stack) <= 0.02


def test_subdivision_for_a_following_zone():
    stack, following, mesh = WarpStack([Bend(100)]), Following(50, 20), box((0, 0, 0), (9, 9, 3))
    places = places_in_view(quad(99).grid, following, np.array([0, 3]))
    roaming = bound_roaming(tightest_part(stack, following), places)
    mesh = subdivide(mesh, FLAT, 0.05, roaming=roaming)
    assert worst_sag(mesh.positions[mesh.triangles], centred_on(stack, 3, 30, 20)) <= 0.05


def test_endless_subdivision_is_refused():
    with pytest.raises(InputError, match="Raise the tolerance"):
        split_edges(np.zeros((1, 3, 3)), lambda corners: np.full(corners.shape[:2], 2), most=100)


def test_the_top_is_the_highest_ground():
    slope = sheet(7, 9, lambda u, v: (20 * u, 20 * v, 4 * u))
    terrain = join([slope, box((4.5, 4.5, 7), (9.5, 9.5, 8)), box((25, 0, -3), (30, 20, -2))])

    def expected(x, y):
        ground = np.where(x <= 20, x / 5, np.where(x >= 25, -2, np.nan))
        ground[(x < 0) | (x > 30)] = np.nan
        return np.where((np.abs(x - 7) < 2.5) & (np.abs(y - 7) < 2.5), 8, ground)

    top = top_surface(terrain)
    heights = expected(*np.meshgrid(np.arange(31.0), np.arange(21.0)))
    assert top.heights[~np.isnan(heights)] == pytest.approx(heights[~np.isnan(heights)])
    assert (top.holes == ((np.arange(30) >= 20) & (np.arange(30) < 25))).all()
    lods = [chunk.lods[0] for chunk in built(terrain, FLAT, chunk_size=8)]
    xy = np.random.default_rng(0).uniform((-2, 0), (32, 20), (3000, 2))
    xy[:4] = (0, 0), (30, 20), (8, 16), (np.inf, 0)
    assert height_at(lods, xy) == pytest.approx(expected(*xy.T), abs=1e-3, nan_ok=True)
    assert top_surface(from_faces([(0, 0, 0), (9, 0, 0), (0, 0, 9)], [(0, 1, 2)])).holes.all()


def test_probes_find_a_deep_cave_and_a_fold_inside_one_quad():
    cave = join([sculpt(20, 100), box((50, 50, -45), (50.5, 50.5, -44))])
    stack = WarpStack([Bend(40)])
    refuse_folds(stack, probe_points(sculpt(20, 100), stack))
    dome = WarpStack([Spherify(2, (311, 207, 3), range=2)])
    for terrain, folding in ((cave, stack), (quad(1000), dome)):
        with pytest.raises(InputError, match="folds the level"):
            refuse_folds(folding, probe_points(terrain, folding))


def test_a_quad_over_a_whole_planet_keeps_the_disc_before_the_pole():
    stack = WarpStack([Spherify(10, (40, 40, 0))])
    trimmed, notes = trim_pole(quad(80), stack)
    a, b, c = trimmed.positions[trimmed.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(np.pi**3 * 100, rel=0.01)
    assert np.linalg.norm(trimmed.used_positions - (40, 40, 0), axis=1).max() <= 10.0001 * np.pi
    assert trimmed.grid == quad(80).grid
    assert "51." in notes[0]
    assert audit_chunks(built(trimmed, stack, chunk_size=64, lod_count=2), stack, (0, 0)) == []
    assert trim_pole(quad(20), WarpStack([Spherify(10)]))[1] == []
    with pytest.raises(InputError, match="far pole"):
        trim_pole(quad(20), WarpStack([Spherify(1, (90, 90, 0))]))


def moved(lod, where, column, steps):
    vertices = lod.vertices.copy()
    vertices[where(lod.positions), column] += steps
    return replace(lod, vertices=vertices)


def on_border(positions):
    return positions[:, 0] == 32


def inside(positions):
    return (np.abs(positions[:, :2] - 16) < 12).all(axis=1)


@pytest.mark.parametrize(
    ("levels", "damage", "message"),
    [
        ([1], lambda lod: moved(lod, on_border, 2, 1), "its border is not LOD 0's"),
        ([1], lambda lod: moved(lod, on_border, 3, 9), "other normals on its border"),
        ([0, 1], lambda lod: moved(lod, on_border, 2, 9), "not its neighbour's"),
        ([1], lambda lod: moved(lod, inside, 2, 2000), "strays from LOD 0"),
        ([1], lambda lod: moved(lod, inside, 2, 1), "a vertex that LOD 0 lacks"),
        ([0], lambda lod: moved(lod, inside, 2, 10**6), "leaves its warped bounds"),
        ([0], lambda lod: replace(lod, error=0.2), "past its tolerance"),
    ],
)
def test_the_audit_finds_damage(levels, damage, message):
    first, *rest = built(sculpt(24, 64), FLAT, chunk_size=32, lod_count=2)
    lods = tuple(damage(lod) if lod.level in levels else lod for lod in first.lods)
    assert message in " ".join(audit_chunks([replace(first, lods=lods), *rest], FLAT, (0, 0)))
