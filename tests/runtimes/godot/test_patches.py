"""The triangles that the GPU terrain selects in the real Godot."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import run_checks, to_godot, unpacked
from support.godot_worlds import add_export, zone_of
from support.meshes import first_hits
from support.patch_levels import SETTINGS, levels, tolerances_at
from support.terrains import hills

NAMES = ("planet", "ring", "coarse")
PATCH, SEAM, SQUARE = range(3)


class Selected:
    def __init__(self, zone, eye, points, results):
        self.zone, self.eye, self.points, self.results = zone, eye, points, results
        #: For each shape, the grid positions (n, 3, 2) of its triangles, and its instances' sizes.
        self.shapes, self.sizes = [], []
        for faces, instances in results["shapes"]:
            matrices = unpacked(instances, "<f4", -1, 3, 4).astype(float)
            corners = np.insert(unpacked(faces, "<f4", -1, 3).round(3), 3, 1, axis=1)
            placed = np.einsum("nij,kj->nki", matrices, corners).reshape(-1, 3, 3)
            self.shapes.append(placed[:, ::-1, ::2])  # anticlockwise
            self.sizes.append(np.abs(matrices[:, :, 0]).sum(axis=1))
        self.ground = np.concatenate([self.shapes[PATCH], self.shapes[SQUARE]])

    def warped(self, cells):
        terrain = self.zone.terrain
        return self.zone.stack.warp(terrain.grid.points(cells, terrain.surface(cells)))


@pytest.fixture(scope="module")
def selected(godot, tmp_path_factory):
    project, rng = tmp_path_factory.mktemp("patches"), np.random.default_rng(0)
    cases, inputs = {}, {}
    for name, source in (levels() | {"world": zone_of(hills(257, 129))}).items():
        zone, world = add_export(project, name, source, **SETTINGS)
        grid = zone.layout.grid
        player = grid.points(np.multiply(grid.cells, (0.3, 0.45 if name == "world" else 0.05)), 4)
        points = grid.points(rng.random((150, 2)) * grid.cells, np.zeros(150))
        inputs[name] = zone, zone.stack.warp(player), points
        cases[name] = {"world": world, "points": to_godot(points)}
        cases[name] |= {"eye": to_godot(inputs[name][1]), "player": to_godot(player)}
    cases["world"]["world"]["window"] = 3
    script = Path(__file__).with_name("patches.gd")
    results = run_checks([godot, "--headless"], project, script, cases=cases)
    return {name: Selected(*inputs[name], results[name]) for name in cases}


def open_edges(triangles, terrain):
    """The ends (n, 2, 2) of the edges that no triangle has the other way round."""
    corners = np.where(terrain.wraps, triangles % terrain.grid.cells, triangles)
    numbers = np.unique(corners @ (1, 1j), return_inverse=True)[1].reshape(-1, 3)
    edges = np.stack([numbers, np.roll(numbers, -1, axis=1)], axis=-1)
    is_open = ~np.isin(edges @ (numbers.size, 1), edges @ (1, numbers.size))
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2)[is_open]


@pytest.mark.parametrize("name", NAMES)
def test_only_holes_and_the_maps_edge_have_open_edges(selected, name):
    own = selected[name]
    terrain = own.zone.terrain

    def cracks(triangles):
        start, end = open_edges(triangles, terrain).transpose(1, 0, 2)
        beyond = (start + end) / 2 + 1e-3 * (end - start)[:, ::-1] * (1, -1)
        beyond = np.where(terrain.wraps, beyond % terrain.grid.cells, beyond)
        return np.isfinite(terrain.height_at(terrain.grid.to_logic(beyond))).sum()

    assert cracks(np.concatenate(own.shapes)) == 0
    assert cracks(own.ground) > 0  # without the seams


@pytest.mark.parametrize("name", NAMES)
def test_the_ground_is_covered_once_and_holes_are_not(selected, name):
    own = selected[name]
    terrain = own.zone.terrain
    (ax, ay), (bx, by) = ((own.ground[:, n] - own.ground[:, 0]).T for n in (1, 2))
    assert (ax * by - ay * bx).min() > 0
    assert (ax * by - ay * bx).sum() / 2 == (~terrain.holes).sum()
    assert np.isfinite(terrain.height_at(terrain.grid.to_logic(own.ground.mean(axis=1)))).all()


@pytest.mark.parametrize("name", NAMES)
def test_the_tolerance_is_a_bound_and_is_used(selected, name):
    own = selected[name]
    weights = np.random.default_rng(0).dirichlet((0.7, 0.7, 0.7), 8)
    weights = np.concatenate([weights, (1 - np.eye(3)) / 2])
    drawn = weights @ own.warped(own.ground)
    errors = np.linalg.norm(drawn - own.warped(weights @ own.ground), axis=-1).max(axis=1)
    middles = own.zone.layout.grid.to_logic(own.ground.mean(axis=1))
    assert (errors <= tolerances_at(own.zone, own.eye, middles)).all()
    assert errors.max() > own.zone.layout.tolerances[0]


def test_patches_of_many_sizes_meet(selected):
    assert set(selected["planet"].sizes[PATCH]) >= {4, 8, 16}
    assert set(selected["planet"].sizes[SEAM]) >= {8, 16}
    assert selected["coarse"].sizes[PATCH].min() < 4


@pytest.mark.parametrize("name", NAMES)
def test_drawn_height_is_on_the_drawn_triangles(selected, name):
    own = selected[name]
    heights = np.array(own.results["heights"], float)
    has_ground = np.isfinite(own.zone.height_at(own.points[:, :2]))
    assert np.array_equal(np.isfinite(heights), has_ground)
    feet = np.c_[own.points[:, :2], heights][has_ground]
    up, corners = own.zone.stack.up(feet), own.warped(own.ground).reshape(-1, 3)
    triangles = np.arange(len(corners)).reshape(-1, 3)
    hit, distances = first_hits(corners, triangles, own.zone.stack.warp(feet) + 0.5 * up, -up)
    assert (hit >= 0).mean() > 0.95
    assert np.median(np.abs(distances[hit >= 0] - 0.5)) < 0.002
    assert np.abs(distances[hit >= 0] - 0.5).max() < 0.05


def test_scrolling_fills_only_the_new_edge(selected):
    assert selected["world"].results["fills"] == [9, 12]
