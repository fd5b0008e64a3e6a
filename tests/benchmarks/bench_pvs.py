"""The PVS against Embree: speed, wrong culls, the share of hidden nodes found, and size.

python tests/benchmarks/bench_pvs.py HEIGHTMAP... [--stacks NAME...]

Only blocks of view cells round those that Embree samples are baked. Time and size are scaled to the
whole map, with the work that all view cells share counted once. Both include the bits of chunks and
far nodes, which the peer does not test.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.rays import BakedLevel  # noqa: E402
from support.stacks import STACK_NAMES, named_stacks  # noqa: E402

from curved_world_addon.formats.heightmap import read_heightmap  # noqa: E402
from curved_world_addon.formats.pvs import write_pvs  # noqa: E402
from curved_world_addon.settings import Settings  # noqa: E402
from curved_world_addon.terrain.far.meshing import mesh_far_field  # noqa: E402
from curved_world_addon.visibility.parts import Parts  # noqa: E402
from curved_world_addon.visibility.sets import bake_sets  # noqa: E402
from curved_world_addon.visibility.solids.reliefs import ZoneRelief  # noqa: E402
from curved_world_addon.visibility.windows import plan_view_cells  # noqa: E402

PEER_RAYS = 64
BLOCK = 8  # view cells along the side of a baked block
#: What the files that it knows do not say about themselves.
READ_AS = {"canyon_terrarium.png": {"spacing": 30, "encoding": "terrarium"}}


class WholeLevel(BakedLevel):
    """With all the bits that a build bakes."""

    def bake(self, relief, boxes, progress):
        far = mesh_far_field(self.terrain, self.stack, self.layout, self.settings)
        self.started = time.process_time()
        parts = Parts(self.stack, self.layout, self.chunks, self.terrain.holes.any(), None, far)
        return bake_sets(ZoneRelief(**vars(relief)), parts, None, self.settings, progress)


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


def measure(level, view_cells, rounds, rng):
    """Seconds a view cell for the peer, and counts of (wrong, culled, hidden) nodes."""
    scene = level.draw([0] * len(level.chunks)).scene
    scene.sees(np.zeros(3), np.ones((1, 3)))  # builds the tree, which is not timed
    seconds, counts = [], np.zeros(3, int)
    for view_cell in view_cells:
        corners, sides, culled = window_nodes(level, view_cell)
        seen, taken = cast(level, scene, view_cell, corners, sides, rng)
        seconds.append(taken)
        for _ in range(rounds):
            seen[~seen] = cast(level, scene, view_cell, corners[~seen], sides[~seen], rng)[0]
        counts += (culled & seen).sum(), culled.sum(), (~seen).sum()
    return np.mean(seconds), counts


def compare(terrain, stack, cells, rounds):
    """One line of results."""
    rng = np.random.default_rng(0)
    view = plan_view_cells(terrain, stack, Settings(), 0.01)
    view_cells = rng.integers(view.counts, size=(cells, 2))
    blocks = (view_cells // BLOCK * BLOCK)[:, None] + list(np.ndindex(BLOCK, BLOCK))
    only = np.minimum(blocks.reshape(-1, 2), np.subtract(view.counts, 1))
    ticks = []

    def progress(share):
        ticks.append((share, time.process_time()))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bench.pvs"
        level = WholeLevel(terrain, stack, path, only=only, progress=progress, threads=1)
        peer, (wrong, culled, hidden) = measure(level, view_cells, rounds, rng)
        size = path.stat().st_size
    (storey,) = level.sets.storeys
    baked, blank = storey.baked, replace(storey, records=storey.records * 0)
    empty = len(write_pvs(replace(level.sets, storeys=[blank])))
    size = (size - empty) / baked.sum() + empty / baked.size

    # Batches are alike, but the first includes shared work and the last may be short.
    sweeps = np.diff([seconds for share, seconds in ticks if share > 0.05])[:-1]
    batch = sweeps.mean() * (len(sweeps) + 2) / baked.sum() if len(sweeps) else None
    each = batch or level.cpu_seconds / baked.sum()
    ours = (level.cpu_seconds + each * (~baked).sum()) / baked.size
    return (
        f"CPU a cell {ours * 1e3:.2f} ms, Embree {peer * 1e3:.0f} ms, {peer / ours:.0f}×; "
        f"{wrong} wrong; found {culled / max(hidden, 1):.1%} of {hidden:,} hidden; "
        f"{size:.0f} bytes a cell"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heightmaps", nargs="+", type=Path, help="an .r16 has steps of 1 cm")
    parser.add_argument("--stacks", nargs="+", default=STACK_NAMES[:7], choices=STACK_NAMES)
    parser.add_argument("--cells", type=int, default=10, help="view cells that Embree samples")
    parser.add_argument("--rounds", type=int, default=8, help="of 64 more rays to each unseen node")
    args = parser.parse_args()
    for path in args.heightmaps:
        options = {"height_range": (0, 655.35)} if path.suffix == ".r16" else {}
        terrain, _ = read_heightmap(path, Settings(**READ_AS.get(path.name, options)))
        middle = terrain.grid.to_logic(np.divide(terrain.grid.cells, 2))
        stacks = named_stacks((*middle, round(terrain.heights.mean())), max(terrain.grid.size))
        for name in args.stacks:
            result = compare(terrain, stacks[name], args.cells, args.rounds)
            print(f"{path.stem:17}{name:15}{result}", flush=True)


if __name__ == "__main__":
    main()
