"""Following zones keep promises 2 and 3 wherever the player stands."""

from dataclasses import replace

import numpy as np
import pytest
from support.meshes import chessboard, leaks, meshed, worst_error
from support.terrains import hills

from curved_world_addon.errors import InputError
from curved_world_addon.level import Following
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.terrain.roaming import centred_on
from curved_world_addon.warp.kernels import Bend, Spherify, Torus

STACKS = {
    "runner": [Bend(900, start=15, side="forward")],
    "sideways": [Bend(-900, roll=np.pi / 2)],
    "planet": [Spherify(500)],
    "bowl with a dome": [Spherify(-500), Spherify(60, (50, 40, 0), range=30)],
    "torus": [Torus(900, 300)],
}


@pytest.mark.parametrize("name", STACKS)
@pytest.mark.parametrize("spacing", [1, 16])
def test_any_player_position_and_any_looser_radius(name, spacing):
    heights = hills(97, relief=12, wavelength=150)[::spacing, ::spacing]
    terrain = Heightfield.from_samples(heights, (spacing, spacing))
    following = Following(140, 130)
    zone, chunks = meshed(terrain, STACKS[name], following, chunk_size=max(32 // spacing, 4))
    errors = []
    for x, y, radius in ((0, 0, 130), (96, 30, 130), (41, 47, 130), (20, 90, 260)):
        placed = replace(zone, stack=centred_on(zone.stack, x, y, radius))
        errors += [worst_error(placed, lod, 2) / lod.tolerance for c in chunks for lod in c.lods]
        assert leaks(placed, chunks, chessboard(chunks, 0, 4), count=2000) == 0
    assert 0.3 < max(errors) <= 1


def test_a_following_zone_wraps_at_any_size():
    zone, _ = meshed(hills(40, 50), [Spherify(500)], Following(100, 200, (True, False)))
    assert zone.terrain.wraps == (True, False)


def test_a_narrow_track_may_swing_tighter_than_its_draw_distance():
    zone, _ = meshed(np.zeros((300, 9)), [Bend(400, roll=np.pi / 2)], Following(300, 50))
    assert not zone.terrain.holes.any()


@pytest.mark.parametrize(
    ("kernel", "following", "cause"),
    [
        (Bend(-900), Following(100, 20), "folds .* at its tightest radius. A radius of -3"),
        (Spherify(900), Following(200, 50, (True, True)), "at most 157 m"),
        (Bend(900), Following(0, 50), "above 0"),
    ],
)
def test_the_tightest_radius_is_checked(kernel, following, cause):
    with pytest.raises(InputError, match=cause):
        meshed(np.full((9, 9), 30.0), [kernel], following)
