"""Making props in Blender, building the scene, and seeing what Blender itself draws."""

import bpy
import numpy as np

from curved_world_addon import api
from curved_world_addon.blender import sync, zones
from curved_world_addon.blender.scene import read_level

from .scenes import mesh_object

_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def box(collection, name="Box", size=(1, 1, 1), at=(0, 0, 0), offset=(0, 0, 0)):
    """A box that stands on its origin, unless its mesh is moved by `offset`."""
    corners = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)]
    obj = mesh_object(collection, np.multiply(corners, size) + offset, _FACES, name)
    obj.location = at
    return obj


def add(collection, name, data=None, at=(0, 0, 0), **settings):
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    for key, value in {"location": at, **settings}.items():
        setattr(obj, key, value)
    return obj


def instance_of(collection, source, name="Instance", at=(0, 0, 0), **settings):
    return add(
        collection,
        name,
        None,
        at,
        instance_type="COLLECTION",
        instance_collection=source,
        **settings,
    )


def scatter(obj, source, ground=None, pick=False, as_instance=False, keep=False):
    """Puts `source`, turned and scaled at random, on each vertex of `ground` or else of `obj`."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    new, link = tree.nodes.new, tree.links.new
    given, placing = new("NodeGroupInput").outputs[0], new("GeometryNodeInstanceOnPoints")

    def info(block, **switches):
        is_object = isinstance(block, bpy.types.Object)
        node = new(f"GeometryNode{'Object' if is_object else 'Collection'}Info")
        node.inputs[0].default_value = block
        for name, value in switches.items():
            if name in node.inputs:
                node.inputs[name].default_value = value
        return node, node.outputs["Geometry" if is_object else 0]

    points = given
    if ground:
        node, points = info(ground)
        node.transform_space = "RELATIVE"
    switches = {"As Instance": as_instance, "Separate Children": pick, "Reset Children": pick}
    link(points, placing.inputs["Points"])
    link(info(source, **switches)[1], placing.inputs["Instance"])
    placing.inputs["Pick Instance"].default_value = pick
    for name, low, high in (
        ("Rotation", (0, 0, 0), (0.1, 0.1, 6)),
        ("Scale", [0.7] * 3, [1.3] * 3),
    ):
        chance = new("FunctionNodeRandomValue")
        chance.data_type = "FLOAT_VECTOR"
        chance.inputs["Min"].default_value, chance.inputs["Max"].default_value = low, high
        link(chance.outputs["Value"], placing.inputs[name])
    join = new("GeometryNodeJoinGeometry")
    for part in [placing.outputs[0], given][: 1 + keep]:
        link(part, join.inputs[0])
    link(join.outputs[0], new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def material(name, colour=(0.8, 0.8, 0.8)):
    """A new material, and its Principled BSDF."""
    made = bpy.data.materials.new(name)
    if not made.node_tree:
        made.use_nodes = True
    surface = next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    surface.inputs["Base Color"].default_value = (*colour, 1)
    return made, surface


def built(folder, **settings):
    """The first zone of the open scene's export, which must verify, and the build's notes."""
    sync.sync_scene(bpy.context.scene)
    settings = {"chunk_size": 8, "far_triangles": 0, "lod_count": 1} | settings
    result = api.build(read_level(), folder, only=["chunks"], **settings)
    assert api.verify(folder) == []
    return api.open_world(folder).zones[0], result.notes


def viewport_points(without=()):
    """(n, 3) metres: each vertex that Blender draws, but for the own meshes of `without`."""
    found = []
    for shown in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = shown.object
        if (
            obj.type == "MESH"
            and len(obj.data.polygons)
            and (shown.is_instance or obj.original not in without)
        ):
            matrix = np.array(shown.matrix_world, float)
            local = np.array([vertex.co[:] for vertex in obj.data.vertices])
            found.append(local @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(found) * zones.metres_per_unit(bpy.context.scene)
