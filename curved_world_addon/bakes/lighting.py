"""Spends a bake's rays where they count.

A sun's light is its colour × a cosine, which needs no rays, × its visibility. That takes a few rays
at each texel, and many only along the edges of shadows. All other light is soft. On open ground it
is baked at every second texel each way and enlarged along the normals, and then again in full
where it turns out to have detail, as at the foot of a wall or in a lamp's shadow.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats
from ..parallel import Progress, part_of
from .filtering import (
    blurred,
    brightness,
    denoised,
    despeckled,
    dot,
    enlarged,
    filled,
    grown,
    normal_trend,
)
from .ground import crossed, ground_normals, on_map
from .light import Light, Receiver, Sun
from .scenery import Scenery
from .tiles import TileGrid

#: Texels round an image that the filters read.
APRON = 12
_WIDE_SUN = 0.04  # radians
_MOST_SAMPLES_A_CALL = 6_000_000  # a few seconds, after which a cancel is heard


@dataclass(frozen=True)
class Quality:
    """Samples a texel, but for the last three."""

    sun: int
    sun_edges: int
    soft: int
    soft_detail: int
    #: Texels between those of the coarse bake.
    step: int
    #: The share of the light by which a texel must stand out from its neighbours to be detail.
    detail: float
    bounces: int


QUALITIES = {
    "final": Quality(1, 32, 32, 64, 2, 0.025, 4),
    "draft": Quality(1, 8, 16, 16, 4, 0.1, 2),
}


@dataclass(frozen=True, eq=False)
class Texels:
    """A receiver as its atlas holds it, in the space of the bake."""

    covered: Bools
    normals: Floats
    #: In texel lengths. None for open ground, whose neighbouring texels always are neighbours.
    places: Floats | None = None


def ground_receiver(
    scenery: Scenery, grid: TileGrid, spans: Sequence[range]
) -> tuple[Receiver, Texels, Floats]:
    """The heightfield under some columns and rows of the zone's image, and its logic (2, 3) box."""
    ground, terrain = scenery.ground, scenery.ground.terrain
    box = np.stack([grid.to_cells(n, (span.start, span.stop)) for n, span in enumerate(spans)], 1)
    lattice = ground.inside(box)
    uv = [(grid.to_texels(n, lattice.lines[n]) - s.start) / len(s) for n, s in enumerate(spans)]
    positions, size = lattice.positions(ground.unrolled), (len(spans[0]), len(spans[1]))
    receiver = Receiver(positions, lattice.normals(), lattice.triangles(), crossed(uv), size)

    middles = [grid.to_cells(n, np.add(span, 0.5)) for n, span in enumerate(spans)]
    cells = on_map(terrain, crossed(middles))
    column, row = terrain.cell_of(cells)
    normals = ground_normals(terrain, cells)
    if scenery.stack.kernels:
        normals = scenery.stack.normals(terrain.grid.points(cells, terrain.surface(cells)), normals)
    covered = ~terrain.holes[row, column].reshape(size[::-1])
    texels = Texels(covered, normals.astype(np.float32).reshape(*covered.shape, 3))
    corners = terrain.grid.points(crossed(box.T), positions[:, 2].mean())
    return receiver, texels, np.array([corners.min(axis=0), corners.max(axis=0)])


@dataclass(frozen=True)
class Shade:
    """How much of a sun is seen."""

    sun: Sun


#: What is traced: a sun's direct light as if its colour were 1, or its shade, or all light but the
#: suns' direct light (None), or the occlusion within some metres.
Subject = Sun | Shade | None | float


class Tracer(Protocol):
    def __call__(self, receiver: Receiver, subject: Subject, samples: int) -> Floats:
        """(rows, columns, 4), whose last channel is 0 off the receiver."""


@dataclass(frozen=True, eq=False)
class Lighting:
    """The bake of one receiver, which is in the space of the bake."""

    trace: Tracer
    receiver: Receiver
    texels: Texels
    quality: Quality

    def _traced(
        self, receiver: Receiver, wanted: Bools, subject: Subject, samples: int, progress: Progress
    ) -> tuple[Floats, Bools]:
        """An image, and which of the `wanted` texels it holds."""
        image = np.zeros((*wanted.shape, 4), np.float32)
        work = np.cumsum(wanted.sum(axis=1)) * samples
        calls = -(-int(work[-1]) // _MOST_SAMPLES_A_CALL)
        for call in range(calls):
            band = wanted & ((work - 1) * calls // work[-1] == call)[:, None]
            if len((part := receiver.touching(band)).triangles):
                np.copyto(image, self.trace(part, subject, samples), where=band[..., None])
            progress((call + 1) / calls)
        return image[..., :3], image[..., 3] > 0

    def _glimpse(self, sun: Sun, progress: Progress) -> tuple[Bools, Bools]:
        """The texels that are wholly in the sun, and those that may be partly."""
        texels = self.texels
        facing = texels.covered & (texels.normals @ sun.direction > 0)
        if not sun.casts_shadow:
            return facing, np.zeros_like(facing)
        if texels.places is not None:
            return np.zeros_like(facing), facing
        seen, known = self._traced(self.receiver, facing, Shade(sun), self.quality.sun, progress)
        level = brightness(seen)
        edges = grown(level > 0.02) & grown((level < 0.98) & texels.covered)
        # So few rays miss the faint ends of a wide penumbra.
        for _ in range(min(int(sun.angle / _WIDE_SUN), 4)):
            edges = grown(edges)
        edges = (edges | facing & ~known) & texels.covered
        return level > 0.5, edges

    def _sunlight(
        self, subject: Sun | Shade, whole: Bools, edges: Bools, progress: Progress
    ) -> Floats:
        """(rows, columns, 3), since a shadow may be tinted. The rest is from `_glimpse`."""
        texels, sun = self.texels, subject.sun if isinstance(subject, Shade) else subject
        traced, known = self._traced(
            self.receiver, edges, subject, self.quality.sun_edges, progress
        )
        if sun.angle > _WIDE_SUN:
            traced = denoised(traced, known, texels.normals, places=texels.places)
        cosine = texels.normals @ sun.direction.astype(np.float32)
        unshaded = cosine > 0 if isinstance(subject, Shade) else cosine
        return np.where(known[..., None], traced, (unshaded * whole)[..., None]).clip(0, 1)

    def soft(self, subject: Subject, beside: Floats, progress: Progress) -> Floats:
        """`beside` (rows, columns) is the light that it will be added to, which hides detail."""
        quality, texels, step = self.quality, self.texels, self.quality.step
        if texels.places is not None:
            traced = self._traced(
                self.receiver, texels.covered, subject, quality.soft_detail, progress
            )
            return despeckled(denoised(*traced, texels.normals, places=texels.places), traced[1])
        covered, normals = texels.covered[::step, ::step], texels.normals[::step, ::step]
        coarse, known = self._traced(
            self.receiver.thinned(step), covered, subject, quality.soft, part_of(progress, 0, 0.6)
        )
        coarse = filled(coarse, known)
        trend = normal_trend(coarse, normals)
        coarse = filled(denoised(coarse, known, normals, trend, strength=1.6), known)

        level = brightness(coarse)
        mean = blurred(level)
        surprise = np.abs(level - mean * (1 + dot(trend, normals - blurred(normals))))
        floor = 0.1 * level.mean() + 1e-6
        marked = surprise > quality.detail * (mean + beside[::step, ::step] + floor)

        shape = texels.covered.shape
        turn = texels.normals - enlarged(normals, step, shape)
        gain = (1 + dot(enlarged(trend, step, shape), turn)).clip(0.5, 2)
        image = enlarged(coarse, step, shape) * gain[..., None]
        detail = texels.covered & (enlarged((marked | ~known).astype(np.float32), step, shape) > 0)
        fine, known = self._traced(
            self.receiver, detail, subject, quality.soft_detail, part_of(progress, 0.6, 1)
        )
        # Gently, since much of what looks like noise here is the detail.
        fine = denoised(fine, known, texels.normals, strength=0.3)
        return despeckled(np.where(known[..., None], fine, image), texels.covered)

    def light(
        self, suns: Sequence[Sun], direct: bool, mask: bool, reach: float, progress: Progress
    ) -> Light:
        """`suns` come strongest first. Their `direct` light may be left out.

        `mask` asks for the shadow mask, and a `reach` in metres for ambient occlusion.
        """
        covered = self.texels.covered
        colour = np.zeros((*covered.shape, 3), np.float32)
        dark = np.zeros(covered.shape, np.float32)
        shadow = dark if mask else None
        traced = suns if direct else suns[: int(mask)]
        for number, sun in enumerate(traced):
            own = part_of(progress, 0.4 * number / len(traced), 0.4 * (number + 1) / len(traced))
            seen = self._glimpse(sun, part_of(own, 0, 0.3))
            if direct:
                lit = self._sunlight(sun, *seen, part_of(own, 0.3, 0.9))
                colour += lit * sun.colour.astype(np.float32)
            if mask and not number:
                shadow = brightness(self._sunlight(Shade(sun), *seen, part_of(own, 0.9, 1)))
        end = 0.8 if reach else 1
        colour += self.soft(None, brightness(colour), part_of(progress, 0.4, end))
        occlusion = None
        if reach:
            occlusion = self.soft(reach, dark, part_of(progress, end, 1))[..., 0].clip(0, 1)
        progress(1)
        return Light(colour, covered, occlusion, shadow)
