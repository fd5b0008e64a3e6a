"""The size of a mesh and of its faces, worked out once for each change to it."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measures:
    """Of a mesh, in its own space."""

    #: No edge or diagonal of a face is longer.
    span: float
    #: The same, as seen along Z.
    level_span: float
    #: The least and the greatest value, along each axis.
    ranges: tuple[tuple[float, float], ...]


#: By a mesh's session_uid. The handlers drop an entry when its mesh changes.
measured: dict[int, Measures] = {}


def _longest(points: Any, starts: Any, ends: Any) -> tuple[float, float]:
    """The longest of these chords, in space and as seen along Z."""
    squares = (points.take(starts, axis=0) - points.take(ends, axis=0)) ** 2
    level = squares[:, 0] + squares[:, 1]
    return math.sqrt((level + squares[:, 2]).max()), math.sqrt(level.max())


def measures(mesh: Any) -> Measures:
    """A mesh in Edit Mode cannot be read, and keeps the measures that it had."""
    import numpy as np

    if mesh.session_uid not in measured:
        found = Measures(0.0, 0.0, ((0.0, 0.0),) * 3)
        if mesh.is_editmode:
            return found
        if len(mesh.polygons):
            points = np.empty((len(mesh.vertices), 3), np.float32)
            ends = np.empty((len(mesh.edges), 2), np.int32)
            mesh.attributes["position"].data.foreach_get("vector", points.ravel())
            mesh.attributes[".edge_verts"].data.foreach_get("value", ends.ravel())
            starts = np.empty(len(mesh.polygons), np.int32)
            mesh.polygons.foreach_get("loop_start", starts)
            corners = int(np.diff(starts, append=len(mesh.loops)).max())
            chords, edges_across = [ends.T], corners // 2
            if corners == 4 and len(mesh.loops) == 4 * len(starts):
                quads = np.empty((len(starts), 4), np.int32)
                mesh.attributes[".corner_vert"].data.foreach_get("value", quads.ravel())
                chords, edges_across = [ends.T, quads.T[::2], quads.T[1::2]], 1
            spans = np.max([_longest(points, *pair) for pair in chords], axis=0) * edges_across
            box = [(float(axis.min()), float(axis.max())) for axis in points.T]
            found = Measures(float(spans[0]), float(spans[1]), tuple(box))
        measured[mesh.session_uid] = found
    return measured[mesh.session_uid]


def forget(mesh: Any) -> None:
    if not mesh.is_editmode:
        measured.pop(mesh.session_uid, None)
