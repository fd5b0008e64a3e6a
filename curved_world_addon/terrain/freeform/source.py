"""A terrain as any triangles: sculpted, with overhangs, caves and loose parts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ..heightfield import MAX_HEIGHT, Grid

MAX_TRIANGLES = 20_000_000
#: Along the longer side. Cells are about a metre unless that would give fewer or more.
_CELL_COUNTS = (16, 4096)


@dataclass(frozen=True, eq=False)
class MeshTerrain:
    """The source surface. Triangles run anticlockwise seen from outside."""

    #: (n, 3) in logic space, in metres.
    positions: Floats
    #: (m, 3) indices of `positions`.
    triangles: Ints
    #: (m, 3, 3) the logic normal at each corner of each triangle.
    normals: Floats
    #: (m,) indices of `materials`.
    material_indices: Ints
    #: Names; "" stands for no material.
    materials: tuple[str, ...] = ("",)
    #: (m, 3, k) values at each corner, under the names "uv:NAME", "colour:NAME" and "splat".
    attributes: Mapping[str, Floats] = field(default_factory=dict)
    #: Whether the east edge, and the north edge, of `grid` is drawn where the opposite one is.
    wraps: tuple[bool, bool] = (False, False)
    #: None for one that fits the triangles. Set, it stays put when triangles are removed.
    fixed_grid: Grid | None = None

    def __post_init__(self) -> None:
        count = len(self.triangles)
        if not 0 < count <= MAX_TRIANGLES:
            raise InputError(
                f"The mesh has {count:,} triangles, but must have from 1 to {MAX_TRIANGLES:,}. "
                + ("Decimate it, or split it into zones." if count else "Give it some faces.")
            )
        shapes = {
            "positions": (self.positions, (len(self.positions), 3)),
            "triangles": (self.triangles, (count, 3)),
            "normals": (self.normals, (count, 3, 3)),
            "material indices": (self.material_indices, (count,)),
        } | {name: (a, (count, 3, max(a.shape[-1], 1))) for name, a in self.attributes.items()}
        for name, (array, shape) in shapes.items():
            if array.shape != shape:
                raise InputError(f"The mesh's {name} must have shape {shape}, not {array.shape}.")
            if not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
                raise InputError(
                    f"The mesh has NaN or infinity in its {name}. Repair or delete those vertices."
                )
        for name, indices, listed in (
            ("vertex", self.triangles, self.positions),
            ("material", self.material_indices, self.materials),
        ):
            if indices.min() < 0 or indices.max() >= len(listed):
                raise InputError(f"A triangle's {name} index is not from 0 to {len(listed) - 1}.")
        if (extreme := np.abs(self.positions).max()) > MAX_HEIGHT:
            raise InputError(
                f"The mesh reaches {extreme:.3g} m, past the limit of {MAX_HEIGHT:,.0f} m. "
                "Check its scale and position."
            )

    @cached_property
    def used_positions(self) -> Floats:
        """(k, 3): `positions` without loose vertices."""
        used = np.zeros(len(self.positions), bool)
        used[self.triangles] = True
        return self.positions[used].astype(np.float64, copy=False)

    @cached_property
    def grid(self) -> Grid:
        """Cells that cover the triangles exactly, seen from above."""
        if self.fixed_grid:
            return self.fixed_grid
        xy = self.used_positions[:, :2]
        low, size = xy.min(axis=0), np.ptp(xy, axis=0)
        longest = max(size.max(), 1e-3)
        cell = np.clip(1.0, longest / _CELL_COUNTS[1], longest / _CELL_COUNTS[0])
        size = np.where(size < cell / 1000, cell, size)  # a lone wall has no depth
        cells = np.maximum(np.rint(size / cell), 1)
        (columns, rows), (dx, dy), (x, y) = cells.tolist(), (size / cells).tolist(), low.tolist()
        return Grid((int(columns), int(rows)), (dx, dy), (x, y))

    def only(self, kept: Bools) -> MeshTerrain:
        """With only the triangles marked in `kept` (m,), on the same grid."""
        return replace(
            self,
            triangles=self.triangles[kept],
            normals=self.normals[kept],
            material_indices=self.material_indices[kept],
            attributes={name: values[kept] for name, values in self.attributes.items()},
            fixed_grid=self.grid,
        )


def join(parts: Sequence[MeshTerrain]) -> MeshTerrain:
    """All `parts` as one, with materials and attributes matched by name.

    A part that lacks a colour gets white. Other missing values, splat layers included, are 0.
    """
    if len(parts) == 1:
        return parts[0]
    materials = tuple(dict.fromkeys(name for part in parts for name in part.materials))
    starts = np.cumsum([0, *(len(part.positions) for part in parts)])

    def joined(name: str) -> Floats:
        width = max(part.attributes[name].shape[2] for part in parts if name in part.attributes)
        blocks = []
        for part in parts:
            block = np.full((len(part.triangles), 3, width), name.startswith("colour:"), np.float32)
            if name in part.attributes:
                block[..., : part.attributes[name].shape[2]] = part.attributes[name]
            blocks.append(block)
        return np.concatenate(blocks)

    def renumbered(part: MeshTerrain) -> Ints:
        return np.array([materials.index(name) for name in part.materials])[part.material_indices]

    return MeshTerrain(
        np.concatenate([part.positions for part in parts]),
        np.concatenate(
            [part.triangles + start for part, start in zip(parts, starts, strict=False)]
        ),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([renumbered(part) for part in parts]),
        materials,
        {name: joined(name) for name in dict.fromkeys(n for p in parts for n in p.attributes)},
    )
