"""A heightfield's albedo and normals, a region at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...parallel import Progress, map_threads
from ...terrain.normals import Slopes
from ..filtering import filled
from ..tiles import Image, Region, TileGrid
from .encoding import packed
from .far_map import FarMap, Share
from .filtering import image_of, laid_over, planes_of
from .looks import Look
from .patches import Block, Patch, unit_planes

_BAND = 1 << 16  # texels, whose planes stay in the processor's cache
_MARGIN = 8  # texels beyond a band from which its holes are filled


def baked(region: Region, colours: Floats) -> Look:
    """The look of a region whose `colours` are known. Beyond it, those of its edge go on."""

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
