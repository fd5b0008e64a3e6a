"""Terrains that are hard for the GPU terrain, and the tolerance that each place must keep."""

from dataclasses import replace

import numpy as np

from curved_world_addon import api

from .godot_worlds import zone_of
from .terrains import hills, looped

SETTINGS = {"chunk_size": 32, "lod_distance": 12.0, "meshes": False, "far_triangles": 0}


def _rough_beside_smooth(columns, rows):
    """Plains with spikes, so that the largest patches meet the smallest."""
    heights = hills(columns, rows, relief=7, wavelength=40)
    heights[:, : columns // 2] *= 0.02
    heights[5::39, 33::31] += 1.5
    return heights


def levels():
    rng = np.random.default_rng(0)
    holes = rng.random((75, 101)) < 0.002
    holes[30:41, 58:70] = True
    flipped = rng.random(holes.shape) < 0.01
    ragged = api.Heightfield.from_samples(
        _rough_beside_smooth(102, 76), (1.0, 1.25), (-30, 5), 0.5, holes, flipped
    )
    ring = looped(_rough_beside_smooth(97, 203), (False, True))
    coarse = api.Heightfield.from_samples(hills(38, 12, relief=9, wavelength=9), (7.0, 7.0))
    coarse = replace(coarse, flipped=rng.random(coarse.holes.shape) < 0.3)
    return {
        "planet": zone_of(ragged, api.Spherify(400, (0, 60, 0))),
        "ring": zone_of(ring, api.Bend(-202 / 2 / np.pi, (0, 101, 0))),
        "coarse": zone_of(coarse, api.Bend(40, (0, 38, 0))),
    }


def tolerances_at(zone, warped_eye, logic_xy):
    """That of the coarsest LOD which the chunk under each position (n, 2) may have."""
    layout = zone.layout
    allowed = np.zeros(layout.chunk_counts)
    for chunk in zone.chunks:
        distance = np.linalg.norm(np.clip(warped_eye, *chunk.warped_bounds) - warped_eye)
        level = np.searchsorted(layout.distances, distance, side="right") - 1
        allowed[chunk.index] = layout.tolerances[level]
    cells = layout.grid.to_cells(logic_xy).clip(0, np.subtract(layout.grid.cells, 1e-6))
    return allowed[tuple((cells // layout.chunk_cells).astype(int).T)]
