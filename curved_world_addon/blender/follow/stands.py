"""Following for what takes no modifier: cameras, lights, speakers and, in 4.5, instances.

A probe is three vertices that follow the warp rigidly. A frame is an empty that tracks them, so its
matrix is the move from logic space. The object's last constraint, its stand, applies that move.
The probe cannot read the object without a dependency cycle, so it reads the object's flat twin.
"""

from typing import Any

import bpy

from .. import zones
from .helpers import NAME, Helpers, assign, is_stand
from .modes import CARRIED, Plan

# Long, so that the frame's directions are as exact as float32 allows.
_ARM = 2.0**20
_PROBE_POINTS = {"origin": (0, 0, 0), "up": (0, 0, _ARM), "forward": (0, _ARM, 0)}
_TRACKS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("COPY_LOCATION", "origin", {}),
    ("DAMPED_TRACK", "up", {"track_axis": "TRACK_Z"}),
    ("DAMPED_TRACK", "up", {"track_axis": "TRACK_Z"}),  # again, to mend the first one's rounding
    ("LOCKED_TRACK", "forward", {"track_axis": "TRACK_Y", "lock_axis": "LOCK_Z"}),
)


def _new_probe() -> Any:
    mesh = bpy.data.meshes.new(".Probe")
    mesh.from_pydata(list(_PROBE_POINTS.values()), [], [])
    probe = bpy.data.objects.new("Probe", mesh)
    for index, name in enumerate(_PROBE_POINTS):
        probe.vertex_groups.new(name=name).add([index], 1.0, "REPLACE")
    return probe


def _new_frame() -> Any:
    frame = bpy.data.objects.new("Frame", None)
    for kind, _, options in _TRACKS:
        assign(frame.constraints.new(kind), **options)
    return frame


def give_stand(obj: Any, group: Any, plan: Plan, helpers: Helpers) -> None:
    """`plan.anchor` must be in logic space."""
    from .modifiers import give_modifier

    probe = helpers.get("probe", obj, _new_probe)
    give_modifier(probe, group, plan)
    frame = helpers.get("frame", obj, _new_frame)
    for track, (_, point, _) in zip(frame.constraints, _TRACKS, strict=True):
        assign(track, target=probe, subtarget=point)
    stand = next(filter(is_stand, obj.constraints), None)
    if not stand:
        stand = obj.constraints.new("COPY_TRANSFORMS")
        assign(stand, name=NAME, mix_mode="BEFORE_FULL", show_expanded=False)
    assign(stand, target=frame)
    if obj.constraints[-1] != stand:
        obj.constraints.move(obj.constraints.find(stand.name), len(obj.constraints) - 1)


def remove_stand(obj: Any) -> None:
    for stand in list(filter(is_stand, obj.constraints)):
        obj.constraints.remove(stand)


def logic_matrix(obj: Any, depsgraph: Any) -> Any:
    """The world matrix that the author edits: where the object is in the flat level."""
    matrix, holder = obj.evaluated_get(depsgraph).matrix_world.copy(), obj.original
    while holder:
        for stand in filter(is_stand, holder.constraints):
            if stand.target and stand.enabled:
                return stand.target.evaluated_get(depsgraph).matrix_world.inverted_safe() @ matrix
        holder = holder.parent
    return matrix


def _new_carrier() -> Any:
    carrier = bpy.data.objects.new("Carrier", bpy.data.meshes.new(".Carrier"))
    carrier.hide_select = True
    carrier.curved_world.follow = "DEFORM"
    carrier.modifiers.new("Collection", "NODES")
    return carrier


def _collection_group() -> Any:
    from ..nodes.graph import Graph, new_tree

    for tree in bpy.data.node_groups:
        if zones.CARRIER_MARK in tree and not tree.library:
            return tree
    sockets = {"Geometry": "Geometry"}
    graph = Graph(new_tree(".Curved World Carrier", sockets | {"Shown": "Collection"}, sockets))
    del graph.tree[zones.GROUP_MARK]  # it is no warp
    graph.tree[zones.CARRIER_MARK] = True
    return graph.finish(graph.value("GeometryNodeCollectionInfo", graph.begin("Collection")[1]))


def give_carrier(empty: Any, zone: Any, plan: Plan, helpers: Helpers) -> None:
    """In Blender 4.5 an empty takes no modifier, so a child mesh draws its collection, bent."""
    from ..nodes.drivers import Variable
    from .modifiers import give_modifier, inputs

    carrier = helpers.get("carrier", empty, _new_carrier)
    homes = {c for c in empty.users_collection if c.is_editable and not c.override_library}
    for collection in (homes or {zone}) ^ set(carrier.users_collection):
        inside = collection in carrier.users_collection
        (collection.objects.unlink if inside else collection.objects.link)(carrier)
    if carrier.parent != empty:
        carrier.parent = empty
        carrier.animation_data_clear()
        for name in ("hide_viewport", "hide_render"):
            driver = carrier.driver_add(name).driver
            Variable(name, empty).add_to(driver)
            driver.variables[0].targets[0].data_path = driver.expression = name
    assign(carrier.modifiers[0], node_group=_collection_group())
    assign(list(inputs(carrier.modifiers[0]))[1][1], value=empty.instance_collection)
    give_modifier(carrier, zone.curved_world.node_group, plan)
    if CARRIED not in empty:
        empty[CARRIED] = True
    assign(empty, instance_type="NONE")


def remove_carrier(empty: Any) -> None:
    if empty.pop(CARRIED, None):
        empty.instance_type = "COLLECTION"
