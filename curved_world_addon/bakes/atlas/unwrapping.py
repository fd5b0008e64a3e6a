"""The lightmap UV of a mesh that many instances share, each at a whole multiple of one size."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, unit
from ...props.model import Surface
from ...terrain.freeform.indexing import components, distinct, runs
from ...terrain.freeform.meshes import pack_normals
from ...terrain.freeform.topology import link_faces
from ...terrain.freeform.vectors import length
from .charts import area_vectors, choose_directions, find_charts, project
from .packing import extents, label_rectangles, pack
from .seams import Rim, find_rim
from .texels import overlap_share, rasterise, texel_areas

MOST_PAGE_SIDE = 2048
FEWEST_TEXELS = 96  # on a mesh: 4 × 4 on each side of a cube
_AUTHORED = re.compile(r"uv:.*light[ _-]?map", re.IGNORECASE)
_ROOMIEST = 1024  # texels a side, at which an author's charts must keep apart
_GUIDES = 1024  # points of LOD 0, from which a coarser LOD takes its map


@dataclass(frozen=True, eq=False)
class Unwrapping:
    surface: Surface
    #: (m, 3, 2) from 0 to 1.
    uv: Floats
    #: (m,) each triangle's chart.
    charts: Ints
    #: (rows, columns): the chart that each texel serves, or -1, at the least size that parts them.
    labels: Ints

    @property
    def size(self) -> tuple[int, int]:
        return self.labels.shape[1], self.labels.shape[0]

    @cached_property
    def texels(self) -> float:
        """Those that its triangles cover."""
        return float(np.abs(texel_areas(self.uv * self.size)).sum())

    @cached_property
    def rim(self) -> Rim:
        """Each chart is fitted to its own rectangle, so none shares a lattice."""
        places, normals = _lattice(self.surface), pack_normals(self.surface.normals)
        corners, alone = self.uv * self.size, np.arange(len(self.uv))
        return find_rim(places[self.surface.triangles], normals, corners, alone, self.size)


def _lattice(surface: Surface) -> Ints:
    """(n, 3) integers that are equal for vertices in one place."""
    step = max(float(np.ptp(surface.used_positions, axis=0).max()), 1e-9) / 2**22
    return np.rint(surface.positions / step).astype(np.int64)


def _places(surface: Surface) -> Ints:
    return distinct(*_lattice(surface).T)[1][surface.triangles].ravel()


def unwrap(surface: Surface, stretch: Floats) -> Unwrapping | None:
    """For `stretch` (3,) texels to a unit of each axis. None if no page holds so many charts."""
    corners = surface.positions[surface.triangles] * stretch
    if not (area := float(length(area_vectors(corners)).sum())):
        return None
    wanted = float(np.clip(area, FEWEST_TEXELS, MOST_PAGE_SIDE**2 / 2))
    for name, uv in surface.attributes.items():
        if _AUTHORED.match(name) and (authored := _authored(surface, uv, wanted)):
            return authored
    corners *= np.sqrt(wanted / area)
    links = link_faces(_places(surface), np.zeros(len(corners), int))
    kept, normals = corners[links.sources], surface.normals[links.sources] / stretch
    directions, loose = choose_directions(kept, normals), np.zeros(len(kept), bool)
    charts, directions = find_charts(kept, links.twins, directions, loose)
    charts = charts[links.numbers]
    seen = project(corners, directions[charts])[..., :2]
    low, high = extents(seen.reshape(-1, 2), charts.repeat(3))
    shares = (seen - low[charts, None]) / np.maximum(high - low, 1e-9)[charts, None]
    for shrink in 0.8 ** np.arange(64):
        # Even sizes, and a texel all round, keep the first mipmap's filtering inside.
        inner = np.maximum(np.rint((high - low) * shrink / 2), 1).astype(int) * 2
        places, size = pack(inner + 2)
        if max(size) <= MOST_PAGE_SIDE:
            uv = (places[charts, None] + 1 + shares * inner[charts, None]) / size
            return Unwrapping(surface, uv, charts, label_rectangles(np.c_[places, inner + 2], size))
        if 16 * len(inner) > 0.9 * MOST_PAGE_SIDE**2:
            break
    return None


def _authored(surface: Surface, uv: Floats, wanted: float) -> Unwrapping | None:
    """The author's map, if it is within 0 to 1, leaves out no face, and keeps its charts apart."""
    uv, areas = uv.astype(np.float64), length(area_vectors(surface.positions[surface.triangles]))
    covered = np.abs(texel_areas(uv))
    if uv.min() < 0 or uv.max() > 1 or areas[covered == 0].sum() > 1e-6 * areas.sum():
        return None
    if overlap_share(uv * 256, (256, 256)) > 1e-3:
        return None
    vertices = distinct(_places(surface), *np.rint(uv.reshape(-1, 2).T * 2**16).astype(int))[1]
    a, b, c = vertices.reshape(-1, 3).T
    charts = components(vertices.max() + 1, np.append(a, a), np.append(b, c))[a]
    side = min(2 * int(np.ceil(np.sqrt(wanted / covered.sum()) / 2)), MOST_PAGE_SIDE - 2)
    # A texel is left all round, since the author's charts may reach the square's edge.
    while (labels := _footprints(uv * side + 1, charts, side + 2)) is None:
        if side >= _ROOMIEST:
            return None
        side = min(2 * int(0.65 * side + 1), _ROOMIEST)
    return Unwrapping(surface, (uv * side + 1) / (side + 2), charts, labels)


def _footprints(corners: Floats, charts: Ints, side: int) -> Ints | None:
    """The chart that filtering reads each texel for, or None if one is read for two."""
    starts, steps = corners.reshape(-1, 2), (np.roll(corners, 1, axis=1) - corners).reshape(-1, 2)
    counts = (np.abs(steps).max(axis=1) * 4).astype(int) + 1
    edge, place = runs(counts)
    points = starts[edge] + steps[edge] * (place / counts[edge])[:, None]
    read = ((points - 0.5).astype(int) @ (1, side) + [[0], [1], [side], [side + 1]]).ravel()
    faces, inside = rasterise(corners, (side, side))
    texels, owners = np.append(read, inside), charts[np.append(np.tile(edge // 3, 4), faces)]
    labels = np.full(side * side, -1, np.int32)
    labels[texels] = owners
    return None if (labels[texels] != owners).any() else labels.reshape(side, side)


def spread_faces(weights: Floats, count: int) -> Ints:
    """`count` faces, each as often as its share of the `weights`."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)


def transferred(finest: Unwrapping, coarse: Surface) -> Floats:
    """(m, 3, 2): each triangle takes the map of the nearest like it, held within that chart."""
    fine, wanted = (mesh.positions[mesh.triangles] for mesh in (finest.surface, coarse))
    vectors = area_vectors(fine)
    faces = spread_faces(length(vectors), _GUIDES)
    root, share = np.arange(_GUIDES) * np.array([[0.7548777], [0.5698403]]) % 1
    weights = np.transpose([1 - root**0.5, root**0.5 * share, root**0.5 * (1 - share)])
    # Facing the other way counts as much as being a whole mesh away.
    middle, turn = fine.mean(axis=(0, 1)), np.ptp(fine.reshape(-1, 3), axis=0).max() / 2
    guides = np.einsum("nk,nkd->nd", weights, fine[faces]) - middle
    guides = np.c_[guides, unit(vectors.T[faces]) * turn]
    asked = np.c_[wanted.mean(axis=1) - middle, unit(area_vectors(wanted).T) * turn]
    own = (guides * guides).sum(axis=1) / 2
    parts = np.array_split(asked, len(asked) // 2048 + 1)
    guide = np.concatenate([(own - part @ guides.T).argmin(axis=1) for part in parts])

    sides, steps = (at[faces, 1:] - at[faces, :1] for at in (fine, finest.uv))
    maps, nearest = (np.linalg.pinv(sides) @ steps)[guide], faces[guide]
    uv = finest.uv[nearest, :1] + (wanted - fine[nearest, :1]) @ maps
    low, high = extents(finest.uv.reshape(-1, 2), finest.charts.repeat(3))
    return uv.clip(low[finest.charts[nearest], None], high[finest.charts[nearest], None])
