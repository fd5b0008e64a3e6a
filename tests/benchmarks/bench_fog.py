"""The fog's sight against libtcod's symmetric shadowcasting, and the time for one viewer.

python tests/benchmarks/bench_fog.py [--side CELLS] [--viewers N] [--radii R...]
"""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.sight import MAP_KINDS, libtcod_view, obstacle_map, rolling_hills  # noqa: E402

from curved_world_addon.api import field_of_view  # noqa: E402
from curved_world_addon.visibility.fog.viewers import Viewer, seen  # noqa: E402


def milliseconds(job):
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)


def one_viewer(side, radii, rng):
    blocked, hills = obstacle_map("open", side, rng), rolling_hills(side, rng)
    for radius in radii:
        viewers = [Viewer((side / 2, side / 2), radius)]
        times = [milliseconds(partial(seen, blocked, viewers, h)) for h in (None, hills)]
        print(
            "one viewer, one call, radius {:3}: {:.1f} ms; hills {:.1f} ms".format(radius, *times)
        )


def crowds(side, count, radii, rng):
    print("map     radius  libtcod ms  first ms  best ms  ratio")
    for kind in MAP_KINDS:
        blocked = obstacle_map(kind, side, rng)
        origins = rng.choice(np.argwhere(~blocked)[:, ::-1], count)
        for radius in radii:
            jobs = [
                partial(view, blocked, origins, radius) for view in (libtcod_view, field_of_view)
            ]
            times = np.array([[milliseconds(job) for job in jobs] for _ in range(5)])
            peer, ours = times.min(axis=0)
            print(f"{kind:8}{radius:6}{peer:12.1f}{times[0, 1]:10.1f}{ours:9.1f}{peer / ours:7.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1024)
    parser.add_argument("--viewers", type=int, default=1000)
    parser.add_argument("--radii", type=int, nargs="+", default=[16, 32, 64])
    arguments, generator = parser.parse_args(), np.random.default_rng(0)
    one_viewer(arguments.side, [*arguments.radii, 128, 200], generator)
    crowds(arguments.side, arguments.viewers, arguments.radii, generator)
