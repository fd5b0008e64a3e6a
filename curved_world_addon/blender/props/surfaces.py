"""Evaluated meshes as `Surface`s. Equal ones become the same object, and so are stored once."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...props.model import Surface
from ..terrain.parts import read
from . import shading


def _attributes(mesh: Any, corner_vertices: Any, named: set[str]) -> dict[str, Any]:
    """Values for each corner. The render layers have no name, and also theirs if it is `named`."""
    found = {}
    for layer in (layer for layer in mesh.uv_layers if not layer.name.startswith(".")):
        values = read(layer.uv, "vector", 2)
        if layer.active_render:
            found["uv:"] = values
        if not layer.active_render or layer.name in named:
            found[f"uv:{layer.name}"] = values
    for layer in mesh.color_attributes:
        values = read(layer.data, "color", 4)
        values = values[corner_vertices] if layer.domain == "POINT" else values
        is_default = layer.name == mesh.color_attributes.default_color_name
        if is_default:
            found["colour:"] = values
        if not is_default or layer.name in named:
            found[f"colour:{layer.name}"] = values
    # Geometry Nodes can make UV maps that are not marked for rendering.
    first = next((values for name, values in found.items() if name.startswith("uv:")), None)
    return dict(sorted((found if first is None else {"uv:": first} | found).items()))


class Surfaces:
    def __init__(self, metres_per_unit: float) -> None:
        self._metres = metres_per_unit
        self._by_content: dict[bytes, Surface] = {}
        self._layers: dict[Any, set[str]] = {}
        #: Those that any surface uses, by the name that it has for them.
        self.materials: dict[str, Any] = {}

    def _named_layers(self, material: Any) -> set[str]:
        if material not in self._layers:
            self._layers[material] = {
                *shading.uv_maps(material),
                shading.colour_attribute(material),
            }
        return self._layers[material]

    def read(self, mesh: Any, slots: Sequence[Any], owner: str) -> Surface | None:
        """None for a mesh with no faces. `slots` are its materials, and `owner` is for messages."""
        if not mesh or not len(mesh.polygons):
            return None
        corners = read(mesh.loop_triangles, "loops", 3, np.int32)
        vertices = read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32).ravel()
        of_faces = read(mesh.loop_triangles, "material_index", 1, np.int32).ravel()
        used, indices = np.unique(of_faces.clip(0, max(len(slots) - 1, 0)), return_inverse=True)
        materials = [slots[n].original if slots and slots[n] else None for n in used.tolist()]
        self.materials |= {material.name_full: material for material in materials if material}
        names = tuple(material.name_full if material else "" for material in materials)
        named = {
            name for material in materials if material for name in self._named_layers(material)
        }

        positions = read(mesh.attributes["position"].data, "vector", 3) * np.float64(self._metres)
        normals = read(mesh.corner_normals, "vector", 3)
        attributes = _attributes(mesh, vertices, named)
        content = hashlib.blake2b(repr((names, *attributes)).encode())
        for values in (positions, corners, vertices, indices, normals, *attributes.values()):
            content.update(values.data)
        if content.digest() not in self._by_content:
            at_corners = {name: values[corners] for name, values in attributes.items()}
            try:
                made = Surface(
                    positions, vertices[corners], normals[corners], indices, names, at_corners
                )
            except InputError as error:
                raise InputError(f'The prop "{owner}": {error}') from None
            self._by_content[content.digest()] = made
        return self._by_content[content.digest()]
