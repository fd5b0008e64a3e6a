"""The PVS against Embree: speed, wrong culls, the share of hidden nodes found, and size.

python tests/benchmarks/bench_pvs.py TERRAIN.r16 [STACK...]
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.rays import BakedLevel  # noqa: E402
from support.stacks import STACK_NAMES, named_stacks  # noqa: E402

from curved_world_addon.terrain.heightfield import Heightfield  # noqa: E402

PEER_RAYS = 64


def window_nodes(level, view_cell):
    """(corners, sides, culled) of the nodes on the map in a view cell's windows."""
    parts = []
    for window, hidden in level.pvs.hidden_nodes(view_cell):
        nodes = np.argwhere(np.ones_like(hidden))[:, ::-1] + window.starts(view_cell)
        on_map = ((nodes >= 0) & (nodes < window.counts)).all(axis=1)
        sides = np.full(on_map.sum(), window.node_cells)
        parts.append((nodes[on_map] * window.node_cells, sides, hidden.ravel()[on_map]))
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def cast(level, scene, view_cell, corners, sides, rng):
    """Whether any of 64 rays reaches each node, and the seconds that Embree alone took."""
    terrain, shares = level.terrain, rng.uniform(-0.1, 1.1, (len(sides), PEER_RAYS, 2)).clip(0, 1)
    cells = np.minimum(corners[:, None] + shares * sides[:, None, None], terrain.grid.cells)
    targets = terrain.grid.points(cells, terrain.surface(cells) + level.settings.tolerance)
    eyes = np.tile(level.stack.warp(level.eyes_in(view_cell, rng, PEER_RAYS)), (len(sides), 1))
    targets = level.stack.warp(targets).reshape(-1, 3)
    start = time.process_time()
    seen = scene.sees(eyes, targets)
    return seen.reshape(-1, PEER_RAYS).any(axis=1), time.process_time() - start


def measure(level, cells, rounds):
    """Seconds a view cell for the peer, and counts of (wrong, culled, hidden) nodes."""
    rng = np.random.default_rng(0)
    scene = level.draw([0] * len(level.chunks)).scene
    scene.sees(np.zeros(3), np.ones((1, 3)))  # builds the tree, which is not timed
    seconds, counts = [], np.zeros(3, int)
    for view_cell in rng.integers(level.pvs.view.counts, size=(cells, 2)):
        corners, sides, culled = window_nodes(level, view_cell)
        seen, taken = cast(level, scene, view_cell, corners, sides, rng)
        seconds.append(taken)
        for _ in range(rounds):
            seen[~seen] = cast(level, scene, view_cell, corners[~seen], sides[~seen], rng)[0]
        counts += (culled & seen).sum(), culled.sum(), (~seen).sum()
    return np.mean(seconds), counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terrain", type=Path, help="a square .r16 file, one step a centimetre")
    parser.add_argument("stacks", nargs="*", default=STACK_NAMES[:7])
    parser.add_argument("--cells", type=int, default=24, help="view cells that Embree samples")
    parser.add_argument("--rounds", type=int, default=8, help="of 64 more rays to each unseen node")
    args = parser.parse_args()
    samples = np.fromfile(args.terrain, "<u2")
    side = math.isqrt(len(samples))
    terrain = Heightfield.from_samples(samples.reshape(side, side)[::-1] / 100)
    stacks = named_stacks((side // 2, side // 2, round(terrain.heights.mean())), side - 1)
    for name in args.stacks:
        with tempfile.TemporaryDirectory() as folder:
            level = BakedLevel(terrain, stacks[name], Path(folder) / "bench.pvs")
            wall, cpu = level.wall_and_cpu_seconds
            peer, (wrong, culled, hidden) = measure(level, args.cells, args.rounds)
        ours = cpu / math.prod(level.pvs.view.counts)
        print(
            f"{name:16} {wall:5.1f} s; CPU a cell {ours * 1e3:.2f} ms, Embree {peer * 1e3:.0f} ms, "
            f"{peer / ours:.0f}×; {wrong} wrong; found {culled / hidden:.1%} of {hidden:,} hidden; "
            f"{level.pvs.summary()['bytes_per_cell']:.0f} bytes a cell",
            flush=True,
        )


if __name__ == "__main__":
    main()
