"""Parts a mesh into charts: joined faces that lie flat when seen along one of six directions.

A chart's UV is its position with one axis dropped. So it is linear, any triangle between its
vertices has the same map, and charts of one direction share a lattice of texels.

All faces of a chart turn the same way in that view, so it can overlap itself only where its rim
meets its rim, or winds round a point. There the lower part is split off, over a square that grows
until nothing does.
"""

from itertools import count, product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...terrain.freeform.indexing import components, digest, find, runs
from ...terrain.freeform.vectors import cross, direction, dot, length

#: (3, 6): the directions +X, -X, +Y, -Y, +Z and -Z.
DIRECTIONS = np.kron(np.eye(3), [1, -1]).astype(np.float32)
_LEAST_COSINE = 0.3  # between a face and its chart's direction
_STEEPEST = 4.0  # a slope that no chart has, so that it must be a step
_SMALL = 32  # texels, under which a chart joins a neighbour if it can
_REACH = 2.0  # texels, within which filtering would mix the two sides of a step


def project(points: Floats, directions: Ints) -> Floats:
    """(m, k, 3): across, up and towards the viewer, of points (m, k, 3) seen from `directions`."""
    order = (directions[:, None, None] // 2 + np.array([1, 2, 0])) % 3
    seen = np.take_along_axis(points, order, axis=2)
    seen[directions % 2 == 1, :, ::2] *= -1
    return seen


def area_vectors(corners: Floats) -> Floats:
    """(3, m): the normals of triangles (m, 3, 3), as long as their areas."""
    a, b, c = corners.transpose(1, 2, 0)
    return cross(b - a, c - a) / 2


def choose_directions(corners: Floats, normals: Floats, top_weight: float = 1.0) -> Ints:
    """Each triangle's direction. Its `normals` (m, 3, 3) decide if they can, being smoother."""

    def nearest(vectors: Floats) -> Ints:
        x, y, z = vectors
        side = np.where(np.abs(x) >= np.abs(y), 0 + (x < 0), 2 + (y < 0))
        upright = np.maximum(z * top_weight, -z) >= np.maximum(np.abs(x), np.abs(y))
        return np.where(upright, 4 + (z < 0), side).astype(np.int32)

    own = direction(area_vectors(corners))
    chosen = nearest((normals[:, 0] + normals[:, 1] + normals[:, 2]).T)
    astray = dot(own, DIRECTIONS.take(chosen, axis=1)) < _LEAST_COSINE
    chosen[astray] = nearest(own[:, astray])
    return chosen


def find_charts(corners: Floats, twins: Ints, directions: Ints, pinned: Bools) -> tuple[Ints, Ints]:
    """Each triangle's chart, counted from 0, and each chart's direction.

    `corners` (m, 3, 3) are in texels. `twins` (3m,) has the edge that runs back along each edge, or
    -1. The chart of a `pinned` triangle keeps its direction.
    """
    edges = np.flatnonzero(twins > np.arange(len(twins)))
    pairs = np.array([edges // 3, twins[edges] // 3])
    alike = directions[pairs[0]] == directions[pairs[1]]
    charts = components(len(corners), *pairs.compress(alike, axis=1))
    if not alike.all():
        charts, directions = _absorbed(corners, pairs[:, ~alike], charts, directions, pinned)

    faces = np.arange(len(corners))
    for attempt in count():
        others = twins.reshape(-1, 3).take(faces, axis=0)
        face, side = np.nonzero((others < 0) | (charts[others // 3] != charts[faces, None]))
        face = faces[face]
        ends = corners[face[:, None], (side[:, None] + [0, 1]) % 3]
        meeting = _clashes(project(ends, directions[face]), face, charts[face])
        winding = _pleats(corners, twins, charts, directions, face * 3 + side)
        lower, upper = np.concatenate([meeting[:2], winding[:2]], axis=1)
        places = np.concatenate([meeting[2], winding[2]])
        if not len(places):
            break
        faces = np.flatnonzero(np.isin(charts, charts[lower], kind="table"))
        middles = project(corners[faces].mean(axis=1, keepdims=True), directions[faces])[:, 0]
        beneath = np.zeros(len(corners), bool)
        square = 2 * _REACH * 2.0 ** min(attempt, 40)
        beneath[faces] = _beneath(middles, charts[faces], places, charts[lower], square)
        # One pair of each chart is parted for certain, so this ends.
        one = np.unique(charts[lower], return_index=True)[1]
        beneath[lower], beneath[upper[one]] = True, False
        pairs = pairs[:, np.isin(pairs[0], faces, kind="table")]
        sides = charts * 2 + beneath
        pairs = pairs[:, sides[pairs[0]] == sides[pairs[1]]]
        parts = components(len(faces), *np.searchsorted(faces, pairs))
        charts[faces] = charts.max() + 1 + parts
    charts = (np.cumsum(np.bincount(charts) > 0) - 1)[charts]
    of_charts = np.empty(charts.max() + 1, np.int32)
    of_charts[charts] = directions
    return charts, of_charts


def _absorbed(
    corners: Floats, seams: Ints, charts: Ints, directions: Ints, pinned: Bools
) -> tuple[Ints, Ints]:
    """Turns small charts to their largest neighbour's direction, where all their faces allow it.

    `seams` (2, k) are the faces that meet across charts.
    """
    vectors = area_vectors(corners)
    areas = length(vectors)
    for _ in range(2):
        sizes = np.bincount(charts, areas)
        small = sizes < _SMALL
        small[charts[pinned]] = False
        faces = np.flatnonzero(small[charts])
        allowed = np.repeat(small[None], 6, axis=0)
        way, face = np.nonzero(DIRECTIONS.T @ vectors[:, faces] < _LEAST_COSINE * areas[faces])
        allowed[way, charts[faces[face]]] = False
        own, other = np.concatenate([seams, seams[::-1]], axis=1)
        fits = allowed[directions[other], charts[own]] & (sizes[charts[other]] > sizes[charts[own]])
        if not fits.any():
            break
        order = np.flatnonzero(fits)[np.argsort(sizes[charts[other[fits]]], kind="stable")]
        turned = np.full(len(sizes), -1, np.int32)
        turned[charts[own[order]]] = directions[other[order]]
        directions = np.where(turned[charts] < 0, directions, turned[charts])
        alike = directions[seams[0]] == directions[seams[1]]
        charts, seams = components(len(sizes), *charts[seams[:, alike]])[charts], seams[:, ~alike]
    return charts, directions


def _clashes(ends: Floats, faces: Ints, charts: Ints) -> tuple[Ints, Ints, Floats]:
    """Where a chart's projected rim edges (k, 2, 3) cross, or pass close by at different depths.

    Returns the lower face, the upper one, and the place between them.
    """
    if not len(ends):
        return faces, faces, ends[:, 0]
    steps = (ends[:, 1] - ends[:, 0]).astype(np.float64)
    spans = np.hypot(steps[:, 0], steps[:, 1])
    reach = float(np.clip(8 * np.median(spans), 1e-3, _REACH))
    piece = max(reach / 2, spans.sum() / (4 * len(spans) + 2**20))
    counts = (spans // piece).astype(np.intp) + 1
    edge, place = runs(counts)
    steps = (steps / counts[:, None])[edge]
    middles = ends[edge, 0] + steps * (place[:, None] + 0.5)

    column, row = ((middles[:, :2] - middles[:, :2].min(axis=0)) // (2 * piece)).astype(np.int64).T
    width = column.max() + 3
    keys = (charts[edge] * (row.max() + 2) + row) * width + column + 1
    order = np.argsort(keys, kind="stable")
    keys, face, middles, steps = keys[order], faces[edge[order]], middles[order].T, steps[order].T
    since = np.concatenate([np.arange(1, len(keys) + 1), np.searchsorted(keys, keys + width - 1)])
    until = np.searchsorted(keys, np.concatenate([keys + 1, keys + width + 1]), "right")
    run, place = runs(until - since)
    a, b = run % len(keys), since[run] + place

    x, y, rise = middles.take(b, axis=1) - middles.take(a, axis=1)
    (ax, ay, az), (bx, by, bz), gap = steps.take(a, axis=1), steps.take(b, axis=1), np.hypot(x, y)
    turn = ax * by - ay * bx
    turn[np.abs(turn) < 1e-3 * np.hypot(ax, ay) * np.hypot(bx, by) + 1e-12] = np.nan  # in line
    on_a, on_b = (x * by - y * bx) / turn, (x * ay - y * ax) / turn
    # Neighbours along a rim meet at their ends too, but at one depth.
    is_apart = np.abs(rise + on_b * bz - on_a * az) > 1e-3
    crossing = np.maximum(np.abs(on_a), np.abs(on_b)) < np.where(is_apart, 0.501, 0.49)
    stepped = np.abs(rise) > _STEEPEST * gap + np.where(gap < 1e-3, 1e-2, 0.25)
    found = (crossing | stepped) & (face[a] != face[b])
    lower, upper = np.where(rise[found] > 0, [a[found], b[found]], [b[found], a[found]])
    return face[lower], face[upper], (middles[:, lower] + middles[:, upper]).T / 2


def _pleats(
    corners: Floats, twins: Ints, charts: Ints, directions: Ints, rim: Ints
) -> tuple[Ints, Ints, Floats]:
    """As `_clashes`, where a chart goes more than once round the start of a `rim` edge."""
    at, last, angles, going = rim, rim // 3, np.zeros(len(rim)), np.arange(len(rim))
    while len(going):
        face, side = np.divmod(at, 3)
        fan = corners[face[:, None], (side[:, None] + np.arange(3)) % 3]
        (ax, ay, _), (bx, by, _) = project(fan[:, 1:] - fan[:, :1], directions[face]).transpose(
            1, 2, 0
        )
        angles[going] += np.arctan2(np.abs(ax * by - ay * bx), ax * bx + ay * by)
        last[going], at = face, twins[face * 3 + (side + 2) % 3]
        onward = (at >= 0) & (charts[at // 3] == charts[face])
        going, at = going[onward], at[onward]
    wound = (angles > 2 * np.pi + 1e-2) & (last != rim // 3)
    faces, seen_from = np.array([rim[wound] // 3, last[wound]]), directions[last[wound]]
    first, second = (project(corners[own], seen_from)[..., 2].sum(axis=1) for own in faces)
    lower, upper = np.where(first < second, faces, faces[::-1])
    return lower, upper, project(corners[faces[0], rim[wound] % 3, None], seen_from)[:, 0]


def _beneath(points: Floats, charts: Ints, places: Floats, of: Ints, square: float) -> Bools:
    """Which projected points (n, 3) are under the `places` of their chart, in a square near any."""

    def keys(xy: Floats, owners: Ints) -> Ints:
        return digest(owners, *(xy // square).astype(np.int64).T)

    offsets = product((-_REACH, _REACH), repeat=2)
    squares, which = np.unique(
        np.concatenate([keys(places[:, :2] + offset, of) for offset in offsets]),
        return_inverse=True,
    )
    depths = np.bincount(which, np.tile(places[:, 2], 4)) / np.bincount(which)
    at = find(squares, keys(points[:, :2], charts))
    return (at >= 0) & (points[:, 2] < depths[at])
