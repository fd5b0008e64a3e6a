"""Flat twins: copies, in no scene, that share an object's data and animation but do not follow.

Blender evaluates an object once, so whatever must read it in logic space reads its twin instead.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import bpy

from .helpers import READS, SOURCE, assign, is_stand, is_warp_modifier, mark, unlink
from .modifiers import inputs, remove_modifier
from .stands import remove_carrier, remove_stand

_OBJECT_SETTINGS = (
    "location", "rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle",
    "scale", "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale",
    "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse", "instance_collection",
    "hide_render", "color", "pass_index",
)  # fmt: skip
_ONLY_FOR_SHOW = (
    "name",
    "active",
    "is_active",
    "show_expanded",
    "use_pin_to_last",
    "open_",
    "select",
)


@cache
def setting_names(kind: Any) -> list[str]:
    """What an author can set on a modifier, a constraint or the like."""
    return [
        p.identifier
        for p in kind.bl_rna.properties
        if not (p.is_readonly or p.identifier.startswith(_ONLY_FOR_SHOW))
    ]


def _plain(value: Any) -> Any:
    """Arrays as lists, which compare by value."""
    if isinstance(value, str | set | bpy.types.bpy_struct) or not hasattr(value, "__len__"):
        return value
    return [_plain(item) for item in value]


def own_modifiers(obj: Any) -> list[Any]:
    return [modifier for modifier in obj.modifiers if not is_warp_modifier(modifier)]


def own_constraints(obj: Any) -> list[Any]:
    return [constraint for constraint in obj.constraints if not is_stand(constraint)]


def _places(part: Any) -> Iterator[tuple[Any, str]]:
    yield from ((part, name) for name in setting_names(part.__class__))
    if isinstance(part, bpy.types.Modifier):
        yield from ((held, "value") for _, held in inputs(part))


def values_of(part: Any) -> list[Any]:
    """All the settings of a modifier, a constraint or the like."""
    found = [_plain(getattr(*place)) for place in _places(part)]
    return [None if value == part.id_data else value for value in found]


def _structure(obj: Any) -> list[Any]:
    """What a twin can take over only by being copied again."""
    parts = [*own_modifiers(obj), *own_constraints(obj)]
    found = [obj.data, [(slot.link, slot.material) for slot in obj.material_slots]]
    found += [(part.type, part.name, getattr(part, "node_group", None)) for part in parts]
    found += [getattr(part, "is_bound", None) for part in parts]
    found += [sorted(key for key in obj.keys() if not key.startswith("curved_world"))]  # noqa: SIM118
    if animation := obj.animation_data:
        tracks, drivers = animation.nla_tracks, [curve.driver for curve in animation.drivers]
        variables = [variable for driver in drivers for variable in driver.variables]
        targets = [target for variable in variables for target in variable.targets]
        strips = [strip for track in tracks for strip in track.strips]
        found += [animation.action, animation.action_slot, animation.use_nla]
        found += [(c.data_path, c.array_index, c.mute) for c in animation.drivers]
        found += map(values_of, (*tracks, *strips, *drivers, *variables, *targets))
    return found


def new_twin(source: Any) -> Any:
    twin = source.copy()
    unlink(twin)  # a rigid body's copy joins the simulation
    remove_modifier(twin)
    remove_stand(twin)
    remove_carrier(twin)
    twin.pop(READS, None)
    return twin


def refresh(twin: Any, parent: Any) -> Any:
    """The twin, or a new one in its place, made like its source again but under `parent`."""
    source = twin[SOURCE]
    if _structure(twin) != _structure(source):
        fresh = new_twin(source)
        twin.user_remap(fresh)
        bpy.data.objects.remove(twin)
        twin = mark(fresh, "flat", source)
        twin.use_fake_user = True
    assign(twin, parent=parent)

    def places(obj: Any) -> Iterator[tuple[Any, str]]:
        yield from ((obj, name) for name in _OBJECT_SETTINGS)
        for part in (*own_modifiers(obj), *own_constraints(obj)):
            yield from _places(part)

    for place, model in zip(places(twin), places(source), strict=True):
        value = getattr(*model)
        if _plain(getattr(*place)) != _plain(value) and _plain(value) != source:
            setattr(*place, value)
    for key, value in source.items():
        if isinstance(value, int | float) and twin.get(key, value) != value:
            twin[key] = value
            twin.update_tag()
    return twin
