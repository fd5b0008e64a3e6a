"""Fog in an export: its files, its mapping, and when it is kept."""

import json
from dataclasses import replace

import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.pipeline.inspection import summarise

LOOP = 45.0
SIGHT = api.Sight(
    (api.Viewer((np.float32(10.5), 2.5), 9),),
    (api.Obstacle.wall([(14.5, -20), (14.5, 20)]),),
    api.trail([(25, 20, 0), (25, 30, 0)], 3),
)


def build(folder, sight=SIGHT, only=("fog",), height=0.0, **settings):
    terrain = api.Heightfield.from_samples(np.full((46, 34), height))
    stack = api.WarpStack([api.Bend(LOOP / (2 * np.pi), centre=(16, LOOP / 2, 0))])
    level = api.Level((api.ZoneSource("Ring", stack, terrain, sight=sight),))
    settings = {"chunk_size": 32, "far_triangles": 0, "lod_count": 1, "tolerance": 0.5} | settings
    notes = api.build(level, folder, only=only, **settings).notes
    return api.open_world(folder).zones[0], notes


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    return folder, build(folder, threads=1)[0]


def test_states_wrap_round_the_loop_and_stop_at_the_wall(ring):
    folder, zone = ring
    places = [(10, 42), (10, 42 - LOOP), (18, 2), (25, 25), (10, 22), (-1, 2), (np.nan, 0)]
    assert zone.fog.state_at(places).tolist() == [2, 2, 0, 1, 0, 0, 0]
    assert zone.fog.viewers == SIGHT.viewers
    assert api.verify(folder) == []
    assert summarise(api.open_world(folder))["zones"][0]["fog"]["viewers"] == 1


def test_another_decoder_finds_the_alpha_through_the_mapping(ring):
    folder, zone = ring
    image = pytest.importorskip("PIL.Image")
    record = json.loads((folder / "world.json").read_text())["zones"][0]["fog"]
    with image.open(folder / record["alpha"]["file"]) as opened:
        pixels = np.asarray(opened)
    assert np.array_equal(pixels[::-1], zone.fog.alpha)
    for place, low, high in (((9, 2), 0, 20), ((25, 25), 121, 220), ((4, 22), 255, 255)):
        u, v = np.array(record["uv"]) @ (*place, 1)
        assert low <= pixels[int((1 - v) * len(pixels)), int(u * pixels.shape[1])] <= high
    for chunk, rectangle in zip(zone.chunks, zone.fog.chunk_uv, strict=True):
        corners = np.column_stack([chunk.logic_bounds[:, :2], [1, 1]])
        assert corners @ zone.fog.uv.T == pytest.approx(rectangle, abs=1e-4)


def test_the_bytes_do_not_depend_on_threads(ring, tmp_path):
    fog, other = ring[1].fog, build(tmp_path, threads=3)[0].fog
    assert fog.path.read_bytes() == other.path.read_bytes()
    assert fog.alpha_path.read_bytes() == other.alpha_path.read_bytes()


def test_a_level_without_marks_is_all_hidden_and_ready_for_viewers(tmp_path):
    fog = build(tmp_path, None, height=1.25)[0].fog
    assert (fog.alpha == 255).all()
    assert (fog.heights == 1.25).all()
    assert (fog.states_for([api.Viewer((5, 5), np.inf)]) == 2).all()


@pytest.mark.parametrize(
    "change",
    [
        {"height": 0.5},
        {"sight": replace(SIGHT, viewers=(api.Viewer((10.5, 2.5), 8),))},
        {"sight": replace(SIGHT, obstacles=(api.Obstacle.wall([(1, 1), (2, 2)]),))},
        {"sight": replace(SIGHT, explored=None)},
    ],
)
def test_fog_is_kept_until_the_ground_or_a_mark_changes(tmp_path, change):
    made = build(tmp_path)[0].fog.states
    zone, _ = build(tmp_path, only=["chunks"], tolerance=0.4, chunk_size=16)
    assert np.array_equal(zone.fog.states, made)
    assert len(zone.fog.chunk_uv) == 9
    zone, notes = build(tmp_path, only=["chunks"], **change)
    assert zone.fog is None
    assert any("Removed the fog" in note for note in notes)
    assert not list(tmp_path.rglob("*fog*"))


def test_verify_finds_damage_and_viewers_that_do_not_match(tmp_path):
    zone, notes = build(tmp_path, replace(SIGHT, viewers=(api.Viewer((-300, 0), 5),)))
    assert "Viewers off the map: 1, the first at (-300, 0)." in notes
    zone.fog.viewers, zone.fog.blurs = SIGHT.viewers, 1
    assert len(zone.fog.problems()) == 2
    zone.fog.path.write_bytes(zone.fog.path.read_bytes()[:-3] + b"odd")
    with pytest.raises(api.FormatError, match="checksum"):
        api.open_world(tmp_path).zones[0].fog.problems()
