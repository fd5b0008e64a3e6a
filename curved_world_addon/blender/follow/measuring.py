"""The size of a mesh and of its faces, worked out once for each change to it."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measures:
    """Of a mesh, in its own space."""

    #: No edge or diagonal of a face is longer.
    span: float
    #: The least and the greatest value, along each axis.
    ranges: tuple[tuple[float, float], ...]


#: By a mesh's session_uid. The handlers drop an entry when its mesh changes.
measured: dict[int, Measures] = {}


def measures(mesh: Any) -> Measures:
    """A mesh in Edit Mode cannot be read, and keeps the measures that it had."""
    import numpy as np

    if mesh.session_uid not in measured:
        found = Measures(0.0, ((0.0, 0.0),) * 3)
        if mesh.is_editmode:
            return found
        if len(mesh.polygons):
            points = np.empty((len(mesh.vertices), 3), np.float32)
            ends = np.empty((len(mesh.edges), 2), np.int32)
            mesh.attributes["position"].data.foreach_get("vector", points.ravel())
            mesh.attributes[".edge_verts"].data.foreach_get("value", ends.ravel())
            starts = np.empty(len(mesh.polygons), np.int32)
            mesh.polygons.foreach_get("loop_start", starts)
            edges = points.take(ends[:, 0], axis=0) - points.take(ends[:, 1], axis=0)
            longest = math.sqrt(np.einsum("ij,ij->i", edges, edges).max())
            corners = int(np.diff(starts, append=len(mesh.loops)).max())
            box = [(float(axis.min()), float(axis.max())) for axis in points.T]
            found = Measures(longest * (corners // 2), tuple(box))
        measured[mesh.session_uid] = found
    return measured[mesh.session_uid]


def forget(mesh: Any) -> None:
    if not mesh.is_editmode:
        measured.pop(mesh.session_uid, None)
