"""Runs jobs in the real Godot, through probe.gd."""

import json
import subprocess
from pathlib import Path

import numpy as np

from curved_world_addon import runtimes

PROBE = Path(__file__).with_name("probe.gd")


def to_godot(points):
    return np.asarray(points)[..., [0, 2, 1]] * (1, 1, -1)


def from_godot(points):
    return np.asarray(points)[..., [0, 2, 1]] * (1, -1, 1)


def run_probe(command, project, jobs):
    """The result of each named job. `command` starts Godot, and `project` is a scratch folder."""
    if not (project / "project.godot").exists():
        settings = Path(runtimes.__file__).parent / "godot" / "project.godot"
        (project / "project.godot").write_bytes(settings.read_bytes())
    (project / "probe.gd").write_bytes(PROBE.read_bytes())
    (project / "jobs.json").write_text(json.dumps(jobs, default=np.ndarray.tolist))
    arguments = ["--audio-driver", "Dummy", "--path", project, "--script", "res://probe.gd"]
    # The limit on frames ends a run whose script has failed.
    arguments += ["--quit-after", str(100 + 20 * len(jobs))]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=300)
    assert "SCRIPT ERROR" not in done.stderr, done.stderr
    assert "SHADER ERROR" not in done.stderr, done.stderr
    assert done.returncode == 0, done.stderr
    return json.loads((project / "results.json").read_text(encoding="utf-8"))


def unpacked(hexadecimal, dtype, *shape):
    return np.frombuffer(bytes.fromhex(hexadecimal), dtype).reshape(shape)
