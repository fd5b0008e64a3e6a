"""A zone's props as plain data, in metres and logic space."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, unit
from ..errors import InputError
from ..terrain.freeform.source import MeshTerrain

#: Triangles in a prop's own space. Props that hold the same object share it in the export.
Surface = MeshTerrain

FOLLOW_MODES = ("deform", "rigid", "position", "none")
MAX_INSTANCES = 10_000_000
MAX_MARKERS = 100_000


def require_at_most(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"There are at least {count:,} {things}, and the limit for a zone is {limit:,}. Thin "
            "them out, or split the level into zones."
        )


@dataclass(frozen=True, eq=False)
class Collider:
    #: "mesh" for the triangles, or "convex" for the hull of their corners.
    shape: str
    surface: Surface


@dataclass(frozen=True, eq=False)
class Prop:
    """All that its instances have in common."""

    name: str
    #: Finest first. A prop that only collides has none.
    lods: tuple[Surface, ...]
    colliders: tuple[Collider, ...] = ()
    #: One of `FOLLOW_MODES`.
    follow: str = "deform"
    #: How far away it is drawn, or None to leave that to the settings.
    distance: float | None = None
    #: Whether it stays put in the game, so that it may be merged and its light baked.
    static: bool = True
    #: The custom properties of a scattered object, which has no marker.
    properties: Mapping[str, Any] = field(default_factory=dict)
    #: Whether it is many props joined. Rigid ones then each keep their "anchor" as an attribute.
    merged: bool = False
    #: Whether it is painted onto the ground, as a road is. None leaves that to `mark_decals`.
    decal: bool | None = None
    #: Whether the PVS may count on it to hide things, if it is also static, closed and opaque.
    occludes: bool = True
    #: Whether it casts shadows, baked or in the game.
    shadows: bool = True

    @property
    def surfaces(self) -> list[Surface]:
        """Those of its LODs and colliders, each once."""
        return list(dict.fromkeys([*self.lods, *(part.surface for part in self.colliders)]))

    @cached_property
    def points(self) -> Floats:
        """(n, 3): the vertices of all its surfaces."""
        return np.concatenate([surface.used_positions for surface in self.surfaces])

    @cached_property
    def box(self) -> Floats:
        """(2, 3) least and greatest of `points`."""
        return np.stack([self.points.min(axis=0), self.points.max(axis=0)])


@dataclass(frozen=True, eq=False)
class Instances:
    """A table with a row for each placed prop."""

    #: (n,) indices of `Props.props`.
    props: Ints
    #: (n, 3, 4) float32, from the prop's space to logic space. They may mirror and shear.
    matrices: Floats
    #: (n, 3) float32: the logic point that carries a rigid or position-only instance.
    anchors: Floats
    #: (n,) indices of `Props.markers`, or -1.
    markers: Ints

    @classmethod
    def of(
        cls, prop: int, matrices: Floats, anchors: Floats | None = None, marker: int = -1
    ) -> Instances:
        """Instances of one prop. Unless `anchors` are given, each hangs from its own origin."""
        matrices = np.ascontiguousarray(matrices[:, :3], np.float32)
        held = matrices[:, :, 3] if anchors is None else np.asarray(anchors, np.float32)
        props, markers = (np.full(len(matrices), value, np.int32) for value in (prop, marker))
        return cls(props, matrices, np.broadcast_to(held, (len(matrices), 3)).copy(), markers)

    @classmethod
    def joined(cls, parts: Sequence[Instances]) -> Instances:
        parts = parts or [cls.of(0, np.zeros((0, 3, 4)))]
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.props)

    def __getitem__(self, rows: Ints | Bools) -> Instances:
        chosen = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Instances(*(column.take(chosen, axis=0) for column in vars(self).values()))

    def by_prop(self) -> Iterator[tuple[int, Ints]]:
        """Each prop that has instances, with their rows."""
        return sorted_runs(self.props)


def sorted_runs(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each value in `keys` (n,), least first, with the places that hold it."""
    small = len(keys) and keys.min() >= 0 and keys.max() < 2**16  # these sort in linear time
    order = np.argsort(keys.astype(np.uint16) if small else keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order])) + 1
    return ((int(keys[rows[0]]), rows) for rows in np.split(order, starts) if len(rows))


def transformed(matrices: Floats, points: Floats) -> Floats:
    """(k, n, 3) float64 images of `points` (n, 3) under each of `matrices` (k, 3, 4)."""
    exact = matrices.astype(np.float64)
    return points @ exact[:, :, :3].swapaxes(1, 2) + exact[:, None, :, 3]


def placed(surface: Surface, matrices: Floats) -> Surface:
    """A copy of the surface under each of `matrices` (k, 3, 4), as one. All still face outward."""
    count, (x, y, z) = len(matrices), np.moveaxis(matrices[:, :, :3].astype(np.float64), 2, 0)
    cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
    mirrors = (cofactors[:, 0] * x).sum(axis=1)[:, None, None] < 0

    def wound(corners: Any) -> Any:
        """(k × m, 3, ...) from values (k or 1, m, 3, ...) at corners."""
        flipped = mirrors.reshape(-1, *[1] * (corners.ndim - 1))
        return np.where(flipped, corners[:, :, ::-1], corners).reshape(-1, *corners.shape[2:])

    normals = surface.normals.reshape(-1, 3) @ np.where(mirrors, -cofactors, cofactors)
    return Surface(
        transformed(matrices, surface.positions).reshape(-1, 3),
        wound(surface.triangles + np.arange(count)[:, None, None] * len(surface.positions)),
        wound(unit(normals).reshape(count, -1, 3, 3)),
        np.tile(surface.material_indices, count),
        surface.materials,
        {name: wound(values[None]) for name, values in surface.attributes.items()},
    )


@dataclass(frozen=True, eq=False)
class Marker:
    """A place that the game gives a meaning to."""

    id: str
    name: str
    #: "empty", "light", "camera", "speaker", or "object" for any other with custom properties.
    kind: str
    #: (3, 4) from its own space to logic space.
    matrix: Floats
    follow: str
    #: (3,) as in `Instances`.
    anchor: Floats
    #: The id of the nearest marker above it.
    parent: str | None = None
    #: What its kind has, such as a light's colour. Like `properties`, it is ready for JSON.
    data: Mapping[str, Any] = field(default_factory=dict)
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Materials:
    #: A glTF document with each material under the name that surfaces use.
    gltf: Mapping[str, Any]
    #: The file of each of its images, by its `uri`.
    images: Mapping[str, bytes] = field(default_factory=dict)
    #: The names of those that the document shows as opaque, but whose nodes may not be.
    doubtful: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Props:
    props: tuple[Prop, ...]
    instances: Instances
    markers: tuple[Marker, ...] = ()
    materials: Materials | None = None

    def __post_init__(self) -> None:
        require_at_most(MAX_INSTANCES, len(self.instances), "prop instances")
        require_at_most(MAX_MARKERS, len(self.markers), "markers")

    def without_unused(self) -> Props:
        used = np.bincount(self.instances.props, minlength=len(self.props)) > 0
        if used.all():
            return self
        kept = tuple(prop for prop, is_used in zip(self.props, used, strict=True) if is_used)
        numbers = (np.cumsum(used) - 1)[self.instances.props]
        return replace(self, props=kept, instances=replace(self.instances, props=numbers))

    def modes(self) -> Ints:
        """(n,) each instance's index in `FOLLOW_MODES`."""
        of_props = np.array([FOLLOW_MODES.index(prop.follow) for prop in self.props], np.uint8)
        return of_props[self.instances.props]
