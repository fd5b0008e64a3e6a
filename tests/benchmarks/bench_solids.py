"""What meshes cost a PVS, and the share of what Embree finds hidden that it culls."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[n]) for n in (1, 2)]

from support.props import cube  # noqa: E402
from support.sculpts import sculpt  # noqa: E402
from support.solids import WINDING, Judged, ridge_with_cave, zone_of  # noqa: E402

from curved_world_addon import api  # noqa: E402
from curved_world_addon.props.model import Prop  # noqa: E402
from curved_world_addon.settings import Settings  # noqa: E402
from curved_world_addon.terrain.chunking import mesh_terrain, plan_layout  # noqa: E402
from curved_world_addon.visibility.solids.reliefs import relief_of  # noqa: E402

rng = np.random.default_rng(0)


def strewn(size, count, side, **options):
    matrices = np.tile(np.eye(4)[:3], (count, 1, 1))
    matrices[:, :, 3] = rng.uniform([0, 0, -2], [side, side, -2], (count, 3))
    return Prop("Block", (cube(size),), **options), matrices


def cost(name, zone):
    layout, chunks = plan_layout(zone.terrain.grid, Settings()), ()
    if isinstance(zone.terrain, api.Heightfield):
        chunks = mesh_terrain(zone.terrain, zone.stack, layout)
    start = time.process_time()
    relief_of(zone, layout, Settings(), chunks)
    print(f"{name}: the relief takes {time.process_time() - start:.2f} CPU s", flush=True)


def share(name, zone, chosen=None, **settings):
    with tempfile.TemporaryDirectory() as folder:
        level = Judged(Path(folder) / "world", zone, lod_distance=128, **settings)
        n = level.judge(rng, level.eyes(rng, 20, chosen), 30_000)
    chunks, ground = n["culled chunks"] / n["hidden chunks"], n["culled"] / n["hidden"]
    print(f"{name}: {chunks:.0%} of hidden chunks, {ground:.0%} of ground, {n['wrong']} wrong")


def main():
    flat, bent = np.zeros((1025, 1025)), api.WarpStack([api.Bend(2000, (512, 512, 0))])
    cost("200,000 small props", zone_of(flat, [strewn((1, 1, 1), 200_000, 1024)], bent))
    houses = strewn((15, 15, 20), 1000, 1024, follow="rigid")
    cost("1,000 rigid houses on a bend", zone_of(flat, [houses], bent))
    for cells in (250, 500, 1000):
        cost(f"a sculpt of {2 * cells**2:,} faces", zone_of(sculpt(cells, cells)))
    if "--costs" in sys.argv:
        return
    wide = {"view_cell": 16, "chunk_size": 64}
    share("sculpt", zone_of(sculpt(96, 512)), **wide)
    planet = api.WarpStack([api.Spherify(600, (256, 256, 0))])
    share("sculpt on a planet", zone_of(sculpt(96, 512, 1), (), planet), **wide)
    town = zone_of(flat[:257, :257], [strewn((20, 20, 20), 30, 256)])
    for view_cell in (16, None):
        share(f"town, with a view_cell of {view_cell}", town, view_cell=view_cell)
    cave = zone_of(ridge_with_cave(128, WINDING))
    share("ridge", zone_of(ridge_with_cave(128)), lambda feet: feet[:, 1] < 20)
    share("ridge with a cave", cave, lambda feet: feet[:, 1] < 20)
    share("in the cave", cave, lambda feet: (abs(feet[:, 1] - 64) < 14) & (feet[:, 2] < 6))


if __name__ == "__main__":
    main()
