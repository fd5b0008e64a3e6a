"""Joins loose triangles into sheets, which part wherever anything but position changes.

A place is a position in one chunk. A vertex is one fan of faces round a place, within one sheet.
So open boundaries, UV seams, the borders of materials and charts, sharp and non-manifold edges are
all rims of sheets, and the simplifier needs only one rule for them.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Ints
from .indexing import digest, distinct, run_starts
from .meshes import ATTRIBUTES, NORMAL, NORMAL_SCALE, POSITION
from .subdivision import NEXT

#: Flat-shaded faces meet in a rim only where the cosine between them is less than this: 30°.
_CREASE = 0.866


@dataclass(frozen=True, eq=False)
class Sheets:
    #: (m, 3) vertices.
    faces: Ints
    #: (m,) the loose triangle that each face is.
    sources: Ints
    #: (2, e) the vertices of each edge, and (e,) a face beside it.
    edges: Ints
    edge_faces: Ints
    #: The rest are for each vertex. One of its corners, counted through the loose triangles.
    corners: Ints
    places: Ints
    #: Its neighbours along a rim, in the faces' direction and against it, or -1.
    after: Ints
    before: Ints
    #: The vertex on the other side of its rim, or -1.
    mates: Ints
    #: Whether rims end or meet there.
    junctions: Bools
    #: Whether it is a point of a flat-shaded surface, where each face has its own normal.
    faceted: Bools


@dataclass(frozen=True, eq=False)
class Links:
    """How triangles meet, once repeated ones are left out."""

    #: (m,) those that are kept, and for each of the given ones, its number among these.
    sources: Ints
    numbers: Ints
    #: (3m,) the place of each corner, and the edge that runs back along the one from it, or -1.
    places: Ints
    twins: Ints


def link_faces(places: Ints, materials: Ints) -> Links:
    """Of triangles with their corners at `places` (3m,). One repeats another of its material."""
    sources = originals = np.arange(len(materials))
    twins, crowded = _twins(places)
    if len(suspects := np.unique(crowded // 3)):
        triples = places.reshape(-1, 3)[suspects]
        turns = (triples.argmin(axis=1)[:, None] + np.arange(3)) % 3
        first, alike = distinct(*np.take_along_axis(triples, turns, 1).T, materials[suspects])
        sources = np.delete(sources, np.delete(suspects, first))
        originals[suspects] = suspects[first[alike]]
    if len(sources) == len(materials):
        return Links(sources, sources, places, twins)
    places = places.reshape(-1, 3)[sources].ravel()
    return Links(sources, np.searchsorted(sources, originals), places, _twins(places)[0])


def find_places(rows: Ints, chunks: Ints, period: tuple[int, ...] | None) -> Ints:
    """Of the corners (width, 3m). With the borders' `period`, chunks share those on borders."""
    if period:
        return distinct(rows[0] % period[0], rows[1] % period[1], rows[2])[1]
    return distinct(chunks.repeat(3), *rows[POSITION])[1]


def join_sheets(rows: Ints, kinds: Ints, links: Links) -> Sheets:
    """Of triangles whose corners (width, 3m) are at three places. Unequal `kinds` (3m,) part."""
    sources, places, twins = links.sources, links.places, links.twins
    kept = (sources[:, None] * 3 + np.arange(3)).ravel()
    if len(kept) < len(kinds):
        rows = rows[:, kept]
    count, following = places.max() + 1, np.arange(len(places)).reshape(-1, 3)[:, NEXT].ravel()
    normals = digest(*rows[NORMAL])
    level = (normals[::3] == normals[1::3]) & (normals[::3] == normals[2::3])
    faceted, smooth = _mixed(normals, places, count), places[~level.repeat(3)]
    faceted[smooth] = False
    for _ in range(2 * bool(faceted.any())):  # so too are the points inside their flat polygons
        faceted[places[faceted[places.reshape(-1, 3).T].any(axis=0).repeat(3)]] = True
        faceted[smooth] = False
    looks = digest(kinds[kept], normals * ~faceted[places], *rows[ATTRIBUTES])
    joined = (twins >= 0) & (looks == looks[following[twins]])
    at = np.flatnonzero(joined & faceted[places])
    cosines = (rows[NORMAL, at] * rows[NORMAL, twins[at]]).sum(axis=0) / NORMAL_SCALE**2
    joined[at] = cosines > _CREASE
    joined &= joined[twins]

    rims = np.flatnonzero(~joined)
    parted = _mixed(looks, places, count)
    parted[places[rims]] = True
    vertices = _fans(places, parted, looks, np.where(joined, following[twins], -1))
    ends = vertices[following]
    corner_of = np.empty(vertices.max() + 1, np.intp)
    corner_of[vertices] = np.arange(len(vertices))
    after, before = np.full((2, len(corner_of)), -1)
    after[vertices[rims]], before[ends[rims]] = ends[rims], vertices[rims]
    once = np.flatnonzero(~joined | (vertices < ends))
    homes = places[corner_of]
    return Sheets(
        vertices.reshape(-1, 3),
        sources,
        np.array([vertices[once], ends[once]]),
        once // 3,
        kept[corner_of],
        homes,
        after,
        before,
        *_mates(homes, after, before),
        faceted[homes],
    )


def _twins(places: Ints) -> tuple[Ints, Ints]:
    """For the edge from each corner, the one that runs back or -1; and those that run alike."""
    ends = places.reshape(-1, 3)[:, NEXT].ravel()
    keys = np.minimum(places, ends).astype(np.int64) << 32 | np.maximum(places, ends)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(run_starts(keys[order]))
    sizes = np.diff(starts, append=len(keys))
    a, b = order[starts[sizes == 2]], order[starts[sizes == 2] + 1]
    opposed = places[a] == ends[b]
    twins = np.full(len(keys), -1)
    twins[a[opposed]], twins[b[opposed]] = b[opposed], a[opposed]
    return twins, order[(twins[order] < 0) & (sizes > 1).repeat(sizes)]


def _mixed(values: Ints, places: Ints, count: int) -> Bools:
    """Which places have corners with different values."""
    any_one, mixed = np.zeros(count, values.dtype), np.zeros(count, bool)
    any_one[places] = values
    mixed[places[any_one[places] != values]] = True
    return mixed


def _fans(places: Ints, parted: Bools, looks: Ints, onward: Ints) -> Ints:
    """Each corner's vertex. `onward` is the next corner round its place, or -1 at a rim."""
    at = np.flatnonzero(parted[places])
    last = np.where(onward[at] < 0, np.arange(len(at)), np.searchsorted(at, onward[at]))
    for _ in range(int(np.bincount(places[at]).max(initial=0)).bit_length()):
        last = last[last]
    last[onward[at[last]] >= 0] = -1  # a closed fan has no end
    vertices = (np.cumsum(~parted) - 1)[places]
    vertices[at] = (~parted).sum() + distinct(places[at], looks[at], last)[1]
    return vertices


def _mates(places: Ints, after: Ints, before: Ints) -> tuple[Ints, Bools]:
    sharing = np.bincount(places)[places]
    numbers = np.arange(len(places))
    other = np.bincount(places, numbers).astype(np.intp)[places] - numbers
    other = np.where(sharing == 2, other, numbers)
    ahead, behind = places[after], places[before]
    paired = (sharing == 2) & (after >= 0) & (after[other] >= 0)
    paired &= (ahead == behind[other]) & (behind == ahead[other])
    junctions = ((sharing > 1) & ~paired) | ((after >= 0) & (ahead == behind))
    return np.where(paired, other, -1), junctions
