"""The author's lamps and world, as a bake uses them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...arrays import Floats, unit
from ...bakes.light import Sun
from ...bakes.scenery import carried
from ...errors import InputError
from ...level import ZoneSource
from ...warp.stack import WarpStack
from ..daylight import shine_as
from ..follow import logic_matrix
from ..follow.modes import instanced_collection
from ..ground import node_tree
from ..props import shading
from ..props.contents import is_rendered
from ..props.markers import marker_data
from ..props.reading import placed_objects
from ..terrain_objects import revealed
from .workshop import Workshop

MOST_LAMPS = 10_000


@dataclass(frozen=True, eq=False)
class Lamp:
    data: Any
    #: (3, 4) in the space of the bake, with its place in metres.
    matrix: Floats
    #: Whether it belongs to the zone, and so comes round again with a loop.
    repeats: bool
    #: For a sun whose direct light is known without tracing it.
    sun: Sun | None


def _fed(socket: Any) -> Any:
    """A socket's own value, or None if a node gives it."""
    return None if socket.is_linked else np.array(socket.default_value, float).ravel()[:3]


def _emission(node: Any) -> Any:
    """(3,) what a shader node gives off, or None if that varies."""
    prefix = "Emission " * (node.type == "BSDF_PRINCIPLED")
    values = [_fed(node.inputs[prefix + name]) for name in ("Color", "Strength")]
    if any(value is not None and not value.any() for value in values):
        return np.zeros(3)
    return None if any(value is None for value in values) else values[0] * values[1]


def glows(owner: Any) -> bool:
    """Whether a material or a world gives off light."""
    if not shading.has_nodes(owner):
        return owner.id_type == "WORLD" and any(owner.color)
    kinds = ("EMISSION", "BACKGROUND", "BSDF_PRINCIPLED")
    given = (_emission(node) for node in shading.used_nodes(owner) if node.type in kinds)
    is_bare_texture = owner.id_type == "WORLD" and not any(
        node.type in kinds for node in shading.used_nodes(owner)
    )
    if is_bare_texture:
        return any(shading.used_nodes(owner))
    return any(colour is None or colour.any() for colour in given)


def _as_sun(light: Any, described: Any, matrix: Floats) -> Sun | None:
    if light.type != "SUN" or not light.normalize:
        return None
    nodes = list(shading.used_nodes(light)) if shading.has_nodes(light) else []
    tint = _emission(nodes[0]) if nodes and nodes[0].type == "EMISSION" else None if nodes else 1
    if tint is None:
        return None
    colour = np.array(described["colour"]) * described["energy"] * tint / math.pi
    return Sun(unit(matrix[:, 2].astype(float)), colour, described["angle"], described["shadow"])


def _lamps_in(obj: Any, matrix: Any) -> Iterator[tuple[Any, Any]]:
    if obj.type == "LIGHT":
        yield obj, matrix
    if collection := instanced_collection(obj):
        inner = matrix @ Matrix.Translation(-collection.instance_offset)
        for member in filter(is_rendered, collection.all_objects):
            yield from _lamps_in(member, inner @ member.matrix_world)


def read_lamps(zone: ZoneSource, stack: WarpStack, scene: Any, metres: float) -> list[Lamp]:
    """Those that a render shows, in the zone and in no zone."""
    found = []
    by_name = {obj.name: obj for obj in reversed(bpy.data.objects) if obj.type == "LIGHT"}
    for marker in zone.props.markers if zone.props else ():
        if marker.kind == "light":
            matrix = carried(stack, marker.follow, marker.matrix[None], marker.anchor[None])[0]
            found.append((by_name[marker.name], marker.data, matrix, True))
    if zone.origin and zone.origin.collection:
        outside = placed_objects(None, bpy.context.view_layer)
        holders = [obj for obj in outside if any(_lamps_in(obj, obj.matrix_world))]
        with revealed(holders) as depsgraph:
            for holder in holders:
                for obj, placing in _lamps_in(holder, logic_matrix(holder, depsgraph)):
                    described = marker_data(obj.evaluated_get(depsgraph), scene, metres)
                    found.append((obj, described, np.array(placing)[:3] * (1, 1, 1, metres), False))
    if len(found) > MOST_LAMPS:
        raise InputError(
            f"The zone has {len(found):,} lamps, and a bake takes at most {MOST_LAMPS:,}. Hide "
            "some from renders, or use emissive props in their place."
        )
    return [
        Lamp(obj.data, matrix, repeats, _as_sun(obj.data, described, matrix))
        for obj, described, matrix, repeats in found
        if obj.visible_diffuse and described["energy"]
    ]


def new_sun(shop: Workshop, sun: Sun) -> Any:
    obj = shop.place(shop.new("lights", "SUN"))
    shine_as(obj, sun)
    return obj


def clear_world(shop: Workshop, world: Any) -> Any:
    """A copy with no fog, which has no end and so would let none of the sky through."""
    made = shop.adopt(world.copy())
    if made.node_tree:
        remove_volume(made.node_tree)
    return made


def remove_volume(tree: Any) -> None:
    for node in tree.nodes:
        if node.type in ("OUTPUT_WORLD", "OUTPUT_MATERIAL"):
            for link in node.inputs["Volume"].links:
                tree.links.remove(link)


def plain_world(shop: Workshop, colour: tuple[float, ...]) -> Any:
    world = shop.new("worlds")
    background = next(node for node in node_tree(world).nodes if node.type == "BACKGROUND")
    background.inputs["Color"].default_value = *colour, 1
    return world
