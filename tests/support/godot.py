"""Runs scripts in the real Godot, in a project with the runtime installed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

from curved_world_addon.runtimes.installing import add_demo_game, install

CHECKS = Path(__file__).with_name("checks.gd")
#: Optimising shaders, and threads for small frames, take software GL longer than drawing does.
QUICK_GL = {"GALLIVM_PERF": "nopt", "LP_NUM_THREADS": "0"}


def to_godot(points):
    return np.asarray(points)[..., [0, 2, 1]] * (1, 1, -1)


def from_godot(points):
    return np.asarray(points)[..., [0, 2, 1]] * (1, -1, 1)


def install_godot(project):
    """Makes `project` the demo's game, with the runtime for the export `project`/world."""
    add_demo_game(project, "godot")
    install(project / "world")


def run_godot(command, project, *arguments, timeout=600):
    """Its output. `command` is [godot, "--headless"], or [*xvfb, godot] to draw."""
    options = ["--audio-driver", "Dummy", "--path", project, *arguments]
    done = subprocess.run(
        [*command, *options],
        capture_output=True,
        text=True,
        timeout=timeout,
        env=QUICK_GL | os.environ,
    )
    for fault in ("SCRIPT ERROR", "SHADER ERROR", "leaked"):
        assert fault not in done.stderr, done.stderr
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def run_checks(command, project, script, **given):
    """What `run()` returns in `script`, which extends "res://checks.gd".

    The runtime is installed for the export `project`/world. The script finds `given` in `given`.
    """
    install_godot(project)
    for source in (CHECKS, script):
        shutil.copyfile(source, project / source.name)
    (project / "given.json").write_text(json.dumps(given, default=np.ndarray.tolist))
    results = project / "results.json"
    results.unlink(missing_ok=True)
    output = run_godot(command, project, "--resolution", "320x240", "--script", script.name)
    assert results.exists(), output
    return json.loads(results.read_bytes())


def unpacked(hexadecimal, dtype, *shape):
    """An array from `packed` in checks.gd."""
    return np.frombuffer(bytes.fromhex(hexadecimal), dtype).reshape(shape)


def picture(frame):
    """(rows, columns, 3) bytes, top row first, from `frame` in checks.gd."""
    return unpacked(frame["pixels"], np.uint8, frame["rows"], frame["columns"], 3)


def view_of(stack, eye, target, up=(0, 1, 0)):
    """The camera, what it looks at and its up, warped; then the player, in logic space."""
    warped = stack.warp(np.array([eye, target, np.add(eye, up)], float))
    return to_godot([warped[0], warped[1], warped[2] - warped[0], eye])
