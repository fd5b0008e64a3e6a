"""One colour map of a whole zone, summed from its tiles' texels as they are painted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...terrain.splat import Bytes
from ..filtering import filled
from ..tiles import TileGrid
from .encoding import srgb_bytes
from .filtering import Taps, filtered, image_of, laid_over, planes_of, stretching

_BAND = 1 << 18  # texels


@dataclass(frozen=True)
class Share:
    """What some texels add to a block of the map."""

    rows: slice
    columns: slice
    #: Four planes: colour × area, and area.
    sums: Floats


class FarMap:
    """It covers the grid exactly, so it repeats where the level closes."""

    def __init__(self, tiles: TileGrid, most_texels: int) -> None:
        self._tiles, size = tiles, np.array(tiles.layout.grid.size)
        longest = min(most_texels, tiles.size[size.argmax()])
        columns, rows = np.rint(size / size.max() * longest).clip(1).astype(int).tolist()
        self.size = columns, rows
        self._sums = np.zeros((4, rows, columns), np.float32)

    def _taps(self, axis: int, texels: range) -> tuple[slice, Taps]:
        tiles = self._tiles
        edges = np.linspace(0, tiles.layout.grid.cells[axis], self.size[axis] + 1)
        edges = (tiles.to_texels(axis, edges) - texels.start).clip(0, len(texels))
        touched = np.flatnonzero(np.diff(edges) > 1e-9)
        spans = Taps.between(edges[touched], edges[touched + 1])
        pixels = spans.pixels.clip(0, len(texels) - 1)
        # A short chunk's texels are narrower than the others.
        widths = np.diff(tiles.to_cells(axis, np.arange(texels.start, texels.stop + 1)))
        return slice(touched[0], touched[-1] + 1), Taps(pixels, spans.weights * widths[pixels])

    def share(self, columns: range, rows: range, colours: Floats, ground: Floats) -> Share:
        """Of the linear `colours` of these texels, where `ground` is 1. Safe on several threads."""
        (east, across), (north, along) = self._taps(0, columns), self._taps(1, rows)
        planes = np.concatenate([colours * ground, ground[None]])
        return Share(north, east, filtered(planes, across, along))

    def add(self, share: Share) -> None:
        self._sums[:, share.rows, share.columns] += share.sums

    def _bands(self, overlay: Floats | None) -> Iterator[Bytes]:
        colours, areas = self._sums[:3], self._sums[3]
        colours /= np.maximum(areas, 1e-20)
        colours = planes_of(filled(image_of(colours), areas > 0))
        for rows in np.array_split(np.arange(len(areas)), min(areas.size // _BAND + 1, len(areas))):
            band = colours[:, rows[0] : rows[-1] + 1]
            if overlay is not None:
                sizes = zip(overlay.shape[1::-1], self.size, self._tiles.wraps, strict=True)
                across, along = (stretching(*axis) for axis in sizes)
                along = Taps(along.pixels[:, rows], along.weights[:, rows])
                band = laid_over(filtered(planes_of(overlay), across, along), band)
            yield image_of(srgb_bytes(band))

    def finish(self, overlay: Floats | None) -> Bytes:
        """(rows, columns, 3) sRGB, under linear premultiplied RGBA of any size. Call it once."""
        return np.concatenate([*self._bands(overlay)])
