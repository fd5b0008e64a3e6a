"""Main-thread steps in Godot while 200,000 props stream past.

python tests/benchmarks/bench_godot_props.py [draw]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.godot import run_checks  # noqa: E402
from support.props import at, cube, export  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.level import Following  # noqa: E402
from curved_world_addon.props.model import Collider, Prop  # noqa: E402


def scattered(count, seed):
    rng = np.random.default_rng(seed)
    matrices = at(*np.c_[rng.uniform(0, 512, (count, 2)), np.zeros(count)])
    matrices[:, :, :3] *= rng.uniform(0.7, 1.4, (count, 1, 3))
    return matrices


def main():
    trunk = cube((1, 1, 6))
    tree = Prop("Tree", (trunk, cube((1, 1, 5))), (Collider("mesh", trunk),), "rigid", 200)
    grass = Prop("Grass", (cube((0.1, 0.1, 0.4)),), follow="rigid", distance=60)
    placements = [(tree, scattered(20_000, 0)), (grass, scattered(180_000, 1))]
    command = ["xvfb-run", "-a", "godot"] if "draw" in sys.argv else ["godot", "--headless"]
    for name, following in {"fixed": None, "following": Following(200, 300, (False, True))}.items():
        with tempfile.TemporaryDirectory() as folder:
            bend = api.Bend(400, (256, 256, 0))
            options = {"following": following, "samples": 513, "chunk_size": 128}
            export(Path(folder) / "world", placements, bend, **options)
            script = Path(__file__).with_suffix(".gd")
            print(name, run_checks(command, Path(folder), script))


if __name__ == "__main__":
    main()
