"""What the PVS saves in primitives drawn, by Godot's own counters, in both terrain modes.

python tests/benchmarks/bench_godot_pvs.py HEIGHTMAP [--samples N] [--eyes N]

The heightmap spans 655.35 m. Its corner is built flat and under Bend. Only the view cells round
the eyes are baked. A walk at half a metre a frame then times the main thread, each frame as its
best of three.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.godot import run_checks, view_of  # noqa: E402
from support.godot_worlds import add_export  # noqa: E402
from support.visible import source_of  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.formats.heightmap import read_heightmap  # noqa: E402
from curved_world_addon.settings import Settings  # noqa: E402
from curved_world_addon.visibility.fog.marks import Sight, disc  # noqa: E402

EYE_HEIGHT = 1.7
FRAMES = 100


def views_from(zone, places, bearings):
    eyes = np.c_[places, zone.height_at(places) + EYE_HEIGHT]
    ahead = np.c_[np.cos(bearings), np.sin(bearings), 0 * bearings]
    return [view_of(zone.stack, *ends, (0, 0, 1)) for ends in zip(eyes, eyes + ahead, strict=True)]


def measure(project, heights, eyes):
    rng, side = np.random.default_rng(0), len(heights) - 1
    places, bearings = rng.uniform(0.1, 0.9, (eyes, 2)) * side, rng.uniform(0, 2 * np.pi, eyes)
    walk = side / 2 + np.arange(FRAMES)[:, None] * (0.4, 0.3)
    walkable = np.concatenate([disc(2) + (*xy, 0) for xy in [*places, *walk[::4]]])
    bend = api.Bend(side / 2, (side / 2, side / 2, float(heights.mean())))
    cases = {}
    for name, folder, kernels in (("flat", "world", []), ("Bend", "bend", [bend])):
        source = source_of(heights, *kernels, sight=Sight(walkable=walkable))
        zone, world = add_export(project, folder, source, only=["pvs"], chunk_size=128)
        for mode, title in enumerate(("meshes", "GPU")):
            cases[f"{name}, {title}"] = {
                "world": world | {"terrain_mode": mode},
                "views": views_from(zone, places, bearings),
                "walk": views_from(zone, walk, np.zeros(FRAMES)),
            }
    script = Path(__file__).with_name("pvs_savings.gd")
    return run_checks(["xvfb-run", "-a", "godot"], project, script, cases=cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heightmap", type=Path)
    parser.add_argument("--samples", type=int, default=1025)
    parser.add_argument("--eyes", type=int, default=8)
    arguments = parser.parse_args()
    terrain, _ = read_heightmap(arguments.heightmap, Settings(height_range=(0, 655.35)))
    heights = terrain.heights[: arguments.samples, : arguments.samples]
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder), heights, arguments.eyes)
    for title, found in results.items():
        (on, calls), (off, _) = np.mean(found["counts"], axis=0)
        times, is_on = np.moveaxis(np.array(found["walk"], float), -1, 0)
        print(
            f"{title:13} {off:9,.0f} -> {on:9,.0f} primitives, {1 - on / off:4.0%} saved,"
            f" {calls:3.0f} draw calls; longest frame {times.min(axis=0).max() / 1000:.1f} ms"
            f" (worst of any walk {times.max() / 1000:.1f}), PVS on in {is_on.mean():.0%}"
        )


if __name__ == "__main__":
    main()
