"""Kernels that suit a zone as it stands: clearly curved, and far from folding."""

from typing import Any

import numpy as np

from ..warp.kernels import Bend, Kernel, Spherify, Torus
from . import zones
from .terrain_objects import chosen_terrain, logic_space, world_corners

_EMPTY_ZONE_SIZE = 100.0  # metres


def _rounded(length: float) -> float:
    return float(f"{length:.2g}")


def suggested_kernel(scene: Any, zone: Any, shape: str) -> Kernel:
    """A "bend", "spherify", "dome" or "torus" in the middle of the terrain, or of all meshes."""
    scale = zones.metres_per_unit(scene)
    meshes = chosen_terrain(zone) or [o for o in zones.members(zone) if o.type == "MESH"]
    with logic_space(meshes) as depsgraph:
        boxes = [world_corners(obj.evaluated_get(depsgraph)) * scale for obj in meshes]
    corners = np.concatenate(boxes or [np.array([scene.cursor.location]) * scale])
    width, length, relief = np.ptp(corners, axis=0).tolist()
    x, y, z = (round(v, 3) for v in ((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist())
    width, length = width or _EMPTY_ZONE_SIZE, length or _EMPTY_ZONE_SIZE

    def radius(wanted: float) -> float:
        return _rounded(max(wanted, 2 * relief))

    if shape == "bend":
        return Bend(radius(length / 2), (x, y, z))
    if shape == "spherify":
        return Spherify(radius(max(width, length) / 1.5), (x, y, z))
    if shape == "torus":
        return Torus(radius(max(length, width) / 2), radius(width / 3), (x, y, z))
    reach = _rounded(min(width, length) / 4)
    return Spherify(radius(reach), (x, y, z), range=reach, name="Dome")
