"""A fog update in Godot, for 20 viewers that each enter a new cell in every frame.

python tests/benchmarks/bench_godot_fog.py [--sides CELLS...] [--radii CELLS...]

It gives the main thread's time, uploads included, and the time until the threads have finished.
"""

import argparse
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.godot import run_checks  # noqa: E402
from support.sight import rolling_hills  # noqa: E402

from curved_world_addon import api  # noqa: E402


def build(folder, side, hills):
    """Fog cells of 1 m over rolling ground, with short walls in about 2% of them."""
    rng = np.random.default_rng(side)
    posts = rng.uniform(0, side, (side * side // 150, 1, 2))
    walls = api.Obstacle.walls(posts + rng.uniform(-1.5, 1.5, (len(posts), 2, 2)))
    terrain = api.Heightfield.from_samples(rolling_hills(side // 4 + 1, rng), (4.0, 4.0))
    zone = api.ZoneSource("Hills", api.WarpStack([]), terrain, sight=api.Sight(obstacles=(walls,)))
    api.build(api.Level((zone,)), folder, only=["chunks", "fog"], fog_cell=1, fog_hills=hills)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[512, 2048])
    parser.add_argument("--radii", type=int, nargs="+", default=[16, 32, 64])
    given = parser.parse_args()
    script = Path(__file__).with_name("fog_update.gd")
    print("side  hills  radius  main ms: best  median  worst  threads ms: best  median")
    for side, hills in product(given.sides, (False, True)):
        with tempfile.TemporaryDirectory() as project:
            build(Path(project, "world"), side, hills)
            found = run_checks(
                ["xvfb-run", "-a", "godot"], Path(project), script, radii=given.radii
            )
        for radius, times in zip(given.radii, np.array(found) / 1000, strict=True):
            # The first frames have less to fade, and so would flatter it.
            figures = np.percentile(times[10:], [0, 50, 100], axis=0).T.ravel()[:5]
            row = "{:4}{!s:>7}{:8}{:15.2f}{:8.2f}{:7.2f}{:18.1f}{:8.1f}"
            print(row.format(side, hills, radius, *figures), flush=True)


if __name__ == "__main__":
    main()
