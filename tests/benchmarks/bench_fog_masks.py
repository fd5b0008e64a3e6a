"""Times the fog's masks on a 2049² terrain: bare, under forests and rocks, and as a mesh."""

import time

import numpy as np

from curved_world_addon import api
from curved_world_addon.visibility.fog.masks import fog_masks
from tests.visibility.fog.test_masks import as_mesh, block


def ball(rings, radius, lift):
    """A sphere of about 2 × rings² triangles."""
    mesh = as_mesh(np.zeros((rings + 1, rings + 1)))
    around, up = (mesh.positions[:, :2] / rings * (2 * np.pi, np.pi)).T
    points = np.column_stack(
        [np.cos(around) * np.sin(up), np.sin(around) * np.sin(up), -np.cos(up)]
    )
    return points * radius + (0, 0, lift), mesh.triangles


def main():
    y, x = np.mgrid[:2049, :2049]
    terrain = api.Heightfield.from_samples(30 * np.sin(x / 70) * np.cos(y / 90))
    rng, count = np.random.default_rng(0), 200_000
    xy, turn = rng.uniform(0, 2048, (count, 2)), rng.uniform(0, 7, count)
    matrices = np.zeros((count, 3, 4), np.float32)
    matrices[:, :2, :2] = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]).T
    matrices[:, 2, 2], matrices[:, :, 3] = 1, np.column_stack([xy, terrain.height_at(xy)])
    trunk, (leaves, faces) = block((-0.2, -0.2, 0), (0.2, 0.2, 5)), ball(22, 2.5, 7)
    tree = np.vstack([trunk.positions, leaves]), np.vstack([trunk.triangles, faces + 8])
    dome, faces = ball(707, 300, 0)
    cases = {
        "bare": (terrain, ()),
        "200,000 trees of 980 triangles": (terrain, (api.Obstacle(*tree, matrices),)),
        "200,000 rocks of 72, 1 m wide": (terrain, (api.Obstacle(*ball(6, 0.5, 0), matrices),)),
        "200,000 rocks of 72, 4 m wide": (terrain, (api.Obstacle(*ball(6, 2, 0), matrices),)),
        "a solid of a million": (terrain, (api.Obstacle(np.add(dome, (999, 999, 0)), faces),)),
        "a mesh terrain of a million": (as_mesh(terrain.heights[:708, :708] * 5), ()),
    }
    for name, (ground, obstacles) in cases.items():
        zone = api.ZoneSource(name, api.WarpStack([]), ground, sight=api.Sight((), obstacles))
        started = time.process_time()
        blocked = fog_masks(zone, api.Settings()).blocked
        print(f"{name}: {time.process_time() - started:.2f} CPU s, {blocked.sum():,} cells blocked")


if __name__ == "__main__":
    main()
