"""Splits long edges until straight triangles follow a warp.

Triangles are loose here: (m, 3, width) corners, as `meshes` lays a vertex out. Whether an edge is
split, and where, depends on its two ends alone. So the faces on both sides of it agree without
knowing each other, whatever the mesh's connectivity, and no crack opens.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Floats, Ints, unit
from ...errors import InputError
from ...warp.kernels import Bend
from ...warp.stack import WarpStack
from ..roaming import Roaming
from .indexing import distinct
from .meshes import LARGEST_INTEGER, NORMAL, POSITION, Coding, Mesh, indexed
from .source import MAX_TRIANGLES, MeshTerrain

#: For (m, 3, 3) positions, (m, 3) numbers for the edges from each corner to the next.
EdgeMeasure = Callable[[Floats], Floats]

NEXT = [1, 2, 0]
_BLIND = 1e12  # times its length, the sag of an edge that is too long to be measured


def loose_corners(mesh: MeshTerrain, part: slice = slice(None)) -> Floats:
    positions = mesh.positions.take(mesh.triangles[part], axis=0)
    values = [mesh.normals[part], *(array[part] for array in mesh.attributes.values())]
    return np.concatenate([positions, *values], axis=2, dtype=np.float64)


def turned(corners: Floats, edges: Ints) -> Floats:
    """The triangles, each starting at the start of its edge in `edges`."""
    return corners[np.arange(len(edges))[:, None], (edges[:, None] + np.arange(3)) % 3]


def halves(corners: Floats, middles: Floats) -> Floats:
    """(2m, 3, width): the triangles, split at `middles` (m, width) on their first edges."""
    result = np.repeat(corners, 2, axis=0)
    result[::2, 1] = result[1::2, 0] = middles
    return result


def split_edges(
    corners: Floats, urgency: EdgeMeasure, most: int = MAX_TRIANGLES
) -> tuple[Floats, Ints, Floats]:
    """Halves edges until none has an `urgency` above 1, refusing to add over `most` triangles.

    Returns the corners, the triangle that each is part of, and its greatest urgency.
    """
    sources, done = np.arange(len(corners)), []
    while True:
        urgencies = urgency(corners[..., POSITION])
        worst = np.maximum(np.maximum(urgencies[:, 0], urgencies[:, 1]), urgencies[:, 2])
        long = worst > 1
        if not long.any():
            break
        done.append((corners[~long], sources[~long], worst[~long]))
        most -= int(long.sum())
        if most < 0:
            raise too_many_triangles()
        corners = turned(corners[long], urgencies[long].argmax(axis=1))
        corners = halves(corners, (corners[:, 0] + corners[:, 1]) / 2)
        sources = np.repeat(sources[long], 2)
    if done:
        corners, sources, worst = map(
            np.concatenate, zip(*done, (corners, sources, worst), strict=True)
        )
    return corners, sources, worst


def too_many_triangles() -> InputError:
    return InputError(
        f"Bending the mesh within the tolerance takes over {MAX_TRIANGLES:,} triangles. Raise the "
        "tolerance, use a larger radius, or split it into zones."
    )


def edge_sag(stack: WarpStack, logic: Floats, warped: Floats) -> Floats:
    """(m, 3) metres, whose greatest bounds how far a straight triangle is from the warped one.

    The error of a parabola or of a crease is at most twice the worst at the middle of a side.
    Where several could cancel there, the quarters are tried too.
    """
    if not stack.kernels:
        return np.zeros(logic.shape[:2])
    first = stack.kernels[0]
    creased = first.is_local or (isinstance(first, Bend) and not first.is_plain)
    ends, warped_ends = logic.take(NEXT, axis=1), warped.take(NEXT, axis=1)
    sag = np.zeros(logic.shape[:2])
    for t in (0.25, 0.5, 0.75) if creased or len(stack.kernels) > 1 else (0.5,):
        chords = warped * (1 - t) + warped_ends * t
        sag = np.maximum(sag, 2 * lengths(stack.warp(logic * (1 - t) + ends * t) - chords))
    spans = lengths(ends - logic)
    long = spans > stack.detail_length  # its samples could miss a whole dome, or a whole turn
    if long.any():
        blind = spans[long] > stack.detail_near((logic[long] + ends[long]) / 2, spans[long])
        sag[long] = np.where(blind, spans[long] * _BLIND, sag[long])
    return sag


def roaming_sag(roaming: Roaming, warped: Floats) -> Floats:
    """(m, 3) metres, whose greatest bounds what `Roaming.worst` adds for the triangle."""
    steps = warped.take(NEXT, axis=1) - warped
    smooth = (steps * steps * roaming.curvature.sum(axis=1)).sum(axis=-1) / 4
    return smooth + roaming.crease / 4 * math.sqrt(2) * lengths(steps)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(sum(vectors[..., axis] ** 2 for axis in range(3)))


def refine(mesh: MeshTerrain, urgency: EdgeMeasure) -> MeshTerrain:
    """`split_edges` for an indexed mesh, which comes back itself if no edge is split."""
    corners, sources, _ = split_edges(loose_corners(mesh), urgency)
    if len(corners) == len(mesh.triangles):
        return mesh
    positions = corners[..., POSITION].reshape(-1, 3) + 0.0  # so that no zero is negative
    first, numbers = distinct(*np.ascontiguousarray(positions.T).view(np.int64))
    widths = np.cumsum([NORMAL.stop, *(values.shape[2] for values in mesh.attributes.values())])
    return replace(
        mesh,
        positions=positions[first],
        triangles=numbers.reshape(-1, 3),
        normals=unit(corners[..., NORMAL]),
        material_indices=mesh.material_indices[sources],
        attributes=dict(zip(mesh.attributes, np.split(corners, widths, axis=2)[1:], strict=False)),
    )


def subdivide(
    mesh: MeshTerrain,
    stack: WarpStack,
    tolerance: float,
    placements: Floats | None = None,
    roaming: Roaming | None = None,
) -> MeshTerrain:
    """The same surface, in triangles that each stay within `tolerance` of it when warped.

    `placements` (k, 4, 4) take the mesh's own space to logic space. The result stays in its own
    space and serves all of them, in time that grows with k. For a following zone, give the
    `local_part` of its stack, and its `roaming`.
    """
    if not 0 < tolerance < math.inf:
        raise InputError(f"The tolerance must be a length above 0, not {tolerance}.")
    matrices = np.eye(4)[None] if placements is None else np.asarray(placements, np.float64)

    def urgency(own: Floats) -> Floats:
        worst, at_once = np.zeros(own.shape[:2]), max(2**15 // len(own), 1)
        for start in range(0, len(matrices), at_once):
            # Term by term, so that a corner gets the same bits in each of its triangles.
            columns = matrices[start : start + at_once, None, None, :3]
            placed = columns[..., 3] + sum(columns[..., i] * own[..., i, None] for i in range(3))
            logic = placed.reshape(-1, 3, 3)
            warped = stack.warp(logic)
            sag = edge_sag(stack, logic, warped)
            if roaming:  # the two may be greatest on different edges, so each gets half
                fixed = sag * roaming.stretch
                sag = np.maximum(fixed, roaming_sag(roaming, warped)) * (1 + bool(stack.kernels))
            worst = np.maximum(worst, sag.reshape(-1, *worst.shape).max(axis=0))
        return worst / tolerance

    return refine(mesh, urgency) if stack.kernels or roaming else mesh


def quantise(mesh: MeshTerrain, step: float | None = None) -> Mesh:
    """The mesh in its own space, ready to be packed. No vertex moves more than 0.87 × `step`.

    The default step is a 65,536th of its size, or a little less.
    """
    low, size = mesh.used_positions.min(axis=0), float(np.ptp(mesh.used_positions, axis=0).max())
    if step is None:
        step = 2.0 ** math.floor(math.log2(max(size, 1e-6)) - 16)
    if not size / LARGEST_INTEGER < step < math.inf:
        raise InputError(f"A mesh {size:.3g} m across cannot be stored in steps of {step:.3g} m.")
    coding, corners = Coding.of(mesh, low, np.full(3, step)), loose_corners(mesh)
    corners[..., POSITION] = coding.to_lattice(corners[..., POSITION])
    return Mesh(coding, *indexed(coding.rounded(corners), mesh.material_indices))
