"""Texels on the ground, which a look gives colours to: in rows, or scattered over an atlas."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...terrain.normals import Slopes
from ...terrain.paint import Picture
from ..tiles import TileGrid
from .filtering import Taps, filtered, planes_of


def unit_planes(vectors: Floats) -> Floats:
    """(3, ...) scaled to length one. One of no length points up."""
    vectors[2] += 1e-12
    return vectors / np.sqrt(np.einsum("i...,i...", vectors, vectors))


class Block:
    """Some columns and rows of a heightfield's image."""

    def __init__(self, tiles: TileGrid, slopes: Slopes, columns: range, rows: range) -> None:
        self._slopes, self._terrain = slopes, slopes.terrain
        self.shape = len(rows), len(columns)
        self.attributes: Mapping[str, Floats] = {}
        #: They may run past the map.
        self.asked = np.array(columns), np.array(rows)
        texels = [tiles.on_map(axis, at) for axis, at in enumerate(self.asked)]
        self._ends = [tiles.to_cells(axis, [at, at + 1]) for axis, at in enumerate(texels)]
        self._middles = [(low + high) / 2 for low, high in self._ends]
        self._widths = [high - low for low, high in self._ends]

    def of(self, picture: Picture, repeats: bool = False) -> Floats:
        """(k, rows, columns): the picture's mean over each texel."""
        grid, sizes = self._terrain.grid, picture.pixels.shape[1::-1]
        steps = picture.to_uv[:, :2] @ grid.axes.T
        if np.abs(steps[[0, 1], [1, 0]] * sizes).max() * max(grid.cells) > 0.01:  # it is turned
            cells = np.stack(np.meshgrid(*self._middles), axis=-1)
            return planes_of(picture.at(grid.to_logic(cells)))
        taps = []
        for axis, (start, size) in enumerate(
            zip(picture.to_uv @ (*grid.origin, 1), sizes, strict=True)
        ):
            step = steps[axis, axis]
            middles = (start + step * self._middles[axis]) % 1 * size
            taps.append(Taps.box(middles, self._widths[axis] * abs(step) * size, size, repeats))
        return filtered(planes_of(picture.pixels), *taps)

    @property
    def heights(self) -> Floats:
        """(rows, columns)"""
        return self.of(Picture.over(self._terrain.grid, self._terrain.heights[..., None]))[0]

    def ground(self) -> Floats:
        """(rows, columns): 1 where at least half of a texel is ground, and else 0."""
        (columns, across), (rows, along) = (Taps.between(*ends).cropped() for ends in self._ends)
        holes = self._terrain.holes.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        areas = np.outer(self._widths[1], self._widths[0])
        return (2 * filtered(holes[None], across, along)[0] <= areas).astype(np.float32)

    @cached_property
    def normals(self) -> Floats:
        """(3, rows, columns): the mean of the ground's vertex normals over each texel."""
        terrain = self._terrain
        (columns, across), (rows, along) = (
            Taps.box(middles + 0.5, widths, cells + (not closes), closes).cropped()
            for middles, widths, cells, closes in zip(
                self._middles, self._widths, terrain.grid.cells, terrain.wraps, strict=True
            )
        )
        rises = self._slopes.at_samples(np.tile(columns, len(rows)), rows.repeat(len(columns)))
        normals = np.ones((3, len(rows), len(columns)), np.float32)
        np.negative(rises.reshape(2, len(rows), -1), out=normals[:2])
        normals = unit_planes(normals)
        if self._slopes.has_holes:
            normals *= terrain.has_ground_at_samples[rows].take(columns, axis=1)
        return unit_planes(filtered(normals, across, along))


@dataclass(frozen=True, eq=False)
class Points:
    """The texels of an atlas that its triangles cover. Every array is (k, 1, n)."""

    positions: Floats
    normals: Floats
    attributes: Mapping[str, Floats]

    @property
    def heights(self) -> Floats:
        return np.asarray(self.positions[2])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.positions.shape[1:]

    def of(self, picture: Picture, repeats: bool = False) -> Floats:
        return planes_of(picture.at(np.moveaxis(self.positions[:2], 0, -1)))


Patch = Block | Points
