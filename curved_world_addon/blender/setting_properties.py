"""Blender properties and their layout, derived from `settings.SPECS`.

Lengths are plain numbers of metres, as on the command line, whatever the scene's units.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ..settings import SPECS, Settings, Spec
from .translations import OWN_CONTEXT

Specs = Mapping[str, Spec]

#: What the import dialog asks for, and what the scene keeps for its builds.
#: A scene's hole mask and its far map's overlay are parts of a zone.
IMPORT_SPECS = {n: s for n, s in SPECS.items() if s.group == "Heightmap" and "holes" not in n}
BUILD_SPECS = {n: s for n, s in SPECS.items() if s.group != "Heightmap" and n != "far_overlay"}

_AUTO = "auto"
_ACRONYMS = ("cpu", "gpu")
#: What an automatic number shows when it is first switched to manual.
_SUGGESTIONS = {
    "height_range": (0, 100),
    "raw_size": (1025, 1025),
    "height_step": 0.01,
    "view_cell": 16,
    "fog_cell": 2,
    "light_density": 1,
    "surface_density": 1,
    "probe_spacing": 8,
}


def _label(spec: Spec) -> str:
    return f"{spec.label} ({spec.unit})" if spec.unit else spec.label


def _choice_label(choice: Any) -> str:
    return str(choice).upper() if choice in _ACRONYMS else str(choice).title()


def _has_switch(spec: Spec) -> bool:
    return bool(spec.automatic) and not spec.choices and spec.kind is not Path


def _definition(name: str, spec: Spec) -> Any:
    default = getattr(Settings, name)
    shared: dict[str, Any] = {"name": _label(spec), "description": spec.help, "options": set()}
    if spec.choices:
        # A choice is saved by its number, which must not move when the list grows.
        items = [
            (str(choice), _choice_label(choice), "", choice if spec.kind is int else number)
            for number, choice in enumerate(spec.choices, 1)
        ]
        if spec.automatic:
            items.insert(0, (_AUTO, "Automatic", f"Automatic: {spec.automatic}", 0))
        return props.EnumProperty(
            items=items, default=_AUTO if default is None else str(default), **shared
        )
    if spec.kind is bool:
        return props.BoolProperty(default=default, **shared)
    if spec.kind is Path:
        shared["options"] = {"PATH_SUPPORTS_BLEND_RELATIVE"}
        return props.StringProperty(subtype="FILE_PATH", **shared)
    assert spec.limits
    low, high = map(spec.kind, spec.limits)
    if default is None:
        default = _SUGGESTIONS.get(name, low if spec.count == 1 else [low] * spec.count)
    shared |= {"default": default, "min": low, "max": high}
    if spec.kind is float:
        shared["precision"] = 3
    if spec.count == 1:
        return (props.IntProperty if spec.kind is int else props.FloatProperty)(**shared)
    vector = props.IntVectorProperty if spec.kind is int else props.FloatVectorProperty
    return vector(size=spec.count, **shared)


def definitions(specs: Specs) -> dict[str, Any]:
    """Annotations for a property group or an operator. An automatic number gets a `use_` switch."""
    members = {}
    for name, spec in specs.items():
        members[name] = _definition(name, spec)
        if _has_switch(spec):
            members[f"use_{name}"] = props.BoolProperty(
                name=f"Set {spec.label}", description=f"When off: {spec.automatic}", options=set()
            )
    return members


def _value(owner: Any, name: str, spec: Spec) -> Any:
    def as_typed(value: Any) -> Any:
        return float(f"{value:.7g}") if spec.kind is float else spec.kind(value)

    value = getattr(owner, name)
    if spec.kind is Path:
        return Path(bpy.path.abspath(value)) if value else None
    if value == _AUTO or _has_switch(spec) and not getattr(owner, f"use_{name}"):
        return None
    return as_typed(value) if spec.count == 1 else tuple(map(as_typed, value))


def chosen_values(owner: Any, specs: Specs) -> dict[str, Any]:
    """The settings that differ from their defaults, for `Settings.updated`."""
    values = {name: _value(owner, name, spec) for name, spec in specs.items()}
    return {name: value for name, value in values.items() if value != getattr(Settings, name)}


def draw_switched(layout: Any, owner: Any, switch: str, name: str, label: str, on: bool) -> None:
    """A value behind a tick box, on one line."""
    row = layout.row(align=True, heading=label)
    row.prop(owner, switch, text="")
    field = row.row(align=True)
    field.active = on
    field.prop(owner, name, text="")


def _beside_label(layout: Any, label: str) -> Any:
    """Blender's own forms give a label two fifths of the width, which clips ours in the sidebar."""
    split = layout.split(factor=0.6, align=True)
    split.use_property_split = False
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label, text_ctxt=OWN_CONTEXT)
    return split.column(align=True)


def draw(layout: Any, owner: Any, specs: Specs) -> None:
    for name, spec in specs.items():
        if spec.kind is Path:  # a path needs the whole width
            layout.label(text=spec.label)
            layout.prop(owner, name, text="")
            continue
        field = _beside_label(layout, _label(spec))
        if _has_switch(spec):
            switch = f"use_{name}"
            draw_switched(field, owner, switch, name, "", getattr(owner, switch))
        else:
            field.prop(owner, name, text="")
