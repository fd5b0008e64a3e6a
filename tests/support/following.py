"""Props for tests of following, and where NumPy says that they belong."""

import bpy
import numpy as np

from curved_world_addon.arrays import unit
from curved_world_addon.blender.follow.modifiers import inputs

from .scenes import mesh_object

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]) * 0.5
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]


def prop(collection, location=(4, 9, 1), name="Prop", follow="AUTO"):
    obj = mesh_object(collection, CORNERS, FACES, name)
    obj.location = location
    if follow != "AUTO":
        obj.curved_world.follow = follow
    return obj


def add(collection, data, location=(4, 9, 1), name="Thing"):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    collection.objects.link(obj)
    return obj


def instance_of(collection, shown, location=(4, 9, 1)):
    empty = add(collection, None, location, "Instance")
    empty.instance_type, empty.instance_collection = "COLLECTION", shown
    return empty


def apply(matrix, points):
    matrix = np.array(matrix, np.float64)
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def rigid_move(stack, origin, turn=True):
    """The 4 × 4 move that stands `origin` on the warped ground, by finite differences."""
    origin = np.array(origin, np.float64)
    move = np.eye(4)
    if turn:
        _, ahead, up = stack.warp(origin + np.eye(3) * 1e-4) - stack.warp(origin - np.eye(3) * 1e-4)
        right = unit(np.cross(ahead, up))
        move[:3, :3] = np.c_[right, np.cross(unit(up), right), unit(up)]
    move[:3, 3] = stack.warp(origin) - move[:3, :3] @ origin
    return move


def drawn_points(obj):
    """The world positions of all mesh vertices drawn for `obj`, through instances or a carrier."""
    found = [np.empty((0, 3))]
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = (instance.parent or instance.object).original
        mesh = instance.object.data
        if obj in (owner, owner.get("curved_world_source")) and instance.object.type == "MESH":
            found.append(
                apply(instance.matrix_world, np.reshape([v.co for v in mesh.vertices], (-1, 3)))
            )
    return np.concatenate(found)


def assert_same_points(found, expected, within=1e-3):
    """In any order."""
    distances = np.linalg.norm(found[:, None] - np.asarray(expected)[None], axis=-1)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) <= within


def scatter_on(obj, ground, model):
    """Gives `obj` nodes that put `model` on each vertex of `ground`.

    `ground` is a modifier's input and `model`, an object or a collection, is set on a node.
    """
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Ground", socket_type="NodeSocketObject")
    reader = f"GeometryNode{model.id_type.title()}Info"
    kinds = "GeometryNodeObjectInfo", reader, "GeometryNodeInstanceOnPoints"
    given, points, shape, scatter, result = map(
        tree.nodes.new, ("NodeGroupInput", *kinds, "NodeGroupOutput")
    )
    points.transform_space = "RELATIVE"
    shape.inputs[0].default_value = model
    tree.links.new(given.outputs[0], points.inputs[0])
    tree.links.new(points.outputs["Geometry"], scatter.inputs["Points"])
    tree.links.new(shape.outputs[-1], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], result.inputs[0])
    modifier = obj.modifiers.new("Scatter", "NODES")
    modifier.node_group = tree
    next(inputs(modifier))[1].value = ground


def inventory():
    """All that the add-on could leave behind in a file."""
    bpy.context.view_layer.update()
    kinds = "objects", "meshes", "collections", "node_groups", "cameras", "lights"
    found = {kind: {block.name: block.users for block in getattr(bpy.data, kind)} for kind in kinds}
    for obj in bpy.data.objects:
        parts = [*obj.modifiers, *obj.constraints]
        found[obj.name] = (
            [(part.name, getattr(part, "target", None)) for part in parts],
            [key for key in obj.keys() if key not in obj.bl_rna.properties],  # noqa: SIM118
            (obj.parent, obj.instance_type, obj.instance_collection, obj.library),
            np.array(obj.matrix_world).tolist(),
        )
    return found
