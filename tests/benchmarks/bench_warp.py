"""The time for 1,000 Warpables, and for the warp on Godot's CPU, against moving plain nodes.

python tests/benchmarks/bench_warp.py
"""

import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.exports import level_of  # noqa: E402
from support.godot import run_checks  # noqa: E402
from support.terrains import hills  # noqa: E402

from curved_world_addon import api  # noqa: E402

STACKS = {
    "Bend": [api.Bend(200)],
    "dome on a Bend": [api.Bend(200), api.Spherify(90, (64, 64, 0), range=56)],
}

if __name__ == "__main__":
    for name, kernels in STACKS.items():
        with tempfile.TemporaryDirectory() as folder:
            api.build(level_of(hills(129), *kernels), Path(folder, "world"), only=["chunks"])
            script = Path(__file__).with_suffix(".gd")
            times = run_checks(["godot", "--headless"], Path(folder), script)
        peer = next(iter(times.values()))
        for job, milliseconds in times.items():
            print(f"{name}: 1,000 {job}: {milliseconds:.2f} ms, {milliseconds / peer:.1f}x")
