"""The package as it is installed in a Unity project, and what a player gets of an export."""

import json
import re
import shutil

import pytest
from support.dotnet import harness
from support.terrains import hills

from curved_world_addon import __version__, api
from curved_world_addon.cli import main
from curved_world_addon.runtimes import installing

OURS = "Packages/com.curvedworld.runtime"
URP = {"Unity.RenderPipelines.Core.Runtime", "Unity.RenderPipelines.Universal.Runtime"}
GAME = {
    "ProjectSettings/ProjectVersion.txt": b"m_EditorVersion: 6000.3.1f1\r\n",
    "Packages/manifest.json": b'{"dependencies": {"mine": "1.0.0"}}',
    "Assets/Mine.cs": b"class Mine {}",
}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def guids(project):
    pattern = rb"fileFormatVersion: 2\nguid: ([0-9a-f]{32})\n"
    metas = {name: data for name, data in contents(project).items() if name.endswith(".meta")}
    return {name.removesuffix(".meta"): re.match(pattern, data)[1] for name, data in metas.items()}


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    terrain = api.Heightfield.from_samples(hills(65))
    level = api.Level((api.ZoneSource("山", api.WarpStack([api.Bend(900)]), terrain),))
    folder = tmp_path_factory.mktemp("export")
    return api.build(level, folder, only=["chunks"], chunk_size=32).folder


@pytest.fixture
def game(tmp_path, export):
    project = tmp_path / "my 游戏"
    shutil.copytree(export, project / "world")
    for name, data in GAME.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(data)
    return project


@pytest.fixture(scope="module")
def demo_project(tmp_path_factory, export):
    project = tmp_path_factory.mktemp("demo")
    shutil.copytree(export, project / "world")
    installing.add_demo_game(project, "unity")
    api.install(project / "world", project, "unity")
    return project


def test_every_asset_has_a_meta_file_with_a_guid_of_its_own(demo_project):
    paths = [*(demo_project / "Assets").rglob("*"), *(demo_project / OURS).rglob("*")]
    assets = {p.relative_to(demo_project).as_posix() for p in paths if p.suffix != ".meta"}
    found = guids(demo_project)
    assert found.keys() == assets
    assert len(set(found.values())) == len(assets) > 20
    # Scenes hold this one, so it may never change.
    assert found[f"{OURS}/Runtime/CurvedLevel.cs"] == b"40e224cc277e169067f5340dba9f8a63"


def test_the_package_and_its_assemblies_are_as_unity_wants_them(demo_project):
    package = json.loads((demo_project / OURS / "package.json").read_bytes())
    assert (f"Packages/{package['name']}", package["version"]) == (OURS, __version__)
    assert (demo_project / OURS / "LICENSE").read_text().startswith("MIT")
    wanted = json.loads((demo_project / "Packages/manifest.json").read_bytes())["dependencies"]
    assert "com.unity.render-pipelines.universal" in wanted.keys() & package["dependencies"]
    assert all(name.startswith("com.unity.") for name in wanted | package["dependencies"])

    defined = {p.parent: json.loads(p.read_bytes()) for p in demo_project.rglob("*.asmdef")}
    names = {assembly["name"] for assembly in defined.values()}
    assert len(names) == len(defined)
    for folder, assembly in defined.items():
        assert set(assembly["references"]) <= names | URP
        assert (assembly.get("includePlatforms") == ["Editor"]) == (folder.name == "Editor")
    assert all(defined.keys() & path.parents for path in (demo_project / OURS).rglob("*.cs"))


def test_the_kernels_are_printed_where_the_shaders_and_the_assembly_find_them(demo_project):
    assert (demo_project / OURS / "Core/Warp/Printed.cs").is_file()
    shaders = list((demo_project / OURS).rglob("*.hlsl"))
    included = {
        path.parent / name
        for path in shaders
        for name in re.findall(r'#include "(?!Packages/)(.*)"', path.read_text())
    }
    assert any(path.name.startswith("Printed") for path in included)
    assert [path for path in included if not path.is_file()] == []


def test_each_instanced_shader_has_a_material_that_keeps_its_variants_in_a_player(demo_project):
    texts = contents(demo_project)
    shaders = {name for name in texts if name.endswith(".shader")}
    assert all("/Resources/" in name for name in shaders)
    instanced = {name for name in shaders if name.endswith(("Patches.shader", "Prop.shader"))}
    kept = {
        re.search(rb"guid: (\w+)", text)[1]
        for name, text in texts.items()
        if re.search(r"/Resources/.*\.mat$", name) and b"m_EnableInstancingVariants: 1" in text
    }
    assert kept == {guids(demo_project)[name] for name in instanced} != set()


def test_installing_again_keeps_guids_and_the_games_files(game, demo_project):
    before = contents(game)
    assert main(["install", "--engine", "unity", "--world", str(game / "world")]) == 0
    assert {n: data for n, data in contents(game).items() if not n.startswith(OURS)} == before
    assert guids(game).items() <= guids(demo_project).items()

    meta = game / OURS / "Runtime/CurvedLevel.cs.meta"
    meta.write_bytes(meta.read_bytes() + b"MonoImporter:\n  executionOrder: 5\n")
    installed = contents(game)
    assert api.install(game / "world").changes == 0
    (game / OURS / "Runtime/Zone.cs").write_text("edited")
    (game / OURS / "Runtime/Zone.cs.meta").unlink()
    assert api.install(game / "world").changes == 2
    installing.add_demo_game(game, "unity")
    assert installed.items() <= contents(game).items()


def test_an_old_versions_files_go_with_their_folders_and_meta_files(game):
    api.install(game / "world")
    package, fresh = game / OURS, contents(game)
    (package / "Old/Deep").mkdir(parents=True)
    for name in ("Old.meta", "Old/Deep.meta", "Old/Deep/A.cs", "Old/Deep/A.cs.meta"):
        (package / name).touch()
    receipt = json.loads((package / "installed.json").read_bytes())
    receipt["files"].append("Old/Deep/A.cs")
    (package / "installed.json").write_text(json.dumps(receipt))
    api.install(game / "world")
    assert contents(game) == fresh
    assert not (package / "Old").exists()


@pytest.mark.parametrize(
    ("place", "fate"), [("Assets/level", "import"), ("Packages/a", "import"), ("Temp/a", "delete")]
)
def test_an_export_that_unity_would_touch_is_refused(game, export, place, fate):
    shutil.copytree(export, game / place)
    with pytest.raises(api.InputError, match=f"would {fate} .*Assets/StreamingAssets"):
        api.install(game / place)
    assert not (game / OURS).exists()


@pytest.mark.once
def test_a_player_gets_just_the_files_of_each_export(game, export, dotnet):
    places = ["world", "levels/第二", "Assets/StreamingAssets/a/b"]
    for place in places:
        shutil.copytree(export, game / place, dirs_exist_ok=True)
        (game / place / "notes.txt").touch()
        api.install(game / place)
    packed = harness(dotnet)("ProjectCommands.Packed", project=game)
    built = {name for name in contents(export) if not name.startswith(".")}
    assert [set(packed[place]["files"]) for place in places] == [built] * 3
    found = [packed[place]["place"] for place in places]
    assert found == [packed[place]["respelled"] for place in places]
    assert (found[2], len(set(found)), "".join(found).isascii()) == ("a/b", 3, True)

    next((game / "world").rglob("*.chunk")).unlink()
    assert ".chunk is missing" in harness(dotnet)("ProjectCommands.Packed", project=game)["error"]


@pytest.mark.once
def test_an_archive_is_unpacked_once_for_each_build_of_the_game(export, dotnet, tmp_path):
    def unpack(build, folder=tmp_path):
        return harness(dotnet)("ProjectCommands.Unpack", archive=export, folder=folder, build=build)

    built = {name: data for name, data in contents(export).items() if not name.startswith(".")}
    assert sorted(unpack("a")) == sorted(built)
    lost = next(tmp_path.rglob("*.chunk"))
    lost.rename(f"{lost}.part")  # as a game that was killed leaves it
    assert unpack("a") == [lost.relative_to(tmp_path / "a").as_posix()]
    unpack("b")
    assert contents(tmp_path) == {f"b/{name}": data for name, data in built.items()}
    assert "cannot be unpacked" in unpack("c", tmp_path / "b/world.json")["error"]
