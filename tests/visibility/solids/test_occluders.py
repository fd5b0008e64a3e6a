"""Props that hide what is behind them, and those that must not."""

from dataclasses import replace

import numpy as np
import pytest
from support.props import at, cube
from support.sculpts import from_faces
from support.solids import Judged, random_props, relief_for, voxel_surface, zone_of
from support.stacks import STACK_NAMES, named_stacks
from support.terrains import hills
from support.visible import export

from curved_world_addon import api
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.freeform.source import join

FLAT = np.zeros((65, 65))
STACKS = named_stacks((32, 32, 0), 300)
WALL = cube((40, 6, 20))
EYE, BEHIND = (32, 6, 2), (32, 50, 0)


def raised(*placements, ground=FLAT, stack=None, **settings):
    """How far the sheet is over the ground at each sample."""
    return relief_for(zone_of(ground, placements, stack), **settings).solid.heights - ground


def wall(surface=WALL, z=0, **options):
    return Prop("Wall", (surface,), **options), at((32, 23, z))


def with_gap(heights):
    """The wall, with a way 1 m wide straight through it at these whole metres."""
    cubes = np.zeros((42, 8, 21), bool)
    cubes[1:-1, 1:-1, 1:] = True
    cubes[21, :, np.add(heights, 1)] = False
    surface = voxel_surface(cubes, (1, 1, 1))
    return replace(surface, positions=surface.positions - (21, 4, 1))


@pytest.mark.parametrize(("occludes", "side"), [(True, 4), (False, 16)])
def test_automatic_view_cells_are_smaller_among_props(tmp_path, occludes, side):
    zone = export(tmp_path, zone_of(FLAT, [wall()]), prop_occluders=occludes)
    assert zone.pvs.summary()["view_cell_size"] == [side, side]
    assert zone.pvs.is_visible(EYE, [BEHIND])[0] != occludes


def test_a_block_raises_exactly_the_samples_inside_it():
    expected = np.zeros((65, 65))
    expected[21:26, 13:52] = 20
    assert np.array_equal(raised(wall()), expected)
    loose = from_faces(WALL.positions[WALL.triangles].reshape(-1, 3), np.arange(36).reshape(-1, 3))
    assert np.array_equal(raised(wall(loose)), expected)
    assert np.array_equal(raised(wall(), merge_props=True), expected)
    mirror = Prop("Wall", (WALL,)), at((32, 23, 0), linear=np.diag([-1, 1, 1]))
    assert np.array_equal(raised(mirror), expected)


def test_only_the_closed_opaque_part_of_a_prop_counts():
    porch = cube((10, 10, 30), (0, 9, 0), ("glass",))
    assert np.array_equal(raised(wall(join([WALL, porch]))), raised(wall()))


def test_a_leaning_block_counts_from_where_it_stands():
    lean = Prop("Wall", (WALL,)), at((32, 23, 0), linear=[[1, 0, 0], [0, 1, 0.25], [0, 0, 1]])
    # Its south face passes y = 20 + z / 4, and the cell to the south of a sample is the lower.
    assert raised(lean)[20:28, 32].tolist() == [0, 0, 4, 8, 12, 16, 0, 0]


def test_blocks_stack_only_where_they_touch():
    def tower(z):
        return raised((Prop("Wall", (WALL,)), at((32, 23, -1), (32, 23, z))))[23, 32]

    assert [tower(z) for z in (10, 19, 19.01)] == [30, 39, 19]


def test_what_occludes_is_inside_every_lod():
    prop = Prop("Wall", (WALL, cube((20, 8, 15))))
    found = raised((prop, at((32, 23, 0))))
    assert np.array_equal(found, raised(wall(cube((20, 6, 15)))))
    assert found.max() == 15
    card = WALL.only(np.arange(12) < 2)
    assert not raised((replace(prop, lods=(WALL, card)), at((32, 23, 0)))).any()


NO_OCCLUDERS = {
    "cut-out": wall(cube((40, 6, 20), materials=("fence",))),
    "blended": wall(cube((40, 6, 20), materials=("mist",))),
    "glass": wall(cube((40, 6, 20), materials=("glass",))),
    "partly glass": wall(cube((40, 6, 20), materials=("brick", "glass"))),
    "unknown material": wall(cube((40, 6, 20), materials=("other",))),
    "open": wall(WALL.only(np.arange(12) != 5)),
    "inside out": wall(replace(WALL, triangles=WALL.triangles[:, ::-1])),
    "off the ground": wall(z=0.01),
    "moving": wall(static=False),
    "never": wall(occludes=False),
    "out of range": wall(distance=30),
    "low": wall(cube((40, 6, 2))),
}


@pytest.mark.parametrize("name", NO_OCCLUDERS)
def test_these_do_not_occlude(name):
    relief = relief_for(zone_of(FLAT, [NO_OCCLUDERS[name]]))
    assert not relief.solid.heights.any()
    assert relief.enclosed is None


def test_the_settings_can_rule_props_out():
    assert raised(wall(cube((40, 6, 20), materials=("brick",)))).any()
    assert not raised(wall(), prop_occluders=False).any()
    assert not raised(wall(), prop_distance=30).any()


def test_a_prop_need_only_be_drawn_across_the_near_window():
    ground, prop = np.zeros((65, 257)), wall(distance=90)
    assert raised(prop, ground=ground, far_triangles=5000, near_window=64).any()
    assert not raised(prop, ground=ground, far_triangles=0, near_window=64).any()


def test_a_coarse_lod_that_sags_from_under_a_prop_lets_sight_through():
    ground = 0.3 * np.sin(np.linspace(0, np.pi, 65)) * np.ones((65, 1))
    placed = wall(cube((12, 6, 20)), z=0.25)
    assert raised(placed, ground=ground, lod_count=1, tolerance=0.01).any()
    assert not raised(placed, ground=ground, lod_count=1, tolerance=0.5, chunk_size=64).any()


def test_a_prop_over_the_seam_of_a_loop_stands_at_both_ends():
    stack = api.WarpStack([api.Bend(-256 / (2 * np.pi), (32, 128, 0))])
    placed = Prop("Wall", (cube((20, 12, 12)),)), at((32, 0, -2))
    found = raised(placed, ground=np.zeros((257, 65)), stack=stack)
    assert (found[[0, 3, -4, -1], 32] > 9).all()


@pytest.mark.parametrize(
    ("name", "follow"),
    [
        ("flat", "deform"),
        ("planet-concave", "rigid"),
        pytest.param("bend", "deform", marks=pytest.mark.once),
        pytest.param("torus", "position", marks=pytest.mark.once),
    ],
)
def test_a_building_hides_what_is_behind_it(tmp_path, name, follow):
    level = Judged(tmp_path, zone_of(FLAT, [wall(z=-3, follow=follow)], STACKS[name]))
    assert not level.pvs.is_visible(EYE, [BEHIND]).any()
    assert level.pvs.view_cell_at((32, 23, 2)) is None  # inside it
    rng = np.random.default_rng(0)
    assert level.judge(rng, level.eyes(rng, 4))["wrong"] == 0


@pytest.mark.parametrize("heights", [[1], [0, 1]], ids=["window", "arch"])
def test_a_small_opening_shows_what_is_behind(tmp_path, heights):
    level = Judged(tmp_path, zone_of(FLAT, [wall(with_gap(heights))]))
    eye, beyond = np.array([32.5, 6, 2.2]), np.array([[32.5, 60, 0]])
    assert level.draw(eye, np.random.default_rng(0))[-1].sees(eye, beyond).all()
    assert level.pvs.is_visible(eye, beyond).all()


def test_a_hole_in_front_of_a_building_shows_what_is_behind(tmp_path):
    """The line goes down through one hole, under the wall, and out of a bank into a pit."""
    heights, holes = FLAT.copy(), np.zeros((64, 64), bool)
    heights[34:] = -6
    holes[[14, 33], 32] = True
    terrain = api.Heightfield.from_samples(heights, holes=holes)
    level = Judged(tmp_path, zone_of(terrain, [wall(z=-0.5)]))
    eye, beyond = np.array([32.5, 4.5, 1.5]), np.array([[32.5, 54.5, -6]])
    assert level.draw(eye, np.random.default_rng(0))[-1].sees(eye, beyond).all()
    assert level.pvs.is_visible(eye, beyond).all()


@pytest.mark.parametrize("name", ["planet", "torus", "dome-on-arc"])
def test_backdrops_that_ignore_the_warp_are_passed_over(name):
    sky = Prop("Sky", (cube((9000, 9000, 9000)),), follow="none"), at((0, 0, -4500))
    moon = Prop("Moon", (cube((30, 30, 30)),), follow="none"), at((32, 32, -315), (32, 900, 500))
    assert not raised(sky, moon, stack=STACKS[name], lod_count=1).any()


def test_the_thread_count_changes_nothing():
    zone = zone_of(np.zeros((257, 257)), random_props(np.random.default_rng(1), 256, 60))
    one, many = (relief_for(zone, threads=n, lod_count=1).solid.heights for n in (1, 4))
    assert one.any()
    assert np.array_equal(one, many)


@pytest.mark.once
@pytest.mark.parametrize("seed", [0, 2])
def test_no_wrong_cull_among_random_props(tmp_path, seed):
    rng = np.random.default_rng(seed)
    stack = named_stacks((48, 48, 0), 300)[STACK_NAMES[3 * seed]]
    ground = hills(97, seed=seed)
    ground = (ground - ground.mean()) / np.ptp(ground) * 6
    level = Judged(tmp_path, zone_of(ground, random_props(rng, 96, 16), stack))
    eyes = level.eyes(rng, 6)
    assert level.judge(rng, eyes)["wrong"] == 0
    clear, under = level.breaches(rng, eyes, 300)
    assert clear == 0 < under
