"""Which decals lie over some texels of a zone's image, and over which of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...props.model import Props, Surface, placed, sorted_runs, transformed
from ...props.placing import CORNERS, blocks, logic_boxes
from ...terrain.freeform.surfaces import highest
from ..tiles import TileGrid

_BLOCK = 16  # texels along the squares that are painted or skipped whole
#: Metres by which the smallest decal is lifted over the largest, to settle ties in height.
_MOST_LIFT = 4e-3


class Projection:
    def __init__(self, decals: Props, tiles: TileGrid) -> None:
        self.decals, self._tiles, grid = decals, tiles, tiles.layout.grid
        middles, halves = logic_boxes(decals)
        corners = grid.to_cells((middles.T[:, None] + halves.T[:, None] * CORNERS)[..., :2])
        self._low, self._high = corners.min(axis=1), corners.max(axis=1)
        self._tops = middles[2] + halves[2]
        sizes = np.hypot(halves[0], halves[1])
        ranks = np.unique(-sizes, return_inverse=True)[1]
        self._lifts = ranks * min(_MOST_LIFT / max(ranks.max(), 1), 1e-3)
        # What hangs over a loop's end comes in at the other.
        laps = product(*((0, -1, 1) if closes else (0,) for closes in tiles.wraps))
        self._laps = np.array(list(laps)) * grid.cells

    def view(self, columns: range, rows: range) -> View | None:
        """None where no decal is near."""
        tiles, instances = self._tiles, self.decals.instances
        spans = columns, rows
        low, high = np.transpose(
            [tiles.to_cells(axis, [span.start, span.stop]) for axis, span in enumerate(spans)]
        )
        found, top = [], -np.inf
        for lap in self._laps:
            near = np.flatnonzero(((self._high + lap > low) & (self._low + lap < high)).all(axis=1))
            matrices = instances.matrices[near].astype(np.float64)
            matrices[:, :2, 3] += lap @ tiles.layout.grid.axes
            matrices[:, 2, 3] += self._lifts[near]
            top = self._tops[near].max(initial=top)
            for number, some in sorted_runs(instances.props[near]):
                found.append((self.decals.props[number].lods[0], matrices[some]))
        view = View(tiles, spans, found, top)
        return view if view.marked.any() else None


@dataclass(frozen=True, eq=False)
class View:
    tiles: TileGrid
    spans: tuple[range, range]
    #: Each decal, and (k, 3, 4) where it is.
    placed: list[tuple[Surface, Floats]]
    #: The height of the highest.
    top: float

    @cached_property
    def marked(self) -> Bools:
        """The blocks of texels that the box of any triangle reaches."""
        counts = [-(-len(span) // _BLOCK) for span in self.spans]
        steps = np.zeros((counts[1] + 1, counts[0] + 1), np.intp)
        for surface, matrices in self.placed:
            for some in blocks(len(matrices), 2**18 // len(surface.triangles) + 1):
                xy = transformed(matrices[some], surface.positions)[..., :2]
                cells, ends = self.tiles.layout.grid.to_cells(xy), []
                for axis, (span, count) in enumerate(zip(self.spans, counts, strict=True)):
                    at = (self.tiles.to_texels(axis, cells[..., axis]) - span.start) / _BLOCK
                    corners = at[:, surface.triangles.T]
                    rounded = np.floor(corners.min(axis=1)), np.ceil(corners.max(axis=1))
                    ends.append(np.clip(rounded, 0, count).astype(np.intp))
                for east, north in product((0, 1), repeat=2):
                    np.add.at(steps, (ends[1][north], ends[0][east]), 1 if east == north else -1)
        return np.asarray(steps.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0)

    def sheet(self) -> tuple[Floats, Ints, Floats]:
        """Logic positions, triangles and UVs of a square over the decals at each marked block."""
        north, east = np.nonzero(self.marked)
        square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        sizes = np.array([len(span) for span in self.spans])
        texels = np.minimum((np.stack([east, north], axis=1)[:, None] + square) * _BLOCK, sizes)
        texels = texels.reshape(-1, 2)
        cells = [self.tiles.to_cells(n, texels[:, n] + self.spans[n].start) for n in (0, 1)]
        positions = self.tiles.layout.grid.points(np.stack(cells, axis=1), self.top + 1)
        triangles = 4 * np.arange(len(east))[:, None, None] + [(0, 1, 2), (0, 2, 3)]
        return positions, triangles.reshape(-1, 3), texels / sizes

    def heights(self, logic_xy: Floats) -> Floats:
        """(n,) of the highest decal over each of (n, 2), or NaN."""
        found = np.full(len(logic_xy), np.nan)
        for surface, matrices in self.placed:
            whole = placed(surface, matrices)
            found = np.fmax(found, highest(whole.positions, whole.triangles, logic_xy))
        return found
