"""Meshes as glTF's primitives."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..formats.manifest import Record
from ..terrain.freeform.meshes import LIGHTMAP, Mesh
from .document import INDICES, Document
from .materials import Look
from .transforms import to_gltf

#: A heightfield's UV in metres.
TILING = "tiling"
#: Triangles (m, 3), and what they are drawn with.
Part = tuple[Look, Ints]
_MOST_SHORT_INDICES = 65_535  # the greatest 16-bit index restarts a strip


def parts_of(mesh: Mesh, look: Callable[[str], Look]) -> list[Part]:
    """One for each material that has triangles."""
    starts = np.searchsorted(mesh.material_indices, np.arange(1, len(mesh.materials)))
    runs = zip(mesh.materials, np.split(mesh.triangles, starts), strict=True)
    return [(look(name), triangles) for name, triangles in runs if len(triangles)]


def _layer(attributes: Mapping[str, Floats], name: str) -> str:
    """The attribute that a material means. A terrain's render layer is its first of that kind."""
    if name in attributes or name not in ("uv:", "colour:"):
        return name
    return next((key for key in attributes if key.startswith(name)), name)


def _uv_sets(attributes: Mapping[str, Floats], look: Look) -> list[str]:
    """The attribute for each TEXCOORD. Their numbers can have no gap."""
    own = [_layer(attributes, name) for name in look.uv_maps]
    own += [key for key in attributes if key.startswith("uv:") and key not in own]
    own = own or [key for key in (TILING, LIGHTMAP) if key in attributes][:1]
    if LIGHTMAP in attributes or len(own) > 1:
        own.insert(1, LIGHTMAP if LIGHTMAP in attributes else own[0])
    return own


def primitives(
    document: Document, count: int, attributes: Mapping[str, Floats], parts: Sequence[Part]
) -> list[Record]:
    """All but the positions and normals of `count` vertices, so that bent copies can share it."""
    stored: dict[str, int] = {}

    def accessor(name: str) -> int:
        if name not in stored:
            values = attributes[name] if name in attributes else np.zeros((count, 2))
            if name.startswith("colour:"):
                stored[name] = document.accessor(values.clip(0, 1))
            else:
                stored[name] = document.accessor(np.column_stack([values[:, 0], 1 - values[:, 1]]))
        return stored[name]

    records = []
    for look, triangles in parts:
        used = {f"TEXCOORD_{n}": accessor(key) for n, key in enumerate(_uv_sets(attributes, look))}
        if look.colour and (colour := _layer(attributes, look.colour)) in attributes:
            used["COLOR_0"] = accessor(colour)
        kind = "<u2" if count <= _MOST_SHORT_INDICES else "<u4"
        indices = document.accessor(triangles.reshape(-1, 1), INDICES, kind)
        records.append({"attributes": used, "indices": indices, "material": look.index})
    return records


def add_mesh(
    document: Document, name: str, records: Sequence[Record], positions: Floats, normals: Floats
) -> int:
    """`records` are from `primitives`. Positions and unit normals are in Blender's axes."""
    shape = {
        "POSITION": document.accessor(to_gltf(positions), bounded=True),
        "NORMAL": document.accessor(to_gltf(normals)),
    }
    whole = [record | {"attributes": shape | record["attributes"]} for record in records]
    return document.add("meshes", {"name": name, "primitives": whole})
