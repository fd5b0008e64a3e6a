"""Terrains as mesh objects: making one, finding one and reading one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..terrain.heightfield import Heightfield
from . import grids, sync, zones

MAX_MESH_SAMPLES = 4097 * 4097


def new_terrain_object(name: str, terrain: Heightfield, metres_per_unit: float = 1.0) -> Any:
    """A smooth-shaded grid mesh, marked as a terrain and not yet in any collection."""
    if terrain.heights.size > MAX_MESH_SAMPLES:
        rows, columns = terrain.heights.shape
        raise InputError(
            f"{columns:,} × {rows:,} samples are too many to edit as a mesh; the limit is "
            "4,097 × 4,097. Shrink the heightmap, or build it from the command line."
        )
    positions, quads = grids.quads_of(terrain)
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(positions))
    mesh.loops.add(quads.size)
    mesh.polygons.add(len(quads))
    in_units = (positions / metres_per_unit).astype(np.float32)
    mesh.attributes["position"].data.foreach_set("vector", in_units.ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", quads.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    obj = bpy.data.objects.new(name, mesh)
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
        for group in zones.warp_groups():
            undo.callback(sync.set_blend, group, group.get(zones.BLEND, 1.0))
            sync.set_blend(group, 0.0)
        with revealed(objects) as depsgraph:
            yield depsgraph


def world_corners(evaluated: Any) -> Floats:
    """(8, 3) corners of an evaluated object's bounding box, in the scene's units."""
    matrix = np.array(evaluated.matrix_world, np.float64)
    return np.array(evaluated.bound_box, np.float64) @ matrix[:3, :3].T + matrix[:3, 3]


def obvious_terrain(objects: Sequence[Any], depsgraph: Any) -> Any:
    """The mesh that is far ahead of all others in ground covered times faces, or None.

    Neither measure will do alone: a sea is one wide face, and a statue has many small ones.
    """
    scores = {}
    for obj in objects:
        if obj.type == "MESH":
            evaluated = obj.evaluated_get(depsgraph)
            width, depth, _ = np.ptp(world_corners(evaluated), axis=0)
            scores[obj] = width * depth * len(evaluated.data.polygons)
    ranked = sorted(scores, key=lambda obj: -scores[obj])
    if len(ranked) > 1 and scores[ranked[0]] <= 4 * scores[ranked[1]]:
        return None
    return next(iter(ranked), None)


def _mesh_arrays(evaluated: Any) -> tuple[Floats, Ints]:
    """Local positions (n, 3), and the triangles (m, 3) that Blender draws."""
    mesh = evaluated.to_mesh()
    try:
        positions = np.empty((len(mesh.vertices), 3), np.float32)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        if len(triangles):
            mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
            corners = np.empty(len(mesh.loops), np.int32)
            mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
            mesh.loop_triangles.foreach_get("loops", triangles.ravel())
            return positions, corners[triangles]
        return positions[:0], triangles
    finally:
        evaluated.to_mesh_clear()


def read_terrain(evaluated: Any, metres_per_unit: float) -> tuple[Heightfield, list[str]]:
    """An object, evaluated in logic space, as a heightfield in metres. Also gives notes."""
    local, triangles = _mesh_arrays(evaluated)
    matrix = np.array(evaluated.matrix_world, np.float64)[:3] * metres_per_unit
    reach = np.abs(matrix[:2]) @ (*np.abs(local).max(axis=0, initial=0), 1)
    noise = float(reach.max() * np.finfo(np.float32).eps)
    try:
        positions = local @ matrix[:, :3].T + matrix[:, 3]
        terrain, half_holes = grids.heightfield_of(positions, triangles, noise)
    except grids.NotAGridError as reason:
        raise InputError(
            f'The terrain "{evaluated.name}" is not a grid, because {reason}. Start from a Grid '
            "or an imported heightmap, turn it only about Z, and move its vertices only along Z."
        ) from reason
    if not half_holes:
        return terrain, []
    return terrain, [
        f'{half_holes:,} cells of "{evaluated.name}" have lost one of their two triangles. '
        "Each is exported as a whole hole."
    ]
