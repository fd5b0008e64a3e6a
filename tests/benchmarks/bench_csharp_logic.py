"""The C# times of a fog update against NumPy's, of a patch selection and of a PVS look-up.

python tests/benchmarks/bench_csharp_logic.py EXPORT

The export's first zone must be a heightfield with a PVS. Each figure is the best of many runs.
"""

import argparse
import shutil
import sys
import timeit
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.dotnet import Harness  # noqa: E402
from support.terrains import hills  # noqa: E402
from support.unity_exports import swapped  # noqa: E402
from support.unity_fog import map_of, viewer_of  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.visibility.fog.viewers import Viewer, seen  # noqa: E402

LOOK_UPS = 10_000


def time_fog(run, radius, has_hills):
    rng = np.random.default_rng(0)
    walls, heights = rng.random((512, 512)) < 0.01, hills(512, relief=6) if has_hills else None
    viewers = [Viewer(tuple(rng.uniform(70, 440, 2)), radius=radius) for _ in range(20)]
    own = run("Fog.Time", map=map_of(walls, heights, blurs=2), viewers=[*map(viewer_of, viewers)])
    peer = min(timeit.repeat(lambda: seen(walls, viewers, heights), number=1, repeat=3))
    print(
        f"fog, 20 moving viewers of {radius} cells, {'hills' if has_hills else 'level'}:"
        f" {1e3 * own['seconds']:.2f} ms with blur and fade; NumPy's sight {1e3 * peer:.1f} ms"
    )


def time_ground(run, folder):
    zone = api.open_world(folder).zones[0]
    grid = zone.layout.grid
    xy = grid.to_logic(np.multiply([(0.5, 0.5), (0.51, 0.5), (0.5, 0.05)], grid.cells))
    players = np.c_[xy, zone.height_at(xy) + 1]
    eyes, players = swapped(zone.stack.warp(players[::2])), swapped(players)
    patches = run("Patches.Time", folder=folder, player=players[0], eyes=eyes)
    print(
        f"an update after the eye jumps: {1e3 * patches['cost']['seconds'] / 2:.2f} ms"
        f" for {patches['instances']} patches in {len(zone.chunks)} chunks"
    )
    pvs = run("Pvs.Time", folder=folder, players=players[:2], count=LOOK_UPS)
    assert pvs["off"] is None, pvs["off"]
    print(
        f"PVS: {1e6 * pvs['find']['seconds'] / 2:.1f} µs to find a record and cull,"
        f" {1e9 * pvs['bits']['seconds'] / LOOK_UPS / 4:.1f} ns for a bit,"
        f" {pvs['find']['bytes'] + pvs['bits']['bytes']} bytes allocated"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("export")
    folder = parser.parse_args().export
    harness = Harness(shutil.which("dotnet"))

    def run(command, **arguments):
        return harness.batch([(command, arguments)], DOTNET_TieredCompilation="0")[0]

    for radius, has_hills in ((16, False), (16, True), (64, True)):
        time_fog(run, radius, has_hills)
    time_ground(run, folder)


if __name__ == "__main__":
    main()
