"""The triangles and the heights that the C# GPU terrain hands over."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.dotnet import harness
from support.godot_worlds import zone_of
from support.meshes import first_hits
from support.patch_levels import SETTINGS, levels, tolerances_at
from support.terrains import hills
from support.unity_exports import swapped

from curved_world_addon import api

pytestmark = pytest.mark.once


class Selected:
    def __init__(self, dotnet, folder, source, shares, window=0, **settings):
        api.build(api.Level((source,)), folder, only=["chunks"], **SETTINGS | settings)
        self.zone = api.open_world(folder).zones[0]
        self.terrain, self.grid = self.zone.terrain, self.zone.layout.grid
        players = self.grid.points(np.multiply(shares, self.grid.cells), np.full(len(shares), 4))
        self.eye = self.zone.stack.warp(players[-1])
        places = np.random.default_rng(0).random((150, 2)) * self.grid.cells
        self.points = self.grid.points(places, np.zeros(150))
        given = {"players": swapped(players), "points": swapped(self.points), "window": window}
        self.found = harness(dotnet)("Patches.Select", folder=folder, **given)
        #: Corners (n, 3, 3) as column, metres over the ground and row.
        patches, self.seams, squares = (
            c.reshape(-1, 3, 3).astype(float) for c in self.found["all"]
        )
        self.faces = np.concatenate([patches, squares])
        self.ground = self.faces[~self.faces[..., 1].any(axis=1)][..., ::2]

    def warped(self, cells):
        return self.zone.stack.warp(self.grid.points(cells, self.terrain.surface(cells)))

    def has_ground(self, cells):
        cells = np.where(self.terrain.wraps, cells % self.grid.cells, cells)
        return np.isfinite(self.terrain.height_at(self.grid.to_logic(cells)))

    def unmatched(self, triangles):
        """A grid position just outside each edge that no other triangle runs back along."""
        edges = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2, 2)
        ends = (np.where(self.terrain.wraps, edges % self.grid.cells, edges) @ (1, 1j)).tolist()
        counts = Counter(map(tuple, ends))
        start, end = edges[[not counts[b, a] for a, b in ends]].transpose(1, 2, 0)
        return ((start + end) / 2 + 1e-3 * (end - start)[::-1] * [[1], [-1]]).T


@pytest.fixture(scope="module", params=["planet", "ring", "coarse"])
def own(dotnet, tmp_path_factory, request):
    """After a move, so that what is kept from the last selection counts too."""
    folder, source = tmp_path_factory.mktemp("patches"), levels()[request.param]
    return Selected(dotnet, folder, source, [(0.6, 0.3), (0.3, 0.05)], window=64)


def test_there_are_no_cracks(own):
    assert not own.has_ground(own.unmatched(np.r_[own.ground, own.seams[..., ::2]])).any()
    assert own.has_ground(own.unmatched(own.ground)).any()


def test_the_ground_is_tiled_once_and_faces_up(own):
    a, b, c = own.faces.transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)[:, 1] / 2
    assert areas.min() > 0
    assert areas.sum() == (~own.terrain.holes).sum()
    assert own.has_ground(own.ground.mean(axis=1)).all()


def test_the_tolerance_is_kept_and_used(own):
    weights = np.r_[np.random.default_rng(1).dirichlet((1, 1, 1), 6), (1 - np.eye(3)) / 2]
    gaps = weights @ own.warped(own.ground) - own.warped(weights @ own.ground)
    errors = np.linalg.norm(gaps, axis=-1).max(axis=1)
    assert (errors <= tolerances_at(own.zone, own.eye, own.grid.to_logic(own.ground.mean(1)))).all()
    assert errors.max() > own.zone.layout.tolerances[0] / 2


def test_the_pool_has_each_cells_height_and_diagonal(own):
    side = own.zone.layout.chunk_cells
    rows, columns = np.nonzero(~own.terrain.holes)
    tiles = own.found["table"][rows // side, columns // side]
    x, y, layer, present = np.ascontiguousarray(tiles).view(np.uint8).reshape(-1, 4).T.astype(int)
    texels = own.found["pool"][layer, y * (side + 1) + rows % side, x * (side + 1) + columns % side]
    assert (present == 255).all()
    expected = own.terrain.surface(np.c_[columns, rows].astype(float))
    assert_allclose((texels >> 2) * own.zone.layout.height_step, expected, atol=1e-4)
    flipped = own.terrain.flipped
    assert_array_equal(texels & 3, 0 if flipped is None else 2 * flipped[rows, columns])


def test_drawn_heights_are_on_the_patches(own):
    has_ground = own.has_ground(own.grid.to_cells(own.points[:, :2]))
    assert_array_equal(np.isfinite(own.found["drawn"]), has_ground)
    feet = np.c_[own.points[:, :2], own.found["drawn"]][has_ground]
    corners, up = own.warped(own.ground).reshape(-1, 3), own.zone.stack.up(feet)
    starts = own.zone.stack.warp(feet) + up / 2
    hit, gaps = first_hits(corners, np.arange(len(corners)).reshape(-1, 3), starts, -up)
    assert (hit >= 0).mean() > 0.95
    assert np.quantile(np.abs(gaps[hit >= 0] - 0.5), 0.5) < 0.002
    assert np.abs(gaps[hit >= 0] - 0.5).max() < 0.05


def test_a_window_scrolls_by_its_edge_and_hangs_skirts_outward(dotnet, tmp_path):
    shares = [(2.5 / 8, 0.5), (3.5 / 8, 0.5)]
    own = Selected(dotnet, tmp_path, zone_of(hills(257, 161)), shares, window=3)
    assert own.found["fills"] == [9, 3]
    skirts = own.faces[own.faces[..., 1].any(axis=1)]
    a, b, c = skirts.transpose(1, 0, 2)
    outward = np.cross(b - a, c - a) / 2
    depth = -skirts[..., 1].min()
    assert np.linalg.norm(outward, axis=1).sum() == pytest.approx(4 * 96 * depth)
    assert ((outward * (a - (112, 0, 80))).sum(axis=1) > 0).all()
