"""A square of one lattice round each view cell, and its posts as that cell sees them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes
from .hulls import Lattice
from .sectors import azimuths

#: Outwards through each side of a square, anticlockwise from the south.
SIDES = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]], np.float32)
TINY = np.float32(1e-6)


@dataclass(frozen=True, eq=False)
class Rings:
    """The posts along each side of each ring in turn, so that every corner comes twice."""

    posts: Ints
    ring: Ints
    side: Ints
    #: Where each ring begins in the arrays above.
    starts: Ints


@dataclass(frozen=True, eq=False)
class Stage:
    """Its posts are numbered row by row, and a quad has the number of its south-west post."""

    lattice: Lattice
    #: Quads from the middle within which finer stages cover all.
    inner: int
    #: Quads from the middle to the last ring.
    outer: int
    #: Quads from one ring to the next.
    stride: int
    #: Quads from the middle within which `Eyes.is_upright` vouches for the ground.
    near: int
    #: Drawn ground at a distance d is within max(tolerance, d × growth) of the source.
    tolerance: float
    growth: float

    @property
    def width(self) -> int:
        return 2 * self.outer + 1

    @cached_property
    def radii(self) -> Ints:
        """Quads from the middle to each ring."""
        return np.arange(self.outer, max(self.inner, 1) - 1, -self.stride)[::-1]

    @property
    def ring_count(self) -> int:
        return len(self.radii)

    @cached_property
    def bands(self) -> tuple[Ints, Ints]:
        """The posts that each ring's disc adds to the last, in turn, and where each begins."""
        radii = np.abs(self.places).max(axis=0)
        rings = self.radii.searchsorted(radii)
        posts = np.argsort(rings, kind="stable")
        posts = posts[radii[posts] >= self.inner]
        return posts, rings[posts].searchsorted(np.arange(self.ring_count))

    @cached_property
    def rings(self) -> Rings:
        lines = []
        for ring, radius in enumerate(self.radii):
            for side, (x, y) in enumerate(SIDES.astype(int)):
                along = np.arange(-radius, radius + 1)
                column, row = x * radius - y * along, y * radius + x * along
                posts = (row + self.outer) * self.width + column + self.outer
                lines.append(np.broadcast_arrays(posts, ring, side))
        posts, ring, sides = np.concatenate(lines, axis=1)
        return Rings(posts, ring, sides, np.searchsorted(ring, np.arange(self.ring_count)))

    @cached_property
    def places(self) -> Ints:
        """(2, posts): each post's column and row, from the middle."""
        return np.array(np.divmod(np.arange(self.width**2), self.width))[::-1] - self.outer

    @cached_property
    def quad_radii(self) -> Ints:
        """That of the least square round each quad, or 0 for a number that names no quad."""
        corners = self.over_quads(np.maximum, np.abs(self.places).max(axis=0))
        return np.where(self.places[0, : len(corners)] < self.outer, corners, 0)

    @cached_property
    def quad_sides(self) -> Ints:
        """The side of its ring that each quad is on."""
        middles = self.places[:, : len(self.quad_radii)] + 0.5
        return np.argmax(SIDES @ middles, axis=0).astype(np.int32)

    def over_quads(self, reduce: np.ufunc, posts: Floats) -> Floats:
        pairs = reduce(posts[..., :-1], posts[..., 1:])
        return reduce(pairs[..., : -self.width], pairs[..., self.width :])


@dataclass(frozen=True, eq=False)
class Posts:
    """Upright cylinders in each view cell's frame. Arrays are (cells, posts)."""

    x: Floats
    y: Floats
    distance: Floats
    azimuth: Floats
    radius: Floats
    #: The z of the post's middle, how much higher its head is, and how far its radius reaches in z.
    z: Floats
    rise: Floats
    thickness: Floats

    @classmethod
    def of(cls, warped: Floats, thickness: Floats, eyes: Eyes) -> Posts:
        """From the axes (cells or 1, 6, posts) of warped posts, and their radii."""
        middle, half = eyes.matrix @ warped[:, :3], eyes.matrix @ warped[:, 3:6]
        x, y, z = (middle[:, axis] + eyes.offset[:, axis] for axis in range(3))
        distance = np.sqrt(x * x + y * y) + TINY
        radius = _length(half[:, :2]) + thickness * eyes.plan_scale
        azimuth = azimuths(x, y, distance)
        return cls(x, y, distance, azimuth, radius, z, half[:, 2], thickness * eyes.z_scale)

    def take(self, posts: Ints) -> Posts:
        return Posts(*(getattr(self, field.name).take(posts, axis=1) for field in fields(self)))

    def top(self, places: Floats | float = 1) -> Floats:
        """The greatest z from each post's foot up to a place on it."""
        return self.z + np.maximum(places * self.rise, -self.rise) + self.thickness

    def depth(self, places: Floats | float = -1) -> Floats:
        """The greatest −z from a place on each post up to its head."""
        return self.thickness - self.z - np.minimum(places * self.rise, self.rise)


def project(stage: Stage, eyes: Eyes, middles: Ints) -> tuple[Posts, Floats, Posts, Floats]:
    """The stage's posts round the lattice's posts `middles` (cells, 2), thickened for the LODs.

    Then the top of what is looked for at each, the rings' posts, and the sheet's depth at those.
    """
    lattice, rings = stage.lattice, stage.rings
    warped = _squares(stage, lattice.posts, middles)
    error = np.full((1, 1), stage.tolerance, np.float32)
    if stage.growth:
        # A chunk's bounds are no farther from the eye than any of its ground.
        error = _length(warped[:, :3] - eyes.centre) + _length(warped[:, 3:6])
        error += warped[:, 6]
        error += eyes.extent
        error *= stage.growth
        np.maximum(error, stage.tolerance, out=error)
    posts = Posts.of(warped, warped[:, 6] + error, eyes)

    on_rings = posts.take(rings.posts)
    columns = lattice.exact.shape[1]
    at = ((middles + lattice.margin) @ [1, columns])[:, None]
    at = at + [1, columns] @ stage.places[:, rings.posts]
    depth = on_rings.depth(lattice.crests.take(at + rings.side % 2 * lattice.exact.size))
    if lattice.has_exact:
        error = error.take(rings.posts, axis=1) if stage.growth else error
        depth -= lattice.exact.take(at) * error * eyes.z_scale
    return posts, posts.top(warped[:, 7]), on_rings, depth


def open_quads(stage: Stage, middles: Ints) -> Bools:
    """(cells, quads): those that a sight line may pass through, unless a finer stage has them."""
    radii = stage.quad_radii
    found = _squares(stage, stage.lattice.open[None], middles)[:, 0, : len(radii)]
    if stage.lattice.is_hollow:
        columns, rows = (lines & np.roll(lines, -1, 1) for lines in _outside_lines(stage, middles))
        off_map = (rows[:, :, None] | columns[:, None, :]).reshape(len(middles), -1)
        # A line that leaves the map beside the eye heads for some farther quad off the map too.
        found |= off_map[:, : len(radii)] & (radii > stage.near)
    return found & (radii > stage.inner)


def outside_posts(stage: Stage, middles: Ints) -> Bools:
    """(cells, ring posts): those on or past an edge of the map."""
    columns, rows = _outside_lines(stage, middles)
    column, row = stage.places[:, stage.rings.posts] + stage.outer
    return columns.take(column, axis=1) | rows.take(row, axis=1)


def _outside_lines(stage: Stage, middles: Ints) -> list[Bools]:
    """`Lattice.outside` for the columns (cells, width) and the rows round each middle."""
    lines = np.arange(stage.width) + stage.lattice.margin - stage.outer
    return [stage.lattice.outside[axis][middles[:, axis, None] + lines] for axis in range(2)]


def _squares(stage: Stage, layers: Floats | Bools, middles: Ints) -> Any:
    """A copy (cells, layers, posts) of the lattice's (layers, rows, columns) round each middle."""
    column, row = (middles + stage.lattice.margin - stage.outer).T
    views = sliding_window_view(layers, (len(layers), stage.width, stage.width))
    return views[0, row, column].reshape(len(middles), len(layers), -1)


def _length(vectors: Floats) -> Floats:
    """Of vectors along axis 1."""
    return np.sqrt(np.einsum("ijk,ijk->ik", vectors, vectors))
