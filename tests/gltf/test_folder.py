"""The command, its refusals, and what it leaves on disk."""

import json
import shutil

import pytest
from support.exports import contents, level_of, small_export
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.cli import main
from curved_world_addon.gltf import document


def test_the_command_gives_the_same_bytes_on_any_threads(world, written, tmp_path, capsys):
    before = contents(world.folder)
    arguments = ["gltf", str(world.folder), "--out", str(tmp_path), "--warped", "--threads", "1"]
    assert main([*arguments, "--progress", "json"]) == 0
    *steps, last = map(json.loads, capsys.readouterr().out.splitlines())
    shares = [step["share"] for step in steps]
    assert (last["event"], shares[-1], shares) == ("done", 1, sorted(shares))
    assert contents(tmp_path) == contents(written[True].folder)
    assert contents(world.folder) == before


def test_only_its_own_files_are_replaced(world, written, tmp_path):
    shutil.copytree(written[True].folder, tmp_path, dirs_exist_ok=True)
    for name in ("x0_y0.glb.import", "hills.glb"):
        (tmp_path / "hills" / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(api.InputError, match="hills.glb is in the way"):
        api.export_gltf(world.folder, tmp_path, single=True)
    assert contents(tmp_path) == before
    (tmp_path / "hills/hills.glb").unlink()
    result = api.export_gltf(world.folder, tmp_path, single=True)
    assert set(tmp_path.rglob("*.glb")) == set(result.files)
    assert (tmp_path / "hills/x0_y0.glb.import").read_text() == "mine"
    (tmp_path / "gltf.json").write_text("[]")
    with pytest.raises(api.InputError, match="another program's"):
        api.export_gltf(world.folder, tmp_path)
    with pytest.raises(api.InputError, match="a folder of their own"):
        api.export_gltf(world.folder, world.folder)


def test_cancelling_keeps_the_last_files(world, written):
    class Impatient(api.Reporter):
        def progress(self, stage, share):
            if share > 0.6:
                raise KeyboardInterrupt

    before = contents(written[True].folder)
    with pytest.raises(KeyboardInterrupt):
        api.export_gltf(world.folder, written[True].folder, reporter=Impatient())
    assert contents(written[True].folder) == before


@pytest.mark.parametrize("pattern", ["*.chunk", "*.props", "*.albedo.png", "*.gltf", "名.png"])
def test_a_damaged_export_is_named(world, tmp_path, capsys, pattern):
    shutil.copytree(world.folder, tmp_path / "world")
    path = min((tmp_path / "world/hills").rglob(pattern))
    path.write_bytes(path.read_bytes()[:-9])
    assert main(["gltf", str(tmp_path / "world"), "--out", str(tmp_path / "gltf")]) == 1
    assert f"{path} is damaged" in capsys.readouterr().err
    assert not (tmp_path / "gltf").exists()


def test_a_newer_export_or_one_without_meshes_is_refused(tmp_path):
    folder = small_export(tmp_path / "world", samples=9, meshes=False)
    with pytest.raises(api.InputError, match="without meshes"):
        api.export_gltf(folder, tmp_path / "gltf")
    path = folder / "world.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"version": 99}))
    with pytest.raises(api.FormatError, match="newer"):
        api.export_gltf(folder, tmp_path / "gltf")


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("lod", 2, "coarsest is 1"),
        ("lod", -2, "finest is 0"),
        ("lod", 0.5, "lod takes"),
        ("colliders", "all", "one of"),
        ("crowd_error", float("nan"), "0 or more"),
        ("threads", -1, "threads"),
    ],
)
def test_bad_options_are_refused(world, tmp_path, option, value, words):
    with pytest.raises(api.InputError, match=words):
        api.export_gltf(world.folder, tmp_path, **{option: value})


@pytest.mark.parametrize(("limit", "words"), [("MAX_BYTES", "4 GB"), ("MAX_NODES", "nodes")])
def test_limits_are_refused(world, tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(document, limit, 50)
    with pytest.raises(api.InputError, match=f"hills.glb would .*{words}"):
        api.export_gltf(world.folder, tmp_path, single=True)
    assert contents(tmp_path) == {}


def test_a_zones_name_is_no_path(tmp_path):
    api.build(level_of(hills(9), name="../up"), tmp_path / "world", only=["chunks"])
    result = api.export_gltf(tmp_path / "world", tmp_path / "gltf", single=True)
    assert result.files == (tmp_path / "gltf/up/up.glb",)
