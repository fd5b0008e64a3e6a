"""Fixtures for the programs that tests drive, and the marker that goes with them."""

import shutil
import subprocess

import pytest
from support.packaged import archive, checkout, demo, installed  # noqa: F401

#: A test that uses one of these fixtures, directly or not, is marked `external`.
PROGRAM_FIXTURES = {"blender", "dotnet", "godot", "glslang", "node", "xvfb"}


def _program(name):
    return shutil.which(name) or pytest.skip(f"`{name}` is not on PATH")


@pytest.fixture(scope="session")
def blender():
    """The path of the real Blender."""
    return _program("blender")


@pytest.fixture(scope="session")
def godot():
    return _program("godot")


@pytest.fixture(scope="session")
def glslang():
    return _program("glslang")


@pytest.fixture(scope="session")
def dotnet():
    return _program("dotnet")


@pytest.fixture(scope="session")
def node():
    """Node.js, where it finds Khronos's glTF validator."""
    path = _program("node")
    if subprocess.run([path, "-e", "require('gltf-validator')"], capture_output=True).returncode:
        pytest.skip("the npm package gltf-validator is not on NODE_PATH")
    return path


@pytest.fixture(scope="session")
def xvfb():
    """What to put before a command to give it a screen of its own."""
    return [_program("xvfb-run"), "-a", "-s", "-screen 0 1600x900x24"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if PROGRAM_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.external)
            item.add_marker(pytest.mark.once)
