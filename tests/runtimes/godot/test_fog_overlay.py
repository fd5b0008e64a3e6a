"""The fog as the real Godot draws it, over a ring, a planet and a torus that NumPy has warped."""

from pathlib import Path

import numpy as np
import pytest
from support.godot import picture, run_checks, to_godot, unpacked

from curved_world_addon import api
from curved_world_addon.formats.fog import viewer_records
from curved_world_addon.visibility.fog.masks import fog_alpha

RADIUS = 256 / (2 * np.pi)
STACK = api.WarpStack([api.Bend(-RADIUS), api.Spherify(30, (0, 64, 0), range=20)])
NEWCOMER = api.Viewer((20.5, -63.5), 9)
#: Logic places and their alphas: near, over the seam overhead, on the dome, and up a tower.
PLACES = {
    (0, 12, 0): 0,
    (20, 12, 0): 255,
    (-20, 12, 0): 120,
    (8, 124, 0): 0,
    (8, -125, 0): 0,
    (8, -105, 0): 255,
    (-20, -120, 0): 120,
    (-20, 120, 0): 120,
    (6, 60, 0): 0,
    (-8, 60, 0): 255,
    (-20, -30, 14): 120,
}
#: By the x of their middle, where each has a viewer, and another 24 m south.
OTHERS = {
    400: api.WarpStack([api.Spherify(20, (400, 0, 0))]),
    800: api.WarpStack([api.Torus(30, 14, (800, 0, 0))]),
}
#: From that middle.
OTHER_PLACES = {(0, 0, 0): 0, (14, 10, 0): 255, (0, -24, 0): 0, (-20, -24, 0): 255}


def sheet(corner, across, along, steps):
    """The corners of triangles that cover a parallelogram."""
    quad = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    shares = (np.argwhere(np.ones(steps))[:, None] + quad).reshape(-1, 2) / steps
    return corner + shares @ [across, along]


@pytest.fixture(scope="module")
def drawn(godot, xvfb, tmp_path_factory):
    project = tmp_path_factory.mktemp("overlay")
    sight = api.Sight(
        viewers=(api.Viewer((0, 12), 9), api.Viewer((8, 127), 12), api.Viewer((6, 60), 6)),
        explored=api.trail([(-20, -128, 0), (-20, 128, 0)], width=12),
    )
    terrain = api.Heightfield.from_samples(np.zeros((257, 65)), origin=(-32, -128))
    zones = [api.ZoneSource("Ring", STACK, terrain, sight=sight)]
    ground = sheet((-32, -128, 0), (64, 0, 0), (0, 256, 0), (32, 128))
    tower = sheet((-23, -30, 0), (6, 0, 0), (0, 0, 18), (1, 1))
    triangles = [STACK.warp(ground), STACK.warp(tower)]
    targets = STACK.warp([(0, 12, 0), (0, 128, 0), (0, 60, 0), (-20, -30, 14)])
    views = [[(0, 0, 25), target] for target in targets]
    for x, stack in OTHERS.items():
        terrain = api.Heightfield.from_samples(np.zeros((65, 65)), origin=(x - 32, -32))
        sight = api.Sight(viewers=(api.Viewer((x, 0), 7), api.Viewer((x, -24), 7)))
        zones.append(api.ZoneSource(f"At {x}", stack, terrain, sight=sight))
        triangles.append(stack.warp(sheet((x - 32, -32, 0), (64, 0, 0), (0, 64, 0), (32, 32))))
        places = np.add(list(OTHER_PLACES), (x, 0, 0))
        views += zip(stack.warp(places + np.array([0, 1, 20])), stack.warp(places), strict=True)
    settings = {"fog_cell": 1, "far_triangles": 0, "lod_count": 1}
    api.build(api.Level(tuple(zones)), project / "world", only=["chunks", "fog"], **settings)
    found = run_checks(
        [*xvfb, godot],
        project,
        Path(__file__).with_name("fog_frames.gd"),
        triangles=to_godot(np.concatenate(triangles)),
        points=to_godot(STACK.warp(list(PLACES))),
        views=to_godot(views),
        newcomer=viewer_records([NEWCOMER])[0],
    )
    return found | {"fog": api.open_world(project / "world").zones[0].fog}


def test_pixels_have_the_alpha_of_their_logic_place(drawn):
    checked = set()
    for view in drawn["views"][:4]:
        pixels = picture(view["frame"]).astype(int)
        for (place, alpha), (x, y) in zip(PLACES.items(), view["spots"], strict=True):
            if 0 <= x < pixels.shape[1] and 0 <= y < pixels.shape[0]:
                assert pixels[int(y), int(x)] == pytest.approx([255 - alpha] * 3, abs=2), place
                checked.add(place)
    assert checked == set(PLACES)


def test_a_planet_and_a_torus_have_each_their_own_fog(drawn):
    middles = [picture(view["frame"])[120, 160] for view in drawn["views"][4:]]
    expected = [[255 - alpha] * 3 for alpha in OTHER_PLACES.values()] * 2
    assert middles == pytest.approx(np.array(expected), abs=2)


def test_the_sky_is_clear(drawn):
    pixels = picture(drawn["views"][1]["frame"])
    assert pixels[[0, -1], 160].tolist() == [[0, 0, 255]] * 2


def test_the_texture_rests_at_pythons_blurred_alpha(drawn):
    fog = drawn["fog"]
    later = fog_alpha(fog.states_for([*fog.viewers, NEWCOMER]), fog.blurs, (False, True))
    for name, expected in (("start", fog.alpha), ("end", later)):
        alpha = unpacked(drawn[name], np.uint8, 256, 64, 4)[::-1, :, 3].astype(int)
        assert np.abs(alpha - expected).max() <= 2
        assert np.mean(alpha == expected) > 0.85
    assert drawn["uv"] == pytest.approx([52.5 / 64, 1 - 64.5 / 256])


def test_it_fades_evenly_in_a_games_own_shader(drawn):
    assert drawn["fade"] == pytest.approx([204, 153, 102, 51, 0, 0], abs=1)
