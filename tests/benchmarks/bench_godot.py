"""Loading chunks against Godot's glTF loader, and the main thread's time while streaming.

python tests/benchmarks/bench_godot.py TERRAIN.r16 [--draw] [--jolt] [--window N]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path[:0] = [str(folder) for folder in Path(__file__).resolve().parents[1:3]]

from support.exports import level_of  # noqa: E402
from support.godot import run_checks  # noqa: E402

from curved_world_addon import api  # noqa: E402

SCRIPT = Path(__file__).with_suffix(".gd")
SAMPLES, FRAMES = 1025, 600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terrain", type=Path)
    parser.add_argument("--draw", action="store_true", help="with OpenGL, under xvfb-run")
    parser.add_argument("--jolt", action="store_true")
    parser.add_argument("--window", type=int, default=4)
    arguments = parser.parse_args()
    samples = np.fromfile(arguments.terrain, "<u2")
    heights = samples.reshape(round(samples.size**0.5), -1)[:SAMPLES, :SAMPLES] / 100
    drawing = ["xvfb-run", "-a", "godot", "--disable-render-loop"]
    command = drawing if arguments.draw else ["godot", "--headless"]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        api.build(level_of(heights, api.Bend(3000)), project / "world", only=["chunks"])
        if arguments.jolt:
            (project / "override.cfg").write_text('[physics]\n3d/physics_engine="Jolt Physics"\n')
        given = {"window": arguments.window, "frames": FRAMES}
        loads = run_checks(command, project, SCRIPT, job="load", **given)
        flights = np.array(run_checks(command, project, SCRIPT, job="flight", **given)) / 1000
    for level in sorted({load["level"] for load in loads}):
        times = {
            name: np.mean([load[name] for load in loads if load["level"] == level]) / 1000
            for name in ("ours", "glTF", "inflating", "surface")
        }
        listed = ", ".join(f"{name} {time:.2f} ms" for name, time in times.items())
        print(f"LOD {level}: {listed}: {times['glTF'] / times['ours']:.2f}x as fast")
    print(f"the main thread's median frame: {np.median(flights):.2f} ms")
    print("each flight's longest:", flights.max(axis=1).round(1))
    print("each flight's 99th percentile:", np.percentile(flights, 99, axis=1).round(1))


if __name__ == "__main__":
    main()
