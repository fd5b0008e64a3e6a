"""The view cells and bits that the real Godot finds, against Python's."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.godot import run_checks, to_godot
from support.godot_worlds import add_export
from support.props import at, cube
from support.sculpts import box, sculpt
from support.terrains import hills, looped
from support.visible import rewrite, set_bits, source_of

from curved_world_addon import api
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.visibility.fog.marks import Sight, disc

BAKE = {"only": ["pvs"], "lod_count": 2, "lod_distance": 16.0, "near_window": 48.0}
TOURS = ("turned", "loop", "caves", "walkable")


def sources():
    holes = np.zeros((50, 90), bool)
    holes[10:24, 30:50] = True
    turned = api.Heightfield.from_samples(hills(91, 51), (1.0, 1.5), (-20, 7), 0.4, holes)
    house = Prop("house", (cube((14, 14, 9)),)), at((10, 60, -3), (40, 70, 0))
    ring = api.Bend(-200 / 2 / np.pi, (0, 100, 0))
    return {
        "turned": (source_of(turned, api.Bend(300), placements=[house]), {"camera_reach": 4.0}),
        "loop": (
            source_of(looped(hills(25, 201, relief=5), (False, True)), ring),
            {"camera_reach": 4.0, "view_cell": 8.0},
        ),
        "caves": (source_of(join([sculpt(12, 44), box((5, 5, 40), (30, 30, 41))])), {}),
        "walkable": (source_of(hills(49), sight=Sight(walkable=disc(9) + (20, 20, 0))), {}),
    }


def pairs_in(zone, rng, count=36):
    """Logic cameras and players: high and low, near and apart, on the map and off it."""
    grid = zone.layout.grid
    cells = rng.uniform(-0.03, 1.03, (count, 2)) * grid.cells
    if zone.wraps[1]:
        cells[:12, 1] = rng.uniform(-2, 2, 12)
    xy = grid.to_logic(cells)
    ground = np.nan_to_num(zone.height_at(grid.to_logic(cells % grid.cells)))
    eyes = np.c_[xy, ground + rng.uniform(-1, 5, count)]
    if zone.is_freeform:
        eyes[::2, 2] = rng.uniform(-15, 15, count // 2)  # under the roof
    return np.stack([eyes, eyes + rng.uniform(-4, 4, (count, 3))], axis=1)


def nodes_of(zone, rng):
    """(side, column, row) of some nodes at each level."""
    return [
        (window.node_cells, *node)
        for window in zone.pvs.view.windows
        for node in rng.integers(window.counts, size=(40, 2)).tolist()
    ]


def placed(zone, pairs):
    return to_godot(np.stack([zone.stack.warp(pairs[:, 0]), pairs[:, 1]], axis=1))


def edit_header(**values):
    def change(sections):
        sections[b"HEAD", 0] = json.dumps(json.loads(sections[b"HEAD", 0]) | values).encode()

    return change


def cut_cells(sections):
    sections.update({key: data[:-1] for key, data in sections.items() if key[0] == b"CELL"})


@pytest.fixture(scope="module")
def found(godot, tmp_path_factory):
    project, rng = tmp_path_factory.mktemp("pvs"), np.random.default_rng(3)
    zones, tours = {}, {}
    for name, (source, settings) in sources().items():
        zone, world = add_export(project, name, source, **BAKE, **settings)
        for kind in ("chunks", "props", "far", "nodes"):  # so that a misread bit shows
            rewrite(zone, set_bits(kind, 0.4))
        zone = api.open_world(project / name).zones[0]
        zones[name] = zone, pairs_in(zone, rng)
        tours[name] = {
            "world": world,
            "pairs": placed(*zones[name]),
            "chunks": zone.layout.chunk_counts,
            "far": list(zone.far.keys if zone.far else []),
            "nodes": nodes_of(zone, rng),
        }
    zone, world = add_export(project, "world", source_of(hills(97, 49), api.Bend(300)), **BAKE)
    eyes = np.array([[x, 20, zone.height_at([[x, 20]])[0] + 2] for x in (33, 46)])
    pair, away = placed(zone, np.stack([eyes, eyes], axis=1))
    refusals = {}
    for name, change in {
        "short": cut_cells,
        "other": edit_header(cells=[9, 9]),
        "windows": edit_header(record_bytes=0),
        "header": edit_header(size="wide"),
    }.items():
        small = replace(source_of(hills(17)), name="Small")
        zone, refusals[name] = add_export(project, name, small, only=["pvs"], lod_count=1)
        rewrite(zone, change)
    results = run_checks(
        [godot, "--headless"],
        project,
        Path(__file__).with_name("pvs.gd"),
        tours=tours,
        switches={"world": world, "pair": pair, "away": away},
        refusals=refusals,
    )
    return results, zones, tours


@pytest.mark.parametrize("name", TOURS)
def test_view_cells_and_bits_are_pythons(found, name):
    results, zones, tours = found
    zone, pairs = zones[name]
    pvs, cells = zone.pvs, []
    for (eye, player), answer in zip(pairs, results[name], strict=True):
        cell = pvs.view_cell_at(eye, player)
        cells.append(None if cell is None else cell.tolist())
        assert answer.pop("cell") == cells[-1], eye
        if cell is None:
            assert not any(map(any, answer.values()))
            continue
        far = pvs.hidden_far_nodes(cell)
        nodes = {window.node_cells: (window, bits) for window, bits in pvs.hidden_nodes(cell)}
        assert answer == {
            "chunks": pvs.hidden_chunks(cell).ravel().tolist(),
            "props": pvs.hidden_props(cell).ravel().tolist(),
            "far": [key in far for key in tours[name]["far"]],
            "nodes": [
                nodes[side][0].read(nodes[side][1], cell, np.array(x), np.array(y))
                for side, x, y in tours[name]["nodes"]
            ],
        }
    assert 4 < cells.count(None) < len(cells) - 4
    if name == "caves":
        assert {cell[2] for cell in cells if cell} >= {0, 1}
    if pvs.view.camera_reach:
        alone = [pvs.view_cell_at(eye) for eye in pairs[:, 0]]
        assert any(a and a != b.tolist() for a, b in zip(cells, alone, strict=True))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("radius", "warp is not"),
        ("flat", "warp is not"),
        ("unused", "use_pvs"),
        ("window", "window"),
        ("orthogonal", "one point"),
        ("offset", "too high"),
        ("jump 0", "tolerances"),
        ("jump 1", "tolerances"),
    ],
)
def test_it_turns_off_says_why_and_comes_back(found, change, words):
    reason, is_on, is_back = found[0]["switches"][change]
    assert words in reason
    assert (is_on, is_back) == (False, True)


def test_nothing_is_hidden_until_it_is_read(found):
    assert found[0]["switches"]["unread"] == ["The PVS is being read.", False]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("short", "wrong size"),
        ("other", "another terrain"),
        ("windows", "do not fit"),
        ("header", "lacks a value"),
    ],
)
def test_a_damaged_file_is_refused(found, name, words):
    assert "visibility.pvs is damaged" in found[0]["refusals"][name]
    assert words in found[0]["refusals"][name]
