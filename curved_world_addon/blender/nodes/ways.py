"""The groups that make any geometry follow a warp. They are the same whatever the kernels."""

from collections.abc import Mapping
from typing import Any

from .graph import Graph, new_tree
from .subdivision import LIMITS, WARPED, subdivision_group, with_free_normals, without

#: The values of a modifier's Way input. SMALL is a plain mesh with few vertices, UPRIGHT deforms
#: all but instances, and a rigid way that is ANCHORED stands on the Anchor's origin.
WAYS = ("SMALL", "UPRIGHT", "DEFORM", "RIGID", "RIGID_ANCHORED", "POSITION_ANCHORED", "POSITION")
#: What a modifier tells the groups. Span bounds a plain mesh's longest chord, and is else huge.
#: Upright Span is what that chord counts as, while the warp keeps vertical lines straight.
OBJECT_INPUTS = {"Geometry": "Geometry", "Way": "Int", "Anchor": "Object", "Span": "Float"}
OBJECT_INPUTS["Upright Span"] = "Float"
_GEOMETRY = {"Geometry": "Geometry"}
_MOST_CUTS = 4096  # in one segment of a curve


def _has_authored_normals(graph: Graph, mesh: Any) -> Any:
    # Exists is a field. Sampling one element makes it the single value that a Switch needs.
    exists = graph.attribute("custom_normal", "FLOAT")["Exists"]
    return graph.value("GeometryNodeSampleIndex", mesh, exists, data_type="BOOLEAN")


def _stand_group(name: str, warp: Any) -> Any:
    """The rigid move, in the object's space, that stands a world point on the warped ground."""
    graph = Graph(new_tree(name, {"Point": "Vector", "Turn": "Bool"}, {"Move": "Matrix"}))
    given = graph.begin("Stand")
    here = graph.value("FunctionNodeCombineTransform", given["Point"])
    warped = graph.call(warp, given["Point"])
    up, forward = (graph.turned(axis, warped["Jacobian"]) for axis in ((0, 0, 1), (0, 1, 0)))
    upright = graph.value(
        "FunctionNodeAxesToRotation", up, forward, primary_axis="Z", secondary_axis="Y"
    )
    turn = graph.switch(given["Turn"], (0, 0, 0), upright, "Upright", "ROTATION")
    there = graph.value("FunctionNodeCombineTransform", warped["Position"], turn)
    own = graph.own_matrix()
    # Differences of position first, which keeps precision far from the origin.
    before = graph.product(graph.inverse(here), own)
    return graph.finish(graph.product(graph.inverse(own), there, before))


def _mesh_group(prefix: str, position: Any, warp: Any, subdivide: Any) -> Any:
    graph = Graph(new_tree(f"{prefix}Mesh", _GEOMETRY | LIMITS, _GEOMETRY))
    given = graph.begin("Subdivide")
    mesh, subdivided = graph.call(subdivide, *given[:4])

    graph.section("Normals")
    own = graph.own_matrix()
    jacobian = graph.call(warp, graph.moved(graph.position(), own))["Jacobian"]
    inverse = graph.inverse(graph.product(graph.inverse(own), jacobian, own))
    transposed = graph.value("FunctionNodeTransposeMatrix", inverse)
    normal = graph.turned(graph.value("GeometryNodeInputNormal"), transposed)
    turned = with_free_normals(graph, mesh, graph.vector("NORMALIZE", normal))
    mesh = graph.switch(_has_authored_normals(graph, mesh), mesh, turned, "Authored Normals")

    graph.section("Positions")
    stored = without(graph, graph.placed(mesh, graph.attribute(WARPED, "FLOAT_VECTOR")[0]), WARPED)
    whole = graph.placed(mesh, graph.call(position)[0])
    return graph.finish(graph.switch(subdivided, whole, stored, "Subdivided"))


def _cut_curves(graph: Graph, curves: Any, safe_length: Any) -> Any:
    """Curves whose control points lie on them, at most `safe_length` apart."""
    has_hull = graph.math("GREATER_THAN", graph.attribute("curve_type", "INT")[0], 1.0)
    curves = graph.value("GeometryNodeResampleCurve", curves, has_hull, mode="EVALUATED")
    point = graph.position()
    after = graph.node("GeometryNodeOffsetPointInCurve", named={"Offset": 1}).outputs["Point Index"]
    ahead = graph.value("GeometryNodeFieldAtIndex", point, after, data_type="FLOAT_VECTOR")
    segment = graph.turned(graph.vector("SUBTRACT", ahead, point), graph.own_matrix())
    cuts = graph.math("DIVIDE", graph.vector("LENGTH", segment), safe_length)
    return graph.value(
        "GeometryNodeSubdivideCurve", curves, graph.math("MINIMUM", cuts, _MOST_CUTS)
    )


def _deform_group(prefix: str, position: Any, warp: Any, stand: Any, subdivide: Any) -> Any:
    graph = Graph(new_tree(f"{prefix}Deform", _GEOMETRY | LIMITS, _GEOMETRY))
    given = graph.begin("Parts")
    parts = graph.node("GeometryNodeSeparateComponents", given["Geometry"]).outputs
    mesh = graph.call(_mesh_group(prefix, position, warp, subdivide), parts["Mesh"], *given[1:4])[0]

    graph.section("Curves and Points")
    curves = _cut_curves(graph, parts["Curve"], given["Safe Length"])
    others = graph.joined(curves, parts["Grease Pencil"], parts["Point Cloud"])
    others = graph.placed(others, graph.call(position)[0])

    graph.section("Instances")
    move = graph.call(stand, graph.moved(graph.position(), graph.own_matrix()), True)[0]
    placing = graph.product(move, graph.value("GeometryNodeInstanceTransform"))
    instances = graph.value("GeometryNodeSetInstanceTransform", parts["Instances"], True, placing)
    return graph.finish(graph.joined(mesh, others, instances, parts["Volume"]))


def _rigid_group(name: str, stand: Any) -> Any:
    graph = Graph(new_tree(name, OBJECT_INPUTS, _GEOMETRY))
    given = graph.begin("Rigid")
    itself = graph.value("GeometryNodeSelfObject")
    anchored = graph.math("COMPARE", given["Way"], WAYS.index("RIGID_ANCHORED") + 0.5, 0.6)
    anchor = graph.switch(anchored, itself, given["Anchor"], "Anchor", "OBJECT")
    origin = graph.node("GeometryNodeObjectInfo", anchor, hide=True).outputs["Location"]
    turn = graph.math("LESS_THAN", given["Way"], WAYS.index("POSITION_ANCHORED"))
    move = graph.call(stand, origin, turn)
    flat = given["Geometry"]
    freed = with_free_normals(graph, flat)
    flat = graph.switch(_has_authored_normals(graph, flat), flat, freed, "Authored Normals")
    moved = graph.node("GeometryNodeTransform", flat, named={"Transform": move[0]}, mode="MATRIX")
    return graph.finish(moved.outputs[0])


def follow_group(prefix: str, groups: Mapping[str, Any]) -> Any:
    """Any geometry in any way, from the groups that `stages` makes for a zone, by role."""
    position, warp = groups["position"], groups["warp"]
    graph = Graph(new_tree(f"{prefix}Follow", OBJECT_INPUTS, _GEOMETRY))
    given = graph.begin("Follow")
    flat = given["Geometry"]
    # For each object, Blender 4.5 follows each input until it is proved to be used, and parses the
    # drivers of every group on the way. So Upright Span has a use that comes before Limits, and
    # no condition can be worked out in advance, which would prolong that search.
    unknown = graph.math("MULTIPLY", graph.value("GeometryNodeIsViewport"), given["Upright Span"])
    limits = graph.call(groups["limits"], given["Span"], given["Upright Span"])
    lengths = limits[: len(LIMITS)]
    curved, way = (
        graph.math("MULTIPLY_ADD", unknown, 0.0, value)
        for value in (limits["Curved"], given["Way"])
    )
    stand = _stand_group(f"{prefix}Stand", warp)
    realized = graph.value("GeometryNodeRealizeInstances", flat)
    bends_all = graph.math("GREATER_THAN", way, WAYS.index("UPRIGHT"))
    real = graph.switch(bends_all, flat, realized, "Bend Instances")
    subdivide = subdivision_group(prefix, position, warp)
    deform = _deform_group(prefix, position, warp, stand, subdivide)
    measured = graph.call(deform, real, *lengths)[0]
    # A face that touches a dome has all of its points within Span of it.
    round_domes = graph.value(
        "GeometryNodeSeparateGeometry", flat, graph.call(groups["near"], given["Span"])[0]
    )
    sags = graph.call(subdivide, round_domes, *lengths)["Done"]
    may_sag = graph.switch(limits["Short Beyond Domes"], True, sags, "Beyond Domes", "BOOLEAN")
    may_sag = graph.switch(limits["Short Faces"], may_sag, False, "Short Faces", "BOOLEAN")
    deformed = graph.switch(may_sag, graph.call(groups["move"], flat)[0], measured, "May Sag")
    rigid = graph.call(_rigid_group(f"{prefix}Rigid", stand), flat, way, given["Anchor"])[0]
    is_rigid = graph.math("GREATER_THAN", way, WAYS.index("DEFORM"))
    warped = graph.switch(is_rigid, deformed, rigid, "Rigid")
    return graph.finish(graph.switch(curved, flat, warped, "Curved"))
