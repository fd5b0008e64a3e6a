"""Fixtures for the extension's zip, a Blender that has it installed, and the demo from that."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dev
from curved_world_addon import __version__

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def archive(checkout):
    """The zip, which Blender's own tool has validated."""
    assert dev.build_zip(Path(sys.executable), checkout, checkout / "dist") == 0
    return checkout / "dist" / f"curved_world-{__version__}.zip"


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def demo(installed, tmp_path_factory):
    """The demo's Godot project. It is built once for a whole run, so copy it to change it."""
    folder = tmp_path_factory.mktemp("demo")
    done = installed("--command", "curved_world", "demo", "--out", folder, "--engine", "godot")
    assert done.returncode == 0, done.stdout + done.stderr
    return folder
