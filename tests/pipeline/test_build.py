import numpy as np
import pytest
from support.exports import contents, level_of, small_export
from support.terrains import hills

from curved_world_addon import api


def test_the_thread_count_does_not_change_a_byte(tmp_path):
    one, three = (
        contents(small_export(tmp_path / str(n), 130, threads=n, only=["pvs"], spherify=300))
        for n in (1, 3)
    )
    assert "terrain/visibility.pvs" in one
    assert one == three


def test_a_sculpt_changes_only_the_chunks_round_it(tmp_path):
    heights, exports = hills(257), []
    for _ in range(2):
        api.build(level_of(heights), tmp_path, only=["chunks"], chunk_size=64, bend=200)
        exports.append(contents(tmp_path))
        heights[30:33, 30:33] -= 40
    changed = {name for name, data in exports[0].items() if exports[1][name] != data}
    near = {f"terrain/chunks/x{x}_y{y}.chunk" for x in (0, 1) for y in (0, 1)}
    assert "terrain/chunks/x0_y0.chunk" in changed
    assert changed <= near | {"world.json", "terrain/terrain.far"}


def test_a_stage_left_out_is_kept_only_while_it_fits(tmp_path):
    whole = contents(small_export(tmp_path, only=["pvs"]))
    assert contents(small_export(tmp_path)) == whole
    result = api.build(level_of(hills(65)), tmp_path, only=["chunks"], chunk_size=32, bend=-90)
    assert "Removed the pvs" in result.notes[0]
    assert api.open_world(tmp_path).zones[0].pvs is None
    assert not list(tmp_path.rglob("*.pvs"))


def test_progress_only_rises_and_ends_at_one(tmp_path):
    class Listener(api.Reporter):
        def progress(self, stage, share):
            shares.append(share)

    shares = []
    zones = tuple(level_of(hills(65), name=name).zones[0] for name in "ab")
    api.build(api.Level(zones), tmp_path, only=["pvs"], reporter=Listener(), chunk_size=16)
    assert len(shares) > 10
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == pytest.approx(1)


def test_a_following_zone_has_no_pvs(tmp_path):
    terrain, following = (
        api.Heightfield.from_samples(hills(65)),
        api.Following(90, 60, (True, True)),
    )
    zone = api.ZoneSource("Run", api.WarpStack([api.Spherify(200)]), terrain, following)
    api.build(api.Level((zone,)), tmp_path, only=["pvs"], chunk_size=32)
    [read] = api.open_world(tmp_path).zones
    assert (read.pvs, read.following, read.wraps) == (None, following, (True, True))
    assert api.verify(tmp_path) == []


def test_a_kernel_from_a_flag_replaces_only_its_own_kind(tmp_path):
    dome, planet = api.Spherify(50, (9, 9, 0), range=8), api.Spherify(900)
    level = level_of(np.full((21, 41), 7.2), dome, planet, api.Bend(5))
    api.build(level, tmp_path, only=["chunks"], bend=70)
    assert api.open_world(tmp_path).zones[0].stack.kernels == (
        dome,
        api.Bend(70, (20, 10, 7)),
        planet,
    )
