"""Fixtures for the programs that tests drive, and the marker that goes with them."""

import shutil

import pytest

#: A test that uses one of these fixtures, directly or not, is marked `external`.
PROGRAM_FIXTURES = {"blender", "godot", "glslang", "xvfb"}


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
def xvfb():
    """What to put before a command to give it a screen of its own."""
    return [_program("xvfb-run"), "-a", "-s", "-screen 0 1600x900x24"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if PROGRAM_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.external)
            item.add_marker(pytest.mark.once)
