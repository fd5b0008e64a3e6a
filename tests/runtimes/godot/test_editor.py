"""The plugin in the real editor, and navigation."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.godot import from_godot, install_godot, run_checks, run_godot, to_godot, unpacked
from support.packaged import ROOT

from curved_world_addon import api
from curved_world_addon.cli import main

HERE = Path(__file__).parent
SCENE = """\
[gd_scene format=3]
[ext_resource type="Script" path="res://editor.gd" id="checks"]
[ext_resource type="Script" path="res://addons/curved_world/world.gd" id="world"]
[node name="Level" type="Node3D"]
script = ExtResource("checks")
[node name="World" type="Node3D" parent="."]
script = ExtResource("world")
[node name="Chest" type="Node3D" parent="World"]
"""
OPTIONS = "--chunk-size", "32", "--only", "chunks", "--height-range", "0", "655.35"


@pytest.fixture(scope="module")
def session(godot, tmp_path_factory):
    """What editor.gd found, while the command line built twice into the open project."""
    project = tmp_path_factory.mktemp("editor")
    levels = np.zeros((65, 65), "<u2")
    levels.tofile(project / "flat.r16")
    levels[-10:-6, 6:10] = 200  # in the south-west chunk
    levels.tofile(project / "sculpted.r16")
    common = ["--out", str(project / "world"), *OPTIONS]
    builds = {
        name: ["build", str(project / source), kernel, "100", *common]
        for name, source, kernel in (
            ("first", "flat.r16", "--bend"),
            ("sculpted", "sculpted.r16", "--bend"),
            ("planet", "sculpted.r16", "--spherify"),
        )
    }
    assert main(builds["first"]) == 0
    install_godot(project)
    (project / "build.py").write_text(
        f"import sys; sys.path.insert(0, {ascii(str(ROOT))})\n"
        f"from curved_world_addon.cli import main; main({ascii(builds)}[sys.argv[1]])"
    )
    (project / "build.json").write_text(json.dumps([sys.executable, str(project / "build.py")]))
    shutil.copy(HERE / "editor.gd", project)
    (project / "level.tscn").write_text(SCENE)
    output = run_godot([godot, "--headless"], project, "--editor", "level.tscn")
    return json.loads((project / "results.json").read_bytes()) | {"output": output}


def test_the_level_shows_flat_or_curved_round_the_editors_camera(session):
    assert session["follows_camera"]
    assert session["curved"] == [False, True]
    errors = [line for line in session["output"].splitlines() if "ERROR" in line]
    assert [line for line in errors if "absent" not in line] == []


def test_a_build_reloads_only_the_chunks_that_changed(session):
    reloaded = [index for index, (_, mesh, _) in session["changed"].items() if mesh]
    assert "(0, 0)" in reloaded
    assert "(1, 1)" not in reloaded
    for file, mesh, material in session["changed"].values():
        assert mesh == file
        assert file or not material
    assert session["height"] == pytest.approx(2, abs=0.01)


def test_a_build_with_other_kernels_needs_no_restart(session):
    assert session["error"] == ""
    [expected] = api.WarpStack([api.Spherify(100, (32, 32, 0))]).warp([(60, 32, 0)])
    assert from_godot(session["warped"]) == pytest.approx(expected, abs=1e-3)


def test_the_designers_nodes_stay_and_are_all_that_is_saved(session):
    assert session["saved"] == ["Level", "World", "Chest"]


def test_the_scene_dock_warns_of_a_moved_world_and_a_missing_export(session):
    assert session["warnings"] == []
    moved, missing, left_out = session["faults"]
    assert "origin" in moved
    assert "absent/world.json" in missing
    assert "set Folder to res://world" in left_out


def test_navigation_leads_round_a_prop_and_over_the_seam(godot, demo, tmp_path):
    project = shutil.copytree(demo, tmp_path / "game")
    trips = np.array([[(0.55, 12, 0), (0.55, 20, 0)], [(0, 506, 0), (0, 518, 0)]])
    found = run_checks(
        [godot, "--headless"], project, HERE / "navigation.gd", trips=to_godot(trips)
    )
    round_barrel, over_seam = paths = [from_godot(unpacked(p, "<f4", -1, 3)) for p in found]
    for path, ends in zip(paths, trips, strict=True):
        assert np.abs(path[[0, -1]] - ends).max() < 0.6
    assert abs(np.interp(16, round_barrel[:, 1], round_barrel[:, 0]) - 0.55) > 0.52 + 0.3
    assert np.abs(over_seam[:, 0]).max() < 0.6
