"""The view cells and the bits that C# finds, against Python's."""

import json
import shutil

import numpy as np
import pytest
from support.dotnet import harness
from support.props import at, cube
from support.sculpts import box, sculpt
from support.terrains import hills, looped
from support.unity_exports import swapped
from support.visible import rewrite, set_bits, source_of

from curved_world_addon import api
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.freeform.source import join

pytestmark = pytest.mark.once
BAKE = {"only": ["pvs"], "chunk_size": 16, "lod_count": 2, "near_window": 48.0}


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """Their bits are random, so that a misread one shows."""
    land = hills(83, 41)
    land[20:30, 40:55] = np.nan
    land = api.Heightfield.from_samples(land, (1.25, 1.0), (9, -30), -0.7)
    barn = Prop("barn", (cube((12, 12, 20)),)), at((40, -40, -9))
    ring = looped(hills(21, 171, relief=4), (False, True))
    sources = {
        "land": source_of(land, api.Bend(400), placements=[barn]),
        "loop": source_of(ring, api.Bend(-85 / np.pi, (0, 85, 0))),
        "roofed": source_of(join([sculpt(10, 40), box((4, 4, 40), (32, 32, 41))])),
    }
    found = {}
    for name, source in sources.items():
        folder = tmp_path_factory.mktemp(name)
        api.build(api.Level((source,)), folder, **BAKE, camera_reach=4.0, view_cell=4.0)
        for kind in ("chunks", "props", "far", "nodes"):
            rewrite(api.open_world(folder).zones[0], set_bits(kind, 0.2))
        found[name] = folder, api.open_world(folder).zones[0]
    return found


def standing(zone, cells):
    xy = zone.layout.grid.to_logic(np.array(cells, float))
    return np.c_[xy, zone.height_at(xy) + 1]


@pytest.mark.parametrize("name", ["land", "loop", "roofed"])
def test_view_cells_and_bits_are_pythons(dotnet, worlds, name):
    (folder, zone), rng = worlds[name], np.random.default_rng(5)
    pvs, grid = zone.pvs, zone.layout.grid
    places = rng.uniform(-0.04, 1.04, (60, 2)) * grid.cells
    eyes = np.nan_to_num(standing(zone, places % grid.cells))
    eyes[:, :2] = grid.to_logic(places)
    eyes[:, 2] += rng.uniform(-2, 4, 60)
    if zone.is_freeform:
        eyes[::2, 2] = rng.uniform(-12, 12, 30)
    feet = places + rng.uniform(-4, 4, places.shape)
    feet = np.where(zone.wraps, feet, feet.clip(0.1, np.subtract(grid.cells, 0.1)))
    players = grid.points(feet, eyes[:, 2])
    far = list(zone.far.keys if zone.far else [])
    nodes = [
        (window.node_cells, *square)
        for window in pvs.view.windows
        for square in rng.integers(window.counts, size=(25, 2)).tolist()
    ]
    pairs = swapped(np.stack([zone.stack.warp(eyes), players], axis=1))
    answers = harness(dotnet)("Pvs.Tour", folder=folder, pairs=pairs, far=far, nodes=nodes)
    cells = [answer.pop("cell") for answer in answers]
    assert 5 < cells.count(None) < 55
    assert len({cell[2] for cell in cells if cell}) > zone.is_freeform
    for eye, player, cell, answer in zip(eyes, players, cells, answers, strict=True):
        expected, why_off = pvs.view_cell_at(eye, player), answer.pop("off")
        if expected is None:
            assert cell is None
            assert not any(any(bits) for bits in answer.values())
            continue
        assert cell == expected.tolist(), why_off
        windows = {own.node_cells: (own, bits) for own, bits in pvs.hidden_nodes(expected)}
        hidden_far = pvs.hidden_far_nodes(expected)
        assert answer["chunks"] == answer["culled"] == pvs.hidden_chunks(expected).ravel().tolist()
        assert answer["props"] == pvs.hidden_props(expected).ravel().tolist()
        assert answer["far"] == [key in hidden_far for key in far]
        for (side, *square), bit in zip(nodes, answer["nodes"], strict=True):
            window, bits = windows[side]
            assert bit == window.read(bits, expected, *np.array(square))


def test_patches_under_hidden_chunks_and_nodes_are_culled(dotnet, worlds):
    folder, zone = worlds["loop"]
    checked = 0
    for player in standing(zone, [(9, row) for row in (1, 50, 90, 168)]):
        given = {"players": swapped([player]), "points": [], "window": 64}
        found = harness(dotnet)("Patches.Select", folder=folder, **given)
        cell = zone.pvs.view_cell_at(player)
        corners = found["all"][0].reshape(-1, 96, 3)[..., ::2]
        first, sizes = corners.min(axis=1).astype(int), np.ptp(corners[..., 0], axis=1)
        hidden = zone.pvs.hidden_chunks(cell)[first[:, 1] // 16, first[:, 0] // 16]
        for window, bits in zone.pvs.hidden_nodes(cell):
            side = window.node_cells
            hidden |= (sizes <= side) & window.read(bits, cell, *(first // side).T)
        assert np.array_equal(found["seen"][0].reshape(-1, 96, 3)[..., ::2], corners[~hidden])
        checked += 0 < hidden.mean() < 1
    assert checked


def test_it_turns_off_says_why_and_comes_back(dotnet, worlds):
    folder, zone = worlds["land"]
    player = swapped(standing(zone, [(60, 8)]))[0]
    found = harness(dotnet)("Pvs.Switches", folder=folder, player=player)
    words = {"unread": "being read", "flat": "warp", "unused": "off", "window": "window"}
    for change, word in (words | {"high": "too high"}).items():
        assert word in found[change][0]
        assert found[change][1] is None


def test_look_ups_allocate_nothing(dotnet, worlds):
    folder, zone = worlds["land"]
    players = swapped(standing(zone, [(62, 10), (57, 10)]))
    found = harness(dotnet)("Pvs.Time", folder=folder, players=players, count=100)
    assert found["hidden"]
    assert found["views"] > 20
    assert found["find"]["bytes"] == found["bits"]["bytes"] == 0


def test_a_pvs_of_another_warp_is_refused(dotnet, worlds, tmp_path):
    def bend_further(sections):
        head = json.loads(sections[b"HEAD", 0])
        head["kernels"][0]["radius"] += 1
        sections[b"HEAD", 0] = json.dumps(head).encode()

    folder = shutil.copytree(worlds["land"][0], tmp_path / "land")
    rewrite(api.open_world(folder).zones[0], bend_further)
    found = harness(dotnet)("Streaming.Failures", folder=folder, threads=1)
    assert "visibility.pvs is damaged: it was baked for another warp" in found["Error"]
