import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.cli import main
from curved_world_addon.runtimes import installing
from curved_world_addon.runtimes.godot_project import with_plugin
from curved_world_addon.runtimes.godot_warp import printed_files

SOURCE = Path(installing.__file__).parent / "godot/addons/curved_world"
PLUGIN = '"res://addons/curved_world/plugin.cfg"'
SETTINGS = '; mine\nconfig_version=5\n\n[application]\n\nconfig/name="山"\n'


def build(folder, *kernels):
    terrain = api.Heightfield.from_samples(np.zeros((9, 9)))
    level = api.Level((api.ZoneSource("Flat", api.WarpStack(kernels), terrain),))
    return api.build(level, folder, only=["chunks"])


def stamps(folder):
    return {p: (p.stat().st_ino, p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def printed(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("zone_*")}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my 游戏"
    build(folder / "world", api.Bend(100))
    (folder / "project.godot").write_bytes(SETTINGS.encode())
    return folder


@pytest.fixture
def addon(project):
    return project / "addons/curved_world"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "\n[editor_plugins]\n\nenabled=PackedStringArray(OURS)\n"),
        (
            "[editor_plugins]\nenabled=PackedStringArray()",
            "[editor_plugins]\nenabled=PackedStringArray(OURS)",
        ),
        (
            '[editor_plugins]\nenabled=PackedStringArray("a (b)", "c\\"")\n[z]\n',
            '[editor_plugins]\nenabled=PackedStringArray("a (b)", "c\\"", OURS)\n[z]\n',
        ),
        (
            "[editor_plugins]\n[z]\nenabled=[]\n",
            "[editor_plugins]\n\nenabled=PackedStringArray(OURS)\n[z]\nenabled=[]\n",
        ),
    ],
)
def test_the_plugin_is_enabled_once_and_nothing_else_changes(before, after, newline):
    before, after = (
        (SETTINGS + text).replace("OURS", PLUGIN).replace("\n", newline).encode()
        for text in (before, after)
    )
    assert with_plugin(before) == after
    assert with_plugin(after) == after


def test_the_command_installs_and_a_second_run_touches_nothing(project, addon, capsys):
    world = str(project / "world")
    assert main(["install", "--engine", "godot", "--project", str(project), "--world", world]) == 0
    assert (addon / "world.gd").read_bytes() == (SOURCE / "world.gd").read_bytes()
    assert (project / "world/.gdignore").is_file()
    assert printed(addon / "printed") == printed_files(project / "world")
    assert (project / "project.godot").read_bytes() == with_plugin(SETTINGS.encode())
    assert not (project / "demo").exists()
    before = stamps(project)
    assert main(["install", "--world", world]) == 0
    assert "up to date" in capsys.readouterr().out
    assert stamps(project) == before


def test_an_update_removes_only_what_an_older_runtime_wrote(project, addon):
    api.install(project / "world")
    receipt = json.loads((addon / "installed.json").read_bytes())
    receipt["files"].append("old/gone.gd")
    receipt["version"] = "0.0.1"
    (addon / "installed.json").write_text(json.dumps(receipt))
    (addon / "old").mkdir()
    for name in ("old/gone.gd", "old/gone.gd.uid", "world.gd.uid", "my_map.tres", "world.gd"):
        (addon / name).write_text("text")
    assert "version 0.0.1" in build(project / "world", api.Bend(100)).notes[-1]
    assert (addon / "world.gd").read_text() == "text"  # a build only prints
    api.install(project / "world")
    assert not (addon / "old").exists()
    assert (addon / "world.gd.uid").read_text() == (addon / "my_map.tres").read_text() == "text"
    assert (addon / "world.gd").read_bytes() == (SOURCE / "world.gd").read_bytes()


def test_a_build_prints_the_warp_of_each_installed_export(project, addon):
    build(project / "world", api.Bend(100))
    assert not addon.exists()
    build(project / "levels/two", api.Bend(100))
    for export in ("world", "levels/two"):
        api.install(project / export)
    first = printed(addon / "printed")
    build(project / "levels/two", api.Spherify(100))
    assert printed(addon / "printed") == first
    assert printed(addon / "printed/levels/two") == printed_files(project / "levels/two") != first
    assert (project / "levels/two/.gdignore").exists()
    shutil.rmtree(project / "levels")
    api.install(project / "world")
    assert not (addon / "printed/levels").exists()


def test_bad_places_are_refused_before_anything_is_written(project, tmp_path):
    for folder in (tmp_path / "outside", project, project / "scenes"):
        build(folder)
    (project / "scenes/menu.tscn").touch()
    before = stamps(tmp_path)
    for arguments, message in (
        ((project / "world", tmp_path), "is not a Godot or Unity project"),
        ((project / "world", project / "world"), "is not a Godot or Unity project"),
        ((tmp_path / "outside",), "is in no Godot or Unity project"),
        ((tmp_path / "outside", project), "inside the project"),
        ((project,), "a folder of its own"),
        ((project / "scenes",), "would hide .*menu.tscn"),
        ((project / "absent",), "no world.json"),
        ((project / "world", project, "source"), "no runtime for"),
    ):
        with pytest.raises(api.InputError, match=message):
            api.install(*arguments)
    assert stamps(tmp_path) == before


def test_a_damaged_receipt_removes_nothing(project, addon):
    api.install(project / "world")
    receipt = {"version": "", "files": ["../../project.godot"], "exports": {}}
    (addon / "installed.json").write_text(json.dumps(receipt))
    with pytest.raises(api.InputError, match="installed.json is damaged"):
        api.install(project / "world")
    assert "installed.json is damaged" in build(project / "world").notes[-1]
    assert (project / "project.godot").exists()


def test_the_demo_game_overwrites_nothing(project):
    installing.add_demo_game(project, "godot")
    assert (project / "demo/main.tscn").is_file()
    assert (project / "project.godot").read_bytes() == SETTINGS.encode()
