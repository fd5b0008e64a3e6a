"""A kernel as an empty: its transform is the frame, and its custom properties are the rest.

Custom properties can be keyframed, and outlive the add-on. Lengths are in the scene's units.
"""

import math
from typing import Any

import bpy

from ..errors import InputError
from ..warp.kernels import KINDS, SIDES, Kernel
from . import zones

KIND = "curved_world_kernel"
#: Roll about Y, then pitch about X, which kernels ignore, then heading about Z. With the unused
#: angle in the middle, a quarter turn of roll is no gimbal lock.
EULER_ORDER = "YXZ"

_RADIUS_HELP = "Positive falls away like a planet, and negative rises like the inside of a ring"
#: For each kind, its lengths with their labels and tooltips.
LENGTHS = {
    "bend": {
        "radius": ("Radius", _RADIUS_HELP),
        "start": ("Start", "The ground stays flat up to this distance from the centre"),
        "ease": ("Ease", "The distance over which the bend tightens to its radius"),
        "end": ("End", "The ground runs on straight from this distance"),
    },
    "spherify": {
        "radius": ("Radius", _RADIUS_HELP),
        "range": ("Range", "Shape only the ground within this distance, as a dome or a bowl"),
    },
    "torus": {
        "major_radius": ("Major Radius", f"Round the ring. {_RADIUS_HELP}"),
        "minor_radius": ("Minor Radius", f"Round the tube. {_RADIUS_HELP}"),
    },
}
#: Lengths that count only while their switch is on.
SWITCHES = {"end": "use_end", "range": "use_range"}
_SHAPES = {"bend": "ARROWS", "spherify": "SPHERE", "torus": "ARROWS"}


def is_kernel(obj: Any) -> bool:
    return obj.type == "EMPTY" and KIND in obj


def kernel_objects(zone: Any) -> list[Any]:
    return list(filter(is_kernel, zones.members(zone)))


def add_kernel(zone: Any, kernel: Kernel, metres_per_unit: float = 1.0) -> Any:
    """A new empty in `zone` that stands for `kernel`."""
    fields = kernel.to_json()
    kind = fields["kind"]
    size = min(map(abs, kernel.radii)) / metres_per_unit
    empty = bpy.data.objects.new(kernel.name or type(kernel).__name__, None)
    empty[KIND] = kind
    for name, (_, tooltip) in LENGTHS[kind].items():
        unset = fields[name] is None
        spare = size / 2 + fields.get("start", 0) / metres_per_unit
        empty[name] = spare if unset else fields[name] / metres_per_unit
        limits = {} if name in kernel.radius_names else {"min": 0.0}
        empty.id_properties_ui(name).update(
            subtype="DISTANCE", description=tooltip, step=100, precision=2, **limits
        )
        if name in SWITCHES:
            empty[SWITCHES[name]] = not unset
            empty.id_properties_ui(SWITCHES[name]).update(description=tooltip)
    if "side" in fields:
        empty["side"] = SIDES.index(fields["side"])
        empty.id_properties_ui("side").update(
            items=[(side.upper(), side.title(), "") for side in SIDES],
            description="Which way from the centre the ground bends",
        )
    empty.location = [value / metres_per_unit for value in fields["centre"]]
    empty.rotation_mode = EULER_ORDER
    empty.rotation_euler = (0, kernel.roll, kernel.heading)
    empty.lock_rotation[0] = True
    empty.lock_scale = (True, True, True)
    empty.empty_display_type = _SHAPES[kind]
    empty.empty_display_size = size / 8
    empty.show_in_front = True
    empty.matrix_world = empty.matrix_basis  # readable before the next evaluation
    empty.rotation_euler = (0, kernel.roll, kernel.heading)
    zone.objects.link(empty)
    return empty


def _exact_quarters(angle: float) -> float:
    """A quarter turn that float32 has rounded, made exact again."""
    nearest = round(angle / (math.pi / 2)) * (math.pi / 2)
    return nearest if abs(angle - nearest) < 2e-7 else angle


def read_kernel(empty: Any, metres_per_unit: float) -> Kernel:
    """The kernel that an evaluated empty stands for, in metres and world axes."""
    matrix = empty.matrix_world
    if not all(math.isfinite(value) for row in matrix for value in row):
        raise InputError(f'The kernel "{empty.name}" has no valid position. Reset its transform.')
    pitch, roll, heading = matrix.to_euler(EULER_ORDER)
    # The same rotation can come back as a half turn of pitch, with both others half a turn on.
    half_turn = math.pi * (math.cos(pitch) < 0)
    try:
        kind = empty[KIND]
        fields: dict[str, Any] = {
            name: float(empty[name]) * metres_per_unit
            for name in LENGTHS[kind]
            if name not in SWITCHES or empty[SWITCHES[name]]
        }
        if kind == "bend":
            fields["side"] = SIDES[empty["side"]]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f'The kernel "{empty.name}" has a missing or damaged custom property ({error}). '
            "Remove the kernel and add it again."
        ) from error
    return KINDS[kind](
        centre=tuple(value * metres_per_unit for value in matrix.translation),
        heading=_exact_quarters(math.remainder(heading + half_turn, math.tau)),
        roll=_exact_quarters(math.remainder(roll + half_turn, math.tau)),
        name=empty.name,
        **fields,
    )


def delete_kernel(empty: Any) -> None:
    """Its children stay where they are."""
    for child in empty.children:
        placed = child.matrix_world.copy()
        child.parent = None
        child.matrix_world = placed
    bpy.data.objects.remove(empty)


def animated_paths(obj: Any) -> set[str]:
    """The data paths that keyframes, NLA strips or drivers may change."""
    animation = obj.animation_data
    if not animation:
        return set()
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    actions = {user.action for user in (animation, *strips) if user.action}
    layers = [layer for action in actions for layer in action.layers]
    bags = [bag for layer in layers for strip in layer.strips for bag in strip.channelbags]
    curves = [*animation.drivers, *(curve for bag in bags for curve in bag.fcurves)]
    return {curve.data_path for curve in curves}
