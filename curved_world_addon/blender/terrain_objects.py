"""Terrains as mesh objects: making one, finding one and reading one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ..errors import InputError
from ..terrain.heightfield import Heightfield
from . import grids, sync, zones
from .follow import twins
from .follow.measuring import measures
from .sight.options import part_of
from .terrain.choosing import candidates, guess_ground
from .terrain.choosing import world_corners as world_corners
from .terrain.parts import GridParts, opened
from .terrain_options import without_layer_view

MAX_MESH_SAMPLES = 4097 * 4097
#: By zone: the shapes of its meshes, which of them are the ground, and whether that is a blockout.
_guesses: dict[int, tuple[Any, set[int], bool]] = {}


def new_terrain_mesh(name: str, terrain: Heightfield, metres_per_unit: float = 1.0) -> Any:
    """A smooth-shaded grid."""
    if terrain.heights.size > MAX_MESH_SAMPLES:
        rows, columns = terrain.heights.shape
        raise InputError(
            f"{columns:,} × {rows:,} samples are too many to edit as a mesh; the limit is "
            "4,097 × 4,097. Shrink the heightmap, or keep it as a preview."
        )
    quads = grids.quads_of(terrain, metres_per_unit)
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(quads.positions))
    mesh.edges.add(len(quads.edges))
    mesh.loops.add(quads.corners.size)
    mesh.polygons.add(len(quads.corners))
    mesh.attributes["position"].data.foreach_set("vector", quads.positions.ravel())
    for attribute, values in (
        (".edge_verts", quads.edges),
        (".corner_vert", quads.corners),
        (".corner_edge", quads.corner_edges),
    ):
        mesh.attributes[attribute].data.foreach_set("value", values.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.corners.size, 4, dtype=np.uint32))
    mesh.update_tag()
    mesh.shade_smooth()
    return mesh


def new_terrain_object(name: str, terrain: Heightfield, metres_per_unit: float = 1.0) -> Any:
    """Marked as a terrain, and not yet in any collection."""
    return terrain_object_of(new_terrain_mesh(name, terrain, metres_per_unit))


def terrain_object_of(mesh: Any) -> Any:
    obj = bpy.data.objects.new(mesh.name, mesh)
    obj.curved_world.is_terrain = True
    return obj


@contextmanager
def revealed(objects: Sequence[Any]) -> Iterator[Any]:
    """The dependency graph, with `objects` evaluated even if they are disabled or excluded."""
    scene_objects = bpy.context.scene.collection.objects
    with sync.paused(), ExitStack() as undo:
        depsgraph = sync.evaluated_graph()
        shown = {obj.original for obj in depsgraph.objects}
        for obj in set(objects) - shown:
            if obj.hide_viewport:
                obj.hide_viewport = False
                undo.callback(setattr, obj, "hide_viewport", True)
            if obj not in scene_objects.values():
                scene_objects.link(obj)
                undo.callback(scene_objects.unlink, obj)
        yield bpy.context.evaluated_depsgraph_get()


@contextmanager
def logic_space(objects: Sequence[Any]) -> Iterator[Any]:
    """As `revealed`, with every warp off, so that what reads another object reads it flat too."""
    with sync.paused(), ExitStack() as undo:
        undo.enter_context(without_layer_view())
        sync.refresh_twins()
        for group in zones.warp_groups():
            undo.callback(sync.set_blend, group, group.get(zones.BLEND, 1.0))
            sync.set_blend(group, 0.0)
        with revealed(objects) as depsgraph:
            yield depsgraph


def _guess(meshes: Sequence[Any]) -> tuple[list[Any], bool]:
    with logic_space(meshes) as depsgraph:
        return guess_ground(meshes, depsgraph)


def chosen_terrain(zone: Any, blockouts: bool = True) -> list[Any]:
    """The objects that a build takes as the zone's terrain."""
    if marked := zones.marked_terrains(zone):
        return marked
    found, is_blockout = _guess(candidates(zones.members(zone)))
    return found if blockouts or not is_blockout else []


def shown_terrain(zone: Any, blockouts: bool = True) -> list[Any]:
    """`chosen_terrain`, for what asks after every change.

    A guess evaluates the scene twice, so it stands until a mesh comes, goes or changes shape,
    and until the author has finished sculpting or editing.
    """
    is_editing = bpy.context.mode != "OBJECT" and zone.session_uid in _guesses
    if not (is_editing or zones.marked_terrains(zone)):
        meshes = candidates(zones.members(zone))
        shapes = [(obj.session_uid, *_shape(obj)) for obj in meshes]
        if zone.session_uid not in _guesses or _guesses[zone.session_uid][0] != shapes:
            found, is_blockout = _guess(meshes) if meshes else ([], False)
            _guesses[zone.session_uid] = shapes, {obj.session_uid for obj in found}, is_blockout
    return last_shown_terrain(zone, blockouts)


def last_shown_terrain(zone: Any, blockouts: bool = True) -> list[Any]:
    """What `shown_terrain` last gave. It evaluates nothing, so it is safe while drawing."""
    _, found, is_blockout = _guesses.get(zone.session_uid, (None, (), False))
    guessed = (obj for obj in zones.members(zone) if obj.session_uid in found)
    return zones.marked_terrains(zone) or ([] if is_blockout and not blockouts else list(guessed))


def _shape(obj: Any) -> tuple[Any, ...]:
    modifiers = repr([twins.values_of(modifier) for modifier in twins.own_modifiers(obj)])
    axes = obj.matrix_world.to_3x3()
    return axes, len(obj.data.polygons), measures(obj.data).ranges, modifiers, part_of(obj)


def read_grid(evaluated: Sequence[Any], metres_per_unit: float) -> Heightfield | None:
    """The bare shape, in metres, of meshes evaluated in logic space. None unless they are a grid.

    A build uses `terrain.reading`, which takes any meshes, and their paint.
    """
    try:
        with opened(evaluated, metres_per_unit) as parts:
            return GridParts(parts).match.terrain
    except (grids.NotAGridError, InputError):
        return None
