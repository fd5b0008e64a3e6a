"""What a prop collides as, when its author made no collision mesh or chose otherwise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .model import Collider, Materials, Prop, Surface


def _solid_faces(surface: Surface, see_through: set[str]) -> Surface | None:
    kept = np.array([name not in see_through for name in surface.materials])[
        surface.material_indices
    ]
    if kept.all() or not kept.any():
        return surface if kept.any() else None
    return replace(surface.only(kept), attributes={})


def with_default_colliders(
    choices: Sequence[tuple[Prop, str, bool]], materials: Materials | None
) -> tuple[Prop, ...]:
    """`choices` has each prop, its "auto", "mesh", "convex" or "none", and if it is scattered."""
    listed = materials.gltf["materials"] if materials else ()
    see_through = {m["name"] for m in listed if m.get("alphaMode", "OPAQUE") != "OPAQUE"}
    solid: dict[Surface, Surface | None] = {}

    def colliders(prop: Prop, choice: str, is_scattered: bool) -> tuple[Collider, ...]:
        if choice == "none":
            return ()
        if not prop.lods or (choice == "auto" and prop.colliders):
            return prop.colliders
        faces = prop.lods[0]
        if choice != "auto" or not is_scattered:
            return (Collider("convex" if choice == "convex" else "mesh", faces),)
        if faces not in solid:
            solid[faces] = _solid_faces(faces, see_through)
        return tuple(Collider("mesh", trunk) for trunk in [solid[faces]] if trunk)

    return tuple(replace(prop, colliders=colliders(prop, *how)) for prop, *how in choices)  # type: ignore[arg-type]
