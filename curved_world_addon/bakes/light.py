"""What a light bake is given, and what it gives. Images are (rows, columns, ...), south first."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..props.model import Surface


@dataclass(frozen=True, eq=False)
class Receiver:
    """Triangles with an atlas. They lie on the scene or in free air, and cast no shadow."""

    #: (n, 3) in logic space.
    positions: Floats
    #: (n, 3) unit vectors, on the side that is lit.
    normals: Floats
    #: (m, 3) indices, anticlockwise seen from that side.
    triangles: Ints
    #: (n, 2) from 0 to 1, with the origin at the bottom left.
    uv: Floats
    #: (columns, rows) of texels.
    size: tuple[int, int]
    #: Warped positions and normals, where the warp alone does not give them, as on a rigid prop.
    drawn: tuple[Floats, Floats] | None = None
    #: For an albedo: the same triangles with their materials. None stands for the ground's.
    look: Surface | None = None

    def touching(self, wanted: Bools) -> Receiver:
        """With only the triangles that may hold the middle of a `wanted` texel."""
        sums = np.pad(wanted.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32), ((1, 0), (1, 0)))
        spans = []
        for axis, size in enumerate(self.size):
            a, b, c = (self.uv[:, axis] * size - 0.5).astype(np.float32)[self.triangles.T]
            low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
            ends = np.ceil(low - 0.01), np.floor(high + 1.01)
            spans.append([end.clip(0, size).astype(np.int32) for end in ends])
        (west, east), (south, north) = spans
        counts = sums[north, east] - sums[north, west] - sums[south, east] + sums[south, west]
        triangles = self.triangles[counts > 0]
        used = np.zeros(len(self.positions), bool)
        used[triangles] = True
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[triangles]
        return Receiver(
            self.positions[used], self.normals[used], renumbered, self.uv[used], self.size
        )

    def thinned(self, step: int) -> Receiver:
        """With an atlas of every `step`th texel each way, from the first."""
        columns, rows = ((size - 1) // step + 1 for size in self.size)
        uv = ((self.uv * self.size - 0.5) / step + 0.5) / (columns, rows)
        return replace(self, uv=uv, size=(columns, rows))

    def texel_size(self) -> float:
        """Metres along a typical texel."""
        corners = self.triangles[:: len(self.triangles) // 4096 + 1].T
        (p, q, r), (a, b, c) = self.positions[corners], (self.uv * self.size)[corners]
        texels = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]).sum()
        return float(np.sqrt(np.linalg.norm(np.cross(q - p, r - p), axis=1).sum() / (texels or 1)))


@dataclass(frozen=True, eq=False)
class Light:
    #: (rows, columns, 3) float32 irradiance / pi, so that albedo × colour is the radiance.
    colour: Floats
    #: (rows, columns): the texels whose middle is on the receiver.
    covered: Bools
    #: (rows, columns), from 0 where all is blocked to 1 in the open.
    occlusion: Floats | None = None
    #: (rows, columns): how much of the strongest sun is seen.
    shadow: Floats | None = None

    def stacked(self) -> Floats:
        """(rows, columns, 3 to 5): colour, then any occlusion, then any shadow."""
        return np.dstack([p for p in (self.colour, self.occlusion, self.shadow) if p is not None])


@dataclass(frozen=True, eq=False)
class Sun:
    #: (3,) unit vector towards it, in the space of the bake.
    direction: Floats
    #: (3,) the lightmap's value on a surface that faces it.
    colour: Floats
    #: Radians across its disc.
    angle: float
    casts_shadow: bool = True

    @property
    def irradiance(self) -> Floats:
        """(3,) on a surface that faces it: a lamp's colour × its strength."""
        return self.colour * np.pi


#: For a level that has no light of its own. Level ground in the open comes out near 1.
DEFAULT_SUN = Sun(np.array([-0.48, -0.6, 0.64]), np.array([1.15, 1.05, 0.9]), 0.02)
DEFAULT_SKY = (0.24, 0.3, 0.4)
