"""Which faces stop a sight line, and which of their connected sets are closed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...props.model import Materials, Surface
from ...terrain.freeform.indexing import components, distinct
from ...terrain.freeform.subdivision import NEXT

#: Metres within which vertices are one.
WELD = 2.0**-14


def opaque_faces(surface: Surface, materials: Materials | None) -> Bools:
    """(m,): those with no material, or with one that is known to let nothing through."""
    opaque = {""}
    for record in materials.gltf.get("materials", ()) if materials else ():
        glass = record.get("extensions", {}).get("KHR_materials_transmission", {})
        if record.get("alphaMode", "OPAQUE") == "OPAQUE" and not glass.get("transmissionFactor"):
            opaque.add(record["name"])
    opaque -= materials.doubtful if materials else set()
    return np.array([name in opaque for name in surface.materials])[surface.material_indices]


def unmatched(starts: Ints, ends: Ints) -> Bools:
    """Which edges do not run between their two vertices as often both ways."""
    keys = np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)
    edges = np.unique(keys, return_inverse=True)[1]
    found: Bools = np.bincount(edges, np.sign(ends.astype(np.int64) - starts))[edges] != 0
    return found


def _open_edges(triangles: Ints) -> Bools:
    return unmatched(triangles.ravel(), triangles[:, NEXT].ravel()).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Bodies:
    """A mesh's connected sets of faces."""

    #: (m, 3) the vertices, after welding, and (m,) the body of each face.
    triangles: Ints
    numbers: Ints
    #: (m, 3) whether the edge from each corner to the next is open.
    rims: Bools
    #: For each body: 1 if it is closed and faces outward, -1 if inward, and 0 if it is open.
    kinds: Ints


def _connected(count: int, triangles: Ints) -> Ints:
    sets = components(count, triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    return sets[triangles[:, 0]]


def find_bodies(positions: Floats, triangles: Ints, weld: float = WELD) -> Bodies:
    """What is closed as it stands is not welded, so that blocks which touch stay apart."""
    numbers, rims = _connected(len(positions), triangles), _open_edges(triangles)
    is_open = np.bincount(numbers, rims.any(axis=1))[numbers] > 0
    first, places = distinct(*np.rint(positions.T / weld).astype(np.int64))
    if is_open.any() and len(first) < len(positions):
        triangles = np.where(is_open[:, None], first[places][triangles], triangles)
        rims[is_open] = _open_edges(triangles[is_open])
        numbers[is_open] = len(positions) + _connected(len(positions), triangles[is_open])
    numbers = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    a, b, c = (positions - positions[:1])[triangles.T]
    volumes = np.bincount(numbers, np.einsum("ij,ij->i", np.cross(b - a, c - a), a))
    is_closed = np.bincount(numbers, rims.any(axis=1)) == 0
    return Bodies(triangles, numbers, rims, np.sign(volumes).astype(int) * is_closed)
