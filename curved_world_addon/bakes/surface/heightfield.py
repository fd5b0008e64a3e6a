"""A heightfield's albedo and normals, a region at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...parallel import Progress, map_threads
from ...terrain.heightfield import Heightfield
from ...terrain.normals import Slopes
from ..filtering import filled
from ..ground import Lattice
from ..light import Receiver
from ..tiles import Image, Region, TileGrid, tile_cells
from .encoding import packed
from .far_map import FarMap, Share
from .filtering import image_of, laid_over, planes_of
from .looks import Look
from .patches import Block, Patch, unit_planes

_BAND = 1 << 16  # texels, whose planes stay in the processor's cache
_MARGIN = 8  # texels beyond a band from which its holes are filled


def region_receiver(tiles: TileGrid, terrain: Heightfield, region: Region) -> Receiver:
    """The region's ground with its holes closed, over 2 × 2 pixels for each of its texels.

    Cycles keeps a pixel's samples inside one triangle, so more of them would not smooth an edge.
    """
    layout, spans, lines = tiles.layout, (region.columns, region.rows), []
    for axis, span in enumerate(spans):
        start, stop = tiles.to_cells(axis, [span.start, span.stop]).round()
        stride = 2 ** int(np.log2(max(tile_cells(layout)[axis] / tiles.sides[axis], 1)))
        lines.append(np.append(np.arange(start, stop, stride), stop))
    closed = replace(terrain, holes=np.broadcast_to(False, terrain.holes.shape))
    lattice = Lattice(terrain, (lines[0], lines[1]))
    uv = [
        (tiles.to_texels(axis, lattice.cells[:, axis]) - span.start) / len(span)
        for axis, span in enumerate(spans)
    ]
    triangles, size = (
        Lattice(closed, lattice.lines).triangles(),
        (2 * len(spans[0]), 2 * len(spans[1])),
    )
    return Receiver(lattice.positions(True), lattice.normals(), triangles, np.stack(uv, 1), size)


def baked(region: Region, pixels: Floats) -> Look:
    """The look of a region, from RGBA over its receiver. Beyond it, its edge's colours go on."""
    sums = planes_of(pixels[::2, ::2] + pixels[::2, 1::2] + pixels[1::2, ::2] + pixels[1::2, 1::2])
    colours = np.ascontiguousarray(sums[:3] / np.maximum(sums[3], 1))

    def look(patch: Patch) -> Floats:
        assert isinstance(patch, Block)
        columns, rows = patch.asked[0] - region.columns.start, patch.asked[1] - region.rows.start
        return colours.take(rows, axis=1, mode="clip").take(columns, axis=2, mode="clip")

    return look


@dataclass(frozen=True)
class Painter:
    tiles: TileGrid
    slopes: Slopes
    far_map: FarMap
    threads: int

    def _ground(self, look: Look, columns: range, rows: range) -> tuple[Floats, Floats, Floats]:
        """Colours and normals, which run on from a hole's rim; and 1 where there is ground."""
        block = Block(self.tiles, self.slopes, columns, rows)
        ground = block.ground() if self.slopes.has_holes else np.ones(block.shape, np.float32)
        if ground.all():
            return look(block), block.normals, ground
        wider = (range(span.start - _MARGIN, span.stop + _MARGIN) for span in (columns, rows))
        block, inner = Block(self.tiles, self.slopes, *wider), slice(_MARGIN, -_MARGIN)
        both = image_of(np.concatenate([look(block), block.normals]))
        planes = planes_of(filled(both, block.ground() > 0)[inner, inner])
        return planes[:3], unit_planes(planes[3:]), ground

    def paint(
        self, region: Region, look: Look, decals: Floats | None, progress: Progress
    ) -> tuple[Image, list[Share]]:
        """The `packed` texels, and what they add to the far map.

        `decals` are four premultiplied planes over the region.
        """
        height, step = len(region.rows), max(_BAND // len(region.columns), 16)
        image = np.empty((height, len(region.columns), 1), np.uint64)

        def band(rows: slice) -> Share:
            colours, normals, ground = self._ground(look, region.columns, region.rows[rows])
            if decals is not None:
                colours = laid_over(decals[:, rows], colours)
            image[rows] = packed(colours, normals)
            return self.far_map.share(region.columns, region.rows[rows], colours, ground)

        bands = [slice(start, start + step) for start in range(0, height, step)]
        return image, map_threads(band, bands, self.threads, progress)
