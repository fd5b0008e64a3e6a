"""Making Blender scenes for tests, and looking at them."""

import bpy
import numpy as np

from curved_world_addon.arrays import unit
from curved_world_addon.blender import kernel_objects, sync, zones
from curved_world_addon.blender.terrain_objects import new_terrain_object
from curved_world_addon.terrain.heightfield import Heightfield

from .terrains import hills


def mesh_object(collection, positions, faces=(), name="Mesh"):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(positions).tolist(), [], np.asarray(faces).tolist())
    obj = bpy.data.objects.new(name, mesh)
    collection.objects.link(obj)
    return obj


def add_terrain(collection, heights=None, name="Ground", **placing):
    heights = hills(17, 13) if heights is None else heights
    obj = new_terrain_object(name, Heightfield.from_samples(heights, **placing))
    collection.objects.link(obj)
    return obj


def zone_with(*kernels, terrain=True):
    """A zone in the current scene, its kernels' empties, and its terrain or None."""
    scene = bpy.context.scene
    zone = zones.new_zone(scene)
    ground = add_terrain(zone) if terrain else None
    empties = [kernel_objects.add_kernel(zone, k, zones.metres_per_unit(scene)) for k in kernels]
    sync.sync_scene(scene)
    return zone, empties, ground


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _world_positions(obj):
    local = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", local.ravel())
    matrix = np.array(obj.matrix_world, np.float64)
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def logic_positions(obj):
    """World positions before any modifier."""
    bpy.context.view_layer.update()
    return _world_positions(obj)


def drawn_positions(obj):
    return _world_positions(evaluated(obj))


def assert_drawn_under(stack, obj):
    """Promise 1: within 1 mm, or 4 float32 steps of the point's largest coordinate."""
    scale = zones.metres_per_unit(bpy.context.scene)
    logic = logic_positions(obj) * scale
    warped = stack.warp(logic)
    largest = np.abs([logic, warped]).max(axis=(0, 2))
    allowed = np.maximum(1e-3, 4 * np.spacing(largest.astype(np.float32)))
    drawn = drawn_positions(obj) * scale
    if len(drawn) > len(warped):  # subdivided, which reorders the vertices
        drawn = drawn[[np.abs(drawn - point).sum(axis=1).argmin() for point in warped]]
    error = np.linalg.norm(drawn - warped, axis=1)
    assert (error / allowed).max() <= 1, f"off by up to {error.max()} m"


def set_value(empty, name, value):
    """As the panel does it."""
    empty[name] = value
    empty.update_tag()
    bpy.context.view_layer.update()


def scatter(obj, rng):
    """Any transform: mirrored, unequal, and sheared by a parent."""
    obj.parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    for part in (obj, obj.parent):
        part.location = rng.uniform(-20, 20, 3)
        part.rotation_euler = rng.uniform(-3, 3, 3)
        part.scale = rng.uniform(0.4, 1.5, 3) * rng.choice([-1, 1], 3)


def world_normals(obj):
    local = np.empty((len(obj.data.loops), 3), np.float32)
    obj.data.corner_normals.foreach_get("vector", local.ravel())
    return unit(local @ np.linalg.inv(np.array(obj.matrix_world, np.float64)[:3, :3]))
