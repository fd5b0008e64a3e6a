"""Drapes, viewers' outlines and the live fog's bound on its cost."""

import math
from dataclasses import replace

import numpy as np
import pytest

from curved_world_addon.api import WarpStack
from curved_world_addon.guides import drapes
from curved_world_addon.guides.live_fog import LiveFog
from curved_world_addon.guides.viewer_shapes import outline, outlines
from curved_world_addon.level import ZoneSource
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.freeform.surfaces import highest
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.visibility.fog.viewers import Viewer

FLAT = Heightfield.from_samples(np.zeros((101, 101)))


@pytest.mark.parametrize("most", [10**6, 900])
def test_a_drape_is_the_ground_or_clears_it(most):
    rng = np.random.default_rng(most)
    holes = np.zeros((100, 37), bool)
    holes[20:60, 10:30] = True
    terrain = Heightfield.from_samples(rng.normal(size=(101, 38)), (2, 1), (5, 7), 0.4, holes)
    drape = drapes.over_heightfield(terrain, most)
    xy = terrain.grid.to_logic(np.vstack([(20.5, 40.3), rng.random((2000, 2)) * (37, 100)]))
    draped, ground = highest(drape.positions, drape.triangles, xy), terrain.height_at(xy)
    assert np.isnan(draped[0])
    if most > terrain.holes.size:
        assert np.allclose(draped, ground, equal_nan=True)
    else:
        assert len(drape.triangles) <= most
        assert (draped >= ground - 1e-9)[np.isfinite(ground)].all()


def test_a_large_face_is_cut_up_so_that_it_can_bend():
    drape = drapes.over_mesh(np.array([(0.0, 0, 0), (96, 0, 0), (0, 50, 0)]), np.array([[0, 1, 2]]))
    a, b, c = drape.positions[drape.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].sum() == pytest.approx(96 * 50)
    assert np.linalg.norm([a - b, b - c, c - a], axis=2).max() <= 1


@pytest.mark.parametrize(
    ("shape", "area", "ahead"),
    [("circle", math.pi * 100, 0), ("cone", 50, 40 / 3 * math.sin(0.5)), ("rectangle", 30, 5)],
)
def test_an_outline_has_its_shapes_area_and_middle(shape, area, ahead):
    x, y = outline(Viewer((3, 4), 10, shape=shape, heading=math.pi / 2, angle=1, width=3)).T
    twice = x[:-1] * y[1:] - x[1:] * y[:-1]
    assert twice.sum() / 2 == pytest.approx(area, rel=0.01)
    assert (y[:-1] + y[1:]) @ twice / (3 * twice.sum()) == pytest.approx(4 + ahead, rel=0.01)


@pytest.mark.parametrize(("wraps", "share"), [(False, 0.5), (True, 1)])
def test_an_outline_stops_at_an_edge_and_goes_on_round_a_loop(wraps, share):
    lines = outlines([Viewer((50, 0), 10)], replace(FLAT, wraps=(False, wraps)), WarpStack())
    length = np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1).sum()
    assert length == pytest.approx(share * 20 * math.pi, rel=0.05)


def test_too_many_fog_cells_are_shown_coarser():
    zone = ZoneSource("", WarpStack(), FLAT)
    assert not LiveFog(zone, Settings(), most_cells=2500).is_coarse
    fog = LiveFog(zone, Settings(), most_cells=2499)
    assert (fog.is_coarse, fog.masks.grid.cells) == (True, (25, 25))
