from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.meshes import face_normals, joined, leaks_between
from support.stacks import named_stacks
from support.terrains import hills

from curved_world_addon import api


def built(folder, heights, stack=(), spacing=1.0, **settings):
    terrain = api.Heightfield.from_samples(heights, (spacing, spacing))
    stack = stack if isinstance(stack, api.WarpStack) else api.WarpStack(stack)
    settings = {"chunk_size": 16, "near_window": 48 * spacing, "far_triangles": 2500} | settings
    api.build(
        api.Level((api.ZoneSource("a", stack, terrain),)), folder, only=["chunks"], **settings
    )
    return api.open_world(folder).zones[0]


def drawn(zone, start, size=None):
    """The far meshes and the near chunks for a window."""
    tree, counts = zone.far.tree, zone.layout.chunk_counts
    far = [zone.far.node(key).mesh for key in tree.drawn(start, size) if key in zone.far.keys]
    spans = [
        {i % count if wraps else i for i in range(first, first + length)}
        for first, length, count, wraps in zip(
            start, size or tree.window, counts, zone.wraps, strict=True
        )
    ]
    return far, [c for c in zone.chunks if c.index[0] in spans[0] and c.index[1] in spans[1]]


@pytest.mark.parametrize("kernels", [(), [api.Bend(170 / 2 / np.pi)]], ids=["open", "closed"])
@pytest.mark.once
def test_any_window_is_cut_out_exactly_within_the_budget(tmp_path, kernels):
    zone = built(tmp_path, hills(150, 171), kernels)
    assert api.verify(tmp_path) == []
    counts = []
    windows = [(start, None) for start in product(range(-2, 10, 2), range(-2, 11))]
    for start, size in [*windows, ((3, 1), (1, 1)), ((1, 8), (4, 7))]:
        far, near = drawn(zone, start, size)
        covered = np.zeros((170, 149), int)
        for lod in far + [chunk.lods[4] for chunk in near]:
            (x0, y0), (x1, y1) = (
                f(lod.cells[lod.triangles], axis=(0, 1)) for f in (np.min, np.max)
            )
            covered[round(y0) : round(y1), round(x0) : round(x1)] += 1
            areas = face_normals(lod.positions, lod.triangles)[:, 2] / 2
            assert areas.min() > 0
            assert_allclose(areas.sum(), (x1 - x0) * (y1 - y0))
        assert (covered == 1).all()
        counts += [sum(len(m.triangles) + len(m.skirt_triangles) for m in far)] * (size is None)
    assert 0.9 * 2500 < max(counts) <= zone.far.most_triangles <= 2500


def test_the_window_is_centred_on_the_player(tmp_path):
    zone = built(tmp_path, hills(129), spacing=2.0, near_window=128)
    assert zone.far.tree.window == (4, 4)
    assert zone.far.tree.window_at((130, 60)) == (2, 0)
    assert [n.mesh.chunk_index for n in zone.far.nodes_round((130, 60))] == [
        mesh.chunk_index for mesh in drawn(zone, (2, 0))[0]
    ]


@pytest.mark.parametrize("borders", ["skirts", "stitched"])
@pytest.mark.parametrize(
    "name", ["flat", "bend", "bend-concave", "planet", "sideways", "torus-concave"]
)
@pytest.mark.once
def test_no_gap_against_the_near_terrain_or_between_nodes(tmp_path, name, borders):
    stack = named_stacks((80, 80, 0), 170)[name]
    zone = built(tmp_path, hills(161, relief=30), stack, borders=borders, far_triangles=1500)
    far, near = drawn(zone, (3, 4))
    for level in (0, 4):
        lods = far + [chunk.lods[level] for chunk in near]
        assert leaks_between(zone, lods, 16, skirts=False, clearance=12) > 0
        assert leaks_between(zone, lods, 16, clearance=12) == 0


def test_no_gap_across_the_seam_of_a_ring(tmp_path):
    heights = hills(65, 401, relief=8)
    zone = built(tmp_path, heights, [api.Bend(-200 / np.pi)], far_triangles=1200)
    for start in ((0, 0), (1, -3), (0, 9)):
        far, near = drawn(zone, start)
        assert (
            leaks_between(zone, far + [c.lods[2] for c in near], 16, seams=(1,) * 20, clearance=9)
            == 0
        )


def test_ridges_get_more_triangles_than_valleys(tmp_path):
    y, x = np.mgrid[:257, :257]
    ridge = 25 * np.exp(-np.abs(x % 128 - 60 - 20 * np.sin(y / 23)) / 12)
    zone = built(
        tmp_path,
        np.where(x < 128, ridge, -ridge),
        chunk_size=64,
        near_window=64,
        far_triangles=1500,
    )
    halves = [
        sum(
            len(zone.far.node(key).mesh.triangles)
            for key in zone.far.keys
            if key[:2] == (1, column)
        )
        for column in (0, 1)
    ]
    assert halves[0] > 1.3 * halves[1]


def test_the_far_field_stays_near_the_terrain_and_out_of_large_holes(tmp_path):
    heights = hills(129) + 500 * (np.arange(129) > 100)[:, None]
    heights[90:] = np.nan
    heights[20:22, 20:22] = np.nan
    zone = built(tmp_path, heights, far_triangles=20_000)
    positions, triangles = joined(drawn(zone, (-9, -9))[0])
    centres = positions[triangles].mean(axis=1)
    assert centres[:, 1].max() < 93
    assert np.nanmax(np.abs(centres[:, 2] - zone.height_at(centres[:, :2]))) < 2


def test_a_budget_that_cannot_be_met_is_refused_and_zero_leaves_it_out(tmp_path):
    with pytest.raises(api.InputError, match="at least .* triangles .* Raise far_triangles"):
        built(tmp_path, hills(129), far_triangles=50)
    assert built(tmp_path, hills(129), far_triangles=0).far is None


def test_a_window_far_wider_than_the_map_costs_no_more_than_one_as_wide(tmp_path):
    wide, fitted = (
        built(tmp_path / str(metres), hills(49), near_window=metres).far for metres in (1e6, 48)
    )
    costs = [np.arange(1, 1 + n * n).reshape(n, n) for n in (3, 2, 1)]
    assert wide.tree.most_drawn(costs) == max(
        sum(costs[depth][row, column] for depth, column, row in wide.tree.drawn(start, (9, 9)))
        for start in product(range(-8, 3), repeat=2)
    )
    assert wide.keys == fitted.keys


def test_the_player_keeps_clear_of_the_far_field_where_one_chunk_fills_the_window(tmp_path):
    zone = built(tmp_path, hills(65), spacing=200.0, near_window=2048)
    for xy in np.random.default_rng(0).uniform(0, 12800, (20, 2)):
        for node in zone.far.nodes_round(xy):
            assert np.abs(node.mesh.positions[:, :2] - xy).max(axis=1).min() >= 1600
