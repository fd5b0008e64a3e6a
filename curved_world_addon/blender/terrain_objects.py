"""Terrains as mesh objects: making one, finding one and reading one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ..errors import InputError
from ..terrain.heightfield import Heightfield
from . import grids, sync, zones
from .terrain.choosing import candidates, guess_ground
from .terrain.choosing import world_corners as world_corners
from .terrain.parts import GridParts, opened
from .terrain_options import LAYER_VIEW, shows_layers

MAX_MESH_SAMPLES = 4097 * 4097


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
        depsgraph = bpy.context.evaluated_depsgraph_get()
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
        if any(LAYER_VIEW in group for group in bpy.data.node_groups):
            for modifier in [m for obj in bpy.data.objects for m in obj.modifiers]:
                if shows_layers(modifier) and modifier.show_viewport:
                    undo.callback(setattr, modifier, "show_viewport", True)
                    modifier.show_viewport = False
        sync.refresh_twins()
        for group in zones.warp_groups():
            undo.callback(sync.set_blend, group, group.get(zones.BLEND, 1.0))
            sync.set_blend(group, 0.0)
        with revealed(objects) as depsgraph:
            yield depsgraph


def obvious_terrain(objects: Sequence[Any], depsgraph: Any) -> Any:
    """The mesh that a build would take as the whole ground, if there is just one, or None."""
    found, _ = guess_ground(candidates(objects), depsgraph)
    return found[0] if len(found) == 1 else None


def chosen_terrain(zone: Any, blockouts: bool = True) -> list[Any]:
    """The objects that a build takes as the zone's terrain."""
    if marked := zones.marked_terrains(zone):
        return marked
    meshes = candidates(zones.members(zone))
    with logic_space(meshes) as depsgraph:
        found, is_blockout = guess_ground(meshes, depsgraph)
    return found if blockouts or not is_blockout else []


def read_terrain(evaluated: Any, metres_per_unit: float) -> tuple[Heightfield, list[str]]:
    """The bare shape of a grid, evaluated in logic space, in metres. Also gives notes.

    A build uses `terrain.reading`, which takes any meshes.
    """
    try:
        with opened([evaluated], metres_per_unit) as parts:
            match = GridParts(parts).match
    except grids.NotAGridError as reason:
        raise InputError(
            f'The terrain "{evaluated.name}" is not a grid, because {reason}. Start from a Grid '
            "or an imported heightmap, turn it only about Z, and move its vertices only along Z."
        ) from reason
    halves = f'{match.half_holes:,} cells of "{evaluated.name}" have only one triangle.'
    return match.terrain, [halves] * bool(match.half_holes)
