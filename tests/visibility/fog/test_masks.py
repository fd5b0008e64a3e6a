"""The fog's grids, against closed forms, dense sampling and SciPy."""

import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.api import Heightfield, Obstacle, Settings, Sight, Viewer
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.heightfield import Grid
from curved_world_addon.visibility.fog.ground import fog_grid
from curved_world_addon.visibility.fog.masks import fog_alpha, fog_masks, fog_states
from curved_world_addon.visibility.fog.raster import rasterise_areas

FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
LETTER_F = np.array([list(row) for row in ("###", "#..", "##.", "#..", "#..")])[::-1] == "#"


def block(low, high, faces=range(6), **more):
    (a, b, c), (d, e, f), quads = low, high, FACES[list(faces)]
    corners = [(x, y, z) for x in (a, d) for y in (b, e) for z in (c, f)]
    return Obstacle(corners, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]), **more)


def masks_of(*obstacles, terrain=None, wraps=None, explored=None, **settings):
    terrain = terrain or Heightfield.from_samples(np.zeros((33, 33)))
    following = api.Following(50, 100, wraps) if wraps else None
    sight = Sight((), obstacles, explored)
    zone = api.ZoneSource("Zone", api.WarpStack([]), terrain, following, sight=sight)
    return fog_masks(zone, Settings(**{"fog_cell": 1.0} | settings))


def cells(rows, columns, shape=(32, 32)):
    marked = np.zeros(shape, bool)
    marked[rows, columns] = True
    return marked


def as_mesh(heights, lift=0.0):
    y, x = np.indices(heights.shape)
    at = np.arange(heights.size).reshape(heights.shape)
    a, b, c, d = (part.ravel() for part in (at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]))
    triangles = np.concatenate([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    normals = np.broadcast_to([0.0, 0, 1], (len(triangles), 3, 3))
    positions = np.stack([x, y, heights + lift], axis=-1).reshape(-1, 3)
    return api.MeshTerrain(positions, triangles, normals, np.zeros(len(triangles), int))


@pytest.mark.parametrize("seed", range(12))
def test_a_wall_of_no_thickness_takes_just_the_cells_on_its_line(seed):
    rng = np.random.default_rng(seed)
    ends, wraps = rng.uniform(-10, 42, (2, 2)), (seed % 2 == 1, seed % 4 > 1)
    blocked = masks_of(Obstacle.wall(ends), wraps=wraps).blocked
    line = ends[0] + np.linspace(0, 1, 20_000)[:, None] * (ends[1] - ends[0])

    def under(points):
        at = np.floor(points).astype(int)
        at = at[(((at >= 0) & (at < 32)) | wraps).all(axis=1)] % 32
        return cells(at[:, 1], at[:, 0])

    near = np.concatenate([np.add(line, (x, y)) for x in (-0.004, 0.004) for y in (-0.004, 0.004)])
    assert not (under(line) & ~blocked).any()
    assert not (blocked & ~under(near)).any()


@pytest.mark.parametrize("seed", range(16))
def test_nothing_is_seen_outside_a_closed_wall(seed):
    """Half have their corners on the grid's crossings, and their sides wound either way."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, rng.choice([4, 8, 50]), endpoint=False)
    angles += rng.choice([0, np.pi / 4]) if seed % 2 else rng.uniform(0, 1)
    ring = 16 + rng.uniform(7, 10) * np.column_stack([np.cos(angles), np.sin(angles)])
    ring = ring.round() if seed % 2 else ring
    sides = zip(ring, np.roll(ring, 1, axis=0), strict=True)
    masks = masks_of(*(Obstacle.wall(side[:: rng.choice([-1, 1])]) for side in sides))
    visible = fog_states(masks, [Viewer(tuple(rng.uniform(13, 19, 2)), 99) for _ in range(9)]) == 2
    assert visible.sum() > 60
    assert np.hypot(*(np.argwhere(visible) - 15.5).T).max() < 12.5
    ndimage = pytest.importorskip("scipy.ndimage")
    regions = ndimage.label(~masks.blocked, np.ones((3, 3)))[0]
    assert 0 != regions[16, 16] != regions[0, 0]


@pytest.mark.parametrize("faces", [range(6), (0, 1, 2, 3, 5)], ids=["closed", "with no bottom"])
def test_a_solid_on_the_grid_takes_exactly_its_own_cells(faces):
    mirror = np.array([np.eye(4)[:3], [[-1, 0, 0, 20], [0, 1, 0, 0], [0, 0, 1, 0]]])
    blocked = masks_of(block((4, 6, -3), (14, 12, 9), faces, matrices=mirror)).blocked
    assert np.array_equal(blocked, cells(slice(6, 12), slice(4, 16)))


def test_a_solid_is_filled_across_the_seam():
    blocked = masks_of(block((4, -5, -3), (14, 4, 9)), wraps=(False, True)).blocked
    assert np.array_equal(blocked, np.roll(cells(slice(0, 9), slice(4, 14)), -5, axis=0))


def test_what_is_overhead_or_buried_does_not_block():
    sheet, bridge = block((2, 2, 0), (12, 12, 5), [5]), block((0, 20, 4), (32, 26, 5))
    post = block((2, 2, 0), (3, 3, 5))
    awning = Obstacle(
        np.concatenate([sheet.positions, post.positions]),
        np.concatenate([sheet.triangles, post.triangles + 8]),
    )
    blocked = masks_of(awning, bridge, block((20, 2, -9), (30, 9, -2))).blocked
    assert np.array_equal(blocked, cells(2, 2))


def test_a_beam_blocks_only_where_it_is_low():
    beam = Obstacle([(0, 5.5, 0), (32, 5.5, 8), (32, 5.5, 8.1)], [(0, 1, 2)])
    assert np.array_equal(masks_of(beam).blocked[5, :9], [True] * 9)
    assert not masks_of(beam).blocked[5, 11:].any()
    slope = Heightfield.from_samples(np.tile(np.arange(33) / 4, (33, 1)))
    assert masks_of(beam, terrain=slope).blocked[5].all()


def test_a_forest_blocks_at_its_trunks():
    rng = np.random.default_rng(0)
    trunk = block((-0.1, -0.1, 0), (0.1, 0.1, 6))
    leaves = rng.uniform((-3, -3, 4), (3, 3, 9), (90, 3))
    triangles = np.concatenate([np.arange(90).reshape(-1, 3) + 8, trunk.triangles])
    at, matrices = rng.integers(2, 126, (3000, 2)), np.tile(np.eye(4)[:3], (3000, 1, 1))
    matrices[:, :2, 3], matrices[:, 2, 3] = at + 0.5, (at[:, 0] + 0.5) / 4
    tree = Obstacle(np.concatenate([trunk.positions, leaves]), triangles, matrices)
    slope = Heightfield.from_samples(np.tile(np.arange(129) / 4, (129, 1)))
    blocked = masks_of(tree, terrain=slope).blocked
    assert np.array_equal(blocked, cells(at[:, 1], at[:, 0], (128, 128)))


@pytest.mark.parametrize("make", [Heightfield.from_samples, as_mesh])
def test_a_cliff_of_one_sample_blocks_its_large_cell(make):
    heights = np.tile(np.arange(33) * 0.5, (33, 1))
    heights[:, 19:] += 2
    masks = masks_of(terrain=make(heights), fog_cell=8.0)
    assert np.array_equal(masks.blocked, cells(slice(None), 2, (4, 4)))
    assert masks.heights[1] == pytest.approx([2, 6, 12, 16], abs=0.005)
    assert not masks_of(terrain=make(heights), fog_cell=8.0, fog_slope=69).blocked.any()
    assert masks_of(terrain=make(heights), fog_cell=8.0, fog_slope=26).blocked.all()
    assert not masks_of(terrain=make(heights * 99), fog_slope=90).blocked.any()


def test_a_caves_slopes_are_not_cliffs_but_its_obstacles_count():
    rough = np.random.default_rng(0).uniform(0, 5, (33, 33))
    terrain = join([as_mesh(np.zeros((33, 33))), as_mesh(rough, -20)])
    blocked = masks_of(block((4, 4, -18), (5, 5, -14)), terrain=terrain).blocked
    assert np.array_equal(blocked, cells(4, 4))


def test_a_hole_has_no_height_and_no_cliff_but_a_wall_crosses_it():
    heights = np.full((33, 33), 50.0)
    heights[:, 25:], heights[9:12, 9:12] = -500, np.nan
    terrain = Heightfield.from_samples(heights)
    masks = masks_of(block((0, 10, 50), (20, 11, 52)), terrain=terrain)
    assert np.array_equal(np.isnan(masks.heights), cells(slice(8, 12), slice(8, 12)))
    assert np.array_equal(masks.blocked, cells(10, slice(20)) | cells(slice(None), 24))


def test_a_turned_grid_keeps_the_letter_f_and_a_viewers_heading():
    terrain = Heightfield.from_samples(np.zeros((33, 33)), origin=(100, 50), heading=np.pi / 2)
    # Columns run north and rows run west.
    blocks = [block((99 - r, 50 + c, 0), (100 - r, 51 + c, 2)) for r, c in np.argwhere(LETTER_F)]
    masks = masks_of(*blocks, terrain=terrain)
    assert np.array_equal(masks.blocked, np.pad(LETTER_F, ((0, 27), (0, 29))))
    north = Viewer((89.5, 60.5), 5.2, shape="rectangle", heading=np.pi / 2, width=0.5)
    assert np.array_equal(fog_states(masks, [north]) == 2, cells(10, slice(10, 16)))


def test_areas_cover_what_dense_samples_of_them_do():
    rng, grid = np.random.default_rng(1), Grid((20, 10), (2.0, 3.0), (5, 5))
    for triangle in rng.uniform(-15, 60, (20, 3, 3)):
        at = np.floor(grid.to_cells(rng.dirichlet([0.3] * 3, 30_000) @ triangle[:, :2])).astype(int)
        at = at[(at[:, 1] >= 0) & (at[:, 1] < 10)]
        sampled = cells(at[:, 1], at[:, 0] % 20, (10, 20))
        found = rasterise_areas(triangle[None], grid, (True, False))
        assert not (sampled & ~found).any()
        assert (found & ~sampled).sum() <= 5


def test_a_trail_is_as_wide_as_asked_with_round_ends():
    explored = masks_of(explored=api.trail([(8, 8, 0), (24, 20, 0)], 6), fog_cell=0.25).explored
    middles = (np.stack(np.indices((128, 128))[::-1], axis=-1) + 0.5) / 4 - 8
    nearest = (middles @ (16, 12) / 400).clip(0, 1)[..., None] * (16, 12)
    distance = np.linalg.norm(middles - nearest, axis=-1)
    assert explored[distance < 3].all()
    assert not explored[distance > 3.2].any()


def test_the_grid_goes_evenly_round_a_loop_and_grows_with_the_world():
    grid = fog_grid(Grid((33, 101)), (False, True), 3.0)
    assert grid.cells == (12, 34)
    assert grid.spacing == pytest.approx((101 / 34, 101 / 34))
    assert fog_grid(Grid((33, 101)), (False, False), 3.0).spacing == (3, 3)
    assert fog_grid(Grid((16_384, 16_384)), (False, False), None).spacing == (8, 8)
    with pytest.raises(api.InputError, match=r"fog_cell of 0\.32 m would work"):
        fog_grid(Grid((2048, 2048)), (False, False), 0.01)


@pytest.mark.parametrize("wraps", [(False, False), (True, False), (False, True)])
def test_the_alpha_is_three_box_blurs(wraps):
    ndimage = pytest.importorskip("scipy.ndimage")
    states = np.random.default_rng(0).integers(0, 3, (9, 14)).astype(np.uint8)
    expected = np.choose(states, [255.0, 120.0, 0.0])
    assert np.array_equal(fog_alpha(states, 0, wraps), expected)
    for _ in range(3):
        modes = ["wrap" if closed else "nearest" for closed in wraps[::-1]]
        expected = ndimage.uniform_filter(expected, 3, mode=modes).round()
    assert np.array_equal(fog_alpha(states, 3, wraps), expected)


def test_bad_marks_are_refused():
    many = np.broadcast_to(np.eye(4)[:3], (100_000, 3, 4))
    for make, message in (
        (lambda: Obstacle([(0, 0, np.nan)], [(0, 0, 0)]), "NaN"),
        (lambda: Obstacle([(0, 0, 0)], [(0, 0, 1)]), "from 0 to 0"),
        (lambda: Sight(explored=np.zeros((4, 3))), "shape"),
        (lambda: Sight((), (Obstacle([(0, 0, 0)], np.zeros((20_000, 3), int), many),)), "limit"),
        (lambda: masks_of(Obstacle.wall([(0, 0), (1e7, 9)]), wraps=(True, True)), "round the loop"),
    ):
        with pytest.raises(api.InputError, match=message):
            make()
