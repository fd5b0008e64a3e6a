"""Markers, lights and cameras as nodes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats, unit
from ..formats.manifest import Record
from ..props.model import Marker
from .document import Document, extras
from .source import Source
from .transforms import AXES, Poses, drawn_matrices

_LUMENS_A_WATT = 683
_TINY = 1e-6  # for what glTF requires to be above zero


def _light(data: Mapping[str, Any], unitless: bool) -> Record:
    """In the units of Blender's own exporter. An area light becomes a spot that fills its side."""
    colour = np.clip(data["colour"], 0, None)
    brightest = max(float(colour.max()), 1.0)
    spread = {"sun": 1, "area": math.pi}.get(data["type"], 4 * math.pi)
    intensity = max(data["energy"], 0) * brightest / spread * (1 if unitless else _LUMENS_A_WATT)
    kind = {"sun": "directional", "area": "spot"}.get(data["type"], data["type"])
    light = {"type": kind, "color": (colour / brightest).tolist(), "intensity": intensity}
    if data.get("range"):
        light["range"] = data["range"]
    if kind == "spot":
        outer = min(data.get("cone", math.pi), math.pi - _TINY) / 2
        inner = outer * (1 - max(data.get("blend", 1), 1e-3))
        light["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    return light


def _camera(data: Mapping[str, Any]) -> Record:
    near = max(data["clip"][0], _TINY)
    lens = {"znear": near, "zfar": max(data["clip"][1], 2 * near)}
    if data["type"] == "perspective":
        lens["yfov"] = data["vertical_fov"]
    else:
        lens["xmag"] = lens["ymag"] = max(data["height"] / 2, _TINY)
    return {"type": data["type"], data["type"]: lens}


def _aimed(linear: Floats) -> Floats:
    """The rotation of a light or a camera, which looks along its own -Z in glTF's axes too."""
    back = unit(linear[:, 2])
    right = unit(np.cross(linear[:, 1], back))
    axes = np.column_stack([right, np.cross(back, right), back]) if right.any() else np.eye(3)
    return axes @ AXES


def add_markers(document: Document, source: Source, markers: Sequence[Marker]) -> list[int]:
    """They are siblings, each placed in the world. `parent` in their extras is the hierarchy."""
    document.require_room(nodes=len(markers))
    matrices = np.array([marker.matrix for marker in markers])
    anchors = np.array([marker.anchor for marker in markers])
    modes = np.array([marker.follow for marker in markers])
    for mode in np.unique(modes):
        rows = modes == mode
        matrices[rows] = drawn_matrices(
            source.stack, mode, matrices[rows], anchors[rows], np.zeros(3)
        )
    contents = {}
    for row, marker in enumerate(markers):
        name: Record = {"name": marker.name}
        facts = {key: getattr(marker, key) for key in ("id", "name", "kind", "follow", "parent")}
        data = {key: value for key, value in marker.data.items() if value is not None}
        contents[row] = name | extras(facts | {"data": data or None}, marker.properties)
        if marker.kind == "light":
            light = document.add("lights", name | _light(data, source.options.unitless_lights))
            contents[row] |= document.extension("KHR_lights_punctual", {"light": light})
        elif marker.kind == "camera":
            contents[row]["camera"] = document.add("cameras", name | _camera(data))
        if marker.kind in ("light", "camera"):
            matrices[row, :, :3] = _aimed(matrices[row, :, :3])
    return list(Poses.of(matrices).add_nodes(document, contents))
