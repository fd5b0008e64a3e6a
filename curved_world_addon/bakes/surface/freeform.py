"""A mesh terrain's albedo and normals, over each chunk's atlas."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ...terrain.freeform.meshes import FreeformChunk
from ...terrain.freeform.surfaces import highest
from ...terrain.paint import look_up
from ..atlas.terrain import Painted
from ..atlas.texels import rasterise, texel_areas
from ..filtering import filled
from ..light import Receiver
from ..tiles import Index, TileGrid
from .decals import REACH
from .far_map import FarMap, Share
from .filtering import image_of, laid_over, planes_of
from .looks import Look
from .patches import Points, unit_planes
from .projection import View


class _Raster:
    """The texels with their centre in triangles (m, 3, 2), once for each triangle."""

    def __init__(self, corners: Floats, size: tuple[int, int]) -> None:
        self._faces, self.texels = rasterise(corners, size)
        row, column = np.divmod(self.texels, size[0])
        xs, ys = corners[self._faces].T - np.array([column, row])[:, None] - 0.5
        opposite = xs[[1, 2, 0]] * ys[[2, 0, 1]] - xs[[2, 0, 1]] * ys[[1, 2, 0]]
        areas = 2 * texel_areas(corners)[self._faces]
        self._weights = np.divide(opposite, areas, np.full_like(xs, 1 / 3), where=areas != 0)

    def blend(self, values: Floats) -> Floats:
        """(k, 1, n) of `values` (m, 3, k) at the triangles' corners."""
        return np.asarray(np.einsum("cn,nck->kn", self._weights, values[self._faces])[:, None])


def spans_of(tiles: TileGrid, index: Index, margin: int = 0) -> tuple[range, range]:
    """The columns and the rows of a chunk in the zone's image, which looks from above."""
    columns, rows = (
        range(borders[at] - margin, borders[at + 1] + margin)
        for at, borders in zip(index, map(tiles.borders, (0, 1)), strict=True)
    )
    return columns, rows


def _from_above(tiles: TileGrid, spans: tuple[range, range], logic_xy: Floats) -> Floats:
    """(..., 2) in texels of these columns and rows."""
    cells = tiles.layout.grid.to_cells(logic_xy)
    return np.stack([tiles.to_texels(n, cells[..., n]) - spans[n].start for n in (0, 1)], axis=-1)


def _decals_on(points: Points, receiver: Receiver, view: View, decals: Floats) -> Floats:
    """Four planes. A decal is on the ground that it touches, or else on the top if over that."""
    tiles, size = view.tiles, [len(span) for span in view.spans]
    middles = [tiles.to_cells(axis, np.add(span, 0.5)) for axis, span in enumerate(view.spans)]
    lattice = tiles.layout.grid.to_logic(np.stack(np.meshgrid(*middles), axis=-1))
    heights = view.heights(lattice.reshape(-1, 2)).reshape(*size[::-1], 1)
    heights = filled(np.nan_to_num(heights, nan=view.top), np.isfinite(heights[..., 0]))
    xy, z = points.positions[:2, 0].T, points.positions[2, 0]
    uv = _from_above(tiles, view.spans, xy) / size
    gaps = look_up(heights, uv)[:, 0] - z
    is_top = ~(highest(receiver.positions, receiver.triangles, xy) > z + REACH)
    shown = (gaps > -REACH) & ((gaps < REACH) | is_top) & (points.normals[2, 0] > 0.1)
    return (look_up(image_of(decals), uv).T * shown)[:, None]


def paint_atlas(
    receiver: Receiver, look: Look | Floats, decals: tuple[View, Floats] | None
) -> Painted:
    """(rows, columns, 6) of linear colours and normals, and the texels that have them.

    In place of a look, `look` may be the atlas's colours (rows, columns, 3).
    """
    assert receiver.look
    (columns, rows), triangles = receiver.size, receiver.triangles
    raster = _Raster(receiver.uv[triangles] * receiver.size, receiver.size)
    attributes = receiver.look.attributes.items()
    points = Points(
        raster.blend(receiver.positions[triangles]),
        unit_planes(raster.blend(receiver.look.normals)),
        {name: raster.blend(values) for name, values in attributes if not name.startswith("uv:")},
    )
    colours = look(points) if callable(look) else look.reshape(-1, 3)[raster.texels].T[:, None]
    if decals:
        colours = laid_over(_decals_on(points, receiver, *decals), colours)
    image, known = np.zeros((rows * columns, 6), np.float32), np.zeros(rows * columns, bool)
    image[raster.texels] = np.concatenate([colours, points.normals])[:, 0].T
    known[raster.texels] = True
    return image.reshape(rows, columns, 6), known.reshape(rows, columns)


def seen_from_above(far_map: FarMap, tiles: TileGrid, chunk: FreeformChunk, tile: Floats) -> Share:
    """What a chunk's highest ground adds to the far map, given its colours (rows, columns, 3)."""
    lod, spans = chunk.lods[0], spans_of(tiles, chunk.index)
    columns, rows = map(len, spans)
    raster = _Raster(
        _from_above(tiles, spans, lod.positions[:, :2])[lod.triangles], (columns, rows)
    )
    u, v, z = raster.blend(np.c_[lod.tile_uv, lod.positions[:, 2]][lod.triangles])[:, 0]
    tops = np.full(rows * columns, -np.inf)
    np.maximum.at(tops, raster.texels, z)
    seen: Ints = np.flatnonzero(z == tops[raster.texels])
    image = np.zeros((rows * columns, 3), np.float32)
    image[raster.texels[seen]] = look_up(tile, np.stack([u[seen], v[seen]], axis=1))
    ground = np.isfinite(tops).reshape(rows, columns).astype(np.float32)
    return far_map.share(*spans, planes_of(image.reshape(rows, columns, 3)), ground)
