"""The project that `demo --engine godot` leaves: played, opened in the editor, and exported."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.godot import from_godot, run_checks, run_godot, unpacked

from curved_world_addon import api

SPRINT_STEP = 24 / 60
#: The narrowest filter, under which the plugin must pack the runtime too.
PRESET = """\
[preset.0]
name="Game"
platform="Linux"
runnable=true
export_filter="scenes"
export_files=PackedStringArray("res://demo/main.tscn")
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/embed_pck=false
"""


@pytest.fixture
def project(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "game")


def test_a_runner_goes_round_the_ring_with_no_jump(godot, project):
    command = [godot, "--headless", "--fixed-fps", "60"]
    run = run_checks(command, project, Path(__file__).with_name("demo_run.gd"))
    assert (run["error"], run["laps"]) == ("", [1024])
    player, camera, facing = from_godot(unpacked(run["track"], "<f4", -1, 3, 3)).swapaxes(0, 1)
    zone = api.open_world(project / "world").zones[0]

    assert np.linalg.norm(player[-1] - player[0]) < 1.5
    assert len(player) < 1.15 * 1024 / SPRINT_STEP  # never held up for long
    on_map = np.c_[player[:, 0], (player[:, 1] + 512) % 1024 - 512]
    assert np.abs(player[:, 2] - zone.height_at(on_map)).max() < 0.15
    assert run["met"] == [16]  # the barrel, which turned the runner aside
    assert player[-1, 0] < -0.2

    # It is drawn at the end of its arm, up to a tick late.
    behind = zone.stack.warp(player + (0, -4.9, 1.8))
    assert np.linalg.norm(camera - behind, axis=1).max() < 2.5 * SPRINT_STEP
    assert np.linalg.norm(np.diff(camera, axis=0), axis=1).max() < 1.3 * SPRINT_STEP
    assert np.linalg.norm(np.diff(facing, axis=0), axis=1).max() < 0.02
    seam = np.abs(np.diff(player[:, 1])).argmax()
    assert np.abs(np.diff(camera[seam - 5 : seam + 6], 2, axis=0)).max() < 0.02

    has_textures, shaders_at_first, shaders_at_last = run["prepared"]
    assert has_textures
    assert shaders_at_first == shaders_at_last
    assert run["reloaded"] == [True, 16]
    assert run["jumped"] == pytest.approx(8**2 / 2 / 22, abs=0.2)
    assert run["switched"] == [False, False, True, True]


def test_the_exported_game_holds_its_level(godot, project, tmp_path):
    (project / "export_presets.cfg").write_text(PRESET)
    pack, script = tmp_path / "game.pck", Path(__file__).with_name("demo_packed.gd")
    output = run_godot([godot, "--headless"], project, "--export-pack", "Game", pack)
    arguments = "--main-pack", pack, "--fixed-fps", "60", "--script", script
    output += run_godot([godot, "--headless"], tmp_path, *arguments)
    assert "ERROR" not in output, output
    assert "16 chunks, on the floor: true" in output
