"""A square of one lattice round each view cell, and its posts as that cell sees them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints
from .eyes import Eyes, MixedEyes
from .hulls import Lattice
from .sectors import azimuths

#: Outwards through each side of a square, anticlockwise from the south.
SIDES = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]], np.float32)
TINY = np.float32(1e-6)
_BOTTOMLESS = np.float32(1e15)


@dataclass(frozen=True, eq=False)
class Rings:
    """The posts along each side of each ring in turn, so that every corner comes twice."""

    #: (2, n): half quads from the square's south-west corner.
    places: Ints
    ring: Ints
    side: Ints
    #: Where each ring begins in the arrays above.
    starts: Ints

    def first(self, count: int) -> Rings:
        stop = self.ring.searchsorted(count)
        return Rings(self.places[:, :stop], self.ring[:stop], self.side[:stop], self.starts[:count])


@dataclass(frozen=True, eq=False)
class Stage:
    """Its posts are numbered row by row, and a quad has the number of its south-west post."""

    lattice: Lattice
    #: Each has half the step of the last. Rings run along the first, and quads that are nearly
    #: hidden are split on them all.
    finer: list[Lattice]
    #: Quads from the middle within which finer stages cover all.
    inner: int
    #: Quads from the middle to the last ring.
    outer: int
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
        return np.arange(max(self.inner, 1), self.outer + 1)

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
        for ring, radius in enumerate(2 * self.radii):
            for side, (x, y) in enumerate(SIDES.astype(int)):
                along = np.arange(-radius, radius + 1)
                column, row = x * radius - y * along, y * radius + x * along
                lines.append(np.broadcast_arrays(column, row, ring, side))
        *places, ring, sides = np.concatenate(lines, axis=1)
        return Rings(
            np.add(places, 2 * self.outer),
            ring,
            sides,
            np.searchsorted(ring, np.arange(self.ring_count)),
        )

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
        middle, half = eyes.turn(warped[:, :3]), eyes.turn(warped[:, 3:6])
        x, y, z = (middle[:, axis] + eyes.offset[:, axis] for axis in range(3))
        distance = np.sqrt(x * x + y * y) + TINY
        radius = _length(half[:, :2]) + thickness * eyes.plan_scale
        azimuth = azimuths(x, y, distance)
        return cls(x, y, distance, azimuth, radius, z, half[:, 2], thickness * eyes.z_scale)

    def top(self, places: Floats | float = 1) -> Floats:
        """The greatest z from each post's foot up to a place on it."""
        return self.z + np.maximum(places * self.rise, -self.rise) + self.thickness

    def depth(self, places: Floats | float = -1) -> Floats:
        """The greatest −z from a place on each post up to its head."""
        return self.thickness - self.z - np.minimum(places * self.rise, self.rise)


def _lod_error(stage: Stage, warped: Floats, eyes: Eyes) -> Floats:
    """How far from the source the ground at each post may be drawn."""
    if not stage.growth:
        return np.full((1, 1), stage.tolerance, np.float32)
    # A chunk's bounds are no farther from the eye than any of its ground.
    error = _length(warped[:, :3] - eyes.centre) + _length(warped[:, 3:6])
    error += warped[:, 6]
    error += eyes.extent
    error *= stage.growth
    return np.maximum(error, stage.tolerance, out=error)


def project_quarters(
    stage: Stage, lattice: Lattice, eyes: MixedEyes, corners: Ints
) -> tuple[Posts, Floats]:
    """The 3 × 3 posts from each of a finer lattice's `corners` (2, n), and the top of what is
    looked for at each. Arrays are (1, 9 × n), with n last."""
    layers, _, columns = lattice.posts.shape
    block = (np.arange(3)[:, None] * columns + np.arange(3)).reshape(9, 1)
    at = block + (corners[1] + lattice.margin) * columns + (corners[0] + lattice.margin)
    warped = lattice.posts.reshape(layers, -1).take(at, axis=1).swapaxes(0, 1)
    posts = Posts.of(warped, warped[:, 6] + _lod_error(stage, warped, eyes), eyes)
    flat = Posts(*(getattr(posts, field.name).reshape(1, -1) for field in fields(posts)))
    return flat, posts.top(warped[:, 7]).reshape(1, -1)


def project(stage: Stage, eyes: Eyes, middles: Ints) -> tuple[Posts, Floats]:
    """The stage's posts round the lattice's posts `middles` (cells, 2), thickened for the LODs,
    and the top of what is looked for at each."""
    warped = _squares(stage, stage.lattice.posts, middles)
    posts = Posts.of(warped, warped[:, 6] + _lod_error(stage, warped, eyes), eyes)
    return posts, posts.top(warped[:, 7])


def project_rings(stage: Stage, rings: Rings, eyes: Eyes, lines: Ints) -> tuple[Posts, Floats]:
    """The rings' posts among the `lines` of `map_quads`, and the sheet's depth at each."""
    lattice = stage.finer[0]
    # The map's last quad may be so short that it has only one half.
    counts, ends = stage.lattice.counts[:, None, None], lattice.counts[:, None, None]
    halves = (2 * lines[..., None] + np.arange(2)).reshape(2, lines.shape[1], -1)
    halves -= (halves >= 2 * counts) * (2 * counts - ends)
    halves += lattice.margin
    column, row = (line.take(at, axis=1) for line, at in zip(halves, rings.places, strict=True))
    at = row * lattice.exact.shape[1] + column

    warped = lattice.posts[:7].reshape(7, -1).take(at, axis=1).swapaxes(0, 1)
    error = _lod_error(stage, warped, eyes)
    posts = Posts.of(warped, warped[:, 6] + error, eyes)
    depth = posts.depth(lattice.crests.take(at + rings.side % 2 * lattice.exact.size))
    if lattice.has_exact:
        depth -= lattice.exact.take(at) * error * eyes.z_scale
    depth += (lattice.outside[0].take(column) | lattice.outside[1].take(row)) * _BOTTOMLESS
    return posts, depth


def rings_on_map(stage: Stage, middles: Ints) -> int:
    """How many of the rings cross the map round any of the `middles`."""
    reach = np.maximum(middles, stage.lattice.counts - middles).max()
    return int(stage.radii.searchsorted(np.inf if any(stage.lattice.wraps) else reach))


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


def map_quads(stage: Stage, middles: Ints) -> tuple[Ints, Bools]:
    """The columns and the rows (2, cells, width) of the quads round each middle, brought round any
    loop. Then which quads (cells, quads) are on the map, and in no finer stage."""
    lattice, radii = stage.lattice, stage.quad_radii
    lines = middles.T[:, :, None] + np.arange(-stage.outer, stage.outer + 1)
    counts = lattice.counts[:, None, None]
    lines = np.where(np.reshape(lattice.wraps, (2, 1, 1)), lines % counts, lines)
    columns, rows = (lines >= 0) & (lines < counts)
    on_map = (rows[:, :, None] & columns[:, None, :]).reshape(len(middles), -1)
    return lines, on_map[:, : len(radii)] & (radii > stage.inner)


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
