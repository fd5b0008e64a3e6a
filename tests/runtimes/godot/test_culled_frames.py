"""The PVS and the GPU terrain in frames that the real Godot draws."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import from_godot, picture, run_checks, view_of
from support.godot_worlds import add_export, zone_of
from support.heightmaps import letter_f
from support.meshes import first_hits, source_mesh
from support.patch_levels import SETTINGS, levels, tolerances_at
from support.props import at, cube
from support.terrains import hills, looped
from support.visible import rewrite, set_bits, source_of

from curved_world_addon import api
from curved_world_addon.arrays import unit
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.normals import Slopes

MODES = ("meshes", "gpu")
LEVELS = ("planet", "ring", "coarse")
BAKE = {"only": ["pvs"], "lod_count": 3, "lod_distance": 24.0, "near_window": 96.0}
#: Worlds with the same kinds of kernel share their shaders, which are slow to compile.
GENTLE = api.Spherify(9000, (48, 48, 0))


def ridges():
    heights = hills(193, 97, relief=3, wavelength=25)
    heights += 14 * np.clip(2 * np.sin(np.arange(193) / 48 * 2 * np.pi) - 0.6, 0, 1)
    huts = Prop("hut", (cube((2, 2, 4)),)), at(*((x, 40, 0) for x in range(36, 192, 48)))
    return source_of(heights, api.Spherify(900, (96, 48, 0)), placements=[huts])


def yard():
    """A wall hides a tower and a mound from the south. Their shadows fall on a cliff in sight."""
    heights = np.zeros((97, 97))
    heights[38:47, :64] = heights[:, 82:] = 16
    heights[68:77, 20:28] = 9
    tower = Prop("tower", (cube((6, 8, 9)),)), at((24, 56, 0))
    return source_of(heights, GENTLE, placements=[tower])


def steps_over_borders(zone, count):
    """Views, each with a last place for the camera in the next view cell; and those, in logic."""
    rng, views, lasts = np.random.default_rng(0), [], []
    for number in range(count):
        xy = np.array([rng.uniform(25, 45) + 48 * (number % 3), 16 * rng.integers(2, 5) - 0.2])
        eye = np.append(xy, zone.height_at([xy])[0] + rng.uniform(1, 3.5))
        ahead = (20 * (-1) ** (number % 3 == 2), rng.uniform(-9, 9), 2)
        lasts.append(eye + (0, 0.4, 0))
        last = view_of(zone.stack, lasts[-1], eye)[:1]
        views.append(np.concatenate([view_of(zone.stack, eye, eye + ahead, (0, 0, 1)), last]))
    return views, lasts


def over(zone, share, height):
    grid = zone.layout.grid
    return grid.points(np.multiply(grid.cells, share), height)


@pytest.fixture(scope="module")
def drawn(godot, xvfb, tmp_path_factory):
    project, zones, shots = tmp_path_factory.mktemp("culled"), {}, {}
    zones["ridges"], world = add_export(project, "world", ridges(), **BAKE)
    low = zone_of(hills(65, 81, relief=2), GENTLE)
    zone, tampered = add_export(project, "tampered", low, **BAKE)
    rewrite(zone, set_bits("chunks", 0.2))
    rewrite(zone, set_bits("nodes", 0.02))
    views, lasts = steps_over_borders(zones["ridges"], 6)
    for mode, name in enumerate(MODES):
        own = {"terrain_mode": mode}
        shots[name] = {"kind": "compare", "world": world | own, "views": views}
        wrong = steps_over_borders(zone, 1)[0]
        shots[f"tampered {name}"] = {"kind": "compare", "world": tampered | own, "views": wrong}
    shots["tampered gpu"]["show"] = "normal"  # which spares it the run-time texture
    zone, world = add_export(project, "yard", yard(), **BAKE | {"near_window": 256.0})
    view = view_of(zone.stack, (58, 8, 3), (82, 64, 3), (0, 0, 1))
    for mode, name in enumerate(MODES):
        own = world | {"terrain_mode": mode}
        shots[f"shadows {name}"] = {"kind": "shadows", "world": own, "views": [view], "fov": 30}
    for name, source in levels().items():
        zone, world = add_export(project, name, source, **SETTINGS)
        eye, target = over(zone, (0.2, 0.08), 14), over(zone, (0.6, 0.5 * (name != "ring")), 0)
        zones[name] = zone
        views = [view_of(zone.stack, eye, target, (0, 0, 1))]
        shots[name] = {"kind": "still", "show": "depth", "world": world, "views": views}
    shots["normals"] = shots["planet"] | {"show": "normal"}
    letter = zone_of(letter_f(65, 65)[::-1] * 2.0, GENTLE)
    zone, world = add_export(project, "letter", letter, **SETTINGS, lod_count=1)
    world["warp_enabled"] = False
    views = [view_of(api.WarpStack(), (32, 32, 202), (32, 32, 0))]
    fov = np.degrees(2 * np.arctan(32 / 200))
    shots["letter"] = {"kind": "still", "show": "depth", "world": world, "views": views, "fov": fov}
    shots["one chunk"] = shots["letter"] | {"kind": "one_chunk"}
    rough = hills(129, 251, relief=9, wavelength=30)
    flights = {
        "loop": (looped(rough, (False, True)), api.Bend(-125 / np.pi, (0, 125, 0)), 190),
        "globe": (rough, api.Spherify(200, (64, 125, 0)), 60),
    }
    for name, (heights, kernel, start) in flights.items():
        zone, world = add_export(project, name, zone_of(heights, kernel), lod_distance=8.0)
        places = [(64 + 9 * np.sin(step), start + 7 * step) for step in range(12)]
        views = [view_of(zone.stack, (x, y, 30), (x, y + 9, 0)) for x, y in places]
        world |= {"window": 3, "terrain_mode": 1}
        shots[name] = {
            "kind": "flight",
            "show": "normal",
            "world": world,
            "views": views,
            "fov": 65,
        }
    shots["switch"] = {key: shots["globe"][key] for key in ("world", "views", "fov")}
    shots["switch"]["kind"] = "switch"
    flat = [view_of(api.WarpStack(), (64, y, 30), (64, y + 1, 0)) for y in (249, 1, 249)]
    shots["unrolled"] = shots["loop"] | {"views": flat, "fov": 30}
    shots["unrolled"]["world"] = shots["loop"]["world"] | {"warp_enabled": False}
    script = Path(__file__).with_name("culled_frames.gd")
    return run_checks([*xvfb, godot], project, script, shots=shots), zones, shots, lasts


def distances(frame):
    """(rows, columns) in metres, and infinite for the background."""
    steps = np.rint((picture(frame) - 38.0) / 7) @ (1024, 32, 1)
    return np.where((picture(frame) == (255, 0, 255)).all(axis=2), np.inf, steps / 128)


def rays(view, fov=75):
    """The warped eye, and the direction (rows, columns, 3) through each pixel."""
    eye, target, up = from_godot(view[:3])
    ahead = unit(target - eye)
    right = unit(np.cross(ahead, up))
    y, x = (np.mgrid[:240, :320] + 0.5 - [[[120]], [[160]]]) / 120 * np.tan(np.radians(fov / 2))
    return eye, unit(ahead + x[..., None] * right - y[..., None] * np.cross(right, ahead))


def seen_points(drawn, name):
    """The warped eye, the pixels with ground, and its warped and logic positions."""
    results, zones, shots, _ = drawn
    zone, depth = zones[name], distances(results[name][0])
    eye, directions = rays(shots[name]["views"][0])
    is_ground = np.isfinite(depth)
    warped = eye + directions[is_ground] * depth[is_ground, None]
    return eye, is_ground, warped, zone.stack.unwarp(warped, over(zone, (0.5, 0.5), 0))


@pytest.mark.parametrize("mode", MODES)
def test_frames_are_the_same_with_the_pvs_on_and_off(drawn, mode):
    views = drawn[0][mode]
    assert all(view["same"] for view in views)
    on, off = (np.sum([view[key] for view in views], axis=0) for key in ("on", "off"))
    assert on[0] < 0.9 * off[0]
    assert on[1] == off[1] > 0  # shadows


@pytest.mark.parametrize("mode", MODES)
def test_a_tampered_pvs_changes_the_frame(drawn, mode):
    assert not drawn[0][f"tampered {mode}"][0]["same"]


@pytest.mark.parametrize("mode", MODES)
def test_the_view_cell_is_that_of_the_frames_own_camera(drawn, mode):
    results, zones, _, lasts = drawn
    expected = [zones["ridges"].pvs.view_cell_at(eye).tolist() for eye in lasts]
    assert [view["cell"] for view in results[mode]] == expected


@pytest.mark.parametrize("mode", MODES)
def test_culled_props_and_ground_still_shade_what_is_seen(drawn, mode):
    assert drawn[0][f"shadows {mode}"] == {"same": True, "props": True, "ground": True}


def test_patches_take_fewer_draw_calls(drawn):
    meshes, gpu = (sum(view["off"][2] for view in drawn[0][mode]) for mode in MODES)
    assert gpu < 0.8 * meshes


@pytest.mark.parametrize("name", LEVELS)
def test_depths_are_within_tolerance_of_the_warped_terrain(drawn, name):
    zone = drawn[1][name]
    eye, is_ground, warped, logic = seen_points(drawn, name)
    # The distance to the ground is at most that to any point of it, so try those round about.
    grid, least = zone.layout.grid, np.full(len(warped[::23]), np.inf)
    warped, logic = warped[::23], logic[::23]
    allowed = tolerances_at(zone, eye, logic[:, :2])
    for offset in np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T:
        cells = grid.to_cells(logic[:, :2] + offset * allowed[:, None]).clip(0, grid.cells)
        ground = zone.stack.warp(grid.points(cells, zone.terrain.surface(cells)))
        least = np.minimum(least, np.linalg.norm(ground - warped, axis=1))
    assert is_ground.mean() > 0.2
    assert (least <= allowed + 0.02).all()
    if name != "coarse":  # whose source triangles sag
        positions, triangles = source_mesh(zone.terrain)
        directions = rays(drawn[2][name]["views"][0])[1].reshape(-1, 3)
        hit, _ = first_hits(zone.stack.warp(positions), triangles, eye, directions)
        assert (is_ground.ravel() != (hit >= 0)).mean() < 0.01


def test_normals_are_the_uncut_terrains(drawn):
    zone = drawn[1]["planet"]
    _, is_ground, _, logic = seen_points(drawn, "planet")
    normals = from_godot((picture(drawn[0]["normals"][0])[is_ground] / 255 - 0.55) / 0.4)
    slopes = Slopes(zone.terrain).at(zone.layout.grid.to_cells(logic[:, :2]))
    expected = unit(np.c_[-slopes.T, np.ones(len(logic))])
    errors, is_steep = np.linalg.norm(normals - expected, axis=1), expected[:, 2] < 0.95
    assert is_steep.sum() > 500
    assert np.median(errors[is_steep]) < 0.05


def test_the_letter_f_is_neither_mirrored_nor_turned(drawn):
    directions = rays(drawn[2]["letter"]["views"][0], drawn[2]["letter"]["fov"])[1]
    heights = 202 + distances(drawn[0]["letter"][0]) * directions[..., 2]
    nearest = np.rint((np.arange(240) + 0.5) * 64 / 240).astype(int)
    expected = letter_f(65, 65)[np.ix_(nearest, nearest)]
    assert ((heights[:, 40:280] > 1) != expected).mean() < 0.01


@pytest.mark.parametrize("name", ["loop", "globe"])
def test_no_background_shows_on_a_flight(drawn, name):
    assert drawn[0][name] == [0] * 12


def test_no_background_shows_while_the_terrain_mode_changes(drawn):
    for gaps in drawn[0]["switch"]:
        assert len(gaps) > 1
        assert set(gaps) == {0}


def test_patches_are_drawn_in_the_squares_that_are_shown_and_no_others(drawn):
    expected = np.zeros((240, 320), bool)
    expected[:120, 40:160] = True
    assert (np.isfinite(distances(drawn[0]["one chunk"])) != expected).sum() < 300


def test_the_ground_follows_a_player_who_is_moved_over_a_seam(drawn):
    assert drawn[0]["unrolled"] == [0, 0, 0]
