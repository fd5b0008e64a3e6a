"""The extension's zip and the pip package, built and then used as an author would."""

import json
import os
import sys
import tomllib
import zipfile

import numpy as np
import pytest
from support.heightmaps import write_png, write_raw
from support.packaged import ROOT, run
from support.terrains import hills

from curved_world_addon import __version__, api

LEVELS = (hills(65, relief=9000) + 30000).astype(np.uint16)

pytestmark = pytest.mark.external


def package_files(root):
    paths = [path.relative_to(root) for path in (root / "curved_world_addon").rglob("*")]
    return {
        path.as_posix()
        for path in paths
        if (root / path).is_file() and not any(p.startswith((".", "__pyc")) for p in path.parts)
    }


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


def test_the_demo_is_a_closed_ring_that_verifies(demo):
    [zone] = api.open_world(demo / "world").zones
    assert zone.wraps == (False, True)
    assert [layer.name for layer in zone.paint.layers] == ["Grass", "Forest", "Rock", "Snow"]
    assert api.verify(demo / "world") == []


def test_the_installed_command_builds_an_open_file(installed, demo, tmp_path):
    again = ["build", "--out", tmp_path, "--only", "chunks"]
    done = installed(demo / "demo.blend", "--command", "curved_world", *again)
    assert done.returncode == 0, done.stdout + done.stderr
    first, second = (
        json.loads((f / "world.json").read_bytes()) for f in (demo / "world", tmp_path)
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
