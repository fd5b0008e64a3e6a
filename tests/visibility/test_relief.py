"""The baker with more than plain ground: boxes, steps, a camera's reach and the near window."""

from dataclasses import replace

import numpy as np
import pytest
from support.rays import BakedLevel, RayScene
from support.stacks import named_stacks
from support.terrains import hills, looped

from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.visibility.relief import Boxes, Relief
from curved_world_addon.warp.kernels import Bend
from curved_world_addon.warp.stack import WarpStack

FLAT = WarpStack()
LEVEL = Heightfield.from_samples(np.zeros((97, 161)))
EYE, BEHIND = [20, 40, 3], [[140, 40]]
VIEW_CELL = (1, 2)


def walled(height=30, start=70, stop=91):
    heights = LEVEL.heights.copy()
    heights[:, start:stop] = height
    return replace(LEVEL, heights=heights)


@pytest.fixture
def bake(tmp_path):
    def baked(relief, stack=FLAT, boxes=None, only=(VIEW_CELL,), **settings):
        settings = {
            "chunk_size": 32,
            "lod_distance": 32,
            "lod_count": 2,
            "view_cell": 16,
        } | settings
        return BakedLevel(relief.ground, stack, tmp_path / "a.pvs", relief, boxes, only, **settings)

    return baked


def hides_ground(level, eye=EYE):
    return not level.pvs.is_visible(eye, BEHIND)[0]


def test_only_the_chosen_view_cells_are_baked(bake):
    level = bake(Relief.of(walled()))
    assert hides_ground(level)
    assert np.argwhere(level.baked.records.any(axis=-1)).tolist() == [[2, 1]]


def test_a_tower_behind_a_ridge_is_visible(bake):
    bounds = {
        "hut": [[130, 36, 0], [138, 44, 20]],
        "tower": [[130, 36, 0], [138, 44, 90]],
        "hut with a margin": [[130, 36, 0], [138, 44, 20]],
        "round the eye": [[0, 0, -9], [160, 96, 9]],
        "in front": [[50, 36, 0], [54, 44, 1]],
        "through the wall": [[60, 36, 0], [138, 44, 1]],
        "empty": np.full((2, 3), np.nan),
    }
    margins = np.array([0, 0, 60, 0, 0, 0, 0])
    boxes = Boxes(np.array([*bounds.values()]), np.zeros(7, bool), margins)
    level = bake(Relief.of(walled()), boxes=boxes)
    assert hides_ground(level)
    assert np.flatnonzero(level.hidden_boxes(VIEW_CELL)).tolist() == [0]


def test_a_box_that_sticks_out_of_a_corridor_is_seen_past_the_wall(bake):
    bounds = np.array([[[130, 20, 0], [138, north, 5]] for north in (32, 96)])
    boxes = Boxes(bounds, np.zeros(2, bool), np.zeros(2))
    level = bake(Relief.of(Heightfield.from_samples(walled().heights[:33])), FLAT, boxes, [(1, 1)])
    assert level.hidden_boxes((1, 1))[:2].tolist() == [True, False]


@pytest.mark.parametrize("name", ["flat", "bend-concave", "dome-on-arc", "ring"])
@pytest.mark.once
def test_no_box_in_sight_is_hidden(bake, name):
    rng, count = np.random.default_rng(3), 300
    terrain = looped(hills(97, 401, relief=40, wavelength=100), (False, name == "ring"))
    ring = WarpStack([Bend(200 / np.pi, (48, 200, 0))])
    stack = (named_stacks((48, 200, 0), 300) | {"ring": ring})[name]
    cells = rng.random((count, 2)) * terrain.grid.cells
    middles = terrain.grid.points(cells, terrain.surface(cells) + 2)
    sizes = rng.exponential(4, (count, 3))
    is_warped = np.arange(count) % 2 == 0
    middles[is_warped] = stack.warp(middles[is_warped])
    boxes = Boxes(np.stack([middles - sizes, middles + sizes], 1), is_warped, np.zeros(count))
    points = middles[:, None] + sizes[:, None] * rng.uniform(-2, 2, (count, 60, 3)).clip(-1, 1)
    points[~is_warped] = stack.warp(points[~is_warped])
    # What lies beside the map can be seen under its edge, where the ground counts as solid.
    on_map = np.abs(stack.unwarp(points)[..., 0] - 48) < 48

    view_cells = [(5, 0), (6, 49), (3, 20), (7, 31)]
    level = bake(Relief.of(terrain), stack, boxes, view_cells, view_cell=8)
    scene, found = level.draw([0] * len(level.chunks)).scene, 0
    for view_cell in view_cells:
        hidden = level.hidden_boxes(view_cell)[:count]
        found += hidden.sum()
        for eye in stack.warp(level.eyes_in(view_cell, rng, 8)):
            assert not scene.sees(eye, points[hidden[:, None] & on_map]).any()
    assert found > count / 4


@pytest.mark.parametrize("stack", [FLAT, WarpStack([Bend(400, (80, 48, 0), heading=1.2)])])
def test_a_wall_beside_the_eyes_occludes_and_does_not_lift_them(bake, stack):
    # The wall begins inside the view cell. From on top of it, all would be in sight.
    assert hides_ground(bake(Relief(walled(12, 29, 50), LEVEL), stack))


@pytest.mark.parametrize("name", ["flat", "planet", "torus-concave"])
def test_no_wrong_cull_among_buildings(bake, name):
    rng = np.random.default_rng(4)
    ground = Heightfield.from_samples(hills(161, 97, relief=10, wavelength=100))
    blocks = np.kron(rng.uniform(-40, 30, (8, 13)).clip(0), np.ones((13, 13)))[:97, :161]
    solid = replace(ground, heights=ground.heights + blocks)
    stack, view_cells = named_stacks((80, 48, 0), 300)[name], [(1, 2), (4, 3), (8, 1), (6, 4)]
    relief = Relief(solid, ground, np.ones((96, 160), bool))
    level = bake(relief, stack, only=view_cells)

    cells = np.stack(np.meshgrid(np.arange(161), np.arange(97)), axis=-1).reshape(-1, 2)
    squares = np.arange(len(cells)).reshape(97, 161)[:-1, :-1].reshape(-1, 1)
    rising = solid.rising(*cells[squares[:, 0]].T)[:, None]
    corners = np.where(rising, [0, 1, 162, 0, 162, 161], [0, 1, 161, 1, 162, 161])
    vertices = stack.warp(solid.grid.points(cells, solid.heights.ravel()))
    scene = RayScene(vertices, (squares + corners).reshape(-1, 3))
    points, culled = ground.grid.points(cells, ground.heights.ravel()), 0
    for view_cell in view_cells:
        for eye in level.eyes_in(view_cell, rng, 12):
            if eye[2] > solid.height_at(eye[:2]):
                hidden = points[~level.pvs.is_visible(eye, points)]
                culled += len(hidden)
                assert not scene.sees(stack.warp(eye), stack.warp(hidden)).any()
    assert culled > 1000


def test_an_exact_sheet_keeps_its_height_at_any_tolerance(bake):
    relief, settings = Relief(walled(7), LEVEL), {"tolerance": 6, "lod_count": 1, "eye_height": 3}
    assert not hides_ground(bake(relief, **settings))
    assert hides_ground(bake(replace(relief, exact=np.ones((96, 160), bool)), **settings))


def test_what_is_drawn_over_the_sheet_is_looked_for(bake):
    low, high = np.zeros((2, 96, 160))
    low[:, :100] = high[:, :100] = np.nan
    assert hides_ground(bake(Relief(walled(), LEVEL, drawn=(low, high))))
    high[40, 140] = 90
    assert not hides_ground(bake(Relief(walled(), LEVEL, drawn=(low, high))))


@pytest.mark.parametrize(("top", "hides"), [(20, True), (60, False), (np.nan, False)])
def test_eyes_keep_to_their_given_range(bake, top, hides):
    eyes = np.zeros((6, 10)), np.full((6, 10), top)
    assert hides_ground(bake(Relief(walled(), LEVEL, eyes=eyes))) == hides


@pytest.mark.parametrize(("reach", "hides"), [(6, True), (40, False)])
def test_a_camera_that_reaches_a_ridge_sees_over_it(bake, reach, hides):
    assert hides_ground(bake(Relief.of(walled()), camera_reach=reach)) == hides


@pytest.mark.parametrize("name", ["flat", "planet", "bend-concave"])
@pytest.mark.once
def test_no_wrong_cull_from_a_camera_within_reach(bake, name):
    terrain = Heightfield.from_samples(hills(161, relief=50, wavelength=130))
    stack = named_stacks((80, 80, 0), 400)[name]
    level = bake(Relief.of(terrain), stack, only=4, camera_reach=7, eye_height=2, chunk_size=64)
    wrong, culled, _ = level.judge(np.random.default_rng(0), eyes=12, points=2000)
    assert wrong == 0
    assert culled


def test_ground_that_the_far_field_stands_in_for_hides_nothing(bake):
    relief = Relief.of(walled())
    assert not hides_ground(bake(relief, near_window=64))
    assert hides_ground(bake(relief, near_window=192))
    assert hides_ground(bake(relief, near_window=64, far_triangles=0))
