"""What stands in the demo: a scattered forest with LODs, rocks, a village and markers."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from ..arrays import Floats
from ..terrain.heightfield import Heightfield

_COLOURS = {
    "Bark": (0.10, 0.055, 0.03),
    "Needles": (0.025, 0.13, 0.05),
    "Leaves": (0.22, 0.33, 0.04),
    "Stone": (0.27, 0.26, 0.25),
    "Plaster": (0.80, 0.72, 0.58),
    "Tiles": (0.48, 0.10, 0.05),
}
#: A material, the sides round it (0 for a ball), and its radii and heights at foot and top.
_Solid = tuple[str, int, tuple[float, float], tuple[float, float]]
_TRUNK: _Solid = ("Bark", 6, (0.32, 0.2), (-0.8, 2.6))
_TREES: dict[str, list[_Solid]] = {
    "Pine_LOD0": [
        _TRUNK,
        *(("Needles", 8, (2.1 - 0.5 * n, 0), (1.7 + 1.7 * n, 5 + 1.6 * n)) for n in range(3)),
    ],
    "Pine_LOD1": [("Needles", 5, (2.1, 0), (0.8, 8.2))],
    "UCX_Pine": [_TRUNK],
    "Oak": [_TRUNK, ("Leaves", 0, (2.1, 2.1), (2.0, 5.6))],
    "UCX_Oak": [_TRUNK],
}
_ROCK: list[_Solid] = [("Stone", 0, (1, 1), (-0.6, 0.9))]
_HOUSE: list[_Solid] = [("Plaster", 4, (3.6, 3.6), (-2, 3)), ("Tiles", 4, (4.5, 0), (3, 5.8))]
_TOWER: list[_Solid] = [
    ("Plaster", 10, (3, 2.5), (-2, 13)),
    ("Stone", 10, (3.1, 3.1), (13, 14.5)),
    ("Tiles", 10, (3.8, 0), (14.5, 20)),
]
_PILLAR: list[_Solid] = [("Stone", 8, (0.55, 0.4), (-0.5, 4)), ("Tiles", 8, (0.7, 0), (4, 5))]
_BARREL: list[_Solid] = [
    ("Bark", 16, (0.42, 0.52), (0, 0.6)),
    ("Bark", 16, (0.52, 0.42), (0.6, 1.2)),
]
#: A runner who holds to x = 0 glances off the first barrel. Nothing else is within _LANE of that.
_BARREL_PLACES = ((0.55, 16), (1.5, 16.6), (1.4, 15.4))
_LANE = 4.0
#: Metres along the ring, and to the side of the path.
_HOUSE_PLACES = ((34, 10), (46, -10), (58, 11), (70, -11), (84, 10), (-300, 10), (-314, -10))
_TOWER_PLACE = (130, -12)

MakeMaterial = Callable[[str, Sequence[float]], Any]


def _mesh(name: str, solids: Sequence[_Solid], materials: dict[str, Any]) -> Any:
    shape, used = bmesh.new(), list(dict.fromkeys(solid[0] for solid in solids))
    tint = shape.loops.layers.float_color.new("Tint")  # for the viewport's solid shading
    for material, sides, (foot, top), (low, high) in solids:
        move = Matrix.Translation((0, 0, (low + high) / 2)) @ Matrix.Rotation(math.pi / 4, 4, "Z")
        if sides:
            sizes = {"radius1": foot, "radius2": top, "depth": high - low}
            made = bmesh.ops.create_cone(shape, cap_ends=True, segments=sides, matrix=move, **sizes)
        else:
            move @= Matrix.Diagonal((foot, top, (high - low) / 2, 1))
            made = bmesh.ops.create_icosphere(shape, subdivisions=1, radius=1, matrix=move)
        for loop in (loop for vertex in made["verts"] for loop in vertex.link_loops):
            loop.face.material_index, loop[tint] = used.index(material), (*_COLOURS[material], 1)
    mesh = bpy.data.meshes.new(name)
    shape.to_mesh(mesh)
    shape.free()
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    for material in used:
        mesh.materials.append(materials[material])
    return mesh


def _add(collection: Any, name: str, data: Any, at: Any = (0, 0, 0), turn: float = 0) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler.z = at, turn
    collection.objects.link(obj)
    return obj


def _scatter(
    collection: Any, name: str, source: Any, places: Floats, sizes: tuple[float, float]
) -> Any:
    """An object whose Geometry Nodes put `source` on each of its vertices."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", *["FunctionNodeRandomValue"] * 2)
    given, info, turn, size = feeds = [tree.nodes.new(kind) for kind in kinds]
    placing, result = map(tree.nodes.new, ("GeometryNodeInstanceOnPoints", "NodeGroupOutput"))
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = source, True
    turn.data_type = "FLOAT_VECTOR"
    turn.inputs["Max"].default_value = 0.08, 0.08, math.tau
    size.inputs["Min"].default_value, size.inputs["Max"].default_value = sizes
    size.inputs["Seed"].default_value = 1
    outputs = (
        given.outputs[0],
        info.outputs["Geometry"],
        turn.outputs["Value"],
        size.outputs["Value"],
    )
    for output, target in zip(outputs, ("Points", "Instance", "Rotation", "Scale"), strict=True):
        tree.links.new(output, placing.inputs[target])
    tree.links.new(placing.outputs[0], result.inputs[0])
    for node, y in zip(feeds, (220, 120, -120, -440), strict=True):
        node.location = -260, y
    result.location.x = 220
    points = bpy.data.meshes.new(name)
    points.from_pydata(places.tolist(), [], [])
    obj = _add(collection, name, points)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def add_props(
    zone: Any, terrain: Heightfield, path_x: Callable[[Any], Any], make_material: MakeMaterial
) -> None:
    """`path_x` gives the middle of the path at each y."""
    materials = {name: make_material(name, colour) for name, colour in _COLOURS.items()}
    assets, props = bpy.data.collections.new("Assets"), bpy.data.collections.new("Props")
    bpy.context.scene.collection.children.link(assets)
    zone.children.link(props)
    sources = {
        name: _add(assets, name, _mesh(name, solids, materials))
        for name, solids in (_TREES | {"Rock": _ROCK}).items()
    }
    bpy.context.view_layer.layer_collection.children[assets.name].exclude = True

    def beside_path(y: float, side: float) -> tuple[float, float, float]:
        x = (max if side > 0 else min)(float(path_x(y)), 0) + side
        return x, y, float(terrain.height_at((x, y)))

    house = _mesh("House", _HOUSE, materials)
    buildings = [
        _add(props, "House", house, beside_path(y, side), turn=0.05 * y)
        for y, side in _HOUSE_PLACES
    ]
    buildings.append(
        _add(props, "Tower", _mesh("Tower", _TOWER, materials), beside_path(*_TOWER_PLACE))
    )
    for building in buildings:
        building.curved_world_sight.part = "OBSTACLE"
    pillar, barrel = _mesh("Pillar", _PILLAR, materials), _mesh("Barrel", _BARREL, materials)
    for side in (-3, 3):
        _add(props, "Pillar", pillar, beside_path(6, side))
    for x, y in _BARREL_PLACES:
        _add(props, "Barrel", barrel, (x, y, 0))
    lookout = _add(props, "Lookout", None, beside_path(_TOWER_PLACE[0] - 8, -4))
    lookout.curved_world_sight.part, lookout.curved_world_sight.radius = "VIEWER", 40
    spawn = _add(props, "Spawn", None)
    spawn.empty_display_type, spawn.empty_display_size, spawn["role"] = "ARROWS", 2, "spawn"

    rng, grid = np.random.default_rng(5), terrain.grid
    xy = grid.to_logic(rng.uniform(2, np.subtract(grid.cells, 2), (9000, 2)))
    heights, chance = terrain.height_at(xy), rng.random(len(xy))
    slope = np.hypot(*(terrain.height_at(xy + step) - heights for step in np.eye(2)))
    aside, taken = np.abs(xy[:, 0] - path_x(xy[:, 1])), np.array([b.location.xy for b in buildings])
    is_free = (aside > 6) & (np.linalg.norm(xy[:, None] - taken, axis=2).min(axis=1) > 8)
    is_free &= np.abs(xy[:, 0]) > _LANE
    is_wooded = (slope < 0.6) & (heights > 3 + 3 * chance) & (heights < 20)
    for name, source, sizes, chosen in (
        ("Pines", "Pine_LOD0", (0.6, 1.25), is_wooded & (chance > 0.56)),
        ("Oaks", "Oak", (0.7, 1.3), (heights < 3) & (chance > 0.965)),
        ("Rocks", "Rock", (0.4, 1.7), chance < 0.05),
    ):
        crowd = _scatter(props, name, sources[source], np.c_[xy, heights][chosen & is_free], sizes)
        crowd.curved_world_export.static = source != "Rock"  # the probes light those, for less
