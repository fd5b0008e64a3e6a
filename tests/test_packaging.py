"""The extension's zip and the pip package, built and then used as an author would."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.heightmaps import write_png, write_raw
from support.terrains import hills

import dev
from curved_world_addon import __version__, api

ROOT = Path(__file__).parents[1]
LEVELS = (hills(65, relief=9000) + 30000).astype(np.uint16)

pytestmark = pytest.mark.external


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def package_files(root):
    paths = [path.relative_to(root) for path in (root / "curved_world_addon").rglob("*")]
    return {
        path.as_posix()
        for path in paths
        if (root / path).is_file() and not any(p.startswith((".", "__pyc")) for p in path.parts)
    }


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the source, with the litter that a used checkout has."""
    root = tmp_path_factory.mktemp("source") / "curved-world.main"
    shutil.copytree(ROOT / "curved_world_addon", root / "curved_world_addon")
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, root)
    litter = [".git/HEAD", ".venv-3.11/a.py", "build/demo/demo.blend", "tests/a.py", "notes.txt"]
    litter += ["city/world.json", "curved_world.egg-info/PKG-INFO", "Makefile"]
    for name in (*litter, "curved_world_addon/.DS_Store", "curved_world_addon/__pycache__/a.pyc"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.fixture(scope="module")
def archive(checkout):
    """The zip, which Blender's own tool has validated."""
    assert dev.build_zip(Path(sys.executable), checkout, checkout / "dist") == 0
    return checkout / "dist" / f"curved_world-{__version__}.zip"


@pytest.fixture(scope="module")
def installed(blender, archive, tmp_path_factory):
    """Runs the real Blender, in a clean profile that has the zip installed."""
    profile = tmp_path_factory.mktemp("profile")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    environment["BLENDER_USER_RESOURCES"] = str(profile)

    def start(*arguments):
        return run(blender, "--background", *arguments, env=environment, cwd=profile)

    done = start("--command", "extension", "install-file", "-r", "user_default", "-e", archive)
    assert "Installed" in done.stdout, done.stdout + done.stderr
    assert "Error" not in done.stdout + done.stderr, done.stdout + done.stderr
    return start


def test_the_zip_holds_the_add_on_and_nothing_else(checkout, archive):
    with zipfile.ZipFile(archive) as opened:
        names = {name for name in opened.namelist() if not name.endswith("/")}
    assert names == {"__init__.py", "blender_manifest.toml", "LICENSE", *package_files(checkout)}


def test_the_manifest_has_the_packages_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    assert (manifest["id"], manifest["version"]) == ("curved_world", __version__)


def test_the_installed_command_builds_and_verifies(installed, tmp_path):
    def command(*arguments):
        done = installed("--command", "curved_world", *arguments)
        assert "Traceback" not in done.stdout + done.stderr
        return done.returncode

    heightmap, out = write_png(tmp_path / "my 山.png", LEVELS), tmp_path / "out"
    assert (
        command("build", heightmap, "--height-range", "0", "150", "--bend", "600", "--out", out)
        == 0
    )
    zone = api.open_world(out).zones[0]
    assert zone.height_at([(0, 64)]) == pytest.approx(LEVELS[0, 0] / 65535 * 150, abs=0.005)
    assert zone.stack.kernels[0].radius == 600
    assert command("verify", out) == 0

    assert command("build", heightmap, "--bend", "0", "--out", out) == 2
    assert command("build", "--no-such-flag") == 2
    chunk = zone.chunks[0].file.path
    chunk.write_bytes(chunk.read_bytes()[:-1])
    assert command("verify", out) == 1


def test_the_installed_command_makes_the_demo_and_builds_an_open_file(installed, tmp_path):
    done = installed("--command", "curved_world", "demo", "--out", tmp_path, "--engine", "godot")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "addons" / "curved_world" / "viewer.tscn").is_file()
    again = ["build", "--out", tmp_path / "again", "--only", "chunks"]
    done = installed(tmp_path / "demo.blend", "--command", "curved_world", *again)
    assert done.returncode == 0, done.stdout + done.stderr
    first, second = (
        json.loads((tmp_path / n / "world.json").read_bytes()) for n in ("world", "again")
    )
    meshes = [[chunk["checksum"] for chunk in w["zones"][0]["chunks"]] for w in (first, second)]
    assert meshes[0] == meshes[1]


def test_the_wheel_holds_the_runtimes_and_its_script_runs(checkout, tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    done = run(sys.executable, "-m", "pip", "install", *offline, "--target", site, checkout)
    assert done.returncode == 0, done.stderr
    assert package_files(site) == package_files(checkout)

    (script,) = site.glob("*/curved-world*")
    where = {"env": os.environ | {"PYTHONPATH": str(site)}, "cwd": tmp_path}
    write_raw(tmp_path / "a.r16", LEVELS)
    assert run(script, "build", "a.r16", "--out", "out", "--only", "pvs", **where).returncode == 0
    assert run(script, "verify", "out", **where).returncode == 0
    assert run(script, "build", "absent.r16", "--out", "out", **where).returncode == 2
