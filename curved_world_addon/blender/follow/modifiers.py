"""Our modifier on an object: its place in the stack, and what it tells the zone's group."""

import math
from collections.abc import Iterator
from typing import Any

from ..kernel_objects import animated_paths
from ..nodes.group import UNKNOWN_SPAN
from ..nodes.ways import WAYS
from ..terrain_options import shows_layers
from .helpers import NAME, assign, is_warp_modifier
from .measuring import measures
from .modes import Plan

_DENSE = 2000  # vertices, from which work a vertex matters more than the number of nodes
#: Marks an object whose modifier we have hidden, so that it can be sculpted at full speed.
_SUSPENDED = "curved_world_suspended"


def _greatest_scale(obj: Any) -> float:
    """A bound on how far its transform stretches anything, at any frame."""
    rigged = obj.constraints or obj.parent_type == "BONE"
    if rigged or {"scale", "delta_scale"} & animated_paths(obj):
        return math.inf
    scale = max(map(abs, obj.scale)) * max(map(abs, obj.delta_scale))
    if obj.parent:
        scale *= max(map(abs, obj.matrix_parent_inverse.to_scale())) * _greatest_scale(obj.parent)
    return scale


def _span(obj: Any) -> float:
    """`Measures.span` in the world, if the modifier is handed just the object's own plain mesh."""
    mesh = obj.data
    is_modified = sum(not shows_layers(modifier) for modifier in obj.modifiers) > 1
    if obj.type != "MESH" or is_modified or mesh.is_editmode or obj.mode != "OBJECT":
        return UNKNOWN_SPAN
    if mesh.shape_keys or mesh.has_custom_normals or not len(mesh.vertices):
        return UNKNOWN_SPAN
    return _in_steps(measures(mesh).span * _greatest_scale(obj))


def _in_steps(span: float) -> float:
    """So that scaling an object seldom has to write it."""
    return math.ceil(span * 4) / 4 if span < 1e6 else UNKNOWN_SPAN


def _is_upright(obj: Any) -> bool:
    """Whether its Z axis is the world's, at any frame."""
    matrices = obj.matrix_basis, obj.matrix_parent_inverse
    tilted = any(abs(m[0][2]) + abs(m[1][2]) > 1e-6 * abs(m[2][2]) for m in matrices)
    turns = any("rotation" in path for path in animated_paths(obj))
    return not (tilted or turns) and (not obj.parent or _is_upright(obj.parent))


def _upright_span(obj: Any, span: float) -> float:
    """What `span` counts as under a warp that keeps vertical lines straight.

    A chord that runs h and rises v then bends by h² (R + z) / R² + 2 h v / R, so a cliff's narrow
    cells sag far less than their length suggests. `stages.safe_length` allows 4 span² / R.
    """
    if span == UNKNOWN_SPAN or not _is_upright(obj):
        return UNKNOWN_SPAN
    run = measures(obj.data).level_span * _greatest_scale(obj)
    return _in_steps(math.sqrt(run * (run + span / 2)))


class Input:
    """One input of a Geometry Nodes modifier. Blender 5.2 keeps these in a new place."""

    def __init__(self, modifier: Any, identifier: str) -> None:
        self._modifier, self._identifier = modifier, identifier

    def _holder(self) -> Any:
        properties = getattr(self._modifier, "properties", None)
        return properties and getattr(properties.inputs, self._identifier, None)

    @property
    def value(self) -> Any:
        if hasattr(self._modifier, "properties"):
            return getattr(self._holder(), "value", None)
        return self._modifier.get(self._identifier)

    @value.setter
    def value(self, value: Any) -> None:
        if holder := self._holder():
            holder.value = value
        else:
            self._modifier[self._identifier] = value
        if hasattr(value, "id_type"):
            # Only this makes Blender 4.5 notice that the object depends on something new.
            self._modifier.show_viewport = self._modifier.show_viewport
        self._modifier.id_data.update_tag(refresh={"DATA"} if holder else set())


def inputs(modifier: Any) -> Iterator[tuple[Any, Input]]:
    """Each input socket of its group, with the modifier's value for it."""
    group = modifier.node_group if modifier.type == "NODES" else None
    for item in group.interface.items_tree if group else ():
        if item.item_type == "SOCKET" and item.in_out == "INPUT":
            yield item, Input(modifier, item.identifier)


def _place_last(obj: Any, modifier: Any) -> None:
    """Only particle systems come later: they grow on the mesh as it reaches them."""
    others = [other for other in obj.modifiers if other != modifier]
    place = len(others)
    while place and others[place - 1].type == "PARTICLE_SYSTEM":
        place -= 1
    index = obj.modifiers.find(modifier.name)
    if index != place:
        for other in obj.modifiers:
            assign(other, use_pin_to_last=False)
        obj.modifiers.move(index, place)
    assign(modifier, use_pin_to_last=place == len(others))


def remove_modifier(obj: Any) -> None:
    for modifier in list(filter(is_warp_modifier, obj.modifiers)):
        obj.modifiers.remove(modifier)
    obj.pop(_SUSPENDED, None)


def give_modifier(obj: Any, group: Any, plan: Plan) -> None:
    """Leaves `obj` with one warp modifier, writing only what is out of date."""
    ours = list(filter(is_warp_modifier, obj.modifiers))
    for spare in ours[:-1]:
        obj.modifiers.remove(spare)
    modifier = ours[-1] if ours else obj.modifiers.new(NAME, "NODES")
    assign(modifier, node_group=group, show_in_editmode=False, show_group_selector=False)
    _place_last(obj, modifier)
    if (obj.mode == "SCULPT") != (_SUSPENDED in obj):
        modifier.show_viewport = bool(obj.pop(_SUSPENDED, False))
        if not modifier.show_viewport:
            obj[_SUSPENDED] = True
    anchor = None if plan.anchor == obj else plan.anchor
    span = _span(obj) if plan.mode == "DEFORM" else UNKNOWN_SPAN
    way = f"{plan.mode}_ANCHORED" if anchor else plan.mode
    if span < UNKNOWN_SPAN and len(obj.data.vertices) < _DENSE:
        way = "SMALL"
    elif way == "DEFORM" and obj.curved_world.follow == "AUTO" and obj.type != "EMPTY":
        way = "UPRIGHT"
    values = {"Way": WAYS.index(way), "Anchor": anchor, "Span": span}
    values["Upright Span"] = UNKNOWN_SPAN if way == "SMALL" else _upright_span(obj, span)
    for socket, held in inputs(modifier):
        if socket.name in values:
            assign(held, value=values[socket.name])
